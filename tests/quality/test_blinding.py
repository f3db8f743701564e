"""No page, export or route gives a blind reader a slide's result."""

import pytest
from django.utils import timezone

from gameserver.reports.models import Delivery
from gameserver.reports.quality import second_readings
from gameserver.slides.models import Slide
from tests.access_rules import stated
from tests.factories import client_for, work
from tests.quality.staff import NEGATIVE, Staff, read, words
from tests.reports.lab import api
from tests.world import PATIENT, make_world

pytestmark = pytest.mark.django_db


def test_every_route_of_the_slide_is_shut_and_no_other_names_it():
    world = make_world()
    reader, slide = world.users["colleague"], Slide.objects.get(pk=world.ids["slide"])
    second_readings.send(world.users["admin"], slide, reader)
    client, own = client_for(reader), f"/slides/{slide.pk}/"
    shut = 0
    for who, methods, address, _ in stated(world):
        if own in address:
            for method in methods:
                answer = client.generic(method, address)
                assert answer.status_code in (302, 400, 404), (method, address)
                assert answer.get("Location", "/slides/") == "/slides/", (method, address)
                shut += 1
        elif "colleague" in who and "GET" in methods:
            assert PATIENT.encode() not in client.get(address).getvalue(), address
    assert shut > 50


def test_lists_totals_and_the_patients_other_slides_leave_it_out_until_the_commit():
    lab = Staff()
    slide = lab.tallied(accession="HIDDEN-1", patient_reference="P")
    other = lab.tallied(NEGATIVE, accession="SEEN-2", patient_reference="P")
    month = f"returns/{timezone.localdate():%Y-%m}/"
    files = ["register.csv", month, f"{month}figures.csv", f"{month}dhis2.json"]
    lists = ["/api/v1/slides/", f"{lab.home}register/", f"/slides/{other.pk}/"]
    recheck = lab.send(slide)

    for address in lists:
        text = lab.colleague.get(address).text
        assert "SEEN-2" in text, address
        assert "HIDDEN-1" not in text, address
    assert "left out" in lab.colleague.get(f"{lab.home}register/").text
    for file in files:
        assert lab.colleague.get(f"/api/v1{lab.home}{file}").json()["code"] == "blind"
    assert "must read blind" in lab.colleague.get(f"{lab.home}returns/", follow=True).text
    assert "Parasites detected" not in words(lab.colleague.get("/slides/?q=HIDDEN"))
    assert lab.colleague.get("/slides/scan/?q=hidden-1").url == f"/rechecks/{recheck.pk}/"
    assert lab.owner.get(f"/api/v1{lab.home}{month}").json()["tested"] == 2

    read(recheck)

    assert all("HIDDEN-1" in lab.colleague.get(address).text for address in lists)
    assert lab.colleague.get(f"/api/v1{lab.home}{month}").json()["tested"] == 2


def test_the_key_that_opened_a_slide_does_not_bring_it_back():
    lab = Staff()
    opening = ("/api/v1/slides/", {"accession": "K"})
    opened = lab.colleague.post(*opening, headers={"Idempotency-Key": "1"})
    slide = Slide.objects.get(pk=opened.json()["id"])
    lab.tally(slide, **NEGATIVE)
    lab.sign(slide)
    lab.send(slide)

    assert lab.colleague.post(*opening, headers={"Idempotency-Key": "1"}).json()["code"] == "blind"


def test_a_blind_reader_is_not_mailed_that_the_report_is_contradicted(settings):
    settings.SENDS_MAIL = True
    lab = Staff()
    slide = lab.tallied(NEGATIVE)
    lab.send(slide)
    Delivery.objects.all().delete()

    lab.tally(slide, parasites=9, white_cells=500)
    work()

    assert {each.recipient for each in Delivery.objects.all()} == {lab.user}


def test_a_head_who_reads_blind_gets_no_hint_from_the_quality_page():
    lab = Staff()
    slide = lab.tallied(accession="HIDDEN-1")
    second = second_readings.send(None, slide, lab.colleague_user)
    lab.third.is_active = False
    lab.third.save()
    read(second, NEGATIVE)
    assert second.third.reader == lab.head_user

    for address in (f"{lab.home}quality/", "/slides/"):
        text = words(lab.head.get(address))
        assert "To read blind" in text
        assert "differ" not in text
        assert "Agreement" not in text
    assert lab.head.get(api(slide)).status_code == 404
