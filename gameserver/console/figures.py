"""Numbers as the console writes them."""

from datetime import timedelta

from django.utils.formats import number_format
from django.utils.translation import gettext as _

NOTHING = "–"


def percent(share: float | None, places: int = 1) -> str:
    if share is None:
        return NOTHING
    return _("%(number)s%%") % {"number": _hundredths(share, places)}


def interval(low: float, high: float) -> str:
    low, high = round(low, 3), round(high, 3)  # An end needs no "less than".
    return f"{_hundredths(low, 1)}–{percent(high)}"


def duration(span: timedelta | None) -> str:
    if span is None:
        return NOTHING
    seconds = span.total_seconds()
    for length, text in ((86_400, _("%d days")), (3600, _("%d h")), (60, _("%d min"))):
        if seconds >= 2 * length:
            return text % round(seconds / length)
    return _("%d s") % round(seconds)


def _hundredths(share: float, places: int) -> str:
    """Only none and all are written as 0 and 100."""
    step = 10.0**-places
    if 0 < 100 * share < step / 2:
        return "<" + number_format(f"{step:.{places}f}")
    if 0 < 100 * (1 - share) < step / 2:
        return ">" + number_format(f"{100 - step:.{places}f}")
    return number_format(f"{100 * share:.{places}f}")
