"""Trace a cell's outline round a guessed centre.

The image is unrolled along rays from the centre, and dynamic programming finds the smooth closed
path that best follows edges at which the stain falls outwards. A pale centre has the opposite
edge, so it is ignored; where a neighbour hides the edge, the path carries on as an arc.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Floats
from vision.cutting.view import Smear

RADIUS = 14.0  # pixels: fields are resampled until a typical red cell has this radius

_RAYS = 36
_ANGLES = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
# From a small cell's short side to the tip of an oval or of a cell swollen by P. vivax.
_STEP = 1.055
_REACH = (0.42 * RADIUS * _STEP ** np.arange(31)).astype(np.float32)
# What the path pays, in edges followed, to move one and two steps in or out between rays.
_BENDS = (0.07, 0.28)
# An edge this steep, in opacity per pixel, counts half. A free cell's rim has about 0.3.
_HALF_EDGE = 0.04
_GLASS = 0.35  # opacity below which a pixel is bare
_GLASS_COST = 0.35  # per pixel of bare glass that a ray crosses after it has met the cell
_SIZE_COST = 0.35  # a slight pull towards the typical radius, for stretches without any edge
_BATCH = 512


@dataclass(frozen=True)
class Outlines:
    """Closed outlines in working pixels, with how well the image bears each of them out."""

    points: Floats  # (n, rays, 2), as x and y
    support: Floats  # (n,), up to 1: how much of the outline lies on an edge

    def __len__(self) -> int:
        return len(self.support)

    def __getitem__(self, chosen: Floats | list[int]) -> "Outlines":
        return Outlines(self.points[chosen], self.support[chosen])

    def __add__(self, other: "Outlines") -> "Outlines":
        return Outlines(
            np.concatenate([self.points, other.points]),
            np.concatenate([self.support, other.support]),
        )

    @property
    def centres(self) -> Floats:
        """Centres of area, (n, 2)."""
        middle = self.points.mean(axis=1, keepdims=True)
        spokes = self.points - middle
        following = np.roll(spokes, -1, axis=1)
        areas = _cross(spokes, following)[..., None]
        centres: Floats = middle[:, 0] + (areas * (spokes + following)).sum(1) / (3 * areas.sum(1))
        return centres

    @property
    def radii(self) -> Floats:
        """Radii of circles of the same area, (n,)."""
        spokes = self.points - self.points.mean(axis=1, keepdims=True)
        radii: Floats = np.sqrt(_cross(spokes, np.roll(spokes, -1, axis=1)).sum(1) / (2 * np.pi))
        return radii

    @property
    def dents(self) -> Floats:
        """The share of each convex hull that the outline leaves empty: high for a pair of cells."""
        hulls = np.array([cv2.contourArea(cv2.convexHull(points)) for points in self.points])
        dents: Floats = 1 - np.pi * self.radii**2 / hulls
        return dents


def circle(x: float, y: float, radius: float) -> Floats:
    """A round outline, (points, 2) as x and y.

    >>> circle(10, 20, radius=5)[0].tolist()
    [15.0, 20.0]
    """
    return (radius * _DIRECTIONS + (x, y)).astype(np.float32)


def outwards(points: Floats) -> Floats:
    """Unit vectors from the middle of each outline through its points, (n, points, 2).

    >>> np.abs(outwards(circle(10, 20, radius=5)[None])[0, 0]).round().tolist()
    [1.0, 0.0]
    """
    spokes = points - points.mean(axis=1, keepdims=True)
    directions: Floats = spokes / np.linalg.norm(spokes, axis=2, keepdims=True)
    return directions


def sample_outwards(image: Floats, points: Floats, steps: Floats) -> Floats:
    """An image's values at given distances beyond each point of outlines, (n, points, steps).

    >>> ramp = np.tile(np.arange(40, dtype=np.float32), (40, 1))  # Each pixel holds its x.
    >>> sample_outwards(ramp, circle(20, 20, 5)[None], np.array([0, 3]))[0, 0].tolist()
    [25.0, 28.0]
    """
    places = points[:, :, None] + outwards(points)[:, :, None] * steps[:, None]
    flat = places.reshape(len(points), -1, 2).astype(np.float32)
    x, y = cv2.split(flat)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR).reshape(places.shape[:3])


class Tracer:
    """Traces outlines in a smear whose red cells have about `RADIUS`."""

    def __init__(self, smear: Smear) -> None:
        # A parasite's edge is steeper than its cell's. Damping it keeps the path from turning in.
        damped = np.minimum(smear.opacity, 0.8 + 0.2 * smear.opacity)
        smooth = cv2.GaussianBlur(damped, (0, 0), 0.7)
        dx = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, scale=-1 / 8) * smear.inside
        dy = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, scale=-1 / 8) * smear.inside
        self._layers = cv2.merge([dx, dy, smooth * smear.inside, smear.inside.astype(np.float32)])

    def trace(self, centres: Floats) -> Outlines:
        """One outline for each of (n, 2) centres."""
        outlines = Outlines(np.empty((0, _RAYS, 2), np.float32), np.empty(0, np.float32))
        for start in range(0, len(centres), _BATCH):
            outlines += self._trace(centres[start : start + _BATCH].astype(np.float32))
        return outlines

    def _trace(self, centres: Floats) -> Outlines:
        # Arrays are (ray, reach, centre), so that each step of the search is one flat operation.
        offsets = (_DIRECTIONS[:, None] * _REACH[:, None]).reshape(-1, 1, 2)
        x, y = offsets[..., 0] + centres[:, 0], offsets[..., 1] + centres[:, 1]
        unrolled = cv2.split(cv2.remap(self._layers, x, y, cv2.INTER_LINEAR))
        dx, dy, opacity, seen = (layer.reshape(_RAYS, len(_REACH), -1) for layer in unrolled)

        outward = dx * _DIRECTIONS[:, :1, None] + dy * _DIRECTIONS[:, 1:, None]
        np.maximum(outward, 0, out=outward)
        slope = np.sqrt(dx * dx + dy * dy) + 1e-6
        edge = outward * outward / (slope * (slope + _HALF_EDGE))
        gain = edge - _glass_crossed(opacity + (1 - seen))
        gain -= (_SIZE_COST * np.log(_REACH / RADIUS) ** 2)[:, None]

        path = _best_loop(gain)
        rays, each = np.arange(_RAYS)[:, None], np.arange(len(centres))
        visible = seen[rays, path, each].sum(axis=0)
        # A part that is out of view counts as half there, and without an edge.
        support = gain[rays, path, each].sum(axis=0) / ((visible + _RAYS) / 2)
        reach: Floats = _REACH[path]
        reach = (np.roll(reach, 1, axis=0) + 2 * reach + np.roll(reach, -1, axis=0)) / 4
        return Outlines(centres[:, None] + reach.T[..., None] * _DIRECTIONS, support)


def _glass_crossed(opacity: Floats) -> Floats:
    cost = np.zeros_like(opacity)
    met = opacity[:, 0] > 0.5
    for step in range(1, len(_REACH)):
        met |= opacity[:, step] > 0.5
        width = _REACH[step] - _REACH[step - 1]
        cost[:, step] = cost[:, step - 1] + (met & (opacity[:, step] < _GLASS)) * width
    return cost * _GLASS_COST


def _best_loop(gain: Floats) -> Floats:
    """The step along each ray, (rays, n), of the path with most gain.

    The search runs on past a whole turn at both ends, which closes the loop in practice at a
    fraction of the cost of trying every start.
    """
    lead = _RAYS // 3
    order = np.arange(-lead, _RAYS + lead) % _RAYS
    steps, count = gain.shape[1:]
    totals = np.full((len(order), steps + 4, count), -1e9, np.float32)
    totals[0, 2:-2] = gain[order[0]]
    for turn in range(1, len(order)):
        last = totals[turn - 1]
        best = np.maximum(last[2:-2], np.maximum(last[1:-3], last[3:-1]) - _BENDS[0])
        np.maximum(best, np.maximum(last[:-4], last[4:]) - _BENDS[1], out=best)
        totals[turn, 2:-2] = best + gain[order[turn]]

    moves, each = np.arange(-2, 3)[:, None], np.arange(count)
    costs = np.array([*_BENDS[::-1], 0, *_BENDS], np.float32)[:, None]
    path = np.empty((len(order), count), np.intp)
    path[-1] = totals[-1].argmax(axis=0)
    for turn in range(len(order) - 2, lead - 1, -1):
        options = totals[turn, path[turn + 1] + moves, each] - costs
        path[turn] = path[turn + 1] + options.argmax(axis=0) - 2
    return path[lead : lead + _RAYS] - 2


def _cross(first: Floats, second: Floats) -> Floats:
    cross: Floats = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return cross
