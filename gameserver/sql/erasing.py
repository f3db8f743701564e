"""Getting deleted rows out of SQLite's files.

`secure_delete` overwrites a deleted row, but only in a new copy of its page. The old copies stay
in the database file and in the write-ahead log until the log is written back and cut to nothing.
"""

import sqlite3
from contextlib import closing

from django.db import connection, transaction

_PATIENCE_SECONDS = 0.25  # Writers wait as long, if a backup or an export is reading the log.


def erase_on_commit() -> None:
    """Call this inside a transaction that deletes pixels or what could name a person."""
    transaction.on_commit(empty_log, robust=True)


def empty_log() -> None:
    """Gives up if a reader still needs the log. A chore calls it again every few seconds."""
    if connection.vendor != "sqlite":
        return
    path = connection.settings_dict["NAME"]
    # A connection of its own, because Django's would wait 30 s for that reader.
    with connection.wrap_database_errors, closing(sqlite3.connect(path, _PATIENCE_SECONDS)) as own:
        own.execute("PRAGMA wal_checkpoint(TRUNCATE)")
