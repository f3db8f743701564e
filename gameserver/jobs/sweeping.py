"""The sweep's loop: a thread of `up`, or the scheduler's process.

It is not a Celery task, so that it never waits in a queue behind the work that it looks for.
"""

import logging
import time
from pathlib import Path
from typing import NoReturn

from django.db import close_old_connections

from gameserver.jobs import owed

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 1.0


def sweep_for_ever(heartbeat: Path | None = None) -> NoReturn:
    while True:
        try:
            close_old_connections()
            owed.sweep()
            if heartbeat:
                heartbeat.touch()
        except Exception:
            logger.exception("The sweep failed")
        time.sleep(_BEAT_SECONDS - time.monotonic() % _BEAT_SECONDS)
