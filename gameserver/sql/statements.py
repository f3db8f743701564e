"""Plain SQL, for the statements that run with every frame.

Django takes about ten times as long to build a small query as the database takes to run it, and
PostgreSQL twice as long to plan it. So these are written out, and PostgreSQL keeps their plans.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID
from weakref import WeakKeyDictionary

from django.db import connection, connections, models

Row = TypeVar("Row", bound=models.Model)

_PARAMETER = re.compile(r":(\w+)")
_LIST = re.compile(r"\bIN (:\w+)")
_LOCK = re.compile(r"FOR (NO KEY )?UPDATE( OF \w+)?( SKIP LOCKED)?")
# A plan that was made for a small table may scan it. So a slow statement is planned again, unless
# its plan is still new.
_SLOW_SECONDS, _NEW_SECONDS = 0.003, 5
_numbers = count()
_Calls = list[tuple["Statement", list[Any]]]
_waiting: ContextVar[_Calls | None] = ContextVar("waiting", default=None)


class _Plan(NamedTuple):
    name: str
    made: float
    is_stale: bool = False


class Statement:
    """SQL with `:named` parameters, which a call takes as keywords. It returns the rows.

    `IN :name` takes a collection of ids. Any other list or dict goes as JSON. Locking clauses are
    dropped on SQLite, where a transaction locks everything.
    """

    def __init__(self, sql: str) -> None:
        self.sql = sql = " ".join(sql.split())
        self._gives_rows = sql.startswith("SELECT") or "RETURNING" in sql
        self._names = list(dict.fromkeys(_PARAMETER.findall(sql)))
        self._lists = {name[1:] for name in _LIST.findall(sql)}
        self.plans: WeakKeyDictionary[object, _Plan] = WeakKeyDictionary()  # By connection.

    def __call__(self, **values: Any) -> list[Any]:
        if connection.vendor == "sqlite":
            given = {name: self._adapted(name, values[name], "[]") for name in self._names}
            with connection.cursor() as cursor:
                rows: list[Any] = cursor.execute(self._for_sqlite, given).fetchall()
                return rows
        call = self, [self._adapted(name, values[name], "{}") for name in self._names]
        if (waiting := _waiting.get()) is None:
            return _run_planned([call])
        waiting.append(call)
        return _run_planned(waiting) if self._gives_rows else []

    def _adapted(self, name: str, value: Any, brackets: str) -> Any:
        if name in self._lists:
            return ",".join(map(str, value)).join(brackets)
        if isinstance(value, list | dict):
            return json.dumps(value)
        return as_text(value) if isinstance(value, date | UUID) else value

    @cached_property
    def for_postgres(self) -> str:
        sql = _LIST.sub(r"= ANY(CAST(\1 AS bigint[]))", self.sql)
        return _PARAMETER.sub(lambda found: f"${self._names.index(found[1]) + 1}", sql)

    @cached_property
    def _for_sqlite(self) -> str:
        sql = _LIST.sub(r"IN (SELECT value FROM json_each(\1))", _LOCK.sub("", self.sql))
        return _PARAMETER.sub(r"%(\1)s", sql)


class Select(Generic[Row]):
    """A model's rows, given the SQL that follows `SELECT ... FROM` its table."""

    def __init__(self, model: type[Row], rest: str, *only: str) -> None:
        table = model._meta.db_table
        fields = [
            field
            for field in model._meta.concrete_fields
            if not only or field.primary_key or field.name in only
        ]
        columns = ", ".join(f'{table}."{field.column}"' for field in fields)
        self._statement = Statement(f"SELECT {columns} FROM {table} {rest}")
        self._model, self._names = model, [field.attname for field in fields]
        self._readers = [
            (place, _READERS[type(field)])
            for place, field in enumerate(fields)
            if type(field) in _READERS
        ]

    def __call__(self, **values: Any) -> list[Row]:
        rows = list(map(list, self._statement(**values)))
        for row in rows:
            for place, read in self._readers:
                if row[place] is not None:
                    row[place] = read(row[place])
        return [self._model.from_db("default", self._names, row) for row in rows]


@contextmanager
def together() -> Iterator[None]:
    """Save round trips to PostgreSQL, for a few distinct statements and no queries of the ORM.

    A statement that gives no rows is sent with the next one that does, or at the end of the block.
    """
    waiting: _Calls = []
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    if waiting:
        _run_planned(waiting)


def _run_planned(calls: _Calls) -> list[Any]:
    """Takes the calls off the list, and gives the last one's rows."""
    database, began = connections["default"], time.monotonic()
    steps, parameters, plans = [], [], {}
    with database.cursor() as cursor:
        for statement, values in calls:
            plan = statement.plans.pop(database.connection, None)  # A failure leaves it forgotten.
            if plan is None or plan.is_stale:
                steps += [f"DEALLOCATE {plan.name}"] if plan else []
                plan = _Plan(f"statement_{next(_numbers)}", began)
                steps.append(f"PREPARE {plan.name} AS {statement.for_postgres}")
            listed = f"({', '.join(['%s'] * len(values))})" if values else ""
            steps.append(f"EXECUTE {plan.name}{listed}")
            parameters += values
            plans[statement] = plan
        calls.clear()
        cursor.execute("; ".join(steps), parameters)
        is_slow = time.monotonic() - began > _SLOW_SECONDS
        for statement, (name, made, _) in plans.items():
            is_stale = is_slow and began - made > _NEW_SECONDS
            statement.plans[database.connection] = _Plan(name, made, is_stale)
        return cursor.fetchall() if cursor.description else []


def as_text(value: date | UUID) -> str:
    """SQLite compares these as text, so they must be written as Django writes them."""
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return value.hex if isinstance(value, UUID) else str(value)


_READERS: dict[type, Callable[[Any], Any]] = {
    models.JSONField: json.loads,
    models.DateTimeField: lambda moment: moment.replace(tzinfo=UTC),
    models.UUIDField: lambda key: key if isinstance(key, UUID) else UUID(key),
}
