"""The static files that the web server sends."""

import shutil
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.management.commands import collectstatic
from django.core.management import call_command
from whitenoise.compress import Compressor  # type: ignore[import-untyped]
from whitenoise.storage import CompressedStaticFilesStorage  # type: ignore[import-untyped]


class GzippedStaticFilesStorage(CompressedStaticFilesStorage):  # type: ignore[misc]
    """Brotli, which WhiteNoise uses wherever it is installed, would add 20 s to every start."""

    def create_compressor(self, **options: Any) -> Compressor:
        return Compressor(**options | {"use_brotli": False})


def publish_static_files() -> None:
    """Safe while a web server is sending them: only a file that differs is touched, in one step.

    `collectstatic` by itself rewrites files in place, and goes by their dates, which would keep a
    later release's files after going back to an earlier one.
    """
    draft = settings.DATA_DIR / "static-draft"
    collector = collectstatic.Command()
    collector.storage = GzippedStaticFilesStorage(draft)
    call_command(collector, verbosity=0, interactive=False, clear=True)
    for new in [path for path in draft.rglob("*") if path.is_file()]:
        live = settings.STATIC_ROOT / new.relative_to(draft)
        if not live.is_file() or live.read_bytes() != new.read_bytes():
            live.parent.mkdir(parents=True, exist_ok=True)
            new.replace(live)
    shutil.rmtree(draft)
