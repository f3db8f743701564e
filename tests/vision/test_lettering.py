import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.vision.smears import CHROMATIN, chromatin_area, photographed, saved, smear, spot
from vision.cutting.lettering import without_lettering
from vision.cutting.view import find_view
from vision.intake import cut_at, extract
from vision.reading import read_image
from vision.tiles import decode_tile

RADIUS = 28


def lettered(pixels, colour, size=24, y=240):
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    pen.text((60, y), "Patient 0417 - thin film, 100x", colour, ImageFont.load_default(size))
    pen.rectangle((300, 330, 480, 340), colour)
    return np.asarray(image)


def blemishes(cell):
    """Pixels in the middle of a tile that are far from the cell's colour."""
    middle = decode_tile(cell.tile)[34:94, 34:94].astype(int)
    return int((np.abs(middle - np.median(middle, axis=(0, 1))).max(axis=2) > 45).sum())


@pytest.mark.parametrize("colour", ["black", "white", "yellow", "blue", CHROMATIN])
@pytest.mark.parametrize(("size", "turns"), [(16, 0), (28, 0), (22, 1)])
def test_lettering_is_in_no_tile_and_the_cells_under_it_stay(colour, size, turns):
    pixels, centres = smear(RADIUS)
    marked = np.rot90(lettered(photographed(pixels, 1.5), colour, size), turns)
    cells = extract(saved(marked, "JPEG", quality=92), picture=False).cells
    assert len(cells) == len(centres)
    assert max(map(blemishes, cells)) == 0


def test_a_cell_that_a_reviewer_marks_has_no_lettering():
    pixels, centres = smear(RADIUS)
    picture = saved(lettered(photographed(pixels, 1.5), "black"))
    assert blemishes(cut_at(picture, *centres[7], RADIUS)) == 0


def test_a_parasite_in_a_drawn_box_stays():
    pixels, centres = smear(RADIUS)
    x, y = centres[12].astype(int)
    spot(pixels, x, y, 5, CHROMATIN)
    pixels = cv2.rectangle(photographed(pixels, 1.5), (x - 36, y - 36), (x + 36, y + 36), 0, 2)
    assert sum(chromatin_area(decode_tile(c.tile)) > 50 for c in extract(saved(pixels)).cells) == 1


def test_sharp_dark_parasites_are_not_taken_for_ink():
    pixels, centres = smear(RADIUS)
    pixels = photographed(pixels, 1.5)
    cv2.ellipse(pixels, (300, 580), (42, 14), 0, 0, 360, CHROMATIN, cv2.FILLED, cv2.LINE_AA)
    for angle in np.arange(10) * np.pi / 5:  # A schizont's ring of nuclei.
        spot(pixels, *(centres[12] + 17 * np.array([np.cos(angle), np.sin(angle)])), 4, CHROMATIN)
    assert without_lettering(pixels, find_view(pixels), RADIUS).ink is None


@pytest.mark.parametrize(("name", "has_bar"), [("iml/PA171690.JPG", 1), ("gambia/P065-02.jpg", 0)])
def test_only_the_scale_bar_of_a_real_field_is_painted_over(shared_data, name, has_bar):
    pixels = read_image((shared_data / "fields" / name).read_bytes())
    changed = (without_lettering(pixels, find_view(pixels), 32).pixels != pixels).any(axis=2)
    assert changed[-130:, -170:].any() == has_bar
    assert changed[-130:, -170:].sum() == changed.sum()
