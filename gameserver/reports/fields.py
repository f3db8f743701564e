"""A slide's fields at a glance."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q

from gameserver.diagnosis.models import Diagnosis, Reading, Status
from gameserver.reports import suspects
from gameserver.slides.models import Image
from gameserver.slides.queries import Box, fields_of, views_of


@dataclass(frozen=True)
class FieldSummary:
    image: Image
    view: Box
    cells: int
    notable: list[Diagnosis]  # Taken for infected, or among the most suspect and not reviewed.

    @property
    def confirmed(self) -> int:
        return sum(cell.status == Status.REVIEWED for cell in self.notable)


def summaries(reading: Reading) -> list[FieldSummary]:
    fields = list(fields_of(reading.slide).annotate(cell_count=Count("cells")))
    if not fields:
        return []
    notable = defaultdict(list)
    worth_a_ring = Q(infected=True) | Q(cell__in=suspects.leading(reading))
    for cell in suspects.cells_of(reading).filter(worth_a_ring):
        notable[cell.image].append(cell)  # type: ignore[attr-defined]
    views = views_of(fields_of(reading.slide))
    return [
        FieldSummary(each, views[each.pk], each.cell_count, notable[each.pk]) for each in fields
    ]
