"""Second readings and a panel, as the head and the readers."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, STILL
from tests.browser.test_clinic_pages import PATIENT
from tests.quality.staff import NEGATIVE, Staff

pytestmark = pytest.mark.once


def check(page, serious_faults):
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_missed_infection_goes_to_a_third_reader_and_prompts_an_amendment(
    transactional_db, open_page, serious_faults
):
    lab = Staff()
    slide = lab.tallied(NEGATIVE, accession="26-0412")
    head = open_page(lab.head_user, **STILL)
    head.goto(f"/slides/{slide.pk}/")
    head.get_by_role("link", name="Second reading").click()
    head.get_by_label("Reader", exact=True).select_option(lab.colleague_user.nickname)
    head.get_by_role("button", name="Send for a blind reading").dblclick()
    expect(head.get_by_text("Waiting for the second reader")).to_be_visible(**PATIENT)

    for user, verdict in ((lab.colleague_user, "a third must decide"), (lab.third, "also differs")):
        reader = open_page(user, PHONE, **STILL)
        reader.goto("/slides/")
        with reader.expect_navigation():
            reader.locator(".to-read").get_by_role("link", name="26-0412").click()
        check(reader, serious_faults)
        reader.keyboard.type("ppwww\n")
        reader.get_by_label("P. vivax").check()
        reader.get_by_role("button", name="Commit my reading").dblclick()
        expect(reader.get_by_role("heading", name=verdict)).to_be_visible(**PATIENT)
        check(reader, serious_faults)

    head.goto(f"{lab.home}quality/")
    expect(head.locator("#agreement")).to_contain_text("0 of 1")
    check(head, serious_faults)
    head.goto(f"/slides/{slide.pk}/")
    expect(head.locator("#doubt")).to_be_visible()


def test_a_panel_of_photographs_is_read_on_a_phone_in_french(
    transactional_db, open_page, serious_faults
):
    lab = Staff()
    lab.signed(2, 6, accession="26-0413")
    head = open_page(lab.head_user, **STILL)
    head.goto(f"{lab.home}quality/")
    head.get_by_role("link", name="New panel").click()
    head.get_by_label("Name").fill("Mars")
    head.get_by_label("Due on").fill(str(timezone.localdate()))
    head.get_by_label(lab.third.nickname, exact=True).check()
    head.get_by_label("26-0413").check()
    check(head, serious_faults)
    head.get_by_role("button", name="Assign").click()
    expect(head.locator(".key")).to_contain_text("26-0413", **PATIENT)

    reader = open_page(lab.third, PHONE, locale="fr", **STILL)
    reader.goto("/slides/")
    reader.get_by_role("link", name="Mars").click()
    reader.locator(".pick").first.tap()
    expect(reader.locator(".pick .badge:visible")).to_have_count(1)
    check(reader, serious_faults)
    reader.get_by_role("button", name="tout marqué").click()
    reader.get_by_role("button", name="Valider ma lecture").click()
    expect(reader.locator("#record")).to_contain_text("trop petit", **PATIENT)
    expect(reader.locator(".miss .tile").first).to_have_js_property("naturalWidth", 128)
    check(reader, serious_faults)
