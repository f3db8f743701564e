import resource

import pytest
from django.core.cache import cache
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from gameserver.accounts.rates import UploadRate
from gameserver.accounts.tokens import issue_token
from gameserver.slides import actions
from gameserver.slides.models import Slide
from tests.factories import client_for, crop_file, crop_png, make_admin, work
from tests.reports.lab import api, zipped
from vision import sources

SLIDES = "/api/v1/slides/"


def statuses(receipts):
    return [receipt["status"] for receipt in receipts]


def test_a_token_uploads_crops_and_a_zip_as_one_slide(lab):
    client = client_for()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(lab.user, 'LIS')[1]}")
    archive = zipped({"a/one.png": crop_png(seed=1), "a/two.png": crop_png(seed=2)})
    sent = {"accession": "T-1", "red_cell_count": 4.2, "files": [crop_file(), archive]}

    opened = client.post(SLIDES, sent, format="multipart").json()
    work()

    slide = Slide.objects.get(pk=opened["id"])
    assert (opened["phase"], lab.get(slide)["phase"]) == ("cutting", "reading")
    assert (slide.clinic, slide.red_cell_count) == (lab.clinic, 4.2)
    files = {cell["file"] for cell in lab.get(slide, "cells/")["results"]}
    assert files == {"cell-0.png", "slide.zip/a/one.png", "slide.zip/a/two.png"}


def test_a_retried_request_opens_no_second_slide_and_adds_nothing(lab):
    def send(client):
        sent = {"accession": "R-1", "files": [crop_file()]}
        return client.post(SLIDES, sent, format="multipart", headers={"Idempotency-Key": "k"})

    first, again, elsewhere = send(lab.owner), send(lab.owner), send(lab.outsider)
    work()

    assert (first.status_code, again.status_code, elsewhere.status_code) == (201, 200, 201)
    assert first.json()["id"] == again.json()["id"] != elsewhere.json()["id"]
    assert statuses(again.json()["files"]) == ["repeated"]
    assert lab.clinic.slides.get().cells.count() == 1


@pytest.mark.parametrize("other", [{"accession": "R-2"}, {"patient_reference": "P-2"}])
def test_a_key_used_again_for_another_specimen_is_refused(lab, other):
    def send(**sent):
        sent = {"accession": "R-1", "patient_reference": "P-1"} | sent
        return lab.owner.post(SLIDES, sent, format="multipart", headers={"Idempotency-Key": "k"})

    send(files=[crop_file()])
    refused = send(files=[crop_file(seed=1)], **other)

    assert (refused.status_code, refused.json().get("code")) == (409, "key_reused")
    assert lab.clinic.slides.get().uploads.count() == 1


def test_a_colleague_adds_images_later_and_an_outsider_cannot(lab):
    slide = lab.upload(crop_file())

    def add(client, seed):
        return client.post(api(slide, "files/"), {"files": [crop_file(seed=seed)]}, "multipart")

    assert (add(lab.colleague, 1).status_code, add(lab.outsider, 2).status_code) == (202, 404)
    work()
    assert lab.get(slide)["result"]["cells"] == 2


def test_each_unusable_file_is_named_with_its_cause_and_the_rest_go_through(lab):
    slide = lab.upload(
        crop_file(),
        ContentFile(b"", "empty.png"),
        ContentFile(b"Dear colleague", "letter.png"),
        ContentFile(b"PK\x03\x04 cut short", "broken.zip"),
        zipped({"Thumbs.db": b"x"}, "litter.zip"),
        zipped({"good.png": crop_png(seed=1), "half.png": crop_png(seed=2)[:300]}),
    )

    shown = lab.get(slide)
    problems = {each["file"]: each["problem"] for each in shown["problems"]}
    assert shown["result"]["cells"] == 2
    assert set(problems) == {
        *("empty.png", "letter.png", "broken.zip", "litter.zip", "slide.zip/half.png")
    }
    assert "empty" in problems["empty.png"]
    assert "damaged" in problems["broken.zip"]
    assert "no images" in problems["litter.zip"]
    page = lab.page(slide)
    assert "5 files could not be used" in page
    assert "slide.zip/half.png" in page


def test_system_litter_is_passed_over_in_silence(lab):
    archive = zipped({"__MACOSX/._a.png": b"x", ".DS_Store": b"x", "a.png": crop_png()})
    slide = lab.upload(archive, ContentFile(b"x", "Thumbs.db"))

    assert statuses(slide.receipts) == ["accepted", "skipped"]
    assert (lab.get(slide)["result"]["cells"], lab.get(slide)["problems"]) == (1, [])


