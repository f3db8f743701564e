import numpy as np
import pytest

from gameserver.accounts.models import SiteSettings
from gameserver.console.research.surveillance import positivity
from gameserver.reports.content.films import Count, finding_of
from gameserver.reports.models import Delivery, Tally
from gameserver.slides.models import Slide
from tests.factories import client_for, make_admin
from tests.reports.lab import POSITIVE, api
from tests.reports.test_exports import rows_of


def caveats(slide):
    return [each["code"] for each in slide["caveats"]]


def test_a_thick_tally_gives_a_density_with_an_interval(lab):
    slide = lab.glass()

    now = lab.tally(slide, **POSITIVE).json()

    result = now["result"]
    assert (result["outcome"], result["film"], result["per_ul"]) == ("detected", "thick", 5962)
    assert (result["per_ul_low"], result["per_ul_high"]) == (4811, 7375)
    assert (result["percent"], result["cells"], result["severity"]) == (None, 0, None)
    assert (now["phase"], now["advice"], now["caveats"]) == ("finished", "enough", [])
    assert lab.sign(slide, species=["falciparum"]).json()["result"] == result
    page = lab.page(slide, "reports/1/")
    for words in ("microscopy, thick film", "5,962", "assuming 8,000 white", lab.user.nickname):
        assert words in page


def test_the_patients_white_cell_count_is_used_and_must_be_in_thousands(lab):
    slide = lab.glass(white_cell_count=4)
    assert lab.tally(slide, **POSITIVE).json()["result"]["per_ul"] == 2981
    assert "6.5 for 6,500" in lab.owner.patch(api(slide), {"white_cell_count": 6500}).text


@pytest.mark.parametrize(
    ("counted", "outcome", "figure", "warned"),
    [
        ({"white_cells": 0, "fields": 100}, "none_seen", ("upper_per_ul", None), []),
        ({"white_cells": 1000, "fields": 100}, "none_seen", ("upper_per_ul", 24), []),
        ({"white_cells": 600, "fields": 40}, "too_few", ("per_ul", None), ["few_fields"]),
        ({"parasites": 99, "white_cells": 200}, "detected", ("per_ul", 3960), ["few_white_cells"]),
        ({"gametocytes": 2, "white_cells": 500}, "detected", ("per_ul", 0), []),
        ({"gametocytes": 2}, "detected", ("per_ul", None), ["few_white_cells"]),
        (
            {"parasites": 2600, "white_cells": 200, "fields": 12},
            *("detected", ("severity", "above"), ["crowded_film"]),
        ),
        ({"film": "thin", "parasites": 12, "red_cells": 1000}, "detected", ("percent", 1.2), []),
        ({"film": "thin", "red_cells": 2000}, "none_seen", ("upper_per_ul", 7484), []),
        ({"film": "thin", "red_cells": 200}, "too_few", ("cells", 200), ["few_cells_tallied"]),
    ],
)
def test_the_counting_rules(lab, counted, outcome, figure, warned):
    slide = lab.glass()

    now = lab.tally(slide, **counted).json()

    assert (now["result"]["outcome"], caveats(now)) == (outcome, warned)
    assert now["result"][figure[0]] == figure[1]
    assert lab.sign(slide).json()["standing"] == "current"
    assert now["result"]["headline"] in lab.page(slide, "reports/1/")
    assert (
        now["result"]["headline"]
        in lab.get(slide, "fhir.json")["entry"][0]["resource"]["conclusion"]
    )


def test_impossible_numbers_name_their_field_and_save_nothing(lab):
    slide = lab.glass()
    for counted, field in [
        ({"parasites": -1, "white_cells": 200}, "parasites"),
        ({"parasites": 1.5, "white_cells": 200}, "parasites"),
        ({"parasites": 5, "white_cells": 0}, "white_cells"),
        ({"parasites": 9000, "white_cells": 2}, "white_cells"),
        ({"white_cells": 200}, "fields"),
        ({"fields": 0}, "fields"),
        ({"fields": 100, "red_cells": 9}, "red_cells"),
        ({"film": "thin", "parasites": 11, "red_cells": 10}, "parasites"),
        ({"film": "thin"}, "red_cells"),
        ({"film": "wet"}, "film"),
    ]:
        answer = lab.tally(slide, **counted)
        assert (answer.status_code, list(answer.json())) == (400, [field])
    assert not Tally.objects.exists()


@pytest.mark.once
@pytest.mark.parametrize("density", [50, 6000, 90_000])
def test_the_interval_holds_the_true_density(density):
    random, hits = np.random.default_rng(1), 0
    for _ in range(4000):
        parasites, white = random.poisson([density * 200 / 8000, 200]).tolist()
        found = finding_of(Count("thick", "tally", parasites, True, white), Slide(), SiteSettings())
        hits += (found.per_ul_low or 0) <= density <= (found.per_ul_high or found.upper_per_ul)
    assert hits / 4000 >= 0.94


def test_the_latest_tally_stands_and_a_retry_adds_none(lab):
    slide = lab.glass()
    for counted in ({"fields": 40}, POSITIVE, POSITIVE):
        lab.tally(slide, **counted)

    assert [each["parasites"] for each in lab.get(slide, "tallies/")["results"]] == [0, 155]
    assert len(lab.get(slide, "export.json")["tallies"]) == 2
    assert list(slide.notices.order_by("pk").values_list("event", "outcome", "film")) == [
        ("result.ready", "too_few", "thick"),
        ("result.changed", "detected", "thick"),
    ]
    assert not Delivery.objects.exists()
    lab.owner.delete(api(slide))
    assert not Tally.objects.exists()


