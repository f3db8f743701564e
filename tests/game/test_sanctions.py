import pytest
from django.utils import timezone

from gameserver.accounts.models import AuditEntry
from gameserver.cells.models import QueuedCell
from gameserver.diagnosis.models import Diagnosis, Status
from gameserver.game import queries
from gameserver.game.dealing import deal
from gameserver.game.fair_play import sanctions
from gameserver.game.models import Mode, Period, Vote
from gameserver.game.players import skill_of
from gameserver.game.rewards import leaderboard
from gameserver.game.rewards.progress import progress_of
from gameserver.refusal import Refused
from tests.factories import make_admin, make_player, make_slide
from tests.game.playing import (
    age,
    play,
    player,
    post_answers,
    post_frame,
    queue_cells,
    refusal,
    slide_cells,
    work,
)


@pytest.fixture
def admin(db):
    return make_admin()


def test_a_suspended_player_can_only_practise_and_their_cells_go_back(ana, api, admin):
    queue_cells(30)
    key = post_frame(api).json()["id"]

    sanctions.suspend(admin, ana, "Shares an account")

    assert refusal(post_frame(api)) == refusal(post_answers(api, key)) == "suspended"
    assert not QueuedCell.objects.filter(dealt__gt=0).exists()
    assert not Vote.objects.exists()
    assert post_frame(api, "practice").status_code == 200
    assert AuditEntry.objects.get(action="player.suspended").actor == admin


def test_suspension_hides_a_player_until_reinstated_and_keeps_their_votes(ana, api, admin):
    queue_cells(10)
    play(ana)
    work()

    sanctions.suspend(admin, ana)
    assert leaderboard.top_players(Period.ALL) == []
    assert queries.slide_votes().count() == 10

    sanctions.reinstate(admin, ana)
    assert [place.name for place in leaderboard.top_players(Period.ALL)] == ["ana"]
    assert post_frame(api).status_code == 200


def test_a_measure_that_would_change_nothing_is_refused(ana, admin):
    with pytest.raises(Refused, match="not suspended"):
        sanctions.reinstate(admin, ana)
    with pytest.raises(Refused, match="no votes"):
        sanctions.withdraw_votes(admin, ana)
    sanctions.suspend(admin, ana)
    with pytest.raises(Refused, match="already"):
        sanctions.suspend(admin, ana)


def test_withdrawing_votes_reopens_their_cells_and_takes_the_points(ana, admin):
    ben = make_player()
    for user in (ana, ben):
        play(user, 6)
    slide = make_slide(healthy=10)
    for user in (ana, ben):
        play(user)
    work()
    diagnoses = Diagnosis.objects.filter(slide=slide)
    assert set(diagnoses.values_list("status", "votes")) == {(Status.SURE, 2)}
    stored = Vote.objects.count()

    withdrawn = sanctions.withdraw_votes(admin, ana)
    work()

    assert withdrawn == Vote.objects.filter(player=ana.pk).count()
    assert Vote.objects.count() == stored
    assert set(diagnoses.values_list("votes", flat=True)) == {1}
    assert set(slide_cells(deal(make_player(), Mode.PLAY))) == slide.truth.keys()
    assert (progress_of(player(ana)).points, skill_of(ana).controls_read) == (0, 0)
    assert progress_of(player(ben)).later_points == 0


def test_votes_can_be_withdrawn_from_a_time_on_and_later_ones_count(ana, admin):
    queue_cells(100)
    before = play(ana)
    age(before, hours=1)
    since = timezone.now()
    play(ana, 2)

    sanctions.withdraw_votes(admin, ana, since=since)
    after = play(ana)
    work()

    standing = queries.slide_votes().values_list("cell", flat=True)
    assert sorted(standing) == sorted(slide_cells(*before, *after))
    assert not QueuedCell.objects.filter(dealt__gt=0).exists()
