"""A tile as optical density: how much more light each point absorbs than the cell's median."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

cv2.setNumThreads(1)  # on a tile, waking threads costs more than they save

SIDE = 64  # half a tile: a chromatin dot is still four pixels wide

_BLACK = 28  # JPEG ringing in the black surround stays below this
_RIM = np.ones((3, 3), np.uint8)  # the outermost pixels are mixed with the surround
_GLARE = 16.0  # grey levels added before the logarithm, so that noise in the dark stays small


@dataclass(frozen=True)
class Density:
    density: NDArray[np.float32]  # (3, SIDE, SIDE): blue, green, red; zero outside the cell
    depth: NDArray[np.float32]  # (SIDE, SIDE): pixels from the outline; zero outside the cell


def decode(tile: bytes) -> NDArray[Any]:
    """A tile's pixels as (side, side, 3) bytes, blue first.

    >>> decode(cv2.imencode(".png", np.zeros((8, 8, 3), np.uint8))[1].tobytes()).shape
    (8, 8, 3)
    """
    pixels = cv2.imdecode(np.frombuffer(tile, np.uint8), cv2.IMREAD_COLOR) if tile else None
    if pixels is None:
        raise ValueError("A tile is not a readable image.")
    return pixels


def outline_of(pixels: NDArray[Any]) -> NDArray[Any]:
    """255 on the cell and 0 on the surround. Black pigment inside the cell is part of it.

    >>> pixels = np.pad(np.full((3, 3, 3), 200, np.uint8), [(1, 1), (1, 1), (0, 0)])
    >>> pixels[2, 2] = 0
    >>> outline_of(pixels)[2].tolist()
    [0, 255, 255, 255, 0]
    """
    lit = cv2.bitwise_not(cv2.inRange(pixels, (0, 0, 0), (_BLACK,) * 3))
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(lit, contours, -1, 255, cv2.FILLED)
    return lit


def density_of(pixels: NDArray[Any]) -> Density:
    """A tile's pixels as optical density, which is 0 for the cell's usual colour.

    >>> from fixtures.drawing import draw_cell
    >>> healthy, ring = (density_of(draw_cell(kind, seed=1)) for kind in ("healthy", "ring"))
    >>> bool(ring.density.max() > healthy.density.max())
    True
    """
    mask = cv2.erode(outline_of(pixels), _RIM, borderValue=0)
    # Dividing by the coverage keeps the black surround from darkening the rim, where rings sit.
    coverage = cv2.resize(mask, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    lit = cv2.resize(cv2.copyTo(pixels, mask), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    inside = (coverage > 100).astype(np.uint8)
    light = np.ascontiguousarray(lit.transpose(2, 0, 1), np.float32)
    log_light = np.log(light * (np.float32(255) / np.maximum(coverage, 1)) + _GLARE)
    density = centred(-log_light, inside > 0)
    framed = cv2.copyMakeBorder(inside, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1]
    return Density(density, np.asarray(depth, np.float32))


def centred(density: NDArray[Any], inside: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each plane less its median over the cell, and zero outside it.

    >>> float(centred(np.full((3, 4, 4), 7.0), np.ones((4, 4), bool)).max())
    0.0
    """
    sample = density[:, ::2, ::2].reshape(3, -1).compress(inside[::2, ::2].ravel(), axis=1)
    if not sample.size:
        return np.zeros(density.shape, np.float32)
    sample.sort()
    return np.asarray((density - sample[:, sample.shape[1] // 2, None, None]) * inside, np.float32)
