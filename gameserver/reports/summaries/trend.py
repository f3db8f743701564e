"""One patient's slides over time, laid out as a chart, to follow treatment."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models.functions import Coalesce
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.charts import Axis, Chart, Point, Series, Shape
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.reports.content import wording
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.summaries.worklist import Entry, entries_of

_MOST_SLIDES = 12
_CLEAN = (Outcome.NONE_SEEN, Outcome.TOO_FEW)


@dataclass(frozen=True)
class Visit:
    entry: Entry

    @property
    def time(self) -> datetime:
        return self.entry.slide.collected_at or self.entry.slide.created_at

    @property
    def is_known(self) -> bool:
        """Whether the slide has a clear result. The chart's line skips those that do not."""
        result = self.entry.standing_result
        return result.is_positive or result.outcome == Outcome.NONE_SEEN

    @property
    def shape(self) -> Shape:
        result = self.entry.standing_result
        if result.is_positive:
            return "triangle" if result.is_minimum else "circle"
        return "ring" if self.is_known else "?"


@dataclass(frozen=True)
class Trend:
    visits: list[Visit]
    chart: Chart


def trend_of(reading: Reading, user: User) -> Trend | None:
    """The patient's slides before and after this one. None unless two of them have a figure."""
    visits = [Visit(each) for each in _history(reading, user) if _has_figure(each.standing_result)]
    return Trend(visits, _chart(visits)) if len(visits) > 1 else None


def _has_figure(result: Result) -> bool:
    """A thick film with no parasites has no bound unless its white cells were counted."""
    return bool(wording.figures(result)) or (result.is_thick and result.outcome in _CLEAN)


def _chart(visits: list[Visit]) -> Chart:
    results = [visit.entry.standing_result for visit in visits]
    levels = [(each.per_ul, each.per_ul_low, each.per_ul_high) for each in results]
    y = _density_axis([density for level in levels for density in level if density])
    is_timed = visits[0].time < visits[-1].time
    line, marks = [], defaultdict(list)
    for place, (visit, (count, low, high)) in enumerate(zip(visits, levels, strict=True)):
        interval = (low or count, high or count) if count else None
        x = visit.time.timestamp() if is_timed else place
        point = Point(x, count or 0, visit.entry.slide.accession, y_interval=interval)
        marks[visit.shape].append(point)
        if visit.is_known:
            line.append(Point(point.x, point.y))
    ends = [visits[0].time, visits[-1].time]
    places = [time.timestamp() for time in ends] if is_timed else [0, len(visits) - 1]
    labels = [date_format(localtime(time), "j M\nH:i T") for time in ends]
    return Chart(
        _("Parasites per µL over time. The table below gives the figures."),
        Axis("", list(zip(places, labels, strict=True)), margin=0.03),
        y,
        [Series("", line, "none", "guide", is_joined=True)]
        + [Series("", points, shape, "bad") for shape, points in marks.items()],
    )


def _density_axis(densities: list[int]) -> Axis:
    """Logarithmic, as treatment lowers a count tenfold at a time. Zero is one step below."""
    powers = [math.log10(density) for density in densities] or [3]
    lowest = math.floor(min(powers))
    highest = max(math.ceil(max(powers)), lowest + 1)
    ticks = [(10**power, wording.count(10**power)) for power in range(lowest, highest + 1)]
    return Axis("", [(10 ** (lowest - 1), _("None seen")), *ticks], is_log=True, margin=0.04)


def _history(reading: Reading, user: User) -> list[Entry]:
    """The slides nearest to this one, oldest first."""
    patient = reading.slide.patient_key
    if not patient:
        return []
    readings = (
        queries.visible_readings(user)
        .filter(clinic=reading.clinic_id, slide__patient_key=patient)
        .order_by(Coalesce("slide__collected_at", "slide__created_at"), "slide")
    )
    ids = list(readings.values_list("slide", flat=True))
    # The slide is missing from the list if it was deleted a moment ago.
    place = ids.index(reading.slide_id) if reading.slide_id in ids else 0
    first = max(min(place - _MOST_SLIDES // 2, len(ids) - _MOST_SLIDES), 0)
    return entries_of(list(readings[first : first + _MOST_SLIDES]), SiteSettings.current())
