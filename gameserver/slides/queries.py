import math
from typing import NamedTuple

from django.db.models import Max, Min, QuerySet

from gameserver.slides.models import Image, Kind, Slide, SlideCell, Upload


def fields_of(slide: Slide) -> QuerySet[Image]:
    return slide.images.filter(kind=Kind.FIELD).order_by("pk")


def cell_at(field: Image, x: float, y: float) -> int | None:
    """The id of the cell that covers a point, if one does."""
    places = field.cells.values_list("cell", "x", "y", "radius")
    reach, cell = min(
        (math.dist((x, y), centre) / max(radius, 1), cell) for cell, *centre, radius in places
    )
    return int(cell) if reach <= 1 else None


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def views_of(fields: QuerySet[Image]) -> dict[int, Box]:
    """The part of each field that holds cells. Much of a picture through an eyepiece is black."""
    ends = (Min("cells__x"), Min("cells__y"), Max("cells__x"), Max("cells__y"))
    rows = fields.values_list("pk", "width", "height").annotate(*ends, Max("cells__radius"))
    views = {}
    for pk, width, height, left, top, right, bottom, radius in rows:
        left, top = max(left - radius, 0), max(top - radius, 0)
        right, bottom = min(right + radius, width), min(bottom + radius, height)
        views[pk] = Box(left, top, right - left, bottom - top)
    return views


def failed_images() -> QuerySet[Image]:
    """Files, and entries of zips, that gave no cells."""
    return Image.objects.exclude(problem="")


def stored_uploads() -> QuerySet[Upload]:
    """Uploads whose file is still there: to be cut, or cut and about to be removed."""
    return Upload.objects.exclude(file="")


def cells_to_admit() -> QuerySet[SlideCell]:
    return SlideCell.objects.filter(is_admitted=False)


def is_being_cut(slide: Slide) -> bool:
    return (
        stored_uploads().filter(slide=slide, is_cut=False).exists()
        or cells_to_admit().filter(slide=slide).exists()
    )
