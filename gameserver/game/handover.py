"""Frames on their way to fusion, which takes them from here, and the labels that come back."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from gameserver.cells import queue
from gameserver.game.models import Frame, Mode, Player, Recount, SetAside, Stage
from gameserver.jobs.owed import wake
from gameserver.sql.bulk import batches

FRAME_LIFETIME = timedelta(minutes=10)
_REOPEN_WITHIN = timedelta(days=30)  # A slide older than this has long been acted on.
_BATCH = 500


def frames_at(stage: Stage) -> QuerySet[Frame]:
    """Oldest first. In this order they are read from an index, however many others there are."""
    return Frame.objects.filter(stage=stage).order_by("expires_at")


def weighed_frames() -> QuerySet[Frame]:
    return frames_at(Stage.WEIGHED)


def overdue_frames() -> QuerySet[Frame]:
    """Those dealt before the clock was set back too, which would hold their cells for that long."""
    now = timezone.now()
    is_overdue = Q(expires_at__lte=now) | Q(expires_at__gt=now + 2 * FRAME_LIFETIME, mode=Mode.PLAY)
    return frames_at(Stage.OPEN).filter(is_overdue, expires_at__isnull=False)


def any_of(frames: QuerySet[Frame]) -> bool:
    """`exists` would drop the order, and PostgreSQL might then look through the whole table."""
    return frames.values_list("pk").first() is not None


def take_weighed(limit: int) -> list[Frame]:
    """The frames that fusion owes, locked. Call `finish` in the same transaction."""
    frames = weighed_frames().only("layout", "holds_cells")
    return list(frames.select_for_update(no_key=True, skip_locked=True)[:limit])


def finish(frames: Sequence[Frame], stage: Stage = Stage.DONE) -> None:
    """Move locked frames on, and give up their places in the queue."""
    queue.release(cell for frame in frames if frame.holds_cells for cell in frame.slide_cells)
    Frame.objects.filter(pk__in=[frame.pk for frame in frames]).update(
        stage=stage, holds_cells=False
    )


@transaction.atomic
def expire_frames() -> None:
    finish(list(overdue_frames().select_for_update(no_key=True, skip_locked=True)), Stage.EXPIRED)


def release_open_frames(player: Player) -> None:
    """Give back the cells of a player who will not be answering."""
    held = player.frames.filter(stage=Stage.OPEN, mode=Mode.PLAY)
    finish(list(held.select_for_update(no_key=True)), Stage.EXPIRED)


def fuse_again(player: Player, *, all_time: bool = False) -> None:
    """Have the cells of a player's frames judged anew, because their votes now count otherwise."""
    # A frame that is being fused at this moment is waited for, since that uses the old weights.
    frames = player.frames.filter(stage__in=[Stage.WEIGHED, Stage.DONE], mode=Mode.PLAY)
    if not all_time:
        frames = frames.filter(answered_at__gt=timezone.now() - _REOPEN_WITHIN)
    for batch in batches(_lock(frames), _BATCH):
        Frame.objects.filter(pk__in=batch).update(stage=Stage.WEIGHED)
    wake("diagnosis.fuse")


def set_aside(frames: QuerySet[Frame], reason: SetAside) -> None:
    """Stop answered frames from counting, and have their cells and scores worked out anew."""
    for batch in batches(_lock(frames.filter(set_aside__lt=reason)), _BATCH):
        Frame.objects.filter(pk__in=batch).update(set_aside=reason)
        Frame.objects.filter(pk__in=batch, stage=Stage.DONE).update(stage=Stage.WEIGHED)
        score_later(batch)
        wake("diagnosis.fuse")


def score_later(frame_ids: Collection[int]) -> None:
    """Nothing is woken: the sweep gathers a few seconds of the whole site into one batch."""
    for batch in batches(frame_ids, _BATCH):
        Recount.objects.create(frames=batch)


def labels_changed(cell_ids: Collection[int]) -> None:
    """Say that these slide cells' settled or reference labels have moved, so that they pay."""
    for batch in batches(cell_ids, _BATCH):
        Recount.objects.create(cells=batch)


def _lock(frames: QuerySet[Frame]) -> list[int]:
    return list(frames.order_by("pk").select_for_update(no_key=True).values_list("pk", flat=True))
