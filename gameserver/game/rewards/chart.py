"""The profile's chart."""

from collections.abc import Sequence

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from gameserver.charts import Axis, Chart, Point, Series, percent_axis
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
        Axis("", [_tick(history[0]), _tick(history[-1])]),
        percent_axis("", min([_HIGHEST_FLOOR, *(each.y for each in caught + spared)])),
        [
            Series(_("Sensitivity"), caught, "circle", "bad", is_joined=True),
            Series(_("Specificity"), spared, "square", "good", is_joined=True),
        ],
    )


def _tick(stretch: Stretch) -> tuple[int, str]:
    frame = _("Frame %(number)s") % {"number": stretch.last_frame}
    return stretch.last_frame, f"{frame}\n{date_format(stretch.date, 'j M')}"
