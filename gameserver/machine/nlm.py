"""Download the U.S. National Library of Medicine's 27,558 labelled crops, once."""

import fcntl
import hashlib
from collections.abc import Callable
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import IO

import requests
from django.conf import settings

from gameserver.refusal import Refused

URL = "https://data.lhncbc.nlm.nih.gov/public/Malaria/cell_images.zip"
# As TensorFlow Datasets lists them.
SIZE = 353_452_851
SHA256 = "0a949556b2414159b5100192609805376654c4266d8d187be9b1922fad43c668"

_SILENCE_SECONDS = 30
_CHUNK = 1 << 16  # A broken connection loses the chunk that it was in.
_SIGN_IN = "Sign in to this network in a browser, then try again."
_OTHER_FILE = "The server sent a file other than the published one."


def archive_path() -> Path:
    """In the data folder: /tmp may be small, and does not last."""
    return Path(settings.DATA_DIR, "downloads", "cell_images.zip")


def download(report: Callable[[int], None]) -> Path:
    """The checked archive. Only what earlier attempts left missing is fetched. Raises `Refused`.

    `report` is told how many bytes there are so far.
    """
    path = archive_path()
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # A command and a worker may both want it.
            _complete(file, report)
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != SHA256:
                file.truncate(0)
                raise _failed("Its SHA-256 is not the published one, so it was thrown away.")
    except OSError as error:  # The errors of requests are among these.
        raise _failed(_cause(error)) from error
    return path


def _complete(file: IO[bytes], report: Callable[[int], None]) -> None:
    """Go on after a broken connection, for as long as each attempt gets further."""
    while (before := file.seek(0, 2)) < SIZE:
        try:
            _append(file, report)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            if file.tell() <= before:
                raise
        if file.tell() <= before:
            raise _failed("The server sent only a part of the file.")


def _append(file: IO[bytes], report: Callable[[int], None]) -> None:
    start = file.tell()
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(URL, headers=headers, stream=True, timeout=_SILENCE_SECONDS) as response:
        chunks = response.iter_content(_CHUNK)
        first = next(chunks, b"")
        _check_answer(response, first, start)
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:  # This server cannot resume.
            file.seek(file.truncate(0))
        for chunk in chain([first], chunks):
            if file.tell() + len(chunk) > SIZE:
                file.truncate(0)
                raise _failed(_OTHER_FILE)
            file.write(chunk)
            report(file.tell())


def _check_answer(response: requests.Response, first: bytes, start: int) -> None:
    """Before anything is written, so that a wrong answer cannot spoil the part that is there."""
    if response.status_code == HTTPStatus.PARTIAL_CONTENT:
        if response.headers.get("Content-Range") != f"bytes {start}-{SIZE - 1}/{SIZE}":
            raise _failed(_OTHER_FILE)
        return
    is_page = not first.startswith(b"PK") and (
        "html" in response.headers.get("Content-Type", "") or b"<html" in first.lower()
    )
    if response.status_code == HTTPStatus.NETWORK_AUTHENTICATION_REQUIRED or (
        is_page and (response.ok or response.history)
    ):
        raise _failed(
            f"A web page came in its place, most likely a Wi-Fi network's sign-in page. {_SIGN_IN}"
        )
    if not response.ok:
        raise _failed(f"The server answered with the error {response.status_code}.")
    if not first.startswith(b"PK") or response.headers.get("Content-Length") not in (
        None,
        str(SIZE),
    ):
        raise _failed(_OTHER_FILE)


def _cause(error: OSError) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return (
            "The server could not prove who it is. A Wi-Fi network's sign-in page has this "
            f"effect, and so has a wrong date on this computer. {_SIGN_IN}"
        )
    if isinstance(error, requests.RequestException):
        return "The connection failed or broke off. The next attempt goes on from where it stopped."
    return f"It could not be saved in the data folder: {error.strerror}."


def _failed(cause: str) -> Refused:
    return Refused(f"Could not download {URL}. {cause}", "download_failed")
