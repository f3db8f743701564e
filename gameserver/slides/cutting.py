"""From stored uploads to cells, a batch at a time.

Each batch commits its cells together with its place in the upload, so a worker that is killed
goes on where it stopped and adds nothing twice.
"""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from django.core.files.base import ContentFile
from django.db import transaction

from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell
from gameserver.jobs.apart import CannotStart, Crashed, run_apart
from gameserver.jobs.owed import wake
from gameserver.slides import extracting, queries
from gameserver.slides.actions import lock_live_slide, lock_slide
from gameserver.slides.models import Image, Slide, SlideCell, Upload
from gameserver.sql.bulk import update_rows
from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell
from vision.sources import walk

logger = logging.getLogger(__name__)

# A batch is a few hundred crops or a single photograph: about a second's work.
_BATCH_FILES = 250
_BATCH_BYTES = 2_000_000
_BATCH_SECONDS = 120
_BATCHES_PER_TURN = 8  # Then other slides get their turn, and these cells go to the players.


@dataclass(frozen=True)
class _Item:
    upload: Upload
    name: str
    data: bytes = b""
    problem: str = ""

    @property
    def digest(self) -> str:
        """With the bytes, since a phone gives all its photographs one name."""
        return hashlib.sha256(self.name.encode(errors="replace") + self.data).hexdigest()


def cut_some(slide: Slide) -> None:
    """Cut the slide's next few batches, and ask to be woken again if there are more."""
    uploads = queries.stored_uploads().filter(slide=slide)
    items = _items(list(uploads.filter(is_cut=False).order_by("pk")[: _BATCH_FILES * 10]))
    for batch in islice(_batches(items), _BATCHES_PER_TURN):
        readable = [item for item in batch if item.data]
        results = iter(_extract(readable))
        _store(slide, [(item, next(results) if item.data else item.problem) for item in batch])
    # The original may hold a location or a name, so it goes as soon as it has been cut.
    finished = list(uploads.filter(is_cut=True))
    for upload in finished:
        upload.file.delete(save=False)
    update_rows(Upload, ["file"], ((upload.pk, "") for upload in finished))
    wake("diagnosis.admit", slide.pk)
    if uploads.exists():
        wake("slides.cut", slide.pk)


