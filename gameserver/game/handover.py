"""Votes on their way to fusion, sorted by slide, and the labels that come back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet, Value
from django.utils import timezone

from gameserver.cells import queue
from gameserver.game.models import Frame, Handover, Mode, Player, Recount, SetAside, Skill, Stage
from gameserver.sql.bulk import batches, insert_rows, update_rows
from gameserver.sql.statements import Select, Statement

FRAME_LIFETIME = timedelta(minutes=10)
_REOPEN_WITHIN = timedelta(days=30)  # A slide older than this has long been acted on.
_BATCH = 500
FIELDS = ("player", "question", "layout", "holds_cells", "answered_at")
"""What `hand_over` reads of a frame."""


def players_at(stage: Stage) -> list[int]:
    """The player of each frame at this stage, the oldest frame's first."""
    return [player for (player,) in _players_at(stage=stage)]


def slides_owed(*, is_live: bool) -> list[int]:
    """The slide of each handover, the oldest first."""
    return [slide for _, slide in sorted(_handovers(is_live=is_live))]


def piles_owed() -> list[int]:
    """The pile of each handover, by its id."""
    return [-batch for (batch,) in _piles()]


def hand_over(frames: Sequence[Frame], *, is_live: bool) -> None:
    """Owe the frames' cells to their slides' fusion, with their places in the queue."""
    read = [(cell, frame) for frame in frames for cell in frame.slide_cells]
    slide_of, votes = dict(_batches_of(cells={cell for cell, _ in read})), defaultdict(list)
    for cell, frame in read:
        votes[slide_of[cell] or 0].append((cell, frame))
    rows = (
        (
            slide,
            is_live,
            [cell for cell, _ in own],
            [cell for cell, frame in own if frame.holds_cells],
            min(frame.answered_at for _, frame in own if frame.answered_at),
        )
        for slide, own in votes.items()
    )
    insert_rows(Handover, ["batch", "is_live", "cells", "held", "answered_at"], rows)
    _move_on(frames, Stage.DONE)


@transaction.atomic
def hand_over_again(player_ids: Collection[int]) -> None:
    """Some of the frames that `fuse_again` named. The newest first: their slides are still open."""
    frames = Frame.objects.filter(player__in=player_ids, stage=Stage.WEIGHED).order_by("-pk")
    locked = frames.only(*FIELDS).select_for_update(no_key=True, skip_locked=True)
    hand_over(list(locked[:_BATCH]), is_live=False)


@contextmanager
def taking(batch_ids: Collection[int], *, is_live: bool) -> Iterator[dict[int, set[int]]]:
    """Gives the cells to recount in each batch. The caller must be alone in taking them.

    They stop being owed in the same transaction as they are counted, so a kill loses nothing.
    """
    with transaction.atomic():
        taken, cells = _handovers_of(slides=batch_ids, is_live=is_live), defaultdict(set)
        for each in taken:
            cells[each.batch].update(each.cells)
        cells.pop(0, None)  # These belong to no slide.
        yield cells
        queue.release(cell for each in taken for cell in each.held)
        _delete_handovers(ids=[each.pk for each in taken])


def held_cells() -> Counter[int]:
    """What the queue's `dealt` should be. One query, since a hold moves from table to table."""
    in_frames = Frame.objects.filter(holds_cells=True).values_list("layout", Value(True))
    rows = in_frames.union(Handover.objects.values_list("held", Value(False)), all=True)
    return Counter(
        cell
        for stored, is_layout in rows
        for cell in (Frame(layout=stored).slide_cells if is_layout else stored)
    )


def overdue_frames() -> QuerySet[Frame]:
    """Those dealt before the clock was set back too, which would hold their cells for that long."""
    now = timezone.now()
    is_overdue = Q(expires_at__lte=now) | Q(expires_at__gt=now + 2 * FRAME_LIFETIME, mode=Mode.PLAY)
    frames = Frame.objects.filter(is_overdue, stage=Stage.OPEN, expires_at__isnull=False)
    return frames.order_by("expires_at")  # So they are read from an index.


@transaction.atomic
def expire_frames() -> None:
    _expire(list(overdue_frames().select_for_update(no_key=True, skip_locked=True)))


def release_open_frames(player: Player) -> None:
    """Give back the cells of a player who will not be answering."""
    held = player.frames.filter(stage=Stage.OPEN, mode=Mode.PLAY)
    _expire(list(held.select_for_update(no_key=True)))


def fuse_again(whose: Player | Skill, *, all_time: bool = False) -> None:
    """Have the cells of a player's frames judged anew, because their votes now count otherwise."""
    # A frame that is being handed over is waited for, since it may be fused by the old weights.
    frames = whose.frames.filter(stage__in=[Stage.WEIGHED, Stage.DONE], mode=Mode.PLAY)
    if not all_time:
        frames = frames.filter(answered_at__gt=timezone.now() - _REOPEN_WITHIN)
    for batch in batches(_lock(frames), _BATCH):
        Frame.objects.filter(pk__in=batch).update(stage=Stage.WEIGHED)


def set_aside(frames: QuerySet[Frame], reason: SetAside) -> None:
    """Stop answered frames from counting, and have their cells and scores worked out anew."""
    for batch in batches(_lock(frames.filter(set_aside__lt=reason)), _BATCH):
        Frame.objects.filter(pk__in=batch).update(set_aside=reason)
        Frame.objects.filter(pk__in=batch, stage=Stage.DONE).update(stage=Stage.WEIGHED)
        score_later(batch)


def score_later(frame_ids: Collection[int]) -> None:
    """Nothing is woken: the sweep gathers a few seconds of the whole site into one batch."""
    insert_rows(Recount, ["frames", "cells"], ((ids, []) for ids in batches(frame_ids, _BATCH)))


def labels_changed(cell_ids: Collection[int]) -> None:
    """Say that these slide cells' settled or reference labels have moved, so that they pay."""
    insert_rows(Recount, ["frames", "cells"], (([], ids) for ids in batches(cell_ids, _BATCH)))


def _lock(frames: QuerySet[Frame]) -> list[int]:
    return list(frames.order_by("pk").select_for_update(no_key=True).values_list("pk", flat=True))


def _expire(frames: Sequence[Frame]) -> None:
    queue.release(cell for frame in frames if frame.holds_cells for cell in frame.slide_cells)
    _move_on(frames, Stage.EXPIRED)


def _move_on(frames: Sequence[Frame], stage: Stage) -> None:
    update_rows(Frame, ["stage", "holds_cells"], ((frame.pk, stage, False) for frame in frames))


_players_at = Statement("SELECT player_id FROM game_frame WHERE stage = :stage ORDER BY expires_at")
_batches_of = Statement("SELECT id, batch FROM cells_cell WHERE id IN :cells")
_handovers = Statement(
    "SELECT id, batch FROM game_handover WHERE is_live = :is_live AND batch >= 0"
)
_piles = Statement("SELECT batch FROM game_handover WHERE is_live IN (TRUE, FALSE) AND batch < 0")
_handovers_of = Select(Handover, "WHERE is_live = :is_live AND batch IN :slides")
_delete_handovers = Statement("DELETE FROM game_handover WHERE id IN :ids")
