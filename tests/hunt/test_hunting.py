import io
from collections import Counter
from functools import partial

import numpy as np
import pytest
from PIL import Image

from gameserver.accounts.models import Audience
from gameserver.cells.models import Cell, QueuedCell
from gameserver.diagnosis.actions import delete_slide
from gameserver.game import handover
from gameserver.game.fair_play import lapses
from gameserver.game.hunt import taps
from gameserver.game.models import Part, Patch, Vote
from gameserver.game.players import skill_of
from gameserver.questions.models import THICK
from tests.factories import client_for, make_admin, make_clinic, make_user, work
from tests.hunt.hunting import (
    answer,
    deal,
    everywhere,
    hunt,
    make_fields,
    make_hunter,
    make_thick_slide,
    nowhere,
    right_taps,
)
from vision.patches import SIDE

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _library():
    make_fields()


def take_gate(user, tapper):
    while not isinstance(frame := deal(user, "gate"), str):
        gate = answer(user, frame, tapper)["gate"]
    return gate


def test_taps_become_votes_that_find_a_slides_parasites():
    slide = make_thick_slide()
    for _ in range(4):
        results = hunt(make_hunter(), partial(right_taps, truth=slide.truth), frames=2)

    found = slide.diagnoses.filter(infected=True).values_list("cell__spot__x", "cell__spot__y")
    assert len(found) == len(slide.truth)
    assert all(min(np.hypot(*(np.array(slide.truth) - place).T)) < taps.REACH for place in found)
    assert not slide.diagnoses.filter(votes=0).exists()
    assert all(each["points"] == 20 * each["hunt"]["parasites"] > 0 for each in results)
    assert not QueuedCell.objects.filter(dealt__gt=0).exists()


def test_a_parasite_that_no_candidate_covers_gets_one():
    slide, user = make_thick_slide(), make_hunter()
    before, frame = set(slide.cells.values_list("cell", flat=True)), deal(user)
    assert handover.held_cells() == +Counter(dict(QueuedCell.objects.values_list("cell", "dealt")))
    chosen = frame.patches.filter(part=Part.SLIDE).first()
    bare = taps.strays([(x, 200) for x in range(60, 400, 10)], chosen.targets)[0]

    answer(user, frame, lambda patch: [bare] if patch == chosen else right_taps(patch))
    work()

    new = slide.diagnoses.exclude(cell__in=before).get()
    assert (new.votes, new.infected_votes, new.cell.place.is_marked) == (1, 1, False)
    assert chosen.window.to_patch(new.cell.spot.x, new.cell.spot.y) == pytest.approx(bare, abs=12)
    assert QueuedCell.objects.filter(cell=new.cell).exists()
    assert not Patch.objects.filter(has_finds=True).exists()


@pytest.mark.parametrize("tapper", [nowhere, everywhere])
def test_blind_play_earns_and_weighs_nothing(tapper):
    slide, user = make_thick_slide(), make_hunter()
    cells = slide.cells.count()

    results = hunt(user, tapper, frames=5)

    assert max(each["points"] for each in results) <= 0
    assert client_for(user).get("/api/v1/progress/").json()["points"] <= 0
    assert set(Vote.objects.filter(is_control=False).values_list("answer", flat=True)) == {"unsure"}
    assert not slide.diagnoses.filter(informative_votes__gt=0).exists()
    assert (slide.cells.count(), skill_of(user, THICK).is_informative) == (cells, False)


def test_a_clinics_patches_go_only_to_its_audience():
    make_thick_slide(make_clinic(audience=Audience.EXPERTS))
    assert not deal(make_hunter()).patches.filter(field__clinic__isnull=False).exists()
    assert deal(make_hunter(is_expert=True)).patches.filter(part=Part.SLIDE).exists()


def test_a_deleted_slides_patches_go_black():
    slide, user = make_thick_slide(), make_hunter()
    frame = deal(user)

    delete_slide(make_admin(), slide.part_of)

    sheet = Image.open(
        io.BytesIO(client_for(user).get(f"/api/v1/frames/{frame.key}/image/").content)
    )
    middles = np.asarray(sheet)[SIDE // 2 :: SIDE, SIDE // 2 :: SIDE].reshape(-1, 3)
    parts = frame.patches.all().values_list("part", flat=True)
    assert (middles.max(axis=1) < 5).tolist() == [part == Part.SLIDE for part in parts]
    answer(user, frame)
    work()
    assert set(Vote.objects.filter(is_control=False).values_list("answer", flat=True)) == {"unsure"}


def test_a_player_learns_nothing_of_controls_or_candidates():
    user = make_hunter()
    dealt = client_for(user).post("/api/v1/frames/", {"question": THICK}).json()
    frame = deal(user)

    result = answer(user, frame)

    assert (dealt["size"], dealt["columns"], dealt["tile"], result["truth"]) == (8, 4, SIDE, [])
    patches = frame.patches.all()
    revealed = [each is not None for each in result["hunt"]["revealed"]]
    assert revealed == [patch.part == Part.TEACHING for patch in patches]
    shown = Cell.objects.filter(spot__field=patches.get(part=Part.TEACHING).field)
    assert set(shown.values_list("pool", flat=True)) == {"teaching"}


def test_bad_taps_are_refused_and_leave_the_frame_open():
    user = make_hunter()
    frame = deal(user)
    post = partial(client_for(user).post, f"/api/v1/frames/{frame.key}/answer/")
    for taps_ in ([[]], [[[0, SIDE]]] * 8, [[[1]]] * 8, [[[1, 1]] * 81] * 8, []):
        assert list(post({"taps": taps_}).json()) == ["taps"]
    assert post({"answers": ["healthy"] * 8}).status_code == 400

    assert answer(user, frame) == answer(user, frame, nowhere)


def test_the_gate_forgives_an_unmarked_find_and_stops_blind_play():
    user, extra = make_user(), [[(5, 5), (440, 440)]]
    assert deal(user) == "gate_required"
    assert all(take_gate(make_user(), tapper)["failed"] for tapper in (nowhere, everywhere))

    gate = take_gate(user, lambda patch: right_taps(patch) + (extra.pop() if extra else []))

    assert (gate["passed"], gate["seen"], gate["mistakes"] > 0) == (True, 12, True)
    assert skill_of(user).qualified_at is None

    lapses.send_back(skill_of(user, THICK), first_frame=1)
    assert deal(user) == "practice_required"
    assert take_gate(user, right_taps)["passed"]
    assert deal(user).patches.exists()
