"""Counting at the eyepiece."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, STILL
from tests.browser.test_clinic_pages import PATIENT
from tests.reports.lab import POSITIVE, Lab

pytestmark = pytest.mark.once
COUNT_NOTES = """
window.notes = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (time) { window.notes++; start.call(this, time); };
"""


@pytest.fixture
def lab(transactional_db):
    return Lab()


def test_from_the_worklist_to_a_signed_report_with_no_parasites(lab, open_page, serious_faults):
    page = open_page(lab.user, PHONE, **STILL)
    page.goto("/slides/")
    page.get_by_role("link", name="New tally").tap()
    page.get_by_label("Accession").fill("26-1")
    page.keyboard.press("Enter")
    expect(page.locator("#none-seen")).to_be_visible(**PATIENT)
    assert serious_faults(page) == []
    page.get_by_role("button", name="No parasites in 100 fields").tap()
    page.get_by_role("button", name="Sign as").tap()

    expect(page.locator("#report")).to_contain_text("No parasites seen in 100 fields", **PATIENT)


def test_keys_undo_and_typed_totals_outlast_a_reload_and_a_lost_connection(lab, open_page):
    slide, page = lab.glass(), open_page(lab.user)
    page.add_init_script(COUNT_NOTES)
    page.goto(f"/slides/{slide.pk}/tally/")
    page.get_by_label("White cells").fill("199")
    page.get_by_label("Parasites", exact=True).fill("1,54x")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("Parasites:", **PATIENT)
    page.get_by_label("Parasites", exact=True).fill("154")
    for key in ("p", "ArrowLeft", "u"):
        page.keyboard.press(key)
    assert page.evaluate("notes") == 4  # One for each key, and two for the undo.

    page.reload()
    page.keyboard.press("w")
    assert page.evaluate("notes") == 4  # The rule's tune.
    expect(page.locator("#to-go")).to_contain_text("Enough")
    page.keyboard.type("w" * 8)
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("keeps trying")
    page.context.set_offline(False)

    expect(page.locator(".result")).to_contain_text("5,962", **PATIENT)
    assert slide.tallies.count() == 1
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes('tally'))") == []


@pytest.mark.parametrize(("choice", "parasites"), [("Keep theirs", 155), ("Use mine instead", 2)])
def test_a_colleagues_tally_is_shown_before_it_is_replaced(lab, open_page, choice, parasites):
    slide, page = lab.glass(), open_page(lab.colleague_user)
    page.goto(f"/slides/{slide.pk}/tally/")
    page.keyboard.type("ppwww")
    lab.tally(slide, **POSITIVE)
    page.reload()

    page.get_by_role("button", name="Save the tally").dblclick()
    expect(page.locator("#conflict")).to_contain_text(lab.user.nickname, **PATIENT)
    with page.expect_navigation():
        page.get_by_role("button", name=choice).click()

    assert lab.get(slide)["result"]["films"][0]["parasites"] == parasites
