"""The queue of cells wanting votes.

`dealt` counts a cell's places in frames whose votes are still to come, so that a rush of players
does not give it more votes than it needs.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest

from gameserver.accounts.models import Audience, User
from gameserver.cells.bulk import update_rows
from gameserver.cells.models import QueuedCell

REQUEST_FIELDS = ("priority", "wanted", "audience", "is_unsure")
_BATCH = 500


def open_to(user: User) -> QuerySet[QueuedCell]:
    """The queued cells that this person is allowed to see."""
    audiences = [Audience.CROWD, Audience.EXPERTS] if user.is_expert else [Audience.CROWD]
    allowed = Q(audience__in=audiences)
    if user.is_clinician:
        allowed |= Q(audience=Audience.STAFF, clinic=user.clinic_id)
    return QueuedCell.objects.filter(allowed)


def request_votes(entries: Sequence[QueuedCell]) -> None:
    QueuedCell.objects.bulk_create(entries, batch_size=_BATCH)


def change_requests(rows: Iterable[tuple[int, int, int, str, bool]]) -> None:
    """Change what is asked for queued cells, from rows of (cell id, *`REQUEST_FIELDS`)."""
    update_rows(QueuedCell, REQUEST_FIELDS, rows)


def withdraw(cell_ids: Sequence[int]) -> None:
    for start in range(0, len(cell_ids), _BATCH):
        QueuedCell.objects.filter(cell__in=cell_ids[start : start + _BATCH]).delete()


def hold(cell_ids: Collection[int]) -> None:
    QueuedCell.objects.filter(cell__in=cell_ids).update(dealt=F("dealt") + 1)


def release(cell_ids: Iterable[int]) -> None:
    """Undo one `hold` for each time that an id is named."""
    by_count = defaultdict(list)
    for cell, count in Counter(cell_ids).items():
        by_count[count].append(cell)
    for count, cells in by_count.items():
        QueuedCell.objects.filter(cell__in=cells).update(dealt=Greatest(F("dealt") - count, 0))
