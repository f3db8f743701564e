from datetime import timedelta

import pytest
from django.db.models import F

from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool, QueuedCell
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.fair_play import lapses
from gameserver.game.models import Exam, Frame, Mode, Sanction, Vote
from gameserver.game.players import skill_of
from gameserver.game.practice import exams
from gameserver.game.rewards.progress import progress_of
from tests.factories import client_for, make_library, make_user
from tests.game.playing import (
    NO_LOOK,
    answers_of,
    erring,
    perfect,
    play,
    player,
    post_answers,
    post_frame,
    queue_cells,
    refusal,
    say,
    work,
)

EXAMS = "/api/v1/exams/"


@pytest.fixture
def ana(db):
    """A trainee, who has not passed the gate."""
    make_library(teaching=(60, 140), controls=(2, 2))
    return make_user("ana")


def cells_of(frame):
    return [slot.cell for slot in frame.slots]


def missing(parasites, healthy):
    left = {True: iter(range(parasites)), False: iter(range(healthy))}
    return lambda slot, infected: say(infected != (next(left[infected], None) is not None))


def sit(user, reader=perfect, frames=4):
    exams.start_exam(user)
    play(user, frames, reader, mode=Mode.EXAM)


def wind_back(interval):
    Exam.objects.update(started_at=F("started_at") - interval, ends_at=F("ends_at") - interval)


def test_practice_needs_no_gate_and_gives_feedback_at_once(api):
    key = post_frame(api, "practice").json()["id"]
    slots = Frame.objects.get().slots

    result = post_answers(api, key, NO_LOOK["banks"]).json()

    assert result["truth"] == [slot.label for slot in slots]
    assert 500 < result["practice"].pop("rating") < 1500
    assert 100 < result["practice"].pop("rating_margin") < 700
    assert result["practice"] == {
        "cells": 12,
        "is_provisional": True,
        "accuracy": result["truth"].count(False) / 12,
        "sensitivity": 0,
        "specificity": 1,
        "to_revisit": sum(result["truth"]),
        "exam_required": False,
    }


def test_a_missed_cell_comes_round_until_it_has_been_read_right_twice(ana, api):
    (frame,) = play(ana, 1, erring(1), mode=Mode.PRACTICE)
    missed = cells_of(frame)[0]

    following = play(ana, 6, mode=Mode.PRACTICE)

    assert missed in cells_of(following[0])
    assert any(missed in cells_of(frame) for frame in following[1:])
    assert api.get("/api/v1/practice/").json()["to_revisit"] == 0


def test_a_missed_cell_that_has_left_the_teaching_pool_does_not_return(ana):
    (frame,) = play(ana, 1, erring(1), mode=Mode.PRACTICE)
    assign_pools({cells_of(frame)[0]: Pool.DOUBTFUL})

    assert cells_of(frame)[0] not in cells_of(deal(ana, Mode.PRACTICE))


def test_training_shows_only_teaching_cells_and_enters_no_diagnosis(ana):
    queue_cells(30)
    play(ana, 2, mode=Mode.PRACTICE)
    sit(ana)
    work()

    shown = Cell.objects.filter(
        pk__in=[c for frame in Frame.objects.all() for c in cells_of(frame)]
    )
    assert set(shown.values_list("pool", flat=True)) == {Pool.TEACHING}
    assert not Vote.objects.exists()
    assert not QueuedCell.objects.filter(dealt__gt=0).exists()
    assert (progress_of(player(ana)).points, skill_of(ana).qualified_at) == (0, None)


def test_an_exam_says_nothing_until_it_is_over(api):
    assert refusal(post_frame(api, "exam")) == "no_exam"
    api.post(EXAMS)

    result = post_answers(api, post_frame(api, "exam").json()["id"], erring(5)).json()

    assert (result["right"], result["wrong"], set(result["truth"])) == (0, 0, {None})
    assert (result["exam"]["seen"], result["exam"]["result"]) == (24, None)


@pytest.mark.parametrize(
    ("parasites", "healthy", "passed"), [(3, 3, True), (4, 0, False), (0, 4, False)]
)
def test_an_exam_gives_both_rates_and_each_must_pass(ana, api, parasites, healthy, passed):
    sit(ana, missing(parasites, healthy))

    (exam,) = api.get(EXAMS).json()

    result = exam["result"]
    assert result["sensitivity"] == pytest.approx(1 - parasites / 24)
    assert result["specificity"] == pytest.approx(1 - healthy / 72)
    assert (result["passed"], len(result["review"])) == (passed, parasites + healthy)


