"""Clinics, their people and webhooks, the settings, and the trail that all of it leaves."""

import pytest

from gameserver.accounts.models import Clinic, Role, SiteSettings, User
from gameserver.console.running.site_settings import LABELS
from gameserver.diagnosis.models import Reading
from gameserver.reports.models import Webhook
from tests.console.makers import told
from tests.factories import (
    client_for,
    make_admin,
    make_clinic,
    make_clinician,
    make_slide,
    make_user,
    work,
)
from tests.pages.forms import OpenForm

pytestmark = pytest.mark.django_db
API = "/api/v1/console/"
NEW_PASSWORD = "a quite different phrase"


def submit(client, address, **fields):
    return client.post(address, fields, "multipart", follow=True)


def test_an_admin_creates_a_clinic_and_hands_over_an_invitation_without_mail(admin):
    clinic = submit(admin, "/console/clinics/", name="Riverside", region="North").context["clinic"]
    page = submit(admin, f"/console/clinics/{clinic.pk}/invite/", email="lab@example.org")
    ((_, link),) = page.context["invitations"]
    assert "No mail was sent" in told(page)
    assert link.startswith("http://testserver/")

    submit(client_for(), link, last_name="Lab", username="lab", password=NEW_PASSWORD)
    assert User.objects.get(username="lab", role=Role.CLINICIAN).clinic == clinic
    assert admin.get(f"{API}invitations/").json()["count"] == 0


def test_the_api_does_the_same_and_a_cancelled_link_stops_working(admin):
    clinic = admin.post(f"{API}clinics/", {"name": "Riverside", "is_sample": True}).json()
    assert not clinic["is_sample"]
    sent = admin.post(f"{API}invitations/", {"clinic": clinic["id"], "email": "a@b.org"}).json()
    assert client_for().get(sent["link"]).status_code == 200
    admin.delete(f"{API}invitations/{sent['id']}/")
    assert client_for().get(sent["link"]).status_code == 404


def test_bad_input_is_named_and_what_was_typed_stays(admin):
    clinic, other = make_clinic(name="Riverside"), make_clinic(name="Hill Post")
    page = f"/console/clinics/{other.pk}/"
    taken = submit(admin, page, name=clinic.name, region="<East>", audience="crowd").text
    assert all(each in taken for each in ("already exists", "&lt;East&gt;", "<h1>Hill Post"))
    assert 'value="lab at x"' in submit(admin, f"{page}invite/", email="lab at x").text
    assert "name" in admin.patch(f"{API}clinics/{other.pk}/", {"name": clinic.name}).json()
    assert Clinic.objects.get(pk=other.pk).region == ""


def test_a_clinics_details_are_changed_on_its_page(admin):
    clinic = make_clinic()
    fields = {"name": "Renamed", "region": "East", "audience": "experts", "shares_cells": True}
    submit(admin, f"/console/clinics/{clinic.pk}/", **fields)
    assert admin.get(f"{API}clinics/{clinic.pk}/").json().items() >= fields.items()


def test_a_removed_clinician_loses_the_slides_and_keeps_an_account(admin):
    slide = make_slide(healthy=1)
    user = make_clinician(slide.clinic)
    client = client_for(user)
    assert client.get(f"/api/v1/slides/{slide.pk}/").status_code == 200
    submit(admin, f"/console/clinicians/{user.pk}/remove/")
    assert client.get(f"/api/v1/slides/{slide.pk}/").status_code == 403
    assert client.get("/api/v1/account/").json()["role"] == "player"
    assert admin.delete(f"{API}accounts/{user.pk}/clinic/").json()["code"] == "not_a_clinician"


def test_a_webhook_keeps_its_secret_until_it_is_renewed_and_the_trail_holds_neither(admin):
    clinic = make_clinic()
    page, api = f"/console/clinics/{clinic.pk}/webhook/", f"{API}clinics/{clinic.pk}/webhook/"
    first = submit(admin, page, url="https://lab.invalid/a").context["webhook"].secret
    moved = admin.put(api, {"url": "https://lab.invalid/b", "secret": "mine"}).json()
    assert (moved["url"], moved["secret"]) == ("https://lab.invalid/b", first)
    assert admin.post(f"{api}secret/").json()["secret"] != first
    trail = admin.get(f"{API}audit/").text
    assert "webhook.set" in trail
    assert not any(each in trail for each in ("whsec_", "lab.invalid"))
    submit(admin, f"{page}remove/")
    assert admin.get(api).status_code == 404


