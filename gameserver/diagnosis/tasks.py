from collections.abc import Iterable
from functools import partial

from django.db.models import QuerySet
from django.utils import timezone

from gameserver.diagnosis import finds, new_cells
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.readings import (
    is_huge,
    judge_huge_slide,
    judge_in_transaction,
    judge_slide,
)
from gameserver.game import handover
from gameserver.game.hunt.finds import patches_owed
from gameserver.jobs.owed import owed_in_turns, owed_task


@owed_task("diagnosis.admit", queue="vision", owed=new_cells.slides_owed)
def admit(slide_id: int) -> None:
    new_cells.admit_and_score(slide_id)


@owed_task(
    "diagnosis.place_finds",
    queue="vision",
    owed=lambda: patches_owed().values_list("pk", flat=True),
    sweep_seconds=10,
)
def place_finds(patch_id: int) -> None:
    finds.place_finds(patch_id)


@owed_in_turns(
    "diagnosis.fuse",
    owed=partial(handover.slides_owed, is_live=True),
    together=8,
)
def fuse(slide_ids: list[int]) -> None:
    _fuse(slide_ids, is_live=True)


# A player's collapse can touch every slide of a month, which must not hold up new votes.
@owed_in_turns(
    "diagnosis.fuse_again", owed=partial(handover.slides_owed, is_live=False), rests_after=0.25
)
def fuse_again(slide_ids: list[int]) -> None:
    _fuse(slide_ids, is_live=False)


def _fuse(slide_ids: list[int], *, is_live: bool) -> None:
    with handover.taking(slide_ids, is_live=is_live) as touched:
        for slide_id, cells in sorted(touched.items()):  # In one order, against deadlocks.
            judge_in_transaction(slide_id, cells, sum_later=True)


def _to_sum() -> QuerySet[Reading]:
    return Reading.objects.filter(needs_summing=True).order_by("judged_at")


@owed_in_turns(
    "diagnosis.sum_up",
    owed=lambda: _to_sum().values_list("slide", flat=True),
    sweep_seconds=3,
    rests_after=3,
)
def sum_up(slide_ids: list[int]) -> None:
    for reading in _to_sum().filter(slide__in=slide_ids).only("cell_counts"):
        if is_huge(reading):
            judge_huge_slide(reading.slide_id)
        else:
            judge_slide(reading.slide_id, may_recall=True)


def _slides_to_check() -> Iterable[int]:
    return Reading.objects.filter(check_at__lte=timezone.now()).values_list("slide", flat=True)


@owed_task("diagnosis.check", queue="fusion", owed=_slides_to_check)
def check(slide_id: int) -> None:
    if slide_id in _slides_to_check():
        judge_slide(slide_id)
