"""A whole field to the outlines of its red cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Floats, Pixels
from vision.cutting import quality
from vision.cutting.centres import typical_radius
from vision.cutting.lettering import without_lettering
from vision.cutting.outlines import RADIUS, Outlines
from vision.cutting.rims import take_in_strays, widen
from vision.cutting.separating import separate
from vision.cutting.slender import slender_cells
from vision.cutting.sorting import are_red_cells
from vision.cutting.view import (
    Smear,
    find_view,
    flatten,
    log_light,
    resample,
    stain_weights,
    view_mask,
)
from vision.errors import Unusable

_SURVEY_SIDE = 800
# Below this radius in the survey, the search for a size is at the end of its range.
_SURVEY_FLOOR = 7
# A ring's dot is a fifth of the cell's radius across: under this radius it is less than a pixel.
_SMALLEST_RADIUS = 6
# Room for about 5,000 cells. It bounds the time and memory that one image can take.
_MAX_WORKING_PIXELS = 6_000_000
_SAMPLE_RADII = 50
_FRINGE = 0.1 * RADIUS  # of the colour that an eyepiece adds along its rim


@dataclass(frozen=True)
class Cut:
    """Outlines of red cells, each (points, 2) as x and y in pixels of the image."""

    outlines: list[Floats]
    view: Floats  # the corners of the lit area
    left_out: int
    pixels: Pixels | None = None  # to draw the tiles from: the image less its lettering


def cut_field(pixels: Pixels) -> Cut:
    """Find the red cells at any magnification and stain. Raises `Unusable` for a bad field.

    >>> from fixtures.drawing import draw_cell
    >>> cell = np.pad(draw_cell("healthy", seed=1), [(9, 9), (9, 9), (0, 0)])
    >>> field = np.tile(np.where(cell, cell, np.uint8(225)), (4, 5, 1))
    >>> len(cut_field(field).outlines)
    20
    """
    view = find_view(pixels)
    left, top, width, height = cv2.boundingRect(view)
    lit = pixels[top : top + height, left : left + width]
    corners = view - np.array((left, top), np.float32)
    radius = _cell_radius(lit, corners)
    if radius < _SMALLEST_RADIUS or width * height * (RADIUS / radius) ** 2 > _MAX_WORKING_PIXELS:
        # Noise and textures are also made of tiny round things. A sample tells which this is.
        _outline_all(*_middle(lit, corners, round(_SAMPLE_RADII * radius)), radius)
        raise Unusable(quality.TOO_SMALL)
    clean = without_lettering(pixels, view, radius)
    lit = clean.pixels[top : top + height, left : left + width]
    outlines, smear = _outline_all(lit, corners, radius)
    cells = outlines[are_red_cells(outlines, smear)]
    if not len(cells):
        raise Unusable(quality.EMPTY)
    quality.check_cells(cells, smear)
    stretch = np.array([width, height]) / smear.inside.shape[::-1]
    round_cells = widen(cells, smear)
    slender = slender_cells(round_cells, smear)
    placed = [
        ((outline + 0.5) * stretch - 0.5 + (left, top)).astype(np.float32)
        for outline in (*take_in_strays(round_cells, smear), *slender)
    ]
    shown = [outline for outline in placed if not clean.hides(outline)]
    if not shown:
        raise Unusable(quality.EMPTY)
    return Cut(shown, view, max(0, len(outlines) - len(shown)), clean.pixels)


def _cell_radius(pixels: Pixels, corners: Floats) -> float:
    height, width = pixels.shape[:2]
    zoom = min(1.0, _SURVEY_SIDE / max(height, width))
    radius = _surveyed_radius(pixels, corners, zoom)
    if zoom < 0.7 and (radius is None or radius * zoom < _SURVEY_FLOOR):
        middle = _middle(pixels, corners, max(height, width) // 3)
        radius = _surveyed_radius(*middle, min(1.0, 3 * zoom))
    if radius is None:
        raise Unusable(quality.EMPTY)
    return radius


def _surveyed_radius(pixels: Pixels, corners: Floats, zoom: float) -> float | None:
    light = log_light(resample(pixels, zoom))
    inside = view_mask(corners * zoom, light.shape, margin=2)
    radius = typical_radius(cv2.transform(light, -stain_weights(light, inside)[None]), inside)
    return None if radius is None else radius / zoom


def _middle(pixels: Pixels, corners: Floats, side: int) -> tuple[Pixels, Floats]:
    top, left = (max(0, (length - side) // 2) for length in pixels.shape[:2])
    return pixels[top : top + side, left : left + side], corners - (left, top)


def _outline_all(pixels: Pixels, corners: Floats, radius: float) -> tuple[Outlines, Smear]:
    zoom = RADIUS / radius
    working = resample(pixels, zoom)
    smear = flatten(working, view_mask(corners * zoom, working.shape, _FRINGE), RADIUS)
    quality.check_stain(smear)
    outlines = separate(smear)
    quality.check_outlines(outlines, smear)
    return outlines, smear
