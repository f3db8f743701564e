"""What the thick film's classifier sees of a tile: the stain on rings and zones about its middle.

Every measure is of absorbance against the tile's own ground, so the colour of the lamp and of the
film drop out, and none depends on which way up the tile is. A row depends on its own tile only.
A change to any row needs a new `classifiers.FORMAT`.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.arrays import Floats, Pixels
from vision.cutting.view import log_light
from vision.thick.film import STAIN_MIX
from vision.thick.tiles import SPAN

SIDE = 64
"""Of a decoded tile: half a tile's, which is still finer than the working scale."""

# Radii are in pixels at the working scale.
_RADII = np.array([0.5, 1.3, 2.2, 3.2, 4.4, 5.8, 7.5, 9.5, 12, 15, 18, 21.5], np.float32)
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False, dtype=np.float32)
_RING_X, _RING_Y = (
    (SIDE - 1) / 2 + _RADII[:, None] * wave(_ANGLES) * np.float32(SIDE / SPAN)
    for wave in (np.cos, np.sin)
)
_MIDDLE = np.s_[10:54, 10:54]  # The largest square that is clear of the black surround.
_FROM_CENTRE = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2))[_MIDDLE] * SPAN / SIDE
_ZONES = [np.flatnonzero(np.digitize(_FROM_CENTRE, [2.5, 6, 10.5, 15]) == n) for n in range(4)]
_BLURS = (0.8, 1.6, 3.2)
# From red, green and blue: all stain; blue against pink; brown or grey against purple.
_MIXES = np.array([STAIN_MIX, [1, -0.6, 0], [0, -0.35, 1]], np.float32)
_FAINT = 0.02  # an absorbance at the level of a film's grain
_BATCH = 64


def describe(tiles: Sequence[bytes]) -> Floats:
    """One row of `WIDTH` features for each encoded tile.

    >>> from vision.tiles import encode_tile
    >>> describe([encode_tile(np.full((128, 128, 3), 200, np.uint8))]).shape == (1, WIDTH)
    True
    """
    rows = np.empty((len(tiles), WIDTH), np.float32)
    for start in range(0, len(tiles), _BATCH):
        batch = np.s_[start : start + _BATCH]
        rows[batch] = describe_absorbance([absorbance_of(tile) for tile in tiles[batch]])
    return rows


def absorbance_of(tile: bytes) -> Floats:
    """Of red, green and blue, as (SIDE, SIDE, 3).

    >>> from vision.tiles import encode_tile
    >>> blank = absorbance_of(encode_tile(np.full((128, 128, 3), 200, np.uint8)))
    >>> blank.shape, round(float(abs(blank).max()), 2)
    ((64, 64, 3), 0.0)
    """
    light = log_light(_decoded(tile))
    rim = cv2.remap(light, _RING_X[-3:], _RING_Y[-3:], cv2.INTER_NEAREST).reshape(-1, 3)
    # Brighter than the median, since a large object or a neighbour may fill much of the rim.
    ground = np.sort(rim, axis=0)[2 * len(rim) // 3]
    return cv2.transform(light, np.column_stack([-np.eye(3), ground]))


def _decoded(tile: bytes) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(tile, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
    if pixels is None or pixels.shape != (SIDE, SIDE, 3):
        raise ValueError("A tile is not a readable image.")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def describe_absorbance(tiles: Sequence[Floats]) -> Floats:
    """The features of one or more results of `absorbance_of`. All are near unit scale.

    >>> describe_absorbance([np.zeros((SIDE, SIDE, 3), np.float32)] * 2).shape == (2, WIDTH)
    True
    """
    stains = [cv2.transform(tile, _MIXES) for tile in tiles]
    rings = np.array([cv2.remap(each, _RING_X, _RING_Y, cv2.INTER_LINEAR) for each in stains])
    middles = np.array([cv2.split(each[_MIDDLE]) for each in stains])
    planes = np.ascontiguousarray(np.moveaxis(rings, -1, 0))
    return np.hstack([_on_rings(*planes), _in_zones(middles)], dtype=np.float32)


def _on_rings(density: Floats, blue: Floats, brown: Floats) -> Floats:
    """The object's outline and colours, from three stains of shape (tiles, rings, angles)."""
    mean, ordered = density.mean(axis=2), np.sort(density, axis=2)
    outward = 2 * np.diff(density, axis=1) / np.diff(_RADII)[:, None]
    rough = np.abs(density - (np.roll(density, 1, 2) + np.roll(density, -1, 2)) / 2)
    amounts = [mean, ordered[..., -1], ordered[..., 3], 4 * rough.mean(axis=2)[:, 2:]]
    amounts += [outward.mean(axis=2), outward.min(axis=2), outward.max(axis=2)]

    peak = ordered[:, :4, -1].max(axis=1, keepdims=True).clip(0) + _FAINT
    waves = np.abs(np.fft.rfft(density[:, 1:9], axis=2)) * 6 / len(_ANGLES)
    shapes = [mean, ordered[..., -1], 3 * density.std(axis=2), waves[..., 1], waves[..., 2]]
    shapes = [shape / peak for shape in shapes]

    weight = density.clip(0) ** 2
    total = (weight * density).mean(axis=2) + _FAINT**3
    for tint in (blue, brown):
        shapes.append(3 * (tint * weight).mean(axis=2) / total)
        in_threes = 3 * tint.reshape(len(tint), 4, -1)
        amounts += [measure(in_threes, 2) for measure in (np.min, np.max, np.mean, np.std)]
    return np.asarray(np.arcsinh(np.hstack([np.hstack(amounts) / _FAINT, *shapes])))


def _in_zones(stains: Floats) -> Floats:
    """Dots, threads and edges of three sizes, from stains of shape (tiles, 3, side, side)."""
    maps = []
    finer = stains
    for sigma in _BLURS:
        blur = cv2.GaussianBlur(np.eye(stains.shape[-1], dtype=np.float32), (1, 0), 0, None, sigma)
        smooth = blur @ stains @ blur.T
        down, across = np.gradient(smooth[:, 0], axis=(1, 2))
        (yy, xy), xx = np.gradient(down, axis=(1, 2)), np.gradient(across, axis=2)
        thread = np.sqrt((xx - yy) ** 2 / 4 + xy**2)
        dot = -(xx + yy) / 2 - thread  # The lesser of the two curvatures.
        maps += [*np.moveaxis(finer - smooth, 1, 0), np.sqrt(down**2 + across**2)]
        maps += [1.5 * sigma * thread, 1.5 * sigma * dot]
        finer = smooth
    flat = np.stack(maps, axis=1).reshape(len(stains), len(maps), -1)
    zones = [flat[..., zone] for zone in _ZONES]
    sizes = np.hstack([measure(zone, 2) for zone in zones for measure in (np.max, np.std)])
    return np.asarray(np.log(np.abs(sizes) / _FAINT + 0.1))


WIDTH = describe_absorbance([np.zeros((SIDE, SIDE, 3), np.float32)]).shape[1]
