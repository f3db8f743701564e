"""One image file to its cells: the single way in for uploads, the library and `screen`."""

import hashlib
import math
from typing import Literal

import cv2
import numpy as np

from vision.arrays import Floats, Mask, Pixels
from vision.cutting.crop import TRUSTED_SUPPORT, central_outline, mask_on_black, trace_at
from vision.cutting.field import Cut, cut_field
from vision.cutting.lettering import without_lettering
from vision.cutting.outlines import circle
from vision.cutting.quality import NOT_A_SMEAR
from vision.cutting.rims import with_spot
from vision.cutting.view import find_view
from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell
from vision.reading import read_image
from vision.tiles import TILE, encode_tile, render_tile, stain

__all__ = ["Extraction", "FoundCell", "cut_at", "extract", "picture_of"]

# Images are spread over processes. OpenCV's own threads add a fifth to the work on a crop.
cv2.setNumThreads(1)

_SMALLEST_SIDE = 20
# Images narrower than this are crops. Few of NLM's are wider, and the longest is 394 pixels.
_NARROWEST_FIELD = 200
_LONGEST_USUAL_CROP = 400
_LONGEST_CROP = 1024
_MOST_CROP_ASPECT = 4
# A crop may show a few whole neighbours; a masked one, a few round marks within its cell.
_MOST_CELLS_IN_CROP, _MOST_MARKS_IN_CROP = 4, 15
# A 16-megapixel photograph through an eyepiece keeps about 100 pixels across a cell.
_PICTURE_SIDE = 4096
_PICTURE_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 90),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
_NO_CELL = "No red cell was found in the image."


def extract(
    data: bytes, kind: Literal["auto", "crop", "field"] = "auto", *, picture: bool = True
) -> Extraction:
    """Cut an image file into tiles. Raises `Unusable`, with the cause, if it yields none.

    A crop gives its one cell, placed at the image's centre. `picture=False` saves the time of
    encoding a field for viewing.

    >>> from fixtures.drawing import draw_cell
    >>> found = extract(encode_tile(draw_cell("ring", seed=1)))
    >>> found.kind, len(found.cells)
    ('crop', 1)
    """
    if kind not in ("auto", "crop", "field"):
        raise ValueError(f"The kind of image is auto, crop or field, not {kind!r}.")
    pixels = read_image(data)
    height, width = pixels.shape[:2]
    if min(height, width) < _SMALLEST_SIDE:
        raise Unusable(f"The image is too small to show a cell: {width} by {height} pixels.")
    if kind == "auto":
        found = _field_or_crop(pixels)
    else:
        found = cut_field(pixels) if kind == "field" else _crop(pixels) or _whole(pixels)
    digest = digest_of(pixels)
    if isinstance(found, FoundCell):
        return Extraction("crop", digest, width, height, (found,))
    shown = pixels if found.pixels is None else found.pixels
    cells = [_outlined(shown, outline, found.view) for outline in found.outlines]
    cells.sort(key=lambda cell: (cell.y, cell.x))
    jpeg, scale = encode_picture(pixels) if picture else (None, 1.0)
    return Extraction("field", digest, width, height, tuple(cells), jpeg, scale, found.left_out)


def cut_at(picture: bytes, x: float, y: float, radius: float, *, scale: float = 1.0) -> FoundCell:
    """The cell at a point that a reviewer marked, given the usual radius of the field's cells.

    `scale` is the extraction's `picture_scale`; all else is in pixels of the upright image. The
    tile always shows the marked point: where no outline is clear, it is a disc round it.

    >>> from fixtures.drawing import draw_cell
    >>> cell = draw_cell("ring", seed=1)
    >>> picture = encode_tile(np.where(cell, cell, np.uint8(225)))
    >>> found = cut_at(picture, x=60, y=70, radius=55)
    >>> abs(found.x - 60) < 15, abs(found.y - 70) < 15  # Moved to the middle of the cell.
    (True, True)
    """
    pixels = read_image(picture)
    height, width = pixels.shape[:2]
    x, y, radius = x * scale, y * scale, radius * scale
    if not (0 <= x <= width and 0 <= y <= height):
        raise Unusable("The marked point is outside the field.")
    if not 2 <= radius <= max(width, height):
        raise Unusable("The radius does not fit a cell of this field.")
    pixels = without_lettering(pixels, find_view(pixels), radius).pixels
    trace = trace_at(pixels, x, y, radius)
    if trace.support >= TRUSTED_SUPPORT:
        outline = with_spot(trace.outline, x, y, 0.3 * radius)
    else:
        outline = circle(x, y, 1.2 * radius)
    cell = _outlined(pixels, outline)
    x, y, radius = (value / scale for value in (cell.x, cell.y, cell.radius))
    return FoundCell(round(x), round(y), round(radius), cell.tile, cell.stain)


def picture_of(data: bytes) -> tuple[bytes, float]:
    """Any image as `extract` keeps a field: an upright JPEG without metadata, and its scale.

    >>> import io
    >>> from PIL import Image
    >>> Image.new("RGB", (300, 200), "pink").save(file := io.BytesIO(), "PNG")
    >>> picture, scale = picture_of(file.getvalue())
    >>> Image.open(io.BytesIO(picture)).format, scale
    ('JPEG', 1.0)
    """
    return encode_picture(read_image(data))


