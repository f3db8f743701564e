"""How figures are rounded and printed."""

from collections.abc import Collection
from decimal import Decimal

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from gameserver.reports.content.results import Result, Species, Stages


def count(number: int) -> str:
    return number_format(number, force_grouping=True)


def significant(number: float, digits: int = 2, apart_from: Collection[float] = ()) -> Decimal:
    """Rounded to `digits` figures, or to as many more as keep it on its side of each limit."""
    figure = Decimal(f"{number:.{digits - 1}e}") if number else Decimal()
    if any((float(figure) >= limit) != (number >= limit) for limit in apart_from):
        return significant(number, digits + 1, apart_from)
    return figure


def rounded(number: float, apart_from: Collection[float] = ()) -> str:
    """To two significant figures, which is all that a count of cells supports."""
    return number_format(f"{significant(number, 2, apart_from):f}", force_grouping=True)


def percent(number: float, apart_from: Collection[float] = ()) -> str:
    return _("%(number)s%%") % {"number": rounded(number, apart_from)}


def probability(chance: float) -> str:
    """Never 0% or 100%: only a person's review is taken as certain."""
    if 0.01 <= chance <= 0.99:
        return _("%(number)s%%") % {"number": round(100 * chance)}
    return _("%(number)s%%") % {"number": "<1" if chance < 0.01 else ">99"}


def severe_limits(result: Result) -> list[float]:
    """The percents that no figure of this result may be rounded across."""
    return [] if result.is_first_edition else [result.severe_percent]


def severe_per_ul(result: Result) -> int:
    return round(result.severe_percent * result.per_ul_at_1)


def figures(result: Result) -> dict[str, str]:
    """The result's numbers as printed, by name. 1.96% is not "2.0%" beside a threshold of 2%."""
    shown = figures_of(result, result)
    if result.is_thick and result.is_tally and result.per_ul is not None:
        shown["per_ul"] = count(result.per_ul)  # The microscopist can check it by hand.
    return shown


def figures_of(numbers: Result | Stages, result: Result) -> dict[str, str]:
    """The percents and densities that `numbers` has, rounded by the result's thresholds."""
    densities = [result.severe_knowlesi_per_ul] if Species.KNOWLESI in result.species else []
    if result.is_thick:
        densities.append(severe_per_ul(result))
    percents = ("percent", "percent_low", "percent_high", "upper_percent")
    return {
        name: show(value, limits)
        for show, limits, names in (
            (percent, severe_limits(result), percents),
            (rounded, densities, ("per_ul", "per_ul_low", "per_ul_high", "upper_per_ul")),
        )
        for name in names
        if (value := getattr(numbers, name, None)) is not None
    }


def counts(result: Result) -> dict[str, str]:
    numbers = {
        "confirmed": result.confirmed,
        "infected": result.infected or 0,
        "cells": result.cells,
        "read": result.cells_read,
        "seen": result.cells_read if result.cells_seen is None else result.cells_seen,
        "needed": result.min_cells,
        "white": result.white_cells or 0,
        "fields": result.fields or 0,
    }
    return {name: count(number) for name, number in numbers.items()}
