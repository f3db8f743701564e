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
from scipy.special import expit, logit

from fusion.prevalence import estimate
from fusion.stopping import DEFAULT_POLICY
from gameserver.jobs.child_process import Crashed, run_apart
from gameserver.machine import child, evidence, images, queries, staging
from gameserver.machine.models import TrainedModel
from gameserver.questions.models import THICK, THIN
from gameserver.questions.subjects import subject_of
from vision.classifiers import DEFAULT, Classifier, describe
from vision.drift import allow_for_drift
from vision.errors import Unusable
from vision.extraction import FoundCell
from vision.sources import Source, walk
from vision.stages import NAMES, Stager
from vision.trees import Scores

_NO_MODEL = (
    "There is no model trained on real cells yet. "
    "Run load_library PATH (or load_library nlm), then train."
)
_COLUMNS = {
    THIN: ["file", "x", "y", "p_infected"],
    THICK: ["file", "x", "y", "p_infected", "p_white_cell"],
}
_WORTH_STAGING = 0.001  # Low, since another laboratory's faint parasites can score 0.01.
_OVERLAY_SECONDS = 120
_LONGEST_STEM = 100
_IMAGES_AT_ONCE = 50


@dataclass(frozen=True)
class _Image:
    source: Source
    cells: list[FoundCell]
    evidence: Scores
    stages: list[int]  # Empty unless they were asked for.


class Command(BaseCommand):
    help = "Score crops or fields and print CSV: file,x,y,p_infected. Nothing is stored."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, folder or zip")
        parser.add_argument(
            "--overlay", type=Path, metavar="DIR", help="draw the cells found into this folder"
        )
        parser.add_argument(
            "--film",
            choices=[THIN, THICK],
            default=THIN,
            help="thick gives a row for each stained object, and adds the column p_white_cell",
        )
        parser.add_argument(
            "--stages",
            action="store_true",
            help="add the column stage: what the machine proposes, should the cell be infected",
        )

    def handle(
        self, *, paths: list[str], overlay: Path | None, film: str, stages: bool, **options: Any
    ) -> None:
        if stages and film == THICK:
            raise CommandError("--stages is for thin films.")
        scorer = self._site_scorer(film)
        stager = staging.stager_for(None) if stages else None
        if stages and stager is None:
            raise CommandError(staging.TOO_FEW)
        try:
            if overlay:
                Path(overlay).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CommandError(f"Cannot create {overlay}: {error.strerror}.") from error

        found = self._score(paths, scorer.classifier, film, stager)
        everything = np.concatenate([np.zeros(0), *(image.evidence for image in found)])
        prevalence, all_chances = _chances(everything, scorer, film)
        ends = np.cumsum([len(image.cells) for image in found], dtype=int)
        scored = list(zip(found, np.split(all_chances, ends)[:-1], strict=True))
        rows = csv.writer(self.stdout, lineterminator="\n")
        columns = _COLUMNS[film]
        rows.writerow([*columns, "stage"] if stages else columns)
        for image, chances in scored:
            name = _as_text(image.source.name)
            for place, (cell, chance) in enumerate(zip(image.cells, chances, strict=True)):
                row = [name, cell.x, cell.y, f"{chance:.12f}", f"{cell.p_white:.6f}"]
                row = row[: len(columns)]
                if stages:
                    row.append(NAMES[image.stages[place]] if chance >= _WORTH_STAGING else "")
                rows.writerow(row)
        self.stderr.write(
            f"{len(everything):,} cells in {len(found):,} images, "
            f"at a prevalence of {prevalence:.1%}.",
            style_func=str,
        )
        if overlay:
            self._draw(scored, Path(overlay))

    def _score(
        self, paths: list[str], classifier: Classifier, film: str, stager: Stager | None
    ) -> list[_Image]:
        found = []
        usable = self._usable(paths, classifier.name, film)
        while batch := list(itertools.islice(usable, _IMAGES_AT_ONCE)):
            scores = classifier.llr(np.concatenate([seen.features for _, seen in batch]))
            ends = np.cumsum([len(seen.features) for _, seen in batch])
            for (source, seen), own in zip(batch, np.split(scores, ends[:-1]), strict=True):
                # Without their tiles, a million cells still fit in memory.
                cells = [replace(cell, tile=b"") for cell in seen.extraction.cells]
                stages = stager(_usual_features(seen, classifier)) if stager else []
                found.append(_Image(source, cells, own, stages))
        return found

    def _usable(
        self, paths: list[str], classifier: str, film: str
    ) -> Iterator[tuple[Source, child.Seen]]:
        sources = (source for path in paths for source in walk(path))
        for source, seen in images.look_at(sources, classifier, film):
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

    def _site_scorer(self, film: str) -> evidence.Scorer:
        has_tables = TrainedModel._meta.db_table in connection.introspection.table_names()
        model = queries.model_for(None, film) if has_tables else None
        if model and model.infected:
            return evidence.Scorer.of(model)
        if (first := subject_of(film).first_classifier) is None:
            raise CommandError(_NO_MODEL)
        self.stderr.write("No model of this film is trained, so objects are ranked by their stain.")
        return evidence.Scorer(first(), np.zeros(0, evidence.HELD_OUT))


def _usual_features(seen: child.Seen, classifier: Classifier) -> child.Features:
    """Stages are learned from these, whichever classifier finds the parasites."""
    if classifier.name == DEFAULT:
        return seen.features
    return describe(DEFAULT, [cell.tile for cell in seen.extraction.cells])


def _chances(scores: Scores, scorer: evidence.Scorer, film: str) -> tuple[float, Scores]:
    """The prevalence, and each cell's chance of being a parasite."""
    prior, floor, known = estimate(scores).prior, DEFAULT_POLICY.prior_floor, scorer.held_out
    if film == THICK:  # Debris differs from slide to slide, so its scores say nothing of drift.
        return prior, expit(scores + logit(max(prior, floor)))
    screened = allow_for_drift(scores, prior, floor, known["evidence"], known["infected"])
    return screened.prevalence, screened.chances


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
