from typing import Any

from whitenoise.compress import Compressor
from whitenoise.storage import CompressedStaticFilesStorage


class GzippedStaticFilesStorage(CompressedStaticFilesStorage):
    """Brotli, which WhiteNoise uses wherever it is installed, would add 20 s to every start."""

    def create_compressor(self, **options: Any) -> Compressor:
        return Compressor(**options | {"use_brotli": False})
