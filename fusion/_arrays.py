"""Array types, and the checks made where arrays enter the library."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

_ROWS_AT_ONCE = 4096


def binary(values: ArrayLike, name: str) -> Bools:
    """`values` as booleans. Anything but 0 and 1 is refused, never rounded."""
    array = np.asarray(values)
    if array.dtype != np.bool_ and array.size and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"{name} must hold only 0 and 1")
    return array.astype(np.bool_, copy=False)


def probabilities(values: ArrayLike, name: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if not ((array >= 0) & (array <= 1)).all():
        raise ValueError(f"{name} must be between 0 and 1")
    return array


def require_columns(**columns: ArrayLike) -> None:
    shapes = {np.shape(column) for column in columns.values()}
    if len(shapes) > 1 or len(shapes.pop()) != 1:
        raise ValueError(f"{', '.join(columns)} must be flat and of the same length")


def sum_by(group: Ints, values: ArrayLike, groups: int) -> Floats:
    """The sum of `values` in each of the groups 0 to `groups` − 1."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def rank_within(group: Ints) -> Ints:
    """For each row, how many earlier rows belong to the same group."""
    order = np.argsort(group, kind="stable")
    sizes = np.bincount(group)
    rank = np.empty(len(group), dtype=np.intp)
    rank[order] = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank


def normalise(scores: Floats, prior: Floats | float = 1.0) -> Floats:
    """Turn each row of log-likelihoods into probabilities, in place. `prior` is one for all."""
    offset = np.reshape(np.log(prior), (-1, 1))
    # In transposed blocks that fit the cache, because NumPy is slow along a short last axis.
    for first in range(0, len(scores), _ROWS_AT_ONCE):
        rows = scores[first : first + _ROWS_AT_ONCE].T
        block = np.add(rows, offset, order="C")
        block -= block.max(0)
        np.exp(block, out=block)
        block /= block.sum(0)
        rows[:] = block
    return scores
