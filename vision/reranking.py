"""Ranking a slide's remaining suspects again, from what its reviewer made of the first ones."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vision.trees import Scores

# Prior variances, in log-odds: of what the features can add to a score, and of the slide's offset.
# From 4 upward the features overrule the classifier, and fewer parasites are found than without.
_FEATURES, _OFFSET = 1.0, 9.0
_STEPS = 8

RANKED_AGAIN = 400
"""How many of a slide's top cells to rank again. Those below hold next to no parasites."""


def reranked(scores: Scores, features: NDArray[np.float32], labels: Scores) -> NDArray[np.intp]:
    """A better order for cells that are given most suspect first, as indices.

    A label is 1, 0, or NaN for a cell that is not reviewed. Reviewed cells keep their places, and
    so do all until there is a review of each kind.

    >>> features = np.array([[1], [-1], [-1], [1]], np.float32)
    >>> reranked(np.zeros(4), features, np.array([1, 0, np.nan, np.nan])).tolist()
    [0, 1, 3, 2]
    """
    order, places = np.arange(len(labels)), np.flatnonzero(np.isnan(labels))
    if (labels == 1).any() and (labels == 0).any():
        better = _corrected(scores, features, labels)
        order[places] = places[np.argsort(-better[places], kind="stable")]
    return order


def _corrected(scores: Scores, features: NDArray[np.float32], labels: Scores) -> Scores:
    """A logistic regression on the reviews. They are few, so the scores stay in as its offset."""
    known = ~np.isnan(labels)
    targets = labels[known]
    rows = ((features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)).clip(-4, 4)
    # There are fewer reviews than features, so the regression is solved over the reviews.
    kernel = _FEATURES * (rows @ rows[known].T).astype(np.float64) / rows.shape[1] + _OFFSET
    among, start = kernel[known], scores[known] - scores[known].mean()
    weights = np.zeros(len(targets))
    for _ in range(_STEPS):  # Newton's method.
        chances = expit(start + among @ weights)
        curvature = (chances * (1 - chances))[:, None] * among + np.eye(len(targets))
        weights += np.linalg.solve(curvature, targets - chances - weights)
    return np.asarray(scores + kernel @ weights)
