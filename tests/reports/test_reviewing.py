import re

import pytest
from scipy.stats import beta

from gameserver.cells.models import ReferenceLabel
from gameserver.diagnosis.actions import stop_reading
from tests.factories import configure
from tests.reports.lab import api, cells_of, crowd_reads


def test_players_make_a_slide_suspected_and_only_a_person_detected(lab, library):
    slide = lab.slide(4, 10)
    crowd_reads(slide)
    assert lab.get(slide)["result"]["outcome"] == "suspected"
    suspect = lab.get(slide, "cells/")["results"][0]["id"]

    assert lab.review(slide, {suspect: True})["result"]["outcome"] == "detected"
    assert lab.review(slide, {suspect: None})["result"]["outcome"] == "suspected"


def test_a_cell_shows_each_vote_with_its_weight_but_not_whose(lab, library):
    slide = lab.slide(4, 10)
    players = crowd_reads(slide)
    cell = cells_of(slide, infected=True)[0]

    why, page = lab.get(slide, f"cells/{cell}/"), lab.page(slide, f"cells/{cell}/")

    assert len(why["ballots"]) == why["votes"] >= 2
    assert all(each["answer"] == "infected" and each["weight"] > 0 for each in why["ballots"])
    assert 0.5 < why["probability"] < 1
    assert page.count("Player: infected") == why["votes"]
    assert f"+{why['ballots'][0]['weight']:.1f}" in page
    assert not any(player.username in page + str(why) for player in players)


def test_a_cells_votes_are_named_in_the_readers_language(lab, library):
    slide = lab.slide(4, 10)
    crowd_reads(slide)
    address = f"/slides/{slide.pk}/cells/{cells_of(slide, infected=True)[0]}/"

    assert ": infectée</td>" in lab.owner.get(address, headers={"Accept-Language": "fr"}).text


def test_a_fully_reviewed_slide_has_the_exact_binomial_interval(lab):
    shown = lab.review(lab.slide(5, 195, red_cell_count=4))

    result = shown["result"]
    assert (result["percent"], result["per_ul"], result["severity"]) == (2.5, 100_000, "above")
    assert result["percent_low"] == pytest.approx(100 * beta.ppf(0.025, 5, 196), rel=0.01)
    assert result["percent_high"] == pytest.approx(100 * beta.ppf(0.975, 6, 195), rel=0.01)
    assert shown["advice"] == "complete"
    assert [caveat["code"] for caveat in shown["caveats"]] == ["few_cells"]


def test_a_clean_slide_is_never_called_negative(lab):
    configure(min_cells=200)
    slide = lab.slide(0, 200)

    result, page = lab.review(slide)["result"], lab.page(slide)

    assert result["headline"] == "No parasites seen in 200 cells"
    assert result["upper_per_ul"] == pytest.approx(5e6 * (1 - 0.05 ** (1 / 200)), rel=0.01)
    assert "does not rule malaria out" in page
    assert "thick film" in page
    assert "negative" not in page.lower()


def test_parasites_picked_from_few_cells_give_a_minimum_and_no_count(lab):
    slide = lab.slide(3, 297)

    shown = lab.review(slide, dict.fromkeys(cells_of(slide, infected=True), True))

    result = shown["result"]
    assert (result["percent"], result["is_minimum"], result["percent_high"]) == (1, True, None)
    assert (result["severity"], shown["advice"]) == ("possible", "start")


def test_the_advice_says_when_more_review_is_unlikely_to_matter(lab):
    slide = lab.slide(6, 194)
    labels = list(slide.truth.items())

    advice = [lab.review(slide, dict(labels[:read]))["advice"] for read in (10, 24, 196, 200)]

    assert advice == ["start", "continue", "enough", "complete"]


def test_the_review_page_shows_the_next_24_cells_and_can_go_back(lab):
    slide = lab.slide(0, 60)
    cells = list(slide.truth)
    lab.review(slide, dict.fromkeys(cells[:30], False))

    page = lab.page(slide, "review/")

    assert [cell for cell in cells if f'data-cell="{cell}"' in page] == cells[30:54]
    assert lab.page(slide, "review/?page=2").count('data-state="healthy"') == 6


def test_cells_that_players_left_unsure_can_be_reviewed_alone(lab):
    slide = lab.slide(0, 30)
    unsure = max(slide.truth)
    slide.diagnoses.filter(cell=unsure).update(votes=12)
    stop_reading(slide)

    page = lab.page(slide, "review/?unsure")
    assert re.findall(r'data-cell="(\d+)"', page) == [str(unsure)]

    lab.review(slide, {unsure: False})
    assert lab.page(slide, "review/?unsure").count("data-cell=") == 24


def test_a_repeated_review_adds_nothing_and_a_change_is_appended(lab):
    slide = lab.slide()
    cell = next(iter(slide.truth))

    for label in (True, True, False):
        lab.review(slide, {cell: label})

    labels = ReferenceLabel.objects.order_by("pk").values_list("label", "author")
    assert list(labels) == [(True, lab.user.pk), (False, lab.user.pk)]


def test_a_review_that_names_another_slides_cell_changes_nothing(lab):
    slide, other = lab.slide(), lab.slide()
    mine, foreign = ({"cell": min(each.truth), "infected": True} for each in (slide, other))

    refused = lab.owner.post(api(slide, "reviews/"), {"reviews": [mine, foreign]})

    assert (refused.status_code, refused.json()["code"]) == (409, "unknown_cell")
    assert lab.outsider.post(api(slide, "reviews/"), {"reviews": [mine]}).status_code == 404
    assert not ReferenceLabel.objects.exists()
