import re

import pytest
from playwright.sync_api import expect

from gameserver.diagnosis.actions import review_cells
from gameserver.game.courses.actions import assign
from gameserver.game.daily.puzzles import frame_of
from gameserver.game.models import Puzzle
from gameserver.game.teams.actions import create_team, join_team
from tests.browser.conftest import PHONE, STILL
from tests.browser.player import Seat
from tests.factories import make_admin, make_library, make_player, make_slide, make_user, play, work

pytestmark = pytest.mark.once


def test_a_visitor_does_the_daily_puzzle_through_a_reload_and_a_lost_connection(
    open_page, serious_faults
):
    make_library(teaching=(12, 12), controls=(0, 0))
    page = open_page(None, PHONE, **STILL)
    seat = Seat(page, None)
    page.goto("/daily/")
    missed, *found = (
        n for n, slot in enumerate(frame_of(Puzzle.objects.get()).slots) if slot.label
    )
    for place in found:
        seat.cells.nth(place).tap()
    page.reload()
    seat.wait("playing")
    page.route("**/answer/", lambda route: route.abort(), times=1)
    seat.bank_button.click()
    seat.wait("review")

    page.route("**/explanation/", lambda route: route.abort(), times=1)
    seat.cells.nth(missed).press("Enter")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Try again").click()
    expect(dialog).to_contain_text("You said: Healthy. The circle marks the darkest spot")
    expect(dialog.locator("figure b")).to_have_text(["Infected", "Healthy"])
    assert serious_faults(page) == []
    page.keyboard.press("Escape")
    seat.bank_button.click()

    expect(page.locator("#shared")).to_have_value(re.compile("11/12"))
    page.get_by_role("button", name="Missed parasite").tap()
    expect(dialog).to_contain_text("1 / 12")
    assert serious_faults(page) == []


def test_a_player_hears_of_a_confirmation_and_of_the_last_slide_running_out(open_page):
    make_library(teaching=(4, 8))
    user, first = make_player(), make_slide(infected=1, healthy=0)
    play(user, first.truth)
    page = open_page(user, **STILL)
    seat = Seat(page, user).sit()
    expect(page.locator(".score-level")).to_contain_text("Level")
    review_cells(make_admin(), first, first.truth)
    user.player.frames.filter(answered_at=None).delete()
    make_slide(healthy=2)
    work()

    seat.sit()
    expect(page.get_by_text("A clinician confirmed 1 parasite that you marked.")).to_be_visible()
    for _ in range(2):
        seat.read(
            wrong=[n for n, slot in enumerate(seat.frame_in_play().slots) if slot.part == 1][:1]
        )
        seat.bank()
    page.get_by_role("link", name="No slide is waiting").click()

    expect(page.get_by_role("heading", name="What you did")).to_be_visible()


def test_a_race_from_the_leaders_start_to_the_board(open_page):
    make_library(teaching=(12, 36), controls=(0, 0))
    leader, student = make_user(), make_user("runner")
    team = create_team(leader, "Class")
    join_team(student, team)
    race = assign(leader, team, question="thin", task="race", target=5, due_at=None)
    board, phone = open_page(leader, **STILL), open_page(student, PHONE, **STILL)
    board.goto(f"/assignments/{race.pk}/board/")
    phone.goto(f"/assignments/{race.pk}/")
    expect(phone.get_by_text("Waiting for your leader")).to_be_visible()

    board.get_by_role("button", name="Start the race").dblclick()
    phone.get_by_role("button", name="Start").tap()
    seat = Seat(phone, student)
    for _ in range(2):
        seat.read()
        with phone.expect_response("**/answer/"):
            seat.bank_button.tap()

    expect(phone.get_by_role("heading", name="You have finished the race")).to_be_visible()
    expect(board.locator("#runners li")).to_have_text(re.compile(r"1\s+runner\s+100%"))