def test_a_running_exam_cannot_be_swapped_for_a_new_draw(ana, api):
    sit(ana, erring(9), frames=1)

    assert api.post(EXAMS).json()["seen"] == 24
    assert Exam.objects.count() == 1


def test_the_server_keeps_the_clock_and_unread_cells_count_as_misread(ana, api):
    sit(ana, frames=3)
    key = post_frame(api, "exam").json()["id"]
    wind_back(exams.DURATION + exams.GRACE + timedelta(seconds=1))

    exam = post_answers(api, key).json()["exam"]

    result = exam["result"]
    assert (exam["seen"], result["passed"], result["seconds"]) == (72, False, 300)
    assert 24 * result["sensitivity"] + 72 * result["specificity"] == pytest.approx(72)
    assert refusal(post_frame(api, "exam")) == "no_exam"
    assert api.post(EXAMS).json()["seen"] == 0


def test_exams_are_private(ana):
    sit(ana, frames=0)

    assert client_for(make_user()).get(EXAMS).json() == []


def put_marks(api, key, reader=perfect):
    answers = answers_of(Frame.objects.get(key=key), reader)
    return api.put(f"/api/v1/frames/{key}/marks/", {"answers": answers})


def run_out():
    wind_back(exams.DURATION + exams.GRACE + timedelta(seconds=1))


def test_a_frame_banked_in_time_counts_when_it_arrives_late_and_is_said_to_be_late(ana, api):
    sit(ana, frames=3)
    frame = deal(ana, Mode.EXAM)
    put_marks(api, frame.key, NO_LOOK["kills"])  # The last that got through before the drop.
    run_out()
    api.post(EXAMS)

    body = {"answers": answers_of(frame), "in_time": True}
    result = api.post(f"/api/v1/frames/{frame.key}/answer/", body).json()["exam"]["result"]

    assert (result["passed"], result["unread"], result["late"]) == (True, 0, 24)
    assert result["seconds"] == 300


def test_marks_count_if_time_runs_out_while_the_student_is_away(ana, api):
    sit(ana, frames=3)
    key = post_frame(api, "exam").json()["id"]
    assert put_marks(api, key, erring(1)).json() == {"banked": False}
    (running,) = api.get(EXAMS).json()
    assert (running["seen"], running["result"]) == (72, None)
    assert not any(badge.earned for badge in progress_of(player(ana)).badges)
    run_out()

    away = api.get(EXAMS).json()[0]["result"]
    assert (away["passed"], away["unread"], away["review"]) == (True, 0, [])

    assert put_marks(api, key, erring(1)).json() == {"banked": True}
    put_marks(api, key)  # Too late to mend the mistake that the result now shows.
    back = api.get(EXAMS).json()[0]["result"]
    assert (back["passed"], back["late"], len(back["review"])) == (True, 0, 1)


def test_a_pass_on_marks_alone_gives_play_back_with_no_word_from_the_device(ana, api):
    sit(ana, frames=3)
    lapses.send_back(skill_of(ana), first_frame=1)
    Sanction.objects.update(at=F("at") - timedelta(hours=1))
    put_marks(api, post_frame(api, "exam").json()["id"])
    work()
    assert skill_of(ana).needs_practice

    run_out()
    work()

    assert not skill_of(ana).needs_practice
    assert any(badge.earned for badge in progress_of(player(ana)).badges)


def test_only_an_exam_keeps_marks(api):
    assert refusal(put_marks(api, post_frame(api, "practice").json()["id"])) == "no_exam"


def test_an_old_exam_handed_in_late_does_not_lift_a_later_sending_back(ana):
    sit(ana, frames=3)
    frame = deal(ana, Mode.EXAM)
    run_out()
    lapses.send_back(skill_of(ana), first_frame=1)

    answer_frame(ana, frame.key, answers_of(frame), in_time=True)

    assert Exam.objects.get().passed
    assert skill_of(ana).needs_practice


@pytest.mark.parametrize("was_over", [False, True])
def test_a_clock_set_back_gives_an_exam_no_more_time(ana, api, was_over):
    sit(ana, frames=1)
    wind_back(timedelta(minutes=6 if was_over else 4))
    api.get(EXAMS)
    wind_back(-timedelta(hours=1))
    Exam.objects.update(heard_at=F("heard_at") + timedelta(hours=1))

    (exam,) = api.get(EXAMS).json()

    assert exam["seconds_left"] <= 60
    assert (exam["result"] is not None) == was_over
