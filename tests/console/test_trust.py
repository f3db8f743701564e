"""The verdict on the crowd, from votes in the database to the page and the API."""

import random

import pytest
from django.utils import timezone

from gameserver.cells.models import Cell
from gameserver.console.crowd import assessing
from gameserver.console.models import Assessment
from gameserver.diagnosis.actions import review_cells
from gameserver.game import crowd
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.jobs.owed import run_owed
from tests.console.makers import make_controls, read_controls
from tests.factories import make_admin, make_player, make_slide, play

pytestmark = pytest.mark.django_db


def careful(cell):
    return cell.reference == (random.random() < 0.96)


def site_read_by(*answers, controls=120, **fields):
    make_controls(controls, controls)
    users = [make_player(**fields) for _ in answers]
    for user, answer in zip(users, answers, strict=True):
        read_controls(user, answer)
    crowd.refit()
    run_owed("console.")
    return users


def judged(admin):
    trust = admin.get("/api/v1/console/overview/").json()["trust"]
    return trust["verdict"], {check["code"]: check["outcome"] for check in trust["checks"]}


def test_a_new_site_is_not_trusted_and_shows_no_figures(admin):
    verdict, checks = judged(admin)
    assert (verdict, set(checks.values())) == ("too_early", {"open"})
    assert "Nothing to measure yet" in admin.get("/console/accuracy/").text
    assert admin.get("/api/v1/console/accuracy/").json()["controls"]["accuracy"]["value"] is None


def test_a_careful_crowd_is_trusted(admin):
    site_read_by(*[careful] * 6)
    assert judged(admin)[0] == "trusted"
    assert "The crowd reads well" in admin.get("/console/").text
    figures = admin.get("/api/v1/console/accuracy/").json()
    assert figures["controls"]["sensitivity"]["total"] == 120
    assert [row["votes"] for row in figures["by_crowd_size"]] == [1, 2, 3, 5]
    assert "Each control is judged" in admin.get("/console/accuracy/").text


def test_a_few_right_answers_are_not_enough(admin):
    site_read_by(*[lambda cell: cell.reference] * 3, controls=12)
    verdict, checks = judged(admin)
    assert (verdict, checks["sensitivity"]) == ("too_early", "open")


def test_a_crowd_that_misses_the_same_parasites_fails_on_sensitivity(admin):
    site_read_by(*[lambda cell: cell.reference and cell.pk % 3 > 0] * 5)
    verdict, checks = judged(admin)
    assert (verdict, checks["sensitivity"], checks["specificity"]) == (
        "failing",
        "failed",
        "passed",
    )


def test_simulated_players_never_earn_trust(admin):
    site_read_by(*[careful] * 6, is_simulated=True)
    verdict, checks = judged(admin)
    assert (verdict, checks["sensitivity"]) == ("not_real", "passed")
    assert "no evidence about people" in admin.get("/console/accuracy/").text


def test_drawn_controls_never_earn_trust(admin):
    site_read_by(careful, controls=20)
    Cell.objects.update(is_drawn=True)
    assessing.assess()
    assert judged(admin)[0] == "not_real"


def test_an_abstention_is_not_scored_as_healthy():
    site_read_by(lambda cell: None if cell.reference else False, controls=20)
    assert assessing.latest_assessment().votes == 20


def test_the_assessment_rests_and_then_follows_a_withdrawal():
    first, _ = site_read_by(careful, careful, controls=20)
    Assessment.objects.update(keep_until=timezone.now())
    assert not assessing.assessment_is_due()
    assessing.assess()
    withdraw_votes(make_admin(), first)
    assert not assessing.assessment_is_due()
    Assessment.objects.update(keep_until=timezone.now())
    run_owed("console.")
    assert assessing.latest_assessment().votes == 40


def test_reviews_are_compared_with_what_the_crowd_said_before_them(admin):
    make_controls()
    slide = make_slide(infected=3, healthy=7)
    unseen = min(slide.truth)
    for _ in range(4):
        play(make_player(), slide.truth | {unseen: False}, frames=2)
    review_cells(make_admin(), slide, slide.truth)
    assessing.assess()
    reviews = admin.get("/api/v1/console/accuracy/").json()["reviews"]
    assert (reviews["sensitivity"]["count"], reviews["sensitivity"]["total"]) == (2, 3)
    assert (reviews["specificity"]["count"], reviews["specificity"]["total"]) == (7, 7)


def test_the_planner_is_fed_with_todays_crowd(admin):
    address = "/api/v1/console/planner/?prevalence=0.2&target=0.02"
    before = admin.get(address).json()
    make_controls()
    for _ in range(6):
        play(make_player(), frames=3)
    crowd.refit()
    after = admin.get(address).json()
    assert (before["is_measured"], after["is_measured"]) == (False, True)
    assert after["sensitivity"] > before["sensitivity"]
    assert after["by_crowd_size"][0]["map"] < before["by_crowd_size"][0]["map"]


def test_the_planner_says_when_no_crowd_is_enough_and_names_bad_input(admin):
    assert "No crowd of these" in admin.get("/console/planner/?prevalence=50&target=0.1").text
    assert "Enter a number" in admin.get("/console/planner/?target=nan").text
    assert admin.get("/api/v1/console/planner/?target=0").status_code == 400
