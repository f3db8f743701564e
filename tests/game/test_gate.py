import pytest

from gameserver.cells.models import Cell, Pool
from gameserver.game import gate
from gameserver.game.models import Frame, GateAttempt, Mode, Vote
from gameserver.game.players import skill_of
from tests.factories import client_for, make_library, make_user
from tests.game.playing import (
    NO_LOOK,
    erring,
    play,
    post_answers,
    post_frame,
    refusal,
    work,
)

GATE = "/api/v1/gate/"
FRAMES = 11


@pytest.fixture
def newcomer(library):
    return make_user()


@pytest.fixture
def api(newcomer):
    return client_for(newcomer)


def test_the_gate_is_261_distinct_teaching_cells_of_which_20_are_infected(db):
    make_library(teaching=(30, 260), controls=(5, 5))
    slots = [slot for frame in play(make_user(), FRAMES, mode=Mode.GATE) for slot in frame.slots]

    cells = Cell.objects.filter(pk__in=[slot.cell for slot in slots])
    assert len(slots) == cells.filter(pool=Pool.TEACHING).count() == 261
    assert cells.filter(reference=True).count() == 20


def test_two_mistakes_pass_and_open_play(newcomer, api):
    reader = erring(2)
    play(newcomer, FRAMES - 1, reader, mode=Mode.GATE)
    assert refusal(post_frame(api)) == "gate_required"

    state = post_answers(api, post_frame(api, "gate").json()["id"], reader).json()["gate"]

    assert (state["passed"], state["seen"], state["mistakes_left"]) == (True, 261, 0)
    assert state["accuracy"] == pytest.approx(259 / 261)
    assert post_frame(api).status_code == 200
    assert refusal(post_frame(api, "gate")) == refusal(api.post(GATE)) == "gate_passed"


def test_a_third_mistake_ends_the_attempt_and_a_restart_draws_anew(newcomer, api):
    play(newcomer, 1, erring(3), mode=Mode.GATE)
    assert api.get(GATE).json()["failed"]
    assert refusal(post_frame(api, "gate")) == "gate_failed"

    state = api.post(GATE).json()

    assert (state["failed"], state["seen"], state["mistakes_left"]) == (False, 0, 2)
    first, second = GateAttempt.objects.order_by("pk")
    assert first.cells != second.cells


@pytest.mark.parametrize("strategy", NO_LOOK)
def test_nobody_passes_without_looking(newcomer, strategy):
    for _ in range(FRAMES):
        play(newcomer, 1, NO_LOOK[strategy], mode=Mode.GATE)
        state = gate.gate_state(skill_of(newcomer))
        if state.failed:
            break

    assert state.failed
    assert not state.passed


def test_each_frame_gives_feedback_and_mistakes_can_be_reviewed(api):
    key = post_frame(api, "gate").json()["id"]
    slots = Frame.objects.get(key=key).slots

    result = post_answers(api, key, erring(1)).json()

    assert result["truth"] == [slot.label for slot in slots]
    assert (result["right"], result["wrong"], result["points"]) == (23, 1, 0)
    (mistake,) = api.get(GATE).json()["review"]
    assert mistake["infected"] == slots[0].label
    assert api.get(mistake["tile"])["Content-Type"] == "image/jpeg"


def test_a_reload_resumes_at_the_same_frame(newcomer, api):
    play(newcomer, 2, mode=Mode.GATE)
    dealt = post_frame(api, "gate").json()

    assert post_frame(client_for(newcomer), "gate").json() == dealt
    assert api.get(GATE).json()["seen"] == 48


def test_a_frame_answered_twice_counts_once(api):
    key = post_frame(api, "gate").json()["id"]
    post_answers(api, key, erring(2))

    state = post_answers(api, key, erring(2)).json()["gate"]

    assert (state["seen"], state["mistakes"]) == (24, 2)


def test_a_frame_of_an_abandoned_attempt_does_not_count_toward_the_next(api):
    key = post_frame(api, "gate").json()["id"]
    api.post(GATE)

    assert post_answers(api, key).json()["gate"]["seen"] == 0


def test_the_last_frame_cannot_be_dealt_twice(newcomer, api):
    play(newcomer, FRAMES - 1, mode=Mode.GATE)
    last = post_frame(api, "gate").json()

    assert last["size"] == 21
    assert refusal(post_frame(api, "gate", holding=[last["id"]])) == "gate_dealt"


def test_gate_answers_do_not_enter_reliability(newcomer):
    play(newcomer, FRAMES, mode=Mode.GATE)
    work()

    assert skill_of(newcomer).qualified_at
    assert skill_of(newcomer).sensitivity is None
    assert not Vote.objects.exists()


def test_an_empty_library_is_named_as_the_cause(db):
    assert refusal(post_frame(client_for(make_user()), "gate")) == "empty_library"
