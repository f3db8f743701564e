"""Taking an owner's files. A request only stores them, and `reading` does the rest."""

import re
import secrets
from collections.abc import Sequence
from typing import IO, Any

from django.core.files import File
from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.jobs.owed import wake
from gameserver.projects import queries
from gameserver.projects.actions import lock
from gameserver.projects.labels_table import is_table
from gameserver.projects.models import MOST_PICTURES, NAME_LENGTH, Upload, folder_of
from gameserver.questions.models import Project
from gameserver.refusal import Refused
from vision.errors import Unusable
from vision.sources import check_archive, walk


def tidy_name(name: str) -> str:
    """Text that any database can store. A name that is too long keeps its end."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff]", "�", name.replace("\\", "/"))[-NAME_LENGTH:]


def add_files(project: Project, files: Sequence[tuple[str, IO[Any]]], *, is_examples: bool) -> int:
    """Store files, each with its path, and return how many pictures and tables they hold."""
    if project.is_sample:
        raise Refused(
            _("The sample holds only drawn pictures. Start a project of your own."), "sample"
        )
    uploads = []
    # Tables last, since they name the pictures.
    for path, file in sorted(files, key=lambda each: is_table(each[0])):
        name = tidy_name(path)
        try:
            check_archive(file)
        except Unusable as error:
            raise Refused(f"{name}: {error}", "bad_zip") from error
        if entries := sum(1 for _source in walk(file, name)):
            uploads.append(
                (Upload(project=project, is_examples=is_examples, name=name, entries=entries), file)
            )
    total = sum(upload.entries for upload, _file in uploads)
    _require_room(project, total)
    for upload, file in uploads:
        file.seek(0)
        upload.file.save(
            f"{folder_of(project.pk)}/upload-{secrets.token_hex(8)}", File(file), save=False
        )
    try:
        _save(project, [upload for upload, _file in uploads], total)
    except Refused:
        for upload, _file in uploads:
            upload.file.delete(save=False)
        raise
    return total


@transaction.atomic
def _save(project: Project, uploads: Sequence[Upload], total: int) -> None:
    _require_room(lock(project), total)
    Upload.objects.bulk_create(uploads)
    wake("projects.read")


def _require_room(project: Project, more: int) -> None:
    if project.pictures.count() + queries.files_waiting(project) + more > MOST_PICTURES:
        message = _("A project holds at most %(most)s pictures, with its examples.")
        raise Refused(message % {"most": f"{MOST_PICTURES:,}"}, "too_many_pictures")
