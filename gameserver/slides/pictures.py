"""Smaller views of a field's stored picture, so that a phone need not fetch all of it."""

from io import BytesIO

import PIL.Image

from gameserver.slides.models import Image, SlideCell

_THUMBNAIL_SIDE = 480
_SURROUNDINGS_SIDE = 560
SURROUNDINGS_RADII = 5
"""The surroundings reach this many of the cell's radii each way, with the cell in the middle."""


def whole(field: Image) -> bytes:
    with field.picture.open("rb") as file:
        return bytes(file.read())


def thumbnail(field: Image) -> bytes:
    picture = _open(field)
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), reducing_gap=1)
    return _encode(picture)


def surroundings(cell: SlideCell) -> bytes:
    """What lies outside the field is black."""
    scale = cell.image.picture_scale
    x, y = round(cell.x * scale), round(cell.y * scale)
    reach = max(1, round(SURROUNDINGS_RADII * cell.radius * scale))
    part = _open(cell.image).crop((x - reach, y - reach, x + reach, y + reach))
    return _encode(part.resize((_SURROUNDINGS_SIDE, _SURROUNDINGS_SIDE)))


def _open(field: Image) -> PIL.Image.Image:
    return PIL.Image.open(BytesIO(whole(field)), formats=["JPEG"])


def _encode(picture: PIL.Image.Image) -> bytes:
    encoded = BytesIO()
    picture.save(encoded, "JPEG", quality=88, subsampling="4:4:4")
    return encoded.getvalue()
