"""Where round things are, and how large: every edge votes for a centre on its stained side."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Floats, Mask
from vision.cutting.view import disc, resample

# Each level of the pyramid is searched for these radii, a quarter of an octave apart.
_OCTAVE = 5.0 * 2 ** (np.arange(4) / 4)
# How far from the centre, as a share of the radius, a vote may land: cells are not circles.
_SLACK = 0.2
_ROUND_ENOUGH = 0.3  # real cells reach 0.5 to 0.9; chance meetings of edges stay below this


@dataclass(frozen=True)
class Edges:
    """Points on thin edges, (n, 2) as x and y, each with a unit vector towards more stain."""

    points: Floats
    inward: Floats
    weights: Floats
    shape: tuple[int, ...]

    def roundness(self, radius: float) -> Floats:
        """For each pixel, roughly the share of a circle of this radius round it that is edge."""
        height, width = self.shape
        x, y = np.rint(self.points + radius * self.inward).astype(np.intp).T
        valid = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        votes = np.bincount((y * width + x)[valid], self.weights[valid], height * width)
        sigma = _SLACK * radius
        spread = cv2.GaussianBlur(votes.reshape(self.shape).astype(np.float32), (0, 0), sigma)
        return spread * np.float32(sigma**2 / radius)


def find_edges(density: Floats, inside: Mask, faintest: float) -> Edges:
    """Edges steeper than `faintest` times the steep ones. Weak edges get a lesser vote.

    >>> spot = cv2.circle(np.zeros((40, 40), np.float32), (20, 20), 10, (1,), cv2.FILLED)
    >>> edges = find_edges(spot, np.ones((40, 40), np.uint8), faintest=0.2)
    >>> round(float(np.hypot(*(edges.points - 20).T).mean()))
    10
    """
    smooth = cv2.GaussianBlur(density, (0, 0), 0.8)
    dx, dy = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    slope = cv2.magnitude(dx, dy) * inside
    steep = max(float(np.percentile(slope[::2, ::2], 98)), 0.02)
    whole = [np.clip(d * (1000 / steep), -20000, 20000).astype(np.int16) for d in (dx, dy)]
    thin = cv2.Canny(whole[0], whole[1], 1000 * faintest, 1000 * faintest, L2gradient=True)
    y, x = np.divmod(np.flatnonzero((thin > 0) & (inside > 0)), density.shape[1])
    slopes = slope[y, x]
    inward = np.stack([dx[y, x], dy[y, x]], axis=1) / slopes[:, None]
    weights = np.minimum(1, 2 * slopes / steep)
    return Edges(np.stack([x, y], axis=1).astype(np.float32), inward, weights, density.shape)


def peaks(heights: Floats, floor: float, apart: float) -> Floats:
    """Local maxima above a floor, (n, 2) as x and y. A plateau gives one.

    >>> heights = np.zeros((9, 9), np.float32)
    >>> heights[2, 6], heights[7, 1] = 1.0, 0.2
    >>> peaks(heights, floor=0.5, apart=2).tolist()
    [[6.0, 2.0]]
    """
    side = 2 * max(1, round(apart)) + 1
    top = (heights >= cv2.dilate(heights, np.ones((side, side), np.uint8))) & (heights > floor)
    first = top.copy()
    first[1:] &= ~top[:-1]
    first[:, 1:] &= ~top[:, :-1]
    y, x = np.divmod(np.flatnonzero(first), heights.shape[1])
    return np.stack([x, y], axis=1).astype(np.float32)


def typical_radius(density: Floats, inside: Mask) -> float | None:
    """The radius in pixels at which round things have most outline. None if nothing is round.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.view import flatten
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> round(typical_radius(smear.density, smear.inside))
    14
    """
    best, best_outline, zoom = None, 0.0, 1.0
    while min(density.shape) >= 3 * _OCTAVE[0]:
        edges = find_edges(density, cv2.erode(inside, disc(1)), faintest=0.2)
        for radius in _OCTAVE:
            roundness = edges.roundness(radius)
            x, y = peaks(roundness, _ROUND_ENOUGH, radius / 2).astype(np.intp).T
            # Large circles count for a little more than their length, or pale cells full of
            # specks would be taken for many small cells.
            outline = float(np.sum(roundness[y, x] - _ROUND_ENOUGH)) * (radius / zoom) ** 1.5
            if outline > best_outline:
                best, best_outline = float(radius / zoom), outline
        density, inside, zoom = resample(density, 0.5), resample(inside, 0.5), zoom / 2
    return best
