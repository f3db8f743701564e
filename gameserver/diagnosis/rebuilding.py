"""Recomputing everything that is derived, from the votes, labels and reviews."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Subquery

from gameserver.cells.models import Cell, QueuedCell, ReferenceLabel
from gameserver.consensus.judging import begin_recount, recount_some
from gameserver.consensus.models import Pile
from gameserver.diagnosis.models import Diagnosis, Reading
from gameserver.diagnosis.readings import judge_slide
from gameserver.diagnosis.screening import take_machine_order
from gameserver.game import rebuilding as game
from gameserver.game.handover import held_cells
from gameserver.questions.models import MOST_CLASSES
from gameserver.slides.models import Slide, SlideCell
from gameserver.sql.bulk import update_rows

Progress = Callable[[list[int], str], Iterable[int]]


def rebuild(progress: Progress) -> dict[str, Any]:
    """Safe on a running site. Returns how many of each thing were recomputed."""
    _restore_references()
    players = game.rebuild_players(progress)
    slides = list(Slide.objects.filter(deleted_at=None).order_by("pk").values_list("pk", flat=True))
    for slide in progress(slides, "slides"):
        _restore_rows(Slide.objects.get(pk=slide))
        judge_slide(slide, recount=None)
    for pile in Pile.objects.all():
        begin_recount(pile)
        while recount_some(pile):
            pass
    _restore_holds()
    return {"players": players, "slides": len(slides), "cells": Diagnosis.objects.count()}


def _restore_references() -> None:
    latest = ReferenceLabel.objects.filter(cell=OuterRef("pk")).order_by("-pk").values("label")
    labelled = Cell.objects.filter(pk__in=ReferenceLabel.objects.values("cell"))
    labelled = labelled.alias(latest=Subquery(latest[:1]))
    # Writing a row that is right could put an older label over a review that is being made.
    for label in (*range(MOST_CLASSES), None):
        labelled.filter(latest=label).exclude(reference=label).update(reference=label)


def _restore_rows(slide: Slide) -> None:
    Reading.objects.get_or_create(slide=slide, defaults={"clinic_id": slide.clinic_id})
    missing = SlideCell.objects.filter(slide=slide, is_admitted=True, cell__diagnosis=None)
    if Diagnosis.objects.bulk_create(
        Diagnosis(cell_id=cell, slide=slide) for cell in missing.values_list("cell", flat=True)
    ):
        take_machine_order(slide.pk)


@transaction.atomic
def _restore_holds() -> None:
    queued = list(QueuedCell.objects.select_for_update().values_list("cell", flat=True))
    held = held_cells()
    update_rows(QueuedCell, ["dealt"], ((cell, held[cell]) for cell in queued))
