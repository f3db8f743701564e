import io

import numpy as np
import pytest
from PIL import Image

from gameserver.game.hunt import taps
from gameserver.game.hunt.taps import Target
from vision.patches import SIDE, Window, compose_patches

PARASITES = [Target(n, 60 * n, 50, label=True) for n in (1, 2, 3)]
HARMLESS = [Target(10 + n, 60 * n, 300, label=False) for n in range(1, 8)]


def net(tapped, targets=PARASITES + HARMLESS):
    accused = taps.accused([(each.x, each.y) for each in tapped], targets)
    marks = [(t.label, 1 if (t.cell in accused) == t.label else -1) for t in targets]
    return sum(mark for _, mark in taps.balanced(marks))


def test_tapping_everywhere_or_nowhere_is_worth_nothing():
    assert net([]) == net(PARASITES + HARMLESS) == 0
    assert net(PARASITES + HARMLESS[:3], PARASITES + HARMLESS[:3]) == 0


def test_the_first_unmarked_find_is_free_and_the_next_costs_a_parasite():
    assert net(PARASITES) == net(PARASITES + HARMLESS[:1]) == 6
    assert net(PARASITES + HARMLESS[:2]) == net(PARASITES[:2]) == 4


def test_taps_on_bare_ground_are_false_alarms_on_a_control_and_no_votes_on_a_slide():
    bare = [Target(0, 100, 180), Target(0, 300, 180)]
    assert net(PARASITES + bare) == 4
    assert taps.accused([(100, 180)], [Target(1, 60, 50)]) == set()


def test_a_tap_in_a_large_marked_parasite_is_a_hit_whichever_candidate_is_nearest():
    assert taps.accused([(118, 100)], [Target(1, 100, 100, True), Target(2, 120, 100, False)]) == {
        1
    }


def test_a_tap_meant_for_an_unasked_candidate_does_not_fall_on_its_neighbour():
    assert taps.accused([(8, 100)], [Target(0, 5, 100), Target(2, 30, 100)]) == set()


def test_every_point_of_a_field_is_whole_in_its_patch():
    for width in (100, 448, 449, 856, 857, 1280, 3001):
        assert all(Window.holding(x, 5, width, 500).shows_whole(x, 5) for x in range(width))


@pytest.mark.parametrize("turn", range(8))
def test_a_patchs_places_follow_its_pixels(turn):
    field = Image.new("RGB", (900, 700))
    field.paste("white", (798, 598, 803, 603))
    field.save(file := io.BytesIO(), "PNG")
    window = Window.holding(800, 600, 900, 700, turn)

    sheet = Image.open(io.BytesIO(compose_patches([(None, window), (file.getvalue(), window)], 2)))

    y, x = np.argwhere(np.asarray(sheet)[..., 0] > 128).mean(axis=0).round().astype(int)
    assert window.to_patch(800, 600) == (x - SIDE, y)
    assert window.to_field(x - SIDE, y) == (800, 600)
