"""A month's figures. Each is the length of one filtered register, so it can link to its slides."""

import calendar
import statistics
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from django.urls import register_converter
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic
from gameserver.reports.records.register import GROUPS, TESTED, Line, Verdict, lines_of

SPLITS = {"age": _("Age"), "sex": _("Sex"), "pregnancy": _("Pregnancy")}


class MonthConverter:
    """A month in an address, such as 2026-03, as its first day."""

    regex = "(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])"

    def to_python(self, text: str) -> date:
        return date.fromisoformat(f"{text}-01")

    def to_url(self, day: date) -> str:
        return f"{day:%Y-%m}"


register_converter(MonthConverter, "month")


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    groups: dict[str, str]


def figures() -> list[Figure]:
    results = GROUPS["result"]
    return [
        *(Figure(name, label, {"result": name}) for name, label in results.items()),
        *(
            Figure(f"species_{name}", f"{_('Species')}: {label}", {"species": name})
            for name, label in GROUPS["species"].items()
        ),
        *(
            Figure(
                f"{kind}_{name}_{result}",
                f"{label}: {results[result].lower()}",
                {kind: name, "result": result},
            )
            for kind in SPLITS
            for name, label in GROUPS[kind].items()
            for result in (TESTED, Verdict.POSITIVE.value)
        ),
    ]


@dataclass(frozen=True)
class Return:
    clinic: Clinic
    month: date

    @property
    def last_day(self) -> date:
        return last_day_of(self.month)

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self.clinic, self.month, self.last_day)

    def count(self, **groups: str) -> int:
        return sum(line.is_in(**groups) for line in self.lines)

    @property
    def to_amend(self) -> int:
        return sum(line.needs_amending for line in self.lines)

    @property
    def turnaround_minutes(self) -> dict[str, float | None]:
        """From receipt to the first signature. An amendment does not make a result late."""
        minutes = sorted(
            (line.first_signed_at - line.slide.created_at).total_seconds() / 60
            for line in self.lines
            if line.first_signed_at
        )
        if not minutes:
            return {"median": None, "longest": None}
        return {"median": round(statistics.median(minutes), 1), "longest": round(minutes[-1], 1)}

    def summary(self) -> dict[str, Any]:
        def split(kind: str) -> dict[str, dict[str, int]]:
            results = (TESTED, Verdict.POSITIVE.value)
            return {
                name: {result: self.count(result=result, **{kind: name}) for result in results}
                for name in GROUPS[kind]
            }

        return {
            "clinic": self.clinic.pk,
            "month": f"{self.month:%Y-%m}",
            **{name: self.count(result=name) for name in GROUPS["result"]},
            "to_amend": self.to_amend,
            "by_species": {name: self.count(species=name) for name in GROUPS["species"]},
            **{f"by_{kind}": split(kind) for kind in SPLITS},
            "turnaround_minutes": self.turnaround_minutes,
        }


def last_day_of(month: date) -> date:
    return month.replace(day=calendar.monthrange(month.year, month.month)[1])
