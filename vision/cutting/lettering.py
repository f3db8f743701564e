"""Take burnt-in text and scale bars out of a field.

They would be suspected as parasites, and text may name the patient. Ink can have any colour, so
it is known by its edges. These never passed through the lens, so they are sharper than the smear's,
and they run along the picture's rows and columns, as those of nothing in blood do.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Floats, Mask, Pixels
from vision.cutting.separating import footprint
from vision.cutting.view import disc, resample, view_mask

_RADIUS = 32  # A field with larger cells is searched in a copy that has cells of this radius.
# Sharpness is in grey levels. A drawn edge has a sixth to a third of its contrast.
_LEAST_SHARPNESS, _TIMES_THE_SMEARS = 12, 2.5
_FAINT = 0.6  # Within a line of text, this share of that sharpness is enough.
# In radii of a cell. Pigment and dirt are shorter than this, or have less sharp edge.
_SHORTEST, _LEAST_EDGE = 0.9, 3.0
_LETTER_GAP, _THICKEST_STROKE = 0.7, 0.3
# In a small picture a platelet's edge is as sharp as ink, but has fewer pixels than any word's.
_LEAST_EDGE_PIXELS = 80
# An edge is ruled if it lies within 10° of a row or column, as 22% of a circle's do. Measured
# shares are 0.25 to 0.8 for text, and above 0.75 for bars.
_RULED_SLOPE, _RULED_TEXT, _RULED_BAR = 0.18, 0.21, 0.72
_RULED_IF_SQUARE = 0.25  # The shorter a word, the more it must have, since a nucleus is short too.
# Stems, the edges across a line for each one along it, tell text from a long body such as a
# gametocyte. Stems and the ruled share add up to about 1.6 for text, and 1 for such a body.
_STEMS_AND_RULED = 1.15
_LEAST_ASPECT, _LEAST_FILLED = 1.2, 0.5  # of the box round a line of text
_FLAT = 30  # The inside of a bar or a bold letter varies by fewer grey levels than this.
_HALO = 2  # pixels of smoothing and of JPEG's ringing round a stroke
_MOST_HIDDEN = 0.6


@dataclass(frozen=True)
class Unlettered:
    pixels: Pixels
    ink: Mask | None = None  # 1 where the pixels were painted over

    def hides(self, outline: Floats) -> bool:
        """Whether so much of a cell was under ink that nobody could read it."""
        if self.ink is None:
            return False
        window, cell = footprint(outline, self.ink.shape)
        return bool(np.sum(cell & self.ink[window]) > _MOST_HIDDEN * cell.sum())


def without_lettering(pixels: Pixels, view: Floats, radius: float) -> Unlettered:
    """Paint over ink in the colours round it, given the view's corners and a cell's radius.

    >>> from fixtures.drawing import draw_film
    >>> from vision.cutting.view import find_view
    >>> pixels = draw_film(30)
    >>> pixels[118:124, 200:290] = 0  # A scale bar.
    >>> clean = without_lettering(pixels, find_view(pixels), radius=30)
    >>> bool(clean.pixels[121, 240].min() > 200)
    True
    """
    zoom = min(1.0, _RADIUS / radius)
    copy = resample(pixels, zoom) if zoom < 1 else pixels
    ink = _ink(
        copy, view_mask(view * zoom, copy.shape, margin=3 + radius * zoom / 5), radius * zoom
    )
    if not ink.any():
        return Unlettered(pixels)
    # Painting is slow, and adds no detail, so it is done in the copy.
    painted = cv2.inpaint(copy, ink, 3, cv2.INPAINT_TELEA)
    painted = cv2.copyTo(cv2.GaussianBlur(painted, (0, 0), radius * zoom / 16), ink, painted)
    size = pixels.shape[1::-1]
    ink = cv2.resize(ink, size)
    return Unlettered(cv2.copyTo(cv2.resize(painted, size), ink, pixels.copy()), ink)


def _ink(pixels: Pixels, inside: Mask, radius: float) -> Mask:
    red, green, blue = cv2.split(cv2.absdiff(pixels, cv2.blur(pixels, (3, 3))))
    sharpness = cv2.max(cv2.max(red, green), blue) * inside
    seen = sharpness[::3, ::3][inside[::3, ::3] > 0]
    least = max(_LEAST_SHARPNESS, _TIMES_THE_SMEARS * np.percentile(seen, 95) if seen.size else 0)
    sharp, faint = ((sharpness > share * least).view(np.uint8) for share in (1, _FAINT))
    if cv2.countNonZero(sharp) < _LEAST_EDGE * radius:
        return np.zeros_like(sharp)
    ink = _in_rows(pixels, sharp, faint, radius)
    ink |= _in_rows(pixels.swapaxes(0, 1), cv2.transpose(sharp), faint.T, radius).T
    return _with_flat_insides(ink, pixels) if ink.any() else ink


def _in_rows(pixels: Pixels, sharp: Mask, faint: Mask, radius: float) -> Mask:
    """The strokes of whatever is written from left to right."""
    gap = round(_LETTER_GAP * radius) | 1
    joined = cv2.dilate(sharp, np.ones((3, 3), np.uint8))
    joined = cv2.morphologyEx(joined, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8))
    _, groups, boxes, _ = cv2.connectedComponentsWithStats(joined)
    ink = np.zeros_like(sharp)
    for group, (left, top, width, height, area) in enumerate(boxes[1:].tolist(), start=1):
        if width < _SHORTEST * radius:
            continue
        box = np.s_[top : top + height, left : left + width]
        edges = sharp[box] & (groups[box] == group)
        is_line = width >= _LEAST_ASPECT * height and area >= _LEAST_FILLED * width * height
        if edges.sum() < max(_LEAST_EDGE * radius, _LEAST_EDGE_PIXELS):
            continue
        ruled, stems = _grain(pixels[box], edges)
        is_line &= ruled >= _RULED_TEXT + _RULED_IF_SQUARE * height / width
        if ruled >= _RULED_BAR:
            box = _wider(box, gap, 2 * gap)
            edges = _whole_bar(sharp[box] & (groups[box] == group), faint[box], gap)
        elif is_line and stems + ruled >= _STEMS_AND_RULED:
            # Full stops, accents and letters that lie on their own colour belong to the line.
            box = _wider(box, max(gap, height), min(height, gap) // 4)
            edges = faint[box]
        else:
            continue
        stroke = round(min(_THICKEST_STROKE * radius, max(1, height / 7)))
        # The margin keeps the closing from filling out to the sides of the box.
        framed = np.pad(edges, 2 * stroke)
        closed = cv2.morphologyEx(framed, cv2.MORPH_CLOSE, disc(stroke))
        ink[box] |= closed[2 * stroke : -2 * stroke, 2 * stroke : -2 * stroke]
    return ink


def _whole_bar(side: Mask, faint: Mask, thickest: int) -> Mask:
    """One side of a bar, with the ends that join it, the other side, and what lies between."""
    faint = np.pad(faint, thickest)
    _, pieces = cv2.connectedComponents(faint)
    joined = np.isin(pieces, pieces[np.pad(side, thickest) > 0]).view(np.uint8)
    sides = cv2.morphologyEx(faint, cv2.MORPH_OPEN, np.ones((1, thickest), np.uint8))
    body = cv2.morphologyEx(sides, cv2.MORPH_CLOSE, np.ones((thickest, 1), np.uint8))
    return cv2.bitwise_or(joined, body)[thickest:-thickest, thickest:-thickest]


def _wider(box: tuple[slice, slice], sideways: int, upwards: int) -> tuple[slice, slice]:
    rows, columns = box
    return np.s_[
        max(0, rows.start - upwards) : rows.stop + upwards,
        max(0, columns.start - sideways) : columns.stop + sideways,
    ]


def _grain(pixels: Pixels, edges: Mask) -> tuple[float, float]:
    """The ruled share of these edges, and their stems."""
    window = np.ascontiguousarray(pixels)
    across, along = (
        np.abs(cv2.Scharr(window, cv2.CV_32F, *order)).sum(axis=2)[edges > 0]
        for order in ((1, 0), (0, 1))
    )
    strength = np.maximum(across, along)
    is_ruled = np.minimum(across, along) < _RULED_SLOPE * strength
    ruled = strength[is_ruled].sum() / max(strength.sum(), 1)
    return float(ruled), float(across.sum() / max(along.sum(), 1))


def _with_flat_insides(ink: Mask, pixels: Pixels) -> Mask:
    """Add the halo, and whatever is enclosed and of one colour. A box may frame a parasite."""
    outlines, (links,) = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    haloed = cv2.dilate(ink, disc(_HALO))
    filled = haloed.copy()
    for outline, (*_, parent) in zip(outlines, links, strict=True):
        if parent >= 0:
            window, hole = footprint(outline[:, 0], ink.shape)
            shown = pixels[window][hole > haloed[window]]
            if shown.size and np.ptp(shown, axis=0).max() < _FLAT:
                filled[window] = cv2.bitwise_or(filled[window], hole)
    return filled
