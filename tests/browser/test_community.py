"""Teams, leaderboards and a player's own data, as they are used."""

import json

import pytest
from playwright.sync_api import expect

from gameserver.accounts.models import User
from gameserver.game.models import Team, Vote
from tests.browser.conftest import PHONE, STILL
from tests.factories import PASSWORD, make_library, make_player, play

pytestmark = pytest.mark.once


def test_a_class_joins_by_a_link_and_its_leader_follows_it(open_page):
    make_library(teaching=(4, 8))
    leader = make_player("teacher")
    play(leader)
    desk = open_page(leader, permissions=["clipboard-read"], **STILL)
    desk.goto("/teams/")
    desk.get_by_label("Team name").fill("<b>Year 2</b>")
    with desk.expect_navigation():  # The button is there before its script is.
        desk.keyboard.press("Enter")
    desk.get_by_role("button", name="Copy").press("Enter")
    expect(desk.get_by_text("Copied")).to_be_visible()

    phone = open_page(device=PHONE, **STILL)
    phone.goto(desk.evaluate("navigator.clipboard.readText()"))
    expect(phone.get_by_role("heading", name="<b>Year 2</b>")).to_be_visible()
    phone.get_by_role("main").get_by_role("link", name="Create an account").tap()
    phone.get_by_label("Nickname").fill("pupil")
    phone.get_by_label("Password").fill(PASSWORD)
    phone.keyboard.press("Enter")
    phone.get_by_role("button", name="Join the team").tap()
    expect(phone.get_by_text("2 members, led by teacher")).to_be_visible()

    phone.goto("/leaderboard/")
    phone.get_by_role("link", name="All time").tap()
    phone.get_by_role("main").get_by_role("link", name="Teams").tap()
    expect(phone.get_by_role("link", name="All time")).to_have_attribute("aria-current", "page")
    expect(phone.get_by_role("row", name="<b>Year 2</b>")).to_contain_text("Your team")

    desk.reload()
    expect(desk.locator(".results li", has_text="pupil")).to_contain_text("In training")
    desk.get_by_role("button", name="Close the team").click()  # The question is dismissed.
    desk.on("dialog", lambda question: question.accept())
    desk.get_by_role("button", name="Remove pupil").click()
    expect(desk.get_by_text("pupil is out of the team.")).to_be_visible()
    assert Team.objects.get().members.count() == 1


def test_a_player_downloads_their_data_and_deletes_their_account(open_page):
    make_library(teaching=(4, 8))
    user = make_player("leaver")
    play(user)
    votes = Vote.objects.count()
    page = open_page(user, PHONE, **STILL)
    page.goto("/profile/")
    page.get_by_role("link", name="Download your data").tap()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download my data").tap()
    assert "leaver" in str(json.loads(download.value.path().read_text()))

    page.get_by_role("link", name="Delete my account").tap()
    page.get_by_label("Password").fill("not the password")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That is not your password.")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    expect(page.get_by_text("Your account is deleted.")).to_be_visible()
    assert not User.objects.filter(username="leaver").exists()
    assert Vote.objects.count() == votes > 0
