"""What differs between questions: how pictures become cells, and what a machine can do with them.

Child processes read this too, so it needs no Django and loads OpenCV only when it is used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fusion.screening import TYPICAL_REACH
from vision import thick
from vision.classifiers import DEFAULT, THICK, Classifier
from vision.errors import Unusable
from vision.extraction import SHARE_CUT, Extraction, FoundCell
from vision.thick.stain import stain_ranking

LOOKS_THICK = "This looks like a thick film, and no red cells were found in it."

_SURE_OF_THIN = 30  # Red cells. The cutter makes a few of a thick film's blotches, never so many.
_LONGEST_SURE_CROP = 400  # pixels


@dataclass(frozen=True)
class Subject:
    """What a question's pictures show."""

    # From an image file, whether it is a crop or a field, and whether it is for a slide.
    extract: Callable[[bytes, Any, bool], Extraction]
    # From a field's picture, a tap's x and y, its cells' usual radius, and the picture's scale.
    cut_marked: Callable[[bytes, float, float, float, float], FoundCell]
    tap_reach: float  # A tap within this many radii of a cell's middle means that cell.
    classifier: str  # The usual one, whose features are stored.
    first_classifier: Callable[[], Classifier] | None  # Ranks until a library has been learned.
    share_cut: float  # Of the parasites in the pictures, how many become cells.
    typical_reach: float  # See `fusion.screening`.
    may_clear: bool  # Whether the machine can earn the right to settle cells alone.


def _extract_red_cells(data: bytes, kind: Any, is_for_slide: bool) -> Extraction:
    from vision.intake import extract

    try:
        found = extract(data, kind, picture=is_for_slide)
    except Unusable as error:
        raise Unusable(LOOKS_THICK) if is_for_slide and _looks_thick(data) else error from None
    is_sure = (
        len(found.cells) >= _SURE_OF_THIN or max(found.width, found.height) <= _LONGEST_SURE_CROP
    )
    if is_for_slide and not is_sure and _looks_thick(data):
        return replace(found, looks_like_other_film=True)
    return found


def _looks_thick(data: bytes) -> bool:
    from vision.reading import read_image
    from vision.thick.quality import looks_thick

    try:
        return looks_thick(read_image(data))
    except Unusable:
        return False


def _cut_red_cell(picture: bytes, x: float, y: float, radius: float, scale: float) -> FoundCell:
    from vision.marks import marked_cell

    return marked_cell(picture, x, y, radius, scale=scale)


def _extract_spots(data: bytes, _kind: Any, is_for_slide: bool) -> Extraction:
    from vision.thick.intake import extract

    return extract(data, picture=is_for_slide)


def _cut_spot(picture: bytes, x: float, y: float, radius: float, scale: float) -> FoundCell:
    from vision.thick.intake import spot_at

    return spot_at(picture, x, y, radius, scale=scale)


RED_CELLS = Subject(
    extract=_extract_red_cells,
    cut_marked=_cut_red_cell,
    tap_reach=1.25,  # The page draws its ring at 1.18.
    classifier=DEFAULT,
    first_classifier=None,
    share_cut=SHARE_CUT,
    typical_reach=TYPICAL_REACH,
    may_clear=True,
)
SPOTS = Subject(
    extract=_extract_spots,
    cut_marked=_cut_spot,
    tap_reach=0.8,  # Rings lie as little as one radius apart.
    classifier=THICK,
    first_classifier=stain_ranking,
    share_cut=thick.SHARE_FOUND,
    typical_reach=thick.TYPICAL_REACH,
    # A reviewer confirms the parasites that rank high, so they would set too high a threshold.
    may_clear=False,
)
_SUBJECTS = {"thin": RED_CELLS, "thick": SPOTS}


def subject_of(question: str) -> Subject:
    return _SUBJECTS.get(question, RED_CELLS)
