"""A clinic with no crowd: the machine ranks a slide, and a reviewer checks the most suspect."""

import re

import numpy as np
import pytest

from gameserver.accounts.models import SiteSettings
from gameserver.cells.actions import set_machine_evidence
from gameserver.diagnosis import new_cells
from gameserver.diagnosis.actions import stop_reading
from gameserver.diagnosis.models import Diagnosis, Reading
from gameserver.diagnosis.readings import judge_slide
from gameserver.diagnosis.screening import take_machine_order
from gameserver.machine import evidence
from gameserver.machine.queries import model_for
from gameserver.reports.notices.news import tell_news
from tests.console.makers import make_model
from tests.factories import client_for, configure, make_admin
from tests.reports.lab import api, cells_of

CELLS = 1000


def score(slide, order):
    """As if the machine had put the slide's cells in this order."""
    scores = np.linspace(4, -6, len(order)).tolist()
    set_machine_evidence((cell, each, 0.5) for cell, each in zip(order, scores, strict=True))
    model = model_for(slide.clinic) or make_model()
    Reading.objects.filter(slide=slide).update(scored_with=model.pk, needs_scores=False)
    take_machine_order(slide.pk)
    judge_slide(slide.pk)


def ranked(lab, infected=0, cells=CELLS):
    """Its parasites are the machine's first suspects, though not the first cells found."""
    slide = lab.slide(infected, cells - infected)
    slide.order = cells_of(slide, infected=True) + cells_of(slide, infected=False)[::-1]
    score(slide, slide.order)
    return slide


def board(lab, slide, query=""):
    return [
        int(cell) for cell in re.findall(r'data-cell="(\d+)"', lab.page(slide, f"review/{query}"))
    ]


def review_page(lab, slide):
    return lab.review(slide, {cell: slide.truth[cell] for cell in board(lab, slide)})


def follow_the_advice(lab, slide):
    while (shown := review_page(lab, slide))["advice"] not in ("enough", "complete"):
        assert "unreviewed_suspects" in [caveat["code"] for caveat in shown["caveats"]]
    return shown


def test_a_clean_slide_is_signed_after_three_pages_and_every_export_says_how(lab):
    lab.user.first_name, lab.user.last_name = "Duty", "Scientist"
    lab.user.save()
    slide = ranked(lab)
    assert lab.get(slide)["result"]["outcome"] == "pending"

    shown = follow_the_advice(lab, slide)

    result = shown["result"]
    assert result["headline"] == "No parasites seen in 1,000 cells screened"
    assert (result["cells_screened"], result["cells_seen"], result["cells_checked"]) == (
        1000,
        72,
        72,
    )
    assert 0.3 < result["upper_percent"] < 0.4
    assert shown["caveats"] == []
    assert lab.sign(slide).status_code == 201
    said = "The machine screened 1,000 red cells. Duty Scientist checked the 72 most suspect."
    for text in (
        lab.page(slide),
        lab.page(slide, "reports/1/"),
        *(lab.owner.get(api(slide, route)).text for route in ("export.json", "fhir.json")),
    ):
        assert said in text
        assert "The figures assume" in text
    assert lab.owner.get(api(slide, "cells.csv")).text.count("Duty Scientist") == 72


def test_a_later_model_moves_nothing_under_a_review(lab):
    slide = ranked(lab)
    follow_the_advice(lab, slide)

    score(slide, slide.order[::-1])

    assert lab.get(slide)["result"]["outcome"] == "none_seen"


def test_a_heavy_slide_is_counted_from_a_sample(lab):
    slide = ranked(lab, infected=200)

    result = follow_the_advice(lab, slide)["result"]

    assert result["cells_reviewed"] <= 120
    assert result["cells_sampled"] >= 24
    assert result["infected"] == pytest.approx(200, rel=0.15)
    assert f"Estimated infected cells: {result['infected']} of 1,000." in lab.page(slide)


def test_too_few_cells_are_named_as_such_by_advice_and_caveat_alike(lab):
    slide = ranked(lab, cells=200)

    shown = follow_the_advice(lab, slide)

    assert (shown["result"]["outcome"], shown["result"]["cells_checked"]) == ("too_few", 24)
    assert [caveat["code"] for caveat in shown["caveats"]] == ["few_cells"]
    assert "Add images" in lab.page(slide, "review/")


@pytest.mark.parametrize("has_machine", [True, False])
def test_parasites_picked_by_hand_count_only_for_themselves(lab, has_machine):
    slide = ranked(lab, cells=309) if has_machine else lab.slide(0, 309)
    lab.review(slide, dict.fromkeys(list(slide.truth)[200:202], True))

    for _ in range(1 if has_machine else 7):
        shown = review_page(lab, slide)

    result = shown["result"]
    assert (result["infected"], result["is_minimum"]) == (2, False)
    assert result["severity"] != "above"
    assert ("doubted_ranking" in [caveat["code"] for caveat in shown["caveats"]]) == has_machine


def test_a_few_votes_do_not_hold_up_a_reviewer_but_a_cell_that_they_accuse_does(lab):
    slide = ranked(lab)
    votes = {"votes": 6, "informative_votes": 6}
    accused = slide.order[800]
    Diagnosis.objects.filter(cell__in=slide.order[:100]).update(weight_sum=-12, **votes)
    judge_slide(slide.pk)
    for _ in range(4):
        shown = review_page(lab, slide)
    assert (shown["result"]["outcome"], shown["advice"], shown["caveats"]) == (
        "none_seen",
        "enough",
        [],
    )

    Diagnosis.objects.filter(cell=accused).update(weight_sum=30, infected_votes=6, **votes)
    judge_slide(slide.pk)

    assert lab.get(slide)["advice"] != "enough"
    assert lab.get(slide)["result"]["outcome"] != "none_seen"
    assert board(lab, slide)[0] == accused


