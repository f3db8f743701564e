"""How two pictures of the same cells lie on each other. Importing this loads no OpenCV.

Here a point is the complex number x + iy, so that turning and scaling are one multiplication.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[Any]  # complex
_SOFTENING = 20  # Pixels. Keeps a shared cell from having all the weight at its own centre.


@dataclass(frozen=True)
class Alignment:
    """The centres of the cells that two pictures share, in the pixels of each.

    >>> doubled = Alignment.of([[0, 0, 5, 5], [10, 0, 25, 5], [0, 10, 5, 25]], is_mirrored=False)
    >>> doubled.carry(np.array([4 + 4j])).round().tolist()
    [(13+13j)]
    """

    here: Points
    there: Points
    is_mirrored: bool = False

    @classmethod
    def of(cls, pairs: Sequence[Sequence[float]], is_mirrored: bool) -> "Alignment":
        """From rows of (x here, y here, x there, y there), as `pairs` gives them."""
        here, there = np.array(pairs, float).view(complex).T
        return cls(here, there, is_mirrored)

    @property
    def pairs(self) -> list[list[int]]:
        rows = np.stack([self.here, self.there], axis=1).astype(complex).view(float)
        return np.rint(rows).astype(int).tolist()  # type: ignore[no-any-return]

    @property
    def backwards(self) -> "Alignment":
        return Alignment(self.there, self.here, self.is_mirrored)

    @property
    def turn(self) -> complex:
        """Its angle is the rotation, after any mirroring, and its size is the enlargement."""
        here = self._mirrored(self.here - self.here.mean())
        return complex(np.vdot(here, self.there) / np.vdot(here, here))

    @property
    def misfit(self) -> Points:
        """How far each shared cell lies from where the others put it. It needs three of them."""
        weights = self._nearness(self.here) * (1 - np.eye(len(self.here)))
        return np.asarray(self.there - self._fitted(self.here, weights))

    def carry(self, points: Points) -> Points:
        """Where points of this picture are in the other.

        An eyepiece bends the picture and a phone is never held square to it. So each point gets a
        turn, scale and shift of its own, fitted mostly to the shared cells near it.
        """
        if len(self.here) == 1:
            return np.asarray(points - self.here + self.there)
        return self._fitted(points, self._nearness(points))

    def _nearness(self, points: Points) -> NDArray[np.float64]:
        return np.asarray((np.abs(points[:, None] - self.here) + _SOFTENING) ** -4.0)

    def _fitted(self, points: Points, weights: NDArray[np.float64]) -> Points:
        weights = weights / weights.sum(axis=1, keepdims=True)
        here = self._mirrored(self.here)
        middle, its_place = weights @ here, weights @ self.there
        spread = weights @ np.abs(here) ** 2 - np.abs(middle) ** 2
        turns = (weights @ (here.conj() * self.there) - middle.conj() * its_place) / spread
        return np.asarray((self._mirrored(points) - middle) * turns + its_place)

    def _mirrored(self, points: Points) -> Points:
        return points.conj() if self.is_mirrored else points


@dataclass(frozen=True)
class Link:
    """An image shows cells that an earlier one showed."""

    earlier: int  # Its index.
    alignment: Alignment  # From the later image to the earlier.
    is_copy: bool  # The later shows no ground that the earlier lacks, and about the same cells.
