"""Originals in an S3-compatible bucket. Needs the `scaled` extra."""

from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Fails as a disk does, with OSError and within seconds, so that callers need one case."""

    max_memory_size = 10_000_000  # A larger download is spooled to disk.
    client_config = Config(connect_timeout=5, read_timeout=30, retries={"max_attempts": 1})

    def save(self, *args: Any, **options: Any) -> str:
        try:
            return str(super().save(*args, **options))
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(f"The bucket refused a write: {error}") from error
