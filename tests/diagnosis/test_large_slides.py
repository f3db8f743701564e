"""Of a large slide, touched cells are judged at once and the whole a little later."""

import pytest
from django.db import transaction

from gameserver.cells.models import QueuedCell
from gameserver.diagnosis import actions, readings, remembered
from gameserver.diagnosis.models import Ending, Phase, Reading
from gameserver.diagnosis.snapshots import snapshot_of
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.game.models import Mode
from gameserver.jobs.owed import backlog, run_owed
from tests.factories import make_admin, make_library, make_player, make_slide, right_answers, work


@pytest.fixture
def slide(db, monkeypatch):
    """It counts as large, and fits in one frame."""
    monkeypatch.setattr(readings, "_FEW_CELLS", 5)
    make_library()
    return make_slide(infected=2, healthy=8)


def fuse_votes(slide, players):
    users = [make_player() for _ in range(players)]
    for user in users:
        frame = deal(user, Mode.PLAY)
        answer_frame(user, frame.key, right_answers(frame, slide.truth))
        run_owed("game.weigh", "diagnosis.fuse")
    return users


def cells_of(slide):
    return list(slide.diagnoses.order_by("cell").values_list("votes", "infected", "evidence"))


def test_cells_have_their_votes_at_once_and_the_slide_is_owed_its_sum(slide):
    fuse_votes(slide, 2)
    at_once = cells_of(slide)

    assert {votes for votes, _, _ in at_once} == {2}
    assert (Reading.objects.get().votes, backlog()["diagnosis.sum_up"]) == (0, 1)

    run_owed("diagnosis.sum_up")
    assert (Reading.objects.get().votes, backlog()["diagnosis.sum_up"]) == (20, 0)
    assert [row[2] for row in cells_of(slide)] == [row[2] for row in at_once]


def test_healthy_cells_leave_the_queue_before_the_sum_which_finishes_the_slide(slide):
    fuse_votes(slide, 12)

    assert all(slide.truth[cell] for cell in QueuedCell.objects.values_list("cell", flat=True))
    assert dict(slide.diagnoses.values_list("cell", "infected")) == slide.truth
    assert Reading.objects.get().phase == Phase.READING

    work()
    assert Reading.objects.get().ending in (Ending.COMPLETE, Ending.NO_READERS)


def test_stopping_for_a_signature_counts_the_votes_not_yet_summed(slide):
    fuse_votes(slide, 2)

    reading = actions.stop_reading(slide)

    assert (reading.votes, reading.estimate.read, reading.needs_summing) == (20, 10, False)


def test_a_withdrawal_reopens_the_slide_at_once(slide):
    _, withdrawn = fuse_votes(slide, 2)
    deadline = Reading.objects.get().reads_until

    withdraw_votes(make_admin(), withdrawn)
    run_owed("game.hand_over_again", "diagnosis.fuse_again")

    assert {votes for votes, _, _ in cells_of(slide)} == {1}
    assert Reading.objects.get().reads_until > deadline


def test_a_sum_from_remembered_cells_rereads_few_and_gives_what_a_fresh_one_would(db, monkeypatch):
    monkeypatch.setattr(readings, "_FEW_CELLS", 5)
    monkeypatch.setattr(remembered, "_LIFE_SECONDS", 1e12)
    make_library()
    slide = make_slide(infected=6, healthy=114)
    reread = []
    monkeypatch.setattr(
        remembered, "snapshot_of", lambda *named: reread.append(named[1]) or snapshot_of(*named)
    )

    def stored():
        figures = Reading.objects.values_list("votes", "cell_counts", "estimate_values").get()
        queued = QueuedCell.objects.order_by("cell").values_list("cell", "priority", "wanted")
        return figures, cells_of(slide), list(queued)

    for turn in range(6):
        if turn == 3:
            actions.review_cells(make_admin(), slide, {min(slide.truth): True})
        fuse_votes(slide, 2)
        run_owed("diagnosis.sum_up")
        summed = stored()
        with transaction.atomic():
            readings.judge_slide(slide.pk)
            assert stored() == summed
            transaction.set_rollback(True)

    assert len(reread) == 4  # Not the first time, nor after the review.
    assert max(map(len, reread)) < 120
