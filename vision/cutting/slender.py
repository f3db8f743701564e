"""Cells too long and thin for the tracer, which looks for round things.

A gametocyte of P. falciparum is such a crescent, and so are sickled and pencil cells.
"""

import cv2
import numpy as np

from vision.arrays import Floats, Mask
from vision.cutting.outlines import RADIUS
from vision.cutting.quality import MOST_BOXY
from vision.cutting.separating import coverage
from vision.cutting.view import Smear, disc

# A gametocyte is 9 to 14 µm long and 2 to 5 wide, beside red cells 7.5 µm across.
_LENGTHS = (2.2 * RADIUS, 4.2 * RADIUS)
_WIDTHS = (0.55 * RADIUS, 1.4 * RADIUS)  # on average, along its length
_LEAST_ON_GLASS = 0.7  # of its edge; a scrap between the cells of a clump has less


def _is_slender(contour: Floats) -> bool:
    length = max(cv2.minAreaRect(contour)[1])
    width = cv2.contourArea(contour) / max(length, 1)
    fits = _LENGTHS[0] <= length <= _LENGTHS[1] and _WIDTHS[0] <= width <= _WIDTHS[1]
    return fits and length >= 2.8 * width


def slender_cells(found: Floats, smear: Smear) -> list[Floats]:
    """Convex outlines round the slender bodies that lie in none of the outlines `found`.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> slender_cells(separate(smear).points, smear)  # These cells are all round.
    []
    """
    covered = cv2.dilate(coverage(found, smear.inside.shape), disc(1))
    rest = cv2.morphologyEx(smear.stained & (1 - covered), cv2.MORPH_OPEN, disc(RADIUS / 5))
    not_glass = smear.stained | (1 - smear.inside)
    outlines = []
    for contour in cv2.findContours(rest, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if _is_slender(contour) and not _is_bar(contour) and _lies_free(contour, not_glass):
            outlines.append(cv2.convexHull(contour)[:, 0].astype(np.float32))
    return outlines


def _is_bar(contour: Floats) -> bool:
    return bool(cv2.contourArea(contour) > MOST_BOXY * np.prod(cv2.minAreaRect(contour)[1]))


def _lies_free(contour: Floats, not_glass: Mask) -> bool:
    # The frame's edge counts as stain: a sliver of a round cell there is no crescent.
    margin = 4
    framed = cv2.copyMakeBorder(not_glass, *(margin,) * 4, cv2.BORDER_CONSTANT, value=1)
    body = coverage(contour[None, :, 0] + margin, framed.shape)
    around = cv2.dilate(body, disc(3)) - cv2.dilate(body, disc(2))
    return bool(1 - framed[around > 0].mean() >= _LEAST_ON_GLASS)
