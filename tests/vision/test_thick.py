import io

import cv2
import numpy as np
import pytest
from PIL import Image

from fixtures.thick import draw_field
from vision import training
from vision.classifiers import THICK, Classifier, describe
from vision.errors import Unusable
from vision.thick import features, stain
from vision.thick.intake import extract, spot_at
from vision.thick.marks import Mark, label

pytestmark = pytest.mark.once


def jpeg(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def marks_of(field, zoom=1.0, shift=0):
    return [
        Mark(thing.x * zoom + shift, thing.y * zoom + shift, thing.kind == "white cell")
        for thing in (*field.parasites, *field.white_cells)
    ]


def resized(pixels, zoom):
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def assert_all_found(cells, marks):
    found = label(cells, marks)
    assert found.missed == 0
    assert [cell.p_white > 0.5 for cell in cells] == found.is_white.tolist()
    scores = stain.stain_ranking().llr(describe(THICK, [cell.tile for cell in cells]))
    assert (scores[found.is_beside] < 0).all()
    assert found.is_parasite[np.argsort(-scores)[: found.is_parasite.sum()]].mean() > 0.8


@pytest.mark.parametrize(
    ("size", "zoom"), [((640, 480), 0.8), ((640, 480), 3.3), ((320, 260), 2), ((1500, 1100), 1)]
)
def test_every_object_is_found_once_however_large_the_picture_and_its_view(size, zoom):
    field = draw_field(3, parasites=6, white_cells=3 + size[0] // 200, size=size)
    assert_all_found(extract(jpeg(resized(field.pixels, zoom))).cells, marks_of(field, zoom))


def test_a_phone_at_the_eyepiece_with_a_soft_rim_and_a_yellow_lamp():
    field = draw_field(4, size=(440, 440))
    film = cv2.copyMakeBorder(field.pixels, *[200] * 4, cv2.BORDER_CONSTANT, value=(0, 0, 0))
    film[~film.any(axis=2)] = np.median(field.pixels, axis=(0, 1))
    away = np.hypot(*(np.indices(film.shape[:2]) - 420)) / 350
    light = (1 - 0.35 * away**2) * np.clip((1 - away) * 40, 0.02, 1)
    photograph = (film * light[..., None] * (1, 0.95, 0.7)).clip(0).astype(np.uint8)
    assert_all_found(extract(jpeg(resized(photograph, 2))).cells, marks_of(field, 2, shift=400))


def test_a_heavy_infection_with_no_white_cell_is_not_taken_for_a_wide_view():
    field = draw_field(5, parasites=60, white_cells=0)
    assert_all_found(extract(jpeg(resized(field.pixels, 4))).cells, marks_of(field, 4))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 4), "too blurred"),
        (lambda pixels: np.full_like(pixels, (220, 190, 200)), "empty"),
        (lambda pixels: pixels[:60, :60], "too few pixels"),
        (lambda pixels: (pixels[..., [1, 1, 1]] * (1, 0.9, 0.9)).astype(np.uint8), "not look like"),
    ],
)
def test_a_field_that_cannot_show_parasites_is_refused(spoil, cause):
    with pytest.raises(Unusable, match=cause):
        extract(jpeg(spoil(draw_field(1).pixels)))


def test_a_tap_on_the_surround_is_refused():
    picture = jpeg(np.pad(draw_field(1).pixels, [(80, 80), (0, 0), (0, 0)]))
    with pytest.raises(Unusable, match="outside the lit part"):
        spot_at(picture, 300, 20, radius=10)


def test_features_depend_on_a_tile_alone():
    tiles = [cell.tile for cell in extract(draw_field(1).jpeg()).cells]
    assert np.allclose(describe(THICK, tiles)[3], describe(THICK, tiles[3:4])[0], atol=1e-4)
    assert features.WIDTH == stain.WIDTH


def test_a_trained_classifier_is_stored_and_reads_a_new_field():
    tiles, labels, patients = [], [], []
    for seed in range(5):
        field = draw_field(seed)
        cells = extract(field.jpeg()).cells
        tiles += [cell.tile for cell in cells]
        labels += label(cells, marks_of(field)).is_parasite.tolist()
        patients += [seed] * len(cells)
    rows, labels, known = describe(THICK, tiles), np.array(labels), patients.index(4)
    trained = training.train(
        THICK, tiles[:known], rows[:known], labels[:known], patients[:known], np.ones(known, bool)
    )
    scores = Classifier.from_bytes(trained.classifier.to_bytes()).llr(rows[known:])
    assert scores[labels[known:]].min() > max(0, scores[~labels[known:]].max())
