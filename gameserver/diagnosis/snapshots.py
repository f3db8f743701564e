"""A slide's stored cells as arrays: reading them all, and writing back those that change."""

from collections.abc import Collection
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gameserver.accounts.models import Hybrid
from gameserver.cells import actions as cell_actions
from gameserver.cells.queue import REQUEST_FIELDS
from gameserver.diagnosis.ballots import CellTally
from gameserver.diagnosis.decisions import Bools, Decisions, Facts, Floats
from gameserver.diagnosis.models import Diagnosis, Method
from gameserver.game import handover
from gameserver.sql.bulk import update_rows
from gameserver.sql.statements import Statement

_ON_THE_CELL = {"machine": "machine_evidence", "review": "reference"}
_FACTS = [_ON_THE_CELL.get(field.name, field.name) for field in fields(Facts)]
_DECIDED = ["infected", "evidence", "suspicion", "settled", "is_audited"]
_READ = f"""
    SELECT cells_cell.id, status, {", ".join([*REQUEST_FIELDS, *_FACTS, *_DECIDED])}
    FROM diagnosis_diagnosis AS own JOIN cells_cell ON cells_cell.id = own.cell_id
    LEFT JOIN cells_queuedcell AS queued ON queued.cell_id = own.cell_id"""
_of_slide = Statement(f"{_READ} WHERE slide_id = :slide")
_of_cells = Statement(f"{_READ} WHERE own.cell_id IN :cells")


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

    def with_cells_of(self, newer: "Snapshot") -> "Snapshot":
        """A copy in which the cells that `newer` holds are replaced by its values."""
        places = np.searchsorted(self.ids, newer.ids)

        def patched(old: Any, new: Any) -> Any:
            if is_dataclass(old):
                return type(new)(*map(patched, vars(old).values(), vars(new).values()))
            both = old.astype(np.result_type(old, new))
            both[..., places] = new
            return both

        merged: Snapshot = patched(self, newer)
        return merged

    def has_lost_votes(self, facts: Facts) -> bool:
        return bool((facts.informative_votes < self.facts.informative_votes).any())


def snapshot_of(slide_id: int, cell_ids: Collection[int] | None = None) -> Snapshot | None:
    """Of these cells, or all the slide's. None if there are none. The caller holds its lock."""
    if not (rows := _of_slide(slide=slide_id) if cell_ids is None else _of_cells(cells=cell_ids)):
        return None
    ids, status, *columns = np.array(sorted(rows), dtype=object).T
    split = len(REQUEST_FIELDS)
    requests, numbers = columns[:split], np.array(columns[split:], dtype=float)
    return Snapshot(
        ids.astype(np.int64),
        Facts(*numbers[: len(_FACTS)]),
        status.astype(str),
        np.array(requests),
        *numbers[len(_FACTS) :],
    )


def store_changes(
    old: Snapshot, tallies: dict[int, CellTally], new: Decisions, method: Method
) -> Bools:
    """Returns which cells it wrote to."""
    changed = _store_diagnoses(old, tallies, new, method)
    moved = _differs(new.settled, old.settled)
    moved_ids, labels = old.ids[moved].tolist(), _or_none(new.settled[moved], bool)
    cell_actions.set_settled(dict(zip(moved_ids, labels, strict=True)))
    handover.labels_changed(moved_ids)
    audited = new.audited & (old.audited == 0)
    cell_actions.mark_audited(old.ids[audited].tolist())
    written: Bools = changed | moved | audited
    return written


def _store_diagnoses(
    old: Snapshot, tallies: dict[int, CellTally], new: Decisions, method: Method
) -> Bools:
    changed: Bools = (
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
    return changed


def _differs(new: Floats, old: Floats) -> Bools:
    differs: Bools = (np.abs(new - old) > 1e-9) | (np.isnan(new) != np.isnan(old))
    return differs


def _or_none(values: Floats, kind: type) -> list[Any]:
    return [None if value != value else kind(value) for value in values.tolist()]  # NaN != NaN
