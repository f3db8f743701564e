"""A frame's tiles as one picture. Needs only Pillow, since the web process makes one per frame.

Decoding 24 tiles and encoding their sheet is the dearest step of dealing a frame. So a tile can be
encoded ahead as a *piece*: its rows of JPEG blocks, each of which a restart marker makes
independent of its neighbours. Pieces are then spliced into a sheet without touching a pixel.
"""

import io
import math
import re
import zlib
from collections.abc import Sequence
from functools import cache
from itertools import chain, cycle

from PIL import Image

TILE = 128
MAX_BYTES_PER_TILE = 2_900  # under 70 KB for a frame of 24
TURNS = (None, *Image.Transpose)  # the rotations and mirrorings of a square
JPEG_START = b"\xff\xd8"  # of every tile, and of no piece

# Colour is kept at full resolution: a ring differs from its cell mostly in hue.
_QUALITIES = (82, 72, 60, 40, 20, 5)
_BLOCKS = TILE // 8  # along a tile's side
# Coded data never holds these markers, since JPEG writes a zero after each 0xFF of its own.
_RESTARTS = [bytes([0xFF, 0xD0 + number]) for number in range(8)]
_ANY_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_START_OF_SCAN, _SCAN_HEADER_BYTES, _END = b"\xff\xda", 14, b"\xff\xd9"
_STRIP = 64  # Tiles that are encoded in one go.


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
    sheet = _laid_out(tiles, turns, columns)
    for quality in _QUALITIES:
        encoded = io.BytesIO()
        sheet.save(encoded, "JPEG", quality=quality, subsampling="4:4:4")
        if encoded.tell() <= MAX_BYTES_PER_TILE * sheet.width * sheet.height / TILE**2:
            break
    return encoded.getvalue()


def encode_pieces(tiles: Sequence[bytes], turns: Sequence[int]) -> list[bytes]:
    """Each encoded tile, turned, as a piece for `splice_sheet`, where there is an example."""
    rows: list[bytes] = []
    for start in range(0, len(tiles), _STRIP):
        strip = _laid_out(tiles[start : start + _STRIP], turns[start : start + _STRIP], columns=1)
        rows += _ANY_RESTART.split(_header_and_data(strip)[1])
    return [
        _RESTARTS[0].join([*rows[start : start + _BLOCKS], _signature()])
        for start in range(0, len(rows), _BLOCKS)
    ]


def is_spliceable(piece: bytes) -> bool:
    """False for a stored piece whose encoder had other tables than this one has.

    >>> is_spliceable(b"")
    False
    """
    return piece.endswith(_signature())


def splice_sheet(pieces: Sequence[bytes], columns: int = 6) -> bytes:
    """The picture that `compose_sheet` gives at its best quality, however large that comes out.

    >>> import numpy as np
    >>> from vision.tiles import encode_tile
    >>> tile = encode_tile(np.zeros((TILE, TILE, 3), np.uint8))
    >>> sheet = splice_sheet(encode_pieces([tile] * 5, turns=[0, 1, 2, 3, 4]), columns=3)
    >>> Image.open(io.BytesIO(sheet)).size
    (384, 256)
    """
    header, black = _blank(columns, _rows(pieces, columns))
    tiles = [piece.split(_RESTARTS[0])[:_BLOCKS] for piece in pieces]
    tiles += [[black] * _BLOCKS] * (-len(tiles) % columns)
    bands = (tiles[start : start + columns] for start in range(0, len(tiles), columns))
    lines = (line for band in bands for line in zip(*band, strict=True))
    *rows, last = chain.from_iterable(lines)
    return b"".join([header, *chain.from_iterable(zip(rows, cycle(_RESTARTS))), last, _END])


def _rows(tiles: Sequence[bytes], columns: int) -> int:
    if not tiles or columns < 1:
        raise ValueError("A sheet needs at least one tile and one column.")
    return math.ceil(len(tiles) / columns)


def _laid_out(tiles: Sequence[bytes], turns: Sequence[int], columns: int) -> Image.Image:
    sheet = Image.new("RGB", (columns * TILE, _rows(tiles, columns) * TILE))
    if not all(0 <= turn < len(TURNS) for turn in turns):
        raise ValueError("A turn is a number from 0 to 7.")
    for place, (data, turn) in enumerate(zip(tiles, turns, strict=True)):
        # `Image.open` would spend as long again reading the header, which all tiles share.
        tile = Image.frombytes("RGB", (TILE, TILE), bytes(data), "jpeg", "RGB", "")
        method = TURNS[turn]
        row, column = divmod(place, columns)
        sheet.paste(tile if method is None else tile.transpose(method), (column * TILE, row * TILE))
    return sheet


def _header_and_data(picture: Image.Image) -> tuple[bytes, bytes]:
    encoded = io.BytesIO()
    picture.save(
        encoded, "JPEG", quality=_QUALITIES[0], subsampling="4:4:4", restart_marker_blocks=_BLOCKS
    )
    jpeg = encoded.getvalue()
    start = jpeg.index(_START_OF_SCAN) + _SCAN_HEADER_BYTES
    return jpeg[:start], jpeg[start : -len(_END)]


@cache
def _blank(columns: int, rows: int) -> tuple[bytes, bytes]:
    """The header of a sheet of this shape, and one row of a black piece."""
    header, data = _header_and_data(Image.new("RGB", (columns * TILE, rows * TILE)))
    return header, data.partition(_RESTARTS[0])[0]


@cache
def _signature() -> bytes:
    return b"%08x" % zlib.crc32(_blank(1, 1)[0])
