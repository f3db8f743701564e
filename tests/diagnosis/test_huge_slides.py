"""A slide of many thousand cells is read and decided while the database is free for others."""

import pytest
from django.db import connection
from django.utils import timezone

from gameserver.diagnosis import readings
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.removing import remove_cells
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Mode
from gameserver.jobs.owed import run_owed
from tests.factories import make_library, make_player, right_answers, work
from tests.reports.lab import Lab, cells_of


@pytest.fixture
def lab(transactional_db, monkeypatch):
    monkeypatch.setattr(readings, "_FEW_CELLS", 5)
    monkeypatch.setattr(readings, "_MANY_CELLS", 5)
    make_library()
    return Lab()


@pytest.fixture
def slide(lab):
    return lab.slide(infected=2, healthy=8)


def while_deciding(monkeypatch, happening):
    """`happening` comes after the cells are first read. Gives whether each deciding was locked."""
    were_locked, decide = [], readings.decide

    def watched(*arguments, **options):
        were_locked.append(connection.in_atomic_block)
        if len(were_locked) == 1:
            happening()
        return decide(*arguments, **options)

    monkeypatch.setattr(readings, "decide", watched)
    return were_locked


def test_a_review_is_judged_outside_the_write_lock_and_shows_in_its_reply(lab, slide, monkeypatch):
    were_locked = while_deciding(monkeypatch, lambda: None)

    reply = lab.review(slide, {min(slide.truth): True})

    assert were_locked == [False]
    assert reply["result"]["outcome"] == "detected"


def test_a_colleague_s_review_meanwhile_is_not_overwritten(lab, slide, monkeypatch):
    first, second = cells_of(slide, infected=True)
    while_deciding(monkeypatch, lambda: lab.review(slide, {second: True}))

    lab.review(slide, {first: True})

    assert Reading.objects.get().confirmed == 2


def test_votes_that_are_fused_meanwhile_are_not_overwritten(lab, slide, monkeypatch):
    user = make_player()
    frame = deal(user, Mode.PLAY)
    answer_frame(user, frame.key, right_answers(frame, slide.truth))
    run_owed("game.weigh")
    while_deciding(monkeypatch, lambda: readings.judge_slide(slide.pk, slide.truth, sum_later=True))

    lab.review(slide, {min(slide.truth): True})

    assert Reading.objects.get().votes == 10


def test_a_cell_that_is_removed_meanwhile_is_not_counted(lab, slide, monkeypatch):
    while_deciding(monkeypatch, lambda: remove_cells(slide, [max(slide.truth)]))

    lab.review(slide, {min(slide.truth): True})

    assert sum(Reading.objects.get().cell_counts.values()) == 9


def test_a_review_whose_judging_dies_is_kept_and_judged_later(lab, slide, monkeypatch):
    while_deciding(monkeypatch, lambda: 1 / 0)
    lab.review(slide, {min(slide.truth): True})
    assert Reading.objects.get().confirmed == 0

    later = timezone.now() + readings._SOON
    monkeypatch.setattr(timezone, "now", lambda: later)
    work()

    assert Reading.objects.get().confirmed == 1
