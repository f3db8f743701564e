"""Work that overlaps a clinic's change must not undo it."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from gameserver.accounts.models import Audience
from gameserver.cells.models import QueuedCell
from gameserver.diagnosis.readings import judge_slide
from gameserver.diagnosis.rebuilding import rebuild
from gameserver.reports.clinics import update_clinic
from gameserver.reports.review.reviewing import review_cells
from tests.reports.lab import Lab


@pytest.fixture
def lab(transactional_db):
    return Lab()


def overlap(change, work):
    """Start `work` on another connection while `change` is made but not yet committed."""

    def apart():
        try:
            work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        change()
        started = pool.submit(apart)
        time.sleep(0.5)  # For it to reach a lock. If it is later than that, there is no race.
    started.result()


def test_a_slide_judged_as_its_clinic_shuts_out_the_crowd_stays_shut(lab):
    slide = lab.slide()

    overlap(
        lambda: update_clinic(lab.user, lab.clinic, audience=Audience.STAFF),
        lambda: judge_slide(slide.pk),
    )

    assert set(QueuedCell.objects.values_list("audience", flat=True)) == {Audience.STAFF}


def test_a_rebuild_keeps_a_parasite_that_is_confirmed_meanwhile(lab):
    slide = lab.slide()
    cell = min(slide.truth)
    lab.review(slide, {cell: False})

    overlap(
        lambda: review_cells(lab.user, slide, {cell: True}),
        lambda: rebuild(lambda ids, _: ids),
    )

    assert lab.get(slide)["result"]["outcome"] == "detected"
