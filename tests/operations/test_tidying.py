import os
import time

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from gameserver.diagnosis.actions import add_files, open_slide
from gameserver.jobs import owed
from gameserver.operations.tasks import tidy
from gameserver.slides.models import Image, storage_folder
from tests.factories import crop_file, make_clinic

pytestmark = pytest.mark.django_db


def test_only_an_old_file_that_no_row_names_is_removed(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    _, slide = (open_slide(None, make_clinic(), accession=name) for name in ("no files", "files"))
    add_files(None, slide, [crop_file()])
    field = Image.objects.create(slide=slide, picture=ContentFile(b"picture", "picture"))
    stray, in_flight = (
        default_storage.save(f"{storage_folder(slide.pk)}/{name}", ContentFile(b"original"))
        for name in ("stray", "in-flight")
    )
    named = {slide.uploads.get().file.name, field.picture.name}
    for name in (stray, *named):
        os.utime(tmp_path / name, (time.time() - 4000,) * 2)

    tidy(owed.SITE)
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {in_flight, *named}


def test_the_sweep_wakes_the_tidying_once_and_not_every_second(monkeypatch):
    woken = []
    monkeypatch.setitem(owed._chores_due, "operations.tidy", 0)
    monkeypatch.setattr(owed, "_publish", lambda name, key: woken.append(name) or True)
    owed.sweep()
    owed.sweep()
    assert woken.count("operations.tidy") == 1


def test_the_copy_that_an_earlier_release_s_killed_restore_left_is_removed(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    kept = ["tmp-backup1/ringhunt.sqlite3", "tmp-backup1/secret-key", "mine/ringhunt.sqlite3"]
    for name in ["tmpa1b2c3d4/ringhunt.sqlite3", "tmpa1b2c3d4/ringhunt.sqlite3-wal", *kept]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    tidy(owed.SITE)
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*")} == set(kept)
