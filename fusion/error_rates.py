"""How often a given crowd errs if its voters are independent, after Cabrera-Bean et al.

Each rule adds up log-likelihood ratios and differs only in the rates that it assumes: MAP the
true ones, NMAP estimates of them, and AMAP their means. Ties count as half an error.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from fusion._arrays import Floats, probabilities, require_columns
from fusion._tails import Term, exceeds
from fusion._weights import log_ratios

__all__ = [
    "MAP_RULES",
    "MAX_VOTERS",
    "ErrorRate",
    "Voters",
    "error_rate",
    "monte_carlo_error",
]

MAP_RULES = ("map", "nmap", "amap")
MAX_VOTERS = 10_000

# A rate of exactly 0 or 1 would give one vote infinite weight, and two such votes no sum at all.
_LEAST_RATE = 1e-12
_DRAWS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Voters:
    """True and estimated rates, one entry for each voter. Make one with `Voters.of`."""

    sensitivity: Floats
    specificity: Floats
    estimated_sensitivity: Floats
    estimated_specificity: Floats

    @classmethod
    def of(
        cls,
        sensitivity: ArrayLike,
        specificity: ArrayLike,
        estimated_sensitivity: ArrayLike | None = None,
        estimated_specificity: ArrayLike | None = None,
    ) -> "Voters":
        """Estimates that are not given are taken to be exact, so that NMAP equals MAP."""
        columns = {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "estimated_sensitivity": _given(estimated_sensitivity, sensitivity),
            "estimated_specificity": _given(estimated_specificity, specificity),
        }
        require_columns(**columns)
        if not 1 <= np.size(sensitivity) <= MAX_VOTERS:
            raise ValueError(f"there must be between 1 and {MAX_VOTERS:,} voters")
        return cls(*(probabilities(column, name) for name, column in columns.items()))

    def __len__(self) -> int:
        return len(self.sensitivity)

    def _weights(self, rule: str) -> tuple[Floats, Floats]:
        """What `rule` adds for each voter's positive and negative vote."""
        if rule not in MAP_RULES:
            raise ValueError(f"unknown rule {rule!r}: choose one of {', '.join(MAP_RULES)}")
        assumed = np.array([self.sensitivity, self.specificity])
        if rule == "nmap":
            assumed = np.array([self.estimated_sensitivity, self.estimated_specificity])
        if rule == "amap":
            assumed[:] = assumed.mean(1, keepdims=True)
        return log_ratios(*np.clip(assumed, _LEAST_RATE, 1 - _LEAST_RATE))

    def sides(self, rule: str, prior: float) -> tuple["Side", "Side"]:
        if not 0 < prior < 1:
            raise ValueError("the prior must be above 0 and below 1")
        positive, negative = self._weights(rule)
        odds = float(logit(prior))
        return (
            Side(prior, self.sensitivity, -positive, -negative, odds),
            Side(1 - prior, self.specificity, negative, positive, -odds),
        )


@dataclass(frozen=True)
class ErrorRate:
    """The expected error rate, its Hoeffding bound, and the fused crowd's own two rates."""

    error: float
    bound: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True)
class Side:
    """Tasks of one class. The crowd errs when its votes' scores add up to over `threshold`."""

    share: float
    chance_right: Floats
    if_right: Floats
    if_wrong: Floats
    threshold: float

    def error(self) -> float:
        # Voters of equal weight form one term, the number of them who are wrong. That keeps AMAP
        # and crowds of a few types exact at any size, ties included.
        gaps = self.if_wrong - self.if_right
        _, first, group = np.unique(gaps.round(12), return_index=True, return_inverse=True)
        wrong = [np.ones(1)] * len(first)
        for index, right in zip(group.tolist(), self.chance_right.tolist(), strict=True):
            wrong[index] = np.convolve(wrong[index], [right, 1 - right])
        terms = [
            Term(gap * np.arange(len(chances)), chances)
            for gap, chances in zip(gaps[first], wrong, strict=True)
        ]
        return min(exceeds(terms, self.threshold - self.if_right.sum()), 1.0)

    def bound(self) -> float:
        """Hoeffding's, with the dispersion of the assumed rates; 1 where it does not apply."""
        mean = self.chance_right @ self.if_right + (1 - self.chance_right) @ self.if_wrong
        margin, dispersion = self.threshold - mean, ((self.if_wrong - self.if_right) ** 2).sum()
        if margin <= 1e-9:
            return 1.0
        return float(np.exp(-2 * margin**2 / dispersion)) if dispersion else 0.0


def error_rate(voters: Voters, prior: float, rule: str = "map") -> ErrorRate:
    """When every voter votes once, and `prior` of the tasks are positive.

    Exact up to 32 voters and for AMAP; otherwise within 1% of the value, however small.

    >>> three = Voters.of(sensitivity=[0.9] * 3, specificity=[0.9] * 3)
    >>> round(error_rate(three, prior=0.5).error, 3)
    0.028
    """
    positives, negatives = voters.sides(rule, prior)
    missed, false_alarms = positives.error(), negatives.error()
    return ErrorRate(
        error=prior * missed + (1 - prior) * false_alarms,
        bound=prior * positives.bound() + (1 - prior) * negatives.bound(),
        sensitivity=1 - missed,
        specificity=1 - false_alarms,
    )


def monte_carlo_error(
    voters: Voters, prior: float, rule: str = "map", *, tasks: int = 100_000, seed: int = 0
) -> tuple[float, float]:
    """The error on `tasks` simulated tasks of each class, and its standard error.

    >>> three = Voters.of(sensitivity=[0.9] * 3, specificity=[0.9] * 3)
    >>> error, standard_error = monte_carlo_error(three, prior=0.5)
    >>> bool(abs(error - 0.028) < 3 * standard_error)
    True
    """
    if tasks < 1:
        raise ValueError("tasks must be at least 1")
    rng = np.random.default_rng(seed)
    at_once = _DRAWS_AT_ONCE // len(voters)
    error = variance = 0.0
    for side in voters.sides(rule, prior):
        wrong = 0.0
        for first in range(0, tasks, at_once):
            right = rng.random((min(at_once, tasks - first), len(voters))) < side.chance_right
            excess = np.where(right, side.if_right, side.if_wrong).sum(1) - side.threshold
            wrong += np.heaviside(excess.round(9), 0.5).sum() / tasks
        error += side.share * wrong
        variance += side.share**2 * wrong * max(1 - wrong, 0) / tasks
    return float(error), float(np.sqrt(variance))


def _given(estimate: ArrayLike | None, exact: ArrayLike) -> ArrayLike:
    return exact if estimate is None else estimate
