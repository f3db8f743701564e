"""Labelled crops, from zips and folders into the library."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from uuid import NAMESPACE_URL, uuid5

from django.db import transaction
from django.utils import timezone
from tqdm import tqdm

from fusion.identifiers import key_of
from gameserver.cells.library import Crop, add_crops, assign_pools, pool_sizes
from gameserver.cells.models import Pool
from gameserver.machine import actions, evidence, images, lessons, nlm, schedule
from gameserver.machine.child import Features
from gameserver.machine.models import LibraryFetch, Scope
from gameserver.questions.models import THIN
from gameserver.refusal import Refused
from gameserver.sql.bulk import batches
from vision.classifiers import DEFAULT
from vision.errors import Unusable
from vision.sources import Source, walk

_LABELS = {"parasitized": True, "infected": True, "uninfected": False, "healthy": False}
_FOLDERS = "Parasitized, Uninfected, infected or healthy"
_NLM_PATIENT = re.compile(r"C\d+", re.IGNORECASE)
_BATCH = 1000

Report = Callable[[str, int, int], None]
"""A callback for progress. It takes a `LibraryFetch.Stage`, the amount done and the total."""


@dataclass
class Summary:
    """What a load did. `str()` is the report; `notices` name the files left out, and why."""

    infected: int = 0
    healthy: int = 0
    known: int = 0
    excluded: int = 0
    unusable: int = 0
    notices: list[str] = field(default_factory=list)
    pools: Counter[tuple[str, int]] = field(default_factory=Counter)

    @property
    def added(self) -> int:
        return self.infected + self.healthy

    @property
    def left_out(self) -> str:
        return (
            f"Left out: {self.known:,} already loaded, {self.excluded:,} excluded, "
            f"{self.unusable:,} unusable."
        )

    def leave_out(self, name: str, reason: object) -> None:
        self.unusable += 1
        self.notices.append(f"{name}: {reason}")

    def __str__(self) -> str:
        lines = [
            f"Added {self.added:,} cells: {self.infected:,} infected, {self.healthy:,} healthy.",
            self.left_out,
            "",
            f"{'Library':<10}{'infected':>10}{'healthy':>10}",
        ]
        for pool in (Pool.TEACHING, Pool.CONTROL, Pool.DOUBTFUL):
            infected, healthy = self.pools[pool, True], self.pools[pool, False]
            lines.append(f"{pool.value:<10}{infected:>10,}{healthy:>10,}")
        return "\n".join(lines)


def load_library(
    paths: Sequence[str | os.PathLike[str]],
    exclude: Collection[str] = (),
    *,
    progress: bool = False,
    report: Report = lambda *_: None,
) -> Summary:
    """Store the crops that the library lacks, vet it, and ask for training.

    The path "nlm" is NLM's full set, downloaded once. A crop whose file name is in `exclude` is
    left out, and retired if it was loaded before. `progress` draws bars on standard error.
    """
    summary = Summary()
    unwanted = {file_name(name) for name in exclude}
    sources = [
        source
        for path in paths
        for source in walk(_download(progress, report) if path == "nlm" else locate(path))
    ]
    wanted = [source for source in sources if file_name(source.name) not in unwanted]
    summary.excluded = len(sources) - len(wanted)
    crops = _read(wanted, summary, progress, report)
    if not crops and not summary.excluded:
        problems = summary.notices[:10]
        advice = f"No labelled crops were found. They belong in folders named {_FOLDERS}."
        raise Refused("\n".join([advice, *problems]), "no_crops")
    if unwanted and not summary.excluded:
        summary.notices.append("None of the names to exclude is among these files.")

    report(LibraryFetch.Stage.VETTING, 0, 0)
    # All at once, or a worker might vet half a library: the infected half, say.
    with transaction.atomic():
        for batch in batches(crops, _BATCH):
            _store(batch, summary)
        _retire(unwanted, summary)
    if THIN in schedule.unvetted_questions():
        summary.notices += actions.vet_library()
    if "nlm" in paths:
        loaded = {"loaded_at": timezone.now(), "problem": ""}
        LibraryFetch.objects.update_or_create(pk=1, defaults=loaded)
    summary.pools = pool_sizes(drawn=False)
    return summary


def locate(path: str | os.PathLike[str]) -> Path:
    if not Path(path).exists():
        raise Refused(f"{path} does not exist.", "no_such_path")
    # In full, because the label may be the name of the current folder.
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolving would drop a link's name)


def _download(progress: bool, report: Report) -> Path:
    with tqdm(
        desc="Downloading", total=nlm.SIZE, unit="B", unit_scale=True, disable=not progress
    ) as bar:

        def advance(done: int) -> None:
            bar.update(done - bar.n)
            report(LibraryFetch.Stage.DOWNLOADING, done, nlm.SIZE)

        return nlm.download(advance)


def file_name(path: str) -> str:
    return key_of(PurePosixPath(path.replace("\\", "/")).name)


def label_and_donor(path: str) -> tuple[bool, str] | None:
    """The label is the nearest folder that names one.

    The patient is the C-number that leads NLM's file names, or else the rest of the folder path.
    """
    *folders, name = PurePosixPath(path.replace("\\", "/")).parts
    for depth in reversed(range(len(folders))):
        infected = _LABELS.get(folders[depth].strip().casefold().removesuffix(".zip"))
        if infected is not None:
            number = _NLM_PATIENT.match(name)
            rest = "/".join(folders[:depth] + folders[depth + 1 :])
            return infected, number[0].upper() if number else uuid5(NAMESPACE_URL, ascii(rest)).hex
    return None


def _read(
    sources: list[Source], summary: Summary, progress: bool, report: Report
) -> list[tuple[Crop, Features]]:
    labels = {}
    for source in sources:
        if label := label_and_donor(source.name):
            labels[source] = label
        else:
            summary.leave_out(source.name, _why_unlabelled(source))

    copies: dict[str, list[tuple[Crop, Features]]] = {}
    results = images.look_at(labels, DEFAULT)
    bar = tqdm(results, "Reading", len(labels), unit=" cells", disable=not progress)
    for done, (source, seen) in enumerate(bar, start=1):
        report(LibraryFetch.Stage.READING, done, len(labels))
        if isinstance(seen, Unusable):
            summary.leave_out(source.name, seen)
        elif seen.extraction.kind != "crop":
            summary.leave_out(source.name, "This is a whole field. The library takes single cells.")
        else:
            (cell,), digest = seen.extraction.cells, seen.extraction.digest
            infected, donor = labels[source]
            name = PurePosixPath(source.name).name.encode(errors="replace").decode()
            crop = Crop(name, digest, donor, infected, cell.tile, cell.stain)
            copies.setdefault(digest, []).append((crop, seen.features[0]))
    return list(_one_of_each(copies.values(), summary))


def _why_unlabelled(source: Source) -> object:
    try:
        source.read()
    except Unusable as error:  # A damaged zip, say: its folders were never seen.
        return error
    return f"It is in no folder named {_FOLDERS}."


def _one_of_each(
    groups: Iterable[list[tuple[Crop, Features]]], summary: Summary
) -> Iterable[tuple[Crop, Features]]:
    for copies in groups:
        if len({crop.label for crop, _ in copies}) == 1:
            summary.known += len(copies) - 1
            yield copies[0]
        else:
            for crop, _ in copies:
                summary.leave_out(crop.name, "The same image is filed as infected and as healthy.")


def _store(batch: list[tuple[Crop, Features]], summary: Summary) -> None:
    features = {crop.digest: row for crop, row in batch}
    cells = add_crops(crop for crop, _ in batch)
    evidence.store_features({cell.pk: features[cell.digest] for cell in cells})
    summary.infected += sum(cell.reference is True for cell in cells)
    summary.healthy += sum(cell.reference is False for cell in cells)
    summary.known += len(batch) - len(cells)


def _retire(names: set[str], summary: Summary) -> None:
    loaded = lessons.library(drawn=False).values_list("pk", "name")
    if names and (pools := {cell: Pool.RETIRED for cell, name in loaded if key_of(name) in names}):
        assign_pools(pools)
        schedule.request(Scope())
        summary.notices.append(f"Retired {len(pools):,} excluded cells that were loaded before.")
