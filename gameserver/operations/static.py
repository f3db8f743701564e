from typing import Any

from whitenoise.compress import Compressor  # type: ignore[import-untyped]
from whitenoise.storage import CompressedStaticFilesStorage  # type: ignore[import-untyped]


class GzippedStaticFilesStorage(CompressedStaticFilesStorage):  # type: ignore[misc]
    """Brotli, which WhiteNoise uses wherever it is installed, would add 20 s to every start."""

    def create_compressor(self, **options: Any) -> Compressor:
        return Compressor(**options | {"use_brotli": False})
