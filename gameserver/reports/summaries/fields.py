"""A slide's fields at a glance."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from gameserver.diagnosis.models import Diagnosis, Reading, Status
from gameserver.reports import queries
from gameserver.reports.content.thick_photographs import FieldCount
from gameserver.reports.review import suspects
from gameserver.slides.ground import Ground
from gameserver.slides.models import HiddenCell, Image
from gameserver.slides.queries import Box, fields_of, images_of, views_of


@dataclass(frozen=True)
class FieldSummary:
    image: Image
    view: Box
    cells: int
    hidden: int  # Cells that another field counts.
    notable: list[Diagnosis]  # Taken for infected, or among the most suspect and not reviewed.
    counted: FieldCount | None  # Of a thick field.

    @property
    def confirmed(self) -> int:
        return sum(cell.status == Status.REVIEWED for cell in self.notable)


def summaries(reading: Reading) -> list[FieldSummary]:
    fields: list[Any] = list(images_of(reading.slide).filter(pk__in=fields_of(reading.slide)))
    if not fields:
        return []
    notable = defaultdict(list)
    worth_a_ring = Q(infected=True) | Q(cell__in=suspects.leading(reading))
    for cell in suspects.cells_of(reading).filter(worth_a_ring):
        notable[cell.image].append(cell)  # type: ignore[attr-defined]
    views = views_of(fields_of(reading.slide))
    counts = queries.field_counts([reading.pk])[reading.pk] if reading.slide.part_of_id else {}
    return [
        FieldSummary(
            each,
            views[each.pk],
            each.cell_count,
            each.hidden_count,
            notable[each.pk],
            counts.get(each.pk),
        )
        for each in fields
    ]


def counted_elsewhere(reading: Reading, field: Image) -> list[tuple[HiddenCell, Diagnosis]]:
    """The field's cells that another field counts, each with its diagnosis there."""
    hidden = list(field.hidden_cells.defer("tile"))
    twins = Ground(field.slide_id, [field.pk]).cells_at(field.pk, hidden)
    pairs = [(cell, twin.pk) for cell, twin in zip(hidden, twins, strict=True) if twin]
    found = suspects.cells_of(reading).in_bulk([twin for _, twin in pairs])
    return [(cell, found[twin]) for cell, twin in pairs if twin in found]
