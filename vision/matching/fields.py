"""Whether two fields show some of the same cells.

One pair of cells that look alike, with their neighbours, suggests how the fields might lie on each
other. The suggestion holds only if the other cells that both would show fall on each other, and
look alike too. Only cells are evidence, so a shared rim, dust or a scale bar joins nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.matching.alignment import Alignment, Link, Points
from vision.matching.fingerprints import OWN_RINGS, Fingerprint, best_turns, turned

_CANDIDATES = 64  # Pairs of cells with like signatures, which are then turned onto each other.
_TRIES = 4
_LEAST_SEED_FIT = 0.75
_FIRST_REACH, _GROWTH = 4.0, 1.5  # The match spreads out from its first cell, in radii.
_SAME_PLACE = 0.5  # Radii.
_FEWEST_SHARED = 3
# Of the cells in the common ground. The cutter finds over 90% of them both times.
_LEAST_SHARE = 0.7
# In radii. Two shots of the same cells leave under 0.1.
_MOST_MISFIT = 0.15
# Cells that only happen to lie alike reach a likeness of 0.7 when they are 3, and 0.6 when 7.
_CHANCE, _MARGIN = 0.3, 1.0
# Keeps noise from deciding the likeness of two perfectly round cells. Real ones have 0.1 to 0.3.
_PLAIN = 0.002
# With fewer of its cells shared, a field is a better shot than the earlier one, and no mere copy.
_COPY_SHARE = 0.85
_LIKELIEST = 3


@dataclass(frozen=True)
class _Match:
    here: Fingerprint
    there: Fingerprint
    ours: NDArray[np.intp]
    theirs: NDArray[np.intp]
    is_mirrored: bool

    @cached_property
    def alignment(self) -> Alignment:
        places = self.here.centres[self.ours], self.there.centres[self.theirs]
        return Alignment(*places, self.is_mirrored)

    @cached_property
    def likeness(self) -> float:
        """The median correlation of the paired cells' shapes and markings."""
        # The first harmonic mostly says where the cutter put the centre.
        own = np.s_[:, :OWN_RINGS, 1:]
        ours = turned(self.here.rings[self.ours], self.alignment.turn, self.is_mirrored)[own]
        theirs = self.there.rings[self.theirs][own]
        shared = (ours.conj() * theirs).real.sum(axis=(1, 2))
        sizes = np.linalg.norm(ours, axis=(1, 2)) * np.linalg.norm(theirs, axis=(1, 2))
        return float(np.median((shared + _PLAIN) / (sizes + _PLAIN)))

    @property
    def holds(self) -> bool:
        shared = len(self.ours)
        if self.likeness < _CHANCE + _MARGIN / np.sqrt(shared):
            return False
        if np.median(np.abs(self.alignment.misfit)) > _MOST_MISFIT * self.there.radius:
            return False
        ours = _in_view(self.alignment.carry(self.here.centres), self.there)
        theirs = _in_view(self.alignment.backwards.carry(self.there.centres), self.here)
        ours[self.ours] = theirs[self.theirs] = True
        # A poor picture loses some of its cells, so one field may have more than the other.
        fewer, more = sorted([int(ours.sum()), int(theirs.sum())])
        return shared >= _LEAST_SHARE * max(fewer, more / 2)


def links(field: Fingerprint, earlier: Sequence[Fingerprint]) -> list[Link]:
    """To each of the earlier fields that shares cells with this one.

    >>> from fixtures.drawing import draw_film
    >>> from vision.intake import encode_picture
    >>> from vision.matching.fingerprints import fingerprint_of
    >>> places = [(x, y, 30) for x in (60, 180, 300, 420) for y in (60, 180, 300)]
    >>> pictures = [encode_picture(draw_film(30, seed))[0] for seed in (0, 1)]
    >>> one, other = (fingerprint_of(picture, places) for picture in pictures)
    >>> [(link.earlier, link.is_copy) for link in links(one, [other, one])]
    [(1, True)]
    """
    found = (_link(field, earlier, index) for index in range(len(earlier)))
    return [link for link in found if link]


