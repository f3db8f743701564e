import os
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class DurableFileSystemStorage(FileSystemStorage):
    """A file is on the disk, and not just in its cache, before its upload is acknowledged."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        saved = super().save(name, content, max_length)
        with Path(self.path(saved)).open("rb+") as file:
            os.fsync(file.fileno())
        return saved
