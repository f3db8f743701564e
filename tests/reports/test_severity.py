from dataclasses import replace

import pytest

from gameserver.diagnosis.actions import stop_reading
from gameserver.reports.content import wording
from gameserver.reports.content.results import Result
from tests.factories import configure

_COUNTED = Result("detected", 5000, 5000, 5000, 0, 98, 1000, 2.0, None, infected=98)


def counted(percent, species=(), **rest):
    interval = {"percent_low": 0.9 * percent, "percent_high": 1.1 * percent}
    return replace(_COUNTED, percent=percent, **interval | rest).naming(species).with_densities()


@pytest.mark.parametrize(
    ("result", "flag"),
    [
        (counted(5, severe_percent=5), "At or above the 5% threshold for severe P. falciparum"),
        (counted(4.9, severe_percent=5), "May reach the 5% threshold for severe P. falciparum"),
        (counted(1), ""),
        (counted(9, ["vivax"]), ""),
        (counted(9, ["ovale", "malariae"], percent_high=None), ""),
        (counted(9, ["vivax", "falciparum"]), "At or above the 2% threshold"),
        (counted(2, ["knowlesi"], severe_percent=10), "At or above the 100,000/µL threshold"),
        (counted(3, ["knowlesi"], red_cell_count=2.5), ""),
        (counted(3, ["knowlesi", "falciparum"], severe_percent=5), "At or above the 100,000/µL"),
    ],
)
def test_the_flag_follows_the_species_and_starts_at_the_threshold(result, flag):
    assert wording.severity(result).startswith(flag)
    assert bool(result.severity) == bool(flag)


@pytest.mark.parametrize(
    ("result", "name", "printed"),
    [
        (counted(1.96), "percent", "1.96%"),
        (counted(1.9996), "percent", "1.9996%"),
        (counted(2.04), "percent", "2.0%"),
        (counted(2.54, severe_percent=2.52), "percent", "2.54%"),
        (counted(1.5, percent_high=1.97), "percent_high", "1.97%"),
        (counted(2.49, ["knowlesi"], red_cell_count=4), "per_ul", "99,600"),
    ],
)
def test_no_figure_is_rounded_across_the_threshold(result, name, printed):
    assert wording.figures(result)[name] == printed


def test_a_vivax_report_has_no_flag_and_does_not_deny_its_species(lab):
    slide = lab.slide(2, 18)
    assert lab.review(slide)["result"]["severity"] == "above"

    assert lab.sign(slide, species=["vivax"]).json()["result"]["severity"] is None

    assert lab.get(slide)["result"]["severity"] is None
    conclusion = lab.get(slide, "fhir.json")["entry"][0]["resource"]["conclusion"]
    for text in (lab.page(slide), lab.page(slide, "reports/1/"), conclusion):
        assert "No parasite density defines severe malaria for P. vivax" in text
        assert "names no species" not in text
        assert "threshold" not in text


@pytest.mark.parametrize(
    ("severe", "flag"),
    [(2, "Above the 2% threshold for severe malaria."), (10, "May be above the 10% threshold")],
)
def test_a_report_of_the_first_edition_prints_what_was_signed(lab, severe, flag):
    configure(severe_percent=severe)
    slide = lab.slide(2, 18)
    lab.review(slide)
    lab.sign(slide, species=["vivax"])
    report = slide.reports.get()
    del report.findings_values["version"]
    report.findings_values["result"] = {
        **{"outcome": "detected", "cells": 20, "cells_read": 20, "cells_reviewed": 20},
        **{"cells_rejected": 0, "confirmed": 2, "min_cells": 1000, "severe_percent": severe},
        **{"red_cell_count": None, "infected": 2, "percent": 10.0, "percent_low": 1.96},
        **{"percent_high": 31.7, "is_minimum": False, "upper_percent": None},
    }
    report.save()

    page = lab.page(slide, "reports/1/")

    assert flag in page
    assert "2.0% to 32%" in page
    assert "A low count does not rule out severe malaria. The count names no species" in page


def test_a_cell_that_its_votes_did_not_settle_is_not_called_unsure(lab):
    slide = lab.slide(1, 5)
    cell = min(slide.truth)
    slide.diagnoses.filter(cell=cell).update(votes=6, infected_votes=6)
    stop_reading(slide)

    assert lab.get(slide, f"cells/{cell}/")["status"] == "unsure"
    for route in ("cells/", f"cells/{cell}/", "review/"):
        assert "Needs review" in lab.page(slide, route)
        assert "Unsure" not in lab.page(slide, route)
