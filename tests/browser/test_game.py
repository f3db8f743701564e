"""The table: tools, touch, keys and motion."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import DESKTOP, PHONE, STILL
from tests.browser.player import Seat, marks_of
from tests.factories import make_library, make_player

pytestmark = pytest.mark.once


@pytest.fixture
def player(transactional_db):
    make_library(teaching=(4, 8))
    return make_player()


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_tool_reaches_the_server_and_the_next_frame_follows(open_page, player, device):
    seat = Seat(open_page(player, device, **STILL), player).sit()
    page, first = seat.page, seat.pixels()

    def press(target):
        target.tap() if device is PHONE else target.click()

    for place in (0, 1, 1, 2):  # A second tap takes the first back.
        press(seat.cells.nth(place))
    press(page.get_by_role("button", name="Undo"))
    press(page.get_by_role("button", name="Can’t tell"))
    press(seat.cells.nth(5))
    press(seat.cells.nth(6))  # The syringe is back in hand.
    for place, flag in ((7, "Bad crop"), (8, "Not a red cell")):
        press(page.get_by_role("button", name="Magnify"))
        press(seat.cells.nth(place))
        assert page.locator("#magnifier canvas").bounding_box()["width"] > 300
        press(page.get_by_role("button", name=flag))
    expect(seat.bank_button).to_contain_text("Bank 19")

    result = seat.bank()

    assert marks_of(seat.answered[0]) == {
        0: "infected",
        5: "unsure",
        6: "infected",
        7: "bad_crop",
        8: "not_red_cell",
    }
    expect(page.locator(".feedback")).to_contain_text(f"{result['right']} of {result['scored']}")
    assert seat.pixels() != first
    assert seat.marks() == {}
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_the_keyboard_alone_plays_frame_after_frame(open_page, player):
    seat = Seat(open_page(player, **STILL), player).sit()
    page = seat.page

    def type_(keys):
        for key in keys.split():
            page.keyboard.press(key)

    type_("Space ArrowDown Enter ArrowRight c ArrowRight Space z End m")
    expect(page.get_by_role("dialog")).to_contain_text("Cell 24")
    type_("b ArrowLeft Tab Tab Tab Enter")  # No key reaches the table from inside a dialog.
    expect(seat.cells.nth(22)).to_be_focused()
    type_("g")
    expect(page.get_by_role("dialog")).to_contain_text("Howell-Jolly")
    type_("Escape")
    for keys in ("b", "ArrowRight Space b"):
        with page.expect_response("**/answer/"):
            type_(keys)
        expect(seat.cells.first).to_be_focused()

    first, second = seat.answered
    assert marks_of(first) == {0: "infected", 6: "infected", 7: "unsure", 22: "unsure"}
    assert marks_of(second) == {1: "infected"}


def test_a_long_press_magnifies_without_injecting(open_page, player):
    seat = Seat(open_page(player, PHONE), player).sit()
    box = seat.cells.nth(9).bounding_box()
    finger = {"x": box["x"] + 40, "y": box["y"] + 40}
    screen = seat.page.context.new_cdp_session(seat.page)

    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(seat.page.get_by_role("dialog")).to_contain_text("Cell 10")
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    seat.page.get_by_role("button", name="Close").tap()
    assert seat.marks() == {}


def test_a_second_tap_does_not_bank_the_next_frame_unseen(open_page, player):
    seat = Seat(open_page(player, **STILL), player).sit()
    seat.cells.first.click()

    # Timers fire in order, so a slow machine cannot put these taps after the end of the wait.
    phases = seat.bank_button.evaluate(
        """async (bank) => {
            const game = bank.closest(".game");
            bank.click();
            await new Promise((dealt) => new MutationObserver(
                () => game.dataset.phase === "playing" && dealt()
            ).observe(game, { attributeFilter: ["data-phase"] }));
            const tapAfter = (delay) => new Promise((resolve) => setTimeout(() => {
                bank.click();
                resolve(game.dataset.phase);
            }, delay));
            return Promise.all([0, 600, 1200].map(tapAfter));
        }"""
    )

    assert phases == ["playing"] * 3


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_syringe_and_bank_move_unless_motion_is_reduced(open_page, player, motion, moves):
    seat = Seat(open_page(player, reduced_motion=motion), player).sit()
    press = """async (button, sprite) => {
        button.click();
        await new Promise(requestAnimationFrame);
        return [document.getAnimations().length > 0, document.querySelector(sprite) !== null];
    }"""

    assert seat.cells.first.evaluate(press, ".sprite-syringe") == [moves, moves]
    assert seat.bank_button.evaluate(press, ".sprite-cells") == [moves, moves]
    expect(seat.page.locator(".sprite")).to_have_count(0)


def test_sound_is_off_until_chosen_and_then_remembered(open_page, player):
    page = open_page(player, **STILL)
    page.add_init_script(
        """window.notes = 0;
        const start = OscillatorNode.prototype.start;
        OscillatorNode.prototype.start = function (at) { window.notes++; start.call(this, at); };"""
    )
    seat = Seat(page, player).sit()
    seat.cells.first.click()
    assert page.evaluate("notes") == 0

    page.get_by_role("button", name="Sound").click()
    seat.sit().cells.nth(1).click()

    assert page.evaluate("notes") == 1


def test_the_scoreboard_follows_play_and_marks_the_daily_goal(open_page, player):
    seat = Seat(open_page(player, **STILL), player).sit()
    page = seat.page
    goal = page.request.get("/api/v1/progress/").json()["daily_goal"]
    expect(page.locator(".score-goal b")).to_have_text(f"0/{goal}")
    page.evaluate(
        """() => {
            const toasts = document.querySelector(".toasts");
            const log = document.body.appendChild(document.createElement("template"));
            const note = () => log.append(toasts.textContent);
            new MutationObserver(note).observe(toasts, {childList: true});
        }"""
    )

    for done in range(1, goal + 1):
        seat.read()
        seat.bank()
        expect(page.locator(".score-goal b")).to_have_text(f"{done}/{goal}")

    progress = page.request.get("/api/v1/progress/").json()
    expect(page.locator(".score-points")).to_have_text(f"{progress['points']:,} pts")
    expect(page.locator(".score-streak b")).to_have_text("1")
    expect(page.locator("body > template")).to_contain_text("Daily goal reached")