def test_a_page_of_reviews_ranks_the_rest_again_and_the_open_page_stays(lab):
    slide = ranked(lab, infected=9, cells=300)
    hidden = slide.order.pop(0)
    slide.order.insert(52, hidden)
    score(slide, slide.order)
    rows = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
    evidence.store_features(
        {cell: row + 6 * slide.truth[cell] for cell, row in zip(slide.order, rows, strict=True)}
    )
    first = board(lab, slide)

    review_page(lab, slide)

    assert hidden in board(lab, slide)
    assert board(lab, slide, f"?cells={','.join(map(str, first))}") == first


def test_cells_that_await_the_machine_are_neither_shown_as_ranked_nor_signed_for(lab):
    slide = lab.slide(2, 40)
    make_model()
    judge_slide(slide.pk)

    assert board(lab, slide) == []
    assert "The machine is ranking the cells" in lab.page(slide, "review/")
    lab.review(slide, dict.fromkeys(cells_of(slide, infected=False)[:24], False))
    assert lab.sign(slide).json()["code"] == "still_ranking"


def test_a_site_with_only_drawn_cells_says_why_it_does_not_screen(lab):
    slide = lab.slide(0, 30)

    assert "only drawn practice cells" in lab.page(slide, "review/")
    assert "/console/library/" not in lab.page(slide)
    assert "/console/library/" in client_for(make_admin()).get(f"/slides/{slide.pk}/").text


def test_the_sample_clinic_is_not_warned_about_real_cells(lab):
    lab.clinic.is_sample = True
    lab.clinic.save()

    assert "only drawn practice cells" not in lab.page(lab.slide(0, 30), "review/")


def test_with_the_machine_turned_off_nothing_is_screened(lab):
    slide = ranked(lab, cells=200)
    SiteSettings.objects.update_or_create(pk=SiteSettings.current().pk, defaults={"hybrid": "off"})

    result = review_page(lab, slide)["result"]

    assert (result["cells_screened"], result["cells_checked"]) == (0, None)
    assert "An admin has turned it off" in lab.page(slide)


def vote(slide, cells, weight):
    counts = {"votes": 4, "informative_votes": 4, "infected_votes": 4 * (weight > 0)}
    Diagnosis.objects.filter(cell__in=cells).update(weight_sum=4 * weight, **counts)
    judge_slide(slide.pk)


def test_no_figure_or_severe_flag_rests_on_a_trusted_machine_alone(lab):
    configure(hybrid="paper")
    slide = ranked(lab, infected=20, cells=400)  # It takes two cells in five for infected.

    result = lab.get(slide)["result"]
    assert (result["outcome"], result["percent"], result["severity"]) == ("suspected", None, None)
    page = lab.page(slide)
    assert "no parasitemia figure" in page
    assert "A low count" not in page

    # Players read all that the rule leaves to them, which is none of the machine's first suspects.
    vote(slide, slide.order[80:240], -3)
    assert lab.get(slide)["result"]["percent"] is None
    vote(slide, slide.order[:16], 4)
    result = lab.get(slide)["result"]
    assert result["is_minimum"]
    assert 0 < result["infected"] <= 16
    assert follow_the_advice(lab, slide)["result"]["infected"] == pytest.approx(20, abs=1)


def test_a_machine_that_settles_every_cell_spares_a_lone_reviewer_no_page(lab):
    configure(hybrid="paper", min_cells=300)
    slide = ranked(lab, cells=300)
    set_machine_evidence((cell, -8.0, 0.01) for cell in slide.order)

    assert lab.review(slide, {slide.order[0]: False})["result"]["outcome"] == "too_few"
    assert follow_the_advice(lab, slide)["result"]["cells_checked"] >= 30


def test_one_vote_does_not_take_an_unfinished_screening_from_its_reviewer(lab):
    slide = ranked(lab, infected=2, cells=400)
    before = review_page(lab, slide)

    vote(slide, slide.order[30:31], -3)

    assert lab.get(slide)["result"]["percent_high"] == before["result"]["percent_high"]
    assert lab.get(slide)["caveats"] == before["caveats"]


def test_reviews_of_a_random_sample_are_not_taken_for_picks(lab):
    configure(min_cells=100)
    slide = lab.slide(100, 400)
    chosen = np.random.default_rng(0).choice(list(slide.truth), 120, replace=False).tolist()

    result = lab.review(slide, {cell: slide.truth[cell] for cell in chosen})["result"]

    assert result["percent_low"] < 20 < result["percent_high"]


def test_a_signed_slide_stands_whatever_becomes_of_other_slides_and_settings(lab):
    configure(min_cells=700)
    earlier, slide = lab.slide(0, 200), ranked(lab, cells=720)
    score(earlier, list(earlier.truth))
    signed = follow_the_advice(lab, slide)["result"]
    assert (signed["outcome"], lab.sign(slide).status_code) == ("none_seen", 201)

    lab.review(earlier, dict.fromkeys(list(earlier.truth)[80::10], True))
    for settings in ({}, {"min_cells": 2000}, {"hybrid": "off"}, {"hybrid": "paper"}):
        configure(**settings)
        assert not judge_slide(slide.pk, recount=None).needs_scores
        tell_news(slide.pk)
        shown = lab.get(slide)
        assert (shown["report_standing"], shown["result"]) == ("current", signed)


def test_a_slide_past_its_deadline_is_ranked_once_the_site_has_a_machine(lab):
    slide, signed = lab.slide(0, 30), lab.signed()
    stop_reading(slide)
    assert not new_cells.slides_owed()

    make_model()

    assert new_cells.slides_owed() == {slide.pk}
    assert not judge_slide(signed.pk).needs_scores
