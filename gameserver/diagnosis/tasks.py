from collections.abc import Iterable

from django.utils import timezone

from gameserver.diagnosis import fusing, new_cells
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.readings import judge_slide
from gameserver.game.handover import expire_frames
from gameserver.jobs.owed import SITE, owed_task, wake


@owed_task("diagnosis.admit", queue="vision", owed=new_cells.slides_owed)
def admit(slide_id: int) -> None:
    new_cells.admit_and_score(slide_id)


@owed_task(
    "diagnosis.fuse",
    queue="fusion",
    owed=lambda: [SITE] if fusing.is_owed() else [],
    gather_seconds=1,  # A slide costs about the same after one frame or a hundred.
)
def fuse(_: int) -> None:
    expire_frames()
    if fusing.fuse_batch():
        wake("diagnosis.fuse")


# One task for all, so that they take one of the worker's threads and leave the rest to votes.
@owed_task(
    "diagnosis.sum_up",
    queue="fusion",
    owed=lambda: [SITE] if fusing.slides_to_sum() else [],
    sweep_seconds=4,
)
def sum_up(_: int) -> None:
    for slide_id in fusing.slides_to_sum():
        judge_slide(slide_id)


def _slides_to_check() -> Iterable[int]:
    return Reading.objects.filter(check_at__lte=timezone.now()).values_list("slide", flat=True)


@owed_task("diagnosis.check", queue="fusion", owed=_slides_to_check)
def check(slide_id: int) -> None:
    if slide_id in _slides_to_check():
        judge_slide(slide_id)
