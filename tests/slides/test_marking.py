import pytest

from gameserver.cells.models import Tile
from gameserver.slides import marking
from gameserver.slides.models import HiddenCell
from tests.reports.lab import api, field_pixels
from tests.slides.photographs import overlook, photograph
from tests.vision.smears import CHROMATIN, spot


def mark(lab, slide, x, y, name="a.png"):
    route = f"images/{slide.images.get(name=name).pk}/marks/"
    return lab.owner.post(api(slide, route), {"x": round(x), "y": round(y)}).json()


def totals(lab, slide):
    result = lab.get(slide)["result"]
    return result["cells"], result["confirmed"]


@pytest.fixture
def slide(lab):
    """35 cells, a speck on the bare glass below them, and a black border."""
    pixels = field_pixels().copy()
    pixels[450:] = 0
    spot(pixels, 100, 400, 3, CHROMATIN)
    return lab.upload(photograph(pixels=pixels))


def test_bare_glass_a_speck_and_the_border_are_no_cells(lab, slide):
    answers = [mark(lab, slide, *point) for point in ((240, 400), (100, 400), (240, 470))]

    assert [each["code"] for each in answers] == ["unusable_mark"] * 3
    assert "no red cell" in answers[0]["detail"]
    assert "outside the lit part" in answers[2]["detail"]
    assert mark(lab, slide, 5000, 5)["code"] == "outside_field"
    assert totals(lab, slide) == (35, 0)


def test_a_tap_in_or_near_a_ring_confirms_its_cell(lab, slide):
    cell = slide.cells.order_by("y").last()

    taps = [mark(lab, slide, cell.x, cell.y + far * cell.radius) for far in (0, 1.1, 1.2, 1.5)]

    assert {(each["id"], each["is_marked"]) for each in taps} == {(cell.pk, False)}
    assert totals(lab, slide) == (35, 1)
    lab.review(slide, {cell.pk: None})
    assert totals(lab, slide) == (35, 0)


def test_a_missed_cell_is_added_once_and_undo_takes_it_away(lab, slide):
    missed = overlook(slide, slide.cells.first())

    added = mark(lab, slide, missed.x + 12, missed.y)

    assert (added["is_marked"], added["diagnosis"]) == (True, "infected")
    assert mark(lab, slide, missed.x - 12, missed.y)["id"] == added["id"]
    assert totals(lab, slide) == (35, 1)
    assert "Undo this mark" in lab.page(slide, f"fields/{missed.image_id}/")
    for _ in range(2):
        lab.review(slide, {added["id"]: None})
        assert totals(lab, slide) == (34, 0)
    assert not Tile.objects.filter(cell=added["id"]).exists()


def test_a_mark_repeated_while_its_cell_is_being_cut_counts_one_parasite(lab, slide, monkeypatch):
    missed, run_apart, marked = overlook(slide, slide.cells.first()), marking.run_apart, []

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        marked.append(mark(lab, slide, missed.x, missed.y)["id"])
        return run_apart(*arguments, **options)

    monkeypatch.setattr(marking, "run_apart", overtaken)

    assert [mark(lab, slide, missed.x, missed.y)["id"]] == marked
    assert totals(lab, slide) == (35, 1)


def test_a_parasite_marked_in_two_overlapping_fields_is_one(lab):
    slide = lab.upload(photograph(), photograph("b.png", left=250))
    found, missed = slide.cells.filter(image__name="a.png", x__range=(290, 360), y__gt=40)[:2]
    HiddenCell.objects.filter(x=missed.x - 250, y=missed.y).delete()
    overlook(slide, missed)
    cells, _ = totals(lab, slide)

    assert mark(lab, slide, found.x - 250, found.y, "b.png")["id"] == found.pk
    added = mark(lab, slide, missed.x - 250, missed.y, "b.png")
    assert mark(lab, slide, missed.x, missed.y)["id"] == added["id"]
    assert totals(lab, slide) == (cells + 1, 2)
