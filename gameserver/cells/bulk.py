"""Writing many rows, each with values of its own."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

_BATCH = 500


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
    placeholders = f"({', '.join(['%s'] * len(columns))})"
    rows = list(rows)
    with connection.cursor() as cursor:
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            cursor.execute(
                f"UPDATE {table} SET {assignments} "
                f"FROM (VALUES {', '.join([placeholders] * len(batch))}) AS new "
                f"WHERE {table}.{quote(columns[0].column)} = {key}",
                [value for row in batch for value in row],
            )
