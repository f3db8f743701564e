"""Retiring controls that are hard, but whose labels are sure, to the hard teaching cells.

Only every second control of the library may go. The others stay, so that controls remain as hard
as real cells. A clinic's cells never go: their consent does not reach as far as a public puzzle.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Mod
from django.db.models.lookups import Exact

from gameserver.cells import library
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.cells.shelves import Shelves
from gameserver.game import queries
from gameserver.game.grading import mark
from gameserver.game.kinds import teaching_shelves
from gameserver.game.lessons.explaining import COMPARED, looks_of_cells
from gameserver.game.models import Nominee, Opinion, SetAside
from gameserver.questions.models import THIN, Question, State

_READERS, _AGREEMENT, _EXPERTS = 8, 0.8, 2
_MOST_DISSENT = 3  # After which a nominee is asked about no more.
_MOST_HARD, _MOST_SHARE, _FEWEST_CONTROLS = 150, 0.1, 30  # Of each label.
_NOMINEES, _LOOKED_AT = 30, 1000  # Of each label, at one time.
# A hard cell's spot is within this factor of the darkness that best parts the plain cells, or on
# the wrong side of it. The plain cells of NLM's library lie more than a factor of 2 away.
_MARGIN = 1.5


@dataclass
class _Backing:
    """The distinct players who gave a cell its label, and those who did not."""

    agreeing: int = 0
    dissenting: int = 0
    experts: int = 0  # Among the first.

    @property
    def is_firm(self) -> bool:
        readers = self.agreeing + self.dissenting
        if self.experts >= _EXPERTS and not self.dissenting:
            return True
        return readers >= _READERS and self.agreeing >= _AGREEMENT * readers


def find_hard_cells() -> None:
    for question in Question.objects.filter(project__state=State.OPEN).values_list("pk", flat=True):
        shelves = teaching_shelves(question)
        for label in shelves.labels:
            _retire_some(shelves, label)


def _retire_some(shelves: Shelves, label: int) -> None:
    controls = Cell.objects.filter(pool=Pool.CONTROL, question=shelves.question, reference=label)
    left, hard = controls.count(), int((~shelves[Pool.HARD, label].is_drawn).sum())
    room = min(min(_MOST_HARD, int(_MOST_SHARE * (left + hard))) - hard, left - _FEWEST_CONTROLS)
    eligible = controls.filter(Exact(Mod("pk", 2), 0), clinic=None, is_drawn=False)
    if room <= 0:
        _close(Nominee.objects.filter(cell__in=controls))
        return
    backing = _backing(shelves.question, eligible)
    firm = [cell for cell, found in backing.items() if found.is_firm]
    if shelves.question == THIN:
        misleading = _misleading(shelves, label)
        hard_and_firm = misleading(firm)
        settled = [cell for cell, found in backing.items() if found.dissenting >= _MOST_DISSENT]
        _close(Nominee.objects.filter(cell__in=[*settled, *hard_and_firm]))
        _nominate(eligible, misleading)
    else:
        hard_and_firm = [cell for cell in firm if backing[cell].dissenting]
    # The machine doubted these, and an admin then checked them.
    checked = eligible.filter(labels__source=LabelSource.ADMIN).values_list("pk", flat=True)
    with transaction.atomic():
        chosen = eligible.filter(pk__in=[*checked, *hard_and_firm][:room]).select_for_update(
            no_key=True
        )
        if cells := list(chosen.order_by("pk").values_list("pk", flat=True)):
            library.assign_pools(dict.fromkeys(cells, Pool.HARD))


def _backing(question: str, cells: QuerySet[Cell]) -> dict[int, _Backing]:
    """From votes on them as controls and from opinions, of players whose votes have weight."""
    able = queries.able_skills().filter(question=question).values("player")
    votes = queries.control_votes(question).filter(cell__in=cells, player__in=able)
    opinions = Opinion.objects.filter(cell__in=cells, player__in=able, frame__set_aside=SetAside.NO)
    columns = ("cell", "player", "player__user__is_expert", "answer", "cell__reference")
    agrees: dict[tuple[int, int, bool], bool] = {}
    for answers in (votes, opinions):
        for cell, player, is_expert, answer, label in answers.values_list(*columns).iterator():
            key = cell, player, is_expert
            agrees[key] = agrees.get(key, True) and mark(answer, label) == 1
    backing: dict[int, _Backing] = defaultdict(_Backing)
    for (cell, _, is_expert), is_right in agrees.items():
        backing[cell].agreeing += is_right
        backing[cell].dissenting += not is_right
        backing[cell].experts += is_right and is_expert
    return backing


def _misleading(shelves: Shelves, infected: int) -> Callable[[Collection[int]], list[int]]:
    """Picks out the cells whose darkest spot would mislead someone who knew only the plain ones."""
    plain = [
        [
            looks.darkness
            for looks in looks_of_cells(
                shelves[Pool.TEACHING, label].ids[:COMPARED].tolist()
            ).values()
        ]
        for label in (False, True)
    ]
    if not all(plain):
        return lambda _cells: []
    line = math.sqrt(np.quantile(plain[0], 0.99) * np.quantile(plain[1], 0.01))
    low, high = (0, line * _MARGIN) if infected else (line / _MARGIN, math.inf)
    return lambda cells: [
        cell for cell, looks in looks_of_cells(cells).items() if low <= looks.darkness <= high
    ]


def _close(nominees: QuerySet[Nominee]) -> None:
    if nominees.filter(is_open=True).update(is_open=False):
        library.announce_change()


def _nominate(eligible: QuerySet[Cell], misleading: Callable[[Collection[int]], list[int]]) -> None:
    wanted = _NOMINEES - eligible.filter(nominee__is_open=True).count()
    untried = (
        list(eligible.filter(nominee=None).order_by("pk").values_list("pk", flat=True))
        if wanted
        else []
    )
    if found := misleading(random.sample(untried, min(len(untried), _LOOKED_AT)))[:wanted]:
        Nominee.objects.bulk_create(
            [Nominee(cell_id=cell) for cell in found], ignore_conflicts=True
        )
        library.announce_change()
