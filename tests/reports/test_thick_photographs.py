"""A thick film's photographs, from upload to report, on drawn fields and with no library."""

import csv
import io
from functools import cache

import pytest
from django.core.files.base import ContentFile

from fixtures.thick import draw_field
from gameserver.cells.models import Field, QueuedCell, Spot, Tile
from gameserver.machine import queries, training
from gameserver.reports.content import thick_photographs
from gameserver.slides.models import Image, Slide
from tests.factories import client_for, make_admin, work
from tests.reports.lab import api, field_file
from tests.vision.smears import saved

drawn = cache(draw_field)


def thick_file(seed, parasites=6):
    return ContentFile(drawn(seed, parasites).jpeg(), f"{seed}-{parasites}.jpg")


def drawn_in(name):
    return drawn(*map(int, name.removesuffix(".jpg").split("-")))


def is_parasite(cell):
    things = drawn_in(cell["file"]).parasites
    return any(abs(cell["x"] - each.x) + abs(cell["y"] - each.y) < 9 for each in things)


def review_a_page(lab, slide):
    waiting = [c for c in lab.get(slide, "export.json")["cells"] if c["status"] != "reviewed"]
    return lab.review(slide, {cell["id"]: is_parasite(cell) for cell in waiting[:24]})


def thick_finding(lab, slide):
    return next(each for each in lab.get(slide)["result"]["films"] if each["film"] == "thick")


def mark(lab, slide, image, x, y, label):
    return lab.owner.post(api(slide, f"images/{image}/marks/"), {"x": x, "y": y, "label": label})


def test_from_upload_through_review_to_a_report_and_its_deletion(lab):
    slide = lab.upload(*map(thick_file, range(3)), thick_file(0), film="thick")
    assert lab.get(slide)["result"]["outcome"] == "pending"
    assert [each["id"] for each in lab.owner.get("/api/v1/slides/").json()["results"]] == [slide.pk]
    assert lab.owner.get(api(part := slide.parts.get())).status_code == 404
    assert f"/slides/{slide.pk}/review/" in lab.owner.get("/slides/").text
    assert "in its very middle" in lab.page(slide, "review/")

    while (shown := review_a_page(lab, slide))["advice"] not in ("enough", "complete"):
        pass
    result = shown["result"]
    assert (result["outcome"], result["film"], result["per_ul"]) == ("detected", "thick", 12_000)
    assert result["per_ul_low"] < 5_500 < 27_000 < result["per_ul_high"]  # 18 against only 12.
    assert lab.owner.get("/api/v1/slides/?show=positive").json()["results"]

    report = lab.sign(slide).json()
    assert sum(bool(each["infected"]) for each in report["candidates"]) == 18
    assert not QueuedCell.objects.exists()
    assert "Thick film: most suspect spots" in lab.page(slide, "reports/1/")
    rows = list(csv.DictReader(io.StringIO(lab.owner.get(api(slide, "cells.csv")).text)))
    assert sum(row["is_white_cell"] == "True" for row in rows) == 12
    cell = lab.get(slide, "cells/")["results"][0]
    for address in (cell["tile"], api(slide, f"cells/{cell['id']}/surroundings/")):
        assert (lab.owner.get(address).status_code, lab.outsider.get(address).status_code) == (
            200,
            404,
        )
    for route in (
        "",
        "cells/",
        f"cells/{cell['id']}/",
        f"fields/{cell['image']}/",
        "images/",
        "files/",
    ):
        lab.page(slide, route)

    lab.review(slide, {cell["id"]: False})
    assert lab.get(slide)["report_standing"] == "outdated"

    assert lab.owner.delete(api(slide)).status_code == 204
    assert not any(kind.objects.exists() for kind in (Field, Spot, Tile, Image))
    assert Slide.objects.get(pk=part.pk).deleted_at


def test_the_console_counts_as_detected_only_what_a_person_confirmed(lab):
    slide, admin = lab.upload(thick_file(0), film="thick"), client_for(make_admin())

    def detected():
        return admin.get(f"/api/v1/console/clinics/{slide.clinic_id}/").json()["detected"]

    lab.tally(slide, parasites=3, white_cells=500)
    assert detected() == 1
    lab.tally(slide, fields=100)
    Slide.objects.filter(pk=slide.pk).update(is_positive_elsewhere=True)  # As suspicion sets it.
    assert detected() == 0
    review_a_page(lab, slide)
    assert detected() == 1


