"""Locks that die with their holder, so that a killed worker blocks nobody."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, InterfaceError, connection


def lock_class(name: str) -> int:
    """What `pg_locks` shows as the `classid` of this name's locks."""
    return zlib.crc32(name.encode()) >> 1


@contextmanager
def try_lock(name: str, key: int) -> Iterator[bool]:
    """Yield whether this process holds the lock. Never waits.

    On SQLite there is one worker for each queue, so there is nobody to exclude.
    """
    if connection.vendor != "postgresql":
        yield True
        return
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
