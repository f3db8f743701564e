"""What a thick film's photographs count to. Making the count needs no query."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from gameserver.accounts.models import SiteSettings
from gameserver.diagnosis.models import Phase, Reading
from gameserver.reports.content.films import WHITE_CELLS_IF_FEW, Count, Looks
from gameserver.reports.content.results import Outcome, Result, Source, result_of
from gameserver.slides.models import Film

# How far the white cells of fields that nobody has checked may be miscounted, 19 times in 20.
_WHITE_CELL_DOUBT = 0.2


class FieldCount(NamedTuple):
    white_cells: int
    confirmed: int
    is_checked: bool


def count_of(
    reading: Reading, fields: Collection[FieldCount], readers: list[str], site: SiteSettings
) -> Count:
    """`reading` is of the slide's thick part, whose cells are the candidates.

    The count is the first of these that there is: an estimate for all the fields, the total of the
    first fields if a reviewer has checked those whole, and the least that the confirmed ones allow.
    """
    read = result_of(reading, site)
    count = Count(
        film=Film.THICK,
        source=Source.PHOTOGRAPHS,
        parasites=reading.confirmed,
        white_cells=sum(field.white_cells for field in fields),
        fields=len(fields),
        readers=readers,
        is_enough=False,
        is_suspected=read.outcome == Outcome.SUSPECTED,
        is_read=bool(read.cells_reviewed or (read.cells_seen and reading.phase == Phase.FINISHED)),
        looks=Looks(read.cells, read.cells_reviewed),
    )
    # Only in the order sent: a field that was opened for its parasite is no sample of the film.
    checked = list(takewhile(lambda field: field.is_checked, fields))
    if len(checked) == len(fields) or read.cells_reviewed == read.cells:
        count = replace(count, estimate=(count.parasites,) * 3, is_enough=True)
    elif checked and not _is_enough(reading, read) and _hold_all(checked, count):
        white_cells = sum(field.white_cells for field in checked)
        is_enough = white_cells >= WHITE_CELLS_IF_FEW
        return replace(count, white_cells=white_cells, fields=len(checked), is_enough=is_enough)
    else:
        count = _estimated(count, reading, read)
    has_blood = (count.white_cells or 0) >= WHITE_CELLS_IF_FEW
    count = replace(count, is_enough=count.is_enough and has_blood)
    return _with_doubt_of_white_cells(
        count, sum(not field.is_checked for field in fields) / len(fields)
    )


def _hold_all(fields: Collection[FieldCount], count: Count) -> bool:
    return sum(field.confirmed for field in fields) == count.parasites


def _is_enough(reading: Reading, read: Result) -> bool:
    if reading.is_screened and (found := reading.screening):
        return found.is_enough
    return read.outcome == Outcome.NONE_SEEN or read.cells_read == read.cells


def _estimated(count: Count, reading: Reading, read: Result) -> Count:
    """From a review in the machine's order, or from the players' reading."""
    figures = reading.screening if reading.is_screened else reading.estimate
    looks = Looks(read.cells, read.cells_reviewed, read.cells_checked, read.cells_sampled)
    shown = read.cells_read / read.cells if read.chance_shown is None else read.chance_shown
    # An inconclusive reading by players rules nothing out.
    is_enough = _is_enough(reading, read) and read.outcome != Outcome.INCONCLUSIVE
    count = replace(count, looks=looks._replace(chance_shown=shown), is_enough=is_enough)
    if figures is None or read.percent_low is None:
        return replace(count, is_minimum=bool(count.parasites))
    return replace(count, estimate=(figures.count, figures.count_low, figures.count_high))


def _with_doubt_of_white_cells(count: Count, share_unchecked: float) -> Count:
    """The density is a ratio, so an error in the white cells is the same share of the parasites."""
    if count.estimate is None:
        return count
    found, low, high = count.estimate
    doubt = found * _WHITE_CELL_DOUBT * share_unchecked
    limits = found - math.hypot(found - low, doubt), found + math.hypot(high - found, doubt)
    return replace(count, estimate=(found, *limits))
