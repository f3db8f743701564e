"""Everything that is said of one slide."""

from dataclasses import dataclass
from functools import cached_property

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.diagnosis.models import Phase, Reading
from gameserver.machine import lessons
from gameserver.questions.models import THIN
from gameserver.reports.content.findings import Findings, MachineRole, findings_of
from gameserver.reports.content.results import result_of
from gameserver.reports.review import suspects
from gameserver.reports.review.standing import stated
from gameserver.reports.summaries.worklist import Entry, entries_of, is_being_ranked
from gameserver.slides.models import Image, ReportState
from gameserver.slides.queries import failed_images

_PROBLEMS_LISTED = 100


@dataclass(frozen=True)
class Overview(Entry):
    findings: Findings
    advice_by_film: dict[str, suspects.Advice]  # For those that have photographs.
    problems: list[Image]

    @property
    def film_to_review(self) -> str:
        """The one whose review has furthest to go."""
        order = list(suspects.Advice)
        films = self.advice_by_film
        return min(films, key=lambda film: order.index(films[film]), default=THIN)

    @property
    def advice(self) -> suspects.Advice:
        without_cells = suspects.Advice.START if self.is_provisional else suspects.Advice.ENOUGH
        return self.advice_by_film.get(self.film_to_review, without_cells)

    @property
    def is_reviewed_enough(self) -> bool:
        return self.advice.is_enough

    @cached_property
    def is_being_ranked(self) -> bool:
        return any(map(is_being_ranked, self.readings))

    @cached_property
    def why_unranked(self) -> str:
        """Why the machine has not screened the slide's cells, or nothing if it has or will."""
        if self.is_being_ranked:
            return ""
        if self.is_stuck and self.reading.needs_scores:
            return "failed"
        if (
            self.findings.basis.machine_role != MachineRole.NONE
            or not self.result.photographed.cells
        ):
            return ""
        if SiteSettings.current().hybrid == Hybrid.OFF:
            return "off"
        if lessons.library(drawn=False).exists():
            return "untrained"
        # The sample clinic's cells are drawn, so it needs no warning about real ones.
        return "" if self.slide.clinic.is_sample else "drawn"

    @property
    def has_changed_since_signing(self) -> bool:
        """In what a reader of the report would notice; a late vote alone is not such a change."""
        if self.report is None:
            return False
        return _gist(self.report.findings) != _gist(self.findings)

    @property
    def is_as_signed(self) -> bool:
        return self.report_state == ReportState.SIGNED and not self.has_changed_since_signing

    @property
    def shown(self) -> Findings:
        """While a report stands, the page gives its figures and not those that late votes make."""
        return self.report.findings if self.report and self.is_as_signed else self.findings


def overview_of(reading: Reading) -> Overview:
    site = SiteSettings.current()
    (entry,) = entries_of([reading], site)
    problems = failed_images().filter(slide__in=[each.pk for each in entry.readings]).order_by("pk")
    return Overview(
        **vars(entry),
        findings=findings_of(reading, entry.result),
        advice_by_film={
            each.slide.question_id: suspects.advice_for(each, result_of(each, site))
            for each in reversed(entry.readings)
            if each.phase != Phase.EMPTY
        },
        problems=list(problems[:_PROBLEMS_LISTED]),
    )


def _gist(findings: Findings) -> tuple[object, ...]:
    facts = [fact.value for fact in stated(findings.specimen, findings.result)]
    return findings.specimen, facts, findings.result.photographed.cells_reviewed
