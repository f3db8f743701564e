"""One slide's or one player's trouble is their own."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from gameserver.cells.models import Cell, Pool, QueuedCell
from gameserver.diagnosis import readings
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.rebuilding import rebuild
from gameserver.diagnosis.removing import remove_cells
from gameserver.game import crowd, handover, reliability
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import CrowdFit, Frame, Handover, Mode, Skill, Stage
from gameserver.game.players import skill_of
from gameserver.jobs import owed
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import receive, run_owed
from gameserver.reports.clinics import update_clinic
from tests.factories import (
    client_for,
    make_admin,
    make_library,
    make_player,
    make_slide,
    play,
    right_answers,
    work,
)
from tests.reports.lab import Lab


@pytest.fixture(autouse=True)
def library(db):
    make_library()


def answer(user):
    frame = deal(user, Mode.PLAY)
    return answer_frame(user, frame.key, right_answers(frame))


def votes(*slides):
    return [Reading.objects.get(slide=slide).votes for slide in slides]


def dealt(slide):
    return set(QueuedCell.objects.filter(cell__in=slide.truth).values_list("dealt", flat=True))


def break_for(patch, module, name, is_broken):
    real = getattr(module, name)

    def broken(first, *args, **options):
        return 1 / 0 if is_broken(first) else real(first, *args, **options)

    patch.setattr(module, name, broken)


def test_a_slide_that_raises_fails_alone_shows_in_the_console_and_loses_nothing(monkeypatch):
    before, broken, after = (make_slide(healthy=3) for _ in range(3))
    answer(make_player())
    abandoned = deal(make_player(), Mode.PLAY)
    Frame.objects.filter(pk=abandoned.pk).update(expires_at=timezone.now())

    with monkeypatch.context() as patch:
        break_for(patch, readings, "tally_votes", lambda slide: slide.pk == broken.pk)
        work()

    assert votes(before, broken, after) == [3, 0, 3]
    assert Frame.objects.get(pk=abandoned.pk).stage == Stage.EXPIRED
    assert [dealt(each) for each in (before, broken, after)] == [{0}, {1}, {0}]
    page = client_for(make_admin()).get("/console/").text
    assert f"diagnosis.fuse {broken.pk}" in page
    assert "ZeroDivisionError" in page

    owed.retry(Failure.objects.get())
    work()
    assert (votes(broken), dealt(broken)) == ([3], {0})


def test_a_player_whose_weighing_raises_holds_up_no_other(monkeypatch):
    slide, broken = make_slide(healthy=3), make_player()
    answer(broken)
    answer(make_player())
    break_for(monkeypatch, reliability, "_weigh", lambda skill: skill.player_id == broken.pk)

    work()

    assert set(slide.diagnoses.values_list("informative_votes", flat=True)) == {1}
    assert list(Failure.objects.values_list("task", "key")) == [("game.weigh", broken.pk)]


def test_a_collapse_does_not_go_ahead_of_live_votes(monkeypatch):
    user, old = make_player(), []
    for _ in range(3):
        old.append(make_slide(healthy=3))
        play(user)
    for _ in range(10):
        if skill_of(user).is_informative:
            frame = deal(user, Mode.PLAY)
            wrong = ["healthy" if slot.label else "infected" for slot in frame.slots]
            answer_frame(user, frame.key, wrong)
            run_owed("game.")
    assert sorted(set(handover.slides_owed(is_live=False))) == [slide.pk for slide in old]
    new = make_slide_without_work(monkeypatch)
    answer(make_player())

    receive("game.weigh")
    receive("diagnosis.fuse")
    assert votes(new) == [3]
    assert len(set(handover.slides_owed(is_live=False))) == 3

    # Its turn is short, so the next live votes wait for one slide at most.
    monkeypatch.setattr(owed._jobs["diagnosis.fuse_again"], "rests_after", 1e-9)
    receive("diagnosis.fuse_again")
    assert len(set(handover.slides_owed(is_live=False))) == 2

    work()
    assert not any(slide.diagnoses.filter(informative_votes=2).exists() for slide in old)
    assert not Handover.objects.exists()


def make_slide_without_work(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tests.factories.work", lambda: run_owed("diagnosis.admit"))
        return make_slide(healthy=3, is_urgent=True)


def test_signing_at_a_clinic_that_shares_refits_nothing_and_touches_no_player():
    lab = Lab()
    update_clinic(lab.user, lab.clinic, shares_cells=True)
    slide = lab.slide()
    play(make_player(), slide.truth)
    lab.review(slide)
    fits = CrowdFit.objects.count()

    with CaptureQueriesContext(connection) as queries:
        lab.sign(slide)
        work()

    assert Cell.objects.filter(pk__in=slide.truth, pool=Pool.CONTROL).exists()
    assert CrowdFit.objects.count() == fits
    assert not [each for each in queries if "UPDATE game_player" in each["sql"].replace('"', "")]


def test_a_refit_holds_few_players_at_a_time_and_reaches_them_all(monkeypatch):
    for _ in range(5):
        play(make_player())
    Skill.objects.update(weight_infected=0, last_dealt_at=None)
    monkeypatch.setattr(crowd, "BATCH", 2)
    held, apply = [], crowd._apply
    monkeypatch.setattr(
        crowd, "_apply", lambda fit, ids, rest: held.append(len(ids)) or apply(fit, ids, rest)
    )

    crowd.refit()

    assert held == [2, 2, 1]
    assert not Skill.objects.filter(weight_infected=0).exists()


def test_a_review_and_a_signature_keep_the_fit_that_the_slide_was_read_by():
    lab = Lab()
    slide = lab.slide()
    play(make_player(), slide.truth)
    fit = Reading.objects.get().method.fit
    crowd.refit()

    lab.review(slide)
    lab.sign(slide)

    assert Reading.objects.get().method.fit == fit


def test_a_frame_that_release_1_0_had_weighed_is_fused_and_gives_up_its_cells():
    slide = make_slide(healthy=3)
    frame = answer(make_player())
    Frame.objects.filter(pk=frame.pk).update(stage=Stage.WEIGHED)

    work()

    assert (votes(slide), dealt(slide)) == ([3], {0})


def test_a_rebuild_keeps_the_places_of_votes_that_await_fusion():
    slide = make_slide(healthy=3)
    answer(make_player())
    run_owed("game.weigh")
    deal(make_player(), Mode.PLAY)

    rebuild(lambda ids, _: ids)
    assert dealt(slide) == {2}
    work()
    assert dealt(slide) == {1}


def test_the_vote_on_a_cell_that_was_removed_meanwhile_goes_to_no_other():
    slide = make_slide(healthy=3)
    user, removed = make_player(), min(slide.truth)
    frame = deal(user, Mode.PLAY)
    said = zip(frame.slots, right_answers(frame), strict=True)
    answer_frame(user, frame.key, ["infected" if s.cell == removed else a for s, a in said])
    remove_cells(slide, [removed])

    work()

    assert list(slide.diagnoses.values_list("votes", "infected_votes")) == [(1, 0), (1, 0)]
