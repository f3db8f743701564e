"""What is said of a report once its slide has changed."""

from datetime import UTC, datetime

import pytest

from gameserver.reports import queries
from gameserver.reports.summaries.trend import trend_of
from tests.factories import configure, work
from tests.pages.forms import OpenForm
from tests.reports.lab import api, cells_of, crowd_reads


def resources(lab, slide, query=""):
    return [entry["resource"] for entry in lab.get(slide, f"fhir.json{query}")["entry"]]


def to_sign(lab):
    work()
    return [row["id"] for row in lab.owner.get("/api/v1/slides/?show=open").json()["results"]]


def test_a_corrected_patient_reference_outdates_the_report_everywhere(lab):
    slide = lab.signed(2, 18, patient_reference="P-1")
    assert (lab.get(slide, "reports/1/")["standing"], to_sign(lab)) == ("current", [])

    lab.owner.patch(api(slide), {"patient_reference": "P-2"})

    paper, (report, observation, *_) = lab.page(slide, "reports/1/"), resources(lab, slide)
    exported = lab.get(slide, "export.json")["reports"][0]
    for text in (paper, report["conclusion"], observation["note"][0]["text"], exported["notice"]):
        assert "This report is outdated" in text
        assert "Patient reference: P-2" in text
    assert "Final report" not in paper
    assert report["meta"]["tag"][0]["code"] == exported["standing"] == "outdated"
    assert exported["specimen"]["patient_reference"] == "P-1"
    shown = lab.get(slide)
    assert (shown["report_state"], shown["report_standing"]) == ("signed", "outdated")
    assert "Report outdated" in lab.owner.get("/slides/").text
    assert to_sign(lab) == [slide.pk]

    lab.owner.patch(api(slide), {"patient_reference": "P-1"})
    assert (lab.get(slide, "reports/1/")["standing"], to_sign(lab)) == ("current", [])


def test_a_note_or_a_new_threshold_outdates_nothing(lab):
    slide = lab.signed(2, 18)
    lab.owner.patch(api(slide), {"notes": "Filed", "is_urgent": True})
    configure(severe_percent=50)

    assert (lab.get(slide)["report_standing"], to_sign(lab)) == ("current", [])


def test_the_worklist_gives_the_count_that_followed_a_signed_minimum(lab):
    slide = lab.slide(8, 72)
    lab.review(slide, {cells_of(slide, infected=True)[0]: True})
    assert lab.sign(slide).json()["result"]["is_minimum"]

    lab.review(slide)

    assert "<b>10%</b>" in lab.owner.get("/slides/").text
    assert "Parasitemia: 10%" in lab.page(slide, "reports/1/")
    assert to_sign(lab) == [slide.pk]


def test_the_worklist_gives_the_confirmation_that_followed_a_signed_suspicion(lab, library):
    slide = lab.slide(4, 10)
    crowd_reads(slide, players=3)
    assert lab.sign(slide).json()["result"]["outcome"] == "suspected"

    lab.review(slide)

    assert "Parasites detected" in lab.owner.get("/slides/").text
    assert to_sign(lab) == [slide.pk]


def test_a_replaced_report_is_headed_as_such(lab):
    slide = lab.signed(2, 18)
    lab.sign(slide, species=["vivax"], reason="Species added")

    assert "Replaced report" in lab.page(slide, "reports/1/")
    assert "Final report" not in lab.page(slide, "reports/1/")
    assert [each["standing"] for each in lab.get(slide, "reports/")] == ["replaced", "current"]
    assert resources(lab, slide, "?version=1")[0]["meta"]["tag"][0]["code"] == "replaced"
    assert "meta" not in resources(lab, slide)[0]


@pytest.mark.parametrize("opened_first", [False, True])
def test_an_amendment_that_reverses_the_outcome_leaves_the_old_words_behind(lab, opened_first):
    slide = lab.slide(2, 18)
    lab.review(slide)
    lab.sign(slide, comment="Rings seen. Start treatment", species=["vivax"], gametocytes="seen")
    form = OpenForm(lab.owner, f"/slides/{slide.pk}/sign/")
    assert form.values["comment"] == ["Rings seen. Start treatment"]

    lab.review(slide, dict.fromkeys(slide.truth, False))
    if opened_first:
        assert "Not saved" in form.send(reason="Platelets").text
    else:
        form = OpenForm(lab.owner, f"/slides/{slide.pk}/sign/")
    assert "is not carried over. It said: “Rings seen." in lab.page(slide, "sign/")
    form.send(reason="Platelets")

    last = lab.get(slide, "reports/2/")
    assert (last["comment"], last["species"], last["gametocytes"]) == ("", [], "not_assessed")


def test_a_follow_up_without_parasites_is_drawn_as_a_fall_on_every_slide(lab):
    configure(min_cells=100)
    slides = [
        lab.signed(*cells, patient_reference="P-1", collected_at=datetime(2020, 1, day, tzinfo=UTC))
        for day, cells in enumerate([(1, 109), (0, 5), (0, 100)], start=1)
    ]

    for slide in slides:
        trend = trend_of(queries.readings().get(slide=slide), lab.user)
        assert [visit.shape for visit in trend.visits] == ["circle", "?", "ring"]
        line, counts = trend.chart.series[:2]
        (_, clean), height = line.points, trend.chart.y.share
        assert height(clean.y) == trend.chart.y.margin < height(counts.points[0].y_interval[0])
    assert "None seen<br>" in lab.page(slides[0])


def test_line_breaks_count_as_one_character(lab):
    slide = lab.slide(2, 18)
    lab.review(slide)
    line = "x" * 49 + "\r\n"
    notes, comment = line * 39 + "x" * 50, line * 9 + "x" * 50

    assert OpenForm(lab.owner, f"/slides/{slide.pk}/edit/").send(notes=notes).status_code == 302
    assert len(lab.upload(notes=notes).notes) == 2000
    form = OpenForm(lab.owner, f"/slides/{slide.pk}/sign/")
    assert "it has 501" in form.send(comment=comment + "x").text
    assert form.send(comment=comment).status_code == 302
