"""Celery workers and the sweep as threads of the web process, for `up`."""

import ctypes
import threading
import time
from typing import Any

from gameserver.jobs import owed
from gameserver.jobs.celery import create_app
from gameserver.jobs.sweeping import sweep_for_ever

# Two for vision, so that an urgent slide is cut while a model trains.
_WORKERS: list[owed.Queue] = ["fusion", "vision", "vision"]
_TRIM_SECONDS = 30


def start_workers() -> None:
    """They stop with the process; the rows remember the rest."""
    owed.announce_workers()
    for number, queue in enumerate(_WORKERS):
        # An application remembers which queues it consumes, so each worker needs its own.
        app = create_app()
        controller: Any = app.WorkController
        worker = controller(
            hostname=f"{queue}-{number}@embedded",
            queues=[queue],
            pool="solo",
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
            use_eventloop=False,
        )
        threading.Thread(target=worker.start, name=queue, daemon=True).start()
    threading.Thread(target=sweep_for_ever, name="sweep", daemon=True).start()
    threading.Thread(target=_return_freed_memory, name="trim", daemon=True).start()


def _return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which after a slide of photographs is a lot."""
    while trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        time.sleep(_TRIM_SECONDS)
        trim(0)
