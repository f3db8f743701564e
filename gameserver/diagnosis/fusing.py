"""Fusing answered frames into diagnoses.

A slide's last few unsure cells take votes for minutes, so a batch of frames touches many slides.
Of a large one only the touched cells are judged at once, and the rest a few seconds later.
"""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.diagnosis.ballots import tally_votes
from gameserver.diagnosis.decisions import decide
from gameserver.diagnosis.models import Diagnosis, Phase, Reading
from gameserver.diagnosis.queueing import update_queue
from gameserver.diagnosis.readings import is_closed, judge_slide
from gameserver.diagnosis.snapshots import snapshot_of, store_changes
from gameserver.game import handover
from gameserver.slides.actions import lock_slide

_BATCH_FRAMES = 200
_FEW_CELLS = 500  # A slide this small takes little longer to judge whole.


def is_owed() -> bool:
    return any(map(handover.any_of, (handover.weighed_frames(), handover.overdue_frames())))


@transaction.atomic
def fuse_batch() -> bool:
    """Fuse the next frames. True if more are waiting.

    The frames are marked in the same transaction as the diagnoses, so a kill loses nothing.
    """
    frames, site = handover.take_weighed(_BATCH_FRAMES), SiteSettings.current()
    touched = {cell for frame in frames for cell in frame.slide_cells}
    by_slide = defaultdict(list)
    for cell, slide in Diagnosis.objects.filter(cell__in=touched).values_list("cell", "slide"):
        by_slide[slide].append(cell)
    for slide, cells in sorted(by_slide.items()):
        lock_slide(slide)
        if not _judge_alone(slide, cells, site):
            judge_slide(slide, cells)
    handover.finish(frames)
    return len(frames) == _BATCH_FRAMES


def slides_to_sum() -> list[int]:
    """Against the order in which a batch locks them, or it would wait behind each in turn."""
    stale = Reading.objects.filter(needs_summing=True).order_by("-slide")
    return list(stale.values_list("slide", flat=True))


def _judge_alone(slide_id: int, cell_ids: Collection[int], site: SiteSettings) -> bool:
    """Judge some cells by their slide's last method and estimate. False if that will not do."""
    being_read = Reading.objects.filter(slide=slide_id, phase=Phase.READING)
    reading = being_read.select_related("slide__clinic", "method__fit").first()
    if reading is None or reading.screening_values or is_closed(reading, site):
        return False
    method, estimate = reading.method, reading.estimate
    # The paper's rule compares each cell's score with all the others.
    if not (method and estimate) or estimate.tasks <= _FEW_CELLS or method.hybrid == Hybrid.PAPER:
        return False
    cells, tallies = snapshot_of(slide_id, cell_ids), tally_votes(reading.slide, cell_ids)
    if cells is None or cells.has_lost_votes(facts := cells.facts_for(method, tallies)):
        return False
    decisions = decide(facts, method, estimate)
    update_queue(reading, cells, facts, decisions)
    store_changes(cells, tallies, decisions, method)
    if not reading.needs_summing:
        being_read.update(needs_summing=True)
    return True
