"""Finding the earlier images whose cells a newly cut one shows again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet

from gameserver.jobs.child_process import run_apart
from gameserver.slides import extracting
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import Fingerprint, Image, Kind, Overlap, Slide
from gameserver.sql.bulk import batches
from vision.extraction import Extraction
from vision.matching.alignment import Link

_SECONDS = 120
_SECONDS_A_PAIR = 0.02  # Twenty times the usual.
_RECENT_FIELDS = 300  # Of the clinic's other slides. Equal pixels are noticed however old.
_CROPS_AT_ONCE = 500

Cut = Sequence[tuple[Image, Extraction]]


@dataclass
class Recognised:
    """Rows to write once the new images have been saved."""

    fingerprints: list[Fingerprint] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)


def recognise(slide: Slide, cut: Cut) -> Recognised:
    """The slow part, which holds no lock."""
    found = Recognised()
    if fields := [each for each in cut if each[0].kind == Kind.FIELD]:
        _fingerprint_old_fields(slide)
        _link_fields(slide, fields, found)
    if crops := [each for each in cut if each[0].kind == Kind.CROP]:
        _fingerprint_old_crops(slide)
        _link_crops(slide, crops, found)
    return found


def store(found: Recognised) -> list[Overlap]:
    """The caller holds the slide's lock. Returns the overlaps with images that are still there."""
    Fingerprint.objects.bulk_create(found.fingerprints)
    named = Image.objects.filter(pk__in={each.earlier.pk for each in found.overlaps})
    # The lock keeps an image of another slide from going before this transaction ends.
    present = set(named.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    return Overlap.objects.bulk_create(
        each for each in found.overlaps if each.earlier.pk in present
    )


def _link_fields(slide: Slide, fields: Cut, found: Recognised) -> None:
    new = [
        run_apart(
            extracting.fingerprint_field,
            cut.picture,
            [(cell.x, cell.y, cell.radius) for cell in cut.cells],
            cut.picture_scale,
            seconds=_SECONDS,
        )
        for _, cut in fields
    ]
    of_clinic = Fingerprint.objects.filter(image__slide__clinic=slide.clinic_id)
    of_fields = of_clinic.filter(image__kind=Kind.FIELD, image__slide__question=slide.question_id)
    own, own_data = _load(of_fields.filter(image__slide=slide).order_by("pk"))
    others, others_data = _load(
        of_fields.exclude(image__slide=slide).order_by("-pk")[:_RECENT_FIELDS]
    )
    own += [image for image, _ in fields]
    seconds = _SECONDS + _SECONDS_A_PAIR * len(new) * len(own)
    links = run_apart(extracting.link_fields, new, own_data, others_data, seconds=seconds)
    for (image, _), data, (within, across) in zip(fields, new, links, strict=True):
        found.fingerprints.append(Fingerprint(image=image, data=data))
        found.overlaps += [_overlap(image, own[link.earlier], link) for link in within]
        found.overlaps += [_overlap(image, others[link.earlier], link) for link in across]


def _overlap(image: Image, earlier: Image, link: Link) -> Overlap:
    pairs, is_mirrored = link.alignment.pairs, link.alignment.is_mirrored
    return Overlap(
        image=image, earlier=earlier, pairs=pairs, is_mirrored=is_mirrored, is_copy=link.is_copy
    )


def _link_crops(slide: Slide, crops: Cut, found: Recognised) -> None:
    tiles = [cut.cells[0].tile for _, cut in crops]
    new = run_apart(extracting.fingerprint_crops, tiles, seconds=_SECONDS)
    counted = slide.images.filter(kind=Kind.CROP, is_repeat=False)
    known = list(Fingerprint.objects.filter(image__in=counted).values_list("pk", "data"))
    own_data = [bytes(data) for _, data in known]
    originals = run_apart(extracting.link_crops, new, own_data, seconds=_SECONDS)
    for (image, _), data, place in zip(crops, new, originals, strict=True):
        found.fingerprints.append(Fingerprint(image=image, data=data))
        if place is not None:
            is_known = place < len(known)
            earlier = Image(pk=known[place][0]) if is_known else crops[place - len(known)][0]
            found.overlaps.append(
                Overlap(image=image, earlier=earlier, pairs=[], is_mirrored=False, is_copy=True)
            )


def _load(fingerprints: QuerySet[Fingerprint]) -> tuple[list[Image], list[bytes]]:
    rows = list(fingerprints.values_list("pk", "data"))
    return [Image(pk=pk) for pk, _ in rows], [bytes(data) for _, data in rows]


# Images that were cut before fingerprints were kept get theirs when their slide is added to.


def _fingerprint_old_fields(slide: Slide) -> None:
    for image in slide.images.filter(kind=Kind.FIELD, fingerprint=None).exclude(picture=""):
        cells = image.cells.filter(is_marked=False).order_by("pk")
        places = list(cells.values_list("x", "y", "radius"))
        try:
            with image.picture.open("rb") as file:
                picture = file.read()
        except FileNotFoundError:
            continue
        if places:
            job = (extracting.fingerprint_field, picture, places, image.picture_scale)
            _keep(slide, {image.pk: run_apart(*job, seconds=_SECONDS)})


def _fingerprint_old_crops(slide: Slide) -> None:
    cells = slide.cells.filter(image__kind=Kind.CROP, image__fingerprint=None)
    for batch in batches(list(cells.values_list("pk", flat=True)), _CROPS_AT_ONCE):
        tiles = dict(cells.filter(pk__in=batch).values_list("image", "cell__tile__jpeg"))
        jpegs = [bytes(jpeg) for jpeg in tiles.values()]
        made = run_apart(extracting.fingerprint_crops, jpegs, seconds=_SECONDS)
        _keep(slide, dict(zip(tiles, made, strict=True)))


@transaction.atomic
def _keep(slide: Slide, fingerprints: dict[int, bytes]) -> None:
    present = lock_slide(slide.pk).images.filter(pk__in=fingerprints).values_list("pk", flat=True)
    Fingerprint.objects.bulk_create(
        Fingerprint(image_id=pk, data=fingerprints[pk]) for pk in present
    )
