"""A backup is a data folder: an SQLite database, the stored files and the secret key.

So `up` can open one as it is, a later release reads it through the ordinary migrations, and
restoring it with DATABASE_URL set moves a site to PostgreSQL.
"""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from django.apps import apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField

from gameserver.accounts.models import User
from gameserver.cells.models import Cell
from gameserver.jobs.database import migrate
from gameserver.operations.copying import copy_rows, snapshot, sqlite_file, working_copy
from gameserver.refusal import Refused

_DATABASE, _FILES, _KEY = "ringhunt.sqlite3", "files", "secret-key"
_SETTLING_SECONDS = 1  # The cutter clears an upload's row just after it removes the file.


@dataclass(frozen=True)
class Copied:
    rows: int
    files: int
    missing: list[str]  # Files that rows name but the storage lacked.


def back_up(folder: Path) -> Copied:
    """Safe while the site runs. The database appears last, so a backup that has one is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise Refused(f"{folder} is not empty. A backup needs a folder of its own.")
    _require_this_release(DEFAULT_DB_ALIAS)
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / _KEY).write_text(f"{settings.SECRET_KEY}\n")
    unfinished = folder / "unfinished.sqlite3"
    with sqlite_file(unfinished) as backup:
        copied = _copy_site(backup, FileSystemStorage(folder / _FILES))
    unfinished.rename(folder / _DATABASE)
    return copied


def restore(folder: Path) -> Copied:
    """Fill a new site from a backup, or from the data folder of a stopped embedded site."""
    if not (folder / _DATABASE).is_file():
        raise Refused(f"{folder} is not a backup: it has no {_DATABASE}.")
    migrate()
    if User.objects.exists() or Cell.objects.exists():
        raise Refused("This site is not empty. Restore into a new data folder or database.")
    with working_copy(folder / _DATABASE) as backup:  # Migrating must not change the backup.
        if _migrations(backup).unknown:
            raise Refused(f"{folder} was made by a later release. Restore it with that one.")
        names = _stored_names(backup)
        missing = _copy_files(names, FileSystemStorage(folder / _FILES), default_storage)
        if (folder / _KEY).is_file():
            shutil.copyfile(folder / _KEY, settings.DATA_DIR / _KEY)
            (settings.DATA_DIR / _KEY).chmod(0o600)
        # Last, and all at once, so that a restore that is interrupted can be run again.
        rows = copy_rows(backup, DEFAULT_DB_ALIAS)
    return Copied(rows, len(names) - len(missing), missing)


def remove_working_copies() -> None:
    """Release 1.0 restored through a copy in the data folder, and left it there if killed."""
    for copy in settings.DATA_DIR.glob(f"tmp????????/{_DATABASE}"):
        if all(path.name.startswith(_DATABASE) for path in copy.parent.iterdir()):
            shutil.rmtree(copy.parent)


def _copy_site(backup: str, files: Storage) -> Copied:
    """An upload's file goes within seconds of being cut, so a snapshot can name one that is gone.

    A later snapshot then holds its cells instead. A file that stays missing is really lost.
    """
    stored: set[str] = set()
    lost: set[str] = set()
    while True:
        with snapshot(DEFAULT_DB_ALIAS):
            names = _stored_names(DEFAULT_DB_ALIAS)
            new = [name for name in names if name not in stored]
            missing = _copy_files(new, default_storage, files)
            stored |= set(new) - set(missing)
            if lost.issuperset(missing):
                for name in stored.difference(names):
                    files.delete(name)
                rows = copy_rows(DEFAULT_DB_ALIAS, backup)
                return Copied(rows, len(names) - len(missing), missing)
        lost.update(missing)
        time.sleep(_SETTLING_SECONDS)


class _Migrations(NamedTuple):
    unapplied: bool
    unknown: bool


def _migrations(alias: str) -> _Migrations:
    loader = MigrationLoader(connections[alias])
    known, applied = set(loader.disk_migrations), set(loader.applied_migrations)
    return _Migrations(unapplied=bool(known - applied), unknown=bool(applied - known))


def _require_this_release(alias: str) -> None:
    if not connections[alias].introspection.table_names():
        raise Refused("There is no site to back up. Check RINGHUNT_DATA and DATABASE_URL.")
    if any(_migrations(alias)):
        raise Refused("The site belongs to another release. Back it up with that one.")


def _stored_names(alias: str) -> list[str]:
    names: list[str] = []
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                rows = model._base_manager.using(alias).exclude(**{field.name: ""})
                names += rows.values_list(field.name, flat=True)
    return names


def _copy_files(names: list[str], source: Storage, target: Storage) -> list[str]:
    missing = []
    for name in names:
        try:
            with source.open(name) as file:
                target.delete(name)  # Left by an earlier try, it would make `save` rename this one.
                target.save(name, file)
        except FileNotFoundError:
            missing.append(name)
    return missing
