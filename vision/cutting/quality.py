"""Refuse a field that cannot be read, and say why.

Each bound lies just outside the range measured on 125 real fields from two laboratories, which
is given beside it.
"""

import cv2
import numpy as np

from vision.cutting.outlines import Outlines, sample_outwards
from vision.cutting.separating import coverage, footprint
from vision.cutting.view import Smear, disc
from vision.errors import Unusable

EMPTY = "The field is empty, or far out of focus: no red cells were found in it."
NOT_A_SMEAR = "The image does not look like a thin blood smear: no red cells were recognised."
BLURRED = "The field is too blurred to show parasites. Focus and photograph it again."
CROWDED = (
    "The field is overcrowded: its cells overlap too much to be told apart. "
    "Choose a thinner part of the smear."
)
TOO_SMALL = "The cells are too small in this image to show parasites. Use a higher magnification."

FAINTEST = 0.04  # a cell's absorbance; real: 0.25 to 1.6
_LEAST_COVER = 0.01  # share of the view that is stained; real: 0.17 to 0.72
_LEAST_SUPPORT = 0.43  # upper quartile of the outlines' support; real: 0.46 to 0.86
_MOST_BLUR = 0.18  # real: 0.06 to 0.11, and one soft field at 0.17
_SOFT = 0.14  # blur from which unclear outlines are put down to focus
_LEAST_OPEN_GLASS = 0.13  # share of the view that is clear of cells; real: 0.17 to 0.79
_CROWDED_COVER = 0.65
_LAYERED = 0.52  # interquartile range of density; real, at such cover: 0.22 to 0.44
_CLEAR_SUPPORT = 0.5
# The share of the stain that must lie within clear outlines for a full field to be read anyway.
_CLEAR_IF_LAYERED, _CLEAR_IF_PACKED = 0.7, 0.5
_LEAST_IN_CELLS = 0.2  # share of the stain; real: over 0.6
_INK = 1.3  # absorbance of red; real: under 0.4
_LEAST_FILL = 0.8  # share of an outline's rim that is stained; real: 1
MOST_BOXY = 0.87  # share of its bounding rectangle that an outline fills; an oval's is 0.79


def check_stain(smear: Smear) -> None:
    """Raise `Unusable` unless something is in view, in a colour that blood could have.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> check_stain(smear)  # It passes.
    """
    if smear.contrast < FAINTEST or _cover(smear) < _LEAST_COVER:
        raise Unusable(EMPTY)
    if not has_stain_colour(smear):
        raise Unusable(NOT_A_SMEAR)


def has_stain_colour(smear: Smear) -> bool:
    """Eosin and azure both stop green light, so cells are never green, yellow or black.

    The margins are wide because an overexposed photograph understates its brightest colour.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> has_stain_colour(smear)
    True
    """
    red, green, blue, _ = cv2.mean(smear.absorbance, smear.stained)
    return min(red, blue) <= 1.8 * green and blue <= 2.5 * green and red < _INK


def check_outlines(outlines: Outlines, smear: Smear) -> None:
    """Raise `Unusable` unless the outlines are those of sharp cells, lying in one layer.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> check_outlines(separate(smear), smear)  # It passes.
    """
    if not len(outlines):
        raise Unusable(CROWDED if _cover(smear) > _CROWDED_COVER else NOT_A_SMEAR)
    best = outlines[np.argsort(-outlines.support)[: max(3, len(outlines) // 3)]]
    blur = _blur(best, smear)
    is_unclear = np.percentile(outlines.support, 75) < _LEAST_SUPPORT
    if blur > (_SOFT if is_unclear else _MOST_BLUR):
        raise Unusable(BLURRED)
    if _is_crowded(outlines, smear):
        raise Unusable(CROWDED)
    if is_unclear or not _are_cell_shaped(best, smear):
        raise Unusable(NOT_A_SMEAR)


def check_cells(cells: Outlines, smear: Smear) -> None:
    """Raise `Unusable` if the red cells are only a few chance shapes in a picture of much else.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> check_cells(separate(smear), smear)  # It passes.
    """
    in_cells = np.count_nonzero(coverage(cells.points, smear.inside.shape) & smear.stained)
    if in_cells < _LEAST_IN_CELLS * cv2.countNonZero(smear.stained):
        raise Unusable(NOT_A_SMEAR)


def _cover(smear: Smear) -> float:
    return cv2.countNonZero(smear.stained) / max(1, cv2.countNonZero(smear.inside))


def _blur(outlines: Outlines, smear: Smear) -> float:
    """The Gaussian blur of the cells' rims, as a share of their radius.

    A step of height h, blurred by σ, is at its steepest h / (σ√(2π)).
    """
    steps = np.arange(-5, 6, dtype=np.float32)
    profiles = np.median(sample_outwards(smear.opacity, outlines.points, steps), axis=1)
    steepest = np.maximum((-np.diff(profiles)).max(axis=1), 1e-3)
    sigmas = np.ptp(profiles, axis=1) / (steepest * np.sqrt(2 * np.pi))
    return float(np.median(sigmas / outlines.radii))


def _is_crowded(outlines: Outlines, smear: Smear) -> bool:
    """Cells packed edge to edge are welcome, as long as most of them have a clear outline."""
    if _cover(smear) < _CROWDED_COVER:
        return False
    clear = coverage(outlines[outlines.support >= _CLEAR_SUPPORT].points, smear.inside.shape)
    in_clear_cells = (clear & smear.stained).sum() / smear.stained.sum()
    lower, upper = np.percentile(smear.density[smear.stained > 0], [25, 75])
    if upper - lower > _LAYERED and in_clear_cells < _CLEAR_IF_LAYERED:
        return True
    open_glass = cv2.erode(smear.inside - smear.stained, disc(2)).sum() / smear.inside.sum()
    return bool(open_glass < _LEAST_OPEN_GLASS and in_clear_cells < _CLEAR_IF_PACKED)


def _are_cell_shaped(outlines: Outlines, smear: Smear) -> bool:
    fills, boxiness = [], []
    for points in outlines.points[:50]:
        window, mask = footprint(points, smear.inside.shape)
        # A pale centre is allowed: only the outer part of the cell must be stained.
        rim = cv2.erode(mask, disc(1), borderValue=(0,)) - cv2.erode(
            mask, disc(5), borderValue=(0,)
        )
        fills.append((rim & smear.stained[window]).sum() / max(1, rim.sum()))
        _, (width, height), _ = cv2.minAreaRect(points)
        boxiness.append(cv2.contourArea(points) / (width * height))
    return bool(np.median(fills) >= _LEAST_FILL and np.median(boxiness) <= MOST_BOXY)
