"""How many voters a task needs, when they are drawn at random from a population."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betaincinv, betaln, gammaln, ndtri

from fusion._arrays import Floats
from fusion._tails import Term, repeated_exceeds
from fusion.calibration import DEFAULT_CALIBRATION, Calibration
from fusion.error_rates import MAP_RULES, Voters, error_rate
from fusion.reliability import Crowd

__all__ = [
    "MAX_CROWD",
    "Plan",
    "Size",
    "break_even_noise",
    "calibrated_error",
    "expected_error",
    "fewest_voters",
    "plan",
    "population",
    "winner",
]

MAX_CROWD = 1000

_POPULATION = 1021
# Multiples of these, modulo the prime above, spread four coordinates evenly: powers of 76.
_LATTICE = np.array([1, 76, 671, 967])
# No sensible estimate is more extreme than this, however noisy.
_LEAST_ESTIMATE = 0.01
_MAX_NOISE = 0.5


@dataclass(frozen=True)
class Size:
    """The smallest crowd that meets the target, and its error.

    If no crowd up to `MAX_CROWD` does, `voters` is None and `error` is that of the largest.
    """

    voters: int | None
    error: float


@dataclass(frozen=True)
class Plan:
    """The first three assume independent voters; `calibrated` allows for their shared errors.

    `winner` is the better of NMAP and AMAP: the smaller crowd, then the smaller error.
    """

    map: Size
    nmap: Size
    amap: Size
    calibrated: Size
    winner: Literal["nmap", "amap"]


def population(crowd: Crowd, noise: float = 0.0) -> Voters:
    """Voters spread evenly over the crowd's beta distributions.

    Their estimated rates have normal errors of standard deviation `noise`. After n controls of a
    class, that is about √(rate · (1 − rate) / n).

    >>> voters = population(Crowd(0.85, 0.95, sensitivity_strength=10, specificity_strength=15))
    >>> round(float(voters.sensitivity.mean()), 2)
    0.85
    """
    if not 0 <= noise <= _MAX_NOISE:
        raise ValueError(f"noise must be between 0 and {_MAX_NOISE}")
    levels = (np.outer(_LATTICE, np.arange(_POPULATION)) % _POPULATION + 0.5) / _POPULATION
    means = np.array([[crowd.sensitivity], [crowd.specificity]])
    strengths = np.array([[crowd.sensitivity_strength], [crowd.specificity_strength]])
    true = betaincinv(means * strengths, (1 - means) * strengths, levels[:2])
    estimated = np.clip(
        true + noise * ndtri(levels[2:]),
        np.minimum(true, _LEAST_ESTIMATE),
        np.maximum(true, 1 - _LEAST_ESTIMATE),
    )
    return Voters.of(*true, *estimated)


def expected_error(voters: Voters, size: int, prior: float, rule: str = "map") -> float:
    """The mean error of independent crowds of `size`, drawn from `voters` with replacement.

    >>> voters = Voters.of(sensitivity=[0.9], specificity=[0.9])
    >>> [round(expected_error(voters, size, prior=0.5), 3) for size in (1, 3, 5)]
    [0.1, 0.028, 0.009]
    """
    _require_size(size)
    sides = voters.sides(rule, prior)
    if rule == "amap":
        return _counting_error(voters, size, prior, correlation=0.0)
    error = 0.0
    for side in sides:
        values, index = np.unique([side.if_right, side.if_wrong], return_inverse=True)
        chances = np.concatenate([side.chance_right, 1 - side.chance_right]) / len(voters)
        vote = Term(values, np.bincount(index.ravel(), chances).astype(np.float64))
        error += side.share * repeated_exceeds(vote, size, side.threshold)
    return error


def calibrated_error(
    voters: Voters, size: int, prior: float, calibration: Calibration = DEFAULT_CALIBRATION
) -> float:
    """The error of `size` average voters whose votes are as correlated as `calibration` found.

    It levels off, because some tasks fool nearly everybody. With no correlation it is AMAP's.

    >>> voters = Voters.of(sensitivity=[0.9], specificity=[0.9])
    >>> [round(calibrated_error(voters, size, prior=0.5), 3) for size in (1, 5, 25)]
    [0.1, 0.08, 0.073]
    """
    _require_size(size)
    if not 0 < prior < 1:
        raise ValueError("the prior must be above 0 and below 1")
    # The correlation at which a sum of `size` votes would be discounted just as the calibration
    # discounts it, slope included.
    discount = (1 + calibration.correlation * (size - 1)) / calibration.slope
    correlation = float(np.clip((discount - 1) / max(size - 1, 1), 0, 0.999))
    return _counting_error(voters, size, prior, correlation)


def plan(
    voters: Voters, prior: float, target: float, calibration: Calibration = DEFAULT_CALIBRATION
) -> Plan:
    """The smallest crowds, drawn at random from `voters`, that err on at most `target` of tasks.

    >>> plan(Voters.of(sensitivity=[0.9], specificity=[0.9]), prior=0.5, target=0.01).map.voters
    5
    """

    def under(rule: str) -> Size:
        return _smallest(lambda size: expected_error(voters, size, prior, rule), target, MAX_CROWD)

    exact, noisy, averaged = map(under, MAP_RULES)
    real = _smallest(
        lambda size: calibrated_error(voters, size, prior, calibration), target, MAX_CROWD
    )
    if noisy.voters == averaged.voters:
        return Plan(exact, noisy, averaged, real, winner(noisy.error, averaged.error))
    fewer = (noisy.voters or np.inf) < (averaged.voters or np.inf)
    return Plan(exact, noisy, averaged, real, "nmap" if fewer else "amap")


def winner(nmap_error: float, amap_error: float) -> Literal["nmap", "amap"]:
    """NMAP takes a draw, so that rounding does not decide between two rules that are the same.

    >>> winner(nmap_error=0.02, amap_error=0.01), winner(0.01, 0.01)
    ('amap', 'nmap')
    """
    return "nmap" if nmap_error * (1 - 1e-3) <= amap_error else "amap"


def fewest_voters(voters: Voters, prior: float, target: float) -> Size:
    """How many of these very voters MAP needs, taking the best first and each only once.

    >>> voters = Voters.of(sensitivity=[0.6, 0.9, 0.9, 0.9], specificity=[0.6, 0.9, 0.9, 0.9])
    >>> fewest_voters(voters, prior=0.5, target=0.03).voters
    3
    """
    sensitivity, specificity = voters.sensitivity, voters.specificity
    # The Bhattacharyya coefficient: the factor by which a voter shrinks the bound on the error.
    overlap = np.sqrt(sensitivity * (1 - specificity)) + np.sqrt((1 - sensitivity) * specificity)
    best = np.lexsort((sensitivity, overlap))

    def error(size: int) -> float:
        return error_rate(
            Voters.of(sensitivity[best[:size]], specificity[best[:size]]), prior
        ).error

    return _smallest(error, target, min(len(voters), MAX_CROWD))


def break_even_noise(crowd: Crowd, size: int, prior: float) -> float | None:
    """The `noise`, to 0.002, from which AMAP beats NMAP; None if it never does.

    >>> round(break_even_noise(Crowd(0.85, 0.95, 10, 15), size=5, prior=0.2), 1)
    0.1
    """
    averaged = expected_error(population(crowd), size, prior, "amap")
    noises = np.arange(0, _MAX_NOISE, 0.002).tolist()
    index = bisect_left(
        noises,
        True,
        key=lambda noise: expected_error(population(crowd, noise), size, prior, "nmap") > averaged,
    )
    return round(float(noises[index]), 3) if index < len(noises) else None


def _require_size(size: int) -> None:
    if not 1 <= size <= MAX_CROWD:
        raise ValueError(f"a crowd must have between 1 and {MAX_CROWD:,} voters")


def _smallest(error: Callable[[int], float], target: float, largest: int) -> Size:
    """Doubling, then bisection: a larger crowd is taken never to be worse."""
    if not 0 < target < 1:
        raise ValueError("the target must be above 0 and below 1")

    def is_met(size: int) -> bool:
        return error(size) <= target * (1 + 1e-9)

    low, high = 1, 1
    while not is_met(high):
        if high == largest:
            return Size(None, error(largest))
        low, high = high + 1, min(2 * high, largest)
    size = low + bisect_left(range(low, high), True, key=is_met)
    return Size(size, error(size))


def _counting_error(voters: Voters, size: int, prior: float, correlation: float) -> float:
    """The error of the best decision from the number of positive votes alone."""
    if_positive = _count_chances(size, float(voters.sensitivity.mean()), correlation)
    if_negative = _count_chances(size, 1 - float(voters.specificity.mean()), correlation)
    return float(np.minimum(prior * if_positive, (1 - prior) * if_negative).sum())


def _count_chances(size: int, rate: float, correlation: float) -> Floats:
    """The beta-binomial distribution, which is binomial without correlation."""
    rate = min(max(rate, 1e-12), 1 - 1e-12)
    yes = np.arange(size + 1)
    no = size - yes
    ways = gammaln(size + 1) - gammaln(yes + 1) - gammaln(no + 1)
    if correlation < 1e-6:
        return np.asarray(np.exp(ways + yes * np.log(rate) + no * np.log1p(-rate)))
    alpha, beta = rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1)
    return np.asarray(np.exp(ways + betaln(yes + alpha, no + beta) - betaln(alpha, beta)))
