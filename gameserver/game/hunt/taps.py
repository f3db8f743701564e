"""What taps mean, and what they are worth. Places are in a patch's pixels. No database."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Tap = tuple[int, int]
Marks = list[tuple[int, int]]
"""Each candidate's label, and 1 if it was answered rightly, -1 if wrongly, or 0."""

REACH = 30
"""Half a fingertip on the narrowest screen, and one and a half of a candidate's radius."""

MOST_TAPS = 80
MOST_FINDS = 2  # Candidates cover 99% of parasites, so more than this on a patch are stray taps.
_FORGIVEN = 1  # A library's marks miss some parasites.
_FEWEST_IN_A_SPRAY = 3


class Target(NamedTuple):
    """A candidate that a patch shows."""

    cell: int  # 0 if nothing is asked of it. It still takes the taps that are meant for it.
    x: int
    y: int
    label: int | None = None  # On a library's patch.


def aim(taps: Sequence[Tap], targets: Sequence[Target]) -> list[Target | None]:
    """The target that each tap means: the nearest within reach that no nearer tap has taken.

    A known parasite goes first, since a large one has several candidates and its mark only one.

    >>> near, far = Target(1, 100, 100), Target(2, 125, 100)
    >>> [each and each.cell for each in aim([(110, 100), (102, 100), (300, 9)], [near, far])]
    [2, 1, None]
    """
    pairs = sorted(
        (not target.label, distance, place, index)
        for place, tap in enumerate(taps)
        for index, target in enumerate(targets)
        if (distance := _distance(tap, target)) <= REACH
    )
    meant: dict[int, int] = {}
    for *_, place, index in pairs:
        if place not in meant and index not in meant.values():
            meant[place] = index
    return [targets[meant[place]] if place in meant else None for place in range(len(taps))]


def strays(taps: Sequence[Tap], targets: Sequence[Target]) -> list[Tap]:
    """The taps with no candidate within reach."""
    return [tap for tap in taps if all(_distance(tap, each) > REACH for each in targets)]


def accused(taps: Sequence[Tap], targets: Sequence[Target]) -> set[int]:
    """The cells that get a yes.

    On a library's patch a stray tap is charged to the nearest harmless candidate that has none yet.
    Otherwise tapping bare ground would cost nothing.
    """
    cells = {target.cell for target in aim(taps, targets) if target}
    for tap in strays(taps, targets):
        free = [each for each in targets if each.label is False and each.cell not in {0, *cells}]
        if free:
            cells.add(min((_distance(tap, each), each.cell) for each in free)[1])
    return cells - {0}


def is_spray(marks: Marks) -> bool:
    """Whether most of the harmless candidates were tapped."""
    false_alarms = marks.count((False, -1))
    return false_alarms >= _FEWEST_IN_A_SPRAY and false_alarms > marks.count((False, 1))


def false_alarms(marks: Marks) -> int:
    """Those that cost points."""
    return max(marks.count((False, -1)) - _FORGIVEN, 0)


def balanced(marks: Marks) -> Marks:
    """The parasites' marks, and as many of the others', false alarms first.

    Harmless candidates far outnumber parasites, so counting them all would pay for tapping nothing.
    These add up to twice the parasites found less twice the false alarms.

    >>> sum(mark for _, mark in balanced([(True, 1), (True, -1)] + [(False, 1)] * 30))
    2
    """
    parasites = [each for each in marks if each[0]]
    if not any(mark for _, mark in marks):
        return parasites + [(False, 0)] * len(parasites)
    wrong = len(parasites) if is_spray(marks) else min(false_alarms(marks), len(parasites))
    return parasites + [(False, -1)] * wrong + [(False, 1)] * (len(parasites) - wrong)


def _distance(tap: Tap, target: Target) -> float:
    return math.dist(tap, (target.x, target.y))
