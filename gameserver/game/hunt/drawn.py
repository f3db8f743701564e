"""The drawn patches of the hunt's tutorial and practice rounds, which the browser grades."""

import io
from base64 import b64encode
from functools import cache
from typing import Any

from PIL import Image

from fixtures.thick import draw_field
from vision.patches import SIDE

_ZOOM = 2
# Rings, older parasites, white cells, platelets and specks of stain.
_LESSONS = ((1, 0, 0, 0, 0), (2, 0, 2, 0, 0), (3, 0, 1, 4, 3), (0, 2, 1, 2, 1))
_PRACTICE = (
    (2, 0, 1, 3, 1),
    (2, 1, 1, 4, 2),
    (1, 0, 2, 5, 3),
    (4, 0, 0, 4, 2),
    (0, 0, 1, 5, 3),
    (3, 2, 1, 5, 3),
)
COUNT = len(_LESSONS) + 6 * len(_PRACTICE)


@cache
def drawn_patch(number: int) -> dict[str, Any]:
    """Its JPEG in base64, and all that is on it."""
    practice = _PRACTICE[(number - len(_LESSONS)) % len(_PRACTICE)]
    rings, older, white_cells, platelets, specks = (_LESSONS[number:] or [practice])[0]
    size, debris = (SIDE // _ZOOM, SIDE // _ZOOM), (platelets, specks)
    field = draw_field(number, rings + older, white_cells, size=size, older=older, debris=debris)
    enlarged = Image.fromarray(field.pixels).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    enlarged.save(file := io.BytesIO(), "JPEG", quality=85, subsampling="4:4:4")
    things = [
        {"kind": kind, "x": _ZOOM * x + 1, "y": _ZOOM * y + 1} for kind, x, y, _ in field.things
    ]
    return {"jpeg": b64encode(file.getvalue()).decode(), "tile": SIDE, "things": things}
