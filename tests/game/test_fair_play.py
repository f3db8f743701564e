import random

import numpy as np
import pytest

from gameserver.diagnosis.models import Diagnosis, Status
from gameserver.game import queries
from gameserver.game.dealing import deal
from gameserver.game.fair_play import care, pace
from gameserver.game.grading import grade
from gameserver.game.models import Frame, Mode, Part, Period
from gameserver.game.players import skill_of
from gameserver.game.practice import exams
from gameserver.game.rewards import leaderboard
from gameserver.game.rewards.progress import progress_of
from gameserver.refusal import Refused
from tests.factories import configure, make_library, make_player, make_slide
from tests.game.playing import (
    NO_LOOK,
    age,
    answers_of,
    contrary,
    mediocre,
    play,
    player,
    post_frame,
    queue_cells,
    refusal,
    say,
    settle,
    slide_cells,
    work,
)


def weights(user):
    return skill_of(user).weight_infected, skill_of(user).weight_healthy


def counted(user):
    return queries.slide_votes().filter(player=user.pk).count()


@pytest.mark.parametrize("seed", range(2))
def test_each_no_look_strategy_ranks_below_a_mediocre_player_and_carries_no_weight(db, seed):
    random.seed(seed)
    make_library(teaching=(5, 20), controls=(100, 100))
    cells = queue_cells(300, wanted=5)
    infected = set(cells[::20])
    readers = {make_player(name): reader for name, reader in NO_LOOK.items()}
    honest = make_player("honest")

    for _ in range(7):
        for user, reader in (readers | {honest: mediocre}).items():
            if not skill_of(user).needs_practice:
                play(user, 2, reader, infected)
        work()
    settle({cell: cell in infected for cell in cells})

    assert leaderboard.top_players(Period.ALL)[0].name == "honest"
    assert weights(honest)[0] > 1
    earned = progress_of(player(honest))
    for user in readers:
        progress = progress_of(player(user))
        assert weights(user) == (0, 0), user
        assert progress.points < earned.points / 4, user
        assert not any(badge.earned for badge in progress.badges), user


@pytest.mark.parametrize("strategy", NO_LOOK)
def test_no_look_play_scores_nothing_on_average(ana, strategy):
    layouts = [frame.layout for frame in play(ana, 40)]
    frames = [Frame(mode=Mode.PLAY, layout=layout) for layout in layouts]
    for frame in frames:
        frame.answers = answers_of(frame, NO_LOOK[strategy])

    points = [grade(frame)["points"] for frame in frames]

    assert abs(np.mean(points)) <= 3 * np.std(points) / np.sqrt(len(points)) < 20


def test_a_player_without_weight_gets_no_patients_cells(ana):
    play(ana, 3, NO_LOOK["banks"])
    work()
    queue_cells(30)

    assert weights(ana) == (0, 0)
    assert not slide_cells(deal(ana, Mode.PLAY))


def test_cells_reopen_when_one_of_their_voters_collapses(ana):
    ben = make_player()
    for user in (ana, ben):
        play(user, 6)
    slide = make_slide(healthy=10)
    for user in (ana, ben):
        play(user)
    make_player()
    work()
    diagnoses = Diagnosis.objects.filter(slide=slide)
    assert set(diagnoses.values_list("status", "informative_votes")) == {(Status.SURE, 2)}

    play(ben, 3, contrary)
    work()

    assert set(diagnoses.values_list("informative_votes", flat=True)) == {1}
    assert set(slide_cells(deal(make_player(), Mode.PLAY))) == slide.truth.keys()


def test_a_collapse_sends_a_player_to_practice_and_the_exam_brings_them_back(ana, api):
    queue_cells(400)
    early = play(ana, 10)
    work()
    for _ in range(12):
        if not skill_of(ana).needs_practice:
            play(ana, 1, NO_LOOK["guesses"])
            work()

    assert refusal(post_frame(api)) == "practice_required"
    assert api.get("/api/v1/practice/").json()["exam_required"]
    standing = set(queries.slide_votes().values_list("cell", flat=True))
    assert set(slide_cells(early[0])) <= standing <= set(slide_cells(*early))

    exams.start_exam(ana)
    play(ana, 4, mode=Mode.EXAM)
    play(ana, 4)
    work()

    assert not skill_of(ana).needs_practice
    assert weights(ana)[0] > 0


