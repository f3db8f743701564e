"""Writing many rows, each with values of its own.

The rows reach the database as one JSON text, so values are finite numbers, text, times, None, and
lists or dicts for JSON fields. `bulk_update` takes some thirty times as long.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

from gameserver.sql.statements import Statement, as_text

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
    _run(_inserting(model, tuple(fields), tuple(replacing)), rows)


def update_rows(model: type[Model], fields: Sequence[str], rows: Rows) -> None:
    """Set `fields` from rows of (primary key, *values)."""
    _run(_updating(model, (model._meta.pk.name, *fields)), rows)


@cache
def _inserting(model: type[Model], names: Sequence[str], replacing: Sequence[str]) -> Statement:
    columns, on_conflict = _columns(model, names), "DO NOTHING"
    if key := _columns(model, replacing):
        changes = (f"{column} = excluded.{column}" for column in columns if column not in key)
        on_conflict = f"({', '.join(key)}) DO UPDATE SET {', '.join(changes)}"
    return Statement(
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) "
        # Without a WHERE, SQLite takes the ON for a join's.
        f"{_unpacking(model, names)} WHERE true ON CONFLICT {on_conflict}"
    )


@cache
def _updating(model: type[Model], names: Sequence[str]) -> Statement:
    table = model._meta.db_table
    key, *changes = (f"{column} = new.{column}" for column in _columns(model, names))
    return Statement(
        f"UPDATE {table} SET {', '.join(changes)} "
        # The limit drops nothing. It makes the planner expect few rows, and so look each one up.
        f"FROM ({_unpacking(model, names)} LIMIT :count) AS new WHERE {table}.{key}"
    )


def _unpacking(model: type[Model], names: Sequence[str]) -> str:
    """A query that turns the JSON into a table with the fields' columns."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    if connection.vendor == "sqlite":
        source, value = "json_each", "json_extract(value, '$[{}]')"
    else:
        source, value = "jsonb_array_elements", "CAST(value ->> {} AS {})"
    values = (
        f'{value.format(place, field.cast_db_type(connection))} AS "{field.column}"'
        for place, field in enumerate(fields)
    )
    return f"SELECT {', '.join(values)} FROM {source}(:rows)"


def _columns(model: type[Model], names: Sequence[str]) -> list[str]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    return [f'"{field.column}"' for field in fields]


def _run(statement: Statement, rows: Rows) -> None:
    if listed := list(rows):
        statement(rows=json.dumps(listed, allow_nan=False, default=as_text), count=len(listed))
