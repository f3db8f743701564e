"""The library: cells of known label, in pools."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count

from gameserver.accounts.models import SiteSettings
from gameserver.cells import actions
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.questions.models import THIN, Question
from gameserver.sql.bulk import batches, update_rows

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
def add_crops(crops: Iterable[Crop], question: str = THIN, *, drawn: bool = False) -> list[Cell]:
    """Store the crops that the library lacks, unvetted. Pass about a thousand at a time."""
    new = {crop.digest: crop for crop in crops}
    stored = Cell.objects.exclude(digest="").filter(digest__in=new, question=question)
    for digest in stored.values_list("digest", flat=True):
        del new[digest]
    cells = [
        Cell(
            question_id=question,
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
    came_from = defaultdict(set)
    for batch in batches(pools, 500):
        for slug, pool in Cell.objects.filter(pk__in=batch).values_list("question", "pool"):
            came_from[slug].add(pool)
    update_rows(Cell, ["pool"], pools.items())
    for question in Question.objects.filter(pk__in=came_from).order_by("pk"):
        if _retire_drawn_cells(question) or came_from[question.pk] != {Pool.NONE}:
            question.controls_version = uuid.uuid4()
            question.save(update_fields=["controls_version"])
    SiteSettings.objects.update_or_create(pk=1, defaults={"library_version": uuid.uuid4()})


def pool_sizes(question: str = THIN, *, drawn: bool) -> Counter[tuple[str, bool]]:
    """The number of drawn, or of real, cells for each (pool, infected)."""
    cells = Cell.objects.filter(pool__in=[pool for pool in Pool if pool], question=question)
    rows = cells.filter(is_drawn=drawn).values_list("pool", "reference").annotate(Count("pk"))
    return Counter({(pool, bool(infected)): count for pool, infected, count in rows})


def _retire_drawn_cells(question: Question) -> int:
    """If the real ones fill the pools. Returns how many were retired."""
    sizes = pool_sizes(question.pk, drawn=False)
    if (
        sizes[Pool.TEACHING, True] < question.gate_infected
        or sizes[Pool.TEACHING, False] < question.gate_healthy
        or min(sizes[Pool.CONTROL, True], sizes[Pool.CONTROL, False]) < _MIN_CONTROLS
    ):
        return 0
    in_use = Cell.objects.filter(question=question, pool__in=[Pool.TEACHING, Pool.CONTROL])
    return in_use.filter(is_drawn=True).update(pool=Pool.RETIRED)
