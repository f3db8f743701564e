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
    return number_format(f"{100 * share:.{places}f}")
