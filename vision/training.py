"""Train a classifier on a library, and calibrate it on patients that it did not see."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from vision import augmentation, network, paper, trees, validation
from vision.classifiers import DEFAULT, PAPER, THICK, Classifier, Trained
from vision.density import decode, density_of
from vision.features import WIDTH, Features, describe_density
from vision.network import Network
from vision.odds import to_evidence
from vision.thick import learning as thick
from vision.trees import Labels
from vision.validation import Folds, Indices

_FOLDS = 4
_ROUNDS, _RATE = 100, 0.12
# As many varied copies as a minute on two cores leaves time for.
_VARIED_CELLS, _MOST_COPIES = 6000, 2
_LARGE_STAGE_SHARE = 0.12
# Only this share of each class, the plainest, is copied. A faint ring made fainter, or a smudge
# made darker, no longer deserves its label, and such copies cost accuracy on the library's own.
_PLAIN_SHARE = 0.85


def train(
    name: str,
    tiles: Sequence[bytes],
    features: Features,
    labels: Labels,
    patients: Sequence[Hashable],
    trusted: Labels,
) -> Trained | None:
    """Train the named classifier. None unless two cells of each class are `trusted`.

    `features` is `classifiers.describe(name, tiles)`. The result is the mean of the folds'
    classifiers, so its calibration was measured on the very classifiers that it is made of.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.classifiers import DEFAULT, describe
    >>> from vision.tiles import encode_tile
    >>> kinds = ["healthy", "ring"] * 8
    >>> tiles = [encode_tile(draw_cell(kind, seed)) for seed, kind in enumerate(kinds)]
    >>> features, labels = describe(DEFAULT, tiles), np.array(kinds) == "ring"
    >>> trained = train(DEFAULT, tiles, features, labels, range(16), trusted=np.ones(16, bool))
    >>> scores = trained.classifier.llr(features)
    >>> bool(scores[labels].mean() > scores[~labels].mean())
    True
    """
    folds = validation.split(labels, patients, _FOLDS, trusted)
    if folds is None:
        return None
    if name == PAPER:
        members = _paper_members(folds, features, labels, trusted)
    elif name == THICK:
        members = thick.members(folds, tiles, features, labels)
    else:
        # A doubtful "infected" cell is mostly blank, and teaches nothing. A doubtful "healthy"
        # one is often a look-alike, and those are scarce.
        members = _default_members(folds, tiles, features, labels, trusted | ~labels)
    scores = folds.held_out([member.raw for member in members], features)
    # The doubtful labels would flatten the whole line, so they only say how much it bends.
    slope, intercept = validation.calibrate(scores[trusted], labels[trusted])
    raw = slope * scores + intercept
    doubt = validation.fit_doubt(raw, labels)
    classifier = reduce(add, members).scaled(slope / len(members), intercept)
    return Trained(replace(classifier, doubt=doubt), to_evidence(raw, doubt), folds.by_patient)


def _paper_members(
    folds: Folds, features: Features, labels: Labels, usable: Labels
) -> list[Classifier]:
    forests = folds.fit(lambda fold: paper.adaboost(features[fold & usable], labels[fold & usable]))
    return [Classifier(PAPER, forest, Network.empty(paper.WIDTH)) for forest in forests]


def _default_members(
    folds: Folds, tiles: Sequence[bytes], features: Features, labels: Labels, usable: Labels
) -> list[Classifier]:
    """For each fold, a mean of three learners.

    Trees on the library as it is are the most exact on cells like its own, and have half the say.
    Trees and a network that also see varied copies hold up elsewhere.
    """
    exact = folds.fit(
        lambda fold: trees.boost(features[fold & usable], labels[fold & usable], _ROUNDS, _RATE)
    )
    plain = _plainest(folds.held_out(exact, features), labels, usable)
    copies, copy_labels, originals = _varied(tiles, labels, plain)
    rows = np.concatenate([features[usable], copies])
    targets = np.concatenate([labels[usable], copy_labels])
    origins = np.concatenate([np.flatnonzero(usable), originals])

    def fit_robust(fold: Labels) -> Classifier:
        chosen = fold[origins]  # a copy stays in the fold of the cell that it was made from
        forest = trees.boost(rows[chosen], targets[chosen], _ROUNDS, _RATE)
        return Classifier(DEFAULT, forest, *network.fit(rows[chosen], targets[chosen]))

    return [
        robust.scaled(0.25) + Classifier(DEFAULT, forest, Network.empty(WIDTH)).scaled(0.5)
        for robust, forest in zip(folds.fit(fit_robust), exact, strict=True)
    ]


def _plainest(scores: trees.Scores, labels: Labels, usable: Labels) -> Indices:
    agreement = np.where(labels, scores, -scores)
    plain = np.zeros(len(labels), bool)
    for members in (usable & labels, usable & ~labels):
        plain |= members & (agreement >= np.quantile(agreement[members], 1 - _PLAIN_SHARE))
    return np.flatnonzero(plain)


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
