"""The order in which a reviewer screens a slide: the machine's, then as their reviews correct it.

The estimate depends on how far down that order the reviewer has come. So the order is stored, and
no later model or vote moves a cell that has been reviewed.
"""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery

from fusion.screening import Record, sample
from gameserver.cells.models import Cell
from gameserver.diagnosis.models import Diagnosis, Reading, Status
from gameserver.machine.evidence import stored_features
from gameserver.questions.subjects import subject_of
from gameserver.slides.actions import lock_slide
from gameserver.sql.bulk import update_rows
from vision.reranking import RANKED_AGAIN, reranked

PAGE = 24
_EARLIER_SLIDES = 30


def history_of(reading: Reading) -> list[Record]:
    """Where the parasites of the clinic's latest screened slides lay in their rankings.

    Only earlier slides count, so that a later one cannot change a result.
    """
    earlier = Reading.objects.filter(
        clinic=reading.clinic_id,
        slide__question=reading.slide.question_id,
        slide__lt=reading.slide_id,
        confirmed__gt=0,
        screening_values__isnull=False,
    )
    latest = earlier.order_by("-slide").only("screening_values")[:_EARLIER_SLIDES]
    return [found.record for each in latest if (found := each.screening)]


def awaits_ranking(reading: Reading) -> bool:
    """Whether the machine has yet to score some of the cells for the first time."""
    return reading.needs_scores and _cut_cells(reading.slide_id).filter(ranking=None).exists()


def take_machine_order(slide_id: int) -> None:
    """Rank by the latest scores, unless a review of the same cells is under way."""
    cells = _cut_cells(slide_id)
    has_new_cells = cells.filter(ranking=None, cell__machine_evidence__isnull=False).exists()
    if has_new_cells or not cells.filter(cell__reference__isnull=False).exists():
        score = Cell.objects.filter(pk=OuterRef("cell")).values("machine_evidence")
        cells.update(ranking=Subquery(score), sample=0)
        Reading.objects.filter(slide=slide_id).update(planned_at=0)


@transaction.atomic
def plan_next_page(slide_id: int) -> None:
    """Once a page has been checked, choose the next."""
    reach = subject_of(lock_slide(slide_id).question_id).typical_reach
    reading = Reading.objects.filter(slide=slide_id).first()
    found = reading and reading.screening
    if not (reading and found) or found.checked < reading.planned_at + PAGE:
        return
    reading.planned_at = found.checked
    reading.save(update_fields=["planned_at"])
    rows = np.array(list(_ranked_cells(reading.slide_id)), dtype=float)
    by_rank = np.lexsort([rows[:, 0], -rows[:, 1]])
    ids, ranking, suspicion, samples, reviews, scores = rows[by_rank].T
    ids = ids.astype(np.int64)

    if samples[np.isnan(reviews)].any():
        return  # The last sample is still to be checked.
    if not found.is_enough:
        history = history_of(reading)
        chosen = sample(
            ranking, reviews, PAGE, sampled=samples, history=history, typical_reach=reach
        )
        if len(chosen):
            page = Diagnosis.objects.filter(cell__in=ids[chosen].tolist())
            page.update(sample=int(samples.max()) + 1)
            return
    # A sample speaks for the cells ranked around it, so these then keep their places.
    top = slice(0 if samples.any() else RANKED_AGAIN)
    features = stored_features(ids[top].tolist())
    if not features or len(features) < len(ids[top]):
        return
    order = reranked(scores[top], np.array([features[cell] for cell in ids[top]]), reviews[top])
    # The cells trade their places in the ranking. One that players' votes put first stays first.
    suspicion = np.where((suspicion == ranking)[order], ranking[top], suspicion[order])
    moves = zip(ids[order].tolist(), ranking[top].tolist(), suspicion.tolist(), strict=True)
    update_rows(Diagnosis, ["ranking", "suspicion"], moves)


def _ranked_cells(slide: int) -> QuerySet[Diagnosis, tuple[Any, ...]]:
    cells = Diagnosis.objects.filter(slide=slide, ranking__isnull=False)
    return cells.exclude(status=Status.REJECTED).values_list(
        "cell", "ranking", "suspicion", "sample", "cell__reference", "cell__machine_evidence"
    )


def _cut_cells(slide_id: int) -> QuerySet[Diagnosis]:
    return Diagnosis.objects.filter(slide=slide_id, cell__place__is_marked=False)
