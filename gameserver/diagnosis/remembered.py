"""The cells of the slides that this process has lately judged whole.

A slide is summed up every few seconds while it is read, and most of its cells have not changed in
that time. So only those that have been written to are read again. Whatever else changes a slide
ends by judging it, which spoils the copy here. A slide never finishes on the word of a copy.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.snapshots import Snapshot, snapshot_of

_MOST_SLIDES = 64  # About half a megabyte each.
_LIFE_SECONDS = 60


class _Copy(NamedTuple):
    mark: tuple[object, ...]
    cells: Snapshot
    written: Collection[int]


_copies: dict[int, _Copy] = {}


def remember(reading: Reading, cells: Snapshot, written: Collection[int]) -> None:
    """Keep `cells` as they were before a judging. `recall` rereads the `written` ones."""
    _copies[reading.pk] = _Copy(_mark(reading), cells, written)
    for oldest in list(_copies)[:-_MOST_SLIDES]:
        _copies.pop(oldest, None)


def recall(reading: Reading) -> Snapshot | None:
    """The slide's current cells, or None with no usable copy. The caller holds the slide's lock."""
    copy = _copies.pop(reading.pk, None)
    if copy is None or copy.mark != _mark(reading):
        return None
    newer = snapshot_of(reading.pk, {*copy.written, *reading.recounted})
    return copy.cells.with_cells_of(newer) if newer else copy.cells


def _mark(reading: Reading) -> tuple[object, ...]:
    age = (time.monotonic() + reading.pk) // _LIFE_SECONDS  # Slides take turns to be read afresh.
    return reading.judged_at, reading.check_at, reading.planned_at, age