def add_marked_cell(image: Image, x: float, y: float) -> int:
    """Cut out a cell that the cutter missed, around a point of a field. Returns its id."""
    radii = sorted(image.cells.values_list("radius", flat=True))
    with image.picture.open("rb") as file:
        place = (x, y, radii[len(radii) // 2], image.picture_scale)
        found = run_apart(extracting.cut_marked, file.read(), *place, seconds=_BATCH_SECONDS)
    with transaction.atomic():
        slide = lock_live_slide(image.slide_id)
        known = queries.cell_at(image, x, y)  # A retry or a colleague may have got in first.
        return known or _add_cells(slide, [(image, found)], is_marked=True)[0].cell_id


def _items(uploads: Sequence[Upload]) -> Iterator[_Item]:
    """The images still to cut. An item with no name marks the end of an upload."""
    for upload in uploads:
        try:
            file = upload.file.storage.open(str(upload.file.name))
        except FileNotFoundError:
            yield _Item(upload, upload.name, problem="The stored file is missing. Send it again.")
        else:
            with file:
                for source in islice(walk(file, upload.name), upload.images_cut, None):
                    try:
                        data = source.read()
                        yield _Item(upload, source.name, data, "" if data else "The file is empty.")
                    except Unusable as error:
                        yield _Item(upload, source.name, problem=str(error))
        yield _Item(upload, "")


def _batches(items: Iterator[_Item]) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    size = 0
    for item in items:
        if item.name and (len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item.data)
    if batch:
        yield batch


def _extract(items: Sequence[_Item], *, is_retry: bool = False) -> list[Extraction | str]:
    """If the batch fails, halve it until the file at fault is alone, so that the rest go on."""
    if not items:
        return []
    files = [(item.data, item.upload.kind) for item in items]
    try:
        return run_apart(extracting.extract_all, files, seconds=_BATCH_SECONDS)
    except CannotStart:
        raise  # No file is at fault, so the task is tried again.
    except Exception as error:
        if len(items) > 1:
            half = len(items) // 2
            return _extract(items[:half]) + _extract(items[half:])
        if isinstance(error, Crashed) and not is_retry:
            return _extract(items, is_retry=True)  # The system may just have been short of memory.
        logger.exception("The cutter failed on an image of upload %s", items[0].upload.pk)
        cause = error if isinstance(error, Crashed) else "failed"
        return [f"The cutter {cause} on this file."]


def _store(slide: Slide, results: Sequence[tuple[_Item, Extraction | str]]) -> None:
    extractions = [result for _, result in results if isinstance(result, Extraction)]
    digests = [extraction.digest for extraction in extractions]
    counted = slide.images.exclude(digest="").filter(digest__in=digests)
    seen = set(counted.values_list("digest", flat=True))
    images: list[Image] = []
    failures: dict[str, Image] = {}
    found: list[tuple[Image, FoundCell]] = []
    for item, result in results:
        if not item.name:
            item.upload.is_cut = True
            continue
        item.upload.images_cut += 1
        image = Image(slide=slide, name=item.name.replace("\0", "")[-255:])
        if isinstance(result, str):
            image.problem, image.digest = result, item.digest
            item.upload.digest = f"failed {item.upload.pk}"  # So that it may be sent again.
            if failures.setdefault(image.digest, image) is image:
                images.append(image)
            continue
        images.append(image)
        if result.digest in seen:
            image.is_repeat = True
        else:
            seen.add(result.digest)
            _describe(image, result)
            found += [(image, cell) for cell in result.cells]
    uploads = {item.upload.pk: item.upload for item, _ in results}.values()
    with transaction.atomic():
        slide = lock_slide(slide.pk)
        if slide.deleted_at:
            for image in images:
                image.picture.delete(save=False)
            return
        tried_again = [item.digest for item, _ in results if item.name]
        queries.failed_images().filter(slide=slide, digest__in=tried_again).delete()
        Image.objects.bulk_create(images)
        _add_cells(slide, found)
        progress = ((each.pk, each.images_cut, each.is_cut, each.digest) for each in uploads)
        update_rows(Upload, ["images_cut", "is_cut", "digest"], progress)


def _describe(image: Image, extraction: Extraction) -> None:
    image.kind, image.digest = extraction.kind, extraction.digest
    image.width, image.height = extraction.width, extraction.height
    image.picture_scale, image.left_out = extraction.picture_scale, extraction.left_out
    if extraction.picture:
        image.picture.save("picture", ContentFile(extraction.picture), save=False)


def _add_cells(
    slide: Slide, found: Sequence[tuple[Image, FoundCell]], *, is_marked: bool = False
) -> list[SlideCell]:
    clinic, donor = slide.clinic, f"slide {_first_slide_of_patient(slide)}"
    cells = [
        Cell(
            clinic=clinic, is_drawn=clinic.is_sample, donor=donor, batch=slide.pk, stain=each.stain
        )
        for _, each in found
    ]
    create_cells(cells, [each.tile for _, each in found])
    return SlideCell.objects.bulk_create(
        SlideCell(
            cell=cell,
            slide=slide,
            image=image,
            x=each.x,
            y=each.y,
            radius=each.radius,
            is_marked=is_marked,
        )
        for cell, (image, each) in zip(cells, found, strict=True)
    )


def _first_slide_of_patient(slide: Slide) -> int:
    """Stands for the patient wherever cells must be kept together, without naming anyone."""
    if not slide.patient_key:
        return slide.pk
    same = slide.clinic.slides.filter(patient_key=slide.patient_key)
    return min(same.values_list("pk", flat=True))
