"""With a clinic's consent, the reviewed cells of its signed slides serve as controls."""

from typing import Any

from gameserver.cells.library import assign_pools
from gameserver.cells.models import Pool
from gameserver.slides.models import ReportState, SlideCell


def lend(**which: Any) -> None:
    """Make controls of the slide cells that match the filter, where that is allowed.

    A cell that an admin has retired stays retired.
    """
    places = SlideCell.objects.filter(
        slide__clinic__shares_cells=True,
        slide__report_state__in=[ReportState.SIGNED, ReportState.OUTDATED],
        cell__is_drawn=False,
        cell__reference__isnull=False,
        cell__pool=Pool.NONE,
        **which,
    )
    if cells := list(places.values_list("cell", flat=True)):
        assign_pools(dict.fromkeys(cells, Pool.CONTROL))


def take_back(**which: Any) -> None:
    """Take the slide cells that match the filter out of the library."""
    places = SlideCell.objects.filter(**which).exclude(cell__pool__in=[Pool.NONE, Pool.RETIRED])
    if cells := list(places.values_list("cell", flat=True)):
        assign_pools(dict.fromkeys(cells, Pool.NONE))
