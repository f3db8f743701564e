"""A thick film's photograph as stain on an even ground, and the round spots in that stain."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Floats, Mask, Pixels
from vision.cutting.view import disc, find_view, log_light, resample, view_mask

WHITE_CELL = 26
"""Pixels across a white cell's nucleus at the working scale: about 0.3 µm to a pixel."""

# Of red, green and blue. Chromatin and cytoplasm both stop green most, whatever the buffer.
STAIN_MIX = np.array([0.3, 0.55, 0.15], np.float32)
_USUAL_VIEW = 640  # A field's longer side at the working scale, through a 100× objective.
_COARSE = 4  # The ground is estimated on a copy this many times smaller.
_FRINGE = 1  # pixels, beyond the two that `view_mask` allows for rounding
_WIDEST_FRINGE, _SHADED = 16, 0.03  # pixels, and absorbance
_WIDER = 1.6  # The ratio of a difference of Gaussians that is nearest to a Laplacian.
_QUIETEST = 0.0008  # Absorbance. Rounding to 8 bits leaves this much noise in any picture.


@dataclass(frozen=True)
class Film:
    """The lit part of a field. All arrays have the same height and width."""

    pixels: Pixels  # with the surround painted over in the colour of the ground
    inside: Mask  # 1 within the view
    absorbance: Floats  # of red, green and blue: log(ground / pixel), and 0 outside the view

    @cached_property
    def density(self) -> Floats:
        return cv2.transform(self.absorbance, STAIN_MIX[None])


@dataclass(frozen=True)
class Spots:
    """Peaks of stain, as parallel arrays."""

    x: Floats
    y: Floats
    sigma: Floats  # of the Gaussian that fits; a disc's radius is about 1.8 times this
    height: Floats  # in absorbance
    clarity: Floats  # the height, in units of the film's own grain at that size

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, chosen: Mask) -> "Spots":
        return Spots(*(column[chosen] for column in vars(self).values()))


def lit_part(pixels: Pixels) -> tuple[Pixels, Floats, tuple[int, int]]:
    """The picture less most of its surround, the view's corners in that, and its left and top.

    >>> lit = np.full((480, 640, 3), 200, np.uint8)
    >>> part, corners, (left, top) = lit_part(np.pad(lit, [(300, 300), (300, 300), (0, 0)]))
    >>> 280 < left < 300 and 280 < top < 300
    True
    """
    view = find_view(pixels)
    left, top, width, height = cv2.boundingRect(view)
    spare = 4 + max(width, height) // 100  # `view_mask` needs some surround to draw back from.
    right, bottom = left + width + spare, top + height + spare
    left, top = max(left - spare, 0), max(top - spare, 0)
    return pixels[top:bottom, left:right], view - np.array((left, top), np.float32), (left, top)


def flatten(pixels: Pixels, corners: Floats, zoom: float, reach: float = 2.5 * WHITE_CELL) -> Film:
    """Resize by `zoom`, and divide by the median over `reach` pixels of the result.

    >>> lit, corners, _ = lit_part(np.full((480, 640, 3), 200, np.uint8))
    >>> film = flatten(lit, corners, zoom=0.5)
    >>> film.density.shape, round(float(film.density.max()), 2)
    ((240, 320), 0.0)
    """
    pixels = resample(pixels, zoom)
    inside = view_mask(corners * zoom, pixels.shape, _FRINGE)
    size = inside.shape[::-1]
    coarse = resample(pixels, 1 / _COARSE)
    known = resample(inside * np.uint8(255), 1 / _COARSE) == 255
    ground = cv2.medianBlur(_extended(coarse, known), 2 * round(reach / _COARSE / 2) + 1)
    ground = cv2.blur(ground, (3, 3))
    absorbance = cv2.resize(log_light(ground), size) - log_light(pixels)
    inside = _clear_of_rim(inside, cv2.extractChannel(absorbance, 1))
    shown = cv2.copyTo(pixels, inside, cv2.resize(ground, size))
    return Film(shown, inside, cv2.copyTo(absorbance, inside))


def survey(lit: Pixels, corners: Floats) -> Film:
    """A first look, at the scale that is right if the picture shows one microscope field.

    >>> lit, corners, _ = lit_part(np.full((960, 1280, 3), 200, np.uint8))
    >>> survey(lit, corners).density.shape
    (480, 640)
    """
    return flatten(lit, corners, _USUAL_VIEW / max(lit.shape[:2]), reach=_USUAL_VIEW / 4)


def _clear_of_rim(inside: Mask, green: Floats) -> Mask:
    """An eyepiece's rim is out of focus: draw the view in until its edge is not shaded."""
    for _ in range(_WIDEST_FRINGE):
        within = cv2.erode(inside, disc(1))
        edge = green[within < inside]
        if not edge.size or not within.any() or np.median(edge) < _SHADED:
            break
        inside = within
    return inside


def _extended(pixels: Pixels, known: Mask) -> Pixels:
    """Fill the surround with the mean colour of the film nearby."""
    if known.all() or not known.any():
        return pixels
    weight = known.astype(np.float32)
    weighted = np.dstack([pixels * weight[..., None], weight])
    near = cv2.blur(weighted, (15, 15)) + 1e-3 * weighted.mean(axis=(0, 1))
    return np.where(known[..., None], pixels, near[..., :3] / near[..., 3:]).astype(np.uint8)


def spots_of(film: Film, finest: float, sizes: int, clarity: float) -> Spots:
    """The peaks of a difference of Gaussians at each of several sizes, from `finest` pixels up.

    >>> pixels = np.full((480, 640, 3), 200, np.uint8)
    >>> pixels[99:102, 199:202] = (120, 60, 130)
    >>> spots = spots_of(survey(*lit_part(pixels)[:2]), finest=1, sizes=1, clarity=4)
    >>> spots.x.tolist(), spots.y.tolist()
    ([200.0], [100.0])
    """
    found = []
    inside, step = film.inside, 1
    smooth = cv2.GaussianBlur(film.density, (0, 0), finest)
    for sigma in finest * _WIDER ** np.arange(sizes):
        if sigma / step > 3 and min(smooth.shape) > 8:  # Smooth enough to halve, which is faster.
            smooth, inside, step = smooth[::2, ::2], inside[::2, ::2], 2 * step
        wider = cv2.GaussianBlur(smooth, (0, 0), sigma / step * np.sqrt(_WIDER**2 - 1))
        response, smooth = smooth - wider, wider
        sample = np.abs(response[::3, ::3][inside[::3, ::3] > 0])
        grain = max(1.48 * float(np.median(sample)) if sample.size else 0, _QUIETEST)
        is_peak = (response >= cv2.dilate(response, None)) & (response > clarity * grain)  # type: ignore[call-overload]
        y, x = np.nonzero(is_peak & (inside > 0))
        height = response[y, x]
        found.append([x * step, y * step, np.full(len(x), sigma), height, height / grain])
    return Spots(*np.concatenate(found, axis=1).astype(np.float32))
