"""The tutorial, the gate, free practice and the running exam are checked in their own tests."""

import pytest

from tests.browser.conftest import DESKTOP, PHONE, STILL
from tests.browser.player import Seat
from tests.factories import make_library, make_player
from tests.pages.tour import make_tour

pytestmark = pytest.mark.once
ONE_LAYOUT = ("/accounts/", "/offline/", "/nowhere/", "/teams/join/")  # The same at any width.


@pytest.mark.parametrize(
    ("device", "language"), [(PHONE, "fr"), (DESKTOP, "en")], ids=["phone-fr", "desktop-en"]
)
def test_no_page_has_a_serious_fault_or_scrolls_sideways(
    open_page, serious_faults, device, language
):
    faults = []
    for user, paths in make_tour().items():
        page = open_page(user, device, locale=language, **STILL)
        for path in paths:
            if device is DESKTOP and path.startswith(ONE_LAYOUT):
                continue
            page.goto(path)
            page.locator(".game[data-phase=waiting]:not([hidden])").wait_for(state="detached")
            faults += [(path, fault) for fault in serious_faults(page)]
            if page.evaluate("document.documentElement.scrollWidth") > device["viewport"]["width"]:
                faults.append((path, "too wide"))
    assert faults == []


def test_the_tables_dialogs_and_the_menu_have_no_serious_fault(open_page, serious_faults):
    make_library(teaching=(4, 8))
    user = make_player()
    page = Seat(open_page(user, PHONE, **STILL), user).sit().page
    for key in "mg":
        page.keyboard.press(key)
        page.get_by_role("dialog").wait_for()
        assert serious_faults(page) == []
        page.keyboard.press("Escape")
    page.locator(".menu summary").tap()
    assert serious_faults(page) == []


def test_the_game_has_the_worker_manifest_and_icons_of_a_web_app(open_page):
    page = open_page()
    page.goto("/")
    page.evaluate("navigator.serviceWorker.ready")

    errors = page.context.new_cdp_session(page).send("Page.getAppManifest")["errors"]
    manifest = page.request.get("/manifest.webmanifest").json()

    assert errors == []
    assert manifest["display"] == "standalone"
    assert {icon["sizes"] for icon in manifest["icons"]} == {"192x192", "512x512"}
    assert all(page.request.get(icon["src"]).ok for icon in manifest["icons"])
