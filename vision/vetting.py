"""Sort labelled cells into teaching cells, controls and likely mislabels, with no outside list."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vision import trees, validation
from vision.trees import Labels, Scores

_FOLDS = 4
_ROUNDS, _RATE = 50, 0.2
_MOST_TRAINING_CELLS = 8000  # a fold's classifier gains nothing measurable from more

# The training game deals 241 healthy and 20 infected cells; a few spare let a replay differ.
_GATE_NEEDS = {False: 241, True: 20}
_GATE_SPARE = 1.1
# Teaching cells come from the part of each class that the classifier agrees with most. One in
# three of that part stays a control, or players would be weighed on hard cells alone.
_CLEAR_SHARE = 0.5
_TEACHING_SHARE_OF_CLEAR = 2 / 3
_MOST_TEACHING_SHARE = 0.85  # of a class, even to fill the gate
_RANK_NOISE = 1.3  # a teaching cell may drift this far past the clear part before it is dropped
# A label is doubtful when the cell's looks are 5 to 1 against it.
_DOUBTFUL = np.log(5)


class Pool(StrEnum):
    TEACHING = "teaching"
    CONTROL = "control"
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Vetting:
    """One entry for each cell, in the order given."""

    pools: tuple[Pool, ...]
    difficulty: Scores  # 0 for the plainest cell of its class, 1 for the hardest
    llr: Scores  # out-of-fold log P(looks | infected) / P(looks | healthy); 0 if not checked
    notices: tuple[str, ...]  # what the library was too small for

    @property
    def trusted(self) -> Labels:
        return np.array([pool != Pool.DOUBTFUL for pool in self.pools], bool)


def vet(
    features: NDArray[np.float32],
    labels: ArrayLike,
    patients: Sequence[Hashable],
    revealed: ArrayLike | None = None,
) -> Vetting:
    """Check each label (true for infected) against a classifier that never saw its patient.

    Cells whose labels are already `revealed` to players stay teaching cells while they are clear.

    >>> labels = np.arange(200) % 2 == 1
    >>> features = np.random.default_rng(0).normal(6 * labels, 1, (3, 200)).T.astype(np.float32)
    >>> labels[0] = True  # A healthy cell, mislabelled.
    >>> vetting = vet(features, labels, patients=range(200))
    >>> np.flatnonzero(~vetting.trusted).tolist()
    [0]
    """
    infected = np.asarray(labels, bool)
    shown = np.zeros(len(infected), bool) if revealed is None else np.asarray(revealed, bool)
    if not len(features) == len(infected) == len(patients):
        raise ValueError("Vetting needs one row of features, one label and one patient per cell.")
    folds = validation.split(infected, patients, _FOLDS)
    notices = []
    llr = np.zeros(len(infected))
    if folds is None:
        notices.append("Labels were not checked: that takes two infected and two healthy cells.")
    else:
        llr = _held_out_llr(features, infected, folds)
        if not folds.by_patient:
            notices.append("Too few patients to hold any out: labels were checked cell by cell.")

    agreement = np.where(infected, llr, -llr)
    pools = [Pool.DOUBTFUL if value < -_DOUBTFUL else Pool.CONTROL for value in agreement]
    difficulty = np.full(len(infected), 0.5)
    for label, needed in _GATE_NEEDS.items():
        members = np.flatnonzero(infected == label)
        plainest_first = members[np.argsort(-agreement[members], kind="stable")]
        if folds is not None:
            difficulty[plainest_first] = np.linspace(0, 1, len(members))
        teaching = _teaching(plainest_first[agreement[plainest_first] >= 0], shown, needed)
        for cell in teaching:
            pools[cell] = Pool.TEACHING
        if len(teaching) < needed:
            kind = "infected" if label else "healthy"
            notices.append(
                f"Only {len(teaching)} {kind} teaching cells; a full training game takes {needed}."
            )
    return Vetting(tuple(pools), difficulty, llr, tuple(notices))


def _held_out_llr(features: NDArray[np.float32], labels: Labels, folds: validation.Folds) -> Scores:
    def fit(training: Labels) -> trees.Forest:
        rows = _thinned(np.flatnonzero(training), labels)
        return trees.boost(features[rows], labels[rows], _ROUNDS, _RATE)

    scores = folds.held_out(folds.fit(fit), features)
    slope, intercept = validation.calibrate(scores, labels)
    return slope * scores + intercept


def _thinned(rows: validation.Indices, labels: Labels) -> validation.Indices:
    """At most half the training limit of each class, so that a rare class keeps every cell."""
    shuffled = np.random.default_rng(0).permutation(rows)
    sides = (shuffled[labels[shuffled]], shuffled[~labels[shuffled]])
    return np.concatenate([side[: _MOST_TRAINING_CELLS // 2] for side in sides])


def _teaching(
    plainest_first: validation.Indices, revealed: Labels, needed: int
) -> validation.Indices:
    """Pick teaching cells evenly from the clear part, widened only as far as the gate needs."""
    size = len(plainest_first)
    count = round(size * _CLEAR_SHARE * _TEACHING_SHARE_OF_CLEAR)
    most = int(size * _MOST_TEACHING_SHARE)
    if needed <= most:  # a gate that cannot be filled anyway is no reason to starve the controls
        count = max(count, min(round(needed * _GATE_SPARE), most))
    clear = max(round(size * _CLEAR_SHARE), round(count * _GATE_SPARE))
    kept = plainest_first[: round(clear * _RANK_NOISE)]
    kept = kept[revealed[kept]]
    fresh = plainest_first[:clear][~revealed[plainest_first[:clear]]]
    picks = np.linspace(0, len(fresh), max(count - len(kept), 0), endpoint=False)
    return np.concatenate([kept, fresh[picks.astype(np.intp)]])
