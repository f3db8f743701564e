"""Faults during play and uploads, on servers that this starts itself.

After each, every acknowledged vote and file must be there exactly once, the work must catch up
unaided, and `rebuild` must reproduce the tallies. tests/operations runs each fault once, briefly.
"""

import os
import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import redis

from gameserver.jobs.locks import lock_class
from harness.services import Bucket, Postgres, Redis, wait_for
from harness.sites import PROJECT, Site
from harness.traffic import PATIENT, Traffic

_POISONED_PATH = f"{PROJECT}{os.pathsep}{PROJECT / 'harness' / 'poison'}"


@dataclass
class Bench:
    """A running site, its servers and its users."""

    site: Site
    traffic: Traffic
    postgres: Postgres | None = None
    redis: Redis | None = None
    bucket: Bucket | None = None
    outage_seconds: float = 0
    """An outage lasts this long beyond the moment at which it has been felt."""


Fault = Callable[[Bench], None]


@dataclass(frozen=True)
class Outcome:
    problems: list[str]
    failed_requests: int
    slowest_play: float
    catch_up_seconds: float


@contextmanager
def bench(
    folder: Path, *, scaled: bool, bucket: bool = False, players: int = 3, quick: bool = True
) -> Iterator[Bench]:
    """With `quick`, the site has a small library, no sample clinic and no machine."""
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if scaled else None
        broker = stack.enter_context(Redis()) if scaled else None
        store = stack.enter_context(Bucket()) if bucket else None
        variables = {"PYTHONPATH": _POISONED_PATH, "LOG_LEVEL": "INFO"}
        if postgres and broker:
            variables |= {"DATABASE_URL": postgres.url, "REDIS_URL": broker.url}
        site = stack.enter_context(Site(folder, **variables, **(store.variables if store else {})))
        if quick:
            site.call("harness.fault_checks.add_small_library")
        if scaled:
            site.compose()
        else:
            site.up()
        tokens = site.call("harness.seeding.add_people", players)
        yield Bench(site, Traffic(site, tokens), postgres, broker, store)


def undergo(on: Bench, fault: Fault) -> Outcome:
    traffic = on.traffic
    traffic.failures.clear()
    traffic.slowest_play = 0
    with traffic.flowing():
        traffic.wait_for_more(frames=2, slides=0)
        fault(on)
        traffic.wait_for_more(frames=2, slides=0)
    began = time.monotonic()
    problems = wait_until_caught_up(on.site)
    seconds = time.monotonic() - began
    problems += on.site.call("harness.fault_checks.wrong_votes", traffic.ledger)
    problems += on.site.call("harness.fault_checks.wrong_files", traffic.ledger)
    problems += on.site.call("harness.fault_checks.changed_by_rebuild")
    if any(word in on.site.logs() for word in PATIENT.split()):
        problems.append("A log names the patient.")
    return Outcome(problems, len(traffic.failures), traffic.slowest_play, seconds)


def wait_until_caught_up(site: Site) -> list[str]:
    """Returns what was still owed when patience ran out."""
    work_left = partial(site.call, "harness.fault_checks.work_left")
    try:
        # Twice, since work can pass from a task not yet looked at to one already passed.
        wait_for(lambda: not work_left() and not work_left(), "the work", pause=0.3)
    except TimeoutError:
        return list(work_left())
    return []


def kill_web(on: Bench) -> None:
    """On the embedded site this kills the workers too."""
    on.traffic.upload_begun.clear()
    on.traffic.upload_begun.wait(60)
    time.sleep(random.uniform(0, 0.15))  # Somewhere in the upload's storing or cutting.
    on.site.processes["web"].kill()
    _wait_until_felt(on)
    on.site.processes["web"].start()
    on.site.wait_until_ready()


def kill_worker(service: str, task: str, on: Bench) -> None:
    """The worker is frozen while its lock is checked, so the kill is certainly in mid-task."""
    worker = on.site.processes[service]
    query = f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND classid = {lock_class(task)}"
    with closing(on.site.connect()) as connection, connection.cursor() as cursor:

        def is_running() -> bool:
            cursor.execute(query)
            return cursor.fetchone() is not None

        def is_caught() -> bool:
            if not is_running():
                return False
            time.sleep(random.uniform(0, 0.03))
            worker.signal(signal.SIGSTOP)
            time.sleep(0.05)  # For a statement that was already on its way.
            if is_running():
                return True
            worker.signal(signal.SIGCONT)
            return False

        wait_for(is_caught, f"{task} to run", pause=0.005)
    worker.kill()
    _require_play(on)
    worker.start()


