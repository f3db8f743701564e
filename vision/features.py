"""What the default classifier sees of a tile: stained spots and textures, whatever the stain.

Every measure is taken on optical density less the cell's own median, so the colour of the lamp and
the depth of the counterstain drop out. A row depends on its own tile only, never on its batch.
A change to any row needs a new `classifiers.FORMAT`.
"""

from collections.abc import Sequence
from functools import cache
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
_BLOBS, _HAT = -2, -1  # the responses that say where a spot is
_SPOTS = 2
_SPOT_REACH = 3
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_RADII = np.array([2.0, 4.5, 8.0])[:, None]
_CIRCLE_X = (_RADII * np.cos(_ANGLES)).astype(np.float32)
_CIRCLE_Y = (_RADII * np.sin(_ANGLES)).astype(np.float32)
# Green less red and blue, green less blue, green less red: purple against any shade of grey.
_TINTS = np.array([[-0.5, 1, -0.5], [-1, 1, 0], [0, 1, -1]], np.float32)
_FAINT = 0.01  # an optical density at the level of JPEG noise
_PLAIN = 0.07  # plain cytoplasm is about this near the cell's median
# A cell too flat to show the colour of its haemoglobin gets the usual one (blue, green, red).
_USUAL_HAEMOGLOBIN = 0.02 * np.array([0.6, 1.0, 0.5])


def describe(tiles: Sequence[bytes]) -> Features:
    """One row of `WIDTH` features for each encoded tile (a cell on black).

    >>> from fixtures.drawing import draw_cell
    >>> from vision.tiles import encode_tile
    >>> describe([encode_tile(draw_cell("ring", seed=1))]).shape == (1, WIDTH)
    True
    """
    rows = np.empty((len(tiles), WIDTH), np.float32)
    for index, tile in enumerate(tiles):
        rows[index] = describe_density(density_of(decode(tile)))
    return rows


def describe_density(cell: Density) -> Features:
    """The features of one cell. All are near unit scale.

    >>> from fixtures.drawing import draw_cell
    >>> describe_density(density_of(draw_cell("ring", seed=1))).shape == (WIDTH,)
    True
    """
    sharp = np.array([cv2.GaussianBlur(plane, (5, 5), 0.8) for plane in cell.density])
    # The maps are half size: smooth enough for it, and four times cheaper.
    depth = cell.depth[::2, ::2]
    responses = _responses(cell, sharp, depth)
    contrasts = [
        _quantiles(responses, depth > 0, _QUANTILES),
        _quantiles(responses, depth > _INNER_DEPTH, _INNER_QUANTILES),
    ]
    shapes = []
    spot_strength = (responses[_HAT] + 2 * responses[_BLOBS]) * (depth > 0)
    for _ in range(_SPOTS):
        x, y = cv2.minMaxLoc(spot_strength)[3]
        spot = responses[:, y, x]
        contrasts += [spot, _surroundings(sharp[1:], 2 * x, 2 * y)]
        hue = spot[1:8] / (abs(spot[0]) + 2 * _FAINT)
        shapes += [np.arcsinh(hue), np.log1p(depth[y, x : x + 1])]
        cv2.circle(spot_strength, (x, y), _SPOT_REACH, 0, cv2.FILLED)
    return np.concatenate(
        [np.arcsinh(np.concatenate(contrasts) / _FAINT), *shapes], dtype=np.float32
    )


