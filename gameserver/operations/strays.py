"""Files that no row names, left by a process that was killed between storing and committing.

An original can hold a location or a name, so it must not wait for its slide's deletion.
"""

from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from gameserver.slides.models import Image, Slide, Upload, storage_folder

_GRACE = timedelta(hours=1)  # A younger file's row may yet be committed.
_RECENT = timedelta(days=7)  # Only slides worked on since then are looked through.


def remove_strays() -> None:
    now = timezone.now()
    opened = Slide.objects.filter(created_at__gt=now - _RECENT).values_list("pk", flat=True)
    added_to = Upload.objects.filter(received_at__gt=now - _RECENT).values_list("slide", flat=True)
    for slide in {*opened, *added_to.distinct()}:
        with suppress(FileNotFoundError):  # It has no files, or has just lost one to the cutter.
            for name in _unnamed_files(slide):
                if default_storage.get_modified_time(name) < now - _GRACE:
                    default_storage.delete(name)


def _unnamed_files(slide_id: int) -> set[str]:
    folder = storage_folder(slide_id)
    stored = {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]}
    return stored.difference(
        Upload.objects.filter(slide=slide_id).values_list("file", flat=True),
        Image.objects.filter(slide=slide_id).values_list("picture", flat=True),
    )
