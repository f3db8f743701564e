import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.player import Seat
from tests.factories import make_library, make_user


@pytest.fixture
def seat(open_page):
    make_library(controls=(20, 20))
    user = make_user()
    return Seat(open_page(user, PHONE, reduced_motion="reduce"), user)


def test_a_newcomer_slips_resumes_fails_reviews_and_then_passes(seat, serious_faults):
    page, hud = seat.page, seat.page.locator(".hud")
    page.goto("/play/")
    expect(page.get_by_text("open once you have passed the training game")).to_be_visible()
    expect(page.get_by_role("button", name="Start")).to_be_visible()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Start").tap()
    expect(hud).to_contain_text("2 mistakes left")
    expect(seat.cells.first).to_be_focused()

    seat.read(wrong=[3])
    seat.bank()
    expect(seat.cells.nth(3)).to_contain_text(
        "Missed" if seat.answered[0].slots[3].label else "Was healthy"
    )
    assert serious_faults(page) == []
    page.get_by_role("button", name="Continue").tap()

    page.reload()
    expect(hud).to_contain_text("24 / 261")
    expect(hud).to_contain_text("1 mistake left")

    seat.read(wrong=[0, 1])
    seat.bank()
    expect(page.get_by_text("You read 45 of 48 cells correctly.")).to_be_visible()
    page.reload()
    tiles = page.locator("#failed .mistakes img")
    expect(tiles).to_have_count(3)
    expect(tiles.last).to_have_js_property("naturalWidth", 128)
    assert serious_faults(page) == []

    page.get_by_role("button", name="Start again").tap()
    expect(hud).to_contain_text("0 / 261")
    for _ in range(10):
        seat.read()
        seat.bank()
        page.get_by_role("button", name="Continue").tap()  # A perfect frame waits as any other.
    seat.read(wrong=[20])
    seat.bank()
    expect(page.get_by_text("You read 260 of 261 cells correctly.")).to_be_visible()
    expect(page.locator("#passed .mistakes img")).to_have_count(1)
    assert serious_faults(page) == []

    page.locator("#passed").get_by_role("link", name="Play").tap()
    expect(page.locator(".score-level")).to_contain_text("Level")
    expect(seat.cells).to_have_count(24)


@pytest.mark.once
def test_a_second_tab_follows_the_gate_to_its_end(seat):
    seat.page.goto("/gate/")
    seat.page.get_by_role("button", name="Start").tap()
    seat.read(wrong=range(24))
    other = Seat(seat.page.context.new_page(), seat.user).sit("/gate/")
    assert other.marks() == seat.marks() != {}

    other.bank()

    for tab in (seat, other):
        expect(tab.page.get_by_role("button", name="Start again")).to_be_visible()
