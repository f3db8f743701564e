"""Stored features, and what a model makes of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from gameserver.cells.models import Cell, Tile
from gameserver.cells.queries import tiles_of
from gameserver.jobs.child_process import run_apart
from gameserver.machine.child import Features
from gameserver.machine.models import Analysis, TrainedModel, Weights
from gameserver.questions.subjects import subject_of
from gameserver.sql import bulk
from vision import classifiers
from vision.classifiers import FORMAT, Classifier
from vision.trees import Labels, Scores

HELD_OUT = np.dtype([("cell", "<i8"), ("infected", "?"), ("evidence", "<f8")])

_FLOAT = np.dtype("<f4")
_BATCH = 2000
_SECONDS = 300


@dataclass(frozen=True)
class Scorer:
    classifier: Classifier
    held_out: NDArray[Any]

    @classmethod
    def of(cls, model: TrainedModel) -> "Scorer":
        weights = Weights.objects.get(model=model)
        classifier = Classifier.from_bytes(bytes(weights.classifier))
        return cls(classifier, np.frombuffer(weights.held_out, HELD_OUT))

    def learned_from(self, cell_ids: Sequence[int]) -> Labels:
        return np.isin(cell_ids, self.held_out["cell"])

    def evidence(self, cell_ids: Sequence[int], features: Features) -> Scores:
        """Log-likelihood ratios, held out for the cells that the model learned from.

        Its own score of such a cell would only repeat the label, and count people's votes twice.
        """
        scores = self.classifier.llr(features)
        learned = self.learned_from(cell_ids)
        places = self.held_out["cell"].searchsorted(np.asarray(cell_ids)[learned])
        scores[learned] = self.held_out["evidence"][places]
        return scores

    def difficulty(self, evidence: Scores) -> Scores:
        """The scale of the library's: a cell's rank in the class that it looks like, plainest 0."""
        if not len(self.held_out):  # It learned from no library.
            return np.full(len(evidence), 0.5)
        infected, scores = self.held_out["infected"], self.held_out["evidence"]
        as_healthy = np.sort(scores[~infected]).searchsorted(evidence) / (~infected).sum()
        as_infected = np.sort(-scores[infected]).searchsorted(-evidence) / infected.sum()
        ranks: Scores = np.where(evidence > 0, as_infected, as_healthy)
        return ranks


def batches(cell_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Few enough ids for one query."""
    return bulk.batches(cell_ids, _BATCH)


def tiles_in_order(cell_ids: Sequence[int]) -> list[bytes]:
    """Raises KeyError if a cell was erased meanwhile; the task's next attempt leaves it out."""
    tiles = {cell: tile for batch in batches(cell_ids) for cell, tile in tiles_of(batch).items()}
    return [tiles[cell] for cell in cell_ids]


def features_of(cell_ids: Sequence[int], classifier: str | None = None) -> Features:
    """A row for each of one or more cells of one question.

    Those of the question's usual classifier are made once, and stored.
    """
    usual = subject_of(Cell.objects.get(pk=cell_ids[0]).question_id).classifier
    if classifier and classifier != usual:
        return np.concatenate([_describe(batch, classifier) for batch in batches(cell_ids)])
    return np.concatenate([_usual_features(batch, usual) for batch in batches(cell_ids)])


def _describe(cell_ids: Sequence[int], classifier: str) -> Features:
    return run_apart(classifiers.describe, classifier, tiles_in_order(cell_ids), seconds=_SECONDS)


def stored_features(cell_ids: Sequence[int]) -> dict[int, Features]:
    """By cell, for one batch of cells. A cell with no stored features is left out."""
    stored = Analysis.objects.filter(cell__in=cell_ids, format=FORMAT)
    return {
        cell: np.frombuffer(data, _FLOAT) for cell, data in stored.values_list("cell", "features")
    }


def _usual_features(cell_ids: Sequence[int], classifier: str) -> Features:
    rows = stored_features(cell_ids)
    if missing := [cell for cell in cell_ids if cell not in rows]:
        described = dict(zip(missing, _describe(missing, classifier), strict=True))
        store_features(described)
        rows |= described
    return np.array([rows[cell] for cell in cell_ids], np.float32)


@transaction.atomic
def store_features(rows: Mapping[int, Features]) -> None:
    for batch in batches(list(rows)):
        # Holding the tiles keeps a slide that is being deleted from regaining its features.
        present = Tile.objects.select_for_update().filter(cell__in=batch).order_by("cell")
        Analysis.objects.bulk_create(
            [
                Analysis(cell_id=cell, format=FORMAT, features=rows[cell].astype(_FLOAT).tobytes())
                for cell in present.values_list("cell", flat=True)
            ],
            update_conflicts=True,
            update_fields=["format", "features"],
            unique_fields=["cell"],
        )


def analyse(model: TrainedModel, scorer: Scorer, cell_ids: Sequence[int]) -> Scores:
    """Score the cells, and record the scores as this model's."""
    features = features_of(cell_ids)  # Stored under any classifier: it makes the cell's row.
    if model.classifier != subject_of(model.question_id).classifier:
        features = features_of(cell_ids, model.classifier)
    scores = scorer.evidence(cell_ids, features)
    record(model, cell_ids, scores)
    return scores


def record(model: TrainedModel, cell_ids: Sequence[int], scores: Scores) -> None:
    rows = ((cell, model.pk, score) for cell, score in zip(cell_ids, scores.tolist(), strict=True))
    bulk.update_rows(Analysis, ["model", "evidence"], rows)
