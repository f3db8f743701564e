"""Tasks whose to-do list is a query.

A task takes one id, is idempotent, and comes with a query for the ids that are owed. `wake` is
only a hint that gets the work started sooner: if the broker loses it, the sweep finds the row.
"""

import logging
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal, get_args

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from gameserver.jobs.celery import app
from gameserver.jobs.locks import try_lock
from gameserver.jobs.models import Failure

logger = logging.getLogger(__name__)

Queue = Literal["fusion", "vision"]
Work = Callable[[int], None]

SITE = 0
"""The id of work that concerns the whole site rather than one row."""

MAX_ATTEMPTS = 8  # With pauses doubling from 2 s, work is given up after about four minutes.
_OUTAGE_ATTEMPTS = 4  # During an outage the pauses stop growing here.
_BROKER_REST_SECONDS = 10  # A broker that failed is left alone, so only one request waits on it.
_MESSAGE_LIFE_SECONDS = 60  # The sweep repeats itself, so older hints only clog the queue.
_MOST_WAITING = 200  # Messages in a queue, past which the sweep starts it afresh.


@dataclass
class _Job:
    work: Work
    queue: Queue
    owed: Callable[[], Iterable[int]]
    gather_seconds: float
    sweep_seconds: float
    gathers_until: float = 0.0
    next_sweep: float = 0.0


_jobs: dict[str, _Job] = {}
_chores: dict[str, float] = {}  # The seconds between runs.
_chores_due: dict[str, float] = {}
_broker_rests_until = 0.0
# The in-memory broker reaches only this process, where messages would pile up without a worker.
_has_listeners = not settings.CELERY_BROKER_URL.startswith("memory:")


def owed_task(
    name: str,
    *,
    queue: Queue,
    owed: Callable[[], Iterable[int]],
    gather_seconds: float = 0,
    sweep_seconds: float = 0,
) -> Callable[[Work], Work]:
    """Register `work(id)` as the Celery task `name`. It never runs twice at once for one id.

    It may be woken when nothing is owed, and must then return quickly. Work that is cheaper in
    batches gives `gather_seconds`: a process then wakes it at most that often. `sweep_seconds`
    does the same for the sweep.
    """

    def register(work: Work) -> Work:
        _jobs[name] = _Job(work, queue, owed, gather_seconds, sweep_seconds)

        @app.task(name=name)
        def task(key: int) -> None:
            close_old_connections()
            _run(name, key)

        return work

    return register


def chore(name: str, *, queue: Queue, every_seconds: float) -> Callable[[Work], Work]:
    """Register work that no row asks for. The sweep wakes it as it starts, and then regularly."""
    _chores[name], _chores_due[name] = every_seconds, 0.0
    return owed_task(name, queue=queue, owed=list)


def wake(name: str, key: int = SITE) -> None:
    """Ask a worker to look at `key` once the current transaction commits. Never raises."""
    job, now = _jobs[name], time.monotonic()
    if now >= job.gathers_until:
        job.gathers_until = now + job.gather_seconds
        transaction.on_commit(partial(_hint, name, key))


def announce_workers() -> None:
    """Say that this process has workers of its own."""
    global _has_listeners
    _has_listeners = True


def sweep() -> None:
    """Wake every task that the rows say is owed."""
    now = time.monotonic()
    due_jobs = [name for name, job in _jobs.items() if now >= job.next_sweep]
    for name in due_jobs:
        _jobs[name].next_sweep = now + _jobs[name].sweep_seconds
    owed = _owed_now(due_jobs)
    if _empty_long_queues():
        random.shuffle(owed)  # Or the last in the list would be dropped every time.
    for name, key in owed:
        if not _publish(name, key):
            return
    for name, due in _chores_due.items():
        if time.monotonic() >= due and _publish(name, SITE):
            _chores_due[name] = time.monotonic() + _chores[name]


def run_owed(*prefixes: str) -> None:
    """Do the owed work in this process, and what follows from it, until none is left.

    Given `prefixes`, do only the tasks whose names start with one of them.
    """
    names = [name for name in _jobs if name.startswith(prefixes or "")]
    while pending := _owed_now(names):
        done = [_run(name, key) for name, key in pending]
        if not any(done):
            return


def backlog() -> dict[str, int]:
    """How many ids each task owes."""
    return {name: len(list(job.owed())) for name, job in _jobs.items()}


def retry(failure: Failure) -> None:
    failure.delete()
    wake(failure.task, failure.key)


def _held_back() -> QuerySet[Failure]:
    return Failure.objects.filter(Q(retry_at=None) | Q(retry_at__gt=timezone.now()))


def _owed_now(names: list[str]) -> list[tuple[str, int]]:
    held_back = set(_held_back().values_list("task", "key"))
    owed = [(name, key) for name in names for key in _jobs[name].owed()]
    # Failed work may have been done by another task since. One more run clears its record.
    owed += Failure.objects.filter(task__in=names).values_list("task", "key")
    return [job for job in dict.fromkeys(owed) if job not in held_back]


def _hint(name: str, key: int) -> None:
    if time.monotonic() >= _broker_rests_until:
        _publish(name, key)


def _publish(name: str, key: int) -> bool:
    queue = _jobs[name].queue
    if not _has_listeners:
        return False
    with _surviving_the_broker():
        app.send_task(name, [key], queue=queue, expires=_MESSAGE_LIFE_SECONDS, ignore_result=True)
        return True
    return False


def _empty_long_queues() -> bool:
    """Only a worker drops an expired message, so a queue with no worker would grow for ever.

    Nothing is lost, since the sweep goes on to name all that is owed. True if any was emptied.
    """
    emptied = False
    if _has_listeners:
        with _surviving_the_broker(), app.producer_or_acquire() as producer:
            for queue in get_args(Queue):
                if producer.channel.queue_declare(queue).message_count > _MOST_WAITING:
                    producer.channel.queue_purge(queue)
                    emptied = True
    return emptied


@contextmanager
def _surviving_the_broker() -> Iterator[None]:
    global _broker_rests_until
    try:
        yield
    except Exception as error:  # Each transport has errors of its own, and none may fail a request.
        if time.monotonic() >= _broker_rests_until:
            _broker_rests_until = time.monotonic() + _BROKER_REST_SECONDS
            logger.warning("The broker is unreachable (%s); the sweep will catch up.", error)


def _run(name: str, key: int) -> bool:
    """Do the work unless it is running elsewhere or resting after a failure. True if done."""
    with try_lock(name, key) as locked:
        if not locked:
            return False
        failure = Failure.objects.filter(task=name, key=key).first()
        if failure and (failure.retry_at is None or failure.retry_at > timezone.now()):
            return False
        try:
            _jobs[name].work(key)
        except Exception as error:
            logger.exception("%s(%s) failed", name, key)
            _record(failure or Failure(task=name, key=key), error)
            return False
        if failure:
            failure.delete()
    return True


def _record(failure: Failure, error: Exception) -> None:
    # A database or disk that is out of order is not the work's fault, so it never stops the work.
    is_outage = isinstance(error, OperationalError | InterfaceError | OSError)
    failure.attempts = min(failure.attempts + 1, _OUTAGE_ATTEMPTS if is_outage else MAX_ATTEMPTS)
    failure.error = f"{type(error).__name__}: {error}"
    pause = timedelta(seconds=2**failure.attempts)
    failure.retry_at = timezone.now() + pause if failure.attempts < MAX_ATTEMPTS else None
    failure.save()
