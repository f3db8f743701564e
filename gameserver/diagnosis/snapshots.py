"""A slide's stored cells as arrays: reading them all, and writing back those that change."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from gameserver.accounts.models import Hybrid
from gameserver.cells import actions as cell_actions
from gameserver.cells.queue import REQUEST_FIELDS
from gameserver.diagnosis.ballots import CellTally
from gameserver.diagnosis.decisions import Bools, Decisions, Facts, Floats
from gameserver.diagnosis.models import Diagnosis, Method
from gameserver.game import handover
from gameserver.sql.bulk import update_rows
from gameserver.sql.prepared import PreparedAsStored

_ON_THE_CELL = {
    "machine": "cell__machine_evidence",
    "review": "cell__reference",
    "shuffle": "cell__shuffle",
}
_FACTS = [_ON_THE_CELL.get(field.name, field.name) for field in fields(Facts)]
_DECIDED = ["infected", "evidence", "suspicion", "cell__settled", "cell__is_audited"]
_REQUEST = [f"cell__queued__{name}" for name in REQUEST_FIELDS]
_COLUMNS = ["cell", "status", *_REQUEST, *_FACTS, *_DECIDED]


@dataclass(frozen=True)
class Snapshot:
    """One entry for each cell, by id: the facts, then what was last decided. NaN is empty."""

    ids: NDArray[np.int64]
    facts: Facts
    status: NDArray[np.str_]
    requests: NDArray[np.object_]  # A row for each of `REQUEST_FIELDS`; None if not queued.
    infected: Floats
    evidence: Floats
    suspicion: Floats
    settled: Floats
    audited: Floats

    def facts_for(self, method: Method, tallies: dict[int, CellTally]) -> Facts:
        """The facts that the method may use, with some cells' votes counted anew."""
        places, counted = np.searchsorted(self.ids, list(tallies)), {}
        for name in set(CellTally._fields).intersection(_FACTS):
            counted[name] = getattr(self.facts, name).copy()
            counted[name][places] = [getattr(tally, name) for tally in tallies.values()]
        if method.hybrid == Hybrid.OFF:
            counted["machine"] = counted["ranking"] = np.full(len(self.ids), np.nan)
        return replace(self.facts, **counted)

    def has_lost_votes(self, facts: Facts) -> bool:
        return bool((facts.informative_votes < self.facts.informative_votes).any())


def snapshot_of(slide_id: int, cell_ids: Collection[int] | None = None) -> Snapshot | None:
    """Of these cells, or all the slide's. None if there are none. The caller holds its lock."""
    if not (rows := _of_slide(slide_id) if cell_ids is None else _of_cells(cell_ids)):
        return None
    ids, status, *columns = np.array(sorted(rows), dtype=object).T
    requests, numbers = columns[: len(_REQUEST)], np.array(columns[len(_REQUEST) :], dtype=float)
    return Snapshot(
        ids.astype(np.int64),
        Facts(*numbers[: len(_FACTS)]),
        status.astype(str),
        np.array(requests),
        *numbers[len(_FACTS) :],
    )


@PreparedAsStored
def _of_slide(slide: int) -> QuerySet[Diagnosis, tuple[Any, ...]]:
    return Diagnosis.objects.filter(slide=slide).values_list(*_COLUMNS)


@PreparedAsStored
def _of_cells(cells: Collection[int]) -> QuerySet[Diagnosis, tuple[Any, ...]]:
    return Diagnosis.objects.filter(cell__in=cells).values_list(*_COLUMNS)


def store_changes(
    old: Snapshot, tallies: dict[int, CellTally], new: Decisions, method: Method
) -> None:
    _store_diagnoses(old, tallies, new, method)
    moved = _differs(new.settled, old.settled)
    moved_ids, labels = old.ids[moved].tolist(), _or_none(new.settled[moved], bool)
    cell_actions.set_settled(dict(zip(moved_ids, labels, strict=True)))
    handover.labels_changed(moved_ids)
    cell_actions.mark_audited(old.ids[new.audited & (old.audited == 0)].tolist())


def _store_diagnoses(
    old: Snapshot, tallies: dict[int, CellTally], new: Decisions, method: Method
) -> None:
    changed = (
        np.isin(old.ids, list(tallies))
        | (new.status != old.status)
        | _differs(new.infected, old.infected)
        | _differs(new.evidence, old.evidence)
        | _differs(new.suspicion, old.suspicion)
    )
    columns = (
        old.ids[changed].tolist(),
        new.status[changed].tolist(),
        _or_none(new.infected[changed], bool),
        _or_none(new.evidence[changed], float),
        new.suspicion[changed].tolist(),
    )
    names = ["status", "infected", "evidence", "suspicion", "method"]
    rows = [(*row, method.pk) for row in zip(*columns, strict=True)]
    update_rows(Diagnosis, names, (row for row in rows if row[0] not in tallies))
    recounted = (row + tallies[row[0]] for row in rows if row[0] in tallies)
    update_rows(Diagnosis, [*names, *CellTally._fields], recounted)


def _differs(new: Floats, old: Floats) -> Bools:
    return ~np.isclose(new, old, rtol=0, atol=1e-9, equal_nan=True)


def _or_none(values: Floats, kind: type) -> list[Any]:
    return [None if value != value else kind(value) for value in values.tolist()]  # NaN != NaN
