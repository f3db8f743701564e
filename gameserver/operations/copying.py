"""Copying every row from one database to another, of either kind.

`dumpdata` would round times to milliseconds, and `loaddata` takes a query or two for each row.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Model

from gameserver.jobs.database import migrate
from gameserver.refusal import Refused

_BATCH = 500
_ALIAS = "backup"
_NAMELESS = "file:"  # SQLite keeps such a database in a temporary file that it unlinks at once.


@contextmanager
def sqlite_file(path: Path) -> Iterator[str]:
    """Open an SQLite file as a second database, migrated to this release. Yields its alias."""
    with _second_database(path):
        migrate(_ALIAS)
        yield _ALIAS


@contextmanager
def working_copy(path: Path) -> Iterator[str]:
    """The same for a copy of the file, which is gone however this process ends."""
    with _second_database(_NAMELESS) as copy:
        with closing(sqlite3.connect(path)) as original:
            try:
                original.execute("SELECT 1 FROM django_migrations").fetchall()
                original.backup(copy)  # Unlike copying the file, this takes in its write-ahead log.
            except sqlite3.DatabaseError as error:
                raise Refused(f"{path} is not a readable backup: {error}.") from error
        migrate(_ALIAS)
        yield _ALIAS


@contextmanager
def _second_database(name: Path | str) -> Iterator[sqlite3.Connection]:
    file = {"ENGINE": "django.db.backends.sqlite3", "NAME": name}
    connections.settings[_ALIAS] = connections.configure_settings({"default": file})["default"]
    try:
        connections[_ALIAS].ensure_connection()
        yield connections[_ALIAS].connection
    finally:
        connections[_ALIAS].close()
        del connections[_ALIAS], connections.settings[_ALIAS]


@contextmanager
def snapshot(alias: str) -> Iterator[None]:
    """Reads inside see the database as of one moment, and hold up no writer."""
    connection = connections[alias]
    level = "ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else "DEFERRED"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {level}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def copy_rows(source: str, target: str) -> int:
    """Replace all the target's rows by the source's, or none. Returns how many there are."""
    connection = connections[target]
    models = apps.get_models(include_auto_created=True)
    copied = 0
    with transaction.atomic(target), connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [m._meta.db_table for m in models]):
            cursor.execute(statement)
        for model in models:
            for rows in _batches(model, source):
                _insert(model, rows, target)
                copied += len(rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return copied


def _batches(model: type[Model], alias: str) -> Iterator[list[Any]]:
    columns = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.using(alias).order_by("pk").values_list("pk", *columns)
    batch = list(rows[:_BATCH])
    while batch:
        yield [row[1:] for row in batch]
        batch = list(rows.filter(pk__gt=batch[-1][0])[:_BATCH])


def _insert(model: type[Model], rows: list[Any], alias: str) -> None:
    """Unlike `bulk_create`, this leaves `auto_now` times as they were."""
    connection, fields = connections[alias], model._meta.concrete_fields
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    placeholders = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [
        field.get_db_prep_save(value, connection)
        for row in rows
        for field, value in zip(fields, row, strict=True)
    ]
    with connection.cursor() as cursor:
        table = quote(model._meta.db_table)
        cursor.execute(f"INSERT INTO {table} ({columns}) VALUES {placeholders}", values)
