"""Creating, adding to and erasing slides."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.core.files import File
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, User
from gameserver.accounts.refusal import Refused
from gameserver.cells.actions import erase_cells
from gameserver.jobs.owed import wake
from gameserver.slides.models import Image, Kind, Slide, Upload
from vision.errors import Unusable
from vision.limits import MAX_IMAGE_BYTES, MEGABYTE
from vision.sources import check_archive, is_archive


@dataclass(frozen=True)
class Receipt:
    name: str
    status: Literal["accepted", "repeated", "refused"]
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
            name, digest = _display_name(file), _digest(file)
            if digest in known:
                receipts.append(Receipt(name, "repeated"))
                continue
            known.add(digest)
            try:
                _check_limits(file)
            except Unusable as error:
                receipts.append(Receipt(name, "refused", str(error)))
                refused.append(Image(slide=slide, name=name, problem=str(error)))
                continue
            upload = Upload(slide=slide, name=name, digest=digest, kind=kind)
            upload.file.save(name, file, save=False)
            uploads.append(upload)
            receipts.append(Receipt(name, "accepted"))
        surplus = _register(actor, slide, uploads, refused)
    except BaseException:
        _remove_files(uploads)
        raise
    _remove_files(surplus)
    return receipts


def lock_slide(slide_id: int) -> Slide:
    """Hold the slide until the transaction ends, against a deletion or another change."""
    slides = Slide.objects.select_related("clinic").select_for_update(no_key=True, of=["self"])
    return slides.get(pk=slide_id)


@transaction.atomic
def erase_slide(actor: User, slide: Slide) -> None:
    """Erase the pixels and all that could name a patient. The cells' anonymous votes stay."""
    slide = lock_slide(slide.pk)
    erase_cells(slide.cells.values_list("cell", flat=True))
    slide.cells.all().delete()
    slide.accession = slide.patient_reference = slide.notes = ""
    slide.collected_at = slide.red_cell_count = None
    slide.deleted_at, slide.has_files_to_remove = timezone.now(), True
    slide.save()
    # The rows that point to files stay, nameless, until a worker has removed the files.
    slide.images.filter(picture="").delete()
    slide.images.update(name="", digest="")
    slide.uploads.filter(file="").delete()
    slide.uploads.update(name="", is_cut=True)
    audit.record(actor, "slide.deleted", slide)
    wake("slides.remove_files", slide.pk)


def remove_files(slide: Slide) -> None:
    """Finish erasing a deleted slide."""
    for image in slide.images.all():
        image.picture.delete(save=False)
        image.delete()
    for upload in slide.uploads.all():
        upload.file.delete(save=False)
        upload.delete()
    Slide.objects.filter(pk=slide.pk).update(has_files_to_remove=False)


@transaction.atomic
def _register(
    actor: User | None, slide: Slide, uploads: list[Upload], refused: list[Image]
) -> list[Upload]:
    """Write the rows. Returns the uploads that a simultaneous retry has already added."""
    if lock_slide(slide.pk).deleted_at:
        raise Refused(_("This slide has been deleted."), "deleted")
    known = set(slide.uploads.values_list("digest", "kind"))
    new = [upload for upload in uploads if (upload.digest, upload.kind) not in known]
    Upload.objects.bulk_create(new, batch_size=500)
    named = set(slide.images.exclude(problem="").values_list("name", "problem"))
    Image.objects.bulk_create(each for each in refused if (each.name, each.problem) not in named)
    if new:
        audit.record(actor, "slide.files_added", slide, files=len(new))
        wake("slides.cut", slide.pk)
    return [upload for upload in uploads if (upload.digest, upload.kind) in known]


def _check_limits(file: File) -> None:
    check_archive(file)
    if file.size > MAX_IMAGE_BYTES and not is_archive(file):
        raise Unusable(f"The file is larger than the limit of {MAX_IMAGE_BYTES // MEGABYTE} MB.")


def _remove_files(uploads: list[Upload]) -> None:
    for upload in uploads:
        upload.file.delete(save=False)


def _display_name(file: File) -> str:
    return (file.name or "upload")[-255:]


def _digest(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
