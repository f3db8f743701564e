"""Celery workers and the sweep as threads of the web process, for `up`."""

import logging
import threading
import time
from typing import Any, get_args

from django.conf import settings
from django.db import close_old_connections

from gameserver.jobs import owed
from gameserver.jobs.celery import create_app

logger = logging.getLogger(__name__)


def start_workers() -> None:
    """Start one worker for each queue. They stop with the process; the rows remember the rest."""
    owed.announce_workers()
    for queue in get_args(owed.Queue):
        # An application remembers which queues it consumes, so each worker needs its own.
        app = create_app()
        controller: Any = app.WorkController
        worker = controller(
            hostname=f"{queue}@embedded",
            queues=[queue],
            pool="solo",
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
            use_eventloop=False,
        )
        threading.Thread(target=worker.start, name=queue, daemon=True).start()
    threading.Thread(target=_sweep_for_ever, name="sweep", daemon=True).start()


def _sweep_for_ever() -> None:
    while True:
        try:
            close_old_connections()
            owed.sweep()
        except Exception:
            logger.exception("The sweep failed")
        time.sleep(settings.SWEEP_SECONDS)
