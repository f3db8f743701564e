"""What the default classifier sees of a tile: stained spots and textures, whatever the stain.

Every measure is taken on optical density less the cell's own median, so the colour of the lamp and
the depth of the counterstain drop out. A row depends on its own tile only, never on its batch.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.density import SIDE, Density, decode, density_of

# Raise this whenever a row would change: stored features and models of another version are redone.
VERSION = 1

Features = NDArray[np.float32]
_Map = NDArray[Any]

# Gaussian widths in pixels of the 64-pixel cell: a chromatin dot, a small ring, a trophozoite.
_SCALES = (0.8, 1.6, 3.2)
_TOP_HATS = [np.ones((side, side), np.uint8) for side in (5, 9, 19)]
_QUANTILES = np.array([0.0, 0.03, 0.2, 0.8, 0.95, 0.985, 1.0])
_INNER_QUANTILES = np.array([0.02, 0.25, 0.75, 1.0])
_INNER_DEPTH = 5  # pixels from the outline: clear of the halo and of a neighbour's edge
_SPOTS = 2
_SPOT_REACH = 6
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_RADII = np.array([2.0, 4.0, 6.5, 9.0])[:, None]
_CIRCLE_X = (_RADII * np.cos(_ANGLES)).astype(np.float32)
_CIRCLE_Y = (_RADII * np.sin(_ANGLES)).astype(np.float32)
_FAINT = 0.01  # an optical density at the level of JPEG noise


def describe(tiles: Sequence[bytes]) -> Features:
    """One row of `WIDTH` features for each encoded tile (a cell on black)."""
    rows = np.empty((len(tiles), WIDTH), np.float32)
    for index, tile in enumerate(tiles):
        rows[index] = describe_density(density_of(decode(tile)))
    return rows


def describe_density(cell: Density) -> Features:
    """The features of one cell. All are near unit scale, and zero on a featureless cell."""
    stains = _separate_stains(cell)
    blurred = [cv2.GaussianBlur(stains, (_kernel(scale),) * 2, scale) for scale in _SCALES]
    fine, medium, coarse = (cv2.split(image) for image in blurred)
    green = fine[0]
    dots, dot_ridges = _curvatures(green, _SCALES[0])
    blobs, blob_ridges = _curvatures(medium[0], _SCALES[1])
    grain = stains[..., 0] - green
    hats = [cv2.morphologyEx(green, cv2.MORPH_TOPHAT, kernel) for kernel in _TOP_HATS]
    responses = np.stack(
        [
            *fine,
            *(2 * (a - b) for a, b in zip(fine, medium, strict=True)),
            *(2 * (a - b) for a, b in zip(medium, coarse, strict=True)),
            *coarse[2:],
            *hats,
            cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, _TOP_HATS[1]),
            dots,
            dot_ridges,
            blobs,
            blob_ridges,
            2 * grain,
            _less_radial_trend(green, cell),
        ]
    )
    # The maps are smooth, so every other pixel gives the same quantiles at a quarter of the cost.
    sparse = np.ascontiguousarray(responses[:, ::2, ::2]).reshape(len(responses), -1)
    depth = cell.depth[::2, ::2].ravel()
    spot_strength = (hats[1] + blobs) * (cell.depth > 0)
    contrasts = [
        _quantiles(sparse, depth > 0, _QUANTILES),
        _quantiles(sparse, depth > _INNER_DEPTH, _INNER_QUANTILES),
    ]
    shapes = []
    for _ in range(_SPOTS):
        x, y = cv2.minMaxLoc(spot_strength)[3]
        contrasts += [responses[:, y, x], _surroundings(blurred[0], x, y)]
        colour = responses[4:12, y, x] / (abs(responses[8, y, x]) + 2 * _FAINT)
        shapes += [np.clip(colour, -3, 3), np.log1p(cell.depth[y, x : x + 1])]
        cv2.circle(spot_strength, (x, y), _SPOT_REACH, 0, cv2.FILLED)
    return np.concatenate(
        [np.arcsinh(np.concatenate(contrasts) / _FAINT), *shapes], dtype=np.float32
    )


def _kernel(scale: float) -> int:
    return 2 * round(2.2 * scale) + 1


def _separate_stains(cell: Density) -> _Map:
    """Green density, red density, and the red and blue that haemoglobin does not explain.

    Pallor and the rim only vary the amount of haemoglobin, so the pixels paler than the median
    give its colour. What is left over is another dye: chromatin, cytoplasm or pigment.
    """
    pixels = cell.density.reshape(-1, 3)
    pale = np.minimum(pixels[:, 1], 0)
    blue, green, red = pale @ pixels + 0.02 * np.array([0.6, 1.0, 0.5])  # a flat cell's default
    mixing = np.array([[0, 1, 0], [0, 0, 1], [0, -red / green, 1], [1, -blue / green, 0]])
    stains: _Map = (pixels @ mixing.T.astype(np.float32)).reshape(SIDE, SIDE, 4)
    return stains


def _curvatures(image: _Map, scale: float) -> tuple[_Map, _Map]:
    """The Hessian's two eigenvalues: the first answers to dots alone, the second to lines too."""
    gain = -(scale**2 + 1) / 4
    xx = cv2.Sobel(image, -1, 2, 0, scale=gain)
    yy = cv2.Sobel(image, -1, 0, 2, scale=gain)
    xy = cv2.Sobel(image, -1, 1, 1, scale=gain)
    mean = (xx + yy) / 2
    spread = cv2.magnitude(xx - mean, xy)
    return mean - spread, mean + spread


def _less_radial_trend(image: _Map, cell: Density) -> _Map:
    """Remove what is alike all round the cell: the pale centre and the dark rim."""
    band = cell.depth.astype(np.intp).ravel()
    trend = np.bincount(band, image.ravel()) / np.maximum(np.bincount(band), 1)
    residual: _Map = image - trend.astype(np.float32)[band].reshape(image.shape)
    return residual


def _quantiles(maps: _Map, where: _Map, levels: _Map) -> _Map:
    values = maps.compress(where, axis=1)
    if not values.size:
        return np.zeros(len(maps) * len(levels), np.float32)
    values.sort(axis=1)
    return values[:, (levels * (values.shape[1] - 1)).astype(np.intp)].ravel()


def _surroundings(stains: _Map, x: int, y: int) -> _Map:
    """The palest, middle and darkest point on circles round a spot: a vacuole, a loop, or none."""
    circles = cv2.remap(stains, _CIRCLE_X + x, _CIRCLE_Y + y, cv2.INTER_LINEAR)
    circles.sort(axis=1)
    return circles[:, [0, len(_ANGLES) // 2, -1], :3].ravel()


WIDTH = len(describe_density(density_of(np.zeros((2 * SIDE, 2 * SIDE, 3), np.uint8))))
