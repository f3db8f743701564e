"""Decision trees as plain arrays, so that a stored model needs no pickle and no scikit-learn."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Scores = NDArray[np.float64]
Labels = NDArray[np.bool_]

_BATCH = 64  # rows walked at once: keeps the (rows, trees) tables in the processor's cache


@dataclass(frozen=True)
class Forest:
    """A sum of trees. Every array but `roots` has one entry for each node."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    children: NDArray[np.int32]  # (nodes, 2): at or below the threshold, above it; a leaf's own
    value: NDArray[np.float64]

    @classmethod
    def empty(cls) -> Self:
        """A forest that adds nothing."""
        none = np.zeros(0, np.int32)
        return cls(none, none, np.zeros(0), none.reshape(0, 2), np.zeros(0))

    def __call__(self, features: NDArray[np.float32]) -> Scores:
        total = np.zeros(len(features))
        for start in range(0, len(features), _BATCH):
            total[start : start + _BATCH] = self._walk(features[start : start + _BATCH])
        return total

    def scaled(self, factor: float) -> Self:
        return replace(self, value=self.value * factor)

    def __add__(self, other: "Forest") -> "Forest":
        return Forest(
            roots=np.concatenate([self.roots, other.roots + len(self.value)]),
            feature=np.concatenate([self.feature, other.feature]),
            threshold=np.concatenate([self.threshold, other.threshold]),
            children=np.concatenate([self.children, other.children + len(self.value)]),
            value=np.concatenate([self.value, other.value]),
        )

    def _walk(self, features: NDArray[np.float32]) -> Scores:
        row_starts = np.arange(len(features))[:, None] * features.shape[1]
        at = np.tile(self.roots, (len(features), 1))
        while True:
            above = features.take(row_starts + self.feature.take(at)) > self.threshold.take(at)
            onward = self.children.take(2 * at + above)
            if np.array_equal(onward, at):
                total: Scores = self.value.take(at).sum(axis=1)
                return total
            at = onward


def tree(
    feature: NDArray[Any],
    threshold: NDArray[Any],
    children: NDArray[Any],
    is_leaf: Labels,
    value: NDArray[Any],
) -> Forest:
    """A forest of one tree whose root is node 0.

    >>> stump = tree(
    ...     feature=np.zeros(3),
    ...     threshold=np.array([0.5, 0, 0]),
    ...     children=np.array([[1, 2], [0, 0], [0, 0]]),
    ...     is_leaf=np.array([False, True, True]),
    ...     value=np.array([0, -1.0, 1.0]),
    ... )
    >>> stump(np.array([[0.2], [0.9]], np.float32)).tolist()
    [-1.0, 1.0]
    """
    itself = np.arange(len(is_leaf))[:, None]
    return Forest(
        roots=np.zeros(1, np.int32),
        feature=np.where(is_leaf, 0, feature).astype(np.int32),
        threshold=threshold.astype(np.float64),
        children=np.where(is_leaf[:, None], itself, children).astype(np.int32),
        value=value.astype(np.float64),
    )


def boost(features: NDArray[np.float32], labels: Labels, rounds: int, rate: float) -> Forest:
    """Gradient-boosted trees whose sum is a log-likelihood ratio: the labels' odds are left out.

    >>> labels = np.arange(200) % 2 == 1
    >>> features = labels[:, None].astype(np.float32)
    >>> (boost(features, labels, rounds=5, rate=0.5)(features[:2]) > 0).tolist()
    [False, True]
    """
    from sklearn.ensemble import HistGradientBoostingClassifier  # a second to import

    rarer = min(labels.sum(), (~labels).sum())
    booster = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=rate,
        max_leaf_nodes=12,
        max_depth=6,
        min_samples_leaf=int(np.clip(rarer // 4, 1, 20)),
        l2_regularization=float(np.clip(rarer / 100, 0.5, 5.0)),
        max_features=0.25,
        max_bins=48,
        early_stopping=False,
        random_state=0,
    )
    with threadpool_limits(1, "openmp"):  # OpenMP's limit is set for each thread apart
        booster.fit(features, labels)
    return forest_of(booster)


def forest_of(booster: Any) -> Forest:
    """The trees of a fitted `HistGradientBoostingClassifier`, without its constant.

    >>> from sklearn.ensemble import HistGradientBoostingClassifier
    >>> labels = np.arange(200) % 2 == 1
    >>> features = labels[:, None].astype(np.float32)
    >>> len(forest_of(HistGradientBoostingClassifier(max_iter=3).fit(features, labels)).roots)
    3
    """
    # scikit-learn has no public view of these trees; a test holds the copy to the original.
    tables = [predictor.nodes for (predictor,) in booster._predictors]
    return reduce(
        add,
        [
            tree(
                nodes["feature_idx"],
                nodes["num_threshold"],
                np.column_stack([nodes["left"], nodes["right"]]),
                nodes["is_leaf"].astype(bool),
                nodes["value"],
            )
            for nodes in tables
        ],
    )
