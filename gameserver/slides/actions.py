"""Creating, adding to and erasing slides."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, User
from gameserver.cells.actions import erase_cells
from gameserver.cells.models import Field
from gameserver.jobs.owed import wake
from gameserver.refusal import Refused
from gameserver.slides.models import Image, Kind, Slide, Upload, storage_folder
from gameserver.sql.erasing import erase_on_commit
from vision.errors import Unusable
from vision.limits import MAX_IMAGE_BYTES, MEGABYTE
from vision.sources import check_archive, is_archive, walk


@dataclass(frozen=True)
class Receipt:
    name: str
    status: Literal["accepted", "repeated", "skipped", "refused"]
    problem: str = ""


@transaction.atomic
def create_slide(actor: User | None, clinic: Clinic, **details: Any) -> Slide:
    slide = Slide.objects.create(clinic=clinic, created_by=actor, **details)
    audit.record(actor, "slide.created", slide)
    return slide


def add_files(
    actor: User | None, slide: Slide, files: Sequence[File], kind: Kind = Kind.AUTO
) -> list[Receipt]:
    """Store files for a worker to cut. Sending a file again adds nothing.

    If the storage refuses a write, its error is raised and none of the files is added.
    """
    known = set(slide.uploads.filter(kind=kind).values_list("digest", flat=True))
    receipts, uploads, refused = [], [], []
    try:
        for file in files:
            receipt = _inspect(file)
            if receipt.status == "refused":
                refused.append(Image(slide=slide, name=receipt.name, problem=receipt.problem))
            elif receipt.status == "accepted":
                digest = _digest(file)
                if digest in known:
                    receipt = Receipt(receipt.name, "repeated")
                else:
                    known.add(digest)
                    upload = Upload(slide=slide, name=receipt.name, digest=digest, kind=kind)
                    upload.file.save("upload", file, save=False)
                    uploads.append(upload)
            receipts.append(receipt)
        surplus = _register(actor, slide, uploads, refused)
    except BaseException:
        _remove_files(uploads)
        raise
    _remove_files(surplus)
    return receipts


def lock_slide(slide_id: int) -> Slide:
    """Hold the slide until the transaction ends, against a deletion or another change."""
    # Not joined to its clinic, which PostgreSQL would give as it was before the wait for the lock.
    return Slide.objects.select_for_update(no_key=True).get(pk=slide_id)


def lock_live_slide(slide_id: int) -> Slide:
    """The same, for a person's change, which is refused if a deletion got in first."""
    slide = lock_slide(slide_id)
    if slide.deleted_at:
        raise Refused(_("This slide has been deleted."), "deleted")
    return slide


@transaction.atomic
def erase_slide(actor: User, slide: Slide) -> None:
    """Erase the pixels and all that could name a patient. The cells' anonymous votes stay."""
    slide = lock_slide(slide.pk)
    erase_cells(slide.cells.values_list("cell", flat=True))
    slide.cells.all().delete()
    slide.accession = slide.patient_reference = slide.notes = slide.stain = slide.request_key = ""
    slide.collected_at = slide.red_cell_count = slide.white_cell_count = None
    slide.age = slide.is_pregnant = None
    slide.sex = slide.place = slide.rapid_test = ""
    slide.is_positive_elsewhere = False
    slide.deleted_at, slide.has_files_to_remove = timezone.now(), True
    slide.save()
    _delete_images(slide.images.all())
    slide.uploads.all().delete()
    if not slide.part_of_id:
        audit.record(actor, "slide.deleted", slide)
    wake("slides.remove_files", slide.pk)


def discard_images(images: QuerySet[Image]) -> None:
    """Erase images whose cells have been taken off them. The caller holds the slide's lock."""
    # The cutter deletes the file of every upload that is cut, and is woken until it has.
    Upload.objects.bulk_create(
        Upload(slide_id=slide, digest=f"image {pk}", file=picture, is_cut=True)
        for pk, slide, picture in images.exclude(picture="").values_list("pk", "slide", "picture")
    )
    _delete_images(images)


