"""A frame's tiles as one picture. Needs only Pillow, since the web process makes one per frame."""

import io
import math
from collections.abc import Sequence
from functools import lru_cache

from PIL import Image

TILE = 128
_MAX_BYTES_PER_TILE = 2_900  # under 70 KB for a frame of 24

# Colour is kept at full resolution: a ring differs from its cell mostly in hue.
_QUALITIES = (82, 72, 60, 40, 20, 5)
_TURNS = (None, *Image.Transpose)


def compose_sheet(tiles: Sequence[bytes], turns: Sequence[int], columns: int = 6) -> bytes:
    """One JPEG of encoded tiles, row by row, `TILE` pixels each, with spare places left black.

    Each turn, 0 to 7, is one of the square's rotations and mirrorings; 0 leaves a tile as it is.

    >>> import numpy as np
    >>> from vision.tiles import encode_tile
    >>> tile = encode_tile(np.zeros((TILE, TILE, 3), np.uint8))
    >>> sheet = compose_sheet([tile] * 5, turns=[0, 1, 2, 3, 4], columns=3)
    >>> Image.open(io.BytesIO(sheet)).size
    (384, 256)
    """
    if not tiles or columns < 1:
        raise ValueError("A sheet needs at least one tile and one column.")
    if not all(0 <= turn < len(_TURNS) for turn in turns):
        raise ValueError("A turn is a number from 0 to 7.")
    rows = math.ceil(len(tiles) / columns)
    sheet = Image.new("RGB", (columns * TILE, rows * TILE))
    for place, (data, turn) in enumerate(zip(tiles, turns, strict=True)):
        tile = _decoded(bytes(data))
        method = _TURNS[turn]
        row, column = divmod(place, columns)
        sheet.paste(tile if method is None else tile.transpose(method), (column * TILE, row * TILE))
    for quality in _QUALITIES:
        encoded = io.BytesIO()
        sheet.save(encoded, "JPEG", quality=quality, subsampling="4:4:4")
        if encoded.tell() <= _MAX_BYTES_PER_TILE * rows * columns:
            break
    return encoded.getvalue()


@lru_cache(maxsize=256)  # A slide's cell goes to several players in a row. 16 MB when full.
def _decoded(data: bytes) -> Image.Image:
    # `Image.open` would spend as long again reading the header, which is the same for every tile.
    return Image.frombytes("RGB", (TILE, TILE), data, "jpeg", "RGB", "")
