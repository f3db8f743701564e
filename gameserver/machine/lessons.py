"""What each model may learn from. The machine's own verdicts are in none of these queries."""

import numpy as np
from django.db.models import BooleanField, Count, Q, QuerySet
from django.db.models.functions import Cast, Coalesce

from gameserver.cells.models import Cell, Pool
from gameserver.machine.child import Lessons
from gameserver.machine.models import Scope
from gameserver.questions.models import THIN

_VETTED_POOLS = [Pool.TEACHING, Pool.HARD, Pool.CONTROL, Pool.DOUBTFUL]
# Of each class. The first takes all of NLM's set; a clinic retrains often, and must do so quickly.
_MOST_FOR_THE_SITE = 15_000
_MOST_FOR_A_CLINIC = 5_000

_LABEL = Coalesce(Cast("reference", BooleanField()), "settled")


def library(question: str = THIN, *, drawn: bool) -> QuerySet[Cell]:
    return Cell.objects.filter(
        pool__in=[Pool.UNVETTED, *_VETTED_POOLS],
        question=question,
        clinic=None,
        is_drawn=drawn,
        reference__isnull=False,
    )


def material(scope: Scope) -> QuerySet[Cell]:
    """For a clinic, its reviewed and people-settled cells.

    For the site, the vetted library and the reviewed cells of the clinics that share them.
    """
    cells = Cell.objects.filter(
        question=scope.question, is_drawn=scope.is_drawn, tile__isnull=False
    )
    if clinic := scope.clinic:
        return cells.filter(Q(reference__isnull=False) | Q(settled__isnull=False), clinic=clinic)
    vetted = Q(clinic=None, pool__in=_VETTED_POOLS)
    shared = Q(clinic__shares_cells=True, clinic__is_sample=False, is_drawn=False)
    return cells.filter(vetted | shared, reference__isnull=False)


def count(cells: QuerySet[Cell]) -> tuple[int, int]:
    """Infected and healthy."""
    counts = dict(cells.values_list(_LABEL).annotate(Count("pk")))
    return counts.get(True, 0), counts.get(False, 0)


def can_train_site() -> bool:
    """Training takes two real cells of each class."""
    cells = material(Scope())
    return all(cells.filter(reference=label)[:2].count() == 2 for label in (True, False))


def sample(scope: Scope) -> Lessons:
    """The material, or as much as is worth the time: reviewed cells first, then any."""
    most = _MOST_FOR_A_CLINIC if scope.clinic else _MOST_FOR_THE_SITE
    cells = material(scope).alias(label=_LABEL, unreviewed=Q(reference__isnull=True))
    ranked = cells.order_by("unreviewed", "shuffle")
    return lessons_of(*(ranked.filter(label=label)[:most] for label in (True, False)))


def lessons_of(*selections: QuerySet[Cell]) -> Lessons:
    rows = sorted(
        row
        for cells in selections
        for row in cells.values_list("pk", "reference", "settled", "donor", "pool")
    )
    labels = [settled if reference is None else reference for _, reference, settled, _, _ in rows]
    return Lessons(
        ids=[row[0] for row in rows],
        labels=np.array(labels, bool),
        patients=[row[3] for row in rows],
        trusted=np.array([row[4] != Pool.DOUBTFUL for row in rows], bool),
    )
