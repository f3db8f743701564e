"""The part of a photograph that shows the smear, and how much stain lies at each point of it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Floats, Mask, Pixels

# The surround of an eyepiece is darker than this share of the light. Cells are not.
_SURROUND = 0.25
_SURVEY_SIDE = 400
# Keeps the noise of nearly black pixels out of the logarithm.
_FLARE = 8.0
_LOG = np.log(np.arange(256, dtype=np.float32) + _FLARE)
# The light is estimated on a copy in which a cell's radius is about this many pixels.
_COARSE_RADIUS = 4
# The opacity, as a share of a red cell's, from which a pixel is part of something.
STAINED = 0.45


@dataclass(frozen=True)
class Smear:
    """A field with its lighting taken out. All arrays have the same height and width."""

    inside: Mask  # 1 within the view
    absorbance: Floats  # of red, green and blue: log(background / pixel)
    density: Floats  # their mix, scaled to 0 on bare glass and 1 on a typical red cell
    contrast: float  # the absorbance that a density of 1 stands for

    @cached_property
    def opacity(self) -> Floats:
        """The share of light stopped, 1 on a typical red cell.

        Shapes are read from this: beside heavily stained cells, a pale infected one has under
        half their density, but most of their opacity.
        """
        stopped: Floats = 1 - cv2.exp(self.density * np.float32(-self.contrast))
        return stopped / np.float32(1 - np.exp(-self.contrast))

    @cached_property
    def stained(self) -> Mask:
        return (self.opacity > STAINED).astype(np.uint8) & self.inside


def resample(image: Pixels, zoom: float) -> Pixels:
    """Resize without aliasing. Halving first is several times faster than one area resize.

    >>> resample(np.zeros((40, 80, 3), np.uint8), zoom=0.25).shape
    (10, 20, 3)
    """
    height, width = image.shape[:2]
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def disc(radius: float) -> Mask:
    """A round kernel for erosion and dilation.

    >>> disc(1).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    side = 2 * max(1, round(radius)) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def find_view(pixels: Pixels) -> Floats:
    """The corners, (n, 2) as x and y, of the convex lit area: an eyepiece's disc or the frame.

    >>> pixels = np.zeros((100, 100, 3), np.uint8)
    >>> pixels[20:81, 10:91] = 220
    >>> corners = find_view(pixels)
    >>> corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    ([10.0, 20.0], [90.0, 80.0])
    """
    step = max(1, max(pixels.shape[:2]) // _SURVEY_SIDE)
    red, green, blue = cv2.split(np.ascontiguousarray(pixels[::step, ::step]))
    light = cv2.medianBlur(cv2.max(cv2.max(red, green), blue), 5)
    lit = (light >= _SURROUND * np.percentile(light, 98)).astype(np.uint8)
    patches, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(patch) for patch in patches]
    large = [patch for patch, area in zip(patches, areas, strict=True) if area >= max(areas) / 5]
    corners = cv2.convexHull(np.concatenate(large))[:, 0].astype(np.float32)
    last = np.array(lit.shape[::-1]) - 1
    stretch = (np.array(pixels.shape[1::-1]) - 1) / np.maximum(last, 1)
    return np.asarray(corners * stretch, np.float32)


def view_mask(corners: Floats, shape: tuple[int, ...], margin: float) -> Mask:
    """The view, less a margin along the surround, where an eyepiece leaves a coloured fringe.

    >>> corners = np.array([[10, 10], [50, 10], [50, 50], [10, 50]])
    >>> np.flatnonzero(view_mask(corners, (60, 60), margin=5)[30])[[0, -1]].tolist()
    [15, 45]
    """
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, np.rint(corners).astype(np.int32), (1,))
    # Rounding must not make a surround of the frame's own last row.
    return cv2.erode(cv2.dilate(mask, disc(2)), disc(margin + 2))


def log_light(pixels: Pixels) -> Floats:
    """The logarithm of each byte, in which stains add up.

    >>> dark, bright = log_light(np.array([[100, 200]], np.uint8))[0]
    >>> round(float(bright - dark), 1)
    0.7
    """
    return cv2.LUT(pixels, _LOG)


