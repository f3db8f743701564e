"""Tell red cells from white cells, platelets, debris and cells that the view cuts off.

A parasite can make a red cell large, dark, pale or misshapen, so none of those counts against an
outline by itself. What might be a parasite is kept for people to read.
"""

import cv2
import numpy as np

from vision.arrays import Floats, Mask
from vision.cutting.outlines import RADIUS, Outlines
from vision.cutting.separating import footprint
from vision.cutting.view import Smear, disc

# Radii and areas are relative to the field's typical red cell.
# Giant platelets reach 0.6; nearly every marked red cell is above 0.65.
_SMALLEST = 0.62
# A small outline must also be a clear one, or it is a scrap between the cells of a clump.
_SMALL, _SMALL_SUPPORT = 0.8, 0.42
# Shares of an outline's length. An eyepiece's rim also dims and smears what it does not hide.
_MOST_OFF_FRAME, _MOST_ON_SURROUND = 0.35, 0.2
# An outline round lettering or scattered dirt is mostly bare glass. So is a cell with a very
# wide pale centre, but its outline is clear all round.
_TINTED, _LEAST_FILLED, _RING_SUPPORT = 0.25, 0.68, 0.65

# Nuclei measured 2.4 to 7 times a red cell's density, and 0.8 to 1.5 times its area.
_NUCLEUS_RIM, _NUCLEUS_DENSITY = 2.1, 2.35
_LOBED_AREA, _LOBED_SOLIDITY = 0.65, 0.93
_ROUND_AREA = 1.15  # a round, dark body below this may be a schizont
_BROWN, _PIGMENTED = 0.2, 0.04  # excess of blue absorbance over green; share of a body with it
_MOST_ON_NUCLEUS = 0.3


def are_red_cells(outlines: Outlines, smear: Smear) -> Mask:
    """For each outline, whether it holds a red cell that is nearly all in view.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> int(are_red_cells(separate(smear), smear).sum())
    12
    """
    typical = _typical_size(outlines)
    size = outlines.radii / typical
    keep: Mask = (size >= _SMALL) | ((size >= _SMALLEST) & (outlines.support >= _SMALL_SUPPORT))
    keep &= _are_in_view(outlines, smear)
    nuclei = _nuclei(smear, np.pi * typical**2)
    keep &= _shares_on(nuclei, outlines) <= _MOST_ON_NUCLEUS
    tinted = ((smear.opacity > _TINTED) | (smear.inside == 0)).astype(np.uint8)
    least_filled = np.where(outlines.support >= _RING_SUPPORT, 0, _LEAST_FILLED)
    keep &= _shares_on(tinted, outlines) >= least_filled
    return keep


def _shares_on(region: Mask, outlines: Outlines) -> Floats:
    footprints = (footprint(points, region.shape) for points in outlines.points)
    return np.array(
        [
            np.count_nonzero(mask & region[window]) / max(1, cv2.countNonZero(mask))
            for window, mask in footprints
        ]
    )


def _typical_size(outlines: Outlines) -> float:
    """The median radius of the clearer half of the outlines, in working pixels."""
    return float(np.median(outlines.radii[outlines.support >= np.median(outlines.support)]))


def _are_in_view(outlines: Outlines, smear: Smear) -> Mask:
    x, y = cv2.split(outlines.points.astype(np.float32))
    hidden = cv2.remap(smear.inside, x, y, cv2.INTER_NEAREST) == 0
    surround = (
        cv2.remap(smear.inside, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE) == 0
    )
    enough: Mask = hidden.mean(axis=1) <= _MOST_OFF_FRAME
    enough &= surround.mean(axis=1) <= _MOST_ON_SURROUND
    return enough


def _nuclei(smear: Smear, cell_area: float) -> Mask:
    """The convex hulls of white cells' nuclei, and of blots of stain as large."""
    density = cv2.GaussianBlur(smear.density, (0, 0), 1)
    dark: Mask = ((density > _NUCLEUS_RIM) & (smear.inside > 0)).astype(np.uint8)
    dark = cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc(RADIUS / 7))
    hulls: Mask = np.zeros_like(dark)
    lobes_joined = cv2.dilate(dark, disc(RADIUS / 5))
    for group in cv2.findContours(lobes_joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        window, near = footprint(group[:, 0], dark.shape)
        body = near & dark[window]
        area = cv2.countNonZero(body) / cell_area
        if area < _LOBED_AREA or np.median(density[window][body > 0]) < _NUCLEUS_DENSITY:
            continue
        hull = np.zeros_like(body)
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(body)), (1,))
        is_lobed = body.sum() < _LOBED_SOLIDITY * hull.sum()
        if (is_lobed or area >= _ROUND_AREA) and not _has_pigment(smear.absorbance[window], body):
            hulls[window] = cv2.max(hulls[window], cv2.dilate(hull, disc(RADIUS / 7)))
    return hulls


def _has_pigment(absorbance: Floats, body: Mask) -> bool:
    """Grown parasites hold brown pigment, which stops blue light. A purple nucleus passes it."""
    _, green, blue = absorbance[body > 0].T
    brownness = blue / np.maximum(green, 0.05)
    return bool(np.mean(brownness > np.median(brownness) + _BROWN) > _PIGMENTED)
