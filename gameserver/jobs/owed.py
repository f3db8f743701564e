"""Tasks whose to-do list is a query.

A task takes ids, is idempotent, and comes with a query for the ids that are owed. `wake` is
only a hint that gets the work started sooner: if the broker loses it, the sweep finds the row.
"""

import logging
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal, get_args

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import InterfaceError, OperationalError, close_old_connections, transaction
from django.utils import timezone

from gameserver.jobs.celery import app
from gameserver.jobs.locks import try_lock
from gameserver.jobs.models import Failure
from gameserver.sql.bulk import batches
from gameserver.sql.statements import Select

logger = logging.getLogger(__name__)

Queue = Literal["fusion", "vision"]
Work = Callable[[int], None]
BatchWork = Callable[[list[int]], None]
Owed = Callable[[], Iterable[int]]

SITE = 0
"""The id of work that concerns the whole site rather than one row."""

MAX_ATTEMPTS = 8  # With pauses doubling from 2 s, work is given up after about four minutes.
_OUTAGE_ATTEMPTS = 4  # During an outage the pauses stop growing here.
_BROKER_REST_SECONDS = 10  # A broker that failed is left alone, so only one request waits on it.
_MESSAGE_LIFE_SECONDS = 60  # The sweep repeats itself, so older hints only clog the queue.
_MOST_WAITING = 200  # Messages in a queue, past which the sweep starts it afresh.
_SLACK_SECONDS = 0.5  # A sweep that comes a little early still counts.
_TURN_SECONDS = 1  # After this long, other tasks' messages get a worker first.


@dataclass
class _Job:
    work: BatchWork
    queue: Queue
    owed: Owed
    sweep_seconds: float
    together: int = 1
    takes_turns: bool = False
    gather_seconds: float = 0
    rests_after: float = 0
    gathers_until: float = 0
    next_sweep: float = 0


_failures = Select(Failure, "", "task", "key", "retry_at")
_jobs: dict[str, _Job] = {}
# The task that this thread is running, and the ids for which it has woken itself.
_running: ContextVar[tuple[str, set[int]] | None] = ContextVar("running", default=None)
_chores: dict[str, float] = {}  # The seconds between runs.
_chores_due: dict[str, float] = {}
_broker_rests_until = 0.0
# The in-memory broker reaches only this process, where messages would pile up without a worker.
_has_listeners = not settings.CELERY_BROKER_URL.startswith("memory:")


def owed_task(
    name: str, *, queue: Queue, owed: Owed, sweep_seconds: float = 3
) -> Callable[[Work], Work]:
    """Register `work(id)` as the Celery task `name`. It never runs twice at once for one id.

    It may be woken when nothing is owed, and must then return quickly. The sweep wakes it at most
    every `sweep_seconds`.
    """

    def register(work: Work) -> Work:
        _register(name, _Job(lambda keys: work(*keys), queue, owed, sweep_seconds))
        return work

    return register


def owed_in_turns(
    name: str,
    *,
    owed: Owed,
    together: int = 1,
    gather_seconds: float = 0,
    sweep_seconds: float = 0,
    rests_after: float = 0,
) -> Callable[[BatchWork], BatchWork]:
    """The same for `work(ids)`, where the ids are too many and too small for a message each.

    A message gives a worker a turn at whichever ids no other worker has, `together` at a time. If
    the work raises, each id is tried alone, so it must be one transaction. A process wakes it at
    most every `gather_seconds`. Work that must leave room for other work `rests_after` so many
    seconds, until the next sweep.
    """

    def register(work: BatchWork) -> BatchWork:
        job = _Job(work, "fusion", owed, sweep_seconds, together, True, gather_seconds, rests_after)
        _register(name, job)
        return work

    return register


def _register(name: str, job: _Job) -> None:
    _jobs[name] = job

    @app.task(name=name)
    def task(key: int) -> None:
        close_old_connections()
        receive(name, key)


def chore(name: str, *, queue: Queue, every_seconds: float) -> Callable[[Work], Work]:
    """Register work that no row asks for. The sweep wakes it as it starts, and then regularly."""
    _chores[name], _chores_due[name] = every_seconds, 0.0
    return owed_task(name, queue=queue, owed=list)


def wake(name: str, key: int = SITE) -> None:
    """Ask a worker to look at `key` once the current transaction commits. Never raises."""
    job, now, running = _jobs[name], time.monotonic(), _running.get()
    if running and running[0] == name:
        running[1].add(key)
    elif now >= job.gathers_until:
        job.gathers_until = now + job.gather_seconds
        transaction.on_commit(partial(_hint, name, key))


