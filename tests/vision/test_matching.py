import cv2
import numpy as np
import pytest

from fixtures.drawing import draw_cell
from tests.vision.films import view
from tests.vision.smears import GLASS, saved, spot
from vision.intake import extract
from vision.matching.crops import crop_fingerprint, originals
from vision.matching.fields import align, links
from vision.matching.fingerprints import Fingerprint, fingerprint_of


def fingerprint(image):
    cut = extract(image if isinstance(image, bytes) else saved(image.copy()), "field")
    places = [(cell.x, cell.y, cell.radius) for cell in cut.cells]
    return Fingerprint.from_bytes(fingerprint_of(cut.picture, places, cut.picture_scale).to_bytes())


def through_eyepiece(pixels):
    shade = np.zeros(pixels.shape, np.float32)
    cv2.circle(shade, (200, 200), 195, (1, 1, 1), cv2.FILLED)
    for x, y in np.random.default_rng(0).uniform(80, 320, (8, 2)):
        spot(shade, x, y, 5, (0.4, 0.4, 0.4))
    cv2.line(shade, (140, 340), (260, 340), (0, 0, 0), 4)
    return (pixels * shade).astype(np.uint8)


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: saved(pixels, "JPEG", quality=40),
        lambda pixels: cv2.resize(pixels, None, fx=1.7, fy=1.7),
        lambda pixels: pixels.transpose(1, 0, 2),
        lambda pixels: pixels[60:300, 90:350],
        lambda pixels: (cv2.GaussianBlur(pixels, (0, 0), 1.5) * (0.7, 0.75, 0.9)).astype(np.uint8),
        lambda pixels: cv2.warpAffine(
            pixels, cv2.getRotationMatrix2D((200, 200), 50, 1), (400, 400), borderValue=GLASS
        ),
    ],
    ids=["saved", "scaled", "mirrored", "cropped", "dim and soft", "turned"],
)
def test_a_changed_copy_is_known_among_other_fields(change):
    earlier = [fingerprint(view(seed=seed)) for seed in (1, 0, 2)]

    (link,) = links(fingerprint(change(view())), earlier)

    assert (link.earlier, link.is_copy) == (1, True)


def test_an_overlap_says_where_each_point_lies_in_the_other_field():
    (link,) = links(fingerprint(view(left=250)), [fingerprint(view())])

    assert not link.is_copy
    points = np.array([20 + 30j, 140 + 380j])
    assert np.abs(link.alignment.carry(points) - (points + 250)).max() < 4


def test_a_shared_rim_dust_and_scale_bar_join_nothing():
    fields = [fingerprint(through_eyepiece(view(seed=seed))) for seed in range(3)]

    assert not [link for place in (1, 2) for link in links(fields[place], fields[:place])]
    assert align(fingerprint(through_eyepiece(view(left=120))), fields[0])


def test_other_cells_in_the_very_same_places_are_another_field():
    assert not align(fingerprint(view(seed=1, layout=0)), fingerprint(view()))


def test_real_fields_shot_twice_are_joined_and_their_neighbours_are_not(shared_data):
    def real(name):
        return fingerprint((shared_data / name).read_bytes())

    earlier = [real(f"fields/iml/PA1716{number}.JPG") for number in (90, 92, 97)]

    for name, original in (("cases/PA171690-resaved.jpg", 0), ("fields/iml/PA171698.JPG", 2)):
        assert [(each.earlier, each.is_copy) for each in links(real(name), earlier)] == [
            (original, True)
        ]


def test_a_crop_saved_again_is_known_and_other_cells_are_not():
    def of(data):
        return crop_fingerprint(extract(data, "crop").cells[0].tile)

    cells = [draw_cell(kind, seed) for kind in ("healthy", "ring") for seed in range(20)]
    copies = [saved(cells[3], "JPEG", quality=92), saved(cells[25].transpose(1, 0, 2).copy())]

    found = originals([of(each) for each in (*map(saved, cells), *copies)], [])

    assert found == [None] * 40 + [3, 25]
