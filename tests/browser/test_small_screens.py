"""No cell is banked that has not been on the screen, however small the screen or large the text."""

import pytest
from playwright.sync_api import expect

from gameserver.game.practice.exams import start_exam
from tests.browser.conftest import PHONE, STILL
from tests.browser.player import Seat
from tests.factories import make_library, make_player, make_user

pytestmark = pytest.mark.once

# Each with the smallest side that its cells may have.
SCREENS = {
    (320, 454): 62,
    (360, 560): 70,
    (375, 553): 72,
    (390, 664): 80,
    (390, 844): 95,
    (454, 320): 56,
    (568, 270): 56,
    (667, 331): 68,
    (844, 390): 80,
    (932, 370): 70,
}
OUT_OF_SIGHT = """async (elements) => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    return elements.filter((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        const isOnTop = ([across, down]) =>
            element.contains(document.elementFromPoint(x + across * width, y + down * height));
        return ![[0.5, 0.04], [0.5, 0.96], [0.04, 0.5], [0.96, 0.5]].every(isOnTop);
    }).map((element) => element.ariaLabel ?? element.textContent);
}"""


@pytest.fixture(autouse=True)
def _library(transactional_db):
    make_library(teaching=(4, 8), controls=(20, 20))


def out_of_sight(page, selector):
    assert page.locator(selector).count()
    return page.locator(selector).evaluate_all(OUT_OF_SIGHT)


def on_each_screen(page):
    for (width, height), smallest in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        yield smallest
        assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("mode", "locale"), [("play", "en"), ("gate", "fr"), ("practice", "fr"), ("exam", "fr")]
)
def test_every_cell_and_tool_is_on_the_screen(open_page, mode, locale):
    user = make_user() if mode == "gate" else make_player()
    seat = Seat(open_page(user, PHONE, locale=locale, **STILL), user)
    page = seat.page
    paths = {"practice": "/practice/cells/", "exam": f"/practice/exams/{start_exam(user).pk}/"}
    page.goto(paths.get(mode, f"/{mode}/"))
    if mode == "gate":
        page.locator("#intro button").tap()
    seat.wait("playing")

    for smallest in on_each_screen(page):
        assert out_of_sight(page, ".game .cell, .dock button") == [], page.viewport_size
        assert seat.cells.first.bounding_box()["width"] >= smallest, page.viewport_size
        spills = "tools => tools.some(tool => tool.scrollWidth > tool.clientWidth)"
        assert not page.locator(".tools button").evaluate_all(spills), page.viewport_size


def test_the_tutorial_and_the_magnifier_fit(open_page):
    page = open_page(make_player(), PHONE, locale="fr", **STILL)
    page.goto("/tutorial/")
    expect(page.locator(".lessons .cell")).to_have_count(6)
    for _ in on_each_screen(page):
        assert out_of_sight(page, ".lessons .cell, .lesson-next") == [], page.viewport_size

    page.goto("/play/")
    page.locator(".game[data-phase=playing]").wait_for()
    page.keyboard.press("m")
    for _ in on_each_screen(page):
        assert out_of_sight(page, "#magnifier :is(canvas, button)") == [], page.viewport_size
        box = page.locator("#magnifier canvas").bounding_box()
        assert min(box["width"], box["height"]) >= 180, page.viewport_size


@pytest.mark.parametrize(
    ("width", "height", "text"), [(280, 400, "200%"), (320, 200, "100%")], ids=["text", "zoom"]
)
def test_a_board_that_cannot_fit_is_gone_through_before_it_is_banked(
    open_page, width, height, text
):
    user = make_player()
    seat = Seat(open_page(user, {"viewport": {"width": width, "height": height}}, **STILL), user)
    page = seat.page
    page.add_init_script(
        "addEventListener('DOMContentLoaded',"
        f" () => document.documentElement.style.fontSize = '{text}')"
    )
    seat.sit()
    unseen = set(out_of_sight(page, ".game .cell"))
    assert unseen

    while unseen:
        page.get_by_role("button", name="More cells").click()
        unseen &= set(out_of_sight(page, ".game .cell"))
        assert seat.answered == []

    assert out_of_sight(page, ".dock button") == []
    seat.bank()
    assert len(seat.answered) == 1
