"""Library cells as another laboratory might have stained, photographed and cut them.

A library shows one stain, one camera and mostly young rings. Its classifier would take a new
laboratory's pale centres, sharp rims and dust for parasites, and pass over large stages as smooth.
Everything here adds optical densities, as layers of dye do. Colours are blue, green, red.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.density import SIDE, Density, centred

_Map = NDArray[Any]

# Relative absorption of Romanowsky-stained material, as its colour is described in atlases.
_HAEMOGLOBIN = (0.6, 1.0, 0.5)  # pink
_CHROMATIN = (0.45, 1.0, 0.4)  # red-purple
_CYTOPLASM = (0.3, 0.9, 1.0)  # blue
_PIGMENT = (1.0, 0.55, 0.3)  # yellow-brown
_DUST = (1.0, 1.0, 1.0)

_ROWS, _COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)
# Slices of one sheet of noise: drawing fresh noise for every cell would double the cost.
_NOISE = np.random.default_rng(0).standard_normal((8 * SIDE, 8 * SIDE), dtype=np.float32)


def vary(cell: Density, rng: np.random.Generator) -> Density:
    """The same cell, with the same label, in another laboratory.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.density import density_of
    >>> cell = density_of(draw_cell("ring", seed=1))
    >>> varied = vary(cell, np.random.default_rng(0))
    >>> np.array_equal(varied.depth, cell.depth), np.array_equal(varied.density, cell.density)
    (True, False)
    """
    density = cell.density * _between(rng, 0.75, 1.4)
    haemoglobin = _colour(_HAEMOGLOBIN, rng, 0.3)
    haemoglobin[::2] *= _between(rng, 0.35, 1.2)  # a vivid pink stops little but green
    density += haemoglobin * _thickness(cell, rng)
    if rng.random() < 0.25:
        density += haemoglobin * _crease(rng)
    if rng.random() < 0.35:
        density += _colour(_CHROMATIN, rng) * _film(rng)
    if rng.random() < 0.3:
        density += haemoglobin * _neighbour(rng)
    if rng.random() < 0.08:
        density += haemoglobin * _gap(rng)
    if rng.random() < 0.2:
        density += _colour(_DUST, rng, 0.2) * _speck(rng)
    return Density(centred(_photograph(density, rng), cell.depth > 0), cell.depth)


def with_large_stage(cell: Density, rng: np.random.Generator) -> Density:
    """The cell with a trophozoite, schizont or gametocyte painted in: mottled, not one spot.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.density import density_of
    >>> cell = density_of(draw_cell("healthy", seed=1))
    >>> bool(with_large_stage(cell, np.random.default_rng(0)).density.std() > cell.density.std())
    True
    """
    distance = _distance_from(*rng.normal(SIDE / 2, 6, 2)) + 3 * _texture(rng, 3.0)
    body = np.clip((rng.uniform(12, 36) - distance) / 4, 0, 1)
    mottle = _texture(rng, rng.uniform(1.5, 3.0))
    granules = np.maximum(_texture(rng, rng.uniform(0.9, 2.0)) - 0.5, 0)
    stippling = _texture(rng, rng.uniform(0.7, 1.2))
    cytoplasm = rng.uniform(-0.05, 0.2) + rng.uniform(0.01, 0.08) * mottle
    stage = (
        _colour(_CYTOPLASM, rng) * body * cytoplasm
        + _colour(_PIGMENT, rng) * body * granules * rng.uniform(0.02, 0.2)
        + _colour(_CHROMATIN, rng) * body * _texture(rng, 1.8) * rng.uniform(0.02, 0.1)
        + _colour(_CHROMATIN, rng) * stippling * rng.uniform(0, 0.05)
    )
    return Density(centred(cell.density + stage, cell.depth > 0), cell.depth)


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    """Log-uniform, for factors."""
    return float(low * (high / low) ** rng.random())


def _colour(usual: tuple[float, ...], rng: np.random.Generator, spread: float = 0.25) -> _Map:
    return np.multiply(usual, np.exp(rng.normal(0, spread, 3))).astype(np.float32)[:, None, None]


def _distance_from(x: float, y: float) -> _Map:
    distance: _Map = np.sqrt((_COLUMNS - float(x)) ** 2 + (_ROWS - float(y)) ** 2)
    return distance


def _texture(rng: np.random.Generator, grain: float) -> _Map:
    """Smooth noise of unit variance, with features about `grain` pixels in radius."""
    y, x = rng.integers(0, len(_NOISE) - SIDE, 2)
    smooth: _Map = cv2.GaussianBlur(_NOISE[y : y + SIDE, x : x + SIDE], (0, 0), grain)
    return smooth * (3.5 * grain)


def _thickness(cell: Density, rng: np.random.Generator) -> _Map:
    """A pale centre, an uneven dark rim, and the background that a loose outline takes in."""
    depth = cv2.GaussianBlur(cell.depth, (0, 0), 1.5) + rng.uniform(0, 1.2) * _texture(rng, 5.0)
    strength = _between(rng, 0.04, 1.0)
    pallor = 1 / (1 + np.exp((rng.uniform(4, 25) - depth) / rng.uniform(1.2, 4)))
    margin = 1 / (1 + np.exp(np.minimum((depth - rng.uniform(-2, 3.5)) / 0.8, 30)))
    ridge = np.exp(-(((depth - rng.uniform(3, 6)) / rng.uniform(1.5, 3.5)) ** 2))
    shape = 0.5 * rng.random() ** 2 * ridge - rng.random() * pallor - 1.5 * rng.random() * margin
    thickness: _Map = strength * (shape + 0.06 * rng.random() * _texture(rng, rng.uniform(3, 6)))
    return thickness


def _crease(rng: np.random.Generator) -> _Map:
    """A fold or a scratch: a curved line, darker on one side and paler on the other."""
    angle, radius = rng.uniform(0, 2 * np.pi), rng.uniform(20, 80)
    reach = radius + rng.uniform(-22, 22)
    beyond = _distance_from(SIDE / 2 + reach * np.cos(angle), SIDE / 2 + reach * np.sin(angle))
    across = (beyond - radius + _texture(rng, 5.0)) / rng.uniform(1.2, 3.5)
    crease: _Map = _between(rng, 0.03, 0.25) * (across + rng.uniform(-0.6, 0.6))
    return crease * np.exp(-(across**2))


def _film(rng: np.random.Generator) -> _Map:
    """Stain that was not rinsed off: faint flecks, scattered over the whole cell."""
    flecks = np.maximum(_texture(rng, rng.uniform(0.8, 2.2)) - rng.uniform(1.0, 2.2), 0)
    film: _Map = _between(rng, 0.015, 0.06) * flecks
    return film


def _neighbour(rng: np.random.Generator) -> _Map:
    """The edge of a touching cell: darker where it overlaps, with a pale or dark seam."""
    angle, reach = rng.uniform(0, 2 * np.pi), rng.uniform(46, 60)
    beyond = _distance_from(SIDE / 2 + reach * np.cos(angle), SIDE / 2 + reach * np.sin(angle)) - 30
    overlap = np.clip(0.5 - beyond / 3, 0, 1)
    seam = np.maximum(1 - abs(beyond) / 2.5, 0)
    neighbour: _Map = rng.uniform(0, 0.25) * overlap + rng.uniform(-0.2, 0.1) * seam
    return neighbour


def _gap(rng: np.random.Generator) -> _Map:
    """The bright line between two cells that were cut as one."""
    angle = rng.uniform(0, 2 * np.pi)
    across = (_COLUMNS - SIDE / 2) * math.cos(angle) + (_ROWS - SIDE / 2) * math.sin(angle)
    offset = abs(across - rng.uniform(0, 20) + 2 * _texture(rng, 5.0)) / rng.uniform(1, 3)
    gap: _Map = _between(rng, 0.05, 0.4) * (0.25 * np.exp(-offset / 3) - np.exp(-(offset**2)))
    return gap


def _speck(rng: np.random.Generator) -> _Map:
    """Grey dust on the optics, or a bright air hole."""
    distance = _distance_from(*rng.uniform(10, SIDE - 10, 2))
    speck: _Map = rng.uniform(-0.15, 0.15) * np.maximum(1 - distance / rng.uniform(2, 7), 0)
    return speck


def _photograph(density: _Map, rng: np.random.Generator) -> _Map:
    """Another camera: its colour response, focus or sharpening, and sensor noise."""
    saturation = _between(rng, 0.65, 1.45)
    response = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.07, (3, 3))
    planes = (response.astype(np.float32) @ density.reshape(3, -1)).reshape(density.shape)
    softness = rng.uniform(-0.4, 0.7)
    noise = _between(rng, 0.002, 0.025)
    grain = noise * _texture(rng, 0.7)
    for plane in planes:
        plane += softness * (cv2.GaussianBlur(plane, (7, 7), 1.2) - plane)
        plane += grain + 0.5 * noise * _texture(rng, 1.2)
    return planes
