"""Locks that die with their holder, so that a killed worker blocks nobody."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.db import DatabaseError, InterfaceError, connection

_claims: dict[tuple[str, int], object] = {}


def lock_class(name: str) -> int:
    """What `pg_locks` shows as the `classid` of this name's locks."""
    return zlib.crc32(name.encode()) >> 1


def try_lock(name: str, key: int) -> AbstractContextManager[bool]:
    """Gives whether the caller holds the lock. Never waits."""
    return (_in_postgres if connection.vendor == "postgresql" else _in_this_process)(name, key)


@contextmanager
def _in_this_process(name: str, key: int) -> Iterator[bool]:
    """On SQLite all the workers are threads of one process."""
    claim = object()
    locked = _claims.setdefault((name, key), claim) is claim
    try:
        yield locked
    finally:
        if locked:
            del _claims[name, key]


@contextmanager
def _in_postgres(name: str, key: int) -> Iterator[bool]:
    lock = [lock_class(name), key % 2**31]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", lock)
        (locked,) = cursor.fetchone()
    try:
        yield locked
    finally:
        if locked:
            # If the connection was lost, the lock went with it.
            with suppress(DatabaseError, InterfaceError), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s)", lock)