def receive(name: str, key: int = SITE) -> None:
    """What a worker does with a message."""
    job = _jobs[name]
    again: set[int] = set()
    token = _running.set((name, again))
    try:
        if job.takes_turns:
            _take_turn(name, job)
        else:
            failure = Failure.objects.filter(task=name, key=key).first()
            if not (failure and failure.is_held_back):
                _run(name, [key], has_failed=failure is not None)
    finally:
        _running.reset(token)
    # Only now that its locks are free, or the worker that took the message would drop it.
    for each in again:
        _hint(name, each)


def announce_workers() -> None:
    """Say that this process has workers of its own."""
    global _has_listeners
    _has_listeners = True


def sweep() -> None:
    """Wake every task that the rows say is owed."""
    now = time.monotonic()
    due_jobs = [name for name, job in _jobs.items() if now >= job.next_sweep]
    for name in due_jobs:
        _jobs[name].next_sweep = now + _jobs[name].sweep_seconds - _SLACK_SECONDS
    owed = [
        (name, keys[0])
        for name, groups in _owed_now(due_jobs).items()
        for keys, _ in (groups[:1] if _jobs[name].takes_turns else groups)
    ]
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
    is_moving = True
    while is_moving:
        done = [_run(name, *each) for name, groups in _owed_now(names).items() for each in groups]
        is_moving = any(done)


def backlog() -> dict[str, int]:
    """How many ids each task owes."""
    return {name: len(set(job.owed())) for name, job in _jobs.items()}


def retry(failure: Failure) -> None:
    failure.delete()
    wake(failure.task, failure.key)


def _owed_now(names: list[str]) -> dict[str, list[tuple[list[int], bool]]]:
    """Each task's ids in the groups that run together, and whether the group has failed before."""
    failures, owed = _failures(), {}
    for name in names:
        job, failed = _jobs[name], {each.key: each for each in failures if each.task == name}
        fresh = [key for key in dict.fromkeys(job.owed()) if key not in failed]
        owed[name] = [(keys, False) for keys in batches(fresh, job.together)]
        # Failed work may have been done by another task since. One more run clears its record.
        owed[name] += [([key], True) for key, each in failed.items() if not each.is_held_back]
    return owed


def _take_turn(name: str, job: _Job) -> None:
    ends = time.monotonic() + (job.rests_after or _TURN_SECONDS)
    groups = _owed_now([name])[name]
    while groups:
        if not _run(name, *groups.pop(0)):
            random.shuffle(groups)  # Or this worker would follow another down the same list.
        elif groups and time.monotonic() >= ends:
            if not job.rests_after:
                wake(name)
            return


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


def _run(name: str, keys: list[int], has_failed: bool) -> bool:
    """Do the work for the ids that are not running elsewhere. True if any was done."""
    with try_lock(name, *keys) as locked:
        is_done = bool(locked) and _attempt(name, locked)
        if is_done and has_failed:
            Failure.objects.filter(task=name, key__in=locked).delete()
    return is_done


def _attempt(name: str, keys: list[int]) -> bool:
    try:
        _jobs[name].work(keys)
    except Exception as error:
        if isinstance(error, ObjectDoesNotExist) and _is_stray(name, keys):
            return True
        logger.exception("%s(%s) failed", name, ", ".join(map(str, keys)))
        if len(keys) > 1:
            return sum(_attempt(name, [key]) for key in keys) > 0
        _record(name, keys[0], error)
        return False
    return True


def _is_stray(name: str, keys: list[int]) -> bool:
    """A message may name a row that is not there, as after a restore. Nothing is owed for it."""
    return name not in _chores and set(keys).isdisjoint(_jobs[name].owed())


def _record(name: str, key: int, error: Exception) -> None:
    failure = Failure.objects.filter(task=name, key=key).first() or Failure(task=name, key=key)
    # A database or disk that is out of order is not the work's fault, so it never stops the work.
    is_outage = isinstance(error, OperationalError | InterfaceError | OSError)
    failure.attempts = min(failure.attempts + 1, _OUTAGE_ATTEMPTS if is_outage else MAX_ATTEMPTS)
    failure.error = f"{type(error).__name__}: {error}"
    pause = timedelta(seconds=2**failure.attempts)
    failure.retry_at = timezone.now() + pause if failure.attempts < MAX_ATTEMPTS else None
    failure.save()
