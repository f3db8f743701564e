"""The library: cells of known label, in pools."""

import random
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
# A third of a class's examples teach, up to this many, which is more than a gate draws of one.
_MOST_TEACHING = 100
HARD_CELLS = 24  # Of each label, for an advanced exam.
_FEWEST_OF_A_CLASS = 2  # Real controls, before the drawn ones retire. Rare classes stay rare.


@dataclass(frozen=True)
class Crop:
    name: str
    digest: str
    donor: str
    label: int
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
            reference=crop.label,
        )
        for crop in new.values()
    ]
    actions.create_cells(cells, [crop.tile for crop in new.values()])
    source = LabelSource.DRAWN if drawn else LabelSource.PUBLISHED
    actions.append_labels({cell.pk: cell.reference for cell in cells}, source)
    return cells


@transaction.atomic
def add_examples(question: str, examples: Iterable[Crop], *, drawn: bool = False) -> list[Cell]:
    """The same for a question with classes, whose examples no machine vets."""
    cells = add_crops(examples, question, drawn=drawn)
    share_out(question, {cell.pk: cell.reference or 0 for cell in cells}, drawn=drawn)
    return cells


def share_out(question: str, labels: Mapping[int, int], *, drawn: bool = False) -> None:
    """Make teaching cells of some of these examples, picked at random, and controls of the rest."""
    sizes, pools = pool_sizes(question, drawn=drawn), {}
    for cell, label in random.sample(list(labels.items()), len(labels)):
        teaching, controls = sizes[Pool.TEACHING, label], sizes[Pool.CONTROL, label]
        teaches = 2 * teaching <= controls and teaching < _MOST_TEACHING
        pools[cell] = Pool.TEACHING if teaches else Pool.CONTROL
        sizes[pools[cell], label] += 1
    if pools:
        assign_pools(pools)


@transaction.atomic
def assign_pools(pools: Mapping[int, Pool]) -> None:
    """Move cells between pools. Drawn cells retire once the real ones can do their job.

    Never move a teaching cell to the controls: players have seen its label.
    """
    votes_stand: dict[str, bool] = defaultdict(lambda: True)
    for batch in batches(pools, 500):
        for cell, slug, pool in Cell.objects.filter(pk__in=batch).values_list(
            "pk", "question", "pool"
        ):
            votes_stand[slug] &= pool == Pool.NONE or pools[cell] == Pool.HARD
    update_rows(Cell, ["pool"], pools.items())
    for question in Question.objects.filter(pk__in=votes_stand).order_by("pk"):
        if _retire_drawn_cells(question) or not votes_stand[question.pk]:
            question.controls_version = uuid.uuid4()
            question.save(update_fields=["controls_version"])
    announce_change()


def announce_change() -> None:
    """Have every process read its shelves again."""
    SiteSettings.objects.update_or_create(pk=1, defaults={"library_version": uuid.uuid4()})


def pool_sizes(question: str = THIN, *, drawn: bool) -> Counter[tuple[str, int]]:
    """The number of drawn, or of real, cells for each (pool, label)."""
    cells = Cell.objects.filter(pool__in=[pool for pool in Pool if pool], question=question)
    rows = cells.filter(is_drawn=drawn).values_list("pool", "reference").annotate(Count("pk"))
    return Counter({(pool, label or False): count for pool, label, count in rows})


def _retire_drawn_cells(question: Question) -> int:
    """If the real ones fill the pools. Returns how many were retired."""
    sizes = pool_sizes(question.pk, drawn=False)
    if min(sizes[Pool.HARD, True], sizes[Pool.HARD, False]) >= HARD_CELLS:
        Cell.objects.filter(question=question, pool=Pool.HARD, is_drawn=True).update(
            pool=Pool.RETIRED
        )
    if any(sizes[shelf] < least for shelf, least in _least_sizes(question).items()):
        return 0
    in_use = Cell.objects.filter(question=question, pool__in=[Pool.TEACHING, Pool.CONTROL])
    return in_use.filter(is_drawn=True).update(pool=Pool.RETIRED)


def _least_sizes(question: Question) -> dict[tuple[str, int], int]:
    if classes := range(len(question.classes)):
        teaching, controls = dict.fromkeys(classes, 1), dict.fromkeys(classes, _FEWEST_OF_A_CLASS)
    else:
        teaching = {True: question.gate_infected, False: question.gate_healthy}
        controls = dict.fromkeys(teaching, _MIN_CONTROLS)
    return {(Pool.TEACHING, label): least for label, least in teaching.items()} | {
        (Pool.CONTROL, label): least for label, least in controls.items()
    }
