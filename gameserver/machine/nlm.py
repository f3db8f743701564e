"""Fetch the U.S. National Library of Medicine's 27,558 labelled crops."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from django.conf import settings
from tqdm import tqdm

from gameserver.refusal import Refused

URL = "https://data.lhncbc.nlm.nih.gov/public/Malaria/cell_images.zip"

_SILENCE_SECONDS = 30
_CHUNK = 1 << 20


@contextmanager
def downloaded(*, progress: bool) -> Iterator[Path]:
    """The archive, until the block ends. It goes in the data folder: /tmp may be small."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        path = Path(folder, "cell_images.zip")
        try:
            _download(path, progress)
        except OSError as error:  # The errors of requests are among these.
            raise Refused(
                f"Could not download {URL}: {error}\n"
                "Try again, or fetch it some other way and give the file's path.",
                "download_failed",
            ) from error
        yield path


def _download(path: Path, progress: bool) -> None:
    with requests.get(URL, stream=True, timeout=_SILENCE_SECONDS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        bar = tqdm(desc="Downloading", total=size, unit="B", unit_scale=True, disable=not progress)
        with bar, path.open("wb") as file:
            for chunk in response.iter_content(_CHUNK):
                bar.update(file.write(chunk))
