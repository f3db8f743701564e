"""Rating voters against tasks, by Glicko (Glickman 1999, Applied Statistics 48: 377).

An answer is a game between a voter and a task, which the voter wins by being right. A voter who is
rated 400 points above a task gets it right about ten times in eleven. Ratings are for choosing what
to practise on. They play no part in fusion.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fusion._arrays import Ints

__all__ = ["NEWCOMER", "Rating", "after_rest", "chance", "suited", "updated"]

_Q = math.log(10) / 400
_LEAST_DEVIATION = 30.0  # So that a rating can follow someone who learns.
_MOST_DEVIATION = 350.0
_DAYS_TO_FORGET = 1000  # Of rest, after which nothing is known of a voter.
_EASIER = 150  # Tasks this far below a voter are got right 70% of the time.
_VARIETY = 100  # The deviation of the luck that keeps the same few tasks from always being chosen.


class Rating(NamedTuple):
    """The true rating lies within two deviations of `value`, 95 times in 100."""

    value: float
    deviation: float


NEWCOMER = Rating(1500.0, _MOST_DEVIATION)


def _reach(deviation: float) -> float:
    return 1 / math.sqrt(1 + 3 * (_Q * deviation / math.pi) ** 2)


def chance(own: Rating, other: Rating) -> float:
    """Of winning against `other`.

    >>> round(chance(Rating(1900, 50), Rating(1500, 0)), 2)
    0.91
    """
    return 1 / (1 + 10 ** (-_reach(other.deviation) * (own.value - other.value) / 400))


def updated(own: Rating, games: Sequence[tuple[Rating, bool]]) -> Rating:
    """After some games, each given as the other's rating before it and whether it was won.

    This is Glickman's own worked example:

    >>> games = [(Rating(1400, 30), True), (Rating(1550, 100), False), (Rating(1700, 300), False)]
    >>> [round(each) for each in updated(Rating(1500, 200), games)]
    [1464, 151]
    """
    precision, surprise = own.deviation**-2, 0.0
    for other, won in games:
        expected, reach = chance(own, other), _reach(other.deviation)
        precision += (_Q * reach) ** 2 * expected * (1 - expected)
        surprise += reach * (won - expected)
    return Rating(own.value + _Q * surprise / precision, max(precision**-0.5, _LEAST_DEVIATION))


def after_rest(own: Rating, days: float) -> Rating:
    """As sure as it still is after so long without a game.

    >>> round(after_rest(Rating(1700, 50), days=30).deviation)
    79
    """
    variance = own.deviation**2 + _MOST_DEVIATION**2 * max(days, 0) / _DAYS_TO_FORGET
    return Rating(own.value, min(math.sqrt(variance), _MOST_DEVIATION))


def suited(voter: Rating, tasks: ArrayLike, rng: np.random.Generator) -> Ints:
    """The places of these tasks' rating values, those that suit the voter best first.

    >>> suited(NEWCOMER, [400, 1350, 2900], np.random.default_rng(0)).tolist()
    [1, 0, 2]
    """
    values = np.asarray(tasks, np.float64)
    return np.argsort(
        np.abs(values - voter.value + _EASIER + rng.normal(0, _VARIETY, values.shape))
    )
