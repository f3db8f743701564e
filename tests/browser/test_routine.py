"""A laboratory's routine, as each of its roles."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gameserver.accounts.models import Duty
from tests.browser.conftest import STILL
from tests.browser.test_clinic_pages import PATIENT
from tests.factories import make_clinician
from tests.reports.lab import Lab

pytestmark = pytest.mark.once


def test_from_a_scanned_barcode_to_the_monthly_return(transactional_db, open_page, serious_faults):
    lab = Lab()
    reader, head = (
        open_page(make_clinician(lab.clinic, duty=duty), **STILL)
        for duty in (Duty.MICROSCOPIST, Duty.HEAD)
    )
    reader.goto("/slides/")
    reader.keyboard.type("26-0412\n")
    expect(reader.get_by_label("Accession")).to_have_value("26-0412", **PATIENT)
    reader.get_by_label("Age", exact=True).fill("0.5")
    reader.get_by_label("Pregnant").select_option("No")
    reader.get_by_label("Rapid test").select_option("Negative")
    with reader.expect_navigation():
        reader.get_by_role("button", name="with these details").click()
    reader.keyboard.type("ppwww\n")
    expect(reader.get_by_text("A signer takes it from here")).to_be_visible(**PATIENT)

    signer = open_page(lab.user, **STILL)
    signer.goto("/slides/")
    signer.get_by_role("link", name="Sign", exact=True).click()
    expect(signer.locator("#mix-ups")).to_contain_text("rapid test is negative", **PATIENT)
    signer.get_by_label("P. vivax").check()
    signer.get_by_label("Your name").fill("Duty Scientist")
    signer.get_by_role("button", name="Sign as").dblclick()
    expect(signer.locator("#report")).to_contain_text("Signed by Duty Scientist", **PATIENT)

    head.goto(f"/clinics/{lab.clinic.pk}/dhis2/")
    head.get_by_label("Organisation unit").fill("Unit0000001")
    head.get_by_label("Under 5: parasites detected").fill("Element0001")
    head.get_by_role("button", name="Save").click()
    with head.expect_download() as download:
        head.get_by_role("link", name="DHIS2", exact=True).click()
    values = json.loads(Path(download.value.path()).read_text())["dataValues"]
    assert values == [{"dataElement": "Element0001", "value": "1"}]
    assert serious_faults(head) == []
    head.get_by_role("row", name="P. vivax").get_by_role("link").click()
    expect(head.locator(".register tbody")).to_contain_text("26-0412", **PATIENT)
    assert serious_faults(head) == []
