import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_image

from harness.fields import Tally, cut_laboratory
from tests.vision.smears import (
    CELL,
    CHROMATIN,
    GLASS,
    chromatin_area,
    glass,
    photographed,
    saved,
    smear,
    spot,
)
from vision.intake import extract
from vision.reading import Unusable
from vision.tiles import decode_tile

BARE = (240, 410)  # a place in the drawn smear with no cell near it


def cut(pixels, blur=0.8):
    return extract(saved(photographed(pixels, blur), "BMP"), picture=False)


def near(field, x, y, within=20):
    return [cell for cell in field.cells if np.hypot(cell.x - x, cell.y - y) <= within]


def assert_finds_exactly(field, centres, radius=20):
    assert field.kind == "field"
    assert len(field.cells) == len(centres)
    for x, y in centres:
        (cell,) = near(field, x, y, 0.25 * radius)
        assert cell.radius == pytest.approx(radius, rel=0.25)


@pytest.mark.parametrize("radius", [9, 20, 55])
def test_cells_are_found_at_any_magnification(radius):
    pixels, centres = smear(radius)
    assert_finds_exactly(cut(pixels), centres, radius)


@pytest.mark.parametrize(
    ("colour", "background"),
    [
        ((140, 30, 110), (210, 240, 220)),
        ((150, 160, 200), (235, 235, 240)),
        ((130, 130, 130), (170, 205, 175)),
        ((226, 200, 204), GLASS),
        ((235, 160, 140), (250, 240, 220)),
    ],
    ids=["heavy", "blue", "grey on green", "faint", "orange"],
)
def test_cells_are_found_in_any_stain(colour, background):
    pixels, centres = smear(colour=colour, background=background)
    assert_finds_exactly(cut(pixels), centres)


@pytest.mark.parametrize("pallor", [0.4, 0.6])
def test_a_pale_centre_stays_part_of_its_cell(pallor):
    pixels, centres = smear(pallor=pallor)
    field = cut(pixels)
    assert_finds_exactly(field, centres)
    assert decode_tile(field.cells[0].tile)[64, 64].min() > 200


def test_an_unevenly_lit_eyepiece_view_on_black_is_cut():
    pixels, centres = smear()
    pixels = cv2.copyMakeBorder(pixels, *[100] * 4, cv2.BORDER_REPLICATE)
    y, x = np.mgrid[:680, :680]
    light = (np.hypot(x - 340, y - 340) < 320) * (1 - 0.5 * x / 680)
    assert_finds_exactly(cut((pixels * light[..., None]).astype(np.uint8)), centres + 100)


def test_touching_and_overlapping_cells_are_parted():
    pixels, centres = smear()
    chain = [(100, 410), (139, 412), (170, 400), (190, 428), (222, 415)]
    for x, y in chain:
        spot(pixels, x, y, 20, CELL)
    assert_finds_exactly(cut(pixels), [*centres, *chain])


def test_white_cells_platelets_and_scale_bars_are_left_out():
    pixels, centres = smear()
    spot(pixels, *BARE, 34, (215, 195, 210))
    for dx, dy in [(-14, 8), (-8, -12), (10, -12), (16, 8)]:
        spot(pixels, BARE[0] + dx, BARE[1] + dy, 11, CHROMATIN)
    spot(pixels, 100, 410, 7, CHROMATIN)
    cv2.line(pixels, (350, 440), (450, 440), (0, 0, 0), 3)
    cv2.putText(pixels, "10 um", (370, 465), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0))
    field = cut(pixels)
    assert_finds_exactly(field, centres)
    assert field.left_out >= 1


@pytest.mark.parametrize(
    ("axes", "colour"),
    [
        ((30, 30), (220, 175, 190)),
        ((31, 19), CELL),
        ((19, 19), CHROMATIN),
        ((29, 10), CHROMATIN),
    ],
    ids=["swollen and pale", "oval", "schizont", "gametocyte"],
)
def test_an_odd_infected_cell_is_kept_whole(axes, colour):
    pixels, _ = smear()
    cv2.ellipse(pixels, BARE, axes, 30, 0, 360, colour, cv2.FILLED)
    spot(pixels, BARE[0] + 8, BARE[1] + 3, 3, CHROMATIN)
    (cell,) = near(cut(pixels), *BARE, within=35)
    assert cell.radius >= 0.9 * np.sqrt(axes[0] * axes[1])
    assert chromatin_area(decode_tile(cell.tile)) > 40


