"""Stages and the asexual count, in the result, the signed report and the exports."""

from collections import Counter

import numpy as np
import pytest

from gameserver.reports.content import wording
from gameserver.reports.content.asexual import with_stages
from gameserver.reports.content.results import Result
from gameserver.shares import Share
from gameserver.stages.models import Stage
from tests.factories import work
from tests.reports.lab import POSITIVE, api
from tests.reports.test_exports import code, resources, rows_of
from tests.stages.making import confirmed, stage

FOUR = ("ring", "ring", "schizont", "gametocyte")


def result_of(infected, confirmed, cells=2000, **staged):
    share = Share(infected, cells)
    figures = {"percent": 100 * infected / cells, "percent_low": 100 * share.low}
    result = Result(
        *("detected", cells, cells, confirmed, 0, confirmed, 1000, 2.0, None, infected),
        **figures,
        percent_high=100 * share.high,
    )
    return with_stages(result, Counter({Stage(name): n for name, n in staged.items()}))


def observations(lab, slide):
    return {code(each["code"])[1]: each for each in resources(lab, slide)["Observation"]}


def test_with_no_gametocyte_the_asexual_count_is_the_parasitemia():
    result = result_of(20, 20, ring=15, trophozoite=5)
    for name in ("percent", "percent_low", "percent_high"):
        assert getattr(result.stages, name) == pytest.approx(getattr(result, name), abs=1e-6)
    assert result.stages.per_ul == 50_000


def test_unstaged_parasites_leave_only_limits_which_hold_whatever_they_are():
    partly = result_of(20, 20, ring=2, gametocyte=3)
    least = result_of(20, 20, ring=2, gametocyte=18).stages
    most = result_of(20, 20, ring=17, gametocyte=3).stages

    assert (partly.stages.percent, partly.stages.per_ul, partly.stages.unstaged) == (None, None, 15)
    assert partly.stages.percent_low == least.percent_low
    assert partly.stages.percent_high == most.percent_high < partly.percent_high
    assert "only known to lie between 0.012% and 1.4%" in wording.staging(partly)


def test_the_interval_of_an_estimate_holds_though_gametocytes_are_confirmed_first():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        asexual, gametocytes = (int(n) for n in rng.binomial(2000, [0.05, 0.015]))
        result = result_of(asexual + gametocytes, gametocytes + 20, ring=20, gametocyte=gametocytes)
        covered += result.stages.percent_low <= 5 <= result.stages.percent_high
    assert covered >= 190
    assert f"estimated but not seen: {asexual - 20}." in wording.staging(result)


def test_gametocytes_alone_do_not_rule_out_asexual_forms():
    said = wording.staging(result_of(4, 4, gametocyte=4))
    assert "No asexual form was seen, but their parasitemia could still be up to 0.18%" in said


def test_a_minimum_gives_only_a_minimum(lab):
    slide = lab.slide(2, 38)
    cells = dict.fromkeys(list(slide.truth)[:2], True)
    assert lab.review(slide, cells)["result"]["is_minimum"]

    found = stage(lab, slide, dict(zip(cells, FOUR[2:], strict=True))).json()["result"]["stages"]

    assert (found["percent"], found["percent_low"], found["percent_high"]) == (None, 2.5, None)
    assert "Asexual parasitemia is at least 2.5%" in lab.page(slide)
    assert list(observations(lab, slide)["asexual-parasitemia"]["valueRange"]) == ["low"]


def test_a_report_gives_the_stages_everywhere_and_its_other_figures_stay(lab):
    slide, cells = confirmed(lab, 4, 36)
    before = lab.get(slide)["result"]

    stage(lab, slide, dict(zip(cells, FOUR, strict=True)))
    report = lab.sign(slide).json()

    found = report["result"]["stages"]
    assert report["result"] == before | {"stages": found}
    assert (found["asexual"], found["gametocytes"], found["percent"]) == (3, 1, 7.5)
    assert (found["per_ul"], report["gametocytes"]) == (375_000, "seen")
    said = "Asexual forms: 3 (ring 2, schizont 1). Gametocytes: 1. Asexual parasitemia is 7.5%"
    assert said in lab.page(slide, "reports/1/")
    assert said in resources(lab, slide)["DiagnosticReport"][0]["conclusion"]
    coded = observations(lab, slide)
    assert coded["53556-7"]["valueQuantity"]["value"] == 10
    assert coded["asexual-parasitemia"]["valueQuantity"]["value"] == 7.5
    assert [each["valueInteger"] for each in coded["stages-seen"]["component"]] == [2, 0, 1, 1, 0]
    of_cells = rows_of(lab.owner.get(api(slide, "cells.csv")))
    assert Counter(row["stage"] for row in of_cells) == Counter([*FOUR, *[""] * 36])
    (film,) = rows_of(lab.owner.get(api(slide, "films.csv")))
    columns = ("parasites", "gametocytes", "staged_gametocytes", "asexual_percent")
    assert [film[name] for name in columns] == ["4", "", "1", "7.5"]


def test_stages_stay_with_the_thin_film_beside_a_tally(lab):
    slide, cells = confirmed(lab)
    stage(lab, slide, {cells[0]: "gametocyte"})
    lab.tally(slide, **POSITIVE, gametocytes=0)

    report = lab.sign(slide).json()

    assert (report["result"]["stages"]["gametocytes"], report["gametocytes"]) == (1, "seen")
    films = rows_of(lab.owner.get(api(slide, "films.csv")))
    assert {row["film"]: row["unstaged"] for row in films} == {"thick": "", "thin": "2"}
    assert "valueRange" in observations(lab, slide)["asexual-parasitemia"]


def test_a_report_cannot_deny_a_staged_gametocyte_and_rings_deny_nothing(lab):
    slide, cells = confirmed(lab)
    stage(lab, slide, {cells[0]: "gametocyte"})
    assert lab.sign(slide, gametocytes="not_seen").json()["code"] == "gametocytes_staged"

    stage(lab, slide, dict.fromkeys(cells, "ring"))
    assert lab.sign(slide).json()["gametocytes"] == "not_assessed"


def test_nobody_signs_a_stage_that_they_have_not_seen(lab):
    slide, cells = confirmed(lab)
    version = lab.get(slide)["version"]
    stage(lab, slide, {cells[0]: "schizont"}, lab.colleague)

    refused = lab.sign(slide, version=version)

    assert [each["name"] for each in refused.json()["changes"]] == ["stages"]


def test_a_later_stage_outdates_the_report_which_keeps_what_it_printed(lab):
    slide, cells = confirmed(lab)
    stage(lab, slide, {cells[0]: "ring"})
    signed = lab.sign(slide).json()

    stage(lab, slide, {cells[0]: None})
    work()

    now = lab.get(slide, "reports/1/")
    assert (now["result"], now["standing"]) == (signed["result"], "outdated")
    assert slide.notices.filter(event="report.outdated").count() == 1
    lab.sign(slide, reason="Not a ring")
    assert observations(lab, slide)["stages-seen"]["status"] == "entered-in-error"
