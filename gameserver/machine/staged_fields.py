"""Thin fields whose parasites are marked with their stages, into the library."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db import transaction

from fusion.tables import TableError
from gameserver.cells.library import Crop, add_examples
from gameserver.machine import evidence, staging
from gameserver.machine.child import Features, Seen
from gameserver.machine.library import Summary
from gameserver.machine.marks import read_stage_marks
from gameserver.machine.pairing import file_and_donor, marked_fields
from gameserver.questions.models import STAGE, THIN
from gameserver.refusal import Refused
from vision.stages import NAMES, StageMark, can_learn, cell_under


@dataclass
class StageSummary(Summary):
    stages: Counter[int] = field(default_factory=Counter)  # All that the machine now learns from.

    def __str__(self) -> str:
        rows = [f"{name:<12}{self.stages[stage]:>10,}" for stage, name in enumerate(NAMES)]
        added = f"Added {self.added:,} parasites with their stages."
        return "\n".join([added, self.left_out, "", f"{'Stage':<12}{'examples':>10}", *rows])


def load_staged_fields(
    paths: Sequence[str | os.PathLike[str]],
    table: Path,
    exclude: Collection[str] = (),
    *,
    progress: bool = False,
) -> StageSummary:
    """Store the marked cells as examples of their stages. The fields' other cells are not kept."""
    try:
        marks, others = read_stage_marks(table)
    except TableError as error:
        raise Refused(error, "bad_marks") from error
    summary = StageSummary()
    if others:
        summary.notices.append(f"Marks that name no stage, which are left out: {others:,}.")
    fields = marked_fields(
        paths, table, marks, exclude, summary, film=THIN, misfit=_misfit, progress=progress
    )
    found = [each for name, seen, own in fields for each in _examples(name, seen, own, summary)]
    features = {crop.digest: row for crop, row in found}
    with transaction.atomic():
        cells = add_examples(STAGE, [crop for crop, _ in found])
        evidence.store_features({cell.pk: features[cell.digest] for cell in cells})
    summary.infected, summary.known = len(cells), len(found) - len(cells)
    summary.stages = staging.count_examples(None)
    if not can_learn(list(summary.stages.elements())):
        summary.notices.append(staging.TOO_FEW)
    return summary


def _misfit(seen: Seen, marks: list[StageMark]) -> str:
    if all(cell_under(mark, seen.extraction.cells) is None for mark in marks):
        return "No red cell was found under its marks. Give x and y of their middles, in pixels."
    return ""


def _examples(
    name: str, seen: Seen, marks: list[StageMark], summary: Summary
) -> Iterator[tuple[Crop, Features]]:
    cells, stages = seen.extraction.cells, defaultdict(set)
    for mark in marks:
        if (place := cell_under(mark, cells)) is None:
            summary.leave_out(name, f"No red cell was found at {mark.x:g}, {mark.y:g}.")
        else:
            stages[place].add(mark.stage)
    file, donor = file_and_donor(name)
    for place, own in sorted(stages.items()):
        cell = cells[place]
        if len(own) > 1:
            summary.leave_out(name, f"The cell at {cell.x}, {cell.y} is marked with two stages.")
        else:
            digest = hashlib.sha256(f"{seen.extraction.digest} {place}".encode()).hexdigest()
            crop = Crop(file, digest, donor, own.pop(), cell.tile, cell.stain)
            yield crop, seen.features[place].copy()  # A view would keep the whole field's rows.
