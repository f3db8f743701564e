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
from gameserver.slides.models import Film
from gameserver.stages.models import Stage

ASSUMED_RED_CELL_COUNT = 5.0  # Millions per µL.
ASSUMED_WHITE_CELL_COUNT = 8.0  # Thousands per µL.
SEVERE_KNOWLESI_PER_UL = 100_000  # WHO's. It gives no density for vivax, ovale or malariae.

# Cells are read most suspect first. Until about a page of them has been found healthy, nothing
# shows where the infected ones end.
_HEALTHY_CELLS_FOR_A_COUNT = 20
_CROWDED_FIELD = 100  # Parasites. So many hide one another, and the thin film counts them better.


class Outcome(models.TextChoices):
    """None of these is "negative": one slide cannot rule malaria out. The weightiest is first."""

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


class Source(models.TextChoices):
    PHOTOGRAPHS = "photographs", _("photographs")
    TALLY = "tally", _("tally")


class Severity(models.TextChoices):
    ABOVE = "above"  # Or exactly at the threshold.
    POSSIBLE = "possible"


@dataclass(frozen=True)
class Stages:
    """The stages that reviewers set on a thin film's confirmed cells, and the asexual count.

    The figures are of asexual forms. While any confirmed cell is unstaged, there are only limits.
    If the result's own count is a minimum, there is only the lower one.
    """

    rings: int
    trophozoites: int
    schizonts: int
    gametocytes: int
    unstaged: int
    unconfirmed: int  # The result estimates this many more infected cells than were confirmed.
    percent: float | None = None
    percent_low: float | None = None
    percent_high: float | None = None
    per_ul: int | None = None
    per_ul_low: int | None = None
    per_ul_high: int | None = None

    @property
    def asexual(self) -> int:
        return self.rings + self.trophozoites + self.schizonts

    @property
    def counts(self) -> dict[Stage, int]:
        numbers = (self.rings, self.trophozoites, self.schizonts, self.gametocytes)
        return dict(zip(Stage, numbers, strict=True))


