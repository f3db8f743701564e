"""The classifier of Mavandadi et al. 2012 (Text S1, section III), kept as the baseline.

The paper names its features and its boosting, but no window, bin count or tree size. Those are
ours; only the five colour bins come from its Figure S1.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vision import trees
from vision.density import decode, outline_of

_WINDOW = 8
_COLOUR_BINS = 5
_BINS = 16
_GRADIENT_EDGES = np.geomspace(2, 200, _BINS - 1)
_VARIANCE_EDGES = np.geomspace(0.5, 1000, _BINS - 1)
_GREY_EDGES = np.linspace(0, 256, _BINS + 1)[1:-1]
_PAIRS = np.triu_indices(_COLOUR_BINS)
WIDTH = 4 * _BINS + len(_PAIRS[0]) + 6

_ROUNDS = 200  # k_max
_SAMPLE = 600  # n_S
_TREE_DEPTH = 3


def describe(tiles: Sequence[bytes]) -> NDArray[np.float32]:
    """Histograms of grey level, local colour peaks, local mean and variance, and gradient.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.tiles import encode_tile
    >>> describe([encode_tile(draw_cell("ring", seed=1))]).shape == (1, WIDTH)
    True
    """
    return np.array([_describe(decode(tile)) for tile in tiles], np.float32).reshape(-1, WIDTH)


def _describe(pixels: NDArray[Any]) -> NDArray[Any]:
    # Well inside the outline, so that the step down to black is not read as a gradient.
    inside = cv2.erode(outline_of(pixels), np.ones((7, 7), np.uint8), borderValue=0) > 0
    if not inside.any():
        return np.zeros(WIDTH)
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY).astype(np.float32)
    gradient = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    whole = _windows(inside).all(axis=1)
    windows = _windows(grey)[whole]
    mean, deviation = cv2.meanStdDev(pixels, mask=inside.astype(np.uint8))
    return np.concatenate(
        [
            _histogram(grey[inside], _GREY_EDGES),
            local_colour_peaks(_windows(_colour_bins(pixels))[whole]),
            _histogram(windows.mean(axis=1), _GREY_EDGES),
            _histogram(windows.var(axis=1), _VARIANCE_EDGES),
            _histogram(gradient[inside], _GRADIENT_EDGES),
            mean.ravel(),
            deviation.ravel() ** 2,
        ]
    )


def _windows(image: NDArray[Any]) -> NDArray[Any]:
    """(windows, pixels) for the square blocks that tile the image."""
    blocks = np.lib.stride_tricks.sliding_window_view(image, (_WINDOW, _WINDOW))
    return blocks[::_WINDOW, ::_WINDOW].reshape(-1, _WINDOW**2)


def _histogram(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    return np.bincount(edges.searchsorted(values), minlength=_BINS) / max(len(values), 1)


def _colour_bins(pixels: NDArray[Any]) -> NDArray[Any]:
    """Five regions of hue and saturation: pale; then blue-purple or pink-red, weak or strong."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV))
    purple = (hue > 60) & (hue < 165)
    return np.where(saturation < 40, 0, 1 + purple + 2 * (saturation > 110))


def local_colour_peaks(windows: NDArray[Any]) -> NDArray[Any]:
    """The share of windows in which each pair of colour bins is the commonest two.

    `windows` is (windows, pixels) of bin numbers. A window of one colour pairs it with itself.

    >>> shares = local_colour_peaks(np.array([[0, 0, 1], [1, 0, 1], [2, 2, 2], [0, 1, 0]]))
    >>> shares[shares > 0].tolist()
    [0.75, 0.25]
    """
    counts = np.column_stack([(windows == colour).sum(axis=1) for colour in range(_COLOUR_BINS)])
    first, second = np.argsort(-counts, axis=1, kind="stable")[:, :2].T
    second = np.where(counts.max(axis=1) == windows.shape[1], first, second)
    pairs = np.zeros((_COLOUR_BINS, _COLOUR_BINS))
    np.add.at(pairs, (np.minimum(first, second), np.maximum(first, second)), 1)
    return pairs[_PAIRS] / max(len(windows), 1)


def adaboost(features: NDArray[np.float32], labels: trees.Labels) -> trees.Forest:
    """Algorithm S1: each weak tree learns from a small sample drawn by the current weights.

    >>> labels = np.arange(200) % 2 == 1
    >>> features = labels[:, None].astype(np.float32)
    >>> (adaboost(features, labels)(features[:2]) > 0).tolist()
    [False, True]
    """
    from sklearn.tree import DecisionTreeClassifier  # a second to import

    rng = np.random.default_rng(0)
    signs = np.where(labels, 1, -1)
    weights = np.full(len(labels), 1 / len(labels))
    members = []
    for _ in range(_ROUNDS):
        sample = rng.choice(len(labels), _SAMPLE, p=weights)
        weak = DecisionTreeClassifier(max_depth=_TREE_DEPTH, random_state=0)
        weak.fit(features[sample], signs[sample])
        agreement = weak.predict(features) * signs
        error = np.clip(weights[agreement < 0].sum(), 1e-6, 1 - 1e-6)
        alpha = 0.5 * np.log((1 - error) / error)
        weights *= np.exp(-alpha * agreement)
        weights /= weights.sum()
        nodes = weak.tree_
        members.append(
            trees.tree(
                nodes.feature,
                nodes.threshold,
                np.column_stack([nodes.children_left, nodes.children_right]),
                nodes.children_left < 0,
                alpha * weak.classes_[nodes.value[:, 0].argmax(axis=1)],
            )
        )
    return reduce(add, members)
