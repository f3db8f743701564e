"""How often a simulation's cells were called rightly."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Scores:
    """Fractions, or None where there is nothing to divide by."""

    cells: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    ppv: float | None
    npv: float | None
    votes_per_cell: float | None


def score(truth_and_calls: Iterable[tuple[bool, bool]], votes: int) -> Scores:
    counts = Counter(truth_and_calls)
    hits, misses = counts[True, True], counts[True, False]
    passes, alarms = counts[False, False], counts[False, True]
    cells = counts.total()
    return Scores(
        cells=cells,
        accuracy=_share(hits + passes, cells),
        sensitivity=_share(hits, hits + misses),
        specificity=_share(passes, passes + alarms),
        ppv=_share(hits, hits + alarms),
        npv=_share(passes, passes + misses),
        votes_per_cell=_share(votes, cells),
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