def test_a_field_is_a_tap_counter(lab):
    slide = lab.upload(thick_file(0), thick_file(1), film="thick")
    image, field = lab.get(slide, "images/")["results"][0]["id"], drawn(0, 6)
    for each in (*field.parasites, field.parasites[0]):
        assert mark(lab, slide, image, each.x, each.y, "parasite").json()["is_marked"] is False
    found = thick_finding(lab, slide)
    assert (found["parasites"], found["per_ul"], found["is_minimum"]) == (6, 6_000, True)

    first, second = field.white_cells[:2]
    mark(lab, slide, image, first.x + 10, first.y, "white_cell")  # Counted already.
    assert mark(lab, slide, image, second.x, second.y, "nothing").status_code == 204
    assert thick_finding(lab, slide)["white_cells"] == 7
    for label, white_cells in (("white_cell", 8), ("white_cell", 8), ("nothing", 7)):
        mark(lab, slide, image, 3, 3, label)
        assert thick_finding(lab, slide)["white_cells"] == white_cells

    assert lab.owner.post(api(slide, f"images/{image}/check/")).status_code == 200
    found = thick_finding(lab, slide)
    assert (found["fields_read"], found["white_cells"], found["per_ul"]) == (1, 3, 16_000)
    assert not found["is_minimum"]

    assert lab.owner.delete(api(slide, f"images/{image}/")).status_code == 204
    assert (lab.get(slide)["result"]["outcome"], Field.objects.count()) == ("pending", 1)


def test_overlapping_fields_count_a_white_cell_once_even_when_one_is_removed(lab):
    wide = draw_field(7, parasites=24, white_cells=8, size=(800, 480))
    halves = [saved(wide.pixels[:, left : left + 640], "PNG") for left in (0, 160)]
    slide = lab.upload(*(ContentFile(each, "half.png") for each in halves), film="thick")
    assert thick_finding(lab, slide)["white_cells"] == 8

    first, second = lab.get(slide, "images/")["results"]
    assert "elsewhere white" in lab.page(slide, f"fields/{second['id']}/")
    lab.owner.delete(api(slide, f"images/{first['id']}/"))
    work()
    assert thick_finding(lab, slide)["white_cells"] == sum(
        each.x > 160 for each in wide.white_cells
    )


def test_no_parasites_are_seen_only_against_enough_white_cells(lab, monkeypatch):
    slide = lab.upload(*(thick_file(seed, parasites=0) for seed in range(3)), film="thick")
    shown = review_a_page(lab, slide)
    assert shown["result"]["outcome"] == "too_few"
    assert shown["result"]["upper_per_ul"] > 2_270  # The bound if every spot had been seen.
    assert "little_blood" in [each["code"] for each in shown["caveats"]]

    while review_a_page(lab, slide)["advice"] not in ("enough", "complete"):
        pass
    monkeypatch.setattr(thick_photographs, "WHITE_CELLS_IF_FEW", 12)
    assert lab.get(slide)["result"]["headline"] == "No parasites seen against 12 white cells"


def test_pictures_of_the_other_film_are_warned_of_and_can_be_moved(lab):
    slide = lab.upload(thick_file(0))
    lab.add(slide, field_file(), film="thick")
    work()
    (warning,) = lab.get(slide)["warnings"]
    assert (warning["code"], len(warning["images"])) == ("wrong_film", 2)
    assert "To the thick film" in lab.page(slide, "images/move/")

    for _ in range(2):
        lab.owner.post(
            f"/slides/{slide.pk}/images/move/", {"image": warning["images"]}, "multipart"
        )
        work()
    shown = lab.get(slide)
    assert (shown["warnings"], shown["result"]["cells"]) == ([], 35)
    assert thick_finding(lab, slide)["white_cells"] == 4
    assert "?film=thick" in lab.page(slide, "review/")


@pytest.mark.once
def test_a_clinics_confirmations_teach_its_machine(lab):
    slide = lab.upload(*map(thick_file, range(3)), film="thick")
    lab.review(slide, {c["id"]: is_parasite(c) for c in lab.get(slide, "export.json")["cells"]})
    model = training.train_clinic(lab.clinic, "thick")
    assert (model.infected, model.figures["auc"] > 0.95) == (18, True)
    assert queries.model_for(lab.clinic, "thick") == model
    assert queries.model_for(lab.clinic) is None
