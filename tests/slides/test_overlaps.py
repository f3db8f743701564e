import numpy as np
from django.core.files.base import ContentFile

from fixtures.drawing import draw_cell
from gameserver.cells.queries import tiles_of
from gameserver.slides.models import Fingerprint
from tests.factories import crop_file, work
from tests.slides.photographs import cell_count, images, photograph, remove
from tests.vision.films import view
from tests.vision.smears import saved


def test_a_field_saved_and_turned_again_adds_nothing_and_the_slide_says_so(lab):
    slide = lab.upload(photograph())
    alone = cell_count(lab, slide)

    lab.add(slide, photograph("b.jpg", np.rot90(view())), photograph("other.png", seed=1))
    work()

    listed, basis = images(lab, slide), lab.get(slide)["basis"]
    assert (basis["field_images"], basis["repeated_images"]) == (2, 1)
    assert (listed["b.jpg"]["cells"], listed["b.jpg"]["overlaps"]) == (0, [listed["a.png"]["id"]])
    assert cell_count(lab, slide) == alone + listed["other.png"]["cells"] > 1.8 * alone
    assert "1 image repeats another" in lab.page(slide)


def test_overlapping_fields_count_what_one_wide_field_does(lab):
    whole = cell_count(lab, lab.upload(photograph(width=900)))

    slide = lab.upload(*(photograph(f"{left}.png", left=left) for left in (0, 500, 250)))

    assert abs(cell_count(lab, slide) - whole) <= 2
    twice = lab.get(slide)["basis"]["overlapping_cells"]
    assert twice == images(lab, slide)["250.png"]["overlapping_cells"] > whole / 4
    middle = lab.page(slide, f"fields/{images(lab, slide)['250.png']['id']}/")
    assert middle.count('class="elsewhere ') == twice
    lab.review(slide, dict.fromkeys(slide.cells.values_list("pk", flat=True), False))
    lab.sign(slide)
    assert f"{twice} cells where fields overlap are counted once" in lab.page(slide, "reports/1/")


def test_hidden_cells_count_again_with_their_reviews_when_their_field_goes(lab):
    alone = cell_count(lab, lab.upload(photograph(left=250)))
    slide = lab.upload(photograph(), photograph("b.jpg", left=250))
    first = slide.cells.filter(image__name="a.png", y__range=(50, 350))
    shared, lost = first.filter(x__range=(290, 360))[0], first.filter(x__lt=200)[0]
    lab.review(slide, {shared.pk: True, lost.pk: True})
    old_tile = tiles_of([shared.pk])

    assert remove(lab, slide, "a.png").status_code == 204

    result, moved = lab.get(slide)["result"], lab.get(slide, f"cells/{shared.pk}/")
    assert (abs(result["cells"] - alone) <= 1, result["confirmed"]) == (True, 1)
    assert (moved["file"], abs(moved["x"] - shared.x + 250) < 4) == ("b.jpg", True)
    assert tiles_of([shared.pk, lost.pk]).keys() == {shared.pk}
    assert tiles_of([shared.pk]) != old_tile
    assert lab.get(slide)["basis"]["overlapping_cells"] == 0


def test_each_copy_in_turn_takes_the_place_of_one_that_is_removed(lab):
    cell = draw_cell("ring", 1)
    slide = lab.upload(
        *(photograph(), photograph("b.jpg"), photograph("c.png", view()[::-1])),
        *(photograph("1.png", cell), photograph("2.png", cell[::-1])),
        ContentFile(saved(cell, "JPEG", quality=92), "3.jpg"),
    )
    cells = cell_count(lab, slide)
    assert lab.get(slide)["basis"]["repeated_images"] == 4

    for name, repeats in (("a.png", 3), ("1.png", 2), ("b.jpg", 1), ("2.png", 0)):
        remove(lab, slide, name)
        work()
        basis = lab.get(slide)["basis"]
        assert (basis["field_images"], basis["crop_images"]) == (1, 1)
        assert basis["repeated_images"] == repeats
        assert abs(cell_count(lab, slide) - cells) <= 1


def test_images_that_were_cut_without_fingerprints_are_still_recognised(lab):
    slide = lab.upload(photograph(), crop_file())
    cells = cell_count(lab, slide)
    Fingerprint.objects.all().delete()

    lab.add(slide, photograph("b.jpg"), photograph("c.png", draw_cell("healthy", 0)[::-1]))
    work()

    assert (cell_count(lab, slide), lab.get(slide)["basis"]["repeated_images"]) == (cells, 2)
