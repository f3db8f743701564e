"""A simulated crowd that errs on the same tasks, as people do. It is no evidence about people.

Each task has one apparent signal, shared by all who see it. A voter answers 1 when
gain · signal + bias + normal(0, 1) > 0. The constants are fixed, so that figures stay comparable.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from fusion._arrays import Bools, Floats, Ints, binary, require_columns

__all__ = ["STRATEGIES", "Strategy", "Voter", "draw_class_signals", "draw_signals", "draw_voters"]

Strategy = Literal["honest", "all_negative", "all_positive", "guess"]
STRATEGIES: tuple[Strategy, ...] = ("honest", "all_negative", "all_positive", "guess")

_SIGNAL = 2.4
_OBVIOUS_SIGNAL = 5.0
_SIGNAL_DEVIATION = 1.1
_GAIN_RANGE = (0.7, 1.5)
_BIAS_MEAN, _BIAS_DEVIATION = -0.55, 0.35
_MACHINE_RANK_CORRELATION = 0.7


@dataclass(frozen=True)
class Voter:
    """`sensitivity` and `specificity` are the true rates when honest, on ordinary tasks."""

    gain: float
    bias: float

    @property
    def sensitivity(self) -> float:
        return float(ndtr((self.gain * _SIGNAL + self.bias) / self._spread))

    @property
    def specificity(self) -> float:
        return float(ndtr((self.gain * _SIGNAL - self.bias) / self._spread))

    @property
    def _spread(self) -> float:
        return float(np.hypot(self.gain * _SIGNAL_DEVIATION, 1))

    def answer(
        self, signals: ArrayLike, rng: np.random.Generator, strategy: Strategy = "honest"
    ) -> Bools:
        """One answer for each signal. Every strategy but "honest" ignores the signals."""
        seen = np.asarray(signals, dtype=np.float64)
        if strategy not in STRATEGIES:
            raise ValueError(f"strategy must be one of {', '.join(STRATEGIES)}")
        if strategy == "honest":
            return self.gain * seen + self.bias + rng.standard_normal(seen.shape) > 0
        if strategy == "guess":
            return rng.random(seen.shape) < 0.5
        return np.full(seen.shape, strategy == "all_positive")

    def choose(self, signals: ArrayLike, rng: np.random.Generator) -> Ints:
        """For each row of `draw_class_signals`, the class that looks strongest. It has no bias."""
        seen = np.asarray(signals, dtype=np.float64)
        chosen: Ints = (self.gain * seen + rng.standard_normal(seen.shape) / np.sqrt(2)).argmax(-1)
        return chosen


def draw_voters(count: int, rng: np.random.Generator) -> list[Voter]:
    """Voters of varied skill, who lean toward answering 0.

    >>> voters = draw_voters(3, np.random.default_rng(0))
    >>> [round(voter.sensitivity, 2) for voter in voters]
    [0.92, 0.83, 0.94]
    """
    return [
        Voter(float(rng.uniform(*_GAIN_RANGE)), float(rng.normal(_BIAS_MEAN, _BIAS_DEVIATION)))
        for _ in range(count)
    ]


def draw_signals(
    truth: ArrayLike,
    rng: np.random.Generator,
    *,
    obvious: bool = False,
    machine: ArrayLike | None = None,
) -> Floats:
    """Each task's signal. `obvious` tasks are the kind used for teaching.

    Given `machine` scores (NaN where absent), signals have a rank correlation of 0.7 with them
    within each class, so that voters and machine find the same tasks hard.

    >>> (draw_signals([1, 0, 1], np.random.default_rng(0), obvious=True) > 0).tolist()
    [True, False, True]
    """
    positive = binary(truth, "truth")
    noise = rng.standard_normal(positive.shape)
    if machine is not None:
        scores = np.asarray(machine, dtype=np.float64)
        require_columns(truth=positive, machine=scores)
        # The correlation of two normals that has the wanted rank correlation.
        shared = 2 * np.sin(np.pi * _MACHINE_RANK_CORRELATION / 6)
        for label in (False, True):
            members = rng.permutation(np.flatnonzero((positive == label) & ~np.isnan(scores)))
            ranked = members[np.argsort(scores[members], kind="stable")]
            quantiles = ndtri((np.arange(len(ranked)) + 0.5) / len(ranked))
            noise[ranked] = shared * quantiles + np.sqrt(1 - shared**2) * noise[ranked]
    mean = _OBVIOUS_SIGNAL if obvious else _SIGNAL
    return np.where(positive, mean, -mean) + _SIGNAL_DEVIATION * noise


def draw_class_signals(truth: ArrayLike, classes: int, rng: np.random.Generator) -> Floats:
    """Shape (tasks, classes). The true class leads each other one by a signal of `draw_signals`.

    >>> draw_class_signals([2, 0], 3, np.random.default_rng(0)).argmax(1).tolist()
    [2, 0]
    """
    is_true = np.eye(classes)[np.asarray(truth, dtype=np.intp)]
    noise = _SIGNAL_DEVIATION / np.sqrt(2) * rng.standard_normal(is_true.shape)
    signals: Floats = _SIGNAL * is_true + noise
    return signals