def test_a_mediocre_player_is_not_sent_back(ana):
    for _ in range(6):
        play(ana, 4, mediocre)
        work()

    assert not skill_of(ana).needs_practice


def careless(slot, infected):
    return say(infected and slot.part != Part.SLIDE)


def test_right_on_controls_but_careless_on_real_cells_loses_weight_and_pay(ana):
    ben = make_player()
    cells = queue_cells(60)
    infected = set(cells[:3])
    play(ana, 5, infected=infected)
    play(ben, 5, careless, infected)
    work()
    before = weights(ben)

    settle({cell: cell in infected for cell in cells})

    assert before[1] / 2 < weights(ben)[1] < 0
    assert weights(ana)[1] < 2 * weights(ben)[1]
    assert progress_of(player(ben)).later_points < progress_of(player(ana)).later_points / 2


def test_false_alarms_that_settle_before_the_other_cells_raise_no_doubt(ana):
    cells = queue_cells(200)
    false_alarms = cells[::25]
    play(ana, 13, infected=false_alarms)

    settle(dict.fromkeys(false_alarms, False))

    assert (skill_of(ana).doubt, skill_of(ana).needs_practice) == (None, False)


@pytest.mark.parametrize("strategy", ["kills", "guesses"])
def test_other_blind_play_on_real_cells_alone_is_caught_too(ana, strategy):
    cells = queue_cells(60)

    def reader(slot, infected):
        return NO_LOOK[strategy](slot, infected) if slot.part == Part.SLIDE else say(infected)

    play(ana, 5, reader)
    work()
    before = weights(ana)

    settle({cell: cell == cells[0] for cell in cells})

    assert counted(ana) == 0 or weights(ana)[0] < before[0] / 3


def test_proven_carelessness_sets_votes_aside_and_sends_the_player_back(ana):
    cells = queue_cells(60)
    infected = set(cells[::5])
    play(ana, 5, careless, infected)

    settle({cell: cell in infected for cell in cells})

    assert counted(ana) == 0
    with pytest.raises(Refused, match="practice"):
        deal(ana, Mode.PLAY)


@pytest.mark.parametrize(
    "record",
    [
        care.Record(),
        care.Record(0, 1, 100, 0),
        care.Record(15, 5, 180, 20),
        care.Record(0, 0, 200, 0),
    ],
)
def test_an_ordinary_record_on_real_cells_raises_no_doubt(record):
    assert care.doubt_from(record) is None


def test_a_pace_that_no_person_could_keep_does_not_count(ana, api):
    configure(min_seconds_per_frame=60)
    queue_cells(300)
    first, *_ = play(ana, pace.RUN + 2)
    work()

    progress = api.get("/api/v1/progress/").json()
    assert progress["too_fast"]
    assert progress["points"] == first.result["points"]
    assert counted(ana) == len(slide_cells(first))
    assert not slide_cells(deal(ana, Mode.PLAY))


def test_slowing_down_makes_frames_count_again(ana):
    configure(min_seconds_per_frame=60)
    frames = play(ana, pace.RUN)
    work()
    age(frames, hours=1)
    queue_cells(30)

    play(ana)
    work()

    assert not player(ana).is_rushing
    assert slide_cells(deal(ana, Mode.PLAY))


def test_answers_that_arrive_in_pairs_at_a_human_pace_count(ana):
    configure(min_seconds_per_frame=60)
    queue_cells(300)
    frames = []
    for _ in range(6):
        frames += play(ana, 2)
        age(frames, seconds=125)
    work()

    assert counted(ana) == len(slide_cells(*frames))


def test_rushing_does_not_wipe_a_bad_frame(ana):
    configure(min_seconds_per_frame=60)
    first, *_ = play(ana, pace.RUN - 1)
    (bad,) = play(ana, 1, contrary)
    work()

    assert progress_of(player(ana)).points == first.result["points"] + bad.result["points"]
