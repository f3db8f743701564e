"""What is left of deleted things in SQLite's own files."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from gameserver.cells.models import Tile
from gameserver.game.own_data.deletion import delete_account
from gameserver.jobs import owed
from gameserver.operations.tasks import empty_log
from tests.factories import make_player
from tests.operations.traces import files_holding
from tests.reports.lab import Lab, api, field_file

pytestmark = [pytest.mark.once, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def folder(settings, tmp_path):
    """Of the database. A connection stays open, since the last to close removes the log."""
    if connection.vendor != "sqlite":
        pytest.skip("needs SQLite")
    settings.MEDIA_ROOT = tmp_path
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("SELECT 1 FROM django_migrations").fetchall()
        yield settings.DATA_DIR


def test_a_deleted_slide_is_in_no_file_when_the_answer_comes(folder):
    lab = Lab()
    slide = lab.upload(field_file(), patient_reference="CANARY-1")
    traces = [b"CANARY-1", bytes(Tile.objects.first().jpeg)[-200:-150]]
    assert all(files_holding(trace, folder) for trace in traces)
    assert lab.owner.delete(api(slide)).status_code == 204
    assert [files_holding(trace, folder) for trace in traces] == [[], []]


def test_a_deleted_image_is_in_no_file(folder):
    lab = Lab()
    slide = lab.upload(field_file("CANARY-4.png"))
    traces = [b"CANARY-4", bytes(Tile.objects.first().jpeg)[-200:-150]]
    assert all(files_holding(trace, folder) for trace in traces)
    assert lab.owner.delete(api(slide, f"images/{slide.images.get().pk}/")).status_code == 204
    assert [files_holding(trace, folder) for trace in traces] == [[], []]


def test_a_deleted_account_is_in_no_file(folder):
    user = make_player()
    user.email = "canary-2@example.org"
    user.save()
    assert files_holding(b"canary-2", folder)
    delete_account(user)
    assert files_holding(b"canary-2", folder) == []


def test_a_backup_in_progress_puts_the_erasure_off_but_not_the_deletion(folder):
    lab = Lab()
    slide = lab.slide(patient_reference="CANARY-3")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as backup:
        backup.executescript("BEGIN; SELECT 1 FROM slides_slide")
        assert lab.owner.delete(api(slide)).status_code == 204
        assert files_holding(b"CANARY-3", folder)
    empty_log(owed.SITE)
    assert files_holding(b"CANARY-3", folder) == []
