"""Lists of slides, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db import models
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import search_key_of
from gameserver.accounts.models import SiteSettings, User
from gameserver.diagnosis.models import Phase, Reading, Status
from gameserver.diagnosis.ranking import FIRST_SIGNED
from gameserver.diagnosis.screening import awaits_ranking
from gameserver.jobs.models import Failure
from gameserver.reports import queries
from gameserver.reports.content.films import slide_result
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Report
from gameserver.reports.review import facts
from gameserver.reports.review.standing import Standing, State, standing_of
from gameserver.reports.summaries.waiting import waits_of
from gameserver.saving.versions import version_of
from gameserver.slides.models import ReportState, Slide
from gameserver.slides.queries import failed_images
from gameserver.stages.queries import stage_counts

_WHOLE = Coalesce("slide__part_of", "slide", output_field=models.BigIntegerField())
_SLIDE_TASKS = [
    *("slides.cut", "diagnosis.admit", "diagnosis.check"),
    *("diagnosis.fuse", "diagnosis.fuse_again", "diagnosis.sum_up"),
]


class Show(models.TextChoices):
    ALL = "all", _("All")
    OPEN = "open", _("To sign")
    URGENT = "urgent", _("Urgent")
    POSITIVE = "positive", _("Suspected or detected")
    FAILED = "failed", _("With failed files")
    SIGNED = "signed", _("Signed")


@dataclass(frozen=True)
class Entry:
    reading: Reading
    result: Result
    report: Report | None
    wait: timedelta | None
    failed_files: int
    is_stuck: bool  # Its work failed so often that it waits for an admin.
    thick: Reading | None  # Of the thick film's photographs.

    @property
    def readings(self) -> list[Reading]:
        return [self.reading, self.thick] if self.thick else [self.reading]

    @property
    def votes(self) -> int:
        return sum(each.votes for each in self.readings)

    @property
    def main_reading(self) -> Reading:
        """Of the film that is furthest from finished."""
        order = [Phase.CUTTING, Phase.READING, Phase.FINISHED, Phase.EMPTY]
        return min(self.readings, key=lambda each: order.index(Phase(each.phase)))

    @property
    def slide(self) -> Slide:
        return self.reading.slide

    @cached_property
    def standing(self) -> Standing | None:
        """Of the latest report. Whether it is contradicted is for `news` to find and announce."""
        if self.report is None:
            return None
        is_contradicted = self.slide.report_state == ReportState.CONTRADICTED
        return standing_of(self.report, self.reading, self.result, is_contradicted=is_contradicted)

    def standing_of(self, report: Report) -> Standing:
        if self.standing and report == self.report:
            return self.standing
        return Standing(State.REPLACED)

    @property
    def report_state(self) -> ReportState:
        """As of now. The slide's own column, which sorts the worklist, follows a moment later."""
        return self.standing.slide_state if self.standing else ReportState.UNSIGNED

    @property
    def version(self) -> str:
        return version_of(facts.of_slide(self.slide, self.result, self.report))

    @property
    def standing_result(self) -> Result:
        """The signed result while it stands, and otherwise the latest."""
        if self.report and self.report_state == ReportState.SIGNED:
            return self.report.findings.result
        return self.result

    @property
    def phase(self) -> Phase:
        """A slide that was only tallied has no cells, and nothing to wait for."""
        if self.main_reading.phase == Phase.EMPTY and self.result.outcome != Outcome.PENDING:
            return Phase.FINISHED
        return Phase(self.main_reading.phase)

    @property
    def is_provisional(self) -> bool:
        return self.phase != Phase.FINISHED

    @property
    def cells_waiting(self) -> int:
        return sum(each.cell_counts.get(Status.WAITING, 0) for each in self.readings)

    @property
    def progress(self) -> float:
        """The share of its votes that have come in."""
        if self.phase != Phase.READING:
            return float(self.phase == Phase.FINISHED)
        return self.votes / max(self.votes + sum(each.votes_wanted for each in self.readings), 1)


def search(
    user: User, *, q: str = "", show: str = Show.ALL, clinic: int | None = None
) -> QuerySet[Reading]:
    """The slides that the user may see, in the worklist's order."""
    filters: dict[str, Q] = {
        Show.OPEN: Q(rank__lt=FIRST_SIGNED),
        Show.URGENT: Q(slide__is_urgent=True),
        Show.POSITIVE: Q(verdict="suspected") | Q(slide__is_positive_elsewhere=True),
        Show.FAILED: Q(slide__in=failed_images().values_list(_WHOLE)),
        Show.SIGNED: Q(rank__gte=FIRST_SIGNED),
    }
    readings = queries.visible_readings(user).filter(filters.get(show, Q()))
    if clinic:
        readings = readings.filter(clinic=clinic)
    if q:
        named = Q(slide__search_key__contains=search_key_of(q))
        # Mail names a slide only by its number.
        readings = readings.filter(named | Q(slide=q) if _is_number(q) else named)
    return readings.order_by("rank")


def entry_of(reading: Reading) -> Entry:
    return entries_of([reading], SiteSettings.current())[0]


def entries_of(readings: Sequence[Reading], site: SiteSettings) -> list[Entry]:
    ids = [reading.slide_id for reading in readings]
    reports, waits = queries.latest_reports(ids), waits_of(readings, site)
    thick = queries.thick_readings(ids)
    wholes = {slide: slide for slide in ids} | {each.pk: slide for slide, each in thick.items()}
    failures = failed_images().filter(slide__in=wholes).annotate(whole=_WHOLE)
    failed = dict(failures.values_list("whole").annotate(Count("pk")))
    species = {slide: report.species for slide, report in reports.items()}
    stuck, counts = {wholes[each] for each in _stuck(list(wholes))}, queries.counts_of(ids, thick)
    stages = stage_counts(ids)
    return [
        Entry(
            reading=reading,
            result=slide_result(reading, site, counts[slide], stages[slide]).naming(
                species.get(slide, ())
            ),
            report=reports.get(slide),
            wait=waits.get(slide),
            failed_files=failed.get(slide, 0),
            is_stuck=slide in stuck,
            thick=thick.get(slide),
        )
        for slide, reading in zip(ids, readings, strict=True)
    ]


def is_being_ranked(reading: Reading) -> bool:
    """Whether a review must wait for the machine to rank the cells. It need not after a failure."""
    return awaits_ranking(reading) and not _stuck([reading.slide_id])


def _stuck(slide_ids: Sequence[int]) -> set[int]:
    stopped = Failure.objects.filter(task__in=_SLIDE_TASKS, key__in=slide_ids, retry_at=None)
    return set(stopped.values_list("key", flat=True))


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 12
