"""Choose, among many traced outlines, the set that explains a smear with one for each object."""

import cv2
import numpy as np

from vision.arrays import Floats, Mask
from vision.cutting.centres import find_edges, peaks
from vision.cutting.outlines import RADIUS, Outlines, Tracer
from vision.cutting.view import Smear

# From a small cell to one swollen by a schizont, as shares of the typical radius.
_SEED_RADII = (0.75, 1.0, 1.3, 1.65)
# The rest were swept on real fields of two laboratories. None is delicate: a change of a fifth or
# more either way moved the share of cells found by under half a point.
_SEED_ROUNDNESS = 0.13
_MIN_SUPPORT = 0.25
_MIN_SUPPORT_OF_REST = 0.05
_MAX_OVERLAP = 0.45
_MIN_NEW_STAIN = 0.25
_DENT_COST = 5.0  # an outline with a waist is probably round two cells
_SMALL, _SMALL_COST = 0.85, 1.5  # a small one is probably round a parasite, or an overlap


def separate(smear: Smear) -> Outlines:
    """An outline round each cell-sized object, touching or not.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> len(separate(smear))
    12
    """
    tracer = Tracer(smear)
    stained = smear.stained
    edges = find_edges(np.minimum(smear.opacity, 1.2), smear.inside, faintest=0.1)
    roundness = np.maximum.reduce([edges.roundness(share * RADIUS) for share in _SEED_RADII])
    seeds = np.concatenate([peaks(roundness, _SEED_ROUNDNESS, RADIUS / 4), _middles(stained)])

    taken = np.zeros_like(stained)
    chosen = _choose(_settle(tracer, seeds), stained, taken, _MIN_SUPPORT)
    # Inside a clump, and in a cell that a parasite has filled, edges are few. What is still
    # unexplained and as wide as a cell is one.
    rest = _settle(tracer, _middles(stained & (1 - taken)), recentre=False)
    return chosen + _choose(rest, stained, taken, _MIN_SUPPORT_OF_REST)


def footprint(points: Floats, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Mask]:
    """The window of an image that an outline touches, and the outline filled within it.

    >>> window, mask = footprint(np.array([[2, 1], [4, 1], [4, 2], [2, 2]]), shape=(9, 9))
    >>> window[1].start, mask.shape
    (2, (2, 3))
    """
    corners = np.rint(points).astype(np.int32)
    left, top, width, height = cv2.boundingRect(corners)
    right, bottom = min(left + width, shape[1]), min(top + height, shape[0])
    left, top = min(max(left, 0), shape[1] - 1), min(max(top, 0), shape[0] - 1)
    mask = np.zeros((max(bottom - top, 1), max(right - left, 1)), np.uint8)
    cv2.fillPoly(mask, [corners], (1,), offset=(-left, -top))
    return np.s_[top : top + mask.shape[0], left : left + mask.shape[1]], mask


def coverage(outlines: Floats, shape: tuple[int, ...]) -> Mask:
    """The pixels that lie within any of (n, points, 2) outlines.

    >>> int(coverage(np.array([[[2, 1], [4, 1], [4, 2], [2, 2]]]), shape=(9, 9)).sum())
    6
    """
    covered = np.zeros(shape, np.uint8)
    for points in outlines:
        cv2.fillPoly(covered, [np.rint(points).astype(np.int32)], (1,))
    return covered


def _middles(mask: Mask) -> Floats:
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    return peaks(cv2.GaussianBlur(depth, (0, 0), 1), 0.45 * RADIUS, RADIUS / 3)


def _settle(tracer: Tracer, seeds: Floats, *, recentre: bool = True) -> Outlines:
    """Trace from each seed, then again from the middle of what that found."""
    outlines = tracer.trace(_distinct(seeds))
    if not recentre:
        return outlines
    return tracer.trace(_distinct(outlines[outlines.support > 0.1].centres))


def _distinct(points: Floats) -> Floats:
    _, first = np.unique(np.rint(points / 3), axis=0, return_index=True)
    return points[first]


def _choose(outlines: Outlines, stained: Mask, taken: Mask, least: float) -> Outlines:
    """Take the best outlines first, each unless most of it is taken already. Marks `taken`."""
    small = np.maximum(0, _SMALL - outlines.radii / RADIUS)
    merit = outlines.support - _DENT_COST * outlines.dents - _SMALL_COST * small
    chosen = []
    for index in np.argsort(-merit):
        if outlines.support[index] < least:
            continue
        window, mask = footprint(outlines.points[index], taken.shape)
        area = cv2.countNonZero(mask)
        if np.count_nonzero(mask & taken[window]) > _MAX_OVERLAP * area:
            continue
        if np.count_nonzero(mask & stained[window] & ~taken[window]) <= _MIN_NEW_STAIN * area:
            continue
        taken[window] |= mask
        chosen.append(int(index))
    return outlines[chosen]
