"""Files, folders and zips as one sequence of named images. Standard library only."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn

from vision.documents import refuse_zipped_document
from vision.errors import Unusable
from vision.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES, MAX_IMAGE_BYTES, MEGABYTE

_LITTER = frozenset({"__macosx", ".ds_store", "thumbs.db", "desktop.ini"})
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_ENCRYPTED_FLAG = 0x1
# Python expands bzip2 and LZMA entries a whole block at a time, whatever size they declare.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# An index record takes 46 bytes, a name and some time stamps: about 150 bytes in NLM's archive.
_MAX_INDEX_BYTES = 270 * MAX_ARCHIVE_ENTRIES
_INDEX_SIGNATURE = b"PK\x01\x02"
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)
_TOO_LARGE = f"The file is larger than the limit of {MAX_IMAGE_BYTES // MEGABYTE} MB."
_TOO_MANY = f"The zip has more than the limit of {MAX_ARCHIVE_ENTRIES:,} entries."


@dataclass(frozen=True)
class Source:
    """One file that should be an image. `read()` gives its bytes, or raises `Unusable`.

    `name` is the path as given, and for an entry of a zip `ZIP/ENTRY`. It is the user's text:
    never use it as a path. A source stays readable after the walk, while its upload is open.
    """

    name: str
    read: Callable[[], bytes]


def walk(origin: str | os.PathLike[str] | IO[bytes], name: str | None = None) -> Iterator[Source]:
    """Every file in a file, folder, zip or open upload, sorted by name, less system litter.

    `name` replaces an open file's own name. The walk itself never raises: a missing file or a
    refused zip comes as one source whose `read()` says why.

    >>> with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
    ...     archive.writestr("field.png", b"pixels")
    ...     archive.writestr(".DS_Store", b"litter")
    >>> [(source.name, source.read()) for source in walk(file, "slide.zip")]
    [('slide.zip/field.png', b'pixels')]
    """
    if isinstance(origin, str | os.PathLike):
        yield from _walk_path(Path(origin))
        return
    name = name or str(getattr(origin, "name", "upload"))
    if _is_litter(name):
        return
    if is_archive(origin):
        yield from _walk_archive(origin, name)
    else:
        yield Source(name, partial(_read_file, origin))


def is_archive(file: IO[bytes]) -> bool:
    """Whether an open file is a zip, by its content. Leaves it at its start.

    >>> is_archive(io.BytesIO(b"Not a zip, whatever its name."))
    False
    """
    file.seek(0)
    signature = file.read(4)
    file.seek(0)
    return signature in _ZIP_SIGNATURES


def check_archive(file: IO[bytes]) -> None:
    """Raise `Unusable` for a zip that is damaged, past a limit or a document. Reads its index only.

    Any other file passes. Leaves the file at its start.

    >>> with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
    ...     archive.writestr("field.png", b"pixels")
    >>> check_archive(io.BytesIO(file.getvalue()[:-30]))
    Traceback (most recent call last):
    vision.errors.Unusable: The zip is damaged or incomplete.
    """
    if is_archive(file):
        try:
            _open_archive(file).close()
        finally:
            file.seek(0)


def _is_litter(name: str) -> bool:
    parts = PurePosixPath(name.replace("\\", "/").lower()).parts
    return any(part in _LITTER or part.startswith("._") for part in parts)


def _refuse(reason: str) -> NoReturn:
    raise Unusable(reason)


def _cannot_open(error: OSError) -> str:
    return f"The file cannot be opened: {(error.strerror or str(error)).lower()}."


def _walk_path(path: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Source]:
    if _is_litter(path.name):
        return
    try:
        if path.is_dir():
            if path.resolve() not in ancestors:  # A link may lead back up the tree.
                for child in sorted(path.iterdir()):
                    yield from _walk_path(child, ancestors | {path.resolve()})
            return
        if path.exists() and not path.is_file():
            yield Source(str(path), partial(_refuse, "This is not an ordinary file."))
            return
        with path.open("rb") as file:
            zipped = is_archive(file)
            if zipped:
                check_archive(file)
        if zipped:
            # Opened by path, the archive closes its file when its last source is dropped.
            yield from _entries(zipfile.ZipFile(path), str(path))
        else:
            yield Source(str(path), partial(_read_path, path))
    except OSError as error:
        yield Source(str(path), partial(_refuse, _cannot_open(error)))
    except Unusable as error:
        yield Source(str(path), partial(_refuse, str(error)))


def _read_path(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _read_file(file)
    except OSError as error:
        raise Unusable(_cannot_open(error)) from error


def _read_file(file: IO[bytes]) -> bytes:
    file.seek(0, io.SEEK_END)
    if file.tell() > MAX_IMAGE_BYTES:
        raise Unusable(_TOO_LARGE)
    file.seek(0)
    return file.read()


def _walk_archive(file: IO[bytes], name: str) -> Iterator[Source]:
    try:
        yield from _entries(_open_archive(file), name)
    except Unusable as error:
        yield Source(name, partial(_refuse, str(error)))


def _entries(archive: zipfile.ZipFile, name: str) -> Iterator[Source]:
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        inner = entry.filename.replace("\\", "/")
        if not inner.endswith("/") and not _is_litter(inner):
            yield Source(f"{name}/{inner}", partial(_read_entry, archive, entry))


class _IndexGuard:
    """Stands between `ZipFile` and a file while it loads the index, which it does in one read.

    `ZipFile` has no limit of its own and ignores the declared number of entries, so an index
    of millions would take gigabytes before anything could be counted.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell = file.seek, file.tell
        self.loading = True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if self.loading and size > _MAX_INDEX_BYTES:
            raise Unusable(f"{_TOO_MANY[:-1]}, or their names are very long.")
        data = self._file.read(size)
        if self.loading and data.count(_INDEX_SIGNATURE) > MAX_ARCHIVE_ENTRIES:
            raise Unusable(_TOO_MANY)
        return data


def _open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    guard = _IndexGuard(file)
    try:
        archive = zipfile.ZipFile(guard)
    except _ZIP_ERRORS as error:
        raise Unusable("The zip is damaged or incomplete.") from error
    guard.loading = False
    refuse_zipped_document(archive.namelist())
    if sum(entry.file_size for entry in archive.infolist()) > MAX_ARCHIVE_BYTES:
        limit = MAX_ARCHIVE_BYTES // MEGABYTE
        raise Unusable(f"The zip expands to more than the limit of {limit:,} MB.")
    return archive


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise Unusable("The file is protected by a password. Zip it again without one.")
    if entry.compress_type not in _BOUNDED_METHODS:
        raise Unusable("The file is zipped by an unusual method. Zip it again with Deflate.")
    if entry.file_size > MAX_IMAGE_BYTES:
        raise Unusable(_TOO_LARGE)
    try:
        with archive.open(entry) as file:
            # Asking for a size keeps an entry that lies about its own from expanding further.
            data = file.read(entry.file_size + 1)
    except _ZIP_ERRORS as error:
        raise Unusable("The file is damaged inside its zip.") from error
    if data.startswith(_ZIP_SIGNATURES):
        check_archive(io.BytesIO(data))  # It may be a document, which unpacking would not help.
        raise Unusable("This is a zip inside a zip. Unpack the outer one first.")
    return data
