"""A slide's result in the laboratory's terms. Making one needs no query."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from django.db import models
from django.utils.translation import gettext_lazy as _

from fusion.prevalence import Estimate
from fusion.screening import Screening
from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Reading, Status

ASSUMED_RED_CELL_COUNT = 5.0  # Millions per µL.
SEVERE_KNOWLESI_PER_UL = 100_000  # WHO's. It gives no density for vivax, ovale or malariae.

# Cells are read most suspect first. Until about a page of them has been found healthy, nothing
# shows where the infected ones end.
_HEALTHY_CELLS_FOR_A_COUNT = 20


class Outcome(models.TextChoices):
    """None of these is "negative": a thin film cannot rule malaria out."""

    DETECTED = "detected", _("Parasites detected")
    SUSPECTED = "suspected", _("Parasites suspected")
    NONE_SEEN = "none_seen", _("No parasites seen")
    INCONCLUSIVE = "inconclusive", _("Inconclusive")
    TOO_FEW = "too_few", _("Too few cells read")
    PENDING = "pending", _("Not read yet")


class Species(models.TextChoices):
    FALCIPARUM = "falciparum", "P. falciparum"
    VIVAX = "vivax", "P. vivax"
    OVALE = "ovale", "P. ovale"
    MALARIAE = "malariae", "P. malariae"
    KNOWLESI = "knowlesi", "P. knowlesi"


class Severity(models.TextChoices):
    ABOVE = "above"  # Or exactly at the threshold.
    POSSIBLE = "possible"


@dataclass(frozen=True)
class Result:
    """Every figure that a report prints, and the limits that it was held against.

    A positive result has a `percent` with its 95% interval or, if `is_minimum`, with none. Any
    other result has only `upper_percent`, the one-sided 95% bound. A suspicion that no person
    shares has neither.

    The machine *screens* cells and a person *sees* them. Where the figures rest on a reviewer's
    check of the machine's most suspect cells, `cells_checked` says how many those were.
    """

    outcome: str
    cells: int
    cells_read: int
    cells_reviewed: int
    cells_rejected: int
    confirmed: int
    min_cells: int
    severe_percent: float
    red_cell_count: float | None
    infected: int | None = None
    percent: float | None = None
    percent_low: float | None = None
    percent_high: float | None = None
    is_minimum: bool = False
    upper_percent: float | None = None
    species: list[str] = field(default_factory=list)
    cells_screened: int | None = None
    cells_seen: int | None = None
    cells_checked: int | None = None
    cells_sampled: int | None = None  # Those of them that were spread over the ranks below.
    chance_shown: float | None = None  # That a given parasite was among the cells checked.
    per_ul: int | None = None
    per_ul_low: int | None = None
    per_ul_high: int | None = None
    upper_per_ul: int | None = None
    assumed_red_cell_count: float = ASSUMED_RED_CELL_COUNT
    severe_knowlesi_per_ul: int = SEVERE_KNOWLESI_PER_UL
    # Signed under release 1.0, whose rules it keeps: severe only above the threshold, whatever
    # the species, and always two significant figures.
    is_first_edition: bool = False

    @property
    def rests_on_screening(self) -> bool:
        return self.cells_checked is not None

    def naming(self, species: Collection[str]) -> "Result":
        """With the species that a signer identified. Only a confirmed parasite has one."""
        if self.outcome != Outcome.DETECTED:
            return self
        return replace(self, species=[each for each in Species.values if each in species])

    @property
    def label(self) -> str:
        return str(Outcome(self.outcome).label)

    @property
    def is_positive(self) -> bool:
        return self.outcome in (Outcome.DETECTED, Outcome.SUSPECTED)

    @property
    def severe_thresholds(self) -> dict[Species, float]:
        """In percent, for each species that has one. An unnamed parasite may be falciparum."""
        thresholds = {}
        if not self.species or Species.FALCIPARUM in self.species:
            thresholds[Species.FALCIPARUM] = self.severe_percent
        if Species.KNOWLESI in self.species:
            thresholds[Species.KNOWLESI] = round(self.severe_knowlesi_per_ul / self._per_ul_at_1, 6)
        return thresholds

    def is_severe_at(self, percent: float) -> bool:
        if self.is_first_edition:
            return percent > self.severe_percent
        return any(percent >= threshold for threshold in self.severe_thresholds.values())

    @property
    def severity(self) -> Severity | None:
        """Where the count stands to the threshold. None never means "not severe"."""
        if self.percent is None:
            return None
        if self.is_severe_at(self.percent):
            return Severity.ABOVE
        highest = math.inf if self.percent_high is None else self.percent_high
        return Severity.POSSIBLE if self.is_severe_at(highest) else None

    def with_densities(self) -> "Result":
        """With each percent also as a count per µL."""
        return replace(
            self,
            per_ul=self._per_ul(self.percent),
            per_ul_low=self._per_ul(self.percent_low),
            per_ul_high=self._per_ul(self.percent_high),
            upper_per_ul=self._per_ul(self.upper_percent),
        )

    def _per_ul(self, percent: float | None) -> int | None:
        return None if percent is None else round(percent * self._per_ul_at_1)

    @property
    def _per_ul_at_1(self) -> float:
        """Parasites per µL at a parasitemia of 1%."""
        return 10_000 * (self.red_cell_count or self.assumed_red_cell_count)


def result_of(reading: Reading, site: SiteSettings) -> Result:
    """The result as things stand. Select the reading's `slide` and `method` with it."""
    return _in_percent(reading, site).with_densities()


