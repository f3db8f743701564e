"""What each cell and its surroundings look like, in a form that survives turning and scaling.

The picture is read along rings round a cell, and each ring is kept as its first few harmonics.
Turning the picture by an angle a multiplies harmonic k by exp(ika), and mirroring it conjugates
them. The mean of a ring is dropped, since that is what all cells have in common.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Floats
from vision.cutting.view import find_view, log_light, resample, view_mask
from vision.matching.alignment import Points
from vision.reading import read_image

# In radii of a cell. The first `OWN_RINGS` show the cell itself.
_RINGS = np.array([0.3, 0.55, 0.8, 1.05, 1.4, 1.8, 2.3])
OWN_RINGS = 4
HARMONICS = np.arange(1, 9)
_ANGLES = 64
_RADIUS = 10  # Pixels of the copy that is read. Finer detail does not outlast a change of focus.


@dataclass(frozen=True)
class Fingerprint:
    """Of one field. Places and sizes are in pixels of the upright image."""

    centres: Points  # (cells,)
    radius: float  # of a typical cell
    view: Points  # the corners of the lit area
    rings: Points  # (cells, rings, harmonics)

    @cached_property
    def signatures(self) -> Floats:
        """A unit vector for each cell, which neither turning nor mirroring changes."""
        sizes = np.sqrt(np.abs(self.rings))
        sizes -= sizes.mean(axis=0) if len(sizes) > 8 else sizes.mean()
        return unit(sizes).reshape(len(sizes), -1)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.save(file, np.concatenate([[self.radius], self.centres, self.view]).astype(np.complex64))
        np.save(file, self.rings.astype(np.complex64).view(np.float32).astype(np.float16))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fingerprint":
        file = io.BytesIO(data)
        places, rings = np.load(file), np.load(file).astype(np.float32).view(np.complex64)
        radius, centres, view = np.split(places.astype(complex), [1, 1 + len(rings)])
        return cls(centres, float(radius[0].real), view, rings)


def fingerprint_of(
    picture: bytes, places: Sequence[Sequence[int]], scale: float = 1
) -> Fingerprint:
    """`places` has each cell's (x, y, radius), and `scale` is the extraction's `picture_scale`.

    >>> from fixtures.drawing import draw_film
    >>> from vision.intake import encode_picture
    >>> picture, scale = encode_picture(draw_film(30))
    >>> fingerprint_of(picture, [(60, 60, 30), (180, 60, 30)], scale).centres.tolist()
    [(60+60j), (180+60j)]
    """
    x, y, radii = np.array(places, float).T
    centres, radius = x + 1j * y, float(np.mean(np.percentile(radii, range(25, 76, 5))))
    zoom = _RADIUS / radius
    pixels = resample(read_image(picture), zoom / scale)
    corners = find_view(pixels)
    inside = view_mask(corners, pixels.shape, margin=1).astype(np.float32)
    light = log_light(pixels)[..., 1]
    # The eyepiece's rim and the fall of the light are the same in every field, so both must go.
    level = blurred(light * inside, 2 * _RADIUS) / (blurred(inside, 2 * _RADIUS) + 1e-6)
    detail = (light - level) * inside
    detail /= np.sqrt((detail**2).sum() / max(inside.sum(), 1)) + 1e-6
    rings = harmonics(detail, (centres + 0.5 + 0.5j) * zoom - 0.5 - 0.5j, _RINGS * _RADIUS)
    return Fingerprint(centres, radius, (corners @ (1, 1j)) / zoom, rings)


def unit(rings: Points) -> Points:
    """Each cell's (rings, harmonics) scaled to a length of 1.

    >>> unit(np.array([[3.0, 4.0]])).round(1).tolist()
    [[0.6, 0.8]]
    """
    return np.asarray(rings / (np.linalg.norm(rings, axis=(-2, -1), keepdims=True) + 1e-9))


def best_turns(here: Points, there: Points) -> tuple[Floats, Points, Floats]:
    """For pairs of (rings, harmonics): the best correlation, its turn, and whether it mirrors.

    >>> image = np.random.default_rng(0).random((40, 40), np.float32)
    >>> rings = harmonics(image, np.array([20 + 20j]), np.array([4.0, 8.0]))
    >>> fit, turn, is_mirrored = best_turns(rings, turned(rings, 1j, is_mirrored=True))
    >>> round(float(fit[0]), 2), round(float(np.angle(turn[0], deg=True))), bool(is_mirrored[0])
    (1.0, 90, True)
    """
    here, there = unit(here), unit(there)
    products = np.stack([(here.conj() * there).sum(axis=1), (here * there).sum(axis=1)], axis=1)
    angles = np.linspace(0, 2 * np.pi, 2 * _ANGLES, endpoint=False)
    fits = (products @ np.exp(1j * np.outer(HARMONICS, angles))).real.reshape(len(here), -1)
    is_mirrored, step = np.divmod(fits.argmax(axis=1), len(angles))
    return fits.max(axis=1), np.exp(1j * angles[step]), is_mirrored.astype(bool)


def turned(rings: Points, turn: complex, is_mirrored: bool) -> Points:
    """The rings as they are in a picture that is mirrored, or not, and then turned.

    >>> image = np.random.default_rng(0).random((40, 40), np.float32)
    >>> rings = harmonics(image, np.array([20 + 20j]), np.array([4.0, 8.0]))
    >>> np.allclose(turned(turned(rings, 1j, False), -1j, False), rings)
    True
    """
    phases = np.exp(-1j * np.angle(turn) * HARMONICS)
    return np.asarray((rings.conj() if is_mirrored else rings) * phases)


def blurred(image: Floats, sigma: float) -> Floats:
    """
    >>> round(float(blurred(np.pad(np.ones((1, 1), np.float32), 5), sigma=1).max()), 2)
    0.16
    """
    return cv2.GaussianBlur(image, (0, 0), sigma)


def harmonics(image: Floats, centres: Points, radii: Floats) -> Points:
    """The (centres, radii, harmonics) of an image with one channel.

    >>> image = np.random.default_rng(0).random((40, 40), np.float32)
    >>> rings = harmonics(image, np.array([20 + 20j]), np.array([4.0, 8.0]))
    >>> rings.shape == (1, 2, len(HARMONICS))
    True
    """
    circle = np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
    points = (centres[:, None] + np.outer(radii, circle).ravel()).astype(np.complex64)
    samples = cv2.remap(blurred(image, 1), points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
    spectrum = np.fft.rfft(samples.reshape(len(centres), len(radii), _ANGLES), norm="forward")
    return np.ascontiguousarray(spectrum[..., HARMONICS], np.complex64)