def _delete_images(images: QuerySet[Image]) -> None:
    # Locked first, since another slide's cutter may be recording an overlap with one of them.
    if list(images.select_for_update().order_by("pk").values_list("pk")):
        views = list(images.exclude(view=None).values_list("view", flat=True))
        images.delete()
        Field.objects.filter(pk__in=views).only("pk").delete()
        erase_on_commit()


def allow_again(uploads: QuerySet[Upload]) -> None:
    """Let these files be sent again, where they would be taken for a retry."""
    uploads.update(digest=Concat(Value("spent "), Cast("pk", CharField())))


def forget_upload(image: Image) -> None:
    """Let the file that brought an image be sent again, and drop a name that may be a patient's."""
    uploads = Upload.objects.filter(slide=image.slide_id, is_cut=True)
    # An entry of a zip is named ZIP/ENTRY.
    sources = uploads.filter(name__in=[image.name, image.name.partition("/")[0]])
    allow_again(sources)
    if not image.slide.images.filter(name=image.name).exclude(pk=image.pk).exists():
        uploads.filter(name=image.name).update(name="")


def cut_again(actor: User, image: Image, kind: Kind) -> bool:
    """Have an image's kept picture cut as `kind`, and say whether that is work for the cutter.

    The image stays unless the new cut gives cells.
    """
    if image.kind == kind:
        return False
    if not image.picture:
        message = _("This image was not kept whole. Send its file again, and choose the kind.")
        raise Refused(message, "not_kept")
    with image.picture.open("rb") as file:
        picture = ContentFile(file.read())
    upload = Upload(slide=image.slide, name=image.name, digest=f"again {image.pk}", kind=kind)
    upload.stands_for = image.digest
    upload.file.save("upload", picture, save=False)
    try:
        surplus = _register(actor, image.slide, [upload], [])
    except BaseException:
        _remove_files([upload])
        raise
    _remove_files(surplus)
    return not surplus


def remove_files(slide: Slide) -> None:
    """Finish erasing a deleted slide.

    This goes by the folder, since a process that was killed may have left a file with no row.
    """
    folder = storage_folder(slide.pk)
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
    Slide.objects.filter(pk=slide.pk).update(has_files_to_remove=False)


@transaction.atomic
def _register(
    actor: User | None, slide: Slide, uploads: list[Upload], refused: list[Image]
) -> list[Upload]:
    """Write the rows. Returns the uploads that a simultaneous retry has already added."""
    lock_live_slide(slide.pk)
    known = set(slide.uploads.values_list("digest", "kind"))
    new = [upload for upload in uploads if (upload.digest, upload.kind) not in known]
    Upload.objects.bulk_create(new, batch_size=500)
    named = set(slide.images.exclude(problem="").values_list("name", "problem"))
    Image.objects.bulk_create(each for each in refused if (each.name, each.problem) not in named)
    if new:
        audit.record(actor, "slide.files_added", slide, files=len(new))
        wake("slides.cut", slide.pk)
    return [upload for upload in uploads if (upload.digest, upload.kind) in known]


def _inspect(file: File) -> Receipt:
    """What can be told of a file without decoding it."""
    name = (file.name or "upload")[-255:]
    try:
        check_archive(file)
    except Unusable as error:
        return Receipt(name, "refused", str(error))
    holds_something = any(walk(file, name))
    if is_archive(file):
        problem = "" if holds_something else _("The zip holds no images.")
    elif not holds_something:
        return Receipt(name, "skipped")  # Litter, such as Thumbs.db.
    elif file.size > MAX_IMAGE_BYTES:
        limit = MAX_IMAGE_BYTES // MEGABYTE
        problem = _("The file is larger than the limit of %(limit)s MB.") % {"limit": limit}
    else:
        problem = "" if file.size else _("The file is empty.")
    return Receipt(name, "refused" if problem else "accepted", problem)


def _remove_files(uploads: list[Upload]) -> None:
    for upload in uploads:
        upload.file.delete(save=False)


def _digest(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
