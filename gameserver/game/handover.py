"""Frames on their way to fusion, which takes them from here."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from gameserver.cells import queue
from gameserver.game.models import Frame, Mode, Player, Stage
from gameserver.jobs.owed import wake

_REOPEN_WITHIN = timedelta(days=30)  # A slide older than this has long been acted on.


def weighed_frames() -> QuerySet[Frame]:
    return Frame.objects.filter(stage=Stage.WEIGHED)


def overdue_frames() -> QuerySet[Frame]:
    return Frame.objects.filter(stage=Stage.OPEN, expires_at__lte=timezone.now())


def take_weighed(limit: int) -> list[Frame]:
    """The frames that fusion owes, locked. Call `finish` in the same transaction."""
    frames = weighed_frames().order_by("pk").only("layout", "holds_cells")
    return list(frames.select_for_update(no_key=True)[:limit])


def finish(frames: Sequence[Frame], stage: Stage = Stage.DONE) -> None:
    """Move locked frames on, and give up their places in the queue."""
    queue.release(cell for frame in frames if frame.holds_cells for cell in frame.slide_cells)
    Frame.objects.filter(pk__in=[frame.pk for frame in frames]).update(
        stage=stage, holds_cells=False
    )


@transaction.atomic
def expire_frames() -> None:
    finish(list(overdue_frames().select_for_update(no_key=True, skip_locked=True)), Stage.EXPIRED)


def fuse_again(player: Player, *, all_time: bool = False) -> None:
    """Have the cells of a player's frames judged anew, because their votes now count otherwise."""
    frames = player.frames.filter(stage=Stage.DONE, mode=Mode.PLAY)
    if not all_time:
        frames = frames.filter(answered_at__gt=timezone.now() - _REOPEN_WITHIN)
    frames.update(stage=Stage.WEIGHED)
    wake("diagnosis.fuse")
