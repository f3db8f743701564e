"""Whether a signed report still describes its slide. Finding out needs no query."""

import math
from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from gameserver.diagnosis.models import Reading
from gameserver.reports.content import wording
from gameserver.reports.content.findings import Specimen
from gameserver.reports.content.results import Outcome, Result, Severity, Source, Stages
from gameserver.reports.models import Report
from gameserver.saving.versions import Fact
from gameserver.slides.models import Film, ReportState, Slide

# While players read, the count moves with every frame. Within this share it is the same count.
_DRIFT = 0.1
_COUNTS = ((Film.THICK, Source.TALLY), (Film.THICK, Source.PHOTOGRAPHS), (Film.THIN, Source.TALLY))


class State(models.TextChoices):
    CURRENT = "current", gettext_lazy("Current report")
    OUTDATED = "outdated", gettext_lazy("Outdated report")
    CONTRADICTED = "contradicted", gettext_lazy("Contradicted report")
    REPLACED = "replaced", gettext_lazy("Replaced report")


@dataclass(frozen=True)
class Standing:
    state: State
    changes: tuple[Fact, ...] = ()  # As they are now.

    @property
    def is_current(self) -> bool:
        return self.state == State.CURRENT

    @property
    def slide_state(self) -> ReportState:
        return ReportState.SIGNED if self.is_current else ReportState(self.state.value)

    @property
    def notice(self) -> str:
        """For whoever reads the report, on paper or in an export."""
        sentence = {
            State.CURRENT: "",
            State.OUTDATED: _("This report is outdated, and has not been amended yet."),
            State.CONTRADICTED: _("Later evidence contradicts this report."),
            State.REPLACED: _("A later version replaces this report."),
        }[self.state]
        return " ".join(filter(None, [sentence, self.changes_in_words]))

    @property
    def changes_in_words(self) -> str:
        changes = "; ".join(f"{fact.label}: {fact.text}" for fact in self.changes)
        return changes and _("The slide now reads: %(changes)s.") % {"changes": changes}


def standing_of(
    latest: Report, reading: Reading, now: Result, *, is_contradicted: bool
) -> Standing:
    """Of a slide's latest report. `now` names the report's species."""
    signed = latest.findings
    printed = {fact.version for fact in stated(signed.specimen, signed.result)}
    changes = [fact for fact in stated(reading.slide, now) if fact.version not in printed]
    if _has_moved(now, signed.result):
        figures = wording.figures(now)
        figure = f"{figures['per_ul']}/µL" if now.is_thick else figures["percent"]
        words = f"≥ {figure}" if now.is_minimum else figure
        changes.append(Fact("percent", _("Parasitemia"), now.percent, words))
    if is_contradicted:
        return Standing(State.CONTRADICTED, tuple(changes))
    if _work(now, reading.votes) == _work(signed.result, signed.basis.votes):
        # Nobody has read a cell since. A change of the site's rules alone outdates no report.
        changes = [fact for fact in changes if fact.name not in ("outcome", "percent")]
    return Standing(State.OUTDATED if changes else State.CURRENT, tuple(changes))


def _work(result: Result, votes: int) -> tuple[object, ...]:
    counts = [fact.value for fact in _count_facts(result)]
    thick = result.thick_photographed
    return result.photographed.cells_reviewed, thick and thick.cells_reviewed, votes, counts


def stated(specimen: Specimen | Slide, result: Result) -> list[Fact]:
    """What someone who acts on a report relies on."""
    cells, has_thick = result.photographed, any(each.is_thick for each in result.parts)
    white_cells = Fact("white_cell_count", _("White cell count"), cells.white_cell_count)
    return [
        Fact("accession", _("Accession"), specimen.accession),
        Fact("patient_reference", _("Patient reference"), specimen.patient_reference),
        Fact("collected_at", _("Collected"), specimen.collected_at),
        Fact("stain", _("Stain"), specimen.stain),
        Fact("red_cell_count", _("Red cell count"), result.red_cell_count),
        Fact("outcome", _("Result"), result.outcome, result.label),
        Fact("confirmed", _("Parasites confirmed"), cells.confirmed),
        Fact("cells_found", _("Cells found"), cells.cells + cells.cells_rejected),
        _stages_fact(cells.stages),
        *_count_facts(result),
        *([white_cells] if has_thick else []),
    ]


def _stages_fact(stages: Stages | None) -> Fact:
    counts = tuple(stages.counts.values()) if stages else None
    return Fact("stages", _("Stages"), counts, wording.stages_seen(stages).removesuffix("."))


def _count_facts(result: Result) -> list[Fact]:
    return [count_fact(film, source, result.part(film, source)) for film, source in _COUNTS]


def count_fact(film: str, source: str, finding: Result | None) -> Fact:
    name, label = f"{film}_{source}", f"{Film(film).label}, {Source(source).label}"
    if finding is None:
        return Fact(name, label, None)
    numbers = ("confirmed", "white_cells", "cells", "fields", "gametocytes")
    value = {number: getattr(finding, number) for number in numbers}
    who = ", ".join(finding.readers)
    return Fact(name, label, value, wording.totals(finding) + (who and f" ({who})"))


def is_near(result: Result, percent: float) -> bool:
    """Whether the result's parasitemia is much the same as this one, and as severe."""
    return _are_near(result, result.percent or 0, percent)


def is_near_per_ul(result: Result, per_ul: int) -> bool:
    own, other = ((each or 0) / result.per_ul_at_1 for each in (result.per_ul, per_ul))
    return _are_near(result, own, other)


def _are_near(result: Result, own: float, other: float) -> bool:
    is_as_severe = result.is_severe_at(own) == result.is_severe_at(other)
    return math.isclose(own, other, rel_tol=_DRIFT) and is_as_severe


def is_same_count(result: Result, other: Result) -> bool:
    """Two thin films compare in percent, which a corrected red cell count does not move."""
    if result.is_thick or other.is_thick:
        return is_near_per_ul(result, other.per_ul or 0)
    return is_near(result, other.percent or 0)


def _has_moved(now: Result, signed: Result) -> bool:
    if now.per_ul is None:
        return False
    return now.is_minimum != signed.is_minimum or not is_same_count(signed, now)


def contradicts(now: Result, signed: Result) -> bool:
    """Whether the signed result would now mislead. A result that only became surer does not."""
    if now.is_positive != signed.is_positive:
        return True
    if not signed.is_positive:
        return signed.outcome == Outcome.NONE_SEEN and now.outcome != Outcome.NONE_SEEN
    if signed.outcome == Outcome.DETECTED and now.outcome != Outcome.DETECTED:
        return True
    if now.severity == Severity.ABOVE and signed.severity is None:
        return True
    if now.is_thick or signed.is_thick:
        if now.per_ul is None or signed.per_ul_high is None:
            return False
        return _is_outside(now, now.per_ul, signed.per_ul_low or 0, signed.per_ul_high)
    if now.percent is None or signed.percent is None:
        return False
    if signed.is_minimum:
        return (now.infected or 0) < (signed.infected or 0)
    return _is_outside(now, now.percent, signed.percent_low or 0, signed.percent_high or 0)


def _is_outside(now: Result, count: float, low: float, high: float) -> bool:
    return count > high or (count < low and not now.is_minimum)
