"""Which candidates are the objects that someone marked on a field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vision.extraction import FoundCell

# In candidates' radii, which are about 3 µm.
_PARASITE_BOX, _WHITE_BOX = 2.0, 3.2  # The side of a mark's box, where it has none.
_NUMBERS_TO_A_SLIDE = 100
_SLACK = 0.25  # A box is often drawn through a ring's dot.


@dataclass(frozen=True)
class Mark:
    """A parasite or a white cell, by its centre in pixels of the upright image."""

    x: float
    y: float
    is_white: bool
    width: float | None = None
    height: float | None = None


@dataclass(frozen=True)
class Labelled:
    """For each candidate. One that is neither is taken for debris."""

    is_parasite: NDArray[np.bool_]
    is_white: NDArray[np.bool_]
    is_beside: NDArray[np.bool_]  # In a parasite's box, though another candidate stands for that.
    missed: int  # Marks with no candidate.


def label(cells: Sequence[FoundCell], marks: Sequence[Mark]) -> Labelled:
    """Give each mark the candidate in its box that is nearest the middle.

    >>> cells = [FoundCell(x, 50, radius=10, tile=b"", stain=0.5) for x in (48, 58, 200)]
    >>> found = label(cells, [Mark(50, 50, is_white=False), Mark(400, 50, is_white=True)])
    >>> found.is_parasite.tolist(), found.is_beside.tolist(), found.missed
    ([True, False, False], [False, True, False], 1)
    """
    x, y, radius = np.array([(cell.x, cell.y, cell.radius) for cell in cells]).reshape(-1, 3).T
    parasite, white, beside = np.zeros((3, len(cells)), bool)
    missed = 0
    for mark in marks:
        side = (_WHITE_BOX if mark.is_white else _PARASITE_BOX) * radius
        within = np.abs(x - mark.x) <= (mark.width or side) / 2 + _SLACK * radius
        within &= np.abs(y - mark.y) <= (mark.height or side) / 2 + _SLACK * radius
        beside |= within & (not mark.is_white)
        if (free := np.flatnonzero(within & ~parasite & ~white)).size:
            nearest = free[np.hypot(x[free] - mark.x, y[free] - mark.y).argmin()]
            (white if mark.is_white else parasite)[nearest] = True
        missed += not within.any()
    return Labelled(parasite, white, beside & ~parasite & ~white, missed)


def series_of(name: str) -> str:
    """A stand-in for the patient of a field's file: neighbouring numbers are often one slide.

    >>> series_of("a/pf_127.jpg"), series_of("a/pf_130.jpg"), series_of("a/pf_366.jpg")
    ('a/pf_1', 'a/pf_1', 'a/pf_3')
    """
    found = re.fullmatch(r"(.*?)(\d{1,18})\D*", name)
    return f"{found[1]}{int(found[2]) // _NUMBERS_TO_A_SLIDE}" if found else name
