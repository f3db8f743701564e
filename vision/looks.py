"""How a tile looks at a glance, for pointing at a spot and for finding a tile like it.

This explains a label to a player. It never decides one.
"""

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

_SIDE = 64
_DARKEST_CELL = 24  # Anything darker is the black around a cell.
_RIM = 2  # Pixels of a cell's edge, which fades into that black.
_QUANTILES = (0.1, 0.5, 0.9)
# Set by eye, so that a tile's spot matters more than its colour.
_SPOT_WEIGHT, _SIZE_WEIGHT, _GRAIN_WEIGHT = 3.0, 1.5, 5.0


class Looks(NamedTuple):
    """`x` and `y` place the darkest spot, as shares of the side.

    `darkness` is that spot's optical density in green, above the rest of the tile's. Tiles that
    look alike have `traits` that lie close together.
    """

    x: float
    y: float
    darkness: float
    traits: NDArray[np.float32]


def looks_of(tile: bytes) -> Looks:
    """From a JPEG.

    >>> picture = Image.new("RGB", (128, 128), "pink")
    >>> picture.paste("purple", (90, 26, 102, 38))
    >>> picture.save(file := io.BytesIO(), "JPEG")
    >>> found = looks_of(file.getvalue())
    >>> round(4 * found.x), round(4 * found.y), found.darkness > 1
    (3, 1, True)
    """
    picture = Image.open(io.BytesIO(tile), formats=["JPEG"]).convert("RGB")
    pixels = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    body = ndimage.binary_fill_holes(pixels.max(axis=2) > _DARKEST_CELL)
    inside = ndimage.binary_erosion(body, iterations=_RIM)
    if not inside.any():
        inside = np.ones_like(body)
    density = np.log(np.median(pixels[inside], axis=0) + 1) - np.log(pixels + 1)
    density = ndimage.gaussian_filter(density * inside[..., None], (0.8, 0.8, 0))
    green = density[..., 1]
    row, column = np.unravel_index(green.argmax(), green.shape)
    darkness = float(green[row, column])
    size = np.sqrt((green > darkness / 2).sum() / inside.sum())
    traits = [
        *np.quantile(pixels[inside] / 255, _QUANTILES, axis=0).ravel(),
        *_SPOT_WEIGHT * np.tanh(density[row, column]),
        _SIZE_WEIGHT * size,
        _GRAIN_WEIGHT * np.abs(ndimage.laplace(green))[inside].mean(),
    ]
    x, y = (float(place + 0.5) / _SIDE for place in (column, row))
    return Looks(x, y, darkness, np.array(traits, np.float32))
