"""Two people at work on one record, and forms sent in haste."""

import pytest
from playwright.sync_api import expect

from gameserver.game.models import Player, Skill
from tests.browser.test_clinic_pages import PATIENT, lose_the_answer
from tests.factories import make_admin, make_player
from tests.reports.lab import Lab

pytestmark = pytest.mark.once


@pytest.fixture
def lab(transactional_db):
    return Lab()


def board_of(page):
    cells = page.locator("#board > li").evaluate_all("all => all.map(each => each.dataset.cell)")
    return list(map(int, cells))


def reviews_of(slide):
    return dict(slide.diagnoses.values_list("cell", "cell__reference"))


@pytest.mark.parametrize(("choice", "confirmed"), [("Keep theirs", 3), ("Use mine instead", 0)])
def test_reject_all_on_an_older_board_spares_a_colleagues_parasites(
    lab, open_page, choice, confirmed
):
    slide, page = lab.slide(3, 5), open_page(lab.colleague_user)
    page.route(lambda url: "cells=" in url, lambda route: route.abort())
    page.goto(f"/slides/{slide.pk}/review/")
    lab.review(slide, {cell: True for cell, infected in slide.truth.items() if infected})

    page.get_by_role("button", name="Reject all 8").click()

    expect(page.locator("#contested")).to_contain_text(lab.user.nickname, **PATIENT)
    expect(page.locator('.contested[data-state="infected"]')).to_have_count(3)
    assert reviews_of(slide) == slide.truth
    page.get_by_role("button", name=choice).click()
    page.get_by_role("link", name="Sign the report").wait_for()
    assert lab.get(slide)["result"]["confirmed"] == confirmed


def test_an_open_board_follows_a_colleague_and_its_cells_stay_put(lab, open_page):
    slide, page = lab.slide(3, 27), open_page(lab.colleague_user)
    page.goto(f"/slides/{slide.pk}/review/")
    cells = board_of(page)

    lab.review(slide, {cell: slide.truth[cell] for cell in cells})

    page.get_by_text("A colleague reviewed 24 of these cells").wait_for()
    assert board_of(page) == cells
    page.locator('[data-state="infected"] .pick').first.click()
    page.get_by_text("Saved", exact=True).wait_for()
    assert lab.get(slide)["result"]["confirmed"] == sum(slide.truth[cell] for cell in cells) - 1


def test_a_reviewer_whose_answer_was_lost_does_not_conflict_with_themselves(lab, open_page):
    slide, page = lab.slide(0, 3), open_page(lab.user)
    page.goto(f"/slides/{slide.pk}/review/")
    page.route("**/reviews/", lose_the_answer, times=1)

    page.locator(".pick").first.click()
    page.get_by_text("Not saved: the server").wait_for()
    page.locator(".pick").first.click()

    page.get_by_text("Saved", exact=True).wait_for()
    assert reviews_of(slide)[board_of(page)[0]] is False


def test_a_cells_dialog_shows_a_colleagues_review_before_overruling_it(lab, open_page):
    slide, page = lab.slide(1, 3), open_page(lab.colleague_user)
    page.goto(f"/slides/{slide.pk}/")
    page.locator(".gallery a").first.click()
    cell = int(page.get_attribute("#cell", "data-cell"))
    lab.review(slide, {cell: True})

    page.get_by_role("button", name="Reject").click()
    page.get_by_text(f"confirmed by {lab.user.nickname}").wait_for()
    assert reviews_of(slide)[cell] is True

    page.get_by_role("button", name="Reject").click()
    page.locator("#cell").wait_for(state="hidden")
    assert reviews_of(slide)[cell] is False


def test_enter_in_the_suspensions_box_suspends_a_player_who_could_be_reinstated(lab, open_page):
    user, page = make_player(), open_page(make_admin())
    Skill.objects.filter(player=user.pk).update(needs_practice=True)
    page.goto(f"/console/players/{user.pk}/")
    expect(page.get_by_text("In the site's time zone, UTC")).to_be_visible()

    page.fill("#suspension_reason", "Tapping at random")
    page.keyboard.press("Enter")

    page.get_by_text("Suspended. Their votes").wait_for()
    assert Player.objects.get(user=user).is_suspended


def test_a_double_click_shows_the_one_token_that_it_made(lab, open_page):
    page = open_page(lab.user)
    page.goto("/accounts/")
    page.get_by_role("button", name="Create a token").locator("..").locator("[name=name]").fill("A")

    page.get_by_role("button", name="Create a token").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 10); }"
    )
    page.locator("#secret").wait_for()
    page.reload()

    page.get_by_text("had been sent before").wait_for()
    assert lab.user.tokens.count() == 1