def test_a_refused_file_sent_again_is_listed_once(lab):
    slide = lab.upload(ContentFile(b"", "empty.png"))
    lab.add(slide, ContentFile(b"", "empty.png"))

    assert (lab.get(slide)["failed_files"], lab.get(slide)["phase"]) == (1, "empty")
    assert "No cells were found in these files" in lab.page(slide)


def test_files_past_a_limit_are_refused_and_never_stored(lab, monkeypatch, tmp_path):
    monkeypatch.setattr(actions, "MAX_IMAGE_BYTES", 1_000_000)
    monkeypatch.setattr(sources, "MAX_ARCHIVE_ENTRIES", 3)
    slide = lab.upload()

    large, crowded = ContentFile(bytes(1_000_001), "a.tif"), zipped(dict.fromkeys("abcd", b"x"))
    receipts = lab.add(slide, large, crowded).json()["files"]

    assert statuses(receipts) == ["refused", "refused"]
    assert "limit of 1 MB" in receipts[0]["problem"]
    assert "entries" in receipts[1]["problem"]
    assert not list(tmp_path.iterdir())


def test_one_request_takes_more_files_than_a_process_may_hold_open(lab):
    slide = lab.upload()
    files = [ContentFile(bytes(3000) + b"%d" % number, f"{number}.png") for number in range(2)]
    files += [ContentFile(bytes(3000), "Thumbs.db") for _ in range(1100)]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    try:
        receipts = lab.add(slide, *files).json()["files"]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    assert statuses(receipts) == ["accepted"] * 2 + ["skipped"] * 1100
    assert [upload.file.read()[-2:] for upload in slide.uploads.order_by("pk")] == [
        b"\x000",
        b"\x001",
    ]


def test_a_full_disk_adds_none_of_the_files_and_a_retry_adds_them_all(lab, monkeypatch, tmp_path):
    slide, save = lab.upload(), default_storage.save

    def save_only_one(*arguments, **options):
        if any(path.is_file() for path in tmp_path.rglob("*")):
            raise OSError("No space left on device")
        return save(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(default_storage._wrapped, "save", save_only_one)
        assert lab.add(slide, crop_file(), crop_file(seed=1)).status_code == 503

    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    again = lab.add(slide, crop_file(), crop_file(seed=1))
    assert statuses(again.json()["files"]) == ["accepted", "accepted"]


def test_uploads_are_limited_by_account_and_reading_is_not(lab, monkeypatch):
    monkeypatch.setitem(UploadRate.THROTTLE_RATES, "upload", "2/hour")
    cache.clear()
    slide = lab.upload()

    assert [lab.add(slide, crop_file()).status_code for _ in range(2)] == [202, 429]
    assert lab.owner.post(SLIDES, {"accession": "A"}).status_code == 429
    assert lab.owner.get(SLIDES).status_code == 200
    assert lab.colleague.post(SLIDES, {"accession": "B"}).status_code == 201


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("accession", " "),
        ("accession", "x" * 65),
        ("red_cell_count", "4200000"),
        ("red_cell_count", "nan"),
        ("red_cell_count", "4,2"),
        ("collected_at", "01/02/2024"),
        ("collected_at", "0026-02-01T10:00"),
        ("collected_at", "2999-01-01T00:00"),
        ("kind", "thick"),
    ],
)
def test_bad_details_name_their_field_and_open_no_slide(lab, field, value):
    sent = {"accession": "A", "files": [crop_file()], field: value}
    answer = lab.owner.post(SLIDES, sent, format="multipart")

    assert (answer.status_code, list(answer.json())) == (400, [field])
    assert not Slide.objects.exists()


def test_an_admin_must_name_a_clinic_and_a_clinician_only_their_own(lab):
    admin, named = client_for(make_admin()), {"accession": "A", "clinic": lab.clinic.pk}

    assert list(admin.post(SLIDES, {"accession": "A"}).json()) == ["clinic"]
    assert list(lab.outsider.post(SLIDES, named).json()) == ["clinic"]
    assert admin.post(SLIDES, named).json()["clinic"] == lab.clinic.pk
    assert 'name="clinic"' in admin.get("/slides/new/").text
    assert 'name="clinic"' not in lab.owner.get("/slides/new/").text
