"""Held-out scores: folds that keep a patient's cells together, and calibration on them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vision.trees import Labels, Scores

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Folds:
    of_cell: Indices
    by_patient: bool  # False when the patients were too few, and their cells had to be split


def split(labels: Labels, patients: Sequence[Hashable], count: int) -> Folds | None:
    """Up to `count` folds, each leaving both classes to train on. None if no such split exists.

    A cell whose patient is "" or None counts as a patient of its own.
    """
    if min(labels.sum(), (~labels).sum()) < 2:
        return None
    numbers: dict[Hashable, int] = {}
    groups = [
        numbers.setdefault((cell,) if patient in ("", None) else patient, len(numbers))
        for cell, patient in enumerate(patients)
    ]
    folds = _deal(labels, np.array(groups), count)
    if all(len(set(labels[folds != fold])) == 2 for fold in np.unique(folds)):
        return Folds(folds, by_patient=True)
    return Folds(_deal(labels, np.arange(len(labels)), count), by_patient=False)


def _deal(labels: Labels, groups: Indices, count: int) -> Indices:
    """Give each group, largest first, to the fold with the smallest share of its classes."""
    shares = np.column_stack([np.bincount(groups, side) / side.sum() for side in (labels, ~labels)])
    filled = np.zeros((count, 2))
    fold_of_group = np.zeros(len(shares), np.intp)
    for group in np.argsort(-shares.sum(axis=1), kind="stable"):
        fold_of_group[group] = fold = np.argmin(filled @ shares[group])
        filled[fold] += shares[group]
    return fold_of_group[groups]


def out_of_fold(folds: Folds, fit_and_score: Callable[[Labels, Labels], Scores]) -> Scores:
    """Each cell's score from `fit_and_score(training, held_out)`, which takes two masks."""
    scores = np.zeros(len(folds.of_cell))
    for fold in np.unique(folds.of_cell):
        held_out = folds.of_cell == fold
        scores[held_out] = fit_and_score(~held_out, held_out)
    return scores


def calibrate(scores: Scores, labels: Labels) -> tuple[float, float]:
    """Slope and intercept that make held-out scores log-likelihood ratios (Platt 1999).

    The targets are softened by one imagined error in each class, so a few cleanly separated cells
    give modest ratios. The labels' own prevalence is taken out of the intercept.
    """
    from scipy.optimize import minimize  # slow to import, and scoring does not need it

    infected, healthy = int(labels.sum()), int((~labels).sum())
    targets = np.where(labels, (infected + 1) / (infected + 2), 1 / (healthy + 2))
    prior = np.log(infected / healthy)
    spread = float(scores.std()) or 1.0
    design = np.column_stack([scores / spread, np.ones(len(scores))])

    def loss(line: Scores) -> tuple[float, Scores]:
        odds = design @ line + prior
        value = np.sum(np.logaddexp(0, odds) - targets * odds)
        return float(value), (expit(odds) - targets) @ design

    slope, intercept = minimize(loss, np.zeros(2), jac=True, bounds=[(0, None), (None, None)]).x
    return float(slope / spread), float(intercept)
