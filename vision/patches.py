"""Square patches of a thick field, as the hunt shows them. Needs only Pillow.

Places are in pixels of the field's `View`. A field is divided by a fixed grid, so where something
lies in a patch says nothing of why the patch was chosen.
"""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

SIDE = 448
"""On a screen 320 pixels wide, this leaves a small ring 14 pixels across."""

MARGIN = 20
"""A candidate's radius. One that is nearer than this to a patch's edge may be cut off by it."""

_QUALITY = 82
_STEPS = (
    Image.Transpose.TRANSPOSE,
    Image.Transpose.FLIP_LEFT_RIGHT,
    Image.Transpose.FLIP_TOP_BOTTOM,
)


class Window(NamedTuple):
    """Where a patch lies in a field of this size, and which of eight ways round it is shown."""

    left: int
    top: int
    width: int
    height: int
    turn: int = 0

    @classmethod
    def holding(cls, x: float, y: float, width: int, height: int, turn: int = 0) -> "Window":
        """The patch of the grid that shows a point best.

        >>> Window.holding(x=700, y=10, width=1264, height=856)
        Window(left=408, top=0, width=1264, height=856, turn=0)
        """
        return cls(_start(x, width), _start(y, height), width, height, turn)

    def shows(self, x: float, y: float) -> bool:
        return 0 <= x - self.left < SIDE and 0 <= y - self.top < SIDE

    def shows_whole(self, x: float, y: float) -> bool:
        """Whether it shows as much of a candidate at this point as the field does."""
        return _is_clear(x, self.left, self.width) and _is_clear(y, self.top, self.height)

    def to_patch(self, x: int, y: int) -> tuple[int, int]:
        """
        >>> window = Window(408, 0, 1264, 856, turn=3)
        >>> window.to_patch(500, 10), window.to_field(437, 92)
        ((437, 92), (500, 10))
        """
        x, y = x - self.left, y - self.top
        return self._mirrored(*((y, x) if self.turn & 1 else (x, y)))

    def to_field(self, x: int, y: int) -> tuple[int, int]:
        x, y = self._mirrored(x, y)
        x, y = (y, x) if self.turn & 1 else (x, y)
        return x + self.left, y + self.top

    def _mirrored(self, x: int, y: int) -> tuple[int, int]:
        return SIDE - 1 - x if self.turn & 2 else x, SIDE - 1 - y if self.turn & 4 else y


def _start(place: float, length: int) -> int:
    spare = max(length - SIDE, 0)
    steps = math.ceil(spare / (SIDE - 2 * MARGIN))
    starts = (spare * step // max(steps, 1) for step in range(steps + 1))
    return min(starts, key=lambda start: abs(start + (SIDE - 1) / 2 - place))


def _is_clear(place: float, start: int, length: int) -> bool:
    end = start + SIDE
    return start + MARGIN * (start > 0) <= place < min(end - MARGIN * (end < length), length)


def compose_patches(patches: Sequence[tuple[bytes | None, Window]], columns: int) -> bytes:
    """One JPEG of patches, row by row, from each one's encoded field. None is left black.

    >>> from fixtures.thick import draw_field
    >>> field, window = draw_field(seed=1).jpeg(), Window.holding(0, 0, 640, 480)
    >>> Image.open(io.BytesIO(compose_patches([(field, window), (None, window)], 2))).size
    (896, 448)
    """
    sheet = Image.new("RGB", (columns * SIDE, math.ceil(len(patches) / columns) * SIDE))
    fields = {jpeg: Image.open(io.BytesIO(jpeg)) for jpeg, _ in patches if jpeg}
    for place, (jpeg, (left, top, _, _, turn)) in enumerate(patches):
        if jpeg:
            patch = fields[jpeg].crop((left, top, left + SIDE, top + SIDE))
            for bit, step in enumerate(_STEPS):
                patch = patch.transpose(step) if turn >> bit & 1 else patch
            sheet.paste(patch, (place % columns * SIDE, place // columns * SIDE))
    sheet.save(encoded := io.BytesIO(), "JPEG", quality=_QUALITY, subsampling="4:4:4")
    return encoded.getvalue()
