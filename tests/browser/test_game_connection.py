"""No answer is lost or counted twice, whatever happens to the connection or the tab."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.player import Seat, marks_of
from tests.factories import PASSWORD, make_library, make_player, make_user

IMAGES = "**/api/v1/frames/*/image*/**"
ANSWERS = "**/answer/"
pytestmark = pytest.mark.once


@pytest.fixture
def seat(open_page):
    make_library(teaching=(4, 8))
    player = make_player()
    return Seat(open_page(player, PHONE, reduced_motion="reduce"), player)


def test_two_frames_played_offline_arrive_when_the_connection_returns(seat):
    page = seat.sit().page
    seat.cells.nth(1).tap()
    page.context.set_offline(True)
    seat.cells.nth(2).tap()
    seat.bank_button.tap()
    seat.cells.nth(3).tap()
    seat.bank_button.tap()
    expect(page.get_by_text("Your answers are safe on this device")).to_be_visible()
    expect(page.get_by_text("The cells have not arrived")).to_be_visible()
    assert seat.answered == []

    page.context.set_offline(False)

    seat.wait("playing")
    assert [list(marks_of(frame)) for frame in seat.answered] == [[1, 2], [3]]
    expect(page.get_by_text("Your answers are safe on this device")).to_be_hidden()


@pytest.mark.parametrize("expired", [False, True])
def test_a_reload_brings_back_the_frame_and_its_marks(seat, expired):
    before = seat.sit().pixels()
    seat.cells.nth(4).tap()
    if expired:
        seat.frames.update(expires_at=timezone.now() - timedelta(minutes=1))

    seat.sit()

    assert seat.pixels() == before
    assert seat.marks() == {4: "infected"}
    seat.page.get_by_role("button", name="Undo").tap()
    assert seat.marks() == {}
    seat.bank()
    assert seat.answered == [seat.frames.first()]


@pytest.mark.parametrize("path", ["/play/", "/", "/profile/", "/accounts/"])
def test_a_frame_banked_but_unsent_is_sent_by_the_next_page_that_is_opened(seat, path):
    seat.sit().page.route(ANSWERS, lambda route: route.abort())
    seat.cells.nth(7).tap()
    seat.bank_button.tap()
    expect(seat.page.get_by_text("No connection")).to_be_visible()
    later = seat.page.context.new_page()
    seat.page.close()
    assert seat.answered == []

    with later.expect_response(ANSWERS):
        later.goto(path)

    assert [marks_of(frame) for frame in seat.answered] == [{7: "infected"}]


def test_an_answer_whose_reply_is_lost_counts_once(seat):
    def lose_reply(route):
        route.fetch()
        route.abort()

    seat.sit().page.route(ANSWERS, lose_reply, times=1)
    seat.read()
    result = seat.bank()

    (frame,) = seat.answered
    assert result["right"] == result["scored"] == frame.votes.count()


def test_a_wifi_portals_page_does_not_pass_for_the_servers_receipt(seat):
    def show_portal(route):
        route.fulfill(content_type="text/html", body="<h1>Accept our terms</h1>")

    seat.sit().page.route(ANSWERS, show_portal)
    seat.cells.nth(7).tap()
    seat.bank_button.tap()
    expect(seat.page.get_by_text("Your answers are safe on this device")).to_be_visible()

    seat.page.unroute(ANSWERS)

    expect(seat.page.get_by_text("Controls:")).to_be_visible()
    assert [marks_of(frame) for frame in seat.answered] == [{7: "infected"}]


def test_a_reload_while_offline_waits_and_then_resumes(seat):
    page = seat.sit().page
    page.evaluate("navigator.serviceWorker.ready")
    seat.cells.nth(4).tap()
    page.context.set_offline(True)
    page.reload()
    expect(page.get_by_role("heading", name="No connection")).to_be_visible()
    assert seat.user.nickname not in page.content()

    page.context.set_offline(False)

    seat.wait("playing")
    assert seat.marks() == {4: "infected"}


@pytest.mark.parametrize("failure", ["no reply", "not an image"])
def test_a_frame_whose_image_has_not_loaded_cannot_be_banked(seat, failure):
    def fail(route):
        if failure == "no reply":
            route.abort()
        else:
            route.fulfill(content_type="image/jpeg", body="<h1>Log in to this Wi-Fi</h1>")

    page = seat.page
    page.route(IMAGES, fail)
    page.goto("/play/")
    expect(page.get_by_text("The cells have not arrived")).to_be_visible()
    expect(seat.bank_button).to_be_disabled()
    seat.bank_button.tap(force=True)
    page.keyboard.press("b")

    page.unroute(IMAGES)

    seat.wait("playing")
    assert seat.answered == []


def test_two_tabs_share_marks_and_bank_each_frame_once(seat):
    seat.sit()
    other = Seat(seat.page.context.new_page(), seat.user).sit()
    assert other.pixels() == seat.pixels()

    seat.cells.nth(2).click()
    expect(other.cells.nth(2)).to_have_attribute("data-answer", "infected")
    other.cells.nth(3).click()
    other.bank()
    expect(seat.cells.nth(2)).to_have_attribute("data-answer", "healthy")
    assert seat.pixels() == other.pixels()
    seat.cells.nth(9).click()
    seat.bank()
    expect(other.cells.nth(9)).to_have_attribute("data-answer", "healthy")

    assert [list(marks_of(frame)) for frame in seat.answered] == [[2, 3], [9]]
    assert seat.frames.filter(answered_at=None).count() <= 2


def test_answers_wait_for_a_signed_out_player_to_sign_in_again(seat):
    page = seat.sit().page
    Session.objects.all().delete()
    seat.cells.nth(5).tap()
    seat.bank_button.tap()

    page.get_by_role("alert").get_by_role("link", name="Sign in").tap()
    page.get_by_label("Nickname").fill(seat.user.nickname)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    seat.wait("playing")
    assert [marks_of(frame) for frame in seat.answered] == [{5: "infected"}]


def test_an_empty_library_is_explained(open_page):
    page = open_page(make_user())
    page.goto("/gate/")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("The library has no teaching cells yet.")


def test_the_game_needs_nothing_that_plain_http_lacks(seat):
    seat.page.add_init_script(
        """delete Navigator.prototype.serviceWorker;
        delete Navigator.prototype.locks;
        delete Navigator.prototype.storage;
        delete Crypto.prototype.randomUUID;
        delete window.caches;"""
    )
    seat.sit().read()
    assert seat.bank()["wrong"] == 0
