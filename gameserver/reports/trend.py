"""One patient's slides over time, laid out as a chart, to follow treatment."""

import math
from dataclasses import dataclass
from datetime import datetime

from django.db.models.functions import Coalesce

from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.reports.results import Outcome
from gameserver.reports.worklist import Entry, entries_of

_MOST_SLIDES = 12
# The plot's edges in the chart's 360 by 190 view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 78, 340, 12, 130
# A logarithmic scale has no zero, so slides without parasites lie on a line of their own below it.
_FLOOR = 160


@dataclass(frozen=True)
class Point:
    """A count with its interval from `y_low` to `y_high`, or a slide on the floor."""

    entry: Entry
    time: datetime
    x: int
    y: int
    y_low: int
    y_high: int

    @property
    def is_known(self) -> bool:
        """A slide that was too little read says nothing of the course, so the line passes it by."""
        result = self.entry.standing_result
        return result.is_positive or result.outcome == Outcome.NONE_SEEN


@dataclass(frozen=True)
class Trend:
    points: list[Point]
    ticks: list[tuple[int, int]]  # Parasites per µL, and the height of its line.
    floor: int = _FLOOR


def trend_of(reading: Reading) -> Trend | None:
    """The patient's slides before and after this one. None unless two of them have a result."""
    entries = [e for e in _history(reading) if e.standing_result.outcome != Outcome.PENDING]
    if len(entries) < 2:
        return None
    results = [entry.standing_result for entry in entries]
    levels = [
        (each.per_ul, each.per_ul_low or each.per_ul, each.per_ul_high or each.per_ul)
        for each in results
    ]
    # Treatment lowers a count tenfold at a time, so the scale is logarithmic.
    powers = [math.log10(density) for level in levels for density in level if density] or [3]
    lowest = math.floor(min(powers))
    highest = max(math.ceil(max(powers)), lowest + 1)

    def height(density: int | None) -> int:
        if not density:
            return _FLOOR
        share = (math.log10(density) - lowest) / (highest - lowest)
        return round(_BOTTOM - share * (_BOTTOM - _TOP))

    times = [_time(entry.reading) for entry in entries]
    span = times[-1] - times[0]
    points = []
    for place, (entry, level, time) in enumerate(zip(entries, levels, times, strict=True)):
        along = (time - times[0]) / span if span else place / (len(entries) - 1)
        x = round(_LEFT + along * (_RIGHT - _LEFT))
        points.append(Point(entry, time, x, *map(height, level)))
    return Trend(points, [(10**power, height(10**power)) for power in range(lowest, highest + 1)])


def _history(reading: Reading) -> list[Entry]:
    """The slides nearest to this one, oldest first."""
    patient = reading.slide.patient_key
    if not patient:
        return []
    readings = (
        queries.readings()
        .filter(clinic=reading.clinic_id, slide__patient_key=patient)
        .order_by(Coalesce("slide__collected_at", "slide__created_at"), "slide")
    )
    ids = list(readings.values_list("slide", flat=True))
    place = ids.index(reading.slide_id) if reading.slide_id in ids else 0  # Or just deleted.
    first = max(min(place - _MOST_SLIDES // 2, len(ids) - _MOST_SLIDES), 0)
    return entries_of(list(readings[first : first + _MOST_SLIDES]), SiteSettings.current())


def _time(reading: Reading) -> datetime:
    return reading.slide.collected_at or reading.slide.created_at
