"""Writing many rows, each with values of its own."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

from gameserver.prepared import columns_of

_BATCH = 500


def insert_rows(
    model: type[Model],
    fields: Sequence[str],
    rows: Iterable[Sequence[Any]],
    replacing: Sequence[str] = (),
) -> None:
    """`bulk_create` for rows of numbers, text, dates and None, without the cost of models.

    A row that a constraint finds already there is left out, unless it is `replacing` the row that
    has the same values in those fields.
    """
    columns = columns_of(model, fields)
    on_conflict = "DO NOTHING"
    if key := columns_of(model, replacing):
        changes = (f"{column} = excluded.{column}" for column in columns if column not in key)
        on_conflict = f"({', '.join(key)}) DO UPDATE SET {', '.join(changes)}"
    head = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES"
    _in_batches(head, rows, f"ON CONFLICT {on_conflict}")


def update_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Set `fields` from rows of (primary key, *values), where values are numbers, text or None.

    `bulk_update` builds a CASE expression for every value, which takes some thirty times as long.
    """
    columns: list[Any] = [model._meta.pk, *map(model._meta.get_field, fields)]
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    # Both databases call the columns of a VALUES list column1, column2, and so on.
    key, *values = (
        f"CAST(new.column{number} AS {column.cast_db_type(connection)})"
        for number, column in enumerate(columns, start=1)
    )
    assignments = ", ".join(
        f"{quote(column.column)} = {value}"
        for column, value in zip(columns[1:], values, strict=True)
    )
    _in_batches(
        f"UPDATE {table} SET {assignments} FROM (VALUES",
        rows,
        f") AS new WHERE {table}.{quote(columns[0].column)} = {key}",
    )


def _in_batches(head: str, rows: Iterable[Sequence[Any]], tail: str) -> None:
    rows = list(rows)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        placeholders = ", ".join([f"({', '.join(['%s'] * len(batch[0]))})"] * len(batch))
        with connection.cursor() as cursor:
            cursor.execute(f"{head} {placeholders} {tail}", [each for row in batch for each in row])
