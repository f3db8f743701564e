import io

import numpy as np
import pytest
from django.core.files.base import ContentFile
from PIL import ExifTags, Image

from gameserver.cells.models import Cell
from gameserver.jobs.child_process import CannotStart, Crashed
from gameserver.slides import cutting
from tests.factories import crop_file, crop_png, work
from tests.reports.lab import api, field_file, field_pixels, zipped
from tests.vision.smears import saved


def stored(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_same_field_in_any_format_or_rotation_is_counted_once(lab):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    slide = lab.upload(
        field_file(),
        field_file("copy.jpg", "TIFF"),
        field_file("no extension", "BMP"),
        ContentFile(saved(np.rot90(field_pixels()).copy(), exif=turned), "sideways.png"),
    )

    shown = lab.get(slide)
    assert shown["result"]["cells"] == 35
    assert (shown["basis"]["field_images"], shown["basis"]["repeated_images"]) == (1, 3)


def test_nothing_of_a_photographs_name_or_metadata_stays_in_storage(lab, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "Patient's-Name"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    lab.upload(field_file("Patient's-Name.jpg", "JPEG", exif=exif, quality=95))

    (picture,) = stored(tmp_path)
    assert "Name" not in picture.name
    assert b"Name" not in picture.read_bytes()
    with Image.open(picture) as opened:
        assert not opened.getexif()


def test_pixels_are_served_to_the_clinic_alone(lab):
    slide, other = lab.upload(field_file()), lab.slide()
    cell = lab.get(slide, "cells/")["results"][0]
    routes = [f"cells/{cell['id']}/{view}/" for view in ("tile", "surroundings")]
    routes += [f"images/{cell['image']}/{view}/" for view in ("picture", "thumbnail")]

    for route in routes:
        answer = lab.colleague.get(api(slide, route))
        assert Image.open(io.BytesIO(answer.content)).format == "JPEG"
        assert "private" in answer["Cache-Control"]
        assert lab.outsider.get(api(slide, route)).status_code == 404
        assert lab.owner.get(api(other, route)).status_code == 404


def test_cells_share_a_batch_by_slide_and_a_donor_by_patient(lab):
    references = ["P-1", "p-1", "P-2"]
    slides = [lab.upload(crop_file(), patient_reference=each) for each in references]

    cells = [Cell.objects.get(place__slide=slide) for slide in slides]
    assert [cell.batch for cell in cells] == [slide.pk for slide in slides]
    assert cells[0].donor == cells[1].donor != cells[2].donor
    assert "P-1" not in cells[0].donor


def test_cutting_that_is_stopped_goes_on_and_adds_nothing_twice(lab, monkeypatch, tmp_path):
    monkeypatch.setattr(cutting, "_BATCH_FILES", 2)
    slide, run_apart = lab.upload(), cutting.run_apart
    lab.add(slide, zipped({f"{seed}.png": crop_png(seed=seed) for seed in range(5)}))

    def only_once(*arguments, **options):
        if slide.cells.exists():
            raise CannotStart("No memory")
        return run_apart(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(cutting, "run_apart", only_once)
        with pytest.raises(CannotStart):
            cutting.cut_some(slide)
    assert slide.cells.count() == 2
    work()

    images = lab.get(slide, "images/")["results"]
    assert [(image["cells"], image["problem"]) for image in images] == [(1, "")] * 5
    assert not stored(tmp_path)


@pytest.mark.parametrize(("crashes", "problems"), [(3, []), (99, ["cell-1.png"])])
def test_only_a_file_that_crashes_the_cutter_again_is_blamed(lab, monkeypatch, crashes, problems):
    run_apart, left = cutting.run_apart, iter(range(crashes))

    def crashing(function, files, **options):
        if (crop_png(seed=1), "auto", "thin") in files and next(left, None) is not None:
            raise Crashed("crashed")
        return run_apart(function, files, **options)

    monkeypatch.setattr(cutting, "run_apart", crashing)
    shown = lab.get(lab.upload(*(crop_file(seed=seed) for seed in range(4))))

    assert [each["file"] for each in shown["problems"]] == problems
    assert shown["result"]["cells"] == 4 - len(problems)


def test_a_file_lost_from_storage_is_named_and_can_be_sent_again(lab, tmp_path):
    slide = lab.upload()
    lab.add(slide, crop_file())
    stored(tmp_path)[0].unlink()
    work()
    assert "Send it again" in lab.get(slide)["problems"][0]["problem"]

    lab.add(slide, crop_file())
    work()
    assert lab.get(slide)["result"]["cells"] == 1


def test_a_file_that_failed_is_tried_again_and_clears_only_its_own_problem(lab, monkeypatch):
    def photograph(seed):
        return ContentFile(crop_png(seed=seed), "image.png")

    def send_again():
        (receipt,) = lab.add(slide, photograph(0)).json()["files"]
        work()
        shown = lab.get(slide)
        return receipt["status"], shown["failed_files"], shown["result"]["cells"]

    with monkeypatch.context() as patch:
        patch.setattr(cutting, "run_apart", lambda _, files, **__: ["No decoder."] * len(files))
        slide = lab.upload(photograph(0), photograph(1))
        assert send_again() == ("accepted", 2, 0)

    assert send_again() == ("accepted", 1, 1)
    assert send_again() == ("repeated", 1, 1)
