"""How far to resize a photograph so that a white cell has its usual size.

Most photographs show about one microscope field, which gives a first guess. White cells correct
it, the more so the more of them there are. A third of camera fields show none.
"""

import cv2
import numpy as np

from vision.arrays import Floats, Pixels
from vision.thick.film import WHITE_CELL, Film, flatten
from vision.thick.quality import sharpness

_MOST_ENLARGED = 2.2  # With fewer pixels than that leaves, a ring's dot is lost.
_DEEP = 0.4  # The least absorbance, at half its height, of what may be a nucleus.
_SEVERAL = 4
_SAMPLE_SIDE = 640
_SHARP, _SOFT = 0.55, 0.48  # See `sharpness`. Real fields at their true scale are over 0.5.


def zoom_of(pixels: Pixels, corners: Floats, survey: Film) -> float:
    """The factor that takes the lit part of a field, with these corners, to the working scale.

    >>> from fixtures.thick import draw_field
    >>> from vision.thick.film import lit_part, survey
    >>> lit, corners, _ = lit_part(draw_field(seed=1, zoom=2).pixels)
    >>> zoom_of(lit, corners, survey(lit, corners))
    0.5
    """
    guess: float = max(survey.inside.shape) / max(pixels.shape[:2])
    widths = _widths_of_nuclei(survey)
    zoom = _by_nuclei(guess, widths) if len(widths) else np.inf
    are_several, sharp = len(widths) >= _SEVERAL, sharpness(survey)
    # A clump of stain passes for a large nucleus, but in a closer view the dots are wide too.
    if zoom <= guess and (are_several or sharp < _SHARP):
        return zoom
    # Large parasites pass for small nuclei, but a wider view would hold several.
    if are_several and zoom < _MOST_ENLARGED and _shows_dots(pixels, corners, zoom):
        return zoom
    return guess if sharp > _SOFT else guess / 2


def _by_nuclei(guess: float, widths: Floats) -> float:
    error = np.log(WHITE_CELL / np.median(widths))
    # One nucleus may be half or twice the usual width, and a laboratory's mean is a little off too.
    chance = 0.1 + 0.5 / np.sqrt(len(widths))
    return guess * float(np.exp(error - chance**2 / error)) if abs(error) > chance else guess


def _widths_of_nuclei(film: Film) -> Floats:
    """The widths of the objects that hold most of the deep stain, which are usually nuclei."""
    density = cv2.GaussianBlur(film.density, (0, 0), 0.8)
    deep = (density > max(_DEEP, 0.45 * float(density.max()))).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(deep)[2][1:]
    areas, sides = stats[:, cv2.CC_STAT_AREA], stats[:, 2:4]
    areas = np.sort(areas[areas > 0.35 * sides.max(axis=1, initial=0) ** 2])  # Not a hair or a bar.
    if not len(areas):
        return np.zeros(0)
    typical = areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]
    widths: Floats = 2 * np.sqrt(areas[areas > typical / 3] / np.pi)
    return widths


def _shows_dots(pixels: Pixels, corners: Floats, zoom: float) -> bool:
    """At the true scale there are sharp dots. Where parasites passed for nuclei, all is blurred."""
    side = round(_SAMPLE_SIDE / zoom)
    top, left = (max(0, (length - side) // 2) for length in pixels.shape[:2])
    film = flatten(pixels[top : top + side, left : left + side], corners - (left, top), zoom)
    return sharpness(film) > _SHARP
