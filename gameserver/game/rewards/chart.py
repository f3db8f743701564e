"""The profile's chart. Places are percentages of the plot, so that its text never scales."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gameserver.game.rewards.profile import Stretch

# Any closer, and one slip in a stretch would look like a collapse.
_HIGHEST_FLOOR = 0.6
_TICKS = 4


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[str, str]]
    """As text, because a template would write a French decimal comma into the SVG."""


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    ticks: list[tuple[float, str]]
    """Each rate on the axis, and its height."""


def chart_of(history: Sequence[Stretch]) -> Chart | None:
    """None until there are two stretches to join."""
    if len(history) < 2:
        return None
    series = {
        "sensitivity": [stretch.sensitivity for stretch in history],
        "specificity": [stretch.specificity for stretch in history],
    }
    lowest = min((rate for row in series.values() for rate in row if rate is not None), default=1)
    floor = min(math.floor(5 * lowest) / 5, _HIGHEST_FLOOR)

    def height(rate: float) -> str:
        return f"{100 * (1 - rate) / (1 - floor):.1f}"

    def points(rates: Sequence[float | None]) -> list[tuple[str, str]]:
        return [
            (f"{100 * place / (len(rates) - 1):.1f}", height(rate))
            for place, rate in enumerate(rates)
            if rate is not None
        ]

    ticks = [1 - (1 - floor) * step / _TICKS for step in range(_TICKS + 1)]
    return Chart(
        [Line(name, points(rates)) for name, rates in series.items()],
        [(rate, height(rate)) for rate in ticks],
    )