def likeliest_links(field: Fingerprint, earlier: Sequence[Fingerprint]) -> list[Link]:
    """The same, many times faster, but sure to find only those that share most of its cells.

    >>> from fixtures.drawing import draw_film
    >>> from vision.intake import encode_picture
    >>> from vision.matching.fingerprints import fingerprint_of
    >>> places = [(x, y, 30) for x in (60, 180, 300, 420) for y in (60, 180, 300)]
    >>> pictures = [encode_picture(draw_film(30, seed))[0] for seed in (0, 1)]
    >>> one, other = (fingerprint_of(picture, places) for picture in pictures)
    >>> [link.earlier for link in likeliest_links(one, [other, one])]
    [1]
    """
    likeness = [(field.signatures @ each.signatures.T).max(axis=1).mean() for each in earlier]
    found = (_link(field, earlier, index) for index in np.argsort(likeness)[-_LIKELIEST:].tolist())
    return [link for link in found if link]


def _link(field: Fingerprint, earlier: Sequence[Fingerprint], index: int) -> Link | None:
    other = earlier[index]
    if np.array_equal(field.rings, other.rings):  # The same pixels, however few their cells.
        return Link(index, Alignment(field.centres, other.centres), is_copy=True)
    if (alignment := align(field, other)) is None:
        return None
    unpaired = np.setdiff1d(field.centres, alignment.here)
    is_covered = _in_view(alignment.carry(unpaired), other, margin=0).all()
    is_copy = is_covered and len(alignment.here) >= _COPY_SHARE * len(field.centres)
    return Link(index, alignment, bool(is_copy))


def align(here: Fingerprint, there: Fingerprint) -> Alignment | None:
    """How the fields lie on each other, or None if they share no cells that can be recognised.

    >>> from fixtures.drawing import draw_film
    >>> from vision.intake import encode_picture
    >>> from vision.matching.fingerprints import fingerprint_of
    >>> places = [(x, y, 30) for x in (60, 180, 300, 420) for y in (60, 180, 300)]
    >>> pictures = [encode_picture(draw_film(30, seed))[0] for seed in (0, 1)]
    >>> one, other = (fingerprint_of(picture, places) for picture in pictures)
    >>> len(align(one, one).here), align(one, other)
    (12, None)
    """
    likeness = here.signatures @ there.signatures.T
    closest = np.argpartition(-likeness, min(_CANDIDATES, likeness.size) - 1, axis=None)
    ours, theirs = np.unravel_index(closest[:_CANDIDATES], likeness.shape)
    fits, turns, mirrors = best_turns(here.rings[ours], there.rings[theirs])
    for seed in np.argsort(-fits)[:_TRIES]:
        if fits[seed] < _LEAST_SEED_FIT:
            break
        match = _grow(here, there, ours[seed], theirs[seed], turns[seed], bool(mirrors[seed]))
        if match and match.holds:
            return match.alignment
    return None


def _in_view(points: Points, field: Fingerprint, margin: float = 1) -> NDArray[np.bool_]:
    """Which points lie within the field's view, by at least `margin` radii of a cell."""
    corners = np.stack([field.view.real, field.view.imag], axis=1).astype(np.float32)
    depths = [cv2.pointPolygonTest(corners, (at.real, at.imag), True) for at in points.tolist()]
    return np.array(depths) > margin * field.radius


def _grow(
    here: Fingerprint, there: Fingerprint, our: int, their: int, turn: complex, is_mirrored: bool
) -> _Match | None:
    """The match that one pair of cells leads to, unless it soon proves hopeless."""
    offsets = here.centres - here.centres[our]
    distances = np.abs(offsets) / here.radius
    zoom = there.radius / here.radius
    expected = (offsets.conj() if is_mirrored else offsets) * turn * zoom + there.centres[their]
    reach = max(_FIRST_REACH, np.sort(distances)[: 2 * _FEWEST_SHARED][-1])
    while True:
        near = np.flatnonzero(distances <= reach)
        gaps = np.abs(expected[near, None] - there.centres)
        is_paired = gaps.min(axis=1) <= _SAME_PLACE * there.radius
        if is_paired.sum() < _FEWEST_SHARED:
            return None
        match = _Match(here, there, near[is_paired], gaps.argmin(axis=1)[is_paired], is_mirrored)
        if match.likeness < _CHANCE:
            return None
        if reach > _GROWTH * distances.max():
            return match
        expected, reach = match.alignment.carry(here.centres), reach * _GROWTH
