"""Thick fields with their marks, into the library."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from django.db import transaction
from tqdm import tqdm

from fusion.identifiers import key_of
from fusion.tables import TableError
from gameserver.cells.actions import create_field
from gameserver.cells.library import Crop, add_crops, pool_sizes
from gameserver.cells.models import Cell, Spot
from gameserver.machine import actions, evidence, images, schedule
from gameserver.machine.child import Seen
from gameserver.machine.library import Summary, file_name, locate
from gameserver.machine.marks import read_marks
from gameserver.questions.models import THICK
from gameserver.questions.subjects import SPOTS
from gameserver.refusal import Refused
from vision.errors import Unusable
from vision.sources import Source, walk
from vision.thick.marks import Mark, label, series_of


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
    summary, unwanted = Summary(), {file_name(name) for name in exclude}
    sources = [source for path in paths for source in walk(locate(path))]
    marked = _pair(sources, marks, summary)
    wanted = {each: own for each, own in marked.items() if file_name(each.name) not in unwanted}
    summary.excluded = len(marked) - len(wanted)

    usable = []
    results = images.look_at(wanted, SPOTS.classifier, THICK, keep=True)
    for source, seen in tqdm(results, "Reading", len(wanted), unit=" fields", disable=not progress):
        if problem := seen if isinstance(seen, Unusable) else _misfit(seen, wanted[source]):
            summary.leave_out(source.name, problem)
        elif isinstance(seen, Seen):
            usable.append((source, seen))
    if not usable and not summary.excluded:
        advice = f"None of the fields that {table} marks could be used."
        raise Refused("\n".join([advice, *summary.notices[:10]]), "no_fields")

    with transaction.atomic():  # All at once, or a worker might vet half a library.
        for source, seen in usable:
            add_field(source.name, seen, wanted[source], summary)
    if THICK in schedule.unvetted_questions():
        summary.notices += actions.vet_library(THICK)
    summary.pools = pool_sizes(THICK, drawn=False)
    return summary


def _pair(
    sources: list[Source], marks: dict[str, list[Mark]], summary: Summary
) -> dict[Source, list[Mark]]:
    """A row may name a file by any end of its path, with or without its extension."""
    by_stem = defaultdict(list)
    for source in sources:
        for name in {(last := _parts(source.name)[-1]), PurePosixPath(last).stem}:
            by_stem[name].append(source)
    paired: dict[Source, list[Mark]] = defaultdict(list)
    for name, own in marks.items():
        *folders, last = _parts(name)
        found = by_stem[last]
        for depth, folder in enumerate(reversed(folders), start=2):
            if len(found) > 1:
                found = [each for each in found if _parts(each.name)[-depth:][0] == folder]
        if len(found) == 1:
            paired[found[0]] += own
        else:
            several = "Several files have this name. Give its folder in the table."
            summary.leave_out(
                name, several if found else "It has marks, but no such file was found."
            )
    tables = (".csv", ".tsv", ".txt")
    if unmarked := [s.name for s in sources if s not in paired and not s.name.endswith(tables)]:
        summary.notices.append(
            f"Files with no marks, which are left out: {len(unmarked):,}, such as {unmarked[0]}."
        )
    return paired


def _parts(path: str) -> list[str]:
    return [key_of(part) for part in path.replace("\\", "/").split("/")]


def _misfit(seen: Seen, marks: list[Mark]) -> str:
    """Marks in other units, or of another picture, would teach the machine nonsense."""
    width, height = seen.extraction.width, seen.extraction.height
    if any(mark.x > width or mark.y > height for mark in marks):
        return f"A mark lies outside its {width} by {height} pixels."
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
    *folders, file = PurePosixPath(name.encode(errors="replace").decode()).parts
    donor = hashlib.sha256("/".join([*folders[-1:], series_of(file)]).encode()).hexdigest()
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