def stop_redis(on: Bench) -> None:
    assert on.redis
    on.redis.stop()
    try:
        _require_play_without_broker(on)
    finally:
        on.redis.start()


def freeze_redis(on: Bench) -> None:
    assert on.redis
    on.redis.process.signal(signal.SIGSTOP)
    try:
        _require_play_without_broker(on)
    finally:
        on.redis.process.signal(signal.SIGCONT)


def flush_redis(on: Bench) -> None:
    """The workers are held still first, so that there are messages to lose."""
    assert on.redis
    workers = [on.site.processes[name] for name in ("fusion-worker", "vision-worker")]
    with redis.Redis.from_url(on.redis.url) as client:
        for worker in workers:
            worker.signal(signal.SIGSTOP)
        try:
            wait_for(lambda: client.exists("fusion", "vision") == 2, "messages on both queues")
            client.flushall()
        finally:
            for worker in workers:
                worker.signal(signal.SIGCONT)
    _require_play(on)


def restart_postgres(on: Bench) -> None:
    assert on.postgres
    on.postgres.stop()
    _wait_until_felt(on)
    on.postgres.start()


def refuse_writes(on: Bench) -> None:
    """A bucket denies them. A disk is made to look full, even to root, by a limit on file size."""
    set_writable = on.bucket.set_writable if on.bucket else partial(set_disk_writable, on.site)
    set_writable(False)
    try:
        on.traffic.wait_for(
            lambda: any("503" in each and "/slides/" in each for each in on.traffic.failures),
            "an upload to be refused",
        )
        time.sleep(on.outage_seconds)
    finally:
        set_writable(True)


def crash_cutter(on: Bench) -> None:
    on.traffic.upload(on.traffic.tokens["clinician"][0], with_poison=True)
    _require_play(on)


EMBEDDED_FAULTS: dict[str, Fault] = {
    "kill the web process": kill_web,
    "storage refuses writes": refuse_writes,
    "a file crashes the cutter": crash_cutter,
}
SCALED_FAULTS: dict[str, Fault] = EMBEDDED_FAULTS | {
    "kill the fusion worker in mid-task": partial(kill_worker, "fusion-worker", "diagnosis.fuse"),
    "kill the vision worker in mid-task": partial(kill_worker, "vision-worker", "slides.cut"),
    "flush Redis": flush_redis,
    "freeze Redis": freeze_redis,
    "restart PostgreSQL": restart_postgres,
    "stop Redis": stop_redis,
}


def _wait_until_felt(on: Bench) -> None:
    on.traffic.wait_for(lambda: on.traffic.failures, "a request to fail")
    time.sleep(on.outage_seconds)


def _require_play(on: Bench) -> None:
    time.sleep(on.outage_seconds)
    on.traffic.wait_for_more(frames=6, slides=1)
    if on.traffic.failures:
        raise AssertionError(f"Play did not go on: {on.traffic.failures[0]}")


def _require_play_without_broker(on: Bench) -> None:
    """A web process leaves a failed broker alone for a while, so wait until one has tried it."""
    log = on.site.processes["web"].log
    before = log.stat().st_size
    on.traffic.wait_for(lambda: b"unreachable" in log.read_bytes()[before:], "a call to Redis")
    _require_play(on)


def set_disk_writable(site: Site, is_writable: bool) -> None:
    """Needs Linux. On the embedded site it stops the database's writes as well."""
    for service in site.processes.values():
        for _ in range(2):  # A child started meanwhile has inherited the old limit.
            for process in service.family():
                with suppress(psutil.NoSuchProcess):
                    hard = process.rlimit(psutil.RLIMIT_FSIZE)[1]
                    process.rlimit(psutil.RLIMIT_FSIZE, (hard if is_writable else 0, hard))
