"""With this folder on PYTHONPATH, the decoder kills any process that opens a marked image.

No real file is known to crash it, and one that did would be mended.
"""

import os
import signal
from typing import Any

from PIL import Image

_open = Image.open


def _open_or_die(file: Any, *args: Any, **options: Any) -> Any:
    if hasattr(file, "getvalue") and file.getvalue().endswith(b"crash the decoder"):
        os.kill(os.getpid(), signal.SIGKILL)
    return _open(file, *args, **options)


Image.open = _open_or_die  # type: ignore[assignment]