def test_a_webhook_address_must_be_http(admin):
    clinic, wrong = make_clinic(), {"url": "ftp://lab.invalid/"}
    assert "valid URL" in submit(admin, f"/console/clinics/{clinic.pk}/webhook/", **wrong).text
    assert "url" in admin.put(f"{API}clinics/{clinic.pk}/webhook/", wrong).json()
    assert not Webhook.objects.exists()


def test_a_reset_link_waits_for_an_admin_and_goes_when_it_is_used(admin):
    make_user("ada")
    client_for().post("/api/v1/auth/reset/", {"name": "ada"})
    assert "1 password reset link waits" in admin.get("/console/").text
    page = admin.get("/console/accounts/")
    assert "no-store" in page["Cache-Control"]
    ((_, link),) = page.context["links"]

    client = client_for()
    submit(client, client.get(link).url, new_password1=NEW_PASSWORD, new_password2=NEW_PASSWORD)
    assert User.objects.get(username="ada").check_password(NEW_PASSWORD)
    assert admin.get(f"{API}resets/").json()["count"] == 0


def test_an_admin_makes_a_reset_link_and_it_works_once_through_the_api(admin):
    user = make_user()
    *_, uid, token = admin.post(f"{API}accounts/{user.pk}/reset/").json()["link"][:-1].split("/")

    def choose(password, token=token):
        body = {"uid": uid, "token": token, "password": password}
        return client_for().post("/api/v1/auth/password/", body).status_code

    assert [choose(NEW_PASSWORD, "guess"), choose("1234")] == [404, 400]
    assert [choose(NEW_PASSWORD), choose("yet another phrase")] == [204, 404]
    assert User.objects.get(pk=user.pk).check_password(NEW_PASSWORD)


def test_every_setting_can_be_changed_in_the_console():
    editable = {field.name for field in SiteSettings._meta.fields if field.editable}
    assert set(LABELS) == editable - {"id"}


def test_new_settings_reach_a_slide_that_is_being_read_and_the_trail(admin):
    make_slide(healthy=2)
    current = admin.get(f"{API}settings/").json()
    submit(admin, "/console/settings/", **current | {"rule": "majority", "sure": 0.9})
    work()
    assert Reading.objects.get().method.sure == 0.9
    (entry,) = admin.get(f"{API}audit/?q=BOSS").json()["results"]
    assert entry["details"] == {"rule": ["calibrated", "majority"], "sure": [current["sure"], 0.9]}
    assert "settings.changed" in admin.get("/console/audit/?q=settings").text
    assert "No entries here" in admin.get("/console/audit/?q=nobody").text


def test_one_setting_out_of_range_saves_none(admin):
    before = admin.get(f"{API}settings/").json()
    wrong = {"severe_percent": 5, "control_share": 20}
    assert "Nothing was saved" in submit(admin, "/console/settings/", **before | wrong).text
    assert list(admin.patch(f"{API}settings/", wrong).json()) == ["control_share"]
    assert admin.get(f"{API}settings/").json() == before


@pytest.mark.parametrize(
    ("name", "value"),
    [("min_votes", 40), ("urgent_deadline_minutes", 2000), ("deadline_minutes", 30)],
)
def test_settings_that_are_out_of_order_are_refused(db, name, value):
    admin, before = client_for(make_admin()), getattr(SiteSettings.current(), name)

    by_api = admin.patch("/api/v1/console/settings/", {name: value})
    by_page = OpenForm(admin, "/console/settings/").send(**{name: value})

    assert (by_api.status_code, list(by_api.json())) == (400, [name])
    assert by_api.json()[name][0] in by_page.text
    assert getattr(SiteSettings.current(), name) == before