def stain_weights(light: Floats, inside: Mask) -> Floats:
    """The mix of log red, green and blue in which cells stand out most. It sums to 1.

    >>> from fixtures.drawing import draw_film
    >>> weights = stain_weights(log_light(draw_film()), np.ones((168, 224), np.uint8))
    >>> int(weights.argmax())  # Stain stops green light most.
    1
    """
    step = max(2, min(inside.shape) // 80)
    sample, valid = light[::step, ::step], inside[::step, ::step] > 0
    changes = (sample[1:] - sample[:-1])[valid[1:] & valid[:-1]]
    _, axes = np.linalg.eigh(changes.T @ changes)
    weights: Floats = axes[:, -1] ** 2
    return weights


def flatten(pixels: Pixels, inside: Mask, radius: float) -> Smear:
    """Divide out uneven light, given the radius of a red cell in pixels.

    >>> from fixtures.drawing import draw_film
    >>> smear = flatten(draw_film(), np.ones((168, 224), np.uint8), radius=14)
    >>> bool(smear.stained[28, 20]), bool(smear.stained[56, 56])  # A cell, and bare glass.
    (True, False)
    """
    light = log_light(pixels)
    weights = stain_weights(light, inside)[None]
    zoom = min(1.0, _COARSE_RADIUS / radius)
    coarse = resample(light, zoom)
    coarse_inside = resample(inside * np.uint8(255), zoom) == 255
    glass = _bare_glass(cv2.transform(coarse, weights), coarse_inside)
    background = cv2.resize(_fill_from(coarse, glass), inside.shape[::-1])
    return smear_of(background - light, weights[0], inside)


def smear_of(absorbance: Floats, weights: Floats, inside: Mask) -> Smear:
    """Scale (height, width, 3) absorbances, mixed by `weights`, to the cells in view.

    >>> absorbance = np.zeros((30, 30, 3), np.float32)
    >>> absorbance[:15] = 0.4
    >>> smear = smear_of(absorbance, np.full(3, 1 / 3), np.ones((30, 30), np.uint8))
    >>> round(smear.contrast, 1), round(float(smear.density[0, 0]), 1)
    (0.4, 1.0)
    """
    density = cv2.transform(absorbance, weights[None])
    contrast = _cell_level(density[::3, ::3][inside[::3, ::3] > 0])
    return Smear(inside, absorbance, density / contrast, contrast)


def _cell_level(density: Floats) -> float:
    """The median of what is stained. Settling from below keeps dark nuclei from setting it."""
    if not density.size:
        return 1.0
    ordered = np.sort(density)
    level = max(float(ordered.mean()), 0.02)
    for _ in range(6):
        stained = ordered[np.searchsorted(ordered, level / 2) :]
        if stained.size:
            level = max(float(stained[stained.size // 2]), 0.02)
    return level


def _bare_glass(light: Floats, inside: Mask) -> Mask:
    """Where nothing lies: as bright as anything nearby, and not the floor of a wide clump."""
    if not inside.any():
        return np.ones_like(inside)
    lit = np.where(inside, light, light.min())
    ceiling = cv2.morphologyEx(lit, cv2.MORPH_CLOSE, disc(2.5 * _COARSE_RADIUS))
    depth = ceiling - light
    level = _cell_level(depth[inside])
    glass: Mask = inside & (depth < 0.2 * level)
    rows, columns = np.nonzero(glass)
    if len(rows) < 50:
        return inside
    y, x = rows / light.shape[0] - 0.5, columns / light.shape[1] - 0.5
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y, (x * x + y * y) ** 2], axis=1)
    values, kept = light[glass], np.ones(len(x), bool)
    for tolerance in (0.1, 0.2, 0.4, 0.5):
        basis = terms[kept]
        trend = np.linalg.lstsq(basis.T @ basis, basis.T @ values[kept], rcond=None)[0]
        kept = terms @ trend - values < tolerance * level
    glass[rows[~kept], columns[~kept]] = False
    return glass


def _fill_from(light: Floats, known: Mask) -> Floats:
    """Spread the known pixels smoothly over the rest, from near ones where there are any."""
    weight = known.astype(np.float32)
    weighted = cv2.merge([*cv2.split(light * weight[..., None]), weight])
    near = cv2.GaussianBlur(weighted, (0, 0), _COARSE_RADIUS)
    far = cv2.GaussianBlur(resample(near, 0.25), (0, 0), _COARSE_RADIUS)
    total = near + 0.05 * cv2.resize(far, known.shape[::-1]) + 1e-5 * weighted.mean(axis=(0, 1))
    filled: Floats = total[..., :3] / total[..., 3:]
    return filled
