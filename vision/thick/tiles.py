"""A candidate's tile: a round view of the film about it, on black, in the photograph's colours."""

import cv2
import numpy as np

from vision.arrays import Pixels
from vision.sheets import TILE

SPAN = 49
"""How much of the film a tile shows, in pixels at the working scale: about two white cells."""

RADIUS = 10
"""What every candidate's radius is said to be, at that scale. It records the magnification."""

_ROUND = (np.hypot(*(np.indices((TILE, TILE)) - (TILE - 1) / 2)) < TILE / 2).astype(np.uint8)


def render_spot(pixels: Pixels, x: float, y: float, span: float = SPAN) -> Pixels:
    """The (TILE, TILE, 3) tile of the `span` pixels about a point.

    What lies past the picture's edge is in the median colour of the rest.

    >>> tile = render_spot(np.full((90, 90, 3), 200, np.uint8), x=2, y=45)
    >>> tile[[0, 64, 64], [0, 10, 64], 0].tolist()
    [0, 200, 200]
    """
    side = max(4, round(span))
    left, top = round(x - (side - 1) / 2), round(y - (side - 1) / 2)
    seen = pixels[max(top, 0) : top + side, max(left, 0) : left + side]
    if seen.shape[:2] != (side, side):
        window = np.full((side, side, 3), np.median(seen[::3, ::3], axis=(0, 1)), np.uint8)
        window[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
        seen = window
    blend = cv2.INTER_CUBIC if side < TILE else cv2.INTER_AREA
    return cv2.copyTo(cv2.resize(seen, (TILE, TILE), interpolation=blend), _ROUND)
