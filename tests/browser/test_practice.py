"""Free practice, the timed exam, and the screens that lead a player there."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from gameserver.game.fair_play import sanctions
from gameserver.game.models import Exam, Skill, Vote
from gameserver.game.practice import exams
from tests.browser.conftest import PHONE, STILL
from tests.browser.player import Seat, marks_of
from tests.factories import make_admin, make_library, make_player, make_user

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def _library(transactional_db):
    make_library(teaching=(24, 72), controls=(20, 20))


def test_a_trainee_sees_a_mistake_at_once_and_meets_the_cell_again(open_page, serious_faults):
    user = make_user()
    seat = Seat(open_page(user, PHONE, **STILL), user)
    page = seat.page
    page.goto("/practice/")
    page.get_by_role("link", name="Start practising").tap()

    seat.read(wrong=[2])
    seat.bank()
    missed = seat.answered[0].slots[2]
    expect(seat.cells.nth(2)).to_contain_text("Missed" if missed.label else "Was healthy")
    expect(page.locator(".drill-revisit")).to_have_text("1")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Continue").tap()
    seat.read()
    seat.bank()
    expect(page.get_by_text("All 12 right!")).to_be_visible()
    with page.expect_response("**/frames/"):
        page.get_by_role("button", name="Continue").tap()

    assert missed.cell in {slot.cell for frame in seat.frames[1:] for slot in frame.slots}
    assert not Vote.objects.exists()


def test_a_player_sent_back_passes_the_exam_by_keyboard_and_plays_again(open_page, serious_faults):
    user = make_player()
    seat = Seat(open_page(user, **STILL), user).sit()
    page = seat.page
    Skill.objects.update(needs_practice=True)
    seat.bank()
    seat.bank_button.click()  # The frame that was already loaded.

    page.get_by_role("link", name="Go to practice").press("Enter")
    expect(page.get_by_text("Pass the exam, and patients’ slides open")).to_be_visible()
    page.get_by_role("button", name="Start the exam").press("Enter")
    expect(page.get_by_role("timer")).to_contain_text("4:")
    for seen in (0, 24, 48, 72):
        expect(page.locator(".exam-seen")).to_have_text(str(seen))
        seat.read(wrong=[0] if seen == 0 else [])
        expect(seat.bank_button).to_be_enabled()
        with page.expect_response("**/answer/"):
            page.keyboard.press("b")
        if seen == 0:
            expect(page.locator(".cell-verdict")).to_have_count(0)
            assert serious_faults(page) == []
            page.reload()

    expect(page.get_by_role("heading", name="You passed!")).to_be_visible()
    expect(page.locator(".mistakes img")).to_have_js_property("naturalWidth", 128)
    page.get_by_role("main").get_by_role("link", name="Play").press("Enter")
    seat.wait("playing")


def test_when_time_runs_out_the_frame_on_the_table_is_banked(open_page):
    user = make_user()
    seat = Seat(open_page(user, PHONE, **STILL), user)
    page = seat.page
    page.clock.install()
    seat.sit(f"/practice/exams/{exams.start_exam(user).pk}/")
    seat.cells.nth(5).tap()

    page.clock.fast_forward("04:31")
    expect(page.get_by_text("Time is nearly up")).to_be_visible()
    with page.expect_response("**/answer/"):
        page.clock.fast_forward("00:30")
    expect(page.get_by_role("heading", name="Marking your exam")).to_be_visible()
    run_out()

    expect(page.get_by_text("You read 24 of 96 cells")).to_be_visible()
    assert [marks_of(frame) for frame in seat.answered] == [{5: "infected"}]


def run_out():
    Exam.objects.update(ends_at=timezone.now() - timedelta(minutes=1))


def test_a_frame_banked_in_a_signal_drop_counts_when_the_signal_returns_after_the_clock(open_page):
    user = make_user()
    seat = Seat(open_page(user, PHONE, **STILL), user)
    page = seat.page
    page.clock.install()
    seat.sit(f"/practice/exams/{exams.start_exam(user).pk}/")
    page.context.set_offline(True)
    seat.cells.nth(5).tap()
    seat.bank_button.tap()
    seat.cells.nth(6).tap()
    page.clock.fast_forward("05:01")
    expect(page.get_by_role("heading", name="Marking your exam")).to_be_visible()
    run_out()

    page.context.set_offline(False)

    expect(page.get_by_text("You read 48 of 96 cells")).to_be_visible()
    expect(page.get_by_text("48 answers reached the server after the clock")).to_be_visible()


def test_marks_count_for_a_student_who_closes_the_page(open_page):
    user = make_user()
    exam = exams.start_exam(user)
    seat = Seat(open_page(user, PHONE, **STILL), user).sit(f"/practice/exams/{exam.pk}/")
    with seat.page.expect_response("**/marks/"):
        seat.cells.nth(5).tap()
    later = seat.page.context.new_page()
    seat.page.close()
    run_out()
    assert exams.exam_state(Exam.objects.get()).seen == 24

    later.goto(f"/practice/exams/{exam.pk}/")

    expect(later.locator(".mistakes img").first).to_be_visible()
    assert [marks_of(frame) for frame in seat.answered] == [{5: "infected"}]
    assert Exam.objects.get().late == 0


def test_a_player_suspended_in_mid_frame_is_told_and_can_still_practise(open_page):
    user = make_player()
    seat = Seat(open_page(user, PHONE, **STILL), user).sit()
    sanctions.suspend(make_admin(), user)

    seat.bank_button.tap()

    expect(seat.page.get_by_role("heading", name="Your play is suspended")).to_be_visible()
    seat.page.get_by_role("link", name="Go to practice").tap()
    seat.page.get_by_role("link", name="Start practising").tap()
    expect(seat.cells).to_have_count(12)
    assert not Vote.objects.exists()
