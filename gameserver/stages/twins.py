"""Keeping one twin for each confirmed parasite of a thin film, and none for anything else."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from gameserver.cells.models import Cell, Tile
from gameserver.cells.queries import tiles_of
from gameserver.consensus import actions as consensus
from gameserver.diagnosis.removing import withdraw_cells
from gameserver.jobs.owed import wake
from gameserver.machine import actions as machine_actions
from gameserver.questions.models import STAGE
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import ReportState, Slide
from gameserver.sql.bulk import batches
from gameserver.stages.models import Parasite
from gameserver.stages.queries import confirmed_cells

# A slide that was signed before its parasites had twins is not put to players again unasked.
_LATELY = timedelta(days=1)
_BATCH = 500


def follow(slide: Slide) -> None:
    """Call this after a change to a slide's reviews or images, while holding its lock.

    What must be erased goes at once. New twins are left to a worker, so that no review waits.
    """
    _prune(slide)
    wake("stages.catch_up", slide.pk)


def slides_owed() -> set[int]:
    is_recent = Q(cell__labels__created_at__gt=timezone.now() - _LATELY)
    new = confirmed_cells().filter(cell__parasite=None)
    wanted = new.filter(~Q(slide__report_state=ReportState.SIGNED) | is_recent)
    return {
        slide
        for rows in (wanted, _lapsed(), _moved())
        for slide in rows.values_list("slide", flat=True).distinct()
    }


@transaction.atomic
def catch_up(slide_id: int) -> None:
    slide = lock_slide(slide_id)
    _prune(slide)
    new = confirmed_cells().filter(slide=slide, cell__parasite=None).select_related("cell")
    for batch in batches(new.order_by("pk"), _BATCH):
        tiles = tiles_of([place.pk for place in batch])
        twins = [_twin_of(place.cell) for place in batch]
        consensus.ask(STAGE, twins, [tiles[place.pk] for place in batch])
        Parasite.objects.bulk_create(
            Parasite(cell=place.cell, twin=twin, slide=slide, copied_from=place.image_id)
            for place, twin in zip(batch, twins, strict=True)
        )
        wake("stages.propose", slide.clinic_id)


def _twin_of(cell: Cell) -> Cell:
    return Cell(
        clinic_id=cell.clinic_id, is_drawn=cell.is_drawn, donor=cell.donor, stain=cell.stain
    )


def _lapsed() -> QuerySet[Parasite]:
    """Its confirmation was taken back, or its cell has left the slide."""
    return Parasite.objects.filter(~Q(cell__reference=True) | Q(cell__place=None))


def _moved() -> QuerySet[Parasite]:
    """Its image was removed, and another that shows the same cell has taken it over."""
    placed = Parasite.objects.filter(cell__place__isnull=False)
    return placed.exclude(copied_from=F("cell__place__image"))


def _prune(slide: Slide) -> None:
    for batch in batches(_lapsed().filter(slide=slide).values_list("twin", flat=True), _BATCH):
        _erase(batch)
    rows = _moved().filter(slide=slide).values_list("cell", "twin", "cell__place__image")
    for cell, twin, image in rows:
        Tile.objects.filter(cell=twin).update(jpeg=tiles_of([cell])[cell], piece=b"")
        machine_actions.erase([twin])
        Parasite.objects.filter(pk=cell).update(copied_from=image, proposal=None, proposed_from="")


def _erase(twins: Collection[int]) -> None:
    withdraw_cells(twins)
    Parasite.objects.filter(twin__in=twins).delete()
    consensus.drop(STAGE, twins)
    machine_actions.erase(twins)  # Again, now that no worker can store them: the tiles are gone.
