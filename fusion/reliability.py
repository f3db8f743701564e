"""A voter's sensitivity and specificity, from their answers on controls."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from fusion import _attention, _counts
from fusion._arrays import Floats, binary, require_columns, sum_by
from fusion._counts import Crowd

__all__ = [
    "DEFAULT_CROWD",
    "MEMORY",
    "Crowd",
    "Rates",
    "Tally",
    "fit_crowd",
    "has_collapsed",
    "rates",
    "tally",
]

MEMORY = 400
"""How many of a voter's latest control answers `tally` uses."""

DEFAULT_CROWD = Crowd(0.85, 0.95, 10.0, 15.0)
"""A little below the simulated crowd's means, and weak, so that real answers soon replace it."""


@dataclass(frozen=True)
class Tally:
    """One voter's record. Counts are fractional because old answers fade. `Tally()` is a newcomer.

    `inattention` is the probability that the voter's latest answers ignore or oppose the truth.
    """

    true_positives: float = 0.0
    false_negatives: float = 0.0
    true_negatives: float = 0.0
    false_positives: float = 0.0
    inattention: float = 0.0

    @property
    def counts(self) -> Floats:
        """TP, FN, TN, FP."""
        return np.array(
            [self.true_positives, self.false_negatives, self.true_negatives, self.false_positives],
            dtype=np.float64,
        )


@dataclass(frozen=True)
class Rates:
    """Posterior means with 95% intervals. A voter who is not `informative` carries no weight."""

    sensitivity: float
    sensitivity_low: float
    sensitivity_high: float
    specificity: float
    specificity_low: float
    specificity_high: float
    informative: bool


def tally(truth: ArrayLike, answers: ArrayLike) -> Tally:
    """Sum up one voter's control answers, given oldest first as two sequences of 0 and 1.

    >>> record = tally(truth=[1, 1, 0, 0], answers=[1, 0, 0, 0])
    >>> round(record.false_negatives), round(record.true_negatives)
    (1, 2)
    """
    require_columns(truth=truth, answers=answers)
    actual, said = binary(truth, "truth")[-MEMORY:], binary(answers, "answers")[-MEMORY:]
    weights = _counts.recency(np.arange(len(said))[::-1])
    tp, fn, tn, fp = sum_by(_counts.outcomes(actual, said), weights, 4).tolist()
    return Tally(tp, fn, tn, fp, _attention.inattention(actual, said))


def fit_crowd(tallies: Iterable[Tally]) -> Crowd:
    """The prior that best explains the informative voters; `DEFAULT_CROWD` if there are none.

    >>> tallies = [Tally(70, 30, 95, 5)] * 50
    >>> round(fit_crowd(tallies).sensitivity, 1)
    0.7
    """
    voters = list(tallies)
    counts = np.array([voter.counts for voter in voters]).reshape(-1, 4).T
    informative = _counts.is_informative(counts, np.array([voter.inattention for voter in voters]))
    return _counts.fit_prior(counts[:, informative], DEFAULT_CROWD)


def rates(tally: Tally, crowd: Crowd = DEFAULT_CROWD) -> Rates:
    """A voter's rates: the crowd's at first, then more and more their own.

    >>> round(rates(Tally()).sensitivity, 2)
    0.85
    >>> round(rates(Tally(60, 40, 95, 5)).sensitivity, 2)
    0.62
    """
    tp, fn, tn, fp = map(float, _counts.with_prior(tally.counts, crowd))
    return Rates(
        *_mean_and_interval(tp, fn),
        *_mean_and_interval(tn, fp),
        informative=bool(_counts.is_informative(tally.counts, tally.inattention)),
    )


def has_collapsed(before: Tally, after: Tally) -> bool:
    """Whether a voter has just lost their weight, so that the tasks they settled should reopen.

    >>> truth = [1, 0] * 30
    >>> careful = tally(truth, answers=truth)
    >>> has_collapsed(careful, tally(truth * 2, answers=truth + [0] * 60))
    True
    """
    was = _counts.is_informative(before.counts, before.inattention)
    return bool(was and not _counts.is_informative(after.counts, after.inattention))


def _mean_and_interval(right: float, wrong: float) -> tuple[float, float, float]:
    low, high = betaincinv(right, wrong, [0.025, 0.975])
    return right / (right + wrong), float(low), float(high)
