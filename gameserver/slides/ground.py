"""Which counted cell lies at a point of an image, whichever image of the slide it is counted in."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
from django.db.models import Q

from gameserver.slides.models import Overlap, SlideCell
from vision.matching.alignment import Alignment, Points

SAME_CELL = 0.75
"""Radii between two findings of one cell. The centres of cells that touch are about 2 apart."""


class Point(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...


class Ground:
    """The counted cells of some images of a slide, and of those that overlap them."""

    def __init__(self, slide_id: int, image_ids: Collection[int]) -> None:
        touching = Q(image__in=image_ids) | Q(earlier__in=image_ids)
        self.overlaps = list(
            Overlap.objects.filter(touching, image__slide=slide_id, earlier__slide=slide_id)
        )
        # Two crops have no alignment: each is one cell.
        self._ways: dict[int, list[tuple[int, Alignment | None]]] = defaultdict(list)
        for each in self.overlaps:
            way = Alignment.of(each.pairs, each.is_mirrored) if each.pairs else None
            self._ways[each.image_id].append((each.earlier_id, way))
            self._ways[each.earlier_id].append((each.image_id, way and way.backwards))
        self.cells: dict[int, list[SlideCell]] = defaultdict(list)
        for cell in SlideCell.objects.filter(image__in={*image_ids, *self._ways}).order_by("pk"):
            self.cells[cell.image_id].append(cell)

    def cells_at(
        self, image_id: int, points: Sequence[Point], reach: float = SAME_CELL
    ) -> list[SlideCell | None]:
        """For each point, the nearest counted cell within `reach` of that cell's radii."""
        here = _places(points)
        found: list[SlideCell | None] = [None] * len(points)
        nearest = np.full(len(points), reach)
        views = [(self.cells[image_id], here)]
        for other, way in self._ways[image_id]:
            if cells := self.cells[other]:
                views.append((cells, way.carry(here) if way else _places(cells)))
        for cells, places in views:
            if cells and points:
                radii = np.maximum([cell.radius for cell in cells], 1)
                gaps = np.abs(places[:, None] - _places(cells)) / radii
                for point in np.flatnonzero(gaps.min(axis=1) <= nearest):
                    found[point], nearest[point] = cells[gaps[point].argmin()], gaps[point].min()
        return found


def _places(points: Sequence[Point]) -> Points:
    return np.array([complex(point.x, point.y) for point in points])
