"""White cells, known by their nuclei: the deepest stain in the field, compact and of one size.

The rule needs no library, so every site counts white cells alike.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from vision.arrays import Floats, Mask
from vision.cutting.view import disc
from vision.thick.film import WHITE_CELL, Film, Spots

# A logistic regression on 378 marked white cells, which `benchmarks.thick.finding` fits again.
WEIGHTS = {
    "area": 0.94,
    "area squared": -0.74,
    "thickness": 1.72,
    "raggedness": -2.13,
    "depth": 2.11,
    "depth against the field's deepest": 1.65,
    "halo": -4.1,
    "blueness": 2.36,
    "brownness": -2.76,
    "share of the outline on the view's edge": -5.27,
    "constant": 0.28,
}
_PALEST = 0.3  # absorbance
_REACH = 2 * WHITE_CELL
_SMALLEST = 60  # pixels of area
_RADIUS = WHITE_CELL / 2


@dataclass(frozen=True)
class Nucleus:
    """A patch of deep stain that may be a nucleus, in pixels at the working scale."""

    x: float
    y: float
    candidates: list[int]  # those that lie on it, and first the one that it was found from
    measures: Floats  # in the order of `WEIGHTS`

    @property
    def chance(self) -> float:
        return float(expit(self.measures @ list(WEIGHTS.values())))


def nuclei_of(film: Film, candidates: Spots) -> list[Nucleus]:
    """The patches of deep stain at the candidates. No two overlap.

    >>> from fixtures.thick import draw_field
    >>> from vision.thick.candidates import candidates_of
    >>> from vision.thick.film import lit_part, survey
    >>> film = survey(*lit_part(draw_field(seed=1, white_cells=4).pixels)[:2])
    >>> sum(nucleus.chance > 0.5 for nucleus in nuclei_of(film, candidates_of(film)))
    4
    """
    density = cv2.GaussianBlur(film.density, (0, 0), 0.7)
    solid = cv2.morphologyEx(density, cv2.MORPH_OPEN, disc(3))
    columns, rows = (np.rint(axis).astype(int) for axis in (candidates.x, candidates.y))
    depths = cv2.dilate(solid, disc(3))[rows, columns]
    owner = np.full(density.shape, -1)
    found = []
    for index in np.argsort(-depths, kind="stable")[: np.count_nonzero(depths > _PALEST)]:
        top, left = max(rows[index] - _REACH, 0), max(columns[index] - _REACH, 0)
        window = np.s_[top : rows[index] + _REACH, left : columns[index] + _REACH]
        region = _region(density[window], columns[index] - left, rows[index] - top, depths[index])
        if region.sum() >= _SMALLEST and (owner[window][region] < 0).all():
            owner[window][region] = index
            members = dict.fromkeys([index, *np.flatnonzero(owner[rows, columns] == index)])
            y, x = (axis.mean() for axis in np.nonzero(region))
            near = Film(film.pixels[window], film.inside[window], film.absorbance[window])
            measures = _measures(near, region, float(depths[index]), float(depths.max()))
            found.append(Nucleus(left + x, top + y, list(map(int, members)), measures))
    return found


def _region(density: Floats, x: int, y: int, depth: float) -> Mask:
    """The deep stain at a point, less the threads and specks that touch it."""
    deep = cv2.morphologyEx((density > 0.6 * depth).astype(np.uint8), cv2.MORPH_OPEN, disc(2))
    patches = cv2.connectedComponents(deep)[1]
    near = patches[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4]
    region: Mask = (patches == near.max()) & (patches > 0)
    return region


def _measures(film: Film, region: Mask, depth: float, deepest: float) -> Floats:
    mask = region.astype(np.uint8)
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    across, down = outline[:, 0].astype(int).T
    area = float(mask.sum())
    size = np.log(area / (np.pi * _RADIUS**2))
    halo = cv2.dilate(mask, disc(5)) - cv2.dilate(mask, disc(2))
    clear = cv2.erode(film.inside, disc(1), borderValue=(0,))
    opacity = 1 - np.exp(-film.density)
    red, green, blue = cv2.mean(film.absorbance, mask)[:3]
    return np.array(
        [
            size,
            size**2,
            np.log(min(cv2.distanceTransform(mask, cv2.DIST_L2, 3).max(), _REACH) / _RADIUS),
            np.log(len(outline) ** 2 / (4 * np.pi * area)),
            np.log(depth),
            np.log(depth / deepest),
            cv2.mean(opacity, halo)[0] / cv2.mean(opacity, mask)[0],
            (red - green) / depth,
            (blue - green) / depth,
            1 - clear[down, across].mean(),
            1,
        ]
    )
