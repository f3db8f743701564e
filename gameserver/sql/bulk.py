"""Writing many rows, each with values of its own.

The rows reach the database as one JSON text, so values are finite numbers, text, times, None, and
lists or dicts for JSON fields. `bulk_update` takes some thirty times as long.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

from gameserver.sql.prepared import columns_of

Rows = Iterable[Sequence[Any]]
T = TypeVar("T")


def batches(items: Collection[T], size: int) -> Iterator[list[T]]:
    """What `itertools.batched` is from Python 3.12 on."""
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


def insert_rows(
    model: type[Model], fields: Sequence[str], rows: Rows, replacing: Sequence[str] = ()
) -> None:
    """`bulk_create`, without the cost of models.

    A row that a constraint finds already there is left out, unless it is `replacing` the row that
    has the same values in those fields.
    """
    columns = columns_of(model, fields)
    on_conflict = "DO NOTHING"
    if key := columns_of(model, replacing):
        changes = (f"{column} = excluded.{column}" for column in columns if column not in key)
        on_conflict = f"({', '.join(key)}) DO UPDATE SET {', '.join(changes)}"
    source, values = _unpacked(model, fields)
    _execute(
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) "
        # Without a WHERE, SQLite takes the ON for a join's.
        f"SELECT {', '.join(values)} FROM {source} WHERE true ON CONFLICT {on_conflict}",
        rows,
    )


def update_rows(model: type[Model], fields: Sequence[str], rows: Rows) -> None:
    """Set `fields` from rows of (primary key, *values)."""
    table, names = model._meta.db_table, [model._meta.pk.name, *fields]
    source, values = _unpacked(model, names)
    key, *changes = map("{} = {}".format, columns_of(model, names), values)
    _execute(f"UPDATE {table} SET {', '.join(changes)} FROM {source} WHERE {table}.{key}", rows)


def _unpacked(model: type[Model], names: Sequence[str]) -> tuple[str, list[str]]:
    """SQL for a table of the rows, and for each field's value in it."""
    if connection.vendor == "sqlite":
        places = range(len(names))
        return "json_each(%s) AS new", [f"json_extract(new.value, '$[{n}]')" for n in places]
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    return "jsonb_array_elements(%s) AS new", [
        f"(new.value ->> {place})::{field.cast_db_type(connection)}"
        for place, field in enumerate(fields)
    ]


def _execute(sql: str, rows: Rows) -> None:
    if listed := list(rows):
        with connection.cursor() as cursor:
            cursor.execute(sql, [json.dumps(listed, allow_nan=False, default=_as_text)])


def _as_text(day: date) -> str:
    """SQLite compares times as text, so they must be written as Django writes them."""
    return str(connection.ops.adapt_datetimefield_value(day) if isinstance(day, datetime) else day)
