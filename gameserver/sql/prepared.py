"""Statements that are built and planned once, for the few that run with every frame.

Django takes about ten times as long to build a small query as the database takes to run it, and
PostgreSQL twice as long to plan it.
"""

import json
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import ModelIterable
from psycopg2.extensions import AsIs

Row = TypeVar("Row")

_numbers = count()


class _Argument(NamedTuple):
    place: int


class _Statement:
    """SQL with parameters that are constants or `_Argument`s."""

    def __init__(self, sql: str, parameters: Sequence[Any], shuns: Sequence[str]) -> None:
        """PostgreSQL avoids the steps in `shuns`, here and for the rest of the transaction."""
        self._sql, self._parameters = sql, parameters
        self._hints = "".join(f"SET LOCAL enable_{step} = off; " for step in shuns)
        self._names: WeakKeyDictionary[object, str] = WeakKeyDictionary()  # By connection.

    def execute(self, cursor: CursorWrapper, arguments: Sequence[Any]) -> None:
        if cursor.db.vendor != "postgresql":
            cursor.execute(self._sql, self._filled(arguments))
            return
        session, sql, values = cursor.db.connection, self._hints, []
        if not (name := self._names.get(session)):
            name = f"statement_{next(_numbers)}"
            sql += f"PREPARE {name} AS {self._sql}; "
            values = self._filled([AsIs(f"${place + 1}") for place in range(len(arguments))])
        listed = f"({', '.join(['%s'] * len(arguments))})" if arguments else ""
        cursor.execute(f"{sql}EXECUTE {name}{listed}", [*values, *arguments])
        self._names[session] = name

    def _filled(self, arguments: Sequence[Any]) -> list[Any]:
        return [
            arguments[each.place] if isinstance(each, _Argument) else each
            for each in self._parameters
        ]


class _Query(NamedTuple):
    statement: _Statement
    converters: dict[int, tuple[list[Callable[..., Any]], Any]]
    make_row: Callable[[Sequence[Any]], Any]


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset of models or of tuples. A call gives its rows.

    The function runs once, with placeholders, so it can use its arguments only as the values of
    lookups. They are numbers, booleans and text, or collections of ids for `__in`.
    """

    # A plan is kept while its tables grow, so it must not scan one for being small.
    _shuns: Sequence[str] = ("seqscan",)
    _converts = True

    def __init__(self, build: Callable[..., "QuerySet[Any, Row]"]) -> None:
        self._build = build
        self._query: _Query | None = None

    def __call__(self, *arguments: int | float | str | Collection[int]) -> list[Row]:
        statement, converters, make_row = self._query or self._compile(arguments)
        with connection.cursor() as cursor:
            database = cursor.db
            statement.execute(cursor, [_adapted(each, database.vendor) for each in arguments])
            rows = cursor.fetchall()
        if converters:
            rows = list(map(list, rows))
        for place, (steps, column) in converters.items():
            for step in steps:
                for row in rows:
                    row[place] = step(row[place], column, database)
        return list(map(make_row, rows))

    def _compile(self, arguments: Sequence[Any]) -> _Query:
        queryset: Any = self._build(*map(_placeholder, range(len(arguments)), arguments))
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        statement = _Statement(sql, parameters, self._shuns)
        columns = [column for column, *_ in compiler.select]
        make_row: Callable[[Sequence[Any]], Any] = tuple
        if queryset._iterable_class is ModelIterable:
            names = [column.target.attname for column in columns]
            make_row = partial(queryset.model.from_db, queryset.db, names)
        converters = compiler.get_converters(columns) if self._converts else {}
        self._query = _Query(statement, converters, make_row)
        return self._query


class PreparedInIndexOrder(Prepared[Row]):
    """For the first rows of a table that fills faster than PostgreSQL's statistics follow.

    Taking it for empty, the planner would sort all of it.
    """

    _shuns = ("seqscan", "sort")


class PreparedAsStored(Prepared[Row]):
    """For thousands of rows that go into arrays. On SQLite a boolean comes as 0 or 1."""

    _converts = False


def _placeholder(place: int, value: Any) -> RawSQL:
    if isinstance(value, int | float | str):
        return RawSQL("%s", [_Argument(place)])
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [_Argument(place)])
    return RawSQL("SELECT unnest(%s::bigint[])", [_Argument(place)])


def _adapted(value: Any, vendor: str) -> Any:
    if isinstance(value, int | float | str):
        return value
    listed = json.dumps(list(value))
    return listed if vendor == "sqlite" else f"{{{listed[1:-1]}}}"


def insert(row: Model) -> None:
    """`row.save()`, for a new row whose key the database gives."""
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    with connection.cursor() as cursor:
        values = [field.get_db_prep_save(field.pre_save(row, True), cursor.db) for field in fields]
        _inserting(type(row)).execute(cursor, values)
        (row.pk,) = cursor.fetchone()
    row._state.adding, row._state.db = False, connection.alias


def update(row: Model, *names: str) -> None:
    """`row.save(update_fields=names)`."""
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    with connection.cursor() as cursor:
        values = [
            field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields
        ]
        _updating(type(row), names).execute(cursor, [*values, row.pk])


@cache
def _inserting(model: type[Model]) -> _Statement:
    names = [field.name for field in model._meta.concrete_fields if not field.primary_key]
    return _written(
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns_of(model, names))}) "
        f'VALUES ({", ".join(["%s"] * len(names))}) RETURNING "{model._meta.pk.column}"'
    )


@cache
def _updating(model: type[Model], names: tuple[str, ...]) -> _Statement:
    assignments = ", ".join(f"{column} = %s" for column in columns_of(model, names))
    return _written(
        f'UPDATE {model._meta.db_table} SET {assignments} WHERE "{model._meta.pk.column}" = %s'
    )


def _written(sql: str) -> _Statement:
    return _Statement(sql, list(map(_Argument, range(sql.count("%s")))), shuns=["seqscan"])


def columns_of(model: type[Model], names: Sequence[str]) -> list[str]:
    """The quoted columns of these fields."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    return [connection.ops.quote_name(field.column) for field in fields]
