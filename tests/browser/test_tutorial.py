import json

import pytest
from playwright.sync_api import expect

from fixtures.drawing import KINDS
from gameserver.game.field_guide import ENTRIES, EXAMPLES_PER_KIND
from gameserver.game.tutorial import lessons
from tests.browser.conftest import DESKTOP, PHONE

pytestmark = pytest.mark.once


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_stranger_goes_from_the_home_page_through_the_tutorial(open_page, serious_faults, device):
    page = open_page(device=device, reduced_motion="reduce")
    page.goto("/")
    page.locator(".eyepiece .cell").first.click()
    expect(page.get_by_role("status")).to_contain_text("healthy")
    page.locator(".eyepiece [data-infected]").click()
    expect(page.get_by_role("status")).to_contain_text("called a ring")
    page.get_by_role("link", name="Start the tutorial").click()
    script = json.loads(page.locator("#script").text_content())

    board, onward = page.locator(".lessons .cell"), page.get_by_role("button", name="Next")
    for number, cells in enumerate(script["lessons"]):
        expect(page.locator(".lesson").nth(number)).to_be_visible()
        impostor = next(place for place, cell in enumerate(cells) if not cell["infected"])
        board.nth(impostor).click()
        expect(page.locator(".lesson-feedback")).to_contain_text(cells[impostor]["description"])
        for place in (place for place, cell in enumerate(cells) if cell["infected"]):
            expect(onward).to_be_disabled()
            board.nth(place).click()
        if number == 3:
            assert serious_faults(page) == []
        page.keyboard.press("Enter")
        if number == 1:
            expect(page.locator(".lesson").nth(2)).to_be_visible()
            page.reload()  # Which keeps the place.

    infected = [place for place, cell in enumerate(script["frame"]) if cell["infected"]]
    assert len(infected) == 3  # As its instruction says.
    for place in infected[:2]:
        page.locator(".game .cell").nth(place).click()
    page.reload()
    expect(page.locator(".game .cell[aria-pressed=true]")).to_have_count(2)
    page.locator(".bank").click()
    expect(page.locator(".game .cell").nth(infected[2])).to_contain_text("Missed")
    page.get_by_role("button", name="Continue").click()
    assert serious_faults(page) == []
    page.locator("#finished").get_by_role("link", name="Create an account").click()

    page.get_by_label("Nickname").fill("newcomer")
    page.get_by_label("Password").fill("a long enough phrase")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Start")).to_be_visible()


def test_the_tutorial_recovers_when_its_pictures_fail_to_load(open_page):
    page = open_page()
    page.route("**/guide/**/*.jpg", lambda route: route.abort())
    page.goto("/tutorial/")
    expect(page.get_by_role("heading", name="The cells have not arrived")).to_be_visible()

    page.unroute("**/guide/**/*.jpg")
    page.get_by_role("button", name="Try again").click()

    expect(page.locator(".lessons .cell")).to_have_count(6)


def test_the_tutorial_and_the_guide_cover_every_kind_of_cell():
    introduced = {entry.kind for lesson in lessons() for entry in lesson.introduces}
    assert introduced | {"healthy"} == {entry.kind for entry in ENTRIES} == set(KINDS)


@pytest.mark.parametrize("path", ["comet/0", f"ring/{EXAMPLES_PER_KIND}"])
def test_only_the_guides_own_pictures_are_drawn(client, db, path):
    assert client.get("/guide/ring/0.jpg")["Content-Type"] == "image/jpeg"
    assert client.get(f"/guide/{path}.jpg").status_code == 404