def _field_or_crop(pixels: Pixels) -> Cut | FoundCell:
    shorter, longer = sorted(pixels.shape[:2])
    if longer > _LONGEST_CROP or longer > _MOST_CROP_ASPECT * shorter:
        return cut_field(pixels)
    if shorter < _NARROWEST_FIELD and longer <= _LONGEST_USUAL_CROP:
        if cell := _crop(pixels):
            return cell
        raise Unusable(_NO_CELL)
    mask = mask_on_black(pixels)
    is_cell_shaped = mask is not None and not _is_eyepiece_view(mask)
    if is_cell_shaped and longer <= _LONGEST_USUAL_CROP and (cell := _crop(pixels)):
        return cell
    try:
        cut = cut_field(pixels)
    except Unusable:
        may_be_cell = mask is None or is_cell_shaped or longer <= _LONGEST_USUAL_CROP
        if may_be_cell and (cell := _crop(pixels)):
            return cell
        raise
    if len(cut.outlines) > (_MOST_CELLS_IN_CROP if mask is None else _MOST_MARKS_IN_CROP):
        return cut
    if cell := _crop(pixels):
        return cell
    if len(cut.outlines) == 1:  # Many a photograph has one round patch in it somewhere.
        raise Unusable(NOT_A_SMEAR)
    return cut


def _is_eyepiece_view(mask: Mask) -> bool:
    """That is also a disc on black, but a true circle, as no cell is."""
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    points = outline[:, 0]
    free = points[((points > 1) & (points < np.array(mask.shape[::-1]) - 2)).all(axis=1)]
    centre, radius = cv2.minEnclosingCircle(outline)
    on_circle = np.linalg.norm(free - centre, axis=1) > 0.98 * radius
    return bool(on_circle.sum() >= 0.9 * len(free))


def _crop(pixels: Pixels) -> FoundCell | None:
    height, width = pixels.shape[:2]
    if (mask := mask_on_black(pixels)) is not None:
        radius = math.sqrt(cv2.countNonZero(mask) / math.pi)
        return _found(pixels, mask, width // 2, height // 2, radius)
    outline = central_outline(pixels, must_be_clear=max(height, width) > _LONGEST_USUAL_CROP)
    if outline is None:
        return None
    cell = _outlined(pixels, outline)
    return FoundCell(width // 2, height // 2, cell.radius, cell.tile, cell.stain)


def _whole(pixels: Pixels) -> FoundCell:
    """The uploader says that this is one cell, so it is shown though no outline was found."""
    height, width = pixels.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    cv2.ellipse(mask, ((width / 2, height / 2), (1.1 * width, 1.1 * height), 0), (1,), cv2.FILLED)
    return _found(pixels, mask, width // 2, height // 2, min(width, height) / 2)


def _outlined(pixels: Pixels, outline: Floats, view: Floats | None = None) -> FoundCell:
    left, top, width, height = cv2.boundingRect(outline)
    right, bottom = left + width + 1, top + height + 1
    left, top = max(left, 0), max(top, 0)
    window = pixels[top:bottom, left:right]
    # A small cell is enlarged before it is masked, or its outline would show the pixels' stairs.
    zoom = max(1.0, TILE / max(width, height))
    if zoom > 1:
        window = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)

    def filled(corners: Floats) -> Mask:
        placed = np.rint((corners - (left, top) + 0.5) * zoom - 0.5).astype(np.int32)
        return cv2.fillPoly(np.zeros(window.shape[:2], np.uint8), [placed], (1,))

    mask: Mask = filled(outline) if view is None else filled(outline) & filled(view)
    moments = cv2.moments(mask, binaryImage=True)
    x, y = (moments[name] / moments["m00"] / zoom for name in ("m10", "m01"))
    return _found(window, mask, left + x, top + y, math.sqrt(moments["m00"] / math.pi) / zoom)


def _found(pixels: Pixels, mask: Mask, x: float, y: float, radius: float) -> FoundCell:
    tile = render_tile(pixels, mask)
    return FoundCell(round(x), round(y), round(radius), encode_tile(tile), stain(tile))


def digest_of(pixels: Pixels) -> str:
    """Equal for equal pixels, however their file was saved.

    >>> import numpy as np
    >>> black = np.zeros((2, 3, 3), np.uint8)
    >>> digest_of(black) == digest_of(black.copy()), digest_of(black) == digest_of(black + 1)
    (True, False)
    """
    digest = hashlib.sha256(f"{pixels.shape[1]}x{pixels.shape[0]}".encode())
    digest.update(pixels.data)
    return digest.hexdigest()


def encode_picture(pixels: Pixels) -> tuple[bytes, float]:
    """A JPEG to keep, and the scale to which a large image was reduced.

    >>> import numpy as np
    >>> jpeg, scale = encode_picture(np.zeros((30, 40, 3), np.uint8))
    >>> jpeg[:2], scale
    (b'\xff\xd8', 1.0)
    """
    scale = min(1.0, _PICTURE_SIDE / max(pixels.shape[:2]))
    if scale < 1:
        blend = cv2.INTER_LINEAR if scale > 0.6 else cv2.INTER_AREA
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=blend)
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _PICTURE_JPEG)[1]
    return jpeg.tobytes(), scale