@dataclass(frozen=True)
class Result:
    """Every figure that a report prints, and the limits that it was held against.

    A positive result has a `percent` with its 95% interval or, if `is_minimum`, with none. Any
    other result has only `upper_percent`, the one-sided 95% bound. A suspicion that no person
    shares has neither.

    The machine *screens* cells and a person *sees* them. Where the figures rest on a reviewer's
    check of the machine's most suspect cells, `cells_checked` says how many those were.

    A thick film has no red cells and no percents, and gives the same figures per µL. A slide with
    more than a thin film's photographs has each finding among its `parts`: see `combined`.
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
    film: str = Film.THIN.value
    source: str = Source.PHOTOGRAPHS.value
    white_cells: int | None = None
    fields: int | None = None
    gametocytes: int | None = None
    white_cell_count: float | None = None
    assumed_white_cell_count: float = ASSUMED_WHITE_CELL_COUNT
    is_short: bool = False  # Less was read than its counting rule asks.
    readers: list[str] = field(default_factory=list)
    parts: "list[Result]" = field(default_factory=list)
    stages: Stages | None = None  # Of a thin film's photographs, once any parasite is staged.

    @property
    def lead(self) -> "Result":
        """The finding that gives the outcome and the count per µL."""
        return self.parts[0] if self.parts else self

    @property
    def films(self) -> "list[Result]":
        """The findings to show, the leading one first."""
        return [each for each in self.parts or [self] if each.cells or not each.is_of_cells]

    def part(self, film: str, source: str) -> "Result | None":
        found = (each for each in self.parts or [self] if each.film == film)
        return next((each for each in found if each.source == source), None)

    @property
    def photographed(self) -> "Result":
        """The finding of the thin film's photographs, which every slide has even without any."""
        return self.part(Film.THIN, Source.PHOTOGRAPHS) or self

    @property
    def thick_photographed(self) -> "Result | None":
        """Its `cells_screened` and `cells_reviewed` are candidates."""
        return self.part(Film.THICK, Source.PHOTOGRAPHS)

    @property
    def is_of_cells(self) -> bool:
        """Whether it comes from the red cells in photographs."""
        return not (self.is_thick or self.is_tally)

    @property
    def is_thick(self) -> bool:
        return self.film == Film.THICK

    @property
    def is_tally(self) -> bool:
        return self.source == Source.TALLY

    @property
    def is_crowded(self) -> bool:
        return self.is_thick and (self.infected or 0) >= _CROWDED_FIELD * (self.fields or math.inf)

    @property
    def gametocytes_seen(self) -> bool | None:
        """None if no tally counted them and none is staged: nobody may have looked for them."""
        if self.has_staged_gametocytes:
            return True
        counted = [each.gametocytes for each in self.films if each.gametocytes is not None]
        return any(counted) if counted else None

    @property
    def has_staged_gametocytes(self) -> bool:
        stages = self.photographed.stages
        return bool(stages and stages.gametocytes)

    @property
    def white_cells_per_ul(self) -> float:
        return 1000 * (self.white_cell_count or self.assumed_white_cell_count)

    @property
    def rests_on_screening(self) -> bool:
        return self.cells_checked is not None

    def naming(self, species: Collection[str]) -> "Result":
        """With the species that a signer identified. Only a confirmed parasite has one."""
        if self.outcome != Outcome.DETECTED:
            return self
        named = [each for each in Species.values if each in species]
        parts = [replace(each, species=named) if each.is_positive else each for each in self.parts]
        return replace(self, species=named, parts=parts)

    @property
    def label(self) -> str:
        if self.is_thick and self.outcome == Outcome.TOO_FEW:
            return str(_("Too few fields read"))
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
            thresholds[Species.KNOWLESI] = round(self.severe_knowlesi_per_ul / self.per_ul_at_1, 6)
        return thresholds

    def is_severe_at(self, percent: float) -> bool:
        if self.is_first_edition:
            return percent > self.severe_percent
        return any(percent >= threshold for threshold in self.severe_thresholds.values())

    @property
    def severity(self) -> Severity | None:
        """Where the count stands to the threshold. None never means "not severe"."""
        if self.parts:
            is_above = any(each.severity == Severity.ABOVE for each in self.parts)
            return Severity.ABOVE if is_above else self.lead.severity
        level, highest = self.percent, self.percent_high
        if self.is_thick and self.per_ul is not None:
            level = self.per_ul / self.per_ul_at_1
            highest = None if self.per_ul_high is None else self.per_ul_high / self.per_ul_at_1
        if level is None:
            return None
        if self.is_severe_at(level):
            return Severity.ABOVE
        may_reach = self.is_severe_at(math.inf if highest is None else highest)
        return Severity.POSSIBLE if may_reach else None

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
        return None if percent is None else round(percent * self.per_ul_at_1)

    @property
    def per_ul_at_1(self) -> float:
        """Parasites per µL at a parasitemia of 1%."""
        return 10_000 * (self.red_cell_count or self.assumed_red_cell_count)


def combined(photographed: Result, others: Collection[Result]) -> Result:
    """One result for a slide. Its cells and percents are a thin film's, as they always were."""
    if not others:
        return photographed
    parts = sorted([photographed, *others], key=_precedence)
    lead, thin = parts[0], next(each for each in parts if not each.is_thick)
    if (thin.outcome, thin.is_minimum) != (lead.outcome, lead.is_minimum):
        # The thin film's figures would mislead beside the thick film's outcome. `parts` keeps them.
        thin = replace(thin, infected=None, upper_percent=None)
        thin = replace(thin, percent=None, percent_low=None, percent_high=None)
    led = ("outcome", "film", "source", "is_minimum", "upper_per_ul")
    densities = ("per_ul", "per_ul_low", "per_ul_high")
    return replace(thin, parts=parts, **{name: getattr(lead, name) for name in (*led, *densities)})


def _precedence(part: Result) -> tuple[object, ...]:
    """The weightiest outcome, then a severe count, then the most precise, then the thick film."""
    spread = part.per_ul_high / part.per_ul if part.per_ul and part.per_ul_high else math.inf
    return (
        Outcome.values.index(part.outcome),
        part.severity != Severity.ABOVE,
        not part.per_ul,
        part.is_minimum,
        part.is_crowded,
        spread,
        not part.is_thick,
    )


def result_of(reading: Reading, site: SiteSettings) -> Result:
    """Of the thin film's photographs. Select the reading's `slide` and `method` with it."""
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
        white_cell_count=reading.slide.white_cell_count,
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
