import io
import pickle

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.vision.smears import (
    CELL,
    CHROMATIN,
    chromatin_area,
    glass,
    masked_crop,
    photographed,
    saved,
    smear,
    spot,
)
from vision.intake import cut_at, extract
from vision.overlay import draw_overlay
from vision.reading import Unusable, read_image
from vision.sources import walk
from vision.tiles import decode_tile

FIELD = photographed(smear()[0])


@pytest.mark.parametrize("side", [50, 130, 380, 700])
def test_a_masked_crop_is_one_cell_at_its_centre(side):
    crop = extract(saved(masked_crop(side)))
    (cell,) = crop.cells
    assert (crop.kind, crop.picture, cell.x, cell.y) == ("crop", None, side // 2, side // 2)
    assert chromatin_area(decode_tile(cell.tile)) > 60


def test_a_masked_crop_saved_as_jpeg_gains_no_dark_rim():
    clean, lossy = (
        decode_tile(extract(saved(masked_crop(), format)).cells[0].tile).astype(int)
        for format in ("PNG", "JPEG")
    )
    assert np.abs(clean - lossy).mean() < 6


@pytest.mark.parametrize("side", [64, 150, 320, 600])
@pytest.mark.parametrize("share", [0.25, 0.36, 0.49])
def test_an_unmasked_crop_loses_its_glass_and_its_neighbours_parasite(side, share):
    pixels = glass(side, side)
    spot(pixels, side / 2, side / 2, share * side, CELL)
    spot(pixels, -0.1 * side, -0.1 * side, 0.3 * side, CELL)
    spot(pixels, 0.04 * side, 0.04 * side, 0.04 * side, CHROMATIN)
    crop = extract(saved(photographed(pixels)))
    tile = decode_tile(crop.cells[0].tile)
    assert crop.kind == "crop"
    assert crop.cells[0].radius == pytest.approx(share * side, rel=0.12)
    assert chromatin_area(tile) == 0
    assert (tile[..., 1] > 190).mean() < 0.02


def test_the_uploader_can_overrule_the_kind():
    assert len(extract(saved(FIELD), "crop").cells) == 1
    strip = saved(FIELD[:180, :390])
    assert len(extract(strip, "field").cells) >= 10
    with pytest.raises(Unusable):
        extract(saved(masked_crop()), "field")


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(photographed(glass(120, 120)), "No red cell"), (masked_crop(12), "too small")],
    ids=["bare glass", "icon"],
)
def test_a_small_image_without_a_cell_is_refused(pixels, cause):
    with pytest.raises(Unusable, match=cause):
        extract(saved(pixels))


def test_the_same_pixels_give_the_same_extraction_in_any_format():
    first, second = (extract(saved(FIELD, format)) for format in ("PNG", "TIFF"))
    assert first == second == pickle.loads(pickle.dumps(first))
    assert extract(saved(FIELD[::-1])).digest != first.digest


def test_the_picture_is_upright_and_keeps_no_metadata():
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    tags[ExifTags.Base.ImageDescription] = "Patient's name"
    data = saved(np.rot90(FIELD[:400]), "JPEG", quality=95, exif=tags, comment="Patient's name")
    field = extract(data)
    assert (field.width, field.height, field.picture_scale) == (480, 400, 1)
    assert b"Patient" not in field.picture
    assert not Image.open(io.BytesIO(field.picture)).getexif()
    assert np.abs(read_image(field.picture).astype(int) - FIELD[:400]).mean() < 3
    assert extract(data, picture=False).picture is None


def test_a_marked_point_is_recut_from_a_reduced_picture():
    wide = cv2.copyMakeBorder(photographed(smear(40)[0]), 0, 0, 4000, 0, cv2.BORDER_CONSTANT)
    field = extract(saved(wide, "BMP"))
    assert field.picture_scale == 4096 / 4960
    cell = field.cells[9]
    recut = cut_at(field.picture, cell.x + 15, cell.y - 10, 40, scale=field.picture_scale)
    assert (recut.x, recut.y, recut.radius) == pytest.approx((cell.x, cell.y, cell.radius), abs=3)


@pytest.mark.parametrize("place", [(240, 420), (3, 476)])
def test_a_marked_parasite_is_in_its_tile_even_without_a_cell(place):
    pixels = FIELD.copy()
    spot(pixels, *place, 3, CHROMATIN)
    assert chromatin_area(decode_tile(cut_at(saved(pixels), *place, 20).tile)) > 40


@pytest.mark.parametrize("mark", [(-1, 5, 20), (5, 900, 20), (float("nan"), 5, 20), (50, 50, 0)])
def test_a_mark_that_is_not_in_the_field_is_refused(mark):
    with pytest.raises(Unusable, match="field"):
        cut_at(saved(FIELD), *mark)


def test_an_overlay_rings_the_suspect_in_yellow():
    data = saved(FIELD)
    cells = extract(data).cells
    scores = [0.9 if cell is cells[12] else 0.01 for cell in cells]
    overlay = read_image(draw_overlay(data, cells, scores))
    y, x = np.nonzero((overlay[..., 0] > 220) & (overlay[..., 2] < 70))
    assert (x.mean(), y.mean()) == pytest.approx((cells[12].x, cells[12].y), abs=6)


def test_real_crops_are_taken_as_crops(shared_data):
    sources = list(walk(shared_data / "cells" / "unseen.zip"))[::15]
    assert {extract(source.read()).kind for source in sources} == {"crop"}
