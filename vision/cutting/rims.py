"""Widen traced outlines over what they clip: a cell's pointed tip, or a parasite on its rim."""

import cv2
import numpy as np

from vision.arrays import Floats
from vision.cutting.centres import peaks
from vision.cutting.outlines import RADIUS, Outlines, circle, outwards, sample_outwards
from vision.cutting.separating import coverage
from vision.cutting.view import STAINED, Smear, disc

_STRIDE = 0.5  # working pixels
_LONGEST_TIP = 0.6 * RADIUS
# A ring's dot stands out from the rim by less than this. A platelet beside the cell is wider.
_WIDEST_DOT = 0.28 * RADIUS
# Chromatin and platelets are at least this many times as dense as a red cell.
_DARK = 1.45
_STEPS = np.arange(0, _LONGEST_TIP + _STRIDE, _STRIDE, dtype=np.float32)
_JUST_INSIDE = np.array([-1.5], np.float32)
# A chromatin dot is this much denser than the cell round it. Most rings' dots are above 1.
_DOT = 0.6
_FARTHEST_STRAY = 0.8 * RADIUS


def widen(outlines: Outlines, smear: Smear) -> Floats:
    """The outlines, (n, points, 2), each pushed outwards over stain that belongs to no other.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> len(widen(separate(smear), smear))
    12
    """
    halfway = (outlines.points + np.roll(outlines.points, -1, axis=1)) / 2
    rim = np.stack([outlines.points, halfway], axis=2).reshape(len(outlines), -1, 2)
    density = smear.density * smear.inside
    dark = sample_outwards(density, rim, _STEPS) > _DARK
    stained = sample_outwards(smear.opacity * smear.inside, rim, _STEPS) > STAINED
    claimed = sample_outwards(coverage(outlines.points, density.shape), rim, _STEPS) > 0
    claimed &= _STEPS > 1  # The first pixel past an outline is still marked as its own.
    push = _run_length(stained & ~claimed)

    starts_dark = sample_outwards(density, rim, _JUST_INSIDE)[..., 0] > _DARK
    is_platelet = dark[..., _STEPS <= 2].any(axis=2) & (push > _WIDEST_DOT) & ~starts_dark
    push[is_platelet | (push > _LONGEST_TIP)] = 0
    # A parasite that straddles the border with a neighbour is shown whole.
    straddle = _run_length(dark)
    is_dot = starts_dark & (straddle > 0) & (straddle <= _WIDEST_DOT)
    push = np.where(is_dot, np.maximum(push, straddle + 1), push)

    for _ in range(2):
        push = (np.roll(push, 1, axis=1) + push + np.roll(push, -1, axis=1)) / 3
    return np.asarray(rim + outwards(rim) * push[..., None], np.float32)


def take_in_strays(outlines: Floats, smear: Smear) -> list[Floats]:
    """Stretch the nearest outline over each dot that lies on a red cell but in no outline.

    In a clump, some of a cell can fall between outlines. A parasite there must still be seen.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.separating import separate
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> len(take_in_strays(separate(smear).points, smear))
    12
    """
    ground = cv2.morphologyEx(smear.density, cv2.MORPH_OPEN, disc(RADIUS / 5))
    on_cell = (cv2.erode(smear.stained, disc(RADIUS / 4)) > 0) & (ground < _DARK)
    well_in_view = cv2.erode(smear.inside, np.ones((2 * int(RADIUS),) * 2), borderValue=(0,))
    unseen = 1 - cv2.erode(coverage(outlines, ground.shape), disc(1))
    dots = peaks((smear.density - ground) * (on_cell * well_in_view * unseen), _DOT, RADIUS / 4)
    stretched = list(outlines)
    for x, y in dots:
        distances = np.linalg.norm(outlines - (x, y), axis=2).min(axis=1)
        nearest = int(distances.argmin())
        if distances[nearest] <= _FARTHEST_STRAY:
            stretched[nearest] = with_spot(stretched[nearest], x, y, _WIDEST_DOT)
    return stretched


def with_spot(outline: Floats, x: float, y: float, radius: float) -> Floats:
    """The convex outline that also holds a disc.

    >>> float(with_spot(circle(0, 0, 10), x=12, y=0, radius=3)[:, 0].max())
    15.0
    """
    return cv2.convexHull(np.concatenate([outline, circle(x, y, radius)]))[:, 0]


def _run_length(along_steps: Floats) -> Floats:
    length: Floats = _STRIDE * np.logical_and.accumulate(along_steps, axis=2).sum(axis=2)
    return length
