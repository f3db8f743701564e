"""Which cells the machine may call healthy with nobody looking. Needs NumPy alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The threshold is never above the second lowest of n parasites' scores. A share over m of new
# parasites score below that only (1 − m)ⁿ + n·m·(1 − m)ⁿ⁻¹ of the time. So with 95% confidence it
# misses under 8% from 59 parasites on, and under 5% from 93 on.
PARASITES_NEEDED = 59

# A lone parasite that scores far below all others is often a slip of the reviewer's, or lies
# outside its tile. It may hold the threshold no more than this below the next lowest.
_OUTLIER_PULL = 1.0
# With hundreds of parasites, the lowest hundredth are passed over: a few will be wrong reviews.
_MISS_RATE = 0.01
# However plain a clinic's parasites are, a cleared cell must look more healthy than infected.
_HIGHEST_THRESHOLD = 0.0
# Only a few cleared cells in a hundred are audited, so a miss that is found stands for dozens.
_BACK_OFF = 1.0
_MISSES_TO_SUSPEND = 2

_PAPER_CONFIDENCE = 0.3


@dataclass(frozen=True)
class Threshold:
    value: float | None  # clear a cell whose evidence is below this; None clears nothing
    recent_misses: int


def threshold(
    parasite_scores: Sequence[float | None], missed: Sequence[bool], needed: int = PARASITES_NEEDED
) -> Threshold:
    """The threshold that a laboratory's confirmed parasites support.

    Give their held-out scores (None if unscored) in the order confirmed, and which had been
    cleared. A miss is recent while it is among the last 59. One lowers the threshold; two
    suspend it.

    >>> threshold([2.0] * 58, missed=[False] * 58).value is None  # One parasite too few.
    True
    >>> threshold([2.0] * 59, missed=[False] * 59).value is None
    False
    """
    recent = list(zip(parasite_scores, missed, strict=True))[-PARASITES_NEEDED:]
    misses = [score for score, was_missed in recent if was_missed]
    scores = sorted(score for score in parasite_scores if score is not None)
    if len(scores) < needed or len(misses) >= _MISSES_TO_SUSPEND:
        return Threshold(None, len(misses))
    rank = max(1, int(_MISS_RATE * (len(scores) + 1)))
    second = scores[min(1, len(scores) - 1)]
    limits = [max(scores[rank - 1], second - _OUTLIER_PULL), _HIGHEST_THRESHOLD, *misses]
    lowest = min(limit for limit in limits if limit is not None)
    return Threshold(lowest - _BACK_OFF * len(misses), len(misses))


def unsure_by_paper(evidence: ArrayLike) -> NDArray[np.bool_]:
    """The 2012 paper's rule: people read the cells under 30% of the batch's top confidence.

    The others take the machine's verdict, either way. A cell with no score (NaN) goes to people.

    >>> unsure_by_paper([-6.0, 0.5, 5.0, np.nan]).tolist()
    [False, True, False, True]
    """
    confidence = np.abs(np.nan_to_num(np.asarray(evidence, np.float64)))
    unsure: NDArray[np.bool_] = confidence < _PAPER_CONFIDENCE * confidence.max(initial=0)
    return unsure | np.equal(confidence, 0)
