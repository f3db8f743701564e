"""A person's review of cells, and their corrections to a slide's details."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.diagnosis import actions as diagnosis
from gameserver.refusal import Refused
from gameserver.reports import sharing
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Image, Slide
from gameserver.slides.queries import cell_at
from vision.errors import Unusable


@transaction.atomic
def review_cells(actor: User, slide: Slide, labels: Mapping[int, bool | None]) -> None:
    """Record which cells are infected; None takes a review back. A repeat adds nothing."""
    lock_live_slide(slide.pk)
    before = dict(slide.diagnoses.filter(cell__in=labels).values_list("cell", "cell__reference"))
    if unknown := labels.keys() - before.keys():
        message = _("Cell %(cell)s is not on this slide.") % {"cell": min(unknown)}
        raise Refused(message, "unknown_cell")
    if changed := {cell: label for cell, label in labels.items() if label != before[cell]}:
        sharing.take_back(cell__in=changed)
        diagnosis.review_cells(actor, slide, changed)


def mark_parasite(actor: User, field: Image, x: float, y: float) -> int:
    """Confirm the cell at a point, cutting it out first if the cutter missed it. Returns its id."""
    if not (0 <= x <= field.width and 0 <= y <= field.height):
        raise Refused(_("The marked point is outside the field."), "outside_field")
    # A cell counts once however many parasites it holds, and however often it is marked.
    if cell := cell_at(field, x, y):
        review_cells(actor, field.slide, {cell: True})
        return cell
    try:
        return diagnosis.mark_parasite(actor, field, x, y)
    except Unusable as error:
        raise Refused(error, "unusable_mark") from error


@transaction.atomic
def edit_slide(actor: User, slide: Slide, **details: Any) -> None:
    slide = lock_live_slide(slide.pk)
    if changed := {name: value for name, value in details.items() if getattr(slide, name) != value}:
        diagnosis.edit_slide(actor, slide, **changed)
