"""What sends a finished slide back to the players, and what never does."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from gameserver.cells.models import QueuedCell
from gameserver.console.running.site_settings import change_settings
from gameserver.diagnosis.models import Phase, Reading, Status
from gameserver.diagnosis.readings import judge_slide
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.reports.review.signing import sign
from gameserver.slides.models import ReportState
from tests.diagnosis.test_judging import crowd_reads, reading_of, statuses
from tests.factories import make_admin, make_library, make_slide, work


@pytest.fixture(autouse=True)
def _library(db):
    make_library()


def is_queued(slide):
    return QueuedCell.objects.filter(cell__in=slide.truth).exists()


def test_lost_votes_recount_a_signed_slide_and_contradict_its_report_but_do_not_reopen_it():
    slide, admin = make_slide(infected=3, healthy=7), make_admin()
    users = crowd_reads(slide, 8)
    sign(admin, slide, outcome="suspected")
    for user in users:
        withdraw_votes(admin, user)
    work()
    slide.refresh_from_db()
    assert (reading_of(slide).phase, reading_of(slide).votes) == (Phase.FINISHED, 0)
    assert slide.report_state == ReportState.CONTRADICTED
    assert not is_queued(slide)


def test_a_signed_slide_stays_closed_when_the_clock_is_set_back():
    slide = make_slide(infected=3, healthy=7)
    crowd_reads(slide, 2)
    assert is_queued(slide)
    sign(make_admin(), slide, outcome="suspected")
    hour = timedelta(hours=1)
    Reading.objects.update(reads_until=F("reads_until") + hour, judged_at=F("judged_at") + hour)
    for _ in range(2):
        judge_slide(slide.pk)
        assert not is_queued(slide)


def test_new_stopping_settings_reach_every_unsigned_slide_within_its_deadline_at_once():
    admin = make_admin()
    slides = finished, signed, overdue = [make_slide(healthy=4) for _ in range(3)]
    crowd_reads(finished, 8)
    assert [statuses(slide) for slide in slides] == [{Status.SURE}] * 3
    sign(admin, signed, outcome="too_few")
    Reading.objects.filter(slide=overdue).update(reads_until=timezone.now())

    change_settings(admin, min_votes=10)
    work()
    assert reading_of(finished).phase == Phase.READING
    assert [is_queued(slide) for slide in slides] == [True, False, False]

    change_settings(admin, min_votes=2)
    work()
    assert (reading_of(finished).phase, is_queued(finished)) == (Phase.FINISHED, False)
