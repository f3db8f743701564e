"""One patient's slides over time, laid out as a chart, to follow treatment."""

import math
from dataclasses import dataclass
from datetime import datetime

from django.db.models.functions import Coalesce

from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.reports.results import Result
from gameserver.reports.worklist import Entry, entries_of

_MOST_SLIDES = 12
# The plot's edges in the chart's 360 by 190 view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 78, 340, 12, 162


@dataclass(frozen=True)
class Point:
    """A count, with its interval from `y_low` to `y_high`, or else a bound."""

    entry: Entry
    time: datetime
    x: int
    y: int
    y_low: int
    y_high: int


@dataclass(frozen=True)
class Trend:
    points: list[Point]
    ticks: list[tuple[int, int]]  # Parasites per µL, and the height of its line.


def trend_of(reading: Reading) -> Trend | None:
    """This slide and the patient's earlier ones. None unless two of them have a result."""
    entries = [each for each in _history(reading) if _density(each.standing_result)]
    if len(entries) < 2:
        return None
    results = [entry.standing_result for entry in entries]
    # Treatment lowers a count tenfold at a time, so the scale is logarithmic.
    lowest = math.floor(math.log10(min(each.per_ul_low or _density(each) for each in results)))
    highest = math.ceil(math.log10(max(each.per_ul_high or _density(each) for each in results)))
    highest = max(highest, lowest + 1)

    def height(density: int) -> int:
        share = (math.log10(density) - lowest) / (highest - lowest)
        return round(_BOTTOM - share * (_BOTTOM - _TOP))

    times = [_time(entry.reading) for entry in entries]
    span = times[-1] - times[0]
    points = []
    for place, (entry, result, time) in enumerate(zip(entries, results, times, strict=True)):
        along = (time - times[0]) / span if span else place / (len(entries) - 1)
        levels = (None, result.per_ul_low, result.per_ul_high)
        heights = (height(level or _density(result)) for level in levels)
        points.append(Point(entry, time, round(_LEFT + along * (_RIGHT - _LEFT)), *heights))
    return Trend(points, [(10**power, height(10**power)) for power in range(lowest, highest + 1)])


def _history(reading: Reading) -> list[Entry]:
    patient = reading.slide.patient_key
    if not patient:
        return []
    earlier = (
        queries.readings()
        .filter(clinic=reading.clinic_id, slide__patient_key=patient)
        .annotate(time=Coalesce("slide__collected_at", "slide__created_at"))
        .filter(time__lte=_time(reading))
        .order_by("-time", "-slide")
    )
    return entries_of(list(earlier[:_MOST_SLIDES])[::-1], SiteSettings.current())


def _time(reading: Reading) -> datetime:
    return reading.slide.collected_at or reading.slide.created_at


def _density(result: Result) -> int:
    return result.per_ul or result.upper_per_ul or 0
