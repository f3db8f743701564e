"""Finding and cutting the fields that a table of marks names."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import TypeVar

from tqdm import tqdm

from fusion.identifiers import key_of
from gameserver.machine import images
from gameserver.machine.child import Seen
from gameserver.machine.library import Summary, file_name, locate
from gameserver.questions.models import THICK
from gameserver.questions.subjects import subject_of
from gameserver.refusal import Refused
from vision.errors import Unusable
from vision.sources import Source, walk
from vision.stages import StageMark
from vision.thick.marks import Mark, series_of

M = TypeVar("M", Mark, StageMark)


def marked_fields(
    paths: Sequence[str | os.PathLike[str]],
    table: Path,
    marks: Mapping[str, list[M]],
    exclude: Collection[str],
    summary: Summary,
    *,
    film: str,
    misfit: Callable[[Seen, list[M]], str],
    progress: bool,
) -> Iterator[tuple[str, Seen, list[M]]]:
    """Each usable field's name, cells and marks. The summary is told of the others.

    Marks in other units, or of another picture, would teach the machine nonsense. `misfit` says
    why a field's marks look like that, if they do.
    """
    unwanted = {file_name(name) for name in exclude}
    sources = [source for path in paths for source in walk(locate(path))]
    marked = _pair(sources, marks, summary)
    wanted = {each: own for each, own in marked.items() if file_name(each.name) not in unwanted}
    summary.excluded = len(marked) - len(wanted)

    is_any_usable = False
    results = images.look_at(wanted, subject_of(film).classifier, film, keep=film == THICK)
    for source, seen in tqdm(results, "Reading", len(wanted), unit=" fields", disable=not progress):
        own = wanted[source]
        if isinstance(seen, Unusable):
            summary.leave_out(source.name, seen)
        elif problem := _outside(seen, own) or misfit(seen, own):
            summary.leave_out(source.name, problem)
        else:
            is_any_usable = True
            yield source.name, seen, own
    if not is_any_usable and not summary.excluded:
        advice = f"None of the fields that {table} marks could be used."
        raise Refused("\n".join([advice, *summary.notices[:10]]), "no_fields")


def file_and_donor(name: str) -> tuple[str, str]:
    """A field's file name without its folders, and a stand-in for its patient."""
    *folders, file = PurePosixPath(name.encode(errors="replace").decode()).parts
    return file, hashlib.sha256("/".join([*folders[-1:], series_of(file)]).encode()).hexdigest()


def _pair(
    sources: list[Source], marks: Mapping[str, list[M]], summary: Summary
) -> dict[Source, list[M]]:
    """A row may name a file by any end of its path, with or without its extension."""
    by_stem = defaultdict(list)
    for source in sources:
        for name in {(last := _parts(source.name)[-1]), PurePosixPath(last).stem}:
            by_stem[name].append(source)
    paired: dict[Source, list[M]] = defaultdict(list)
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


def _outside(seen: Seen, marks: list[M]) -> str:
    width, height = seen.extraction.width, seen.extraction.height
    if any(mark.x > width or mark.y > height for mark in marks):
        return f"A mark lies outside its {width} by {height} pixels."
    return ""
