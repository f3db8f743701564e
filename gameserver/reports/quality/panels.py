"""Making a panel of signed slides, and scoring its readers against WHO's levels."""

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, User
from gameserver.refusal import Refused
from gameserver.reports import queries
from gameserver.reports.clinics import lock_clinic
from gameserver.reports.content.results import Outcome
from gameserver.reports.models import Panel, Recheck, Report
from gameserver.reports.quality import answers, second_readings
from gameserver.shares import Share
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import ReportState

MOST_SLIDES = 60
# WHO's marks for detection, species and counting at levels 1 to 3. A level needs all three.
LEVELS = [(0.9, 0.9, 0.5), (0.8, 0.8, 0.4), (0.7, 0.7, 0.3)]
_CLOSE_COUNT = 0.25
# The levels are ten points apart, so with fewer slides one slip would cost more than a level.
FEWEST_FOR_A_SCORE = 10
FEWEST_NEGATIVES = 5


def usable_reports(user: User, clinic: Clinic) -> QuerySet[Report]:
    """The latest reports that are clear, still stand, and are not in doubt. Newest first."""
    readings = queries.visible_readings(user).filter(clinic=clinic)
    standing = readings.filter(slide__report_state=ReportState.SIGNED).values("slide")
    latest = Report.objects.filter(slide__in=standing).values("slide").annotate(last=Max("pk"))
    return (
        Report.objects.filter(pk__in=latest.values("last"))
        .filter(outcome__in=[Outcome.DETECTED, Outcome.NONE_SEEN])
        .exclude(pk__in=second_readings.doubted(readings).values("report"))
        .select_related("slide")
        .order_by("-pk")
    )


@transaction.atomic
def create_panel(
    actor: User,
    clinic: Clinic,
    name: str,
    due_on: date,
    reports: Collection[Report],
    readers: Collection[User],
) -> Panel:
    """Every reader gets the slides in one random order, so that the glass is relabelled once."""
    if lock_clinic(clinic).panels.filter(name=name, due_on=due_on).exists():
        raise Refused(_("A panel with this name is already due on that day."), "panel_exists")
    for slide in sorted(report.slide_id for report in reports):
        lock_live_slide(slide)
    panel = Panel.objects.create(clinic=clinic, name=name, due_on=due_on)
    Recheck.objects.bulk_create(
        Recheck(slide_id=report.slide_id, report=report, reader=reader, panel=panel, place=place)
        for place, report in enumerate(random.sample(list(reports), len(reports)), start=1)
        for reader in readers
    )
    audit.record(actor, "clinic.panel_made", clinic, slides=len(reports), readers=len(readers))
    return panel


@transaction.atomic
def withdraw(actor: User, panel: Panel, reader: int) -> None:
    """Take back a panel that its reader has not finished, with their answers so far."""
    own = panel.rechecks.filter(reader=reader)
    for slide in own.order_by("slide").values_list("slide", flat=True):
        lock_live_slide(slide)
    if own.filter(committed_at=None).exists():
        own.delete()
        audit.record(actor, "clinic.panel_withdrawn", panel.clinic, reader=reader)


def progress(rechecks: QuerySet[Recheck]) -> list[dict[str, object]]:
    """One row for each panel and reader, the latest first."""
    rows = rechecks.exclude(panel=None).values("panel", "panel__name", "panel__due_on", "reader")
    counted = rows.annotate(slides=Count("pk"), read=Count("committed_at"))
    found = list(counted.order_by("-panel", "reader"))
    readers = User.objects.in_bulk({row["reader"] for row in found})
    return [{**row, "reader": readers[row["reader"]]} for row in found]


@dataclass(frozen=True)
class Marked:
    """One slide's marks. None where its report gives nothing to mark against."""

    recheck: Recheck
    signed: answers.Answer
    own: answers.Answer

    @property
    def marks(self) -> tuple[bool, bool | None, bool | None]:
        signed, own = self.signed, self.own
        is_close = None
        if signed.per_ul:
            is_close = abs((own.per_ul or 0) - signed.per_ul) <= _CLOSE_COUNT * signed.per_ul
        is_named = set(own.species) == set(signed.species) if signed.species else None
        return own.is_positive == signed.is_positive, is_named, is_close

    @property
    def is_missed(self) -> bool:
        return False in self.marks


@dataclass(frozen=True)
class Record:
    """One reader's finished panel."""

    panel: Panel
    rechecks: Sequence[Recheck]

    @cached_property
    def slides(self) -> list[Marked]:
        return [
            Marked(each, answers.of_report(each.report), answers.of_recheck(each))
            for each in self.rechecks
        ]

    @cached_property
    def scores(self) -> list[Share]:
        """Detection, species and counting."""
        points = zip(*(each.marks for each in self.slides), strict=True)
        return [Share(point.count(True), len(point) - point.count(None)) for point in points]

    @property
    def is_too_small(self) -> bool:
        negatives = sum(not each.signed.is_positive for each in self.slides)
        fewest = min(score.total for score in self.scores)
        return fewest < FEWEST_FOR_A_SCORE or negatives < FEWEST_NEGATIVES

    @property
    def level(self) -> int | None:
        return None if self.is_too_small else _level(score.value or 0 for score in self.scores)

    @property
    def level_range(self) -> tuple[int, int]:
        """The best and the worst that the scores' 95% intervals allow."""
        return _level(each.high for each in self.scores), _level(each.low for each in self.scores)

    @property
    def finished_at(self) -> datetime:
        return max(each.committed_at for each in self.rechecks if each.committed_at)

    @property
    def is_late(self) -> bool:
        return timezone.localdate(self.finished_at) > self.panel.due_on


def _level(scores: Iterable[float]) -> int:
    own = list(scores)
    return 1 + sum(
        any(score < mark for score, mark in zip(own, marks, strict=True)) for marks in LEVELS
    )
