"""Receiving thousands of files in one request.

Django gives each file of a large request a temporary file of its own, and most systems let a
process hold only 1,024 open. Here they share one.
"""

import io
import tempfile
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from rest_framework.parsers import MultiPartParser


class _Stretch(io.RawIOBase):
    """A part of the shared file, read as if it were a file itself."""

    def __init__(self, shared: IO[bytes], start: int, size: int) -> None:
        self._shared, self._start, self._size = shared, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        self._shared.seek(self._start + self._position)
        data = self._shared.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        """Django closes all of a request's files together, when it has been answered."""
        self._shared.close()
        super().close()


class _SharedFileHandler(FileUploadHandler):
    _shared: IO[bytes] | None = None

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._file().write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        stretch: Any = _Stretch(self._file(), self._file().tell() - file_size, file_size)
        return UploadedFile(stretch, self.file_name, self.content_type, file_size)

    def _file(self) -> IO[bytes]:
        if self._shared is None:
            self._shared = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        return self._shared


class ManyFilesParser(MultiPartParser):
    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        parser_context["request"].upload_handlers[:] = [_SharedFileHandler()]
        return super().parse(stream, media_type, parser_context)
