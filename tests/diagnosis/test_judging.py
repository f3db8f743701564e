"""From votes to diagnoses, through the dealer and the workers' tasks."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from gameserver.accounts.models import Audience, Rule
from gameserver.cells.models import Cell, QueuedCell
from gameserver.diagnosis import actions, tasks
from gameserver.diagnosis.models import Diagnosis, Ending, Phase, Reading, Status
from gameserver.diagnosis.queries import diagnoses_of
from gameserver.game import handover
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.game.models import Answer, Frame, Handover, Mode, Part, Player, Skill, Vote
from gameserver.game.players import player_of
from gameserver.jobs.owed import run_owed
from tests.factories import (
    configure,
    make_admin,
    make_clinic,
    make_clinician,
    make_library,
    make_player,
    make_slide,
    play,
    right_answers,
    work,
)


@pytest.fixture(autouse=True)
def _library(db):
    make_library()


def reading_of(slide):
    return Reading.objects.get(slide=slide)


def statuses(slide):
    return set(slide.diagnoses.values_list("status", flat=True))


def labels(slide):
    return dict(slide.diagnoses.values_list("cell", "infected"))


def crowd_reads(slide, players=12):
    users = [make_player() for _ in range(players)]
    for user in users:
        play(user, slide.truth)
    return users


def test_a_crowd_gives_every_cell_its_label_with_the_suspects_first():
    slide = make_slide(infected=3, healthy=7)
    crowd_reads(slide)
    cells = list(diagnoses_of(reading_of(slide)))
    assert labels(slide) == slide.truth
    assert [cell.infected for cell in cells] == [True] * 3 + [False] * 7
    assert all(0.5 < cell.probability < 1 for cell in cells[:3])
    assert all(0 < cell.probability < 0.03 for cell in cells[3:])
    assert (reading_of(slide).phase, reading_of(slide).verdict) == (Phase.FINISHED, "suspected")


@pytest.mark.parametrize("rule", Rule.values)
def test_every_rule_can_be_selected_and_is_recorded(rule):
    configure(rule=rule)
    slide = make_slide(infected=3, healthy=7)
    crowd_reads(slide, 8)
    assert labels(slide) == slide.truth
    assert {cell.method.rule for cell in slide.diagnoses.all()} == {rule}


def test_a_sure_cell_gets_no_more_votes():
    slide = make_slide(healthy=10)
    crowd_reads(slide)
    assert statuses(slide) == {Status.SURE}
    assert 2 <= max(slide.diagnoses.values_list("votes", flat=True)) <= 6
    assert not QueuedCell.objects.exists()


def test_a_site_can_ask_for_a_fixed_number_of_votes():
    configure(min_votes=9, vote_cap=7)
    slide = make_slide(infected=1, healthy=9)
    crowd_reads(slide, 9)
    assert set(slide.diagnoses.values_list("votes", flat=True)) == {7}


def test_a_rush_of_players_is_dealt_only_the_votes_that_are_wanted():
    slide = make_slide(healthy=10)
    dealt = sum(len(deal(make_player(), Mode.PLAY).slide_cells) for _ in range(15))
    assert dealt == reading_of(slide).votes_wanted < 15 * 10


def test_a_lone_volunteer_finishes_a_slide_but_makes_no_cell_sure():
    slide = make_slide(infected=1, healthy=9)
    play(make_player(), slide.truth)
    assert (reading_of(slide).phase, reading_of(slide).ending) == (
        Phase.FINISHED,
        Ending.NO_READERS,
    )
    assert statuses(slide) == {Status.UNSURE}


def test_a_slide_waits_for_an_active_player_who_has_not_read_it():
    other = make_player()
    play(other)
    slide = make_slide(healthy=10)
    play(make_player())
    assert reading_of(slide).phase == Phase.READING
    Skill.objects.filter(player=other.pk).update(last_dealt_at=timezone.now() - timedelta(hours=1))
    actions.recheck_slides()
    work()
    assert reading_of(slide).phase == Phase.FINISHED


def test_a_slide_that_nobody_reads_ends_at_its_deadline_with_no_verdict_on_its_cells():
    slide = make_slide(healthy=10)
    assert reading_of(slide).phase == Phase.READING
    Reading.objects.update(reads_until=timezone.now(), check_at=timezone.now())
    work()
    assert (reading_of(slide).ending, reading_of(slide).verdict) == (Ending.CLOSED, "too_few")
    assert {cell.probability for cell in diagnoses_of(reading_of(slide))} == {None}
    assert not QueuedCell.objects.exists()


def test_an_urgent_slide_is_dealt_before_an_older_one():
    make_slide(healthy=40)
    urgent = make_slide(healthy=40, is_urgent=True)
    assert set(deal(make_player(), Mode.PLAY).slide_cells) <= urgent.truth.keys()


def test_an_expired_frame_gives_its_cells_back_and_its_late_answer_counts():
    slide, user = make_slide(healthy=10), make_player()
    frame = deal(user, Mode.PLAY)
    Frame.objects.update(expires_at=timezone.now())
    work()
    assert set(QueuedCell.objects.values_list("dealt", flat=True)) == {0}
    deal(make_player(), Mode.PLAY)
    answer_frame(user, frame.key, right_answers(frame))
    work()
    assert reading_of(slide).votes == 10
    assert set(QueuedCell.objects.values_list("dealt", flat=True)) == {1}


def test_fusion_that_dies_half_way_counts_each_vote_once_afterwards(monkeypatch):
    slide, user = make_slide(healthy=10), make_player()
    frame = deal(user, Mode.PLAY)
    answer_frame(user, frame.key, right_answers(frame))
    run_owed("game.")
    with monkeypatch.context() as patch:
        patch.setattr(handover.queue, "release", lambda cells: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            tasks.fuse([slide.pk])
    assert reading_of(slide).votes == 0
    work()
    handover.fuse_again(Player.objects.get(user=user))
    work()
    assert reading_of(slide).votes == 10


def answer_slide_cells(user, answer):
    frame = deal(user, Mode.PLAY)
    pairs = zip(frame.slots, right_answers(frame), strict=True)
    answer_frame(user, frame.key, [answer if s.part == Part.SLIDE else a for s, a in pairs])
    work()


def test_cells_that_the_crowd_cannot_settle_go_to_experts_alone():
    configure(vote_cap=4)
    slide = make_slide(healthy=5)
    for _ in range(4):
        answer_slide_cells(make_player(), Answer.UNSURE)
    assert statuses(slide) == {Status.UNSURE}
    assert not deal(make_player(), Mode.PLAY).slide_cells
    answer_slide_cells(make_player(is_expert=True), Answer.HEALTHY)
    assert statuses(slide) == {Status.EXPERT}


def test_a_further_expert_settles_a_disagreement():
    slide = make_slide(make_clinic(audience=Audience.EXPERTS), healthy=50)
    actions.review_cells(make_admin(), slide, dict.fromkeys(list(slide.truth)[1:], False))
    cell = slide.diagnoses.filter(cell=next(iter(slide.truth)))
    for answer in (Answer.INFECTED, Answer.HEALTHY):
        answer_slide_cells(make_player(is_expert=True), answer)
        assert cell.get().status not in (Status.EXPERT, Status.SURE)
    answer_slide_cells(make_player(is_expert=True), Answer.INFECTED)
    assert (cell.get().status, cell.get().infected) == (Status.EXPERT, True)


def test_a_clinic_can_keep_its_slides_to_its_own_staff():
    clinic = make_clinic(audience=Audience.STAFF)
    make_slide(clinic, healthy=5)
    colleague, outsider = make_clinician(clinic), make_clinician()
    for user in (colleague, outsider):
        Skill.objects.create(player=player_of(user), qualified_at=timezone.now())
    for user in (make_player(), make_player(is_expert=True), outsider):
        assert not deal(user, Mode.PLAY).slide_cells
    assert len(deal(colleague, Mode.PLAY).slide_cells) == 5


def test_cells_flagged_by_most_readers_leave_the_count():
    slide = make_slide(healthy=5)
    for _ in range(3):
        answer_slide_cells(make_player(), Answer.NOT_RED_CELL)
    assert statuses(slide) == {Status.REJECTED}
    assert reading_of(slide).estimate.tasks == 0


def test_a_review_overrules_the_crowd_and_can_be_taken_back():
    slide, reviewer = make_slide(healthy=10), make_admin()
    crowd_reads(slide, 6)
    cell = next(iter(slide.truth))
    reading = actions.review_cells(reviewer, slide, {cell: True})
    first = diagnoses_of(reading).first()
    assert (first.pk, first.probability, reading.confirmed) == (cell, 1, 1)
    assert actions.review_cells(reviewer, slide, {cell: None}).confirmed == 0
    assert Cell.objects.get(pk=cell).labels.count() == 2


def test_a_review_cannot_name_another_slides_cell():
    slide, other = make_slide(), make_slide()
    with pytest.raises(Diagnosis.DoesNotExist):
        actions.review_cells(make_admin(), slide, {next(iter(other.truth)): True})


def test_withdrawn_votes_reopen_their_cells_even_after_the_deadline():
    slide = make_slide(healthy=10)
    users = crowd_reads(slide, 6)
    actions.stop_reading(slide)
    for user in users[:2]:
        withdraw_votes(make_admin(), user)
    work()
    assert Status.SURE not in statuses(slide)
    assert len(deal(make_player(), Mode.PLAY).slide_cells) == 10


def test_deleting_a_slide_keeps_its_votes_and_a_frame_in_play_can_still_be_answered():
    slide, user = make_slide(healthy=10), make_player()
    play(make_player())
    frame = deal(user, Mode.PLAY)
    actions.delete_slide(make_admin(), slide)
    answer_frame(user, frame.key, right_answers(frame))
    work()
    assert Vote.objects.filter(is_control=False).count() == 20
    assert not Cell.objects.filter(pk__in=slide.truth, tile__isnull=False).exists()
    assert not Handover.objects.exists()


def test_rebuild_restores_everything_derived_from_the_votes():
    slide = make_slide(infected=3, healthy=30)
    crowd_reads(slide, 6)
    deal(make_player(), Mode.PLAY)
    actions.review_cells(make_admin(), slide, {next(iter(slide.truth)): True})

    def derived():
        return (
            sorted(Diagnosis.objects.values_list("cell", "votes", "infected_votes", "infected")),
            sorted(Skill.objects.exclude(controls_read=0).values_list("pk", "control_counts")),
            sum(QueuedCell.objects.values_list("dealt", flat=True)) > 0,
            reading_of(slide).confirmed,
        )

    call_command("rebuild")
    before = derived()
    Diagnosis.objects.all().delete()
    QueuedCell.objects.all().delete()
    Skill.objects.update(control_counts={}, controls_read=0, weight_healthy=9)
    Cell.objects.filter(pk__in=slide.truth).update(reference=None)
    call_command("rebuild")
    assert derived() == before
