"""What runs in a child process. No Django here, and nothing heavy is imported until needed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gameserver.questions.subjects import subject_of
from vision import classifiers
from vision.classifiers import Classifier, Trained
from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell
from vision.trees import Labels, Scores

Features = NDArray[np.float32]


@dataclass(frozen=True)
class Lessons:
    """Labelled cells, as parallel sequences in the order of their ids."""

    ids: list[int]
    labels: Labels
    patients: list[str]
    trusted: Labels


@dataclass(frozen=True)
class Verdicts:
    """A `vision.vetting.Vetting` in plain types, so that the parent need not import that module."""

    pools: list[str]
    difficulty: list[float]
    llr: list[float]
    notices: list[str]


@dataclass(frozen=True)
class Seen:
    """One image's cells, with a row of features for each."""

    extraction: Extraction
    features: Features


def look(
    images: Sequence[bytes], classifier: str, question: str, keep: bool
) -> list[Seen | Unusable]:
    """`keep` asks for what is stored of a field, as well as its cells."""
    extract = subject_of(question).extract
    # All the cutting first, then all the describing: each keeps the processor's caches warm.
    cut: list[Extraction | Unusable] = []
    for image in images:
        try:
            cut.append(extract(image, "auto", keep))
        except Unusable as error:
            cut.append(error)

    def described(extraction: Extraction) -> Seen:
        tiles = [cell.tile for cell in extraction.cells]
        return Seen(extraction, classifiers.describe(classifier, tiles))

    return [each if isinstance(each, Unusable) else described(each) for each in cut]


def draw(image: bytes, cells: Sequence[FoundCell], chances: Sequence[float]) -> bytes:
    from vision.overlay import draw_overlay

    return draw_overlay(image, cells, chances)


def vet(features: Features, lessons: Lessons, revealed: list[bool]) -> Verdicts:
    from vision import vetting

    result = vetting.vet(features, lessons.labels, lessons.patients, revealed)
    pools = [pool.value for pool in result.pools]
    return Verdicts(pools, result.difficulty.tolist(), result.llr.tolist(), list(result.notices))


def train(name: str, tiles: list[bytes], features: Features, lessons: Lessons) -> Trained | None:
    from vision import training

    return training.train(name, tiles, features, lessons.labels, lessons.patients, lessons.trusted)


def adapt(
    base: Classifier, scores: Scores, features: Features, lessons: Lessons, population: Features
) -> Trained | None:
    from vision import adaptation

    return adaptation.adapt(base, scores, features, lessons.labels, lessons.patients, population)


def judge(
    challenger: Scores, champion: Scores | None, labels: Labels, familiar: Labels
) -> tuple[dict[str, float], bool]:
    """The challenger's held-out figures, and whether it may take over."""
    from vision import validation

    wins = champion is None or validation.no_worse(challenger, champion, labels, familiar)
    return validation.figures(challenger, labels), wins
