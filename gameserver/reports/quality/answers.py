"""What one reading says of a slide, and whether two readings say the same."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from scipy.special import bdtr

from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Recheck, Report
from gameserver.slides.models import Film

# The Obare criteria (doi:10.1186/s12936-020-03352-z).
_LEAST_CHANCE = 0.1
_LEAST_PER_UL = 200


@dataclass(frozen=True)
class Answer:
    is_positive: bool
    species: list[str]
    parasites: int = 0
    microlitres: float = 0  # Of blood read. Zero if the reading gives no count.

    @property
    def per_ul(self) -> int | None:
        return round(self.parasites / self.microlitres) if self.microlitres else None


class Agreement(NamedTuple):
    """None where the two readings cannot be compared."""

    presence: bool
    species: bool | None
    density: bool | None


def of_report(report: Report) -> Answer:
    lead = report.findings.result.lead
    answer = Answer(report.outcome == Outcome.DETECTED, report.species)
    if not answer.is_positive or lead.per_ul is None or lead.is_minimum:
        return answer
    blood = _microlitres(lead, lead.film, lead.white_cells, lead.cells)
    return replace(answer, parasites=lead.infected or 0, microlitres=blood)


def of_recheck(recheck: Recheck) -> Answer:
    """Uses the report's blood counts, so that correcting them later cannot change a comparison."""
    counted, signed = recheck.counted, recheck.report.findings.result
    answer = Answer(bool(counted.parasites or counted.gametocytes), recheck.species)
    if not answer.is_positive or counted.is_minimum:
        return answer
    blood = _microlitres(signed, counted.film, counted.white_cells, counted.red_cells)
    return replace(answer, parasites=counted.parasites, microlitres=blood)


def _microlitres(signed: Result, film: str, white: int | None, red: int | None) -> float:
    if film == Film.THICK:
        return (white or 0) / signed.white_cells_per_ul
    return (red or 0) / (100 * signed.per_ul_at_1)


def compare(one: Answer, other: Answer) -> Agreement:
    are_named, are_counted = one.species and other.species, one.microlitres and other.microlitres
    return Agreement(
        one.is_positive == other.is_positive,
        set(one.species) == set(other.species) if are_named else None,
        _counts_agree(one, other) if are_counted else None,
    )


def _counts_agree(one: Answer, other: Answer) -> bool:
    """If two Poisson counts share a density, their sum is split binomially by the blood read."""
    if max(one.per_ul or 0, other.per_ul or 0) <= _LEAST_PER_UL:
        return True
    found, blood = one.parasites + other.parasites, one.microlitres + other.microlitres
    as_few = (bdtr(each.parasites, found, each.microlitres / blood) for each in (one, other))
    return bool(2 * min(as_few) >= _LEAST_CHANCE)
