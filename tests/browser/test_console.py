import pytest
from playwright.sync_api import expect

from gameserver.cells.models import Cell, Pool
from gameserver.console.crowd.assessing import assess
from tests.browser.conftest import DESKTOP, PHONE
from tests.console.makers import make_controls, make_signed
from tests.factories import make_admin, make_player, make_slide, play
from tests.world import make_world

pytestmark = pytest.mark.once


def test_an_admin_goes_from_the_plot_to_suspending_a_player(open_page):
    make_controls()
    slide = make_slide(infected=2, healthy=6)
    play(make_player("ada"), slide.truth, frames=2)
    page = open_page(make_admin())
    page.goto("/accounts/start/")
    expect(page.locator(".verdict h2")).to_have_text("Too early to trust the crowd")

    page.get_by_role("link", name="Are the players looking?").click()
    page.locator(".plot-area .mark").click()
    page.get_by_role("button", name="Mark as a verified expert").click()
    expect(page.locator("h1")).to_contain_text("ada Expert")
    with page.expect_download() as download:
        page.get_by_role("link", name="Their reads").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + len(slide.truth)

    page.get_by_label("Reason").first.fill("Shared login")
    page.get_by_role("button", name="Suspend").click()
    expect(page.locator(".entries")).to_contain_text("Suspended Shared login")
    page.get_by_role("button", name="Reinstate").click()
    expect(page.locator("h1")).not_to_contain_text("Suspended")


def test_an_admin_sets_up_a_clinic_and_settles_a_label_on_a_phone(open_page):
    make_controls(1, 1)
    Cell.objects.update(pool=Pool.DOUBTFUL)
    page = open_page(make_admin(), PHONE, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/console/library/")
    page.get_by_label("Confirm").first.check()
    page.get_by_role("button", name="Save these choices").click()
    expect(page.locator(".doubts fieldset")).to_have_count(1)

    page.locator(".console-menu summary").click()
    page.get_by_role("link", name="Clinics").click()
    page.get_by_label("Name").fill("Riverside")
    page.get_by_role("button", name="Create the clinic").click()
    page.get_by_label("Invite by e-mail").fill("lab@example.org")
    page.get_by_role("button", name="Invite").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")

    page.get_by_label("Address:", exact=True).fill("https://lab.invalid/hook")
    page.get_by_role("button", name="Set the address").click()
    page.wait_for_load_state()
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Remove the webhook").click()
    page.reload()
    expect(page.get_by_label("Signing secret")).to_be_visible()

    page.goto(link)
    expect(page.locator("h1")).to_have_text("Join Riverside")


def test_every_page_fits_a_phone_and_has_no_serious_fault(open_page, serious_faults):
    world = make_world()
    make_signed(world.users["colleague"].clinic, ["detected"] * 7 + ["none_seen"] * 5)
    assess()
    page = open_page(world.users["admin"], DESKTOP)
    page.goto("/console/")
    menu = page.locator(".console-menu > .console-links a").all()
    addresses = [link.get_attribute("href") for link in menu]
    addresses += ["/console/players/{player}/", "/console/clinics/{clinic}/"]
    assert len(addresses) > 10

    page.set_viewport_size(PHONE["viewport"])
    for address in addresses:
        assert page.goto(address.format(**world.ids)).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert serious_faults(page) == [], address


def test_the_api_reference_sends_a_signed_in_admins_request(open_page):
    make_controls(2, 2)
    page = open_page(make_admin())
    page.goto("/api/docs/")
    operation = page.locator("#operations-console-console_machine_train_create")
    # From 150 rows on, Swagger UI draws only those near the window.
    page.locator(".opblock").first.wait_for()
    for _ in range(100):
        if operation.count():
            break
        page.mouse.wheel(0, 300)
        page.wait_for_timeout(150)
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/console/machine/train/") as answer:
        operation.get_by_role("button", name="Execute").click()
    assert answer.value.status == 202
