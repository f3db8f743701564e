"""The library: cells of known label, in pools."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count

from gameserver.accounts.models import SiteSettings
from gameserver.cells import actions
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.sql.bulk import batches, update_rows

GATE_INFECTED = 20
GATE_HEALTHY = 241
_MIN_CONTROLS = 20  # Of each class: enough for a first estimate of a player's two rates.


@dataclass(frozen=True)
class Crop:
    name: str
    digest: str
    donor: str
    infected: bool
    tile: bytes
    stain: float


@transaction.atomic
def add_crops(crops: Iterable[Crop], *, drawn: bool = False) -> list[Cell]:
    """Store the crops that the library lacks, unvetted. Pass about a thousand at a time."""
    new = {crop.digest: crop for crop in crops}
    stored = Cell.objects.exclude(digest="").filter(digest__in=new)
    for digest in stored.values_list("digest", flat=True):
        del new[digest]
    cells = [
        Cell(
            name=crop.name[-255:],
            digest=crop.digest,
            donor=crop.donor[:80],
            stain=crop.stain,
            is_drawn=drawn,
            pool=Pool.UNVETTED,
            reference=crop.infected,
        )
        for crop in new.values()
    ]
    actions.create_cells(cells, [crop.tile for crop in new.values()])
    source = LabelSource.DRAWN if drawn else LabelSource.PUBLISHED
    actions.append_labels({cell.pk: cell.reference for cell in cells}, source)
    return cells


@transaction.atomic
def assign_pools(pools: Mapping[int, Pool]) -> None:
    """Move cells between pools. Drawn cells retire once the real ones can do their job.

    Never move a teaching cell to the controls: players have seen its label.
    """
    joining = Cell.objects.filter(pool=Pool.NONE)
    only_adds = bool(pools) and all(
        joining.filter(pk__in=batch).count() == len(batch) for batch in batches(pools, 500)
    )
    update_rows(Cell, ["pool"], pools.items())
    if _fills_the_pools(pool_sizes(drawn=False)):
        in_use = [Pool.TEACHING, Pool.CONTROL]
        if Cell.objects.filter(pool__in=in_use, is_drawn=True).update(pool=Pool.RETIRED):
            only_adds = False
    versions = ["library_version"] if only_adds else ["library_version", "controls_version"]
    SiteSettings.objects.update_or_create(pk=1, defaults=dict.fromkeys(versions, uuid.uuid4()))


def pool_sizes(*, drawn: bool) -> Counter[tuple[str, bool]]:
    """The number of drawn, or of real, cells for each (pool, infected)."""
    cells = Cell.objects.filter(pool__in=[pool for pool in Pool if pool], is_drawn=drawn)
    rows = cells.values_list("pool", "reference").annotate(count=Count("pk"))
    return Counter({(pool, bool(infected)): count for pool, infected, count in rows})


def _fills_the_pools(sizes: Counter[tuple[str, bool]]) -> bool:
    return (
        sizes[Pool.TEACHING, True] >= GATE_INFECTED
        and sizes[Pool.TEACHING, False] >= GATE_HEALTHY
        and min(sizes[Pool.CONTROL, True], sizes[Pool.CONTROL, False]) >= _MIN_CONTROLS
    )
