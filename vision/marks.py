"""The cell at a point that a reviewer marked, if there is one."""

import cv2
import numpy as np

from vision.arrays import Mask, Pixels
from vision.cutting.view import disc, find_view, flatten, resample, view_mask
from vision.errors import Unusable
from vision.extraction import FoundCell
from vision.intake import cut_at
from vision.reading import read_image

_RADIUS = 12  # Of a cell, in the copy that is looked at.
# As a share of a red cell's opacity. An infected cell may be half as dark as its neighbours.
_PALEST = 0.25
_LEAST_FILLED = 0.6  # Of the cell's middle. A platelet or a speck of dust fills far less.


def marked_cell(
    picture: bytes, x: float, y: float, radius: float, *, scale: float = 1
) -> FoundCell:
    """As `cut_at`, but raises `Unusable` if the point is on bare glass or outside the view.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.tiles import encode_tile
    >>> cell = np.pad(draw_cell("ring", seed=1), [(200, 200), (200, 200), (0, 0)])
    >>> picture = encode_tile(np.where(cell, cell, np.uint8(225)))
    >>> marked_cell(picture, x=100, y=100, radius=55)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    vision.errors.Unusable: There is no red cell at that point. ...
    """
    cell = cut_at(picture, x, y, radius, scale=scale)
    zoom = _RADIUS / radius
    inside, filled = _filled(resample(read_image(picture), zoom / scale))
    if _share(inside, x * zoom, y * zoom, 0.1) < 1:
        raise Unusable("That point is outside the lit part of the field.")
    is_on_cell = _share(filled, x * zoom, y * zoom, 0.15) > 0
    if not is_on_cell or _share(filled, cell.x * zoom, cell.y * zoom, 0.7) < _LEAST_FILLED:
        raise Unusable("There is no red cell at that point. Tap the middle of the infected cell.")
    return cell


def _filled(pixels: Pixels) -> tuple[Mask, Mask]:
    """The view, and where in it something as wide as a cell lies, pale middles included."""
    inside = view_mask(find_view(pixels), pixels.shape, margin=0)
    stained = (flatten(pixels, inside, _RADIUS).opacity > _PALEST).astype(np.uint8) & inside
    _, patches, sizes, _ = cv2.connectedComponentsWithStats(1 - stained, connectivity=4)
    is_pallor = sizes[:, cv2.CC_STAT_AREA] < np.pi * (0.7 * _RADIUS) ** 2
    whole = (stained | is_pallor[patches.astype(np.intp)]).astype(np.uint8)
    return inside, cv2.morphologyEx(whole, cv2.MORPH_OPEN, disc(0.3 * _RADIUS))


def _share(mask: Mask, x: float, y: float, radii: float) -> float:
    """How much of a disc the mask covers, leaving out what lies beyond the picture."""
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    within = mask[np.hypot(columns + 0.5 - x, rows + 0.5 - y) <= radii * _RADIUS]
    return float(within.mean()) if within.size else 0
