import cv2
import numpy as np
import pytest

from tests.vision.smears import CELL, CHROMATIN, chromatin_area, glass, masked_crop, spot
from vision.reading import read_image
from vision.sheets import compose_sheet, encode_pieces, is_spliceable, splice_sheet
from vision.tiles import TILE, decode_tile, encode_tile, render_tile, stain


def tile_of(pixels):
    return render_tile(pixels, pixels.any(axis=2).astype(np.uint8))


def plain_cell(colour=CELL):
    pixels = glass(140, 140, (0, 0, 0))
    cv2.circle(pixels, (70, 70), 56, colour, cv2.FILLED)
    return pixels


@pytest.mark.parametrize("side", [40, 130, 500])
def test_a_cell_of_any_size_fills_its_tile_in_its_own_colour(side):
    tile = tile_of(masked_crop(side))
    assert tile.shape == (TILE, TILE, 3)
    assert 110 <= tile.any(axis=(0, 2)).sum() <= 122
    assert tuple(tile[80, 50]) == CELL
    assert not tile[[0, -1]].any()


def test_nothing_outside_the_mask_reaches_the_tile():
    cell = plain_cell()
    mask = cell.any(axis=2)
    among_others = np.where(mask[..., None], cell, np.uint8(CHROMATIN))
    assert np.array_equal(render_tile(among_others, mask.astype(np.uint8)), tile_of(cell))


def test_a_parasite_standing_out_from_the_rim_survives_the_rounding():
    inner, outer = plain_cell(), plain_cell()
    cv2.circle(inner, (90, 90), 4, CHROMATIN, cv2.FILLED)
    cv2.circle(outer, (111, 111), 4, CHROMATIN, cv2.FILLED)
    assert chromatin_area(tile_of(outer)) > 0.75 * chromatin_area(tile_of(inner))


def test_a_blocky_mask_and_a_smooth_one_give_nearly_the_same_tile():
    smooth = plain_cell()
    blocky = smooth[1::3, 1::3].repeat(3, axis=0).repeat(3, axis=1)
    differs = np.abs(tile_of(smooth).astype(int) - tile_of(blocky)).max(axis=2) > 150
    assert differs.mean() < 0.01


def test_a_stored_tile_is_close_to_the_rendered_one():
    tile = tile_of(masked_crop())
    assert np.abs(decode_tile(encode_tile(tile)).astype(int) - tile).mean() < 1


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_other_bytes_are_not_a_tile(data):
    with pytest.raises(ValueError, match="not a tile"):
        decode_tile(data)


def test_stain_orders_cells_from_blue_to_pink_and_ignores_parasites():
    blue, mauve, pink = (
        stain(tile_of(plain_cell(colour))) for colour in ((150, 160, 190), CELL, (210, 80, 140))
    )
    assert 0 < blue < mauve < pink < 1
    infected = plain_cell()
    spot(infected, 60, 60, 15, CHROMATIN)
    assert stain(tile_of(infected)) == mauve


def test_a_sheet_lays_tiles_out_by_rows_and_leaves_spare_places_black():
    reds = range(100, 240, 20)
    tiles = [encode_tile(tile_of(plain_cell((red, 90, 140)))) for red in reds]
    sheet = read_image(compose_sheet(tiles, [0] * 7, columns=4))
    assert sheet.shape == (2 * TILE, 4 * TILE, 3)
    assert sheet[64::TILE, 64::TILE, 0].ravel().tolist() == pytest.approx([*reds, 0], abs=3)


def test_the_eight_turns_put_a_parasite_in_eight_places():
    cell = plain_cell()
    spot(cell, 105, 55, 5, CHROMATIN)
    sheet = read_image(compose_sheet([encode_tile(tile_of(cell))] * 8, range(8), columns=1))
    places = set()
    for tile in np.split(sheet, 8):
        y, x = np.nonzero((tile[..., 1] < 50) & (tile[..., 2] > 100))
        places.add((x.mean() // 32, y.mean() // 32))
    assert len(places) == 8


def test_a_sheet_of_the_busiest_tiles_stays_small():
    noise = np.random.default_rng(0).integers(0, 256, (24, TILE, TILE, 3), dtype=np.uint8)
    assert len(compose_sheet([encode_tile(tile) for tile in noise], [0] * 24)) < 70_000


@pytest.mark.parametrize("turns", [[8], [-1], [0, 0], []])
def test_a_sheet_needs_one_valid_turn_for_each_tile(turns):
    with pytest.raises(ValueError, match=r"turn|zip"):
        compose_sheet([encode_tile(tile_of(plain_cell()))], turns)


@pytest.mark.parametrize(("count", "columns"), [(1, 1), (7, 4), (24, 6), (70, 9)])
def test_a_spliced_sheet_has_the_very_pixels_of_a_composed_one(count, columns):
    coarse = np.random.default_rng(count).integers(0, 256, (count, 4, 4, 3), np.uint8)
    tiles = [encode_tile(cv2.resize(each, (TILE, TILE))) for each in coarse]
    turns = [place % 8 for place in range(count)]
    pieces = encode_pieces(tiles, turns)
    assert all(map(is_spliceable, pieces))
    assert not is_spliceable(pieces[0][:-1])
    spliced, composed = splice_sheet(pieces, columns), compose_sheet(tiles, turns, columns)
    assert np.array_equal(read_image(spliced), read_image(composed))
