"""Originals in an S3-compatible bucket. Needs the `scaled` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


@contextmanager
def _as_a_disk() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"The bucket cannot be used: {error}") from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Fails as a disk does, with OSError and within seconds, so that callers need one case.

    Work that meets an OSError is retried for as long as it takes; any other is given up.
    """

    max_memory_size = 10_000_000  # A larger download is spooled to disk.
    client_config = Config(connect_timeout=5, read_timeout=30, retries={"max_attempts": 1})

    @_as_a_disk()
    def open(self, name: str, mode: str = "rb") -> Any:
        file = super().open(name, mode)
        file.seek(0)  # Downloads it now, so that no later read can fail.
        return file

    save = _as_a_disk()(S3Storage.save)
    delete = _as_a_disk()(S3Storage.delete)
    get_modified_time = _as_a_disk()(S3Storage.get_modified_time)
    listdir = _as_a_disk()(S3Storage.listdir)
