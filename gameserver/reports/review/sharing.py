"""With a clinic's consent, the reviewed cells of its signed slides serve as controls.

So do the twins of its staged parasites, at the question of stages.
"""

from typing import Any

from django.db.models import QuerySet

from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool
from gameserver.slides.models import ReportState, SlideCell


def lend(**which: Any) -> None:
    """Make controls of the slide cells that match the filter, where that is allowed.

    A cell that an admin has retired stays retired.
    """
    places = SlideCell.objects.filter(
        slide__clinic__shares_cells=True,
        slide__report_state__in=[ReportState.SIGNED, ReportState.OUTDATED],
        cell__is_drawn=False,
        **which,
    )
    if cells := _with_twins(places, reference__isnull=False, pool=Pool.NONE):
        assign_pools(dict.fromkeys(cells, Pool.CONTROL))


def take_back(**which: Any) -> None:
    """Take the slide cells that match the filter out of the library."""
    in_use = [pool for pool in Pool if pool not in (Pool.NONE, Pool.RETIRED)]
    if cells := _with_twins(SlideCell.objects.filter(**which), pool__in=in_use):
        assign_pools(dict.fromkeys(cells, Pool.NONE))


def _with_twins(places: QuerySet[SlideCell], **conditions: Any) -> list[int]:
    own, twins = (
        Cell.objects.filter(pk__in=places.values(column), **conditions).values_list("pk", flat=True)
        for column in ("cell", "cell__parasite__twin")
    )
    return list(own.union(twins, all=True))
