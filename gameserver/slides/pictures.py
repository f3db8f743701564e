"""Smaller views of a field's stored picture, so that a phone need not fetch all of it."""

from io import BytesIO

import PIL.Image

from gameserver.slides.models import Image, Kind, SlideCell
from gameserver.slides.queries import views_of

_THUMBNAIL_SIDE = 480
_SURROUNDINGS_SIDE = 560
_SURROUNDINGS_RADII = 5  # Each way from the cell. The ring that pages draw on it counts on this.


def whole(field: Image) -> bytes:
    try:
        with field.picture.open("rb") as file:
            return bytes(file.read())
    except FileNotFoundError:
        Image.objects.get(pk=field.pk)  # If it has just been deleted, the storage is not at fault.
        raise


def thumbnail(field: Image) -> bytes:
    """Of the part that holds cells."""
    part = _open(field)
    part.draft(None, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))  # Decodes a large one far faster.
    if field.kind == Kind.FIELD:
        left, top, width, height = views_of(Image.objects.filter(pk=field.pk))[field.pk]
        scale = part.width / field.width
        part = part.crop(
            (left * scale, top * scale, (left + width) * scale, (top + height) * scale)
        )
    part.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    return _encode(part)


def surroundings(cell: SlideCell) -> bytes:
    """What lies outside the field is black."""
    scale = cell.image.picture_scale
    x, y = round(cell.x * scale), round(cell.y * scale)
    reach = max(1, round(_SURROUNDINGS_RADII * cell.radius * scale))
    part = _open(cell.image).crop((x - reach, y - reach, x + reach, y + reach))
    return _encode(part.resize((_SURROUNDINGS_SIDE, _SURROUNDINGS_SIDE)))


def _open(field: Image) -> PIL.Image.Image:
    return PIL.Image.open(BytesIO(whole(field)), formats=["JPEG"])


def _encode(picture: PIL.Image.Image) -> bytes:
    encoded = BytesIO()
    picture.save(encoded, "JPEG", quality=88, subsampling="4:4:4")
    return encoded.getvalue()
