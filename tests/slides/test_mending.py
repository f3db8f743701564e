from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from gameserver.cells.models import QueuedCell, Tile
from gameserver.game.models import Vote
from gameserver.slides.models import Fingerprint
from tests.factories import configure, crop_file, make_library, work
from tests.reports.lab import api, crowd_reads
from tests.slides.photographs import cell_count, images, photograph, remove
from tests.slides.test_cutting import stored
from tests.slides.test_deleting import whole_database
from tests.vision.smears import glass


def test_a_removed_image_leaves_no_pixels_name_or_result_and_can_be_sent_again(lab, tmp_path):
    slide = lab.upload(photograph("PRIVATE.png"))
    lab.review(slide, {slide.cells.first().pk: True})
    cells, address = cell_count(lab, slide), api(slide, f"images/{slide.images.get().pk}/")

    assert [lab.colleague.delete(address).status_code for _ in range(2)] == [204, 404]
    work()

    shown = lab.get(slide)
    assert (shown["phase"], shown["result"]["outcome"]) == ("empty", "pending")
    assert (shown["result"]["cells"], shown["result"]["confirmed"]) == (0, 0)
    assert not any(model.objects.exists() for model in (Tile, Fingerprint, QueuedCell))
    assert not stored(tmp_path)
    assert "PRIVATE" not in whole_database()
    assert lab.add(slide, photograph("PRIVATE.png")).json()["files"][0]["status"] == "accepted"
    work()
    assert cell_count(lab, slide) == cells


def test_votes_stay_and_a_signed_report_is_contradicted_and_still_prints(lab):
    make_library(teaching=(2, 2), controls=(30, 30))
    slide = lab.slide(1, 9)
    crowd_reads(slide, players=2)
    lab.review(slide)
    lab.sign(slide)
    signed = lab.get(slide, "reports/1/")

    remove(lab, slide, "cell-0.png")
    work()

    shown = lab.get(slide)
    assert (shown["report_state"], shown["result"]["cells"]) == ("contradicted", 9)
    assert Vote.objects.filter(cell__in=slide.truth).count() == 20
    for part in ("result", "basis", "cells"):
        assert lab.get(slide, "reports/1/")[part] == signed[part]
    page = lab.page(slide, "reports/1/")
    assert (page.count("/tile/"), page.count("since removed")) == (9, 1)


def test_images_are_found_by_name_in_any_case_and_without_accents(lab):
    slide = lab.upload(crop_file(), ContentFile(b"Not an image", "Мазок Émile.txt"))
    assert "Мазок Émile.txt" in lab.page(slide, "images/?q=мазок emile")
    assert "Мазок Émile.txt" not in lab.page(slide, "images/?q=emilie")


def test_a_failed_file_is_removed_on_the_page_even_by_a_double_click(lab):
    slide = lab.upload(crop_file(), ContentFile(b"Not an image", "notes.txt"))
    route = f"images/{images(lab, slide)['notes.txt']['id']}/remove/"
    assert route in lab.page(slide)
    assert "Remove this image?" in lab.page(slide, route)

    for _ in range(2):
        assert "off the slide" in lab.owner.post(f"/slides/{slide.pk}/{route}", follow=True).text

    assert (lab.get(slide)["failed_files"], cell_count(lab, slide)) == (0, 1)


def cut_again(lab, slide, kind):
    route = f"images/{slide.images.get().pk}/cut/"
    return lab.owner.post(api(slide, route), {"kind": kind})


@pytest.mark.parametrize("by_sending", [False, True])
def test_an_image_is_cut_again_as_the_other_kind_and_back(lab, tmp_path, by_sending):
    slide, found = lab.upload(photograph(width=500), kind="crop"), []

    for kind in ("field", "crop", "field"):
        for _ in range(2):
            if by_sending:
                lab.add(slide, photograph(width=500), kind=kind)
            else:
                assert cut_again(lab, slide, kind).status_code == 202
        work()
        found.append((slide.images.get().kind, cell_count(lab, slide) > 40))

    assert found == [("field", True), ("crop", False), ("field", True)]
    assert len(stored(tmp_path)) == 1


def test_a_crop_that_failed_as_a_field_is_cut_as_a_crop(lab, tmp_path):
    slide = lab.upload(photograph(pixels=glass(90, 90)), kind="field")
    assert lab.get(slide)["failed_files"] == 1

    cut_again(lab, slide, "crop")
    work()

    assert (lab.get(slide)["failed_files"], cell_count(lab, slide)) == (0, 1)
    assert cut_again(lab, slide, "field").json()["code"] == "not_kept"
    assert not stored(tmp_path)


def test_an_image_stays_if_it_gives_nothing_as_the_other_kind(lab):
    slide = lab.upload(photograph(pixels=glass(500, 500)), kind="crop")

    cut_again(lab, slide, "field")
    work()

    assert (lab.get(slide)["failed_files"], cell_count(lab, slide)) == (1, 1)


def warnings(lab, slide):
    found = lab.get(slide)["warnings"]
    assert lab.page(slide, "sign/").count("data-warning") == len(found)
    return [(each["code"], each["slides"]) for each in found]


def test_an_accession_of_another_patient_is_warned_of_until_it_is_corrected(lab):
    first = lab.upload(accession="É-1", patient_reference="Иванова")
    same = lab.upload(accession="É-1", patient_reference="иванова")
    lab.outsider.post("/api/v1/slides/", {"accession": "É-1", "patient_reference": "P-9"})
    assert not warnings(lab, same)

    other = lab.upload(accession="é-1", patient_reference="P-2")

    assert warnings(lab, other) == [("accession_reused", [first.pk, same.pk])]
    lab.owner.patch(api(other), {"accession": "É-2"})
    assert not warnings(lab, other)


@pytest.mark.parametrize(
    ("original", "copy"), [(photograph, lambda: photograph("b.jpg")), (crop_file, crop_file)]
)
def test_a_picture_on_two_of_the_clinics_slides_counts_on_both_with_a_warning(lab, original, copy):
    lab.outsider.post("/api/v1/slides/", {"accession": "O", "files": [original()]}, "multipart")
    first = lab.upload(original())
    assert not warnings(lab, first)

    second = lab.upload(copy())

    assert warnings(lab, second) == [("picture_on_another_slide", [first.pk])]
    assert warnings(lab, first) == [("picture_on_another_slide", [second.pk])]
    assert cell_count(lab, second) >= 0.9 * cell_count(lab, first) > 0
    lab.owner.delete(api(first))
    assert not warnings(lab, second)


@pytest.mark.parametrize(("hours", "is_warned"), [(-1, False), (3, True), (72, True)])
def test_a_collection_time_in_the_future_is_warned_of(lab, hours, is_warned):
    slide = lab.upload(collected_at=(timezone.now() + timedelta(hours=hours)).isoformat())

    assert warnings(lab, slide) == [("collected_in_future", [])] * is_warned


def test_the_pages_count_cells_against_the_number_needed(lab):
    slide = lab.upload(photograph())
    cells = cell_count(lab, slide)
    configure(min_cells=3 * cells)

    for route in ("", "files/", "images/"):
        page = lab.page(slide, route)
        assert f"{cells} of the {3 * cells} cells that a count needs" in page
        assert "About 2 more photographs" in page
