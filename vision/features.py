"""What the default classifier sees of a tile: stained spots and textures, whatever the stain.

Every measure is taken on optical density less the cell's own median, so the colour of the lamp and
the depth of the counterstain drop out. A row depends on its own tile only, never on its batch.
A change to any row needs a new `classifiers.FORMAT`.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.density import SIDE, Density, decode, density_of

Features = NDArray[np.float32]
_Map = NDArray[Any]

_SQUARES = {side: np.ones((side, side), np.uint8) for side in (2, 5, 9)}
_QUANTILES = np.array([0.0, 0.04, 0.25, 0.8, 0.97, 1.0])
_INNER_QUANTILES = np.array([0.03, 0.75, 1.0])
_INNER_DEPTH = 5  # pixels from the outline: clear of the halo and of a neighbour's edge
_SPOTS = 2
_SPOT_REACH = 3
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_RADII = np.array([2.0, 4.5, 8.0])[:, None]
_CIRCLE_X = (_RADII * np.cos(_ANGLES)).astype(np.float32)
_CIRCLE_Y = (_RADII * np.sin(_ANGLES)).astype(np.float32)
_FAINT = 0.01  # an optical density at the level of JPEG noise
# A cell too flat to show the colour of its haemoglobin gets the usual one (blue, green, red).
_USUAL_HAEMOGLOBIN = 0.02 * np.array([0.6, 1.0, 0.5])


def describe(tiles: Sequence[bytes]) -> Features:
    """One row of `WIDTH` features for each encoded tile (a cell on black)."""
    rows = np.empty((len(tiles), WIDTH), np.float32)
    for index, tile in enumerate(tiles):
        rows[index] = describe_density(density_of(decode(tile)))
    return rows


def describe_density(cell: Density) -> Features:
    """The features of one cell. All are near unit scale, and zero on a featureless cell."""
    stains = _separate_stains(cell)
    sharp = [cv2.GaussianBlur(stain, (5, 5), 0.8) for stain in stains]
    # From here on the maps are half size: smooth enough for it, and four times cheaper.
    depth = cell.depth[::2, ::2]
    fine = np.array([stain[::2, ::2] for stain in sharp])
    medium = np.array([cv2.pyrDown(cv2.blur(stain, (3, 3))) for stain in sharp])
    coarse = np.array([cv2.GaussianBlur(stain, (7, 7), 1.4) for stain in medium])
    small_hat = cv2.morphologyEx(sharp[0], cv2.MORPH_TOPHAT, _SQUARES[5])
    hat = cv2.morphologyEx(fine[0], cv2.MORPH_TOPHAT, _SQUARES[5])
    dots, lines = _curvatures(sharp[0])
    blobs, bands = _curvatures(medium[0])
    others = [
        *(cv2.dilate(image, _SQUARES[2])[1::2, 1::2] for image in (small_hat, dots, lines)),
        hat,
        blobs,
        bands,
        cv2.morphologyEx(fine[0], cv2.MORPH_TOPHAT, _SQUARES[9]),
        cv2.morphologyEx(fine[0], cv2.MORPH_BLACKHAT, _SQUARES[5]),
        2 * (stains[0, ::2, ::2] - fine[0]),
        _less_radial_trend(fine[0], depth),
    ]
    responses = np.concatenate([2 * (medium - coarse), 2 * (fine - medium), fine, others])

    contrasts = [
        _quantiles(responses, depth > 0, _QUANTILES),
        _quantiles(responses, depth > _INNER_DEPTH, _INNER_QUANTILES),
    ]
    shapes = []
    spot_strength = (hat + 2 * blobs) * (depth > 0)
    for _ in range(_SPOTS):
        x, y = cv2.minMaxLoc(spot_strength)[3]
        spot = responses[:, y, x]
        contrasts += [spot, _surroundings(sharp[:2], 2 * x, 2 * y)]
        hue = spot[1:8] / (abs(spot[0]) + 2 * _FAINT)
        shapes += [np.arcsinh(hue), np.log1p(depth[y, x : x + 1])]
        cv2.circle(spot_strength, (x, y), _SPOT_REACH, 0, cv2.FILLED)
    return np.concatenate(
        [np.arcsinh(np.concatenate(contrasts) / _FAINT), *shapes], dtype=np.float32
    )


def _separate_stains(cell: Density) -> _Map:
    """Green density, red density, and the red and blue that haemoglobin does not explain.

    Pallor and the rim only vary the amount of haemoglobin, so the pixels paler than the median
    give its colour. What is left over is another dye: chromatin, cytoplasm or pigment.
    """
    planes = cell.density.reshape(3, -1)
    blue, green, red = planes @ np.minimum(planes[1], 0) + _USUAL_HAEMOGLOBIN
    mixing = np.array([[0, 1, 0], [0, 0, 1], [0, -red / green, 1], [1, -blue / green, 0]], "f4")
    stains: _Map = (mixing @ planes).reshape(4, SIDE, SIDE)
    return stains


def _curvatures(image: _Map) -> tuple[_Map, _Map]:
    """The Hessian's two eigenvalues: the first answers to dots alone, the second to lines too."""
    xx = cv2.Sobel(image, -1, 2, 0, scale=-0.2)
    yy = cv2.Sobel(image, -1, 0, 2, scale=-0.2)
    xy = cv2.Sobel(image, -1, 1, 1, scale=-0.4)
    spread = np.sqrt((xx - yy) ** 2 + xy**2)
    return xx + yy - spread, xx + yy + spread


def _less_radial_trend(image: _Map, depth: _Map) -> _Map:
    """Remove what is alike all round the cell: the pale centre and the dark rim."""
    band = depth.astype(np.intp).ravel()
    trend = np.bincount(band, image.ravel()) / np.maximum(np.bincount(band), 1)
    residual: _Map = image - trend.astype(np.float32)[band].reshape(image.shape)
    return residual


def _quantiles(maps: _Map, where: _Map, levels: _Map) -> _Map:
    values = maps.reshape(len(maps), -1).compress(where.ravel(), axis=1)
    if not values.size:
        return np.zeros(len(maps) * len(levels), np.float32)
    values.sort(axis=1)
    return values[:, (levels * (values.shape[1] - 1)).astype(np.intp)].ravel()


def _surroundings(stains: Sequence[_Map], x: int, y: int) -> _Map:
    """The palest, middle and darkest point on circles round a spot: a vacuole, a loop, or none."""
    across, down = _CIRCLE_X + x, _CIRCLE_Y + y
    circles = np.array([cv2.remap(stain, across, down, cv2.INTER_LINEAR) for stain in stains])
    circles.sort()
    return circles[..., [0, len(_ANGLES) // 2, -1]].ravel()


WIDTH = len(describe_density(density_of(np.zeros((2 * SIDE, 2 * SIDE, 3), np.uint8))))
