"""Locks that die with their holder, so that a killed worker blocks nobody."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from django.db import DatabaseError, InterfaceError, connection

_claims: dict[tuple[str, int], object] = {}


def lock_class(name: str) -> int:
    """What `pg_locks` shows as the `classid` of this name's locks."""
    return zlib.crc32(name.encode()) >> 1


def try_lock(name: str, *keys: int) -> AbstractContextManager[list[int]]:
    """Gives those of the keys whose locks the caller now holds. Never waits."""
    return (_in_postgres if connection.vendor == "postgresql" else _in_this_process)(name, keys)


@contextmanager
def _in_this_process(name: str, keys: Sequence[int]) -> Iterator[list[int]]:
    """On SQLite all the workers are threads of one process."""
    claim = object()
    locked = [key for key in keys if _claims.setdefault((name, key), claim) is claim]
    try:
        yield locked
    finally:
        for key in locked:
            del _claims[name, key]


@contextmanager
def _in_postgres(name: str, keys: Sequence[int]) -> Iterator[list[int]]:
    def each(function: str, keys: Sequence[int]) -> list[int]:
        call = f"{function}(%s, mod(key, 2147483648)::int)"
        sql = f"SELECT key FROM unnest(%s::bigint[]) AS key WHERE {call}"
        with connection.cursor() as cursor:
            cursor.execute(sql, [list(keys), lock_class(name)])
            return [key for (key,) in cursor.fetchall()]

    locked = each("pg_try_advisory_lock", keys)
    try:
        yield locked
    finally:
        if locked:
            # If the connection was lost, the locks went with it.
            with suppress(DatabaseError, InterfaceError):
                each("pg_advisory_unlock", locked)
