"""The stages that the machine proposes.

Learning them takes about a second, so it is done for each use and no model is stored. An example
that is erased, or whose clinic withdraws its consent, therefore stops teaching at once.
"""

from collections import Counter

from django.db.models import Count, Max, Q, QuerySet

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell, Pool
from gameserver.jobs.child_process import run_apart
from gameserver.machine import evidence
from gameserver.questions.models import STAGE
from vision import stages

TOO_FEW = (
    f"To propose stages, the machine needs {stages.EXAMPLES_NEEDED} real examples of each of two "
    "stages. Run load_library FOLDER --marks MARKS.csv with more."
)

_MOST_OF_A_STAGE = 1000
_SECONDS = 300


def examples(clinic: Clinic | None) -> QuerySet[Cell]:
    """The library's, the clinic's own, and those that other clinics share. All are people's labels.

    The sample clinic has the drawn ones instead, which teach no other.
    """
    # Every pool is named, so that the index on pools serves.
    cells = Cell.objects.filter(
        pool__in=Pool.values, question=STAGE, reference__isnull=False, tile__isnull=False
    )
    if clinic and clinic.is_sample:
        return cells.filter(is_drawn=True)
    for_all = (Q(clinic=None) | Q(clinic__shares_cells=True)) & ~Q(pool=Pool.RETIRED)
    return cells.filter(for_all | Q(clinic=clinic) if clinic else for_all, is_drawn=False)


def count_examples(clinic: Clinic | None) -> Counter[int]:
    """By the stage's number."""
    rows = examples(clinic).values_list("reference").annotate(Count("pk"))
    return Counter({int(stage or 0): count for stage, count in rows})


def can_propose(clinic: Clinic | None) -> bool:
    return stages.can_learn(list(count_examples(clinic).elements()))


def edition(clinic: Clinic) -> str:
    """A text that changes whenever the clinic's examples do."""
    found = examples(clinic).aggregate(cells=Count("pk", distinct=True), last=Max("labels__pk"))
    return "{cells} {last}".format(**found)


def stager_for(clinic: Clinic | None) -> stages.Stager | None:
    """None while there are too few examples."""
    ranked = examples(clinic).order_by("shuffle").values_list("pk", flat=True)
    known = {
        cell: stage
        for stage in range(len(stages.NAMES))
        for cell in ranked.filter(reference=stage)[:_MOST_OF_A_STAGE]
    }
    labels = list(known.values())
    if not stages.can_learn(labels):
        return None
    rows = evidence.features_of(list(known))
    return run_apart(stages.learn, rows, labels, seconds=_SECONDS)
