"""Held-out scores: folds that keep a patient's cells together, and what is measured on them."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import expit
from threadpoolctl import threadpool_limits

from vision.odds import MOST_DOUBT, to_evidence
from vision.trees import Labels, Scores

T = TypeVar("T")
Indices = NDArray[np.intp]

_THREADS = 2
# In a comparison, no one cell costs more than a 150-to-1 mistake: its label may be the mistake.
_WORST_LOSS = 5.0


@dataclass(frozen=True)
class Folds:
    held: tuple[Labels, ...]  # for each fold, which cells it holds out
    by_patient: bool  # False when the patients were too few, and their cells had to be split

    def fit(self, learn: Callable[[Labels], T]) -> list[T]:
        """`learn(mask of training cells)` for each fold."""
        # Whole folds side by side: the libraries' own threads spin when the cores are busy.
        with threadpool_limits(1), ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(learn, (~held for held in self.held)))

    def held_out(
        self,
        scorers: Sequence[Callable[[NDArray[np.float32]], Scores]],
        features: NDArray[np.float32],
    ) -> Scores:
        """Each cell's score from the scorer of the fold that held it out."""
        scores = np.zeros(len(features))
        for held, scorer in zip(self.held, scorers, strict=True):
            scores[held] = scorer(features[held])
        return scores


def split(
    labels: Labels, patients: Sequence[Hashable], count: int, trusted: Labels | None = None
) -> Folds | None:
    """Up to `count` folds, each leaving trusted cells of both classes to train on, or else None.

    A cell whose patient is "" or None counts as a patient of its own.

    >>> labels = np.array([True, False] * 4)
    >>> folds = split(labels, patients=list("aabbccdd"), count=4)
    >>> len(folds.held), folds.by_patient
    (4, True)
    """
    usable = np.ones(len(labels), bool) if trusted is None else trusted
    classes = [labels & usable, ~labels & usable]
    if min(members.sum() for members in classes) < 2:
        return None
    numbers: dict[Hashable, int] = {}
    groups = [
        numbers.setdefault((cell,) if patient in ("", None) else patient, len(numbers))
        for cell, patient in enumerate(patients)
    ]
    held = _deal(classes, np.array(groups), count)
    if all((members & ~fold).any() for fold in held for members in classes):
        return Folds(held, by_patient=True)
    return Folds(_deal(classes, np.arange(len(labels)), count), by_patient=False)


def _deal(classes: list[Labels], groups: Indices, count: int) -> tuple[Labels, ...]:
    """Give each group, largest first, to the fold with the smallest share of its classes."""
    shares = np.column_stack([np.bincount(groups, members) / members.sum() for members in classes])
    filled = np.zeros((count, len(classes)))
    fold_of_group = np.zeros(len(shares), np.intp)
    for group in np.argsort(-shares.sum(axis=1), kind="stable"):
        fold_of_group[group] = fold = np.argmin(filled @ shares[group])
        filled[fold] += shares[group]
    return tuple(fold_of_group[groups] == fold for fold in np.unique(fold_of_group))


def calibrate(scores: Scores, labels: Labels) -> tuple[float, float]:
    """Slope and intercept that make held-out scores log-likelihood ratios (Platt 1999).

    The targets are softened by one imagined error in each class, so a few cleanly separated cells
    give modest ratios. The labels' own prevalence is taken out of the intercept.

    >>> scores, labels = np.array([-50.0, -50, 50, 50]), np.array([False, False, True, True])
    >>> slope, _ = calibrate(scores, labels)
    >>> round(50 * slope, 1)  # Four cells earn odds of only 3 to 1.
    1.1
    """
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


def fit_doubt(raw: Scores, labels: Labels) -> float:
    """The `doubt` under which calibrated held-out scores explain the labels best.

    >>> labels = np.arange(200) % 2 == 1
    >>> raw = np.where(labels, 9.0, -9.0)
    >>> with_errors = np.concatenate([-raw[:4], raw[4:]])
    >>> fit_doubt(raw, labels) < fit_doubt(with_errors, labels)
    True
    """
    prior = np.log(labels.sum() / (~labels).sum())

    def loss(doubt: float) -> float:
        odds = to_evidence(raw, doubt) + prior
        return float(np.logaddexp(0, np.where(labels, -odds, odds)).sum())

    return float(minimize_scalar(loss, bounds=(0, MOST_DOUBT)).x)


def figures(llr: Scores, labels: Labels) -> dict[str, float]:
    """How held-out evidence reads the labels, at their own prevalence. Needs both classes.

    >>> found = figures(np.array([-3.0, -2, -1, 4]), np.array([False, False, True, True]))
    >>> found["sensitivity"], found["specificity"], found["auc"]
    (0.5, 1.0, 1.0)
    """
    odds = llr + np.log(labels.sum() / (~labels).sum())
    right = (odds > 0) == labels
    healthy = np.sort(llr[~labels])
    beaten = healthy.searchsorted(llr[labels], "left") + healthy.searchsorted(llr[labels], "right")
    return {
        "accuracy": float(right.mean()),
        "sensitivity": float(right[labels].mean()),
        "specificity": float(right[~labels].mean()),
        "auc": float(beaten.mean() / (2 * len(healthy))),
        "log_loss": float(np.logaddexp(0, np.where(labels, -odds, odds)).mean()),
    }


def no_worse(challenger: Scores, champion: Scores, labels: Labels, familiar: Labels) -> bool:
    """Whether the challenger's held-out log-loss is no higher than the champion's.

    It must also stay within two standard errors on the `familiar` cells, those that the champion
    learned from, or a large batch of wrong labels could win by agreeing with itself.

    >>> labels, familiar = np.array([True, False] * 10), np.ones(20, bool)
    >>> sure, unsure = np.where(labels, 4.0, -4.0), np.where(labels, 1.0, -1.0)
    >>> no_worse(sure, unsure, labels, familiar), no_worse(unsure, sure, labels, familiar)
    (True, False)
    """

    def excess(cells: Labels) -> Scores:
        return _losses(challenger[cells], labels[cells]) - _losses(champion[cells], labels[cells])

    if familiar.any():
        on_familiar = excess(familiar)
        if on_familiar.mean() > 2 * on_familiar.std() / np.sqrt(len(on_familiar)) + 1e-6:
            return False
    return bool(excess(np.ones(len(labels), bool)).mean() <= 1e-6)


def _losses(llr: Scores, labels: Labels) -> Scores:
    """Each cell's log-loss, under the prior that fits these cells best."""
    infected = np.clip(labels.sum(), 0.5, len(labels) - 0.5)
    odds = llr + brentq(lambda prior: expit(llr + prior).sum() - infected, -40, 40)
    losses: Scores = np.minimum(np.logaddexp(0, np.where(labels, -odds, odds)), _WORST_LOSS)
    return losses
