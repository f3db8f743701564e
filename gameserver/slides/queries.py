from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import BigIntegerField, Count, F, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gameserver.cells.models import Spot
from gameserver.slides.models import HiddenCell, Image, Kind, Overlap, Slide, SlideCell, Upload


def fields_of(slide: Slide) -> QuerySet[Image]:
    return slide.images.filter(kind=Kind.FIELD, is_repeat=False).order_by("pk")


def with_parts(slide: Slide) -> QuerySet[Slide]:
    return Slide.objects.filter(Q(pk=slide.pk) | Q(part_of=slide))


def all_images(slide: Slide) -> QuerySet[Image]:
    """Those of its parts too."""
    return Image.objects.filter(slide__in=with_parts(slide))


def white_cells() -> QuerySet[Spot]:
    """A reviewer who confirms one as a parasite overrules its looks."""
    return Spot.objects.filter(is_white=True).exclude(cell__reference=True)


def images_of(slide: Slide) -> QuerySet[Image]:
    """All, each with its `cell_count`, its `hidden_count` and the id of its `first_cell`."""
    hidden = HiddenCell.objects.filter(image=OuterRef("pk")).values("image").annotate(n=Count("pk"))
    return (
        all_images(slide)
        .annotate(
            film=F("slide__question"),
            whole_id=Coalesce("slide__part_of", "slide", output_field=BigIntegerField()),
            cell_count=Count("cells"),
            first_cell=Min("cells"),
            hidden_count=Coalesce(Subquery(hidden.values("n")), 0),
        )
        .order_by("pk")
    )


def with_overlaps(images: Iterable[Image]) -> list[Image]:
    """Gives each image, as `overlapped`, the others of its slide that share cells with it."""
    by_id, others = {image.pk: image for image in images}, defaultdict(list)
    touching = Q(image__in=by_id) | Q(earlier__in=by_id)
    overlaps = Overlap.objects.filter(touching, image__slide=F("earlier__slide")).defer("pairs")
    for each in overlaps.select_related("image", "earlier").order_by("earlier", "image"):
        others[each.image_id].append(each.earlier)
        others[each.earlier_id].append(each.image)
    for pk, image in by_id.items():
        image.overlapped = others[pk]  # type: ignore[attr-defined]
    return list(by_id.values())


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def views_of(fields: QuerySet[Image]) -> dict[int, Box]:
    """The part of each field that holds cells. Much of a picture through an eyepiece is black."""
    ends = (Min("x"), Min("y"), Max("x"), Max("y"), Max("radius"))
    found = defaultdict(list)
    for cells in (SlideCell.objects, HiddenCell.objects):
        for image, *row in cells.filter(image__in=fields).values_list("image").annotate(*ends):
            found[image].append(row)
    views = {}
    for pk, width, height in fields.values_list("pk", "width", "height"):
        columns = list(zip(*found[pk] or [[0, 0, width, height, 0]], strict=True))
        (left, top), (right, bottom, radius) = map(min, columns[:2]), map(max, columns[2:])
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
