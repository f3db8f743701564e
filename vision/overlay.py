"""Found cells and their scores, drawn on the image that they came from."""

from collections.abc import Sequence

import cv2

from vision.arrays import Pixels
from vision.extraction import FoundCell
from vision.reading import read_image

_LONGEST_SIDE = 2400
_SHORTEST_SIDE = 256  # a crop is enlarged so that its score is legible
_SUSPECT = 0.5
_WORTH_A_NUMBER = 0.05
_PLAIN_BGR, _SUSPECT_BGR, _INK_BGR = (150, 110, 0), (0, 220, 255), (0, 0, 0)


def draw_overlay(data: bytes, cells: Sequence[FoundCell], scores: Sequence[float]) -> bytes:
    """A JPEG of the upright image with a ring round each cell. `scores` are probabilities.

    Suspects get a thick yellow ring. A crop, and any cell from 5% up, gets its score in writing.

    >>> import io
    >>> from PIL import Image
    >>> from fixtures.drawing import draw_cell
    >>> from vision.intake import extract
    >>> from vision.tiles import encode_tile
    >>> data = encode_tile(draw_cell("ring", seed=1))
    >>> overlay = draw_overlay(data, extract(data).cells, scores=[0.97])
    >>> Image.open(io.BytesIO(overlay)).format
    'JPEG'
    """
    pixels = read_image(data)
    longest = max(pixels.shape[:2])
    zoom = min(max(longest, _SHORTEST_SIDE), _LONGEST_SIDE) / longest
    canvas = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    canvas = cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR)
    # Suspects are drawn last, so that nothing covers them.
    for cell, score in sorted(zip(cells, scores, strict=True), key=lambda pair: pair[1]):
        x, y, radius = (round(value * zoom) for value in (cell.x, cell.y, cell.radius * 1.1))
        colour, thickness = (_SUSPECT_BGR, 4) if score >= _SUSPECT else (_PLAIN_BGR, 2)
        cv2.circle(canvas, (x, y), radius, colour, thickness, cv2.LINE_AA)
        if score >= _WORTH_A_NUMBER or len(cells) == 1:
            _label(canvas, f"{score:.0%}", x, y - radius)
    return cv2.imencode(".jpg", canvas, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()


def _label(canvas: Pixels, text: str, middle: int, bottom: int) -> None:
    font, size, margin = cv2.FONT_HERSHEY_SIMPLEX, 0.6, 3
    (width, height), _ = cv2.getTextSize(text, font, size, 1)
    left = min(max(middle - width // 2, margin), canvas.shape[1] - width - margin)
    bottom = max(bottom - margin, height + margin)
    corners = (left - margin, bottom - height - margin), (left + width + margin, bottom + margin)
    cv2.rectangle(canvas, *corners, _INK_BGR, cv2.FILLED)
    cv2.putText(canvas, text, (left, bottom), font, size, (255, 255, 255), 1, cv2.LINE_AA)
