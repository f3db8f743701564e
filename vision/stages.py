"""A parasite's stage, from the features of its tile. Proposing one needs NumPy alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vision.extraction import FoundCell

_Floats = NDArray[np.floating]

NAMES = ("ring", "trophozoite", "schizont", "gametocyte")
"""A stage's number is its place here."""

GAMETOCYTE = NAMES.index("gametocyte")

EXAMPLES_NEEDED = 5
"""Of each of two stages. With fewer, a proposal would be a guess."""

# A weight's prior variance. `benchmarks.machine.stages` shows how little depends on it.
VARIANCE = 0.03
_FARTHEST = 4  # Deviations. A speck of dirt can put one feature far outside the examples' range.


@dataclass(frozen=True)
class StageMark:
    """A parasite of known stage, by a point on its red cell in pixels of the upright image."""

    x: float
    y: float
    stage: int


@dataclass(frozen=True)
class Stager:
    """A logistic regression. Call it with rows of features, for the likeliest stage of each."""

    stages: NDArray[np.intp]  # Those that it has seen.
    middle: _Floats
    spread: _Floats
    weights: _Floats  # (stages, features + 1), with the intercept last.

    def __call__(self, features: _Floats) -> list[int]:
        rows = _standard(features, self.middle, self.spread)
        odds = rows @ self.weights[:, :-1].T + self.weights[:, -1]
        return [int(stage) for stage in self.stages[odds.argmax(axis=1)]]


def can_learn(stages: Sequence[int]) -> bool:
    """Whether examples of these stages are enough.

    >>> can_learn([0] * 50 + [3] * 4), can_learn([0] * 5 + [3] * 5)
    (False, True)
    """
    return sum(stages.count(stage) >= EXAMPLES_NEEDED for stage in set(stages)) >= 2


def learn(examples: _Floats, stages: Sequence[int], variance: float = VARIANCE) -> Stager:
    """Fit to rows of `features.describe`. A stage with no example is never proposed.

    >>> stager = learn(np.array([[0, 1], [0, 2], [5, 1], [5, 2]], np.float32), [0, 0, 3, 3])
    >>> stager(np.array([[4, 1], [1, 2]], np.float32))
    [3, 0]
    """
    from sklearn.linear_model import LogisticRegression

    middle, spread = examples.mean(axis=0), examples.std(axis=0) + 1e-6
    model = LogisticRegression(C=variance, max_iter=1000)
    model.fit(_standard(examples, middle, spread), stages)
    weights = np.column_stack([model.coef_, model.intercept_])
    if len(weights) == 1:  # With two stages, it gives only the second one's odds.
        weights = np.vstack([np.zeros_like(weights), weights])
    return Stager(model.classes_, middle, spread, weights)


def _standard(rows: _Floats, middle: _Floats, spread: _Floats) -> _Floats:
    return np.asarray(((rows - middle) / spread).clip(-_FARTHEST, _FARTHEST))


def cell_under(mark: StageMark, cells: Sequence[FoundCell]) -> int | None:
    """The index of the cell that a mark lies on, or None if the cutter found none there.

    >>> cells = [FoundCell(x, 50, radius=20, tile=b"", stain=0.5) for x in (50, 85)]
    >>> [cell_under(StageMark(x, 50, stage=0), cells) for x in (69, 140)]
    [1, None]
    """
    radii = [math.hypot(cell.x - mark.x, cell.y - mark.y) / cell.radius for cell in cells]
    return radii.index(min(radii)) if radii and min(radii) <= 1 else None
