"""Train a classifier on a library, and calibrate it on patients that it did not see."""

from collections.abc import Hashable, Sequence
from functools import reduce
from operator import add

import numpy as np

from vision import augmentation, network, paper, trees, validation
from vision.classifiers import PAPER, Classifier, Trained, bounded
from vision.density import decode, density_of
from vision.features import WIDTH, Features, describe_density
from vision.trees import Labels
from vision.validation import Indices

_FOLDS = 4
_ROUNDS, _RATE = 120, 0.12
# As many varied copies as a minute's training on two cores leaves time for. A small library
# gives several of each cell.
_VARIED_CELLS, _MOST_COPIES = 6000, 2
_LARGE_STAGE_SHARE = 0.12


def train(
    name: str,
    tiles: Sequence[bytes],
    features: Features,
    labels: Labels,
    patients: Sequence[Hashable],
    trusted: Labels,
) -> Trained | None:
    """Learn from the `trusted` cells. None unless two of each class are trusted.

    `features` is `classifiers.describe(name, tiles)`. The result is the mean of the folds'
    classifiers, so its calibration was measured on the very classifiers that it is made of.
    """
    folds = validation.split(labels, patients, _FOLDS, trusted)
    if folds is None:
        return None
    rows, targets, origins = features[trusted], labels[trusted], np.flatnonzero(trusted)
    if name != PAPER:
        varied, varied_targets, varied_origins = _varied(tiles, labels, origins)
        rows = np.concatenate([rows, varied])
        targets = np.concatenate([targets, varied_targets])
        origins = np.concatenate([origins, varied_origins])

    def fit(training: Labels) -> Classifier:
        chosen = training[origins]  # a copy stays in the fold of the cell that it was made from
        if name == PAPER:
            forest = paper.adaboost(rows[chosen], targets[chosen])
            return Classifier(name, forest, network.Network.empty(paper.WIDTH))
        forest = trees.boost(rows[chosen], targets[chosen], _ROUNDS, _RATE)
        return Classifier(name, forest, *network.fit(rows[chosen], targets[chosen])).scaled(0.5)

    members = folds.fit(fit)
    scores = folds.held_out([member.raw for member in members], features)
    # Doubtful cells count here: leaving out the cells that it gets wrong would flatter it.
    slope, intercept = validation.calibrate(scores, labels)
    classifier = reduce(add, members).scaled(slope / len(members), intercept)
    return Trained(classifier, bounded(slope * scores + intercept), folds.by_patient)


def _varied(
    tiles: Sequence[bytes], labels: Labels, cells: Indices
) -> tuple[Features, Labels, Indices]:
    """Features and labels of copies as other laboratories might show them, and their originals."""
    rng = np.random.default_rng(0)
    origins = np.resize(rng.permutation(cells), min(_VARIED_CELLS, _MOST_COPIES * len(cells)))
    painted = rng.random(len(origins)) < _LARGE_STAGE_SHARE
    rows = np.empty((len(origins), WIDTH), np.float32)
    for row, origin in enumerate(origins):
        cell = density_of(decode(tiles[origin]))
        if painted[row]:
            cell = augmentation.with_large_stage(cell, rng)
        rows[row] = describe_density(augmentation.vary(cell, rng))
    return rows, labels[origins] | painted, origins
