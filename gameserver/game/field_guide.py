"""What the field guide says of each kind of cell, and its drawn pictures."""

import io
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from PIL import Image

from fixtures.drawing import INFECTED_KINDS, draw_specimen

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

EXAMPLES_PER_KIND = 16
_SIDE = 288  # sharp on a phone at three cells to a row, in about 7 KB
_MARGIN = 1.07


class Picture(NamedTuple):
    jpeg: bytes
    x: int
    y: int
    """The place to look at, in percent of the picture's side."""


@dataclass(frozen=True)
class Entry:
    kind: str
    name: "StrOrPromise"
    description: "StrOrPromise"
    circled: bool = True

    @property
    def infected(self) -> bool:
        return self.kind in INFECTED_KINDS

    @property
    def picture(self) -> Picture:
        return draw_picture(self.kind, 0)

    @property
    def address(self) -> str:
        return picture_address(self.kind, 0)


ENTRIES = (
    Entry(
        "ring",
        _("Ring"),
        _("A red-purple dot with a thin blue loop, under a third of the cell’s width."),
    ),
    Entry(
        "double_dot_ring",
        _("Ring with two dots"),
        _("Two dots on one loop, like a pair of headphones."),
    ),
    Entry(
        "edge_ring",
        _("Ring on the edge"),
        _("Pressed against the rim, where it is easy to overlook."),
    ),
    Entry(
        "faint_ring",
        _("Faint ring"),
        _("In photographs the loop often fades. A soft red-purple smudge is still a parasite."),
    ),
    Entry(
        "older_stage",
        _("Older parasite"),
        _("Larger and blotchier, with specks of brown pigment. P. vivax often looks like this."),
    ),
    Entry(
        "healthy",
        _("Clear cell"),
        _("Smooth, and often paler in the middle. Its colour and outline do not matter."),
        circled=False,
    ),
    Entry(
        "platelet",
        _("Platelet"),
        _("It lies on top of the cell: grainy, often in a clear halo, with no blue loop."),
    ),
    Entry(
        "howell_jolly",
        _("Howell-Jolly body"),
        _("One solid, round, almost black dot, with a crisp edge and no loop."),
    ),
    Entry(
        "precipitate",
        _("Stain or dirt"),
        _("Irregular and out of focus. It lies on the glass, so it ignores the cell’s edge."),
    ),
    Entry(
        "air_hole",
        _("Air hole"),
        _("Bright and sharp-edged, with no red-purple dot."),
    ),
    Entry(
        "stippling",
        _("Stippling"),
        _("Many fine dots, spread evenly over the cell."),
        circled=False,
    ),
)


def picture_address(kind: str, example: int) -> str:
    return reverse("guide-picture", args=[kind, example])


@cache
def draw_picture(kind: str, example: int) -> Picture:
    """A drawn cell, centred on a black square."""
    # Drawn large and then reduced, which smooths the outline.
    pixels, (x, y) = draw_specimen(kind, example, zoom=3)
    cell = Image.fromarray(pixels)
    side = round(max(cell.size) * _MARGIN)
    left, top = (side - cell.width) // 2, (side - cell.height) // 2
    square = cell.crop((-left, -top, side - left, side - top))
    jpeg = io.BytesIO()
    square.resize((_SIDE, _SIDE)).save(jpeg, "JPEG", quality=82, subsampling="4:4:4", optimize=True)
    return Picture(
        jpeg.getvalue(),
        round(100 * (left + x * cell.width) / side),
        round(100 * (top + y * cell.height) / side),
    )
