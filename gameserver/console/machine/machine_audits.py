"""The machine's record at each clinic."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, OuterRef, Q, Subquery

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell
from gameserver.diagnosis.models import Reading
from gameserver.machine.queries import confirmed_parasites
from gameserver.questions.models import THIN
from gameserver.shares import Share


@dataclass(frozen=True)
class Audit:
    """Of the cells that the machine cleared and people read anyway."""

    clinic: Clinic
    confirmed: int  # The clinic's parasites, on which a threshold rests.
    is_clearing: bool  # On its latest slide.
    audited: int = 0
    checked: int = 0  # Audited cells that people have settled or reviewed.
    missed: int = 0  # A reviewer confirmed a parasite.
    suspected: int = 0  # Players are sure of a parasite, and no reviewer has looked.

    @property
    def misses(self) -> Share:
        return Share(self.missed, self.checked)


def audits() -> list[Audit]:
    """One for each real clinic, those with misses first."""
    audited = Cell.objects.filter(is_audited=True, question=THIN).values("clinic")
    counted = audited.annotate(
        audited=Count("pk"),
        checked=Count("pk", Q(reference__isnull=False) | Q(settled__isnull=False)),
        missed=Count("pk", Q(reference=True)),
        suspected=Count("pk", Q(reference=None, settled=True)),
    )
    counts: dict[Any, dict[str, Any]] = {row.pop("clinic"): row for row in map(dict, counted)}
    judged = Reading.objects.filter(
        clinic=OuterRef("pk"), slide__question=THIN, method__isnull=False
    ).order_by("-pk")
    clinics = Clinic.objects.filter(is_sample=False).annotate(
        threshold=Subquery(judged.values("method__threshold")[:1])
    )
    confirmed = dict(confirmed_parasites(*clinics).values_list("clinic").annotate(Count("pk")))
    rows = [
        Audit(
            each, confirmed.get(each.pk, 0), each.threshold is not None, **counts.get(each.pk, {})
        )
        for each in clinics
    ]
    return sorted(rows, key=lambda row: (-row.missed, -row.suspected))
