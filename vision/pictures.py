"""Any picture as a tile: whole, in its own shape, and in colour or grey."""

import hashlib
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageOps

from vision.sheets import TURNS

SIDE = 320  # A phone shows a frame's pictures smaller than this, and its magnifier about as large.


class Shown(NamedTuple):
    """`digest` is equal for files with the same pixels."""

    tile: bytes
    digest: str


def shown(data: bytes) -> Shown:
    """An image file as a JPEG that fits in a square of `SIDE`. Raises `Unusable`.

    >>> Image.linear_gradient("L").resize((900, 300)).save(file := io.BytesIO(), "PNG")
    >>> Image.open(io.BytesIO(shown(file.getvalue()).tile)).size
    (320, 107)
    """
    from vision.reading import read_image  # OpenCV takes a while to load.

    pixels = read_image(data, is_smear=False)
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(pixels.tobytes())
    picture = Image.fromarray(pixels)
    picture.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
    return Shown(_jpeg(picture, quality=92), digest.hexdigest())


def picture_sheet(tiles: Sequence[bytes | None], turns: Sequence[int], columns: int) -> bytes:
    """One JPEG of tiles, row by row, each as large as fits a black square of `SIDE`.

    >>> Image.linear_gradient("L").save(file := io.BytesIO(), "JPEG")
    >>> sheet = picture_sheet([file.getvalue(), None, None], turns=[3, 0, 0], columns=2)
    >>> Image.open(io.BytesIO(sheet)).size
    (640, 640)
    """
    sheet = Image.new("RGB", (columns * SIDE, math.ceil(len(tiles) / columns) * SIDE))
    for place, (tile, turn) in enumerate(zip(tiles, turns, strict=True)):
        if tile:
            picture: Image.Image = Image.open(io.BytesIO(tile), formats=["JPEG"])
            if (method := TURNS[turn]) is not None:
                picture = picture.transpose(method)
            row, column = divmod(place, columns)
            sheet.paste(ImageOps.pad(picture, (SIDE, SIDE)), (column * SIDE, row * SIDE))
    return _jpeg(sheet, quality=82)


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=quality, subsampling="4:4:4")
    return encoded.getvalue()
