"""Celery workers and the sweep as threads of the web process, for `up`."""

import threading
from typing import Any, get_args

from gameserver.jobs import owed
from gameserver.jobs.celery import create_app
from gameserver.jobs.sweeping import sweep_for_ever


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
    threading.Thread(target=sweep_for_ever, name="sweep", daemon=True).start()
