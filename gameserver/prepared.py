"""Statements whose SQL is written once, for the few that run with every frame.

Django takes about ten times as long to build a small query as the database takes to run it.
"""

import json
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import ModelIterable

Row = TypeVar("Row")


class _Argument(NamedTuple):
    place: int


class _Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    converters: dict[int, tuple[list[Callable[..., Any]], Any]]
    make_row: Callable[[list[Any]], Any]


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset of models or of tuples. A call gives its rows.

    The function runs once, with placeholders, so it can use its arguments only as the values of
    lookups. They are numbers, booleans and text, or collections of ids for `__in`.
    """

    def __init__(self, build: Callable[..., "QuerySet[Any, Row]"]) -> None:
        self._build = build
        self._statement: _Statement | None = None

    def __call__(self, *arguments: int | float | str | Collection[int]) -> list[Row]:
        sql, parameters, converters, make_row = self._statement or self._compile(arguments)
        values = [
            _adapted(arguments[each.place]) if isinstance(each, _Argument) else each
            for each in parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows = [list(row) for row in cursor.fetchall()]
            database = cursor.db
        for place, (steps, column) in converters.items():
            for step in steps:
                for row in rows:
                    row[place] = step(row[place], column, database)
        return list(map(make_row, rows))

    def _compile(self, arguments: Sequence[Any]) -> _Statement:
        queryset: Any = self._build(*map(_placeholder, range(len(arguments)), arguments))
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        make_row: Callable[[list[Any]], Any] = tuple
        if queryset._iterable_class is ModelIterable:
            names = [column.target.attname for column in columns]
            make_row = lambda row: queryset.model.from_db(queryset.db, names, row)  # noqa: E731
        self._statement = _Statement(sql, parameters, compiler.get_converters(columns), make_row)
        return self._statement


def _placeholder(place: int, value: Any) -> RawSQL:
    if isinstance(value, int | float | str):
        return RawSQL("%s", [_Argument(place)])
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [_Argument(place)])
    return RawSQL("SELECT unnest(%s::bigint[])", [_Argument(place)])


def _adapted(value: Any) -> Any:
    if isinstance(value, int | float | str):
        return value
    return json.dumps(list(value)) if connection.vendor == "sqlite" else list(value)


def insert(row: Model) -> None:
    """`row.save()`, for a new row whose key the database gives."""
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    with connection.cursor() as cursor:
        values = [field.get_db_prep_save(field.pre_save(row, True), cursor.db) for field in fields]
        cursor.execute(_insert_sql(type(row)), values)
        (row.pk,) = cursor.fetchone()
    row._state.adding, row._state.db = False, connection.alias


def update(row: Model, *names: str) -> None:
    """`row.save(update_fields=names)`."""
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    with connection.cursor() as cursor:
        values = [
            field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields
        ]
        cursor.execute(_update_sql(type(row), names), [*values, row.pk])


@cache
def _insert_sql(model: type[Model]) -> str:
    names = [field.name for field in model._meta.concrete_fields if not field.primary_key]
    return (
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns_of(model, names))}) "
        f'VALUES ({", ".join(["%s"] * len(names))}) RETURNING "{model._meta.pk.column}"'
    )


@cache
def _update_sql(model: type[Model], names: tuple[str, ...]) -> str:
    assignments = ", ".join(f"{column} = %s" for column in columns_of(model, names))
    return f'UPDATE {model._meta.db_table} SET {assignments} WHERE "{model._meta.pk.column}" = %s'


def columns_of(model: type[Model], names: Sequence[str]) -> list[str]:
    """The quoted columns of these fields."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    return [connection.ops.quote_name(field.column) for field in fields]
