"""A save carries the version that its author saw."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from gameserver.accounts.models import SiteSettings
from tests.factories import client_for, make_admin, make_clinician
from tests.pages.forms import OpenForm
from tests.reports.lab import Lab, api, cells_of


def test_reviews_conflict_only_on_the_same_cell_and_a_different_verdict(lab):
    slide = lab.slide(1, 3)
    seen = {cell["id"]: cell["version"] for cell in lab.get(slide, "cells/")["results"]}
    parasite, other = cells_of(slide, infected=True)[0], cells_of(slide, infected=False)[0]
    lab.review(slide, {parasite: True})

    def send(labels):
        reviews = [{"cell": c, "infected": each, "version": seen[c]} for c, each in labels.items()]
        return lab.colleague.post(api(slide, "reviews/"), {"reviews": reviews})

    refused = send({parasite: False, other: False})
    assert (refused.status_code, refused.json()["code"]) == (409, "conflict")
    assert [(each["name"], each["value"]) for each in refused.json()["changes"]] == [
        (str(parasite), True)
    ]
    assert lab.get(slide)["result"]["cells_reviewed"] == 1
    assert send({parasite: True, other: False}).json()["result"]["cells_reviewed"] == 2


def test_an_older_edit_form_shows_the_change_and_then_keeps_both_peoples(lab):
    slide = lab.slide(patient_reference="P-1", collected_at="2020-03-04T05:06:07Z")
    form = OpenForm(lab.colleague, f"/slides/{slide.pk}/edit/")
    lab.owner.patch(api(slide), {"patient_reference": "P-2", "is_urgent": True, "stain": "Field"})

    page = form.send(notes="Typed with care", stain="Wright").text

    assert "<dt>Patient reference</dt><dd>P-2</dd>" in page
    assert "<dt>Stain</dt><dd>Field</dd>" in page
    assert lab.get(slide)["notes"] == ""
    assert form.send().status_code == 302
    now = lab.get(slide)
    assert (now["patient_reference"], now["is_urgent"]) == ("P-2", True)
    assert (now["notes"], now["stain"]) == ("Typed with care", "Wright")
    assert now["collected_at"] == "2020-03-04T05:06:07Z"


def test_a_form_sent_back_for_a_mistake_keeps_the_version_first_seen(lab):
    slide = lab.slide()
    form = OpenForm(lab.colleague, f"/slides/{slide.pk}/edit/")
    lab.owner.patch(api(slide), {"patient_reference": "P-2"})

    form.send(red_cell_count="99")

    assert "Not saved" in form.send(red_cell_count="4").text


@pytest.mark.parametrize(
    ("change", "shown"),
    [({"patient_reference": "P-2"}, "<dd>P-2</dd>"), ({"red_cell_count": 2.5}, "<dd>2.5</dd>")],
)
def test_nobody_signs_for_details_that_they_have_not_seen(lab, change, shown):
    slide = lab.slide(2, 18, patient_reference="P-1")
    version = lab.review(slide)["version"]
    form = OpenForm(lab.colleague, f"/slides/{slide.pk}/sign/")
    lab.owner.patch(api(slide), change)

    assert lab.sign(slide, version=version).json()["code"] == "conflict"
    assert shown in form.send(comment="Rings seen", species=["vivax"]).text
    assert not slide.reports.exists()

    form.send()
    assert (slide.reports.get().comment, slide.reports.get().species) == ("Rings seen", ["vivax"])


def test_a_note_does_not_hold_up_a_signature_nor_a_review_a_correction(lab):
    slide = lab.slide(2, 18)
    before, reviewed = lab.get(slide)["version"], lab.review(slide)["version"]

    assert lab.owner.patch(api(slide), {"notes": "Pale", "version": before}).status_code == 200
    for _retry in range(2):
        assert lab.sign(slide, version=reviewed).json()["version"] == 1


def test_an_older_amend_form_does_not_undo_a_colleagues_amendment(lab):
    slide = lab.signed(2, 18)
    form = OpenForm(lab.colleague, f"/slides/{slide.pk}/sign/")
    lab.sign(slide, species=["ovale"], reason="Species added")

    page = form.send(comment="Phoned the ward", reason="Comment added").text

    assert f"Version 2, signed by {lab.user.nickname}: Species added" in page
    form.send()
    last = lab.get(slide, "reports/3/")
    assert (last["species"], last["comment"]) == (["ovale"], "Phoned the ward")


def test_of_two_simultaneous_amendments_one_succeeds(transactional_db):
    lab = Lab()
    slide = lab.signed(2, 18)
    sent = {"outcome": "detected", "reason": "Species", "version": lab.get(slide)["version"]}

    def amend(client, species):
        try:
            return client.post(api(slide, "reports/"), sent | {"species": [species]}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        answers = pool.map(amend, [lab.owner, lab.colleague], ["vivax", "ovale"])
    assert (sorted(answers), slide.reports.count()) == ([201, 409], 2)


def test_a_slide_signed_since_the_page_was_opened_is_not_deleted_unseen(lab):
    slide = lab.slide(2, 18)
    form = OpenForm(lab.colleague, f"/slides/{slide.pk}/delete/")
    lab.review(slide)
    lab.sign(slide)

    assert "Version 1, signed by" in form.send().text
    assert form.send().status_code == 302


def test_an_admins_older_page_does_not_restore_what_the_clinic_turned_off(lab):
    settings = f"/api/v1/clinics/{lab.clinic.pk}/settings/"
    lab.owner.patch(settings, {"shares_cells": True})
    form = OpenForm(client_for(make_admin()), f"/console/clinics/{lab.clinic.pk}/", having="region")
    lab.owner.patch(settings, {"shares_cells": False, "audience": "staff"})

    assert "own staff only</dd>" in form.send(region="North").text
    form.send()

    lab.clinic.refresh_from_db()
    clinic = lab.clinic
    assert (clinic.region, clinic.audience, clinic.shares_cells) == ("North", "staff", False)


def test_an_older_clinic_page_does_not_mute_a_newcomer(lab):
    form = OpenForm(lab.owner, f"/clinics/{lab.clinic.pk}/")
    newcomer = make_clinician(lab.clinic)

    assert newcomer.nickname in form.send(audience="staff").text.split("</dl>")[0]
    form.send()

    now = lab.owner.get(f"/api/v1/clinics/{lab.clinic.pk}/settings/").json()
    assert (now["audience"], newcomer.pk in now["mailed"]) == ("staff", True)


def test_an_older_settings_page_keeps_another_admins_change(db):
    form = OpenForm(client_for(make_admin()), "/console/settings/")
    OpenForm(client_for(make_admin()), "/console/settings/").send(severe_percent="5")

    assert "<dt>Severe from (%)</dt><dd>5.0</dd>" in form.send(min_cells="2000").text
    form.send()

    assert (SiteSettings.current().severe_percent, SiteSettings.current().min_cells) == (5, 2000)


@pytest.mark.parametrize(
    ("route", "name", "first", "second"),
    [
        ("slides/{slide}/", "accession", "A-1", "A-2"),
        ("clinics/{clinic}/settings/", "audience", "staff", "experts"),
        ("console/clinics/{clinic}/", "region", "North", "South"),
        ("console/clinics/{clinic}/webhook/", "url", "http://a.example/", "http://b.example/"),
        ("console/settings/", "min_cells", 500, 2000),
    ],
)
def test_the_api_checks_a_version_only_if_it_is_sent(lab, route, name, first, second):
    admin = client_for(make_admin())
    url = "/api/v1/" + route.format(slide=lab.slide().pk, clinic=lab.clinic.pk)
    save = admin.put if name == "url" else admin.patch
    old = save(url, {name: second}).json()["version"]

    for _retry in range(2):
        assert save(url, {name: first, "version": old}).status_code == 200
    refused = save(url, {name: second, "version": old})

    assert refused.status_code == 409
    assert [(each["name"], each["value"]) for each in refused.json()["changes"]] == [(name, first)]
    assert save(url, {name: second, "version": refused.json()["version"]}).json()[name] == second
    assert save(url, {name: first}).json()[name] == first
