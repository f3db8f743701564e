"""From a reviewer's tap on a field to the cell that they mean."""

from statistics import median
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.jobs.child_process import run_apart
from gameserver.questions.subjects import subject_of
from gameserver.refusal import Refused
from gameserver.slides import counting
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.ground import Ground, Point
from gameserver.slides.models import Image
from gameserver.slides.queries import white_cells
from vision.errors import Unusable
from vision.extraction import FoundCell

# In radii from a counted cell's centre.
_NEAR_RING = 1.6  # A finger that lands this near on bare glass meant the cell.
_APART = 0.96  # Of a tap's reach. A missed cell's own centre is that far, even if the two overlap.
_IN_NUCLEUS = 1.4
_SECONDS = 120


class Tap(NamedTuple):
    x: float
    y: float


def tapped_cell(field: Image, tap: Tap) -> int | None:
    """The id of the counted cell that a tap lands on."""
    if not (0 <= tap.x <= field.width and 0 <= tap.y <= field.height):
        raise Refused(_("The marked point is outside the field."), "outside_field")
    return _counted_at(field, tap, subject_of(field.slide.question_id).tap_reach)


def tapped_white_cell(field: Image, tap: Tap) -> int | None:
    """The same for a counted white cell, which is wider than the other spots."""
    ground = Ground(field.slide_id, [field.pk])
    white = set(
        white_cells().filter(cell__place__image__in=ground.cells).values_list("pk", flat=True)
    )
    for cells in ground.cells.values():
        cells[:] = [cell for cell in cells if cell.pk in white]
    (cell,) = ground.cells_at(field.pk, [tap], _IN_NUCLEUS)
    return cell.pk if cell else None


def find_cell(field: Image, tap: Tap) -> int | FoundCell:
    """The id of the counted cell that a tap means, or else the one that the cutter missed there."""
    if known := tapped_cell(field, tap):
        return known
    subject = subject_of(field.slide.question_id)
    cells = (field.cells.all(), field.hidden_cells.all())
    radius = median(radius for each in cells for radius in each.values_list("radius", flat=True))
    with field.picture.open("rb") as file:
        job = (subject.cut_marked, file.read(), *tap, radius, field.picture_scale)
    try:
        return run_apart(*job, seconds=_SECONDS)
    except Unusable as error:
        if known := _counted_at(field, tap, _NEAR_RING):
            return known
        raise Refused(error, "unusable_mark") from error


@transaction.atomic
def add_marked_cell(field: Image, found: FoundCell, *, by_reviewer: bool = True) -> int:
    """Count a cell that the cutter missed, unless it proves to be a counted one. Returns its id."""
    slide = lock_live_slide(field.slide_id)
    if not slide.images.filter(pk=field.pk).exists():
        raise Refused(_("This image has been removed."), "deleted")
    # Its middle may lie in a counted cell after all, or a retry or a colleague got in first.
    if known := _counted_at(field, found, _APART * subject_of(slide.question_id).tap_reach):
        return known
    placed = counting.place(field.pk, found, is_marked=by_reviewer)
    counting.add_cells(slide, [placed])
    return placed[0].cell_id


def _counted_at(field: Image, point: Point, reach: float) -> int | None:
    (cell,) = Ground(field.slide_id, [field.pk]).cells_at(field.pk, [point], reach)
    return cell.pk if cell else None
