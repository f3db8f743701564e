"""Thick fields with their marks, into the library."""

import hashlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from django.db import transaction

from fusion.tables import TableError
from gameserver.cells.actions import create_field
from gameserver.cells.library import Crop, add_crops, pool_sizes
from gameserver.cells.models import Cell, Spot
from gameserver.machine import actions, evidence, schedule
from gameserver.machine.child import Seen
from gameserver.machine.library import Summary
from gameserver.machine.marks import read_marks
from gameserver.machine.pairing import file_and_donor, marked_fields
from gameserver.questions.models import THICK
from gameserver.refusal import Refused
from vision.thick.marks import Mark, label


def load_marked_fields(
    paths: Sequence[str | os.PathLike[str]],
    table: Path,
    exclude: Collection[str] = (),
    *,
    progress: bool = False,
) -> Summary:
    """Store the fields that the table names, vet the library, and ask for training.

    In such a field, a candidate with no mark is taken not to be a parasite.
    """
    try:
        marks = read_marks(table)
    except TableError as error:
        raise Refused(error, "bad_marks") from error
    summary = Summary()
    usable = list(
        marked_fields(
            paths, table, marks, exclude, summary, film=THICK, misfit=_misfit, progress=progress
        )
    )
    with transaction.atomic():  # All at once, or a worker might vet half a library.
        for name, seen, own in usable:
            add_field(name, seen, own, summary)
    if THICK in schedule.unvetted_questions():
        summary.notices += actions.vet_library(THICK)
    summary.pools = pool_sizes(THICK, drawn=False)
    return summary


def _misfit(seen: Seen, marks: list[Mark]) -> str:
    if 2 * label(seen.extraction.cells, marks).missed > len(marks):
        return "Most of its marks lie on nothing stained. Give x and y of their middles, in pixels."
    return ""


def add_field(
    name: str, seen: Seen, marks: list[Mark], summary: Summary, *, drawn: bool = False
) -> None:
    """Store one field's candidates, unvetted, unless the library has the field."""
    found, labelled = seen.extraction, label(seen.extraction.cells, marks)
    digests = [
        hashlib.sha256(f"{found.digest} {place}".encode()).hexdigest()
        for place in range(len(found.cells))
    ]
    if found.view is None or Cell.objects.filter(question=THICK, digest=digests[0]).exists():
        summary.known += len(digests)
        return
    file, donor = file_and_donor(name)
    crops = [
        Crop(file, digest, donor, bool(is_parasite), cell.tile, cell.stain)
        for digest, cell, is_parasite in zip(
            digests, found.cells, labelled.is_parasite, strict=True
        )
    ]
    cells = add_crops(crops, THICK, drawn=drawn)
    field = create_field(found.view, THICK, None, drawn=drawn)
    Spot.objects.bulk_create(
        field.spot_at(cell, each.x, each.y, is_white=bool(is_white))
        for cell, each, is_white in zip(cells, found.cells, labelled.is_white, strict=True)
    )
    evidence.store_features({cell.pk: row for cell, row in zip(cells, seen.features, strict=True)})
    summary.infected += int(labelled.is_parasite.sum())
    summary.healthy += int((~labelled.is_parasite).sum())
