"""From stored uploads to cells, a batch at a time.

Each batch commits its cells together with its place in the upload, so a worker that is killed
goes on where it stopped and adds nothing twice.
"""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, permutations

from django.core.files.base import ContentFile
from django.db import transaction

from gameserver.cells.actions import create_field
from gameserver.jobs.child_process import CannotStart, Crashed, run_apart
from gameserver.jobs.owed import wake
from gameserver.questions.subjects import LOOKS_THICK
from gameserver.slides import counting, extracting, queries, recognising
from gameserver.slides.actions import allow_again, discard_images, lock_slide
from gameserver.slides.models import Image, Kind, Slide, Upload
from gameserver.sql.bulk import update_rows
from vision.errors import Unusable
from vision.extraction import Extraction
from vision.sources import walk

logger = logging.getLogger(__name__)

# A batch is a few hundred crops or a single photograph: about a second's work.
_BATCH_FILES = 250
_BATCH_BYTES = 2_000_000
_BATCH_SECONDS = 120
_BATCHES_PER_TURN = 8  # Then other slides get their turn, and these cells go to the players.
_LONGEST_SURE_CROP = 400  # Pixels. A larger image may be a field.


@dataclass(frozen=True)
class _Item:
    upload: Upload
    name: str
    data: bytes = b""
    problem: str = ""

    @property
    def digest(self) -> str:
        """With the bytes, since a phone gives all its photographs one name."""
        named = self.name.encode(errors="replace") + self.data
        return self.upload.stands_for or hashlib.sha256(named).hexdigest()


def cut_some(slide: Slide) -> None:
    """Cut the slide's next few batches, and ask to be woken again if there are more."""
    uploads = queries.stored_uploads().filter(slide=slide).select_related("slide")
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
    files = [(item.data, item.upload.kind, item.upload.slide.question_id) for item in items]
    try:
        return run_apart(extracting.extract_all, files, seconds=_BATCH_SECONDS)
    except CannotStart:
        raise  # No file is at fault, so the task is tried again.
    except Exception as error:
        if len(items) > 1:
            half = len(items) // 2
            return _extract(items[:half]) + _extract(items[half:])
        if isinstance(error, Crashed) and not is_retry:
            # The system may just have been short of memory.
            return _extract(items, is_retry=True)
        logger.exception("The cutter failed on an image of upload %s", items[0].upload.pk)
        cause = error if isinstance(error, Crashed) else "failed"
        return [f"The cutter {cause} on this file."]


def _store(slide: Slide, results: Sequence[tuple[_Item, Extraction | str]]) -> None:
    cut: list[tuple[Image, Extraction]] = []
    failures: dict[str, Image] = {}
    images: list[Image] = []
    for item, result in results:
        if not item.name:
            item.upload.is_cut = True
            continue
        item.upload.images_cut += 1
        if isinstance(result, Extraction):
            images.append(_image_of(slide, item, result))
            cut.append((images[-1], result))
        elif item.digest not in failures:
            failures[item.digest] = _image_of(slide, item, result)
            images.append(failures[item.digest])
    uploads = {item.upload.pk: item.upload for item, _ in results}.values()
    recognised = recognising.recognise(slide, cut)
    with transaction.atomic():
        slide = lock_slide(slide.pk)
        if slide.deleted_at:
            for image in images:
                image.picture.delete(save=False)
            return
        tried_again = [item.digest for item, _ in results if item.name]
        discard_images(queries.failed_images().filter(slide=slide, digest__in=tried_again))
        for image, found in cut:
            if found.view:
                image.view = create_field(found.view, slide.question_id, slide.clinic)
        Image.objects.bulk_create(images)
        _replace_other_kind(slide, [image for image, _ in cut])
        counting.add_images(slide, cut, recognising.store(recognised))
        progress = ((each.pk, each.images_cut, each.is_cut) for each in uploads)
        update_rows(Upload, ["images_cut", "is_cut"], progress)
        failed = {item.upload.pk for item, _ in results if item.name and item.digest in failures}
        allow_again(Upload.objects.filter(pk__in=failed))


def _image_of(slide: Slide, item: _Item, result: Extraction | str) -> Image:
    image = Image(slide=slide, name=item.name.replace("\0", "")[-255:])
    if isinstance(result, str):
        image.problem, image.digest = result, item.digest
        image.looks_like_other_film = result == LOOKS_THICK
    else:
        image.kind, image.digest = result.kind, item.upload.stands_for or result.digest
        image.width, image.height = result.width, result.height
        image.left_out, image.looks_like_other_film = result.left_out, result.looks_like_other_film
    if kept := _picture_to_keep(item, result):
        picture, image.picture_scale = kept
        image.picture.save("picture", ContentFile(picture), save=False)
    return image


def _picture_to_keep(item: _Item, result: Extraction | str) -> tuple[bytes, float] | None:
    """Pictures are kept of fields, and of images that may need cutting again as another kind."""
    if isinstance(result, str):
        may_be_wrong = result == LOOKS_THICK or (bool(item.data) and item.upload.kind != Kind.AUTO)
    elif result.picture:
        return result.picture, result.picture_scale
    else:
        may_be_wrong = max(result.width, result.height) > _LONGEST_SURE_CROP
    if may_be_wrong:
        with suppress(Unusable, Crashed):
            return run_apart(extracting.picture_of, item.data, seconds=_BATCH_SECONDS)
    return None


def _replace_other_kind(slide: Slide, images: Sequence[Image]) -> None:
    """Pixels that are cut as a crop and then as a field, or the reverse, count as the latter."""
    for kind, other in permutations([Kind.CROP, Kind.FIELD]):
        if digests := [image.digest for image in images if image.kind == kind]:
            before = slide.images.filter(kind=other, digest__in=digests, pk__lt=images[0].pk)
            before.update(is_replaced=True)
