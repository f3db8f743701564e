"""The tile: one cell on black, at one size, drawn the same way wherever the cell came from."""

import math

import cv2
import numpy as np

from vision.arrays import Mask, Pixels
from vision.sheets import TILE

__all__ = ["TILE", "decode_tile", "encode_tile", "render_tile", "stain"]

# The cell's longer side. Library crops carry no scale, so every cell is drawn equally large.
_SPAN = 120
# At half size: six pixels of the tile, which melts the stairs and spurs of NLM's masks.
_ROUNDING = cv2.getGaussianKernel(15, 3.0, cv2.CV_32F)
# The edge lies where the rounded mask is 60% full: 2 pixels in, past the fringe of bare glass.
_EDGE = np.interp(np.arange(256), (140, 166), (0, 255)).astype(np.uint8)
# Anything with less than this share of the cell's green light may be a parasite, and is spared.
_DARK = 0.85
_BESIDE_DARK, _STEP = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8)
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 94),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
_DARKEST_CELL = 24


def render_tile(pixels: Pixels, mask: Mask) -> Pixels:
    """Draw the cell that `mask` marks in `pixels` as a (TILE, TILE, 3) uint8 RGB tile.

    Nothing outside the mask is used, and colours are not changed. The outline is rounded and
    drawn in a little, so that it does not tell which program made the mask, except where that
    would take away anything darker than the cell.

    >>> from fixtures.drawing import draw_cell
    >>> cell = draw_cell("ring", seed=1)
    >>> render_tile(cell, mask=cell.any(axis=2)).shape
    (128, 128, 3)
    """
    left, top, width, height = cv2.boundingRect(mask)
    window = np.s_[top : top + height, left : left + width]
    zoom = _SPAN / max(width, height)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    cell = _centred(_resized(_spread(pixels[window], mask[window], zoom), size))
    cover = _centred(cv2.resize(mask[window] * np.uint8(255), size))
    alpha = _alpha(cover, cv2.extractChannel(cell, 1))
    return cv2.multiply(cell, cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB), scale=1 / 255)


def _alpha(cover: Mask, green: Mask) -> Mask:
    """How much of each pixel to show, 0 to 255. Worked out at half size, which is faster."""
    half = (TILE // 2, TILE // 2)
    cover, green = cv2.resize(cover, half), cv2.resize(green, half)
    body = cv2.inRange(cover, (201,), (255,))
    dark: Mask = cv2.inRange(green, (0,), (math.ceil(_DARK * cv2.mean(green, body)[0]) - 1,))
    rounded = cv2.sepFilter2D(cover, -1, _ROUNDING, _ROUNDING, borderType=cv2.BORDER_CONSTANT)
    spared = cv2.blur(cv2.min(cv2.dilate(dark & body, _BESIDE_DARK), cover), (3, 3))
    # Nothing is drawn in a bay too deep for the rim's colours to have been spread over it.
    level = cv2.min(cv2.max(rounded, spared), cv2.blur(cv2.dilate(body, _STEP), (3, 3)))
    return cv2.LUT(cv2.resize(level, (TILE, TILE)), _EDGE)


def _spread(pixels: Pixels, mask: Mask, zoom: float) -> Pixels:
    """Continue the rim's colours outwards, so that rounding the outline uncovers no black."""
    cell = cv2.copyTo(pixels, mask)
    reach = 2 * math.ceil(4 / zoom) + 1
    return cv2.copyTo(cell, mask, cv2.dilate(cell, np.ones((reach, reach), np.uint8)))


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    zoom = size[0] / pixels.shape[1]
    if zoom < 0.5:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    blend = cv2.INTER_CUBIC if zoom > 1.5 else cv2.INTER_LINEAR
    return cv2.resize(pixels, size, interpolation=blend)


def _centred(image: Pixels) -> Pixels:
    spare_y, spare_x = TILE - image.shape[0], TILE - image.shape[1]
    top, left = spare_y // 2, spare_x // 2
    return cv2.copyMakeBorder(image, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT)


def encode_tile(tile: Pixels) -> bytes:
    """A tile as it is stored: a JPEG of about 5 KB with colour at full resolution.

    >>> tile = np.full((TILE, TILE, 3), (200, 150, 160), np.uint8)
    >>> bool(np.allclose(decode_tile(encode_tile(tile)), tile, atol=2))
    True
    """
    return cv2.imencode(".jpg", cv2.cvtColor(tile, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()


def decode_tile(data: bytes) -> Pixels:
    """The (TILE, TILE, 3) uint8 RGB pixels of a stored tile.

    >>> decode_tile(encode_tile(np.zeros((TILE, TILE, 3), np.uint8))).shape
    (128, 128, 3)
    """
    tile = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if data else None
    if tile is None or tile.shape != (TILE, TILE, 3):
        raise ValueError("These bytes are not a tile.")
    return tile


def stain(tile: Pixels) -> float:
    """Where the cell's colour lies from grey-blue (0) to deep pink (1).

    It is read from the median colour, so a parasite does not move it.

    >>> pink = np.full((TILE, TILE, 3), (210, 130, 150), np.uint8)
    >>> blue = np.full((TILE, TILE, 3), (150, 160, 180), np.uint8)
    >>> bool(stain(pink) > stain(blue))
    True
    """
    sample = tile[4::8, 4::8].reshape(-1, 3)
    sample = sample[sample.max(axis=1) > _DARKEST_CELL]
    if not len(sample):
        return 0.0
    red, green, _ = np.sort(sample, axis=0)[len(sample) // 2].tolist()
    return float(0.5 + 0.5 * math.tanh(2.5 * (math.log((red + 1) / (green + 1)) - 0.25)))
