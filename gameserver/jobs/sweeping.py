"""The sweep's loop: a thread of `up`, or the scheduler's process.

It is not a Celery task, so that it never waits in a queue behind the work that it looks for.
"""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import close_old_connections

from gameserver.jobs import owed

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0


def sweep_for_ever(after_each: Callable[[], object] = lambda: None) -> NoReturn:
    while True:
        try:
            close_old_connections()
            owed.sweep()
            after_each()
        except Exception:
            logger.exception("The sweep failed")
        time.sleep(_PAUSE_SECONDS)
