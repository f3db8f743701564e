"""What `vision.intake` finds in an image. Importing this costs nothing."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["crop", "field"]

SHARE_CUT = 0.97
"""Of a field's infected cells, how many are found. `benchmarks.images.cutting` measures it."""


@dataclass(frozen=True)
class FoundCell:
    """A red cell, or a thick film's candidate. Lengths are in pixels of the upright image."""

    x: int
    y: int
    radius: int
    tile: bytes = field(repr=False)
    stain: float
    p_white: float = 0.0  # The chance that a candidate is a white cell.


@dataclass(frozen=True)
class View:
    """The lit part of a thick field, at a scale that is the same for every photograph.

    A point of the upright image lies in it at (x − `left`) × `zoom`, (y − `top`) × `zoom`.
    """

    jpeg: bytes = field(repr=False)
    width: int
    height: int
    left: int
    top: int
    zoom: float


@dataclass(frozen=True)
class Extraction:
    """The cells of one image, from top to bottom.

    `digest` (64 hex digits) is of the upright pixels, so it ignores format and metadata.
    `picture` is a field as an upright JPEG without metadata, `picture_scale` (at most 1) times
    `width` by `height`. It is None for a crop, and when it was not asked for.
    `left_out` counts white cells, platelets, debris and cells mostly outside the view.
    `view` is kept with the `picture` of a thick field.
    """

    kind: Kind
    digest: str
    width: int
    height: int
    cells: tuple[FoundCell, ...]
    picture: bytes | None = field(default=None, repr=False)
    picture_scale: float = 1.0
    left_out: int = 0
    view: View | None = None
    looks_like_other_film: bool = False
