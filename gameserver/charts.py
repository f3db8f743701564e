"""Charts, as the marks that `parts/chart.html` draws.

Positions are percentages of the plot, so a chart fills any width and its text keeps its size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from django.utils.translation import gettext as _

Shape = Literal["circle", "diamond", "cross", "square", "triangle", "ring", "?", "none"]
Interval = tuple[float, float]


class Line(NamedTuple):
    x1: str
    y1: str
    x2: str
    y2: str


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last, with a margin, given as a share of its length."""

    title: str
    ticks: Sequence[tuple[float, str]]
    is_log: bool = False
    margin: float = 0.0

    def share(self, value: float) -> float:
        """How far along a value lies. One beyond the ticks is drawn at the end."""
        low, high = self.ticks[0][0], self.ticks[-1][0]
        if low == high:
            return 0.5
        value = min(max(value, low), high)
        if self.is_log:
            value, low, high = math.log(value), math.log(low), math.log(high)
        return self.margin + (1 - 2 * self.margin) * (value - low) / (high - low)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    title: str = ""
    x_interval: Interval | None = None
    y_interval: Interval | None = None
    link: str = ""


@dataclass(frozen=True)
class Series:
    """Shape tells series apart; the tone, a CSS class, only repeats it.

    One without a name is left out of the legend.
    """

    name: str
    points: Sequence[Point]
    shape: Shape = "circle"
    tone: str = "info"
    is_joined: bool = False


@dataclass(frozen=True)
class Chart:
    description: str
    x: Axis
    y: Axis
    series: Sequence[Series]

    def x_ticks(self) -> list[tuple[str, str, str]]:
        """Each with its label's anchor. An axis named only at its ends has room for long labels."""
        ticks = self.x.ticks
        anchors = ["start", "end"] if len(ticks) == 2 else ["middle"] * len(ticks)
        return [(self._across(x), label, at) for (x, label), at in zip(ticks, anchors, strict=True)]

    def y_ticks(self) -> list[tuple[str, str]]:
        return [(self._down(value), label) for value, label in self.y.ticks]

    def layers(self) -> list[dict[str, object]]:
        return [self._layer(series) for series in self.series if series.points]

    def _layer(self, series: Series) -> dict[str, object]:
        points = series.points
        neighbours = pairwise(points) if series.is_joined else ()
        return {
            "series": series,
            "joins": [self._line(a.x, a.y, b.x, b.y) for a, b in neighbours],
            "marks": [(self._across(p.x), self._down(p.y), p, self._whiskers(p)) for p in points],
        }

    def _whiskers(self, point: Point) -> list[Line]:
        lines = []
        if across := point.x_interval:
            lines.append(self._line(across[0], point.y, across[1], point.y))
        if down := point.y_interval:
            lines.append(self._line(point.x, down[0], point.x, down[1]))
        return lines

    def _line(self, x1: float, y1: float, x2: float, y2: float) -> Line:
        return Line(self._across(x1), self._down(y1), self._across(x2), self._down(y2))

    def _across(self, value: float) -> str:
        return f"{self.x.share(value):.2%}"

    def _down(self, value: float) -> str:
        return f"{1 - self.y.share(value):.2%}"


def percent_axis(title: str, low: float = 0.0, high: float = 1.0) -> Axis:
    """The shortest axis of at most five round steps that takes in `low` and `high`."""
    for step in (1, 2, 5, 10, 20):
        first, last = math.floor(100 * low / step), math.ceil(100 * high / step)
        if last - first <= 5:
            break
    if first == last:
        first, last = (first - 1, last) if first else (0, 1)
    percents = range(first * step, last * step + 1, step)
    return Axis(title, [(each / 100, _("%(number)d%%") % {"number": each}) for each in percents])
