"""Taking cells and images off a slide. Callers hold its lock, and judge it afterwards."""

from collections.abc import Collection, Iterable

from gameserver.cells.actions import erase_cells
from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.models import Diagnosis, Reading
from gameserver.jobs.owed import wake
from gameserver.machine import actions as machine_actions
from gameserver.slides import actions as slide_actions
from gameserver.slides.counting import hand_over
from gameserver.slides.models import Image, ReportState, Slide, SlideCell

_SUMMARY = (
    *("ending", "verdict", "estimate_values", "cell_counts"),
    *("votes", "votes_wanted", "confirmed", "cells_seen"),
    *("screening_values", "is_screened", "planned_at"),
)


def remove_image(slide: Slide, image: Image) -> None:
    """Erase its pixels, and the cells that no other image shows."""
    if moved := hand_over(slide, image):
        machine_actions.erase(moved)  # They have new tiles.
        Reading.objects.filter(slide=slide).update(needs_scores=True)
    remove_cells(slide, list(image.cells.values_list("cell", flat=True)))
    slide_actions.forget_upload(image)
    slide_actions.discard_images(Image.objects.filter(pk=image.pk))
    wake("slides.cut", slide.pk)
    wake("diagnosis.admit", slide.pk)


def remove_cells(slide: Slide, cell_ids: Collection[int]) -> None:
    """Erase the cells. Their empty rows stay, because votes and reviews still point to them."""
    if not cell_ids:
        return
    withdraw_cells(cell_ids)
    erase_cells(cell_ids)
    Diagnosis.objects.filter(cell__in=cell_ids).delete()
    SlideCell.objects.filter(cell__in=cell_ids).delete()
    reading = Reading.objects.filter(slide=slide)
    if not slide.diagnoses.exists():  # Judging would find no cells to sum up anew.
        blank = Reading()
        reading.update(**{name: getattr(blank, name) for name in _SUMMARY})
    # The number of cells is part of what a report states.
    reading.exclude(slide__report_state=ReportState.UNSIGNED).update(has_news=True)


def withdraw_cells(cell_ids: Iterable[int]) -> None:
    """Take cells that are about to be erased from the library and the machine."""
    lent = Cell.objects.filter(pk__in=cell_ids).exclude(pool=Pool.NONE)
    if retired := dict.fromkeys(lent.values_list("pk", flat=True), Pool.RETIRED):
        assign_pools(retired)
    machine_actions.erase(cell_ids)
