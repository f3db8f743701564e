import numpy as np
import pytest

from fixtures.drawing import INFECTED_KINDS, KINDS, draw_cell, draw_specimen


@pytest.mark.parametrize("kind", KINDS)
def test_a_drawn_cell_is_a_tight_rgb_crop_masked_on_black(kind):
    for seed in range(8):
        crop = draw_cell(kind, seed)
        inside = crop.any(axis=2)
        assert crop.dtype == np.uint8
        assert 80 <= min(inside.shape) <= max(inside.shape) <= 182
        assert 0.65 < inside.mean() < 0.92
        assert inside.any(axis=0).all()
        assert inside.any(axis=1).all()


def test_a_seed_always_gives_the_same_cell_and_no_two_are_alike():
    def draw_all():
        return [draw_cell(kind, seed).tobytes() for kind in KINDS for seed in range(3)]

    first = draw_all()
    assert first == draw_all()
    assert len(set(first)) == len(first)


def darkest_green_near_spot(kind, seed):
    pixels, (x, y) = draw_specimen(kind, seed)
    rows, columns = np.indices(pixels.shape[:2])
    inside = pixels.any(axis=2)
    near = np.hypot(columns / pixels.shape[1] - x, rows / pixels.shape[0] - y) < 0.22
    return pixels[inside & near, 1].min() / np.median(pixels[inside, 1])


@pytest.mark.parametrize("kind", INFECTED_KINDS)
def test_every_infected_cell_shows_chromatin_at_its_spot(kind):
    assert max(darkest_green_near_spot(kind, seed) for seed in range(25)) < 0.55


def test_a_healthy_cell_shows_no_chromatin():
    assert min(darkest_green_near_spot("healthy", seed) for seed in range(25)) > 0.8


def test_zoom_enlarges_the_same_cell():
    small, large = draw_specimen("ring", 4), draw_specimen("ring", 4, zoom=3)
    assert large.pixels.shape[0] == pytest.approx(3 * small.pixels.shape[0], abs=5)
    assert large.spot == pytest.approx(small.spot, abs=0.02)


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"'comet'.*healthy, ring"):
        draw_cell("comet", 0)