def test_a_crescent_gametocyte_is_not_taken_for_a_nucleus():
    pixels, centres = smear()
    arc = np.linspace(-0.8, 0.8, 20)
    spine = np.column_stack([BARE[0] + 30 * np.sin(arc), BARE[1] + 25 - 30 * np.cos(arc)])
    cv2.polylines(pixels, [spine.astype(np.int32)], False, CHROMATIN, 16)
    assert_finds_exactly(cut(pixels), [*centres, BARE])


@pytest.mark.parametrize("distance", [16, 19, 21])
def test_a_parasite_on_the_rim_is_not_clipped(distance):
    pixels, _ = smear()
    for x, offset in ((120, 0), (300, distance)):
        spot(pixels, x, 410, 20, CELL)
        spot(pixels, x + offset, 410, 3, CHROMATIN)
    field = cut(pixels)
    middle, rim = (chromatin_area(decode_tile(near(field, x, 410)[0].tile)) for x in (120, 300))
    assert rim > 0.6 * middle > 0


def test_a_platelet_beside_a_cell_stays_out_of_its_tile():
    pixels, _ = smear()
    spot(pixels, *BARE, 20, CELL)
    spot(pixels, BARE[0] + 29, BARE[1], 6, CHROMATIN)
    (cell,) = near(cut(pixels), *BARE)
    assert chromatin_area(decode_tile(cell.tile)) == 0


def test_a_cell_at_the_frames_edge_counts_only_if_most_of_it_shows():
    pixels, centres = smear()
    spot(pixels, 100, 463, 20, CELL)
    spot(pixels, 300, 482, 20, CELL)
    assert_finds_exactly(cut(pixels), [*centres, (100, 463)])


def heaped(count, opacity):
    rng, light = np.random.default_rng(3), glass().astype(float)
    for x, y in rng.uniform((0, 0), (640, 480), (count, 2)):
        cell = np.zeros(light.shape[:2], np.uint8)
        spot(cell, x, y, 20, 1)
        if opacity:
            light[cell > 0] *= (np.array(CELL) / GLASS) ** opacity
        else:
            light[cell > 0] = CELL
    return light.astype(np.uint8)


def printed_page():
    page = glass(colour=(240, 235, 220))
    for line in range(12):
        origin = (10, 35 + 38 * line)
        cv2.putText(page, "Blood report 0098, room 80, good", origin, 0, 1.2, (20, 20, 60), 2)
    return page


def landscape():
    pixels = glass(colour=(120, 170, 235))
    pixels[300:] = (60, 140, 50)
    cv2.rectangle(pixels, (200, 180), (380, 330), (170, 60, 50), cv2.FILLED)
    spot(pixels, 520, 80, 40, (255, 230, 90))
    return pixels


def empty_eyepiece():
    pixels = glass(colour=(0, 0, 0))
    spot(pixels, 320, 240, 230, GLASS)
    return pixels


@pytest.mark.parametrize(
    ("draw", "blur", "cause"),
    [
        (lambda: smear()[0], 6, "blurred"),
        (glass, 1, "empty"),
        (empty_eyepiece, 1, "empty"),
        (lambda: heaped(600, opacity=0.6), 0.8, "overcrowded"),
        (lambda: heaped(600, opacity=0), 0.8, "overcrowded"),
        (lambda: np.tile(smear(5)[0], (5, 5, 1)), 0.4, "higher magnification"),
        (lambda: smear(colour=(90, 190, 80))[0], 0.8, "not look like"),
        (printed_page, 0.8, "not look like"),
        (landscape, 0.8, "not look like"),
    ],
    ids=["blur", "empty", "eyepiece", "layers", "solid", "tiny", "peas", "page", "landscape"],
)
def test_a_bad_field_is_refused_with_its_cause(draw, blur, cause):
    with pytest.raises(Unusable, match=cause):
        cut(draw(), blur)


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_a_photograph_of_something_else_adds_no_cells(name):
    with pytest.raises(Unusable, match="not look like"):
        extract(saved(load_sample_image(name), "JPEG"))


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize(("laboratory", "every"), [("nlm", 3), ("iml", 30)])
def test_real_fields_give_their_marked_cells(laboratory, every):
    tally = Tally.of(cut_laboratory(laboratory, every=every))
    assert tally.matched >= 0.96 * tally.marked
    assert tally.found <= 1.25 * tally.marked
    assert tally.infected_found == tally.infected > 0
