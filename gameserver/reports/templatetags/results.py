"""The wording of results, for templates."""

import math
from collections.abc import Container
from datetime import timedelta
from typing import Any

from django import template
from django.utils.translation import gettext as _

from gameserver.diagnosis.models import Status
from gameserver.reports import queries
from gameserver.reports.content import wording
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Recheck
from gameserver.reports.quality import second_readings
from gameserver.reports.review import reviewing, suspects
from gameserver.shares import Share
from gameserver.slides.models import Slide

register = template.Library()

for _words in (
    *(wording.count, wording.figures, wording.status, wording.headline, wording.statement),
    *(wording.parasitemia, wording.blood_count, wording.severity, wording.guidance),
    *(wording.caveats, wording.method, wording.advice, wording.screening),
    *(wording.origin, wording.films_read, wording.totals, wording.staging),
):
    register.filter(_words)
register.simple_tag(wording.disclaimer)

_LOOKS: dict[str, dict[str, str]] = {
    Outcome.DETECTED: {"tone": "bad", "icon": "ring"},
    Outcome.SUSPECTED: {"tone": "warn", "icon": "alert"},
    Outcome.NONE_SEEN: {"tone": "good", "icon": "check"},
    Outcome.INCONCLUSIVE: {"tone": "warn", "icon": "unsure"},
    Outcome.TOO_FEW: {"tone": "neutral", "icon": "unsure"},
    Outcome.PENDING: {"tone": "neutral", "icon": "clock"},
}


@register.filter
def look(result: Result) -> dict[str, str]:
    return _LOOKS[result.outcome]


@register.filter
def chance(cell: Any) -> str:
    """Of being infected, or nothing while no one has read the cell."""
    stated = suspects.stated_probability(cell)
    return "" if stated is None else wording.probability(stated)


@register.filter
def version(cell: Any) -> str:
    return reviewing.review_fact(cell.cell_id, cell.review).version


@register.filter
def standing(cell: Any, leading: Container[int] = ()) -> str:
    """How a cell is ringed in its field. The machine's `leading` cells are suspects too."""
    if cell.is_white and not cell.review:
        return "white"
    if cell.status == Status.REVIEWED:
        return "confirmed" if cell.infected else "rejected"
    return "suspect" if cell.infected or cell.cell_id in leading else "counted"


@register.filter
def share(part: Share) -> str:
    return _("%(number)s%%") % {"number": 100 * part.count // part.total} if part else "–"


@register.filter
def share_interval(part: Share) -> str:
    ends = {"low": math.floor(100 * part.low), "high": math.ceil(100 * part.high)}
    words = _("%(count)s of %(total)s; %(low)s–%(high)s%%")
    return words % (vars(part) | ends) if part else ""


@register.simple_tag
def doubt_on(slide: Slide) -> Recheck | None:
    return second_readings.doubted(queries.readings().filter(slide=slide)).first()


@register.filter
def duration(minutes: float) -> str:
    if minutes < 90:
        return _("%(minutes)s min") % {"minutes": round(minutes)}
    return _("%(hours)s h") % {"hours": wording.rounded(minutes / 60)}


@register.filter
def wait(time: timedelta) -> str:
    minutes = round(time.total_seconds() / 60)
    if minutes < 1:
        return _("under a minute left")
    if minutes < 90:
        return _("about %(minutes)s min left") % {"minutes": minutes}
    return _("about %(hours)s h left") % {"hours": round(minutes / 60)}
