"""Ranking candidates with no library: a sharp, deep dot that stands alone comes first."""

import numpy as np

from vision.classifiers import THICK, Classifier
from vision.network import Network
from vision.trees import Forest

WIDTH = 331
"""The length of a row of `features.describe`, which is not imported because it loads OpenCV."""

# By column of the features: a logistic regression on 1,153 marked parasites among 20,000 spots.
_WEIGHTS = {
    216: 3.7,  # a round dot in the middle
    36: -1.2,  # a ragged edge just outside the dot
    31: 0.8,  # stain on all sides, as a large stage has
    76: -0.2,  # a neighbour's stain
    314: -1.5,  # grain in the film round about
}
_CONSTANT = -1.9


def stain_ranking() -> Classifier:
    """A fixed classifier for a site with no thick library, and the start for a clinic's own.

    >>> from fixtures.thick import draw_field
    >>> from vision.classifiers import describe
    >>> from vision.thick.intake import extract
    >>> field = draw_field(seed=1, parasites=1)
    >>> cells = extract(field.jpeg()).cells
    >>> first = cells[stain_ranking().llr(describe(THICK, [c.tile for c in cells])).argmax()]
    >>> abs(first.x - field.parasites[0].x) < 6
    True
    """
    weights = np.zeros((WIDTH, 2), np.float32)
    weights[list(_WEIGHTS)] = np.outer(list(_WEIGHTS.values()), [1, -1])
    # max(x, 0) − max(−x, 0) is x, so two hidden units make a linear sum.
    linear = Network(weights, np.zeros(2, np.float32), np.array([1, -1], np.float32))
    return Classifier(THICK, Forest.empty(), linear, _CONSTANT)
