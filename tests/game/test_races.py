"""Real threads, each with a connection of its own."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection

from gameserver.cells.models import QueuedCell
from gameserver.game.dealing import deal
from gameserver.game.fair_play import sanctions
from gameserver.game.models import Day, Frame, GateAttempt, Mode, Skill, Stage, Vote
from gameserver.game.players import skill_of
from gameserver.game.rewards import frame_scores
from gameserver.game.teams.actions import create_team
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import run_owed
from gameserver.refusal import Refused
from tests.factories import make_admin, make_player, make_user
from tests.game.playing import (
    contrary,
    finish,
    perfect,
    play,
    player,
    queue_cells,
    slide_cells,
    work,
)

pytestmark = pytest.mark.django_db(transaction=True)


def together(*calls):
    start = threading.Barrier(len(calls))

    def run(call):
        try:
            connection.ensure_connection()
            start.wait()
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def test_answers_sent_at_once_store_one_and_all_get_its_result(ana):
    queue_cells(30)
    frame = deal(ana, Mode.PLAY)

    answered = together(*(lambda r=r: finish(ana, frame, r) for r in (perfect, contrary) * 3))

    assert len({each.result["points"] for each in answered}) == 1
    assert (Vote.objects.count(), player(ana).frames_answered) == (24, 1)


def test_many_tabs_get_no_third_frame_and_no_second_gate(ana):
    first, newcomer = deal(ana, Mode.PLAY), make_user()

    frames = together(
        *[lambda: deal(ana, Mode.PLAY, [first.key])] * 3, *[lambda: deal(newcomer, Mode.GATE)] * 3
    )

    assert len({frame.key for frame in frames}) == 2
    assert (Frame.objects.count(), GateAttempt.objects.count()) == (3, 1)


def test_players_arriving_together_do_not_overshoot(library):
    cells = queue_cells(30, wanted=2)
    users = [make_player() for _ in range(8)]

    frames = together(*(lambda user=user: deal(user, Mode.PLAY) for user in users))
    # Cells that one deal is choosing among are passed over by another, and left for the next.
    frames += [deal(make_player(), Mode.PLAY) for _ in range(5)]

    times = Counter(slide_cells(*frames))
    assert times == dict.fromkeys(cells, 2)
    assert dict(QueuedCell.objects.values_list("cell", "dealt")) == times


def test_play_workers_and_an_admin_at_once_lose_nothing(ana):
    queue_cells(100, wanted=3)
    admin, users = make_admin(), [make_player() for _ in range(3)]
    play(ana, 2)

    def sanction():
        sanctions.withdraw_votes(admin, ana)
        sanctions.suspend(admin, ana)

    def play_until_suspended():
        with suppress(Refused):
            play(ana, 4)

    together(
        *(lambda user=user: play(user, 5) for user in users),
        play_until_suspended,
        sanction,
        lambda: [work() for _ in range(5)],
    )
    work()

    assert not Failure.objects.exists()
    assert not QueuedCell.objects.exclude(dealt=0).exists()
    for user in users:
        frames = Frame.objects.filter(player=user.pk)
        assert [frame.stage for frame in frames] == [Stage.DONE] * 5
        assert Day.objects.get(player=user.pk).points == sum(f.result["points"] for f in frames)
        votes = Vote.objects.filter(player=user.pk, is_control=False)
        assert sorted(votes.values_list("cell", flat=True)) == sorted(slide_cells(*frames))


def test_suspending_a_team_member_while_the_scorer_reweighs_them_does_not_deadlock(
    ana, monkeypatch
):
    admin, checking, check_care = make_admin(), threading.Event(), frame_scores._check_care
    create_team(ana, "Ringers")
    play(ana)
    run_owed("game.weigh")
    Skill.objects.update(doubt={"carelessness": 0.5})  # Stale, so the scorer locks the player.

    def check_care_late(players):
        checking.set()
        time.sleep(0.5)  # For the admin to lock the player first.
        check_care(players)

    def suspend():
        assert checking.wait(30)
        sanctions.suspend(admin, ana)

    monkeypatch.setattr(frame_scores, "_check_care", check_care_late)
    together(frame_scores.score_batch, suspend)

    assert (player(ana).is_suspended, skill_of(ana).doubt) == (True, None)