def _in_percent(reading: Reading, site: SiteSettings) -> Result:
    estimate, method = reading.estimate, reading.method
    cells = estimate.tasks if estimate else 0
    result = Result(
        outcome=_outcome(reading, estimate).value,
        cells=cells,
        cells_read=estimate.read if estimate else 0,
        cells_reviewed=reading.cell_counts.get(Status.REVIEWED, 0),
        cells_rejected=reading.cell_counts.get(Status.REJECTED, 0),
        confirmed=reading.confirmed,
        min_cells=method.min_cells if method else site.min_cells,
        severe_percent=site.severe_percent,
        red_cell_count=reading.slide.red_cell_count,
        cells_screened=cells if method and method.machine_version is not None else 0,
        cells_seen=reading.cells_seen,
    )
    if estimate is None or result.outcome == Outcome.PENDING:
        return result
    figures: Estimate | Screening = estimate
    is_counted = _is_counted(reading, result)
    if reading.is_screened and (found := reading.screening):
        figures = found
        is_counted = (
            found.is_enough or found.checked - found.positives >= _HEALTHY_CELLS_FOR_A_COUNT
        )
        result = replace(
            result,
            cells_checked=found.checked,
            cells_sampled=found.sampled,
            chance_shown=round(found.shown, 3),
        )
    if not result.is_positive:
        return replace(result, upper_percent=_percent(figures.upper_bound))
    if not is_counted:
        least = reading.confirmed or figures.count_low
        if not least:
            return result
        percent = _percent(least / result.cells)
        return replace(result, infected=least, percent=percent, is_minimum=True)
    return replace(
        result,
        infected=figures.count,
        percent=_percent(figures.count / cells),
        percent_low=_percent(figures.rate_low),
        percent_high=_percent(figures.rate_high),
    )


def _outcome(reading: Reading, estimate: Estimate | None) -> Outcome:
    if reading.confirmed:
        return Outcome.DETECTED
    # A trusted machine alone may raise a suspicion, and no more.
    is_read = estimate and (
        (estimate.read and reading.cells_seen) or reading.verdict == "suspected"
    )
    return Outcome(reading.verdict) if is_read else Outcome.PENDING


def _is_counted(reading: Reading, result: Result) -> bool:
    """Whether the cells that were read can speak for those that were not."""
    if result.cells_read == result.cells:
        return True
    if reading.method and reading.method.trusts_machine:
        return False  # It reads every cell, unless its count has been set aside.
    if result.cells_read - result.confirmed < _HEALTHY_CELLS_FOR_A_COUNT:
        return False
    if not result.confirmed or (reading.method and reading.method.machine_version is not None):
        return True
    # With no ranking to allow for it, parasites picked by eye from a field would swamp a few cells.
    return result.cells_read >= min(result.min_cells, result.cells / 2)


def _percent(share: float) -> float:
    return round(100 * share, 6)
