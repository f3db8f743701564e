"""Positivity by region and week, from signed reports, with small counts suppressed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from fusion.identifiers import key_of
from gameserver.reports.content.results import Outcome
from gameserver.reports.models import Report
from gameserver.slides.models import ReportState, Slide

SMALL = 5
"""No count below this, other than zero, is shown or can be had by subtraction."""

DEFAULT_WEEKS, MAX_WEEKS = 12, 104
_SHADES = (0.05, 0.15, 0.3, 0.5)


@dataclass(frozen=True)
class Week:
    """None stands for a suppressed count. There are no totals, which would give one away."""

    region: str
    start: date
    tested: int | None
    positive: int | None

    @classmethod
    def suppressing(cls, region: str, start: date, tested: int, positive: int) -> "Week":
        if 0 < tested < SMALL:
            return cls(region, start, None, None)
        # That all were positive would tell the result of anyone known to have been tested.
        is_small = positive > 0 and min(positive, tested - positive) < SMALL
        return cls(region, start, tested, None if is_small else positive)

    @property
    def positivity(self) -> float | None:
        return self.positive / self.tested if self.tested and self.positive is not None else None

    @property
    def shade(self) -> int:
        return sum((self.positivity or 0) >= edge for edge in _SHADES)


def week_starts(weeks: int) -> list[date]:
    """Mondays, this week's first."""
    return [_monday(timezone.localdate()) - timedelta(weeks=back) for back in range(weeks)]


def positivity(weeks: int = DEFAULT_WEEKS) -> list[list[Week]]:
    """For each region with any result, its weeks as in `week_starts`.

    A patient counts once a week, as positive if any of their slides was.
    """
    starts = week_starts(weeks)
    latest = Report.objects.filter(slide=OuterRef("pk")).order_by("-version").values("outcome")
    slides = Slide.objects.filter(
        report_state__in=[ReportState.SIGNED, ReportState.OUTDATED],
        deleted_at=None,
        clinic__is_sample=False,
    ).annotate(taken=Coalesce("collected_at", "created_at"), outcome=Subquery(latest[:1]))
    rows = slides.filter(
        taken__date__gte=starts[-1], outcome__in=[Outcome.DETECTED, Outcome.NONE_SEEN]
    ).values_list("clinic__region", "clinic", "patient_key", "pk", "taken", "outcome")

    names: dict[str, str] = {}
    patients: defaultdict[tuple[str, date], dict[object, bool]] = defaultdict(dict)
    for region, clinic, reference, slide, taken, outcome in rows.order_by("clinic"):
        name = names.setdefault(key_of(region), region)
        results = patients[name, _monday(timezone.localdate(taken))]
        patient = (clinic, reference or slide)
        results[patient] = results.get(patient, False) or outcome == Outcome.DETECTED

    def week(region: str, start: date) -> Week:
        results = patients[region, start]
        return Week.suppressing(region, start, len(results), sum(results.values()))

    return [[week(name, start) for start in starts] for _, name in sorted(names.items())]


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())
