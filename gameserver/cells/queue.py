"""The queue of cells wanting votes.

`dealt` counts a cell's places in frames whose votes are still to come, so that a rush of players
does not give it more votes than it needs.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest

from gameserver.accounts.models import Audience, User
from gameserver.cells.models import QueuedCell
from gameserver.sql.bulk import batches, insert_rows, update_rows

REQUEST_FIELDS = ("priority", "wanted", "audience", "is_unsure")
_BATCH = 500


def audiences_of(user: User) -> list[Audience]:
    """The narrowest first. Staff means that of their own clinic."""
    belongs = {
        Audience.STAFF: user.is_clinician,
        Audience.EXPERTS: user.is_expert,
        Audience.CROWD: True,
    }
    return [audience for audience, is_member in belongs.items() if is_member]


def for_audience(audience: str, clinic: int) -> Q:
    return Q(audience=audience) & (Q(clinic=clinic) | ~Q(audience=Audience.STAFF))


def open_to(user: User) -> QuerySet[QueuedCell]:
    """The queued cells that this person is allowed to see."""
    allowed = (for_audience(audience, user.clinic_id or 0) for audience in audiences_of(user))
    return QueuedCell.objects.filter(reduce(or_, allowed))


def request_votes(question: str, clinic: int | None, rows: Iterable[Sequence[Any]]) -> None:
    """Queue a clinic's cells, from rows of (cell id, *`REQUEST_FIELDS`)."""
    fields = ["cell", *REQUEST_FIELDS, "question", "clinic", "dealt"]
    insert_rows(QueuedCell, fields, ((*row, question, clinic, 0) for row in rows))


def change_requests(rows: Iterable[Sequence[Any]]) -> None:
    """Change what is asked for queued cells, from rows of the same kind."""
    update_rows(QueuedCell, REQUEST_FIELDS, rows)


def withdraw(cell_ids: Sequence[int]) -> None:
    for batch in batches(cell_ids, _BATCH):
        QueuedCell.objects.filter(cell__in=batch).delete()


def hold(cell_ids: Collection[int]) -> None:
    if cell_ids:
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {QueuedCell._meta.db_table} SET dealt = dealt + 1 "
                f"WHERE cell_id IN ({', '.join(['%s'] * len(cell_ids))})",
                list(cell_ids),
            )


def release(cell_ids: Iterable[int]) -> None:
    """Undo one `hold` for each time that an id is named."""
    by_count = defaultdict(list)
    for cell, count in Counter(cell_ids).items():
        by_count[count].append(cell)
    for count, cells in by_count.items():
        QueuedCell.objects.filter(cell__in=cells).update(dealt=Greatest(F("dealt") - count, 0))
