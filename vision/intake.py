"""One image file to its cells: the single way in for uploads, the library and `screen`."""

import hashlib
from typing import Literal

import cv2
import numpy as np

from vision.arrays import Mask, Pixels
from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell
from vision.reading import read_image
from vision.tiles import encode_tile, render_tile, stain

__all__ = ["Extraction", "FoundCell", "cut_at", "extract"]


def extract(
    data: bytes, kind: Literal["auto", "crop", "field"] = "auto", *, picture: bool = True
) -> Extraction:
    pixels = read_image(data)
    height, width = pixels.shape[:2]
    if kind == "field" or max(height, width) > 400:
        raise Unusable("Fields cannot be cut yet.")
    mask = 1 - cv2.inRange(pixels, (0, 0, 0), (12, 12, 12)) // 255
    cell = _found(pixels, mask, width // 2, height // 2, max(width, height) // 2)
    return Extraction("crop", hashlib.sha256(pixels.data).hexdigest(), width, height, (cell,))


def cut_at(picture: bytes, x: float, y: float, radius: float, *, scale: float = 1.0) -> FoundCell:
    pixels = read_image(picture)
    mask = np.zeros(pixels.shape[:2], np.uint8)
    cv2.circle(mask, (round(x * scale), round(y * scale)), round(radius * scale), 1, -1)
    return _found(pixels, mask, round(x), round(y), round(radius))


def _found(pixels: Pixels, mask: Mask, x: int, y: int, radius: int) -> FoundCell:
    tile = render_tile(pixels, mask)
    return FoundCell(x, y, radius, encode_tile(tile), stain(tile))
