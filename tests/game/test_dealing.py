"""Who gets which of the queue's cells."""

from collections import Counter

import pytest

from gameserver.accounts.models import Audience
from gameserver.game.dealing import deal
from gameserver.game.models import Mode, Part, Skill
from gameserver.game.players import player_of, skill_of
from tests.factories import (
    client_for,
    make_admin,
    make_clinic,
    make_library,
    make_player,
    make_slide,
)
from tests.game.playing import (
    cells_in,
    mediocre,
    play,
    post_frame,
    queue_cells,
    refusal,
    slide_cells,
    work,
)


def dealt(user):
    return set(slide_cells(deal(user, Mode.PLAY)))


def test_the_front_of_the_queue_goes_first(ana):
    queue_cells(30, priority=100)
    first = queue_cells(30)

    cells = dealt(ana)

    assert len(cells) > 10
    assert cells == set(first[: len(cells)])


def test_an_urgent_slide_overtakes_an_earlier_one(ana):
    make_slide(healthy=30)
    urgent = make_slide(healthy=30, is_urgent=True)

    cells = dealt(ana)

    assert cells
    assert cells <= urgent.truth.keys()


def test_a_rush_of_players_does_not_overshoot(library):
    cells = queue_cells(20, wanted=2)

    times = Counter(cell for _ in range(6) for cell in dealt(make_player()))

    assert times == dict.fromkeys(cells, 2)


def test_no_player_meets_a_slides_cell_twice(ana):
    cells = queue_cells(40, wanted=5)
    frames = play(ana, 2)
    work()
    frames += play(ana, 3)

    assert sorted(slide_cells(*frames)) == cells


def test_unsure_cells_go_to_the_more_reliable_player_when_there_is_a_choice(library):
    strong, weak = make_player(), make_player()
    play(strong, 6)
    play(weak, 6, mediocre)
    work()
    assert skill_of(weak).is_informative
    unsure = set(queue_cells(8, priority=0, is_unsure=True, wanted=5))
    queue_cells(40, priority=8, wanted=5)

    assert not unsure & dealt(weak)
    assert unsure <= dealt(strong)


def test_unsure_cells_go_to_anyone_when_there_is_no_choice(library):
    weak = make_player()
    play(weak, 6, mediocre)
    work()
    unsure = queue_cells(8, is_unsure=True)

    assert dealt(weak) == set(unsure)


def test_each_audience_is_dealt_only_its_own_cells(library):
    clinic, other = make_clinic(), make_clinic()
    crowd, experts, staff = (
        set(queue_cells(3, audience=audience, clinic=clinic, wanted=9)) for audience in Audience
    )
    admin = make_admin()
    Skill.objects.create(player=player_of(admin), qualified_at=skill_of(make_player()).qualified_at)

    assert dealt(make_player()) == dealt(admin) == crowd
    assert dealt(make_player(clinic=clinic)) == crowd
    assert dealt(make_player(is_expert=True)) == crowd | experts
    assert dealt(make_player(role="clinician", clinic=clinic)) == crowd | staff
    assert dealt(make_player(role="clinician", clinic=other, is_expert=True)) == crowd | experts


@pytest.mark.parametrize("audience", [Audience.EXPERTS, Audience.STAFF])
def test_those_who_alone_may_read_a_cell_get_it_before_the_crowds(library, audience):
    clinic = make_clinic()
    queue_cells(60)
    theirs = queue_cells(5, priority=1000, audience=audience, clinic=clinic)

    assert set(theirs) < dealt(make_player(role="clinician", clinic=clinic, is_expert=True))


def test_with_no_slide_waiting_play_goes_on_with_library_cells(ana):
    (frame,) = play(ana)

    assert len({slot.cell for slot in frame.slots}) == 24
    assert not slide_cells(frame)
    assert frame.result["points"] > 0


def test_a_short_queue_is_made_up_with_library_cells(ana):
    cells = queue_cells(3)
    frame = deal(ana, Mode.PLAY)

    assert (len(frame.slots), sorted(slide_cells(frame))) == (24, cells)


@pytest.mark.parametrize(
    ("teaching", "controls"),
    [((1, 2), (1, 1)), ((2, 5), (0, 0)), ((0, 0), (0, 4)), ((0, 0), (3, 3))],
)
def test_a_tiny_library_still_gives_frames_of_distinct_cells(db, teaching, controls):
    make_library(teaching, controls)
    user = make_player()
    cells = queue_cells(5)

    frames = play(user, 4)
    work()

    for frame in frames:
        assert 0 < len(frame.slots) == len({slot.cell for slot in frame.slots})
    assert sorted(slide_cells(*frames)) == cells


def test_a_frame_stays_full_when_the_library_is_short_of_controls(db):
    make_library(teaching=(0, 0), controls=(1, 1))
    queue_cells(60)

    frame = deal(make_player(), Mode.PLAY)

    assert (len(cells_in(frame, Part.CONTROL)), len(frame.slots)) == (1, 24)


def test_an_empty_library_is_named_as_the_cause(db):
    assert refusal(post_frame(client_for(make_player()))) == "empty_library"
