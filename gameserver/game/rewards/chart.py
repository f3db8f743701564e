"""The charts of a player's own record."""

from collections.abc import Sequence
from datetime import date

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from gameserver.charts import Axis, Chart, Point, Series, percent_axis
from gameserver.game.models import RatingStep
from gameserver.game.rewards.profile import Stretch

# Any closer, and one slip in a stretch would look like a collapse.
_HIGHEST_FLOOR = 0.6


def chart_of(history: Sequence[Stretch]) -> Chart | None:
    """None until there are two stretches to join."""
    if len(history) < 2:
        return None

    def points(name: str) -> list[Point]:
        rates = [(each.last_frame, getattr(each, name)) for each in history]
        return [Point(frame, rate) for frame, rate in rates if rate is not None]

    caught, spared = points("sensitivity"), points("specificity")
    return Chart(
        _("Sensitivity and specificity over time"),
        Axis("", [_tick(each.last_frame, each.date) for each in (history[0], history[-1])]),
        percent_axis("", min([_HIGHEST_FLOOR, *(each.y for each in caught + spared)])),
        [
            Series(_("Sensitivity"), caught, "circle", "bad", is_joined=True),
            Series(_("Specificity"), spared, "square", "good", is_joined=True),
        ],
    )


def rating_chart(history: Sequence[tuple[int, RatingStep]]) -> Chart | None:
    """The same for the steps of a rating, each with its frame's number."""
    if len(history) < 2:
        return None
    points = []
    for number, step in history:
        margin = 2 * step.deviation
        interval = step.value - margin, step.value + margin
        points.append(Point(number, step.value, f"{step.value:.0f} ± {margin:.0f}", None, interval))
    low, high = int(min(each.y for each in points)) - 100, int(max(each.y for each in points)) + 100
    gap = 100 * (1 + (high - low) // 500)
    ends = [
        _tick(number, timezone.localdate(step.at)) for number, step in (history[0], history[-1])
    ]
    return Chart(
        _("Your rating over time"),
        Axis("", ends),
        Axis("", [(each, str(each)) for each in range(low // gap * gap, high + gap, gap)]),
        [Series(_("Rating, with its margin of error"), points, is_joined=True)],
    )


def _tick(frame: int, day: date) -> tuple[int, str]:
    return frame, _("Frame %(number)s") % {"number": frame} + f"\n{date_format(day, 'j M')}"
