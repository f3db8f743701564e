"""A clinic's slides by date, each with its latest signed report."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import search_key_of
from gameserver.accounts.models import Clinic
from gameserver.reports import queries
from gameserver.reports.content.results import Outcome, Species
from gameserver.reports.models import Report
from gameserver.slides.models import RapidTest, ReportState, Sex, Slide


class Verdict(models.TextChoices):
    POSITIVE = "positive", _("Parasites detected")
    NONE_SEEN = "none_seen", _("No parasites seen")
    INCONCLUSIVE = "inconclusive", _("No clear result")
    UNSIGNED = "unsigned", _("Not signed")


TESTED = "tested"  # Any verdict but unsigned.
UNKNOWN = "unknown"

# Each slide is in one group of each kind, except that only a positive one has a species.
GROUPS: dict[str, dict[str, Any]] = {
    "result": {TESTED: _("Tested"), **dict(Verdict.choices)},
    "species": {**dict(Species.choices), "mixed": _("Mixed"), UNKNOWN: _("Not identified")},
    "age": {
        "under_5": _("Under 5"),
        "5_to_14": _("5 to 14"),
        "15_and_over": _("15 and over"),
        UNKNOWN: _("Age not recorded"),
    },
    "sex": {**dict(Sex.choices), UNKNOWN: _("Sex not recorded")},
    "pregnancy": {
        "pregnant": _("Pregnant"),
        "not_pregnant": _("Not pregnant"),
        UNKNOWN: _("Pregnancy not recorded"),
    },
    "rapid_test": {**dict(RapidTest.choices), UNKNOWN: _("No rapid test")},
}


@dataclass(frozen=True)
class Line:
    slide: Slide
    report: Report | None
    first_signed_at: datetime | None

    @property
    def time(self) -> datetime:
        return timezone.localtime(self.slide.collected_at or self.slide.created_at)

    @property
    def needs_amending(self) -> bool:
        return self.slide.report_state in (ReportState.OUTDATED, ReportState.CONTRADICTED)

    @cached_property
    def groups(self) -> dict[str, str]:
        pregnancy = {True: "pregnant", False: "not_pregnant", None: UNKNOWN}
        return {
            "result": self._verdict(),
            "species": self._species(),
            "age": _age_group(self.slide.age),
            "sex": self.slide.sex or UNKNOWN,
            "pregnancy": pregnancy[self.slide.is_pregnant],
            "rapid_test": self.slide.rapid_test or UNKNOWN,
        }

    def is_in(self, **groups: str) -> bool:
        """An empty group matches any slide."""
        return all(
            self.report is not None if group == TESTED else group in ("", self.groups[kind])
            for kind, group in groups.items()
        )

    def _verdict(self) -> Verdict:
        if self.report is None:
            return Verdict.UNSIGNED
        if self.report.outcome == Outcome.DETECTED:
            return Verdict.POSITIVE
        return (
            Verdict.NONE_SEEN if self.report.outcome == Outcome.NONE_SEEN else Verdict.INCONCLUSIVE
        )

    def _species(self) -> str:
        if self.report is None or self.report.outcome != Outcome.DETECTED:
            return ""
        named: list[str] = self.report.species or [UNKNOWN]
        return "mixed" if len(named) > 1 else named[0]


def _age_group(age: float | None) -> str:
    if age is None:
        return UNKNOWN
    return "under_5" if age < 5 else "5_to_14" if age < 15 else "15_and_over"


def slides_between(clinic: Clinic, start: date, end: date) -> QuerySet[Slide]:
    """Oldest first, by collection or else receipt, in the site's time zone. Both days count."""
    return (
        Slide.objects.filter(pk__in=queries.readings().filter(clinic=clinic).values("slide"))
        .annotate(taken=Coalesce("collected_at", "created_at"))
        .filter(taken__date__range=(start, end))
        .order_by("taken", "pk")
    )


def lines_of(clinic: Clinic, start: date, end: date, q: str = "", **groups: str) -> list[Line]:
    slides = slides_between(clinic, start, end)
    latest: dict[int, Report] = {}
    first_signed: dict[int, datetime] = {}
    for report in Report.objects.filter(slide__in=slides).order_by("version"):
        latest[report.slide_id] = report
        first_signed.setdefault(report.slide_id, report.signed_at)
    lines = [Line(slide, latest.get(slide.pk), first_signed.get(slide.pk)) for slide in slides]
    wanted = search_key_of(q)
    return [
        line
        for line in lines
        if line.is_in(**groups)
        and (wanted in line.slide.search_key or wanted in search_key_of(line.slide.place))
    ]
