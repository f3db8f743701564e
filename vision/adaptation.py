"""Fit a library's classifier to one laboratory, from the cells that people there have settled."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from vision import network, trees, validation
from vision.classifiers import Classifier, Trained
from vision.odds import to_evidence, to_raw
from vision.trees import Labels, Scores

_FOLDS = 4
_ROUNDS, _RATE = 80, 0.1
# With this many local parasites, the local classifier has as much say as the library's.
_EQUAL_SAY = 50


def adapt(
    base: Classifier,
    base_scores: Scores,
    features: NDArray[np.float32],
    labels: Labels,
    patients: Sequence[Hashable],
    population: NDArray[np.float32],
) -> Trained | None:
    """Blend `base` with a classifier of the local cells. None without two of each class.

    `base_scores` are the base's evidence for those cells, held out if it learned from them.
    `population` has the features of a fair sample of the laboratory's cells, labelled or not.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.classifiers import DEFAULT, describe
    >>> from vision.tiles import encode_tile
    >>> from vision.training import train
    >>> kinds = ["healthy", "ring"] * 8
    >>> tiles = [encode_tile(draw_cell(kind, seed)) for seed, kind in enumerate(kinds)]
    >>> rows, labels = describe(DEFAULT, tiles), np.array(kinds) == "ring"
    >>> base = train(DEFAULT, tiles, rows, labels, range(16), trusted=np.ones(16, bool))
    >>> local = adapt(base.classifier, base.held_out, rows, labels, range(16), population=rows)
    >>> local.held_out.shape
    (16,)
    """
    folds = validation.split(labels, patients, _FOLDS)
    if folds is None:
        return None

    def fit(training: Labels) -> Classifier:
        rows, targets = features[training], labels[training]
        forest = trees.boost(rows, targets, _ROUNDS, _RATE)
        return Classifier(base.name, forest, *network.fit(rows, targets)).scaled(0.5)

    members = folds.fit(fit)
    say = labels.sum() / (labels.sum() + _EQUAL_SAY)
    local_scores = folds.held_out([member.raw for member in members], features)
    scores = (1 - say) * to_raw(base_scores, base.doubt) + say * local_scores
    blend = base.scaled(1 - say) + reduce(add, members).scaled(say / len(members))

    # People mostly look at what the machine suspects, so labelled cells are richer in parasites
    # than the slides are. Choosing cells by their looks leaves P(infected | looks) as it was;
    # it is the slides' prevalence, not the sample's, that has to come out of those odds.
    slope, intercept = validation.calibrate(scores, labels)
    intercept += logit(labels.mean())
    chances = expit(slope * blend.raw(population) + intercept)
    intercept -= logit((chances.sum() + 0.5) / (len(chances) + 1))
    # No local label was set aside as doubtful, so the line already allows for local look-alikes.
    classifier = replace(blend.scaled(slope, intercept), doubt=0.0)
    return Trained(classifier, to_evidence(slope * scores + intercept), folds.by_patient)
