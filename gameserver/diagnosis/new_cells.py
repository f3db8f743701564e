"""Taking up a slide's newly cut cells, and having the machine score them."""

from django.db import transaction
from django.utils import timezone

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.cells.actions import erase_cells
from gameserver.diagnosis.models import Diagnosis, Phase, Reading
from gameserver.diagnosis.ranking import FIRST_SIGNED
from gameserver.diagnosis.readings import deadline_from_now, judge_slide
from gameserver.diagnosis.removing import remove_image
from gameserver.diagnosis.screening import take_machine_order
from gameserver.machine import actions as machine_actions
from gameserver.machine.queries import active_models, model_for
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import Image, ReportState, Slide
from gameserver.slides.queries import cells_to_admit


def slides_owed() -> set[int]:
    return {
        *cells_to_admit().values_list("slide", flat=True).distinct(),
        *Image.objects.filter(is_replaced=True).values_list("slide", flat=True),
        *Reading.objects.filter(needs_scores=True).values_list("slide", flat=True),
        *_finished_unranked(),
    }


def _finished_unranked() -> list[int]:
    """Unsigned slides from before the site had a machine. Nothing else looks at them again."""
    trained = active_models().filter(clinic=None, is_drawn=False).values("question")
    if SiteSettings.current().hybrid == Hybrid.OFF:
        return []
    waiting = Reading.objects.filter(rank__lt=FIRST_SIGNED, phase=Phase.FINISHED, scored_with=None)
    unsigned = waiting.filter(slide__report_state=ReportState.UNSIGNED, slide__question__in=trained)
    return list(unsigned.values_list("slide", flat=True))


def admit_and_score(slide_id: int) -> None:
    slide = admit_cells(slide_id)
    is_judged = False
    try:
        if Reading.objects.filter(slide=slide, needs_scores=True).exists():
            _score_and_judge(slide)
            is_judged = True
    finally:
        if not is_judged:
            judge_slide(slide_id)  # People can read the cells even if the machine has failed.


@transaction.atomic
def admit_cells(slide_id: int) -> Slide:
    slide = lock_slide(slide_id)
    for image in slide.images.filter(is_replaced=True):
        remove_image(slide, image)
    new = cells_to_admit().filter(slide=slide)
    created = Diagnosis.objects.bulk_create(
        [Diagnosis(cell_id=cell, slide=slide) for cell in new.values_list("cell", flat=True)],
        batch_size=500,
    )
    if created:
        Reading.objects.filter(slide=slide).update(needs_scores=True)
        # A cell that a reviewer marked is already known, and gives the crowd nothing new to read.
        if new.filter(is_marked=False).exists():
            deadline = deadline_from_now(slide, SiteSettings.current())
            reopened = {"reads_until": deadline, "ending": "", "judged_at": timezone.now()}
            Reading.objects.filter(slide=slide).update(**reopened)
        new.update(is_admitted=True)
    return slide


def _score_and_judge(slide: Slide) -> None:
    is_off = SiteSettings.current().hybrid == Hybrid.OFF
    model = None if is_off else model_for(slide.clinic, slide.question_id)
    cell_ids = list(slide.diagnoses.values_list("cell", flat=True))
    if model:
        machine_actions.score(cell_ids)
    with transaction.atomic():
        if lock_slide(slide.pk).deleted_at:  # Deleted while the machine worked.
            machine_actions.erase(cell_ids)
            erase_cells(cell_ids)
        Reading.objects.filter(slide=slide).update(
            needs_scores=not set(slide.diagnoses.values_list("cell", flat=True)) <= set(cell_ids),
            scored_with=model.pk if model else None,
        )
        # In one transaction, so that no page calls the cells ranked before they are in order.
        take_machine_order(slide.pk)
        judge_slide(slide.pk)
