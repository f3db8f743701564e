"""Refuse a thick field that cannot be read, and tell a thick film's picture from a thin one's.

The ranges given are of 251 thick fields, and of thin fields from three laboratories.
"""

import cv2
import numpy as np

from vision.arrays import Pixels
from vision.cutting.field import cut_field
from vision.errors import Unusable
from vision.thick.film import Film, Spots, lit_part, spots_of, survey

EMPTY = "The field is empty, or far out of focus: nothing stained was found in it."
NOT_A_FILM = "The image does not look like a thick blood film: nothing in it has a stain's colour."
BLURRED = "The field is too blurred to show parasites. Focus and photograph it again."
TOO_SMALL = "The image has too few pixels to show parasites. Send the whole photograph."
TOO_WIDE = "The image shows too much of the film at once. Use the 100× objective."

_LEAST_COVER, _LEAST_CELLS = 0.1, 12  # of red cells; real thin fields: 0.17 to 0.72, and over 30
_LEAST_SPOTS = 10
_MOST_ENLARGED = 3.0
_MAX_WORKING_PIXELS = 13_000_000  # About 40 fields. It bounds the time and memory for one image.
_FAINTEST = 0.03  # the height of the five plainest spots; real: over 0.06
_LEAST_SHARP = 0.36  # the height of the finest spots against that of wider ones; real: over 0.5
_THIN = 0.03  # see `_carpet`; thick: under 0.02 in 19 of 20; thin: over 0.035 in 19 of 20
_LEAST_STAINED = 0.25  # the share of the 20 plainest spots that have a stain's colour
_PLAINEST = 5


def check_size(lit: Pixels, zoom: float) -> None:
    """Raise `Unusable` if the picture, resized by `zoom`, would be too coarse or too large.

    >>> check_size(np.zeros((120, 160, 3), np.uint8), zoom=4)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    vision.errors.Unusable: The image has too few pixels...
    """
    if zoom > _MOST_ENLARGED:
        raise Unusable(TOO_SMALL)
    if lit.shape[0] * lit.shape[1] * zoom**2 > _MAX_WORKING_PIXELS:
        raise Unusable(TOO_WIDE)


def check_stain(film: Film, candidates: Spots) -> None:
    """Raise `Unusable` unless something in view is stained, and in focus.

    A blurred field would add its white cells to the count and none of its parasites.

    >>> film = survey(*lit_part(np.full((480, 640, 3), 200, np.uint8))[:2])
    >>> check_stain(film, spots_of(film, finest=1, sizes=3, clarity=4))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    vision.errors.Unusable: The field is empty...
    """
    if not len(candidates) or candidates.height.max() < _FAINTEST:
        raise Unusable(EMPTY)
    rows, columns = (np.rint(axis[:20]).astype(int) for axis in (candidates.y, candidates.x))
    red, green, blue = cv2.blur(film.absorbance, (3, 3))[rows, columns].T
    # Eosin and azure both stop green light more than blue or red. Ink and dirt do not.
    if np.mean(green > 1.15 * np.minimum(red, blue) + 0.01) < _LEAST_STAINED:
        raise Unusable(NOT_A_FILM)
    if sharpness(film) < _LEAST_SHARP:
        raise Unusable(BLURRED)


def sharpness(film: Film) -> float:
    """How high the finest spots stand, against those two and a half times as wide.

    >>> from fixtures.thick import draw_field
    >>> sharp = draw_field(seed=1).pixels
    >>> blurred = cv2.GaussianBlur(sharp, (0, 0), 3)
    >>> sharpness(survey(*lit_part(sharp)[:2])) > 2 * sharpness(survey(*lit_part(blurred)[:2]))
    True
    """
    spots = spots_of(film, finest=1, sizes=3, clarity=3)
    fine, wide = (
        np.sort(spots.height[size])[-_PLAINEST:].sum()
        for size in (spots.sigma < 1.1, spots.sigma > 2)
    )
    return float(fine / max(wide, _PLAINEST * _FAINTEST))


def shows_red_cells(film: Film) -> bool:
    """Whether the `survey` of a field is carpeted with cells, as a thin film is.

    >>> from fixtures.drawing import draw_cell
    >>> cell = np.pad(draw_cell("healthy", seed=1), [(9, 9), (9, 9), (0, 0)])
    >>> thin = np.tile(np.where(cell, cell, np.uint8(225)), (6, 8, 1))
    >>> shows_red_cells(survey(*lit_part(thin)[:2]))
    True
    """
    if _carpet(film) <= _THIN:
        return False
    try:  # A blotchy ground can pass for a carpet, but its blotches are not round.
        cells = cut_field(film.pixels).outlines
    except Unusable:
        return False
    cover = sum(map(cv2.contourArea, cells)) / cv2.countNonZero(film.inside)
    return len(cells) >= _LEAST_CELLS and cover > _LEAST_COVER


def looks_thick(pixels: Pixels) -> bool:
    """Whether a picture is a field of scattered, sharp spots of stain, with no carpet of cells.

    >>> from fixtures.thick import draw_field
    >>> looks_thick(draw_field(seed=1).pixels), looks_thick(np.full((480, 640, 3), 200, np.uint8))
    (True, False)
    """
    lit, corners, _ = lit_part(pixels)
    film = survey(lit, corners)
    spots = spots_of(film, finest=1, sizes=3, clarity=4)
    try:
        check_size(lit, max(film.inside.shape) / max(lit.shape))
        check_stain(film, spots[np.argsort(-spots.height)])
    except Unusable:
        return False
    return bool((spots.height > _FAINTEST).sum() >= _LEAST_SPOTS) and _carpet(film) <= _THIN


def _carpet(film: Film) -> float:
    """The spread of density over most of the field, times its share of the whole spread."""
    density = cv2.GaussianBlur(film.density, (0, 0), 1)[::2, ::2][film.inside[::2, ::2] > 0]
    if not density.size:
        return 0
    light, dark, darkest = np.percentile(density, [15, 85, 99.9])
    return float((dark - light) ** 2 / (darkest - light + 1e-6))
