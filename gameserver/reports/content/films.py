"""What was counted on a film, other than the red cells in photographs, and the finding it gives."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scipy.special import betaincinv

from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Reading
from gameserver.reports.content.asexual import with_stages
from gameserver.reports.content.results import Outcome, Result, combined, result_of
from gameserver.slides.models import Film, Slide
from gameserver.stages.models import Stage

# WHO's rule for a thick film.
WHITE_CELLS = 200
WHITE_CELLS_IF_FEW = 500
FEW_PARASITES = 100
FIELDS_FOR_NONE_SEEN = 100


class Looks(NamedTuple):
    """How many of a thick film's candidates a reviewer saw. See `Result` for the last three."""

    candidates: int
    reviewed: int
    checked: int | None = None
    sampled: int | None = None
    chance_shown: float | None = None


@dataclass(frozen=True)
class Count:
    """`parasites` are those that a person confirmed, and on a thin film the infected cells."""

    film: str
    source: str
    parasites: int
    is_enough: bool
    white_cells: int | None = None
    red_cells: int | None = None
    fields: int | None = None
    gametocytes: int | None = None
    min_cells: int = 0
    readers: list[str] = field(default_factory=list)
    # If not all were looked at: how many parasites there are, and the 95% interval of that.
    estimate: tuple[int, float, float] | None = None
    is_suspected: bool = False
    is_read: bool = True
    is_minimum: bool = False
    looks: Looks | None = None

    @property
    def outcome(self) -> Outcome:
        if self.parasites or self.gametocytes:
            return Outcome.DETECTED
        if self.is_suspected:
            return Outcome.SUSPECTED
        if not self.is_read:
            return Outcome.PENDING
        return Outcome.NONE_SEEN if self.is_enough else Outcome.TOO_FEW


def white_cells_needed(parasites: int) -> int:
    return WHITE_CELLS if parasites >= FEW_PARASITES else WHITE_CELLS_IF_FEW


def slide_result(
    reading: Reading, site: SiteSettings, counts: Collection[Count], stages: Counter[Stage]
) -> Result:
    """From all of the slide's films. `queries.counts_of` gives the counts."""
    others = [finding_of(count, reading.slide, site) for count in counts]
    return combined(with_stages(result_of(reading, site), stages), others)


def finding_of(count: Count, slide: Slide, site: SiteSettings) -> Result:
    cells = count.red_cells or 0
    result = Result(
        outcome=count.outcome.value,
        film=str(count.film),
        source=str(count.source),
        cells=cells,
        cells_read=cells,
        cells_reviewed=cells,
        cells_seen=cells,
        cells_screened=0,
        cells_rejected=0,
        confirmed=count.parasites,
        white_cells=count.white_cells,
        fields=count.fields,
        gametocytes=count.gametocytes,
        readers=count.readers,
        is_short=not count.is_enough,
        min_cells=count.min_cells or site.min_cells,
        severe_percent=site.severe_percent,
        red_cell_count=slide.red_cell_count,
        white_cell_count=slide.white_cell_count,
    )
    if looks := count.looks:
        result = replace(
            result,
            cells_screened=looks.candidates,
            cells_reviewed=looks.reviewed,
            cells_checked=looks.checked,
            cells_sampled=looks.sampled,
            chance_shown=looks.chance_shown,
        )
    if result.outcome == Outcome.PENDING:
        return result
    if count.film == Film.THIN:
        return _against_red_cells(result).with_densities()
    return _against_white_cells(result, count) if count.white_cells else result


def _against_red_cells(result: Result) -> Result:
    found, healthy = result.confirmed, result.cells - result.confirmed
    if not result.is_positive:
        return replace(result, upper_percent=round(100 * _highest_if_none(healthy), 6))
    shares = (found / result.cells, *_share_interval(found, healthy))
    percent, low, high = (round(100 * share, 6) for share in shares)
    return replace(result, infected=found, percent=percent, percent_low=low, percent_high=high)


def _against_white_cells(result: Result, count: Count) -> Result:
    """Parasites per µL = parasites × white cells per µL ÷ white cells counted.

    Both counts are Poisson, so given their sum the parasites' share is binomial. The odds of its
    exact limits are the limits of the ratio. An estimate's own doubt is added in quadrature.
    """
    white, in_a_ul = count.white_cells or 0, result.white_cells_per_ul
    if not result.is_positive:
        shown = 1.0 if result.chance_shown is None else result.chance_shown
        bound = round(in_a_ul * _odds(_highest_if_none(white)) / shown) if shown else None
        return replace(result, upper_per_ul=bound)
    found, fewest, most = count.estimate or (count.parasites,) * 3
    if count.is_minimum:
        return replace(
            result, infected=found, per_ul=round(found * in_a_ul / white), is_minimum=True
        )
    if count.is_suspected and not found:
        return result
    low, high = (white * _odds(share) for share in _share_interval(found, white))
    low = max(found - math.hypot(found - low, found - fewest), 0)
    high = found + math.hypot(high - found, most - found)
    per_ul, per_ul_low, per_ul_high = (round(each * in_a_ul / white) for each in (found, low, high))
    return replace(
        result, infected=found, per_ul=per_ul, per_ul_low=per_ul_low, per_ul_high=per_ul_high
    )


def _share_interval(found: int, others: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval."""
    low = float(betaincinv(found, others + 1, 0.025)) if found else 0.0
    return low, float(betaincinv(found + 1, others, 0.975)) if others else 1.0


def _highest_if_none(others: int) -> float:
    """The one-sided 95% bound on a share of which none was seen."""
    return 1 - math.pow(0.05, 1 / others)


def _odds(share: float) -> float:
    return share / (1 - share)
