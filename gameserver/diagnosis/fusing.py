"""Fusing answered frames into diagnoses."""

from collections import defaultdict

from django.db import transaction

from gameserver.diagnosis.judging import judge_slide
from gameserver.diagnosis.models import Diagnosis
from gameserver.game import handover

_BATCH_FRAMES = 200


def is_owed() -> bool:
    return any(map(handover.any_of, (handover.weighed_frames(), handover.overdue_frames())))


@transaction.atomic
def fuse_batch() -> bool:
    """Fuse the next frames. True if more are waiting.

    The frames are marked in the same transaction as the diagnoses, so a kill loses nothing.
    """
    frames = handover.take_weighed(_BATCH_FRAMES)
    touched = {cell for frame in frames for cell in frame.slide_cells}
    by_slide = defaultdict(list)
    for cell, slide in Diagnosis.objects.filter(cell__in=touched).values_list("cell", "slide"):
        by_slide[slide].append(cell)
    for slide in sorted(by_slide):
        judge_slide(slide, by_slide[slide])
    handover.finish(frames)
    return len(frames) == _BATCH_FRAMES
