"""The one cell of a crop: masked on black as NLM's are, or lying on glass among neighbours."""

from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Floats, Mask, Pixels
from vision.cutting.outlines import RADIUS, Outlines, Tracer
from vision.cutting.quality import FAINTEST, has_stain_colour
from vision.cutting.rims import widen, with_spot
from vision.cutting.separating import coverage
from vision.cutting.view import log_light, resample, smear_of, stain_weights

# No stained cell is this dark in all three colours, and JPEG's ringing on black stays below it.
_BLACK = (32, 32, 32)
_NEARLY_BLACK = (6, 6, 6)
# NLM's crops are black along their whole border; a tight mask touches it on each side.
_BLACK_BORDER = 0.25
# The cell's radius is tried at these shares of the crop's shorter side.
_RADIUS_SHARES = (0.36, 0.2)
_SEEDS = RADIUS * 0.3 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], np.float32)
# Real cells with some glass round them have a support of 0.5 to 0.9, cells that fill their frame
# 0.15 to 0.6, and everyday photographs up to 0.55.
_LEAST_SUPPORT, TRUSTED_SUPPORT, _CLEAR_SUPPORT = 0.15, 0.45, 0.6


class Trace(NamedTuple):
    outline: Floats
    support: float
    is_plainly_stained: bool  # pink, purple or blue against its glass


def mask_on_black(pixels: Pixels) -> Mask | None:
    """The cell of a crop that is already masked, or None if it has no black surround.

    >>> from fixtures.drawing import draw_cell
    >>> mask = mask_on_black(draw_cell("healthy", seed=1))
    >>> bool(mask[60, 60]), bool(mask[0, 0])
    (True, False)
    """
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])[None]
    black = cv2.countNonZero(cv2.inRange(border, (0, 0, 0), _NEARLY_BLACK))
    if black < _BLACK_BORDER * border.shape[1]:
        return None
    lit = cv2.bitwise_not(cv2.inRange(pixels, (0, 0, 0), _BLACK))
    patches, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(patch) for patch in patches]
    if max(areas, default=0) < 0.02 * lit.size:
        return None
    # Filling keeps black pigment within the cell; specks beside it are dropped.
    mask = np.zeros_like(lit)
    large = [patch for patch, area in zip(patches, areas, strict=True) if area > max(areas) / 200]
    cv2.drawContours(mask, large, -1, (1,), cv2.FILLED)
    fringe = lit.size - cv2.countNonZero(
        cv2.max(mask, cv2.inRange(pixels, (0, 0, 0), _NEARLY_BLACK))
    )
    if fringe > len(border[0]) / 10:
        # Resizing or JPEG has mixed the rim with black, which would pass for dark stain.
        return cv2.erode(mask, np.ones((3, 3), np.uint8)) if max(areas) > 100 else mask
    return mask


def central_outline(pixels: Pixels, *, must_be_clear: bool) -> Floats | None:
    """The outline, (points, 2) as x and y, of the cell at the middle of an unmasked crop.

    A cell is known by a clear outline or by its stain. With `must_be_clear` it needs both.

    >>> from fixtures.drawing import draw_film
    >>> outline = central_outline(draw_film(30)[20:100, 20:100], must_be_clear=True)
    >>> outline.mean(axis=0).round(-1).tolist()
    [40.0, 40.0]
    """
    height, width = pixels.shape[:2]
    traces = []
    for share in _RADIUS_SHARES:
        traces.append(trace_at(pixels, width / 2, height / 2, share * min(height, width)))
        if traces[-1].support >= _CLEAR_SUPPORT:
            break
    best = max(traces, key=lambda trace: trace.support)
    signs = (best.support >= _CLEAR_SUPPORT, best.is_plainly_stained)
    if best.support < _LEAST_SUPPORT or not (all(signs) if must_be_clear else any(signs)):
        return None
    if must_be_clear and not _is_solid(pixels, best.outline):
        return None
    if best.support >= TRUSTED_SUPPORT:
        return best.outline
    # Usually the cell fills the frame. Showing a little too much is better than clipping it.
    return with_spot(best.outline, width / 2, height / 2, min(height, width) / 2)


def _is_solid(pixels: Pixels, outline: Floats) -> bool:
    """Reduced for tracing, a paragraph of print is a blob too. In full, most of it is paper."""
    green = pixels[..., 1]
    within = green[coverage(outline[None], green.shape) > 0]
    return bool(np.log((np.percentile(green, 92) + 1) / (np.median(within) + 1)) > 2 * FAINTEST)


def trace_at(pixels: Pixels, x: float, y: float, radius: float) -> Trace:
    """The best outline of about this radius round a point.

    >>> from fixtures.drawing import draw_film
    >>> trace = trace_at(draw_film(30), x=63, y=57, radius=30)
    >>> trace.outline.mean(axis=0).round(-1).tolist()
    [60.0, 60.0]
    """
    reach = 3 * radius
    left, top = max(0, int(x - reach)), max(0, int(y - reach))
    window = pixels[top : int(y + reach) + 1, left : int(x + reach) + 1]
    light = log_light(resample(window, RADIUS / radius))
    stretch = np.array(window.shape[1::-1]) / light.shape[1::-1]
    point = (np.array([x - left, y - top]) / stretch - 0.5).astype(np.float32)

    inside = np.ones(light.shape[:2], np.uint8)
    weights = stain_weights(light, inside)
    brightness = light @ weights
    glass = light[brightness >= np.percentile(brightness, 92)].mean(axis=0)
    smear = smear_of(glass - light, weights, inside)

    tracer = Tracer(smear)
    outlines = tracer.trace(tracer.trace(point + _SEEDS).centres)
    support = np.where(_surround(outlines, point), outlines.support, 0)
    best = int(support.argmax())
    outline = (widen(outlines[[best]], smear)[0] + 0.5) * stretch - 0.5 + (left, top)
    if smear.contrast < FAINTEST or not has_stain_colour(smear):
        support[best] = 0
    red, green, blue, _ = cv2.mean(smear.absorbance, smear.stained)
    is_plainly_stained = red < 1.5 * green and min(red, blue) < 0.85 * green and blue < 1.2 * green
    return Trace(outline.astype(np.float32), float(support[best]), is_plainly_stained)


def _surround(outlines: Outlines, point: Floats) -> list[bool]:
    x, y = point.tolist()
    return [cv2.pointPolygonTest(points, (x, y), False) > 0 for points in outlines.points]
