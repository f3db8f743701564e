import csv
import itertools
import re
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from fusion.prevalence import estimate
from fusion.stopping import DEFAULT_POLICY
from gameserver.jobs.child_process import Crashed, run_apart
from gameserver.machine import child, evidence, images, queries
from gameserver.machine.models import TrainedModel
from vision.classifiers import Classifier
from vision.drift import allow_for_drift
from vision.errors import Unusable
from vision.extraction import FoundCell
from vision.sources import Source, walk
from vision.trees import Scores

_NO_MODEL = (
    "There is no model trained on real cells yet. "
    "Run load_library PATH (or load_library nlm), then train."
)
_OVERLAY_SECONDS = 120
_LONGEST_STEM = 100
_IMAGES_AT_ONCE = 50


@dataclass(frozen=True)
class _Image:
    source: Source
    cells: list[FoundCell]
    evidence: Scores


class Command(BaseCommand):
    help = "Score crops or fields and print CSV: file,x,y,p_infected. Nothing is stored."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, folder or zip")
        parser.add_argument(
            "--overlay", type=Path, metavar="DIR", help="draw the cells found into this folder"
        )

    def handle(self, *, paths: list[str], overlay: Path | None, **options: Any) -> None:
        scorer = _site_scorer()
        try:
            if overlay:
                Path(overlay).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CommandError(f"Cannot create {overlay}: {error.strerror}.") from error

        found = self._score(paths, scorer.classifier)
        everything = np.concatenate([np.zeros(0), *(image.evidence for image in found)])
        screened = allow_for_drift(
            everything,
            estimate(everything).prior,
            DEFAULT_POLICY.prior_floor,
            scorer.held_out["evidence"],
            scorer.held_out["infected"],
        )
        ends = np.cumsum([len(image.cells) for image in found], dtype=int)
        scored = list(zip(found, np.split(screened.chances, ends)[:-1], strict=True))
        rows = csv.writer(self.stdout, lineterminator="\n")
        rows.writerow(["file", "x", "y", "p_infected"])
        for image, chances in scored:
            name = _as_text(image.source.name)
            for cell, chance in zip(image.cells, chances, strict=True):
                rows.writerow([name, cell.x, cell.y, f"{chance:.12f}"])
        self.stderr.write(
            f"{len(everything):,} cells in {len(found):,} images, "
            f"at a prevalence of {screened.prevalence:.1%}.",
            style_func=str,
        )
        if overlay:
            self._draw(scored, Path(overlay))

    def _score(self, paths: list[str], classifier: Classifier) -> list[_Image]:
        found = []
        usable = self._usable(paths, classifier.name)
        while batch := list(itertools.islice(usable, _IMAGES_AT_ONCE)):
            scores = classifier.llr(np.concatenate([seen.features for _, seen in batch]))
            ends = np.cumsum([len(seen.features) for _, seen in batch])
            for (source, seen), own in zip(batch, np.split(scores, ends[:-1]), strict=True):
                # Without their tiles, a million cells still fit in memory.
                cells = [replace(cell, tile=b"") for cell in seen.extraction.cells]
                found.append(_Image(source, cells, own))
        return found

    def _usable(self, paths: list[str], classifier: str) -> Iterator[tuple[Source, child.Seen]]:
        sources = (source for path in paths for source in walk(path))
        for source, seen in images.look_at(sources, classifier):
            if isinstance(seen, Unusable):
                self.stderr.write(f"{source.name}: {seen}")
            else:
                yield source, seen

    def _draw(self, scored: list[tuple[_Image, Scores]], folder: Path) -> None:
        taken: set[str] = set()
        for image, chances in scored:
            try:
                data = image.source.read()
                jpeg = run_apart(
                    child.draw, data, image.cells, chances.tolist(), seconds=_OVERLAY_SECONDS
                )
                _overlay_path(folder, image.source.name, taken).write_bytes(jpeg)
            except (Unusable, Crashed, OSError) as error:
                self.stderr.write(f"{image.source.name}: No overlay was drawn: {error}")


def _site_scorer() -> evidence.Scorer:
    has_tables = TrainedModel._meta.db_table in connection.introspection.table_names()
    model = queries.model_for(None) if has_tables else None
    if model is None:
        raise CommandError(_NO_MODEL)
    return evidence.Scorer.of(model)


def _as_text(name: str) -> str:
    """The same path, in a form that a spreadsheet will not run as a formula."""
    name = name.encode(errors="backslashreplace").decode()
    return f"./{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def _overlay_path(folder: Path, name: str, taken: set[str]) -> Path:
    """Never an original's own name, in case the folder is the one that was screened."""
    stem = re.sub(r"[^\w-]", "_", PurePosixPath(name).stem, flags=re.ASCII)[:_LONGEST_STEM]
    names = (f"{stem}-{copy}" if copy > 1 else stem for copy in itertools.count(1))
    free = next(name for name in names if name.casefold() not in taken)
    taken.add(free.casefold())
    return folder / f"{free}.overlay.jpg"
