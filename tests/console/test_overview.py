from datetime import timedelta

import pytest
from django.utils import timezone

from gameserver.diagnosis.actions import review_cells
from gameserver.diagnosis.models import Reading
from gameserver.jobs.models import Failure
from gameserver.reports.models import Delivery, Notice
from gameserver.slides.models import Slide
from tests.console.makers import make_controls
from tests.factories import make_admin, make_clinic, make_player, make_slide, play, work

pytestmark = pytest.mark.django_db
API = "/api/v1/console/"


def test_the_queue_counts_real_slides_and_warns_when_no_expert_is_playing(admin):
    make_controls()
    play(make_player())
    make_slide(healthy=6, is_urgent=True)
    make_slide(make_clinic(audience="experts"), healthy=4)
    make_slide(make_clinic(is_sample=True), healthy=9)
    overview = admin.get(f"{API}overview/").json()
    expected = {"slides": 2, "urgent": 1, "cells": 10, "for_experts": 4}
    assert overview["queue"].items() >= expected.items()
    assert (overview["players_now"], overview["experts_now"]) == (1, 0)
    assert "4 cells wait for an expert" in admin.get("/console/").text


def test_turnaround_is_the_median_of_the_last_week(admin):
    now = timezone.now()
    for minutes, days_ago in ((10, 0), (20, 1), (90, 2), (5000, 9)):
        slide, finished = make_slide(healthy=1), now - timedelta(days=days_ago)
        Slide.objects.filter(pk=slide.pk).update(created_at=finished - timedelta(minutes=minutes))
        Reading.objects.filter(slide=slide).update(finished_at=finished)
    overview = admin.get(f"{API}overview/").json()
    assert (overview["to_result"]["slides"], overview["to_result"]["median_seconds"]) == (3, 1200)
    assert overview["to_signature"]["median_seconds"] is None
    assert "20 min" in admin.get("/console/").text


@pytest.mark.parametrize("root", ["/console/", API])
def test_stopped_work_shows_why_and_is_done_after_a_retry(admin, root):
    slide = make_slide(healthy=1)
    Reading.objects.update(check_at=timezone.now(), judged_at=None)
    failure = Failure.objects.create(task="diagnosis.check", key=slide.pk, error="<Broken>")
    work()
    assert Reading.objects.get().judged_at is None
    assert "&lt;Broken&gt;" in admin.get("/console/").text

    admin.post(f"{root}failures/{failure.pk}/retry/")
    work()
    assert Reading.objects.get().judged_at is not None
    assert "Nothing has failed" in admin.get("/console/").text


@pytest.mark.parametrize("root", ["/console/", API])
def test_a_message_that_was_given_up_can_be_sent_again(admin, root):
    notice = Notice.objects.create(slide=make_slide(healthy=1), event="result.ready")
    delivery = Delivery.objects.create(notice=notice, attempts=8, error="HTTP 502")
    assert "HTTP 502" in admin.get("/console/").text
    admin.post(f"{root}deliveries/{delivery.pk}/retry/")
    assert Delivery.objects.get().due_at is not None
    assert admin.get(f"{API}deliveries/").json()["count"] == 0


def test_diagnoses_span_the_clinics_and_can_be_narrowed_to_one(admin):
    positive, unread = make_slide(infected=1, healthy=3), make_slide(healthy=2)
    review_cells(make_admin(), positive, positive.truth)

    def shown(query=""):
        rows = admin.get(f"/console/diagnoses/{query}").context["rows"]
        return [(entry.slide, result.label) for entry, result, _ in rows]

    assert shown() == [(positive, "Parasites detected"), (unread, "Not read yet")]
    assert shown(f"?clinic={unread.clinic_id}") == [(unread, "Not read yet")]
    assert "Select a valid choice" in admin.get("/console/diagnoses/?clinic=north").text
    clinic = admin.get(f"{API}clinics/{positive.clinic_id}/").json()
    assert (clinic["slides"], clinic["detected"], clinic["unsigned"]) == (1, 1, 1)