def _responses(cell: Density, sharp: _Map, depth: _Map) -> _Map:
    """(maps, y, x): each stain at three scales, then detectors of spots, lines and grain."""
    half = np.ascontiguousarray(sharp[:, ::2, ::2])
    fine, tints = _mixed(_stain_mixing(cell), half), _mixed(_TINTS, half)
    medium = _blurred(fine, 0.65)
    coarse = _blurred(medium, 1.4)
    green = fine[0]
    blobs, bands = _curvatures(medium[0])
    smallest = (_top_hat(sharp[1], 5), *_curvatures(sharp[1]))
    detectors = [
        *(cv2.dilate(image, _SQUARES[2])[1::2, 1::2] for image in smallest),  # keeps their peaks
        *(2 * _top_hat(tint, 5) for tint in tints),
        2 * (cell.density[1, ::2, ::2] - green),
        _less_radial_trend(green, depth),
        _top_hat(-green, 5),
        _top_hat(green, 9),
        bands,
        blobs,
        _top_hat(green, 5),
    ]
    raised = _above_ground(np.array([green, tints[0], tints[1]]), depth > 0)
    return np.concatenate([2 * (medium - coarse), 2 * (fine - medium), fine, raised, detectors])


def _stain_mixing(cell: Density) -> _Map:
    """Gives green density, red density, and the red and blue that haemoglobin does not explain.

    Pallor and the rim only vary the amount of haemoglobin, so the pixels paler than the median
    give its colour. What is left over is another dye: chromatin, cytoplasm or pigment.
    """
    planes = cell.density.reshape(3, -1)
    blue, green, red = planes @ np.minimum(planes[1], 0) + _USUAL_HAEMOGLOBIN
    return np.array([[0, 1, 0], [0, 0, 1], [0, -red / green, 1], [1, -blue / green, 0]], np.float32)


def _mixed(mixing: _Map, planes: _Map) -> _Map:
    mixed: _Map = (mixing @ planes.reshape(3, -1)).reshape(-1, *planes.shape[1:])
    return mixed


def _blurred(maps: _Map, width: float) -> _Map:
    """On maps this small, two matrix products beat a call to OpenCV for each."""
    blurred: _Map = _blur_matrix(width) @ maps @ _blur_matrix(width)
    return blurred


@cache
def _blur_matrix(width: float) -> _Map:
    identity = np.eye(SIDE // 2, dtype=np.float32)
    reach = 2 * round(2.3 * width) + 1
    return cv2.GaussianBlur(identity, (reach, 1), width, borderType=cv2.BORDER_CONSTANT)


def _top_hat(image: _Map, side: int) -> _Map:
    """What stands out from its surroundings and is narrower than `side`."""
    return cv2.morphologyEx(image, cv2.MORPH_TOPHAT, _SQUARES[side])


def _curvatures(image: _Map) -> tuple[_Map, _Map]:
    """The Hessian's two eigenvalues: the first answers to dots alone, the second to lines too."""
    xx = cv2.Sobel(image, -1, 2, 0, scale=-0.2)
    yy = cv2.Sobel(image, -1, 0, 2, scale=-0.2)
    xy = cv2.Sobel(image, -1, 1, 1, scale=-0.4)
    spread = np.sqrt((xx - yy) ** 2 + xy**2)
    return xx + yy - spread, xx + yy + spread


def _above_ground(maps: _Map, inside: _Map) -> _Map:
    """Each map less its local level, read where the first map shows plain cytoplasm.

    A bright halo or hole would otherwise make everything beside it look stained.
    """
    plain = inside * (np.exp(-np.minimum((maps[0] / _PLAIN) ** 2, 9)))
    raised: _Map = maps - _blurred(maps * plain, 2.2) / (_blurred(plain, 2.2) + 1e-9)
    return raised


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


def _surroundings(stains: _Map, x: int, y: int) -> _Map:
    """The palest, middle and darkest point on circles round a spot: a vacuole, a loop, or none."""
    across, down = _CIRCLE_X + x, _CIRCLE_Y + y
    circles = np.array([cv2.remap(stain, across, down, cv2.INTER_LINEAR) for stain in stains])
    circles.sort()
    return circles[..., [0, len(_ANGLES) // 2, -1]].ravel()


WIDTH = len(describe_density(density_of(np.zeros((2 * SIDE, 2 * SIDE, 3), np.uint8))))
