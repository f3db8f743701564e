"""The queue of cells wanting votes.

`dealt` counts a cell's places in frames whose votes are still to come, so that a rush of players
does not give it more votes than it needs.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from gameserver.accounts.models import Audience, User
from gameserver.cells.models import QueuedCell
from gameserver.sql.bulk import insert_rows, update_rows
from gameserver.sql.statements import Statement

REQUEST_FIELDS = ("priority", "wanted", "audience", "is_unsure")

CAN_WAIT = 2**55
"""The priorities below this are those of patients' slides that have no result yet."""


def audiences_of(user: User) -> list[Audience]:
    """The narrowest first. Staff means that of their own clinic."""
    belongs = {
        Audience.STAFF: user.is_clinician,
        Audience.EXPERTS: user.is_expert,
        Audience.CROWD: True,
    }
    return [audience for audience, is_member in belongs.items() if is_member]


def open_to(user: User) -> QuerySet[QueuedCell]:
    """The queued cells that this person is allowed to see."""
    is_allowed = Q(clinic=user.clinic_id or 0) | ~Q(audience=Audience.STAFF)
    return QueuedCell.objects.filter(is_allowed, audience__in=audiences_of(user))


def request_votes(question: str, clinic: int | None, rows: Iterable[Sequence[Any]]) -> None:
    """Queue a clinic's cells, from rows of (cell id, *`REQUEST_FIELDS`)."""
    fields = ["cell", *REQUEST_FIELDS, "question", "clinic", "dealt"]
    insert_rows(QueuedCell, fields, ((*row, question, clinic, 0) for row in rows))


def change_requests(rows: Iterable[Sequence[Any]]) -> None:
    """Change what is asked for queued cells, from rows of the same kind."""
    update_rows(QueuedCell, REQUEST_FIELDS, rows)


def withdraw(cell_ids: Collection[int]) -> None:
    if cell_ids:
        _delete(cells=cell_ids)


def hold(cell_ids: Collection[int]) -> None:
    """Add one to these cells' `dealt`, though they were not claimed: they came with a neighbour."""
    _raise_dealt(cells=cell_ids)


def release(cell_ids: Iterable[int]) -> None:
    """Take one from a cell's `dealt` for each time that it is named."""
    by_count = defaultdict(list)
    for cell, count in Counter(cell_ids).items():
        by_count[count].append(cell)
    for count, cells in by_count.items():
        _lessen_dealt(cells=cells, count=count)


_delete = Statement("DELETE FROM cells_queuedcell WHERE cell_id IN :cells")
# A row that someone else has locked is passed over, which at worst gets its cell one more vote.
_raise_dealt = Statement("""
    UPDATE cells_queuedcell SET dealt = dealt + 1 WHERE cell_id IN (
        SELECT cell_id FROM cells_queuedcell WHERE cell_id IN :cells FOR UPDATE SKIP LOCKED
    )""")
_lessen_dealt = Statement("""
    UPDATE cells_queuedcell SET dealt = CASE WHEN dealt > :count THEN dealt - :count ELSE 0 END
    WHERE cell_id IN :cells""")
