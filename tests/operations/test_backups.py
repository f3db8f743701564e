"""What can go wrong with a backup. Whole round trips are in test_embedded and test_scaled."""

import signal
import sqlite3
import sys
from contextlib import closing

import pytest
from django.core.management import CommandError

from harness.sites import Site
from tests.operations.traces import files_holding

KILLED_IN_MID_RESTORE = """
import signal
from gameserver import cli
from gameserver.operations import copying

copying.copy_rows = lambda *_: signal.raise_signal(signal.SIGKILL)
cli.main()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        with pytest.raises(CommandError, match="no site to back up"):
            command(site, "backup", site.folder / "nothing")
        command(site, "migrate")
        yield site


def command(site, *arguments):
    return site.call("tests.operations.inside.command", *arguments)


def test_a_backup_never_writes_over_anything(site, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(CommandError, match="not empty"):
        command(site, "backup", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_what_is_not_a_backup_is_refused(site, tmp_path, content):
    if content is not None:
        (tmp_path / "ringhunt.sqlite3").write_bytes(content)
    with pytest.raises(CommandError, match=r"is not a (readable )?backup"):
        command(site, "restore", tmp_path)


def test_a_later_release_s_backup_is_refused_rather_than_cut_down(site, tmp_path):
    with (
        closing(site.connect()) as old,
        closing(sqlite3.connect(tmp_path / "ringhunt.sqlite3")) as new,
    ):
        old.backup(new)
        new.execute("INSERT INTO django_migrations VALUES (9999, 'game', '9999_x', '2100-01-01')")
        new.commit()
    with pytest.raises(CommandError, match="later release"):
        command(site, "restore", tmp_path)


def test_a_killed_restore_leaves_no_copy_and_can_be_run_again(site, tmp_path):
    backup, temporary = tmp_path / "backup", tmp_path / "temporary"
    temporary.mkdir()
    site.call("tests.operations.inside.add_patient", "CANARY")
    command(site, "backup", backup)
    with Site(tmp_path / "new", TMPDIR=str(temporary), SQLITE_TMPDIR=str(temporary)) as new:
        new.start("restore", [sys.executable, "-c", KILLED_IN_MID_RESTORE, "restore", backup])
        assert new.processes["restore"].wait() == -signal.SIGKILL
        assert files_holding(b"CANARY", new.data) + files_holding(b"CANARY", temporary) == []
        command(new, "restore", backup)
        assert ("CANARY",) in new.sql("SELECT patient_reference FROM slides_slide")


def test_an_upload_cut_in_mid_backup_is_there_as_cells_and_a_lost_file_is_named(site, tmp_path):
    backup = tmp_path / "backup"
    lost, copied = site.call("tests.operations.inside.back_up_while_cutting", backup)
    assert copied.missing == [lost]
    with closing(sqlite3.connect(backup / "ringhunt.sqlite3")) as copy:
        assert copy.execute("SELECT COUNT(*) FROM slides_slidecell").fetchone() == (1,)
    assert backup.stat().st_mode & 0o077 == 0
