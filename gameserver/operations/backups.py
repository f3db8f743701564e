"""A backup is a data folder: an SQLite database, the stored files and the secret key.

So `up` can open one as it is, a later release reads it through the ordinary migrations, and
restoring it with DATABASE_URL set moves a site to PostgreSQL.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.apps import apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS
from django.db.models import FileField

from gameserver.accounts.models import User
from gameserver.accounts.refusal import Refused
from gameserver.cells.models import Cell
from gameserver.operations.copying import copy_rows, snapshot, sqlite_file

_DATABASE, _FILES, _KEY = "ringhunt.sqlite3", "files", "secret-key"


@dataclass(frozen=True)
class Copied:
    rows: int
    files: int
    missing: list[str]  # Files that rows name but the storage lacked.


def back_up(folder: Path) -> Copied:
    """Safe while the site runs. The database appears last, so a backup that has one is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise Refused(f"{folder} is not empty. A backup needs a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / _KEY).write_text(f"{settings.SECRET_KEY}\n")
    unfinished = folder / "unfinished.sqlite3"
    with sqlite_file(unfinished) as backup, snapshot(DEFAULT_DB_ALIAS):
        # Files first, as an upload's is removed within seconds of being cut.
        names = list(_stored_names(DEFAULT_DB_ALIAS))
        missing = _copy_files(names, default_storage, FileSystemStorage(folder / _FILES))
        rows = copy_rows(DEFAULT_DB_ALIAS, backup)
    unfinished.rename(folder / _DATABASE)
    return Copied(rows, len(names) - len(missing), missing)


def restore(folder: Path) -> Copied:
    """Fill a new site from a backup, or from the data folder of a stopped embedded site."""
    if not (folder / _DATABASE).is_file():
        raise Refused(f"{folder} is not a backup: it has no {_DATABASE}.")
    call_command("migrate", verbosity=0)
    if User.objects.exists() or Cell.objects.exists():
        raise Refused("This site is not empty. Restore into a new data folder or database.")
    with TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
        working_copy = Path(scratch, _DATABASE)  # Migrating must not change the backup itself.
        _copy_sqlite(folder / _DATABASE, working_copy)
        with sqlite_file(working_copy) as backup:
            names = list(_stored_names(backup))
            missing = _copy_files(names, FileSystemStorage(folder / _FILES), default_storage)
            rows = copy_rows(backup, DEFAULT_DB_ALIAS)
    if (folder / _KEY).is_file():
        shutil.copy(folder / _KEY, settings.DATA_DIR / _KEY)
    return Copied(rows, len(names) - len(missing), missing)


def _copy_sqlite(source: Path, target: Path) -> None:
    """Unlike copying the file, this takes in what is still in the write-ahead log."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        try:
            old.backup(new)
        except sqlite3.DatabaseError as error:
            raise Refused(f"{source} cannot be read: {error}.") from error


def _stored_names(alias: str) -> Iterator[str]:
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                rows = model._base_manager.using(alias).exclude(**{field.name: ""})
                yield from rows.values_list(field.name, flat=True)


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
