"""The spots of a thick film that are worth a look, one for each stained object."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from vision.arrays import Floats, Mask
from vision.thick.film import Film, Spots, spots_of

# All lengths are in pixels at the working scale.
_FINEST, _SIZES = 1.0, 6  # From a chromatin dot to a white cell.
_CLARITY = 4.0
_FAINTEST = 0.012  # absorbance
_AREA_FOR_EACH = 3400  # 90 candidates in a field of 640 by 480.
_ALWAYS_ONE = 8.5  # Two peaks this near are one ring, perhaps with two dots.
_WIDEST = 22  # Within this, two peaks are one object if stain joins them.
_JOINED = 0.35  # The share of the fainter peak's density that the stain between them must keep.
_STEPS = np.linspace(0, 1, 12)[:, None]
_FAVOUR_FINE = 0.3  # A faint, wide patch is stain in the ground. A faint, sharp dot may be a ring.


def candidates_of(film: Film) -> Spots:
    """The middle of each object. In a crowded field, the faintest objects are left out.

    >>> from fixtures.thick import draw_field
    >>> from vision.thick.film import lit_part, survey
    >>> field = draw_field(seed=1)
    >>> spots = candidates_of(survey(*lit_part(field.pixels)[:2]))
    >>> all(np.hypot(spots.x - x, spots.y - y).min() < side for _, x, y, side in field.parasites)
    True
    """
    most = max(12, cv2.countNonZero(film.inside) // _AREA_FOR_EACH)
    spots = spots_of(film, _FINEST, _SIZES, _CLARITY)
    spots = spots[spots.height > _FAINTEST]
    spots = spots[np.argsort(-spots.height, kind="stable")[: 12 * most]]
    objects = spots[_strongest_of_each(spots, cv2.GaussianBlur(film.density, (0, 0), 1.0))]
    worth = objects.height / objects.sigma**_FAVOUR_FINE
    centred = _centred(objects[np.argsort(-worth, kind="stable")[:most]], film.density)
    # The dot and the loop of one ring may only now have come together.
    near = KDTree(np.column_stack([centred.x, centred.y])).query_pairs(_ALWAYS_ONE)
    return centred[_firsts(len(centred), near)]


def _strongest_of_each(spots: Spots, density: Floats) -> Mask:
    """`spots` are given strongest first."""
    points = np.column_stack([spots.x, spots.y])
    pairs = KDTree(points).query_pairs(_WIDEST, output_type="ndarray")
    strong, faint = points[pairs[:, 0]], points[pairs[:, 1]]
    path = np.rint(strong + _STEPS[..., None] * (faint - strong)).astype(np.intp)
    along = density[path[..., 1], path[..., 0]]
    is_joined = along.min(axis=0) > _JOINED * along[-1]
    same = pairs[is_joined | (np.hypot(*(faint - strong).T) < _ALWAYS_ONE)]
    return _firsts(len(spots), same.tolist())


def _firsts(count: int, pairs: Iterable[Sequence[int]]) -> Mask:
    """Which items stay, if the first of each pair drops the second unless it is dropped itself."""
    kept = np.ones(count, bool)
    for first, second in sorted(map(tuple, pairs)):
        kept[second] &= not kept[first]
    return kept


def _centred(spots: Spots, density: Floats) -> Spots:
    """Move each peak to the middle of the stain round it: a ring's dot lies on its edge."""
    x, y = spots.x.copy(), spots.y.copy()
    for index, (column, row) in enumerate(zip(x.astype(int), y.astype(int), strict=True)):
        reach = round(3 + 1.5 * spots.sigma[index])
        top, left = max(row - reach, 0), max(column - reach, 0)
        window = density[top : row + reach + 1, left : column + reach + 1]
        moments = cv2.moments(np.maximum(window - np.sort(window, None)[window.size // 3], 0))
        if moments["m00"] > 0:
            x[index] = left + moments["m10"] / moments["m00"]
            y[index] = top + moments["m01"] / moments["m00"]
    return replace(spots, x=x, y=y)
