"""Counting each cell once, in the first image that shows it. Callers hold the slide's lock."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell, Field, Spot, Tile
from gameserver.slides.ground import Ground
from gameserver.slides.models import HiddenCell, Image, Kind, Overlap, Slide, SlideCell
from gameserver.sql.bulk import batches
from vision.extraction import Extraction, FoundCell

_BATCH = 500
Found = FoundCell | HiddenCell


def add_images(
    slide: Slide, cut: Sequence[tuple[Image, Extraction]], overlaps: Collection[Overlap]
) -> None:
    """Count the cells of newly saved images, and hide those that are counted already."""
    linked = {overlap.image_id for overlap in overlaps}
    found = [(image, cell) for image, extraction in cut for cell in extraction.cells]
    add_cells(slide, [place(image.pk, cell) for image, cell in found if image.pk not in linked])
    HiddenCell.objects.bulk_create(
        (HiddenCell(image=image, **vars(cell)) for image, cell in found if image.pk in linked),
        batch_size=200,
    )
    if linked:
        _uncover(slide, linked)


def hand_over(slide: Slide, image: Image) -> list[int]:
    """Before an image goes, have the images that overlap it count what it had hidden in them.

    Such a cell keeps its id, and so its votes and its review, and takes the other image's tile.
    Returns the ids of those cells. The ones left on the image are seen nowhere else.
    """
    overlaps = Ground(slide.pk, [image.pk]).overlaps
    others = {pk for each in overlaps for pk in (each.image_id, each.earlier_id)} - {image.pk}
    if image.kind == Kind.CROP and not image.is_repeat and others:
        # A copy of a crop is linked to the counted one alone.
        heir = min(others)
        image.later_overlaps.exclude(image=heir).update(earlier=heir)
    return _uncover(slide, others, leaving=image.pk) if others else []


def place(image_id: int, found: Found, *, is_marked: bool = False) -> tuple[SlideCell, Found]:
    where = {"x": found.x, "y": found.y, "radius": found.radius}
    return SlideCell(image_id=image_id, is_marked=is_marked, **where), found


def add_cells(slide: Slide, placed: Sequence[tuple[SlideCell, Found]]) -> None:
    clinic, donor = slide.clinic, f"slide {_first_slide_of_patient(slide.part_of or slide)}"
    cells = [
        Cell(
            question_id=slide.question_id,
            clinic=clinic,
            is_drawn=clinic.is_sample,
            donor=donor,
            batch=slide.pk,
            stain=each.stain,
        )
        for _, each in placed
    ]
    create_cells(cells, [bytes(each.tile) for _, each in placed])
    for cell, (where, _) in zip(cells, placed, strict=True):
        where.cell, where.slide = cell, slide
    SlideCell.objects.bulk_create(where for where, _ in placed)
    views = _views_of({where.image_id for where, _ in placed})
    Spot.objects.bulk_create(
        view.spot_at(where.cell, where.x, where.y, is_white=found.p_white > 0.5)
        for where, found in placed
        if (view := views.get(where.image_id))
    )


def _views_of(image_ids: Collection[int]) -> dict[int, Field | None]:
    images = Image.objects.filter(pk__in=image_ids, view__isnull=False).select_related("view")
    return {image.pk: image.view for image in images.defer("view__jpeg")}


def _uncover(slide: Slide, image_ids: Collection[int], leaving: int | None = None) -> list[int]:
    """Count these images' hidden cells that no image counts, or only the one that is `leaving`."""
    ground, hidden = Ground(slide.pk, image_ids), defaultdict(list)
    for cell in HiddenCell.objects.filter(image__in=image_ids).order_by("pk"):
        hidden[cell.image_id].append(cell)
    copies = {
        each.image_id for each in ground.overlaps if each.is_copy and each.earlier_id != leaving
    }
    parasites = slide.cells.filter(image=leaving, cell__reference=True)
    confirmed = set(parasites.values_list("pk", flat=True))
    new, moved, shown = [], [], []
    for image in sorted(hidden):
        for cell, counted in zip(hidden[image], ground.cells_at(image, hidden[image]), strict=True):
            if counted and counted.image_id != leaving:
                continue
            # A copy has no new cells. One found only in the copy is the cutter's own variation.
            if image in copies and not (counted and counted.pk in confirmed):
                continue
            if counted:
                ground.cells[counted.image_id].remove(counted)
                _move(counted, cell)
                moved.append(counted.pk)
            else:
                new.append(place(image, cell))
            ground.cells[image].append(counted or new[-1][0])
            shown.append(cell.pk)
    add_cells(slide, new)
    for batch in batches(shown, _BATCH):
        HiddenCell.objects.filter(pk__in=batch).delete()
    repeats = {image for image in image_ids if not ground.cells[image]}
    Image.objects.filter(pk__in=repeats).update(is_repeat=True)
    Image.objects.filter(pk__in={*image_ids} - repeats).update(is_repeat=False)
    return moved


def _move(counted: SlideCell, to: HiddenCell) -> None:
    counted.image_id, counted.x, counted.y, counted.radius = to.image_id, to.x, to.y, to.radius
    counted.save(update_fields=["image", "x", "y", "radius"])
    Tile.objects.filter(cell=counted.pk).update(jpeg=to.tile, piece=b"")
    if view := _views_of([to.image_id]).get(to.image_id):
        view.spot_at(counted.cell, to.x, to.y, is_white=counted.cell.spot.is_white).save()


def _first_slide_of_patient(slide: Slide) -> int:
    """Stands for the patient wherever cells must be kept together, without naming anyone."""
    if not slide.patient_key:
        return slide.pk
    same = slide.clinic.slides.filter(patient_key=slide.patient_key)
    return min(same.values_list("pk", flat=True))