def test_nobody_tallies_or_signs_over_a_tally_that_they_have_not_seen(lab):
    slide = lab.glass()
    version = lab.get(slide)["version"]
    lab.tally(slide, **POSITIVE)
    mine = {"film": "thick", "parasites": 0, "fields": 100, "version": version}

    conflict = lab.colleague.post(api(slide, "tallies/"), mine).json()

    assert "Parasites: 155" in conflict["changes"][0]["text"]
    assert lab.tally(slide, film="thin", red_cells=1000, version=version).status_code == 201
    assert lab.sign(slide, version=version).json()["code"] == "conflict"
    assert lab.sign(slide, per_ul=4000).json()["code"] == "result_changed"
    anyway = lab.colleague.post(api(slide, "tallies/"), mine | {"version": conflict["version"]})
    assert anyway.json()["result"]["outcome"] == "none_seen"


def test_parasites_on_either_film_are_detected_and_each_finding_names_its_film(lab):
    on_thin, on_thick = lab.slide(1, 99), lab.slide(0, 30)
    for slide, counted in ((on_thin, {"fields": 100}), (on_thick, POSITIVE)):
        lab.review(slide)
        lab.tally(slide, **counted)

    thin, thick = (lab.sign(each).json()["result"] for each in (on_thin, on_thick))

    assert (thin["outcome"], thin["film"], thin["percent"]) == ("detected", "thin", 1)
    assert (thick["outcome"], thick["cells"], thick["upper_percent"]) == ("detected", 30, None)
    rows = rows_of(lab.owner.get(api(on_thick, "films.csv")))
    assert [(row["film"], row["outcome"], row["per_ul"]) for row in rows] == [
        ("thick", "detected", "5962"),
        ("thin", "too_few", ""),
    ]
    page = lab.page(on_thin, "reports/1/")
    assert "Thin film, photographs: Parasites detected" in page
    assert "Thick film, tally: No parasites seen in 100 fields" in page


@pytest.mark.parametrize(("infected", "film"), [(2, "thick"), (60, "thin")])
def test_the_more_precise_count_leads_unless_the_other_is_severe(lab, infected, film):
    slide = lab.glass()
    lab.tally(slide, **POSITIVE)
    result = lab.tally(slide, film="thin", parasites=infected, red_cells=1000).json()["result"]
    assert (result["film"], result["percent"]) == (film, infected / 10)
    assert (result["severity"] == "above") == (film == "thin")


def test_a_later_tally_outdates_or_contradicts_the_report(lab):
    slide = lab.glass()
    lab.tally(slide, **POSITIVE)
    lab.sign(slide)

    assert lab.tally(slide, parasites=160, white_cells=208).json()["report_standing"] == "outdated"
    assert "Parasites: 160" in lab.get(slide, "reports/1/")["notice"]
    assert lab.tally(slide, parasites=900, white_cells=208).json()["report_state"] == "contradicted"
    assert lab.get(slide, "reports/1/")["result"]["per_ul"] == 5962
    assert lab.sign(slide, reason="Counted again").json()["standing"] == "current"
    changed = lab.owner.patch(api(slide), {"white_cell_count": 8.1}).json()
    assert changed["report_standing"] == "outdated"


def test_a_thick_positive_contradicts_a_signed_thin_film_that_showed_none(lab):
    slide = lab.signed(0, 20)
    assert lab.owner.patch(api(slide), {"white_cell_count": 5}).json()["report_state"] == "signed"
    assert lab.tally(slide, **POSITIVE).json()["report_state"] == "contradicted"


def test_tallied_gametocytes_reach_the_report(lab):
    slide = lab.glass()
    lab.tally(slide, **POSITIVE, gametocytes=3)
    assert lab.sign(slide, gametocytes="not_seen").json()["code"] == "gametocytes_tallied"
    assert lab.sign(slide).json()["gametocytes"] == "seen"


def test_the_worklist_the_trend_and_surveillance_know_tallies(lab):
    clean, positive = (lab.glass(patient_reference="P-1") for _ in range(2))
    lab.tally(clean, fields=100)
    lab.tally(positive, **POSITIVE)

    def listed(query=""):
        return [each["id"] for each in lab.owner.get(f"/api/v1/slides/{query}").json()["results"]]

    assert (listed(), listed("?show=positive")) == ([positive.pk, clean.pk], [positive.pk])
    assert "5,962/µL" in lab.owner.get("/slides/").text
    assert (
        "None seen"
        in lab.page(positive).partition("This patient's slides")[2].partition("<table")[2]
    )
    for slide in (clean, *(lab.glass() for _ in range(4))):
        lab.tally(slide, fields=100)
        lab.sign(slide)
    assert (positivity(1)[0][0].tested, positivity(1)[0][0].positive) == (5, 0)


def test_the_console_counts_no_cells_for_a_slide_that_was_only_tallied(lab):
    lab.tally(slide := lab.glass(), **POSITIVE)

    page = client_for(make_admin()).get("/console/diagnoses/").text

    assert "5,962/µL" in page
    assert "0/0" not in page
    assert f"/slides/{slide.pk}/cells/" not in page
