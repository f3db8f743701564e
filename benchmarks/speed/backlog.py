"""A backlog over many slides, drained by two fusion workers against one."""

import time
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import redis

from benchmarks.report import Figure, print_figures
from benchmarks.speed.sites import cpu_seconds, family, say
from harness.services import Redis, wait_for
from harness.sites import Site, scaled_site

_TARGET = 1.6
_IS_WORKING = "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory')"
_IS_DRAINED = """SELECT NOT (
    EXISTS (SELECT FROM game_frame WHERE stage = 2)
    OR EXISTS (SELECT FROM game_handover)
    OR EXISTS (SELECT FROM diagnosis_reading WHERE needs_summing)
)"""


class Drain(NamedTuple):
    seconds: float
    workers_cpu: float
    database_cpu: float

    def __str__(self) -> str:
        cpu = f"workers {self.workers_cpu:.1f} s, PostgreSQL {self.database_cpu:.1f} s"
        return f"{self.seconds:.1f} s (CPU: {cpu})"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=80)
    parser.add_argument("--cells", type=int, default=400, help="on each slide")
    parser.add_argument("--players", type=int, default=200)
    parser.add_argument("--threads", type=int, help="of each worker, in place of Compose's")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="ringhunt-") as folder, scaled_site(Path(folder)) as (site, *_):
        say("Building the backlog...")
        site.call("harness.fault_checks.add_small_library")
        site.call("harness.seeding.add_people", options.players)
        votes = site.call("harness.backlog.add_backlog", options.slides, options.cells)
        one, two = (_drain_copy(site, workers, options.threads, votes) for workers in (1, 2))
    ratio = one.seconds / two.seconds
    print_figures(
        f"{votes:,} simulated votes on {options.slides} slides, on {psutil.cpu_count()} cores",
        [
            Figure("One fusion worker", str(one)),
            Figure("Two fusion workers", str(two)),
            Figure("Two against one", f"{ratio:.2f}×", f"≥ {_TARGET}×", ratio >= _TARGET),
        ],
    )


def _drain_copy(seeded: Site, workers: int, threads: int | None, votes: int) -> Drain:
    say(f"Draining it with {workers}...")
    name = f"with_{workers}"
    seeded.sql(f"CREATE DATABASE {name} TEMPLATE postgres")
    database = seeded.env["DATABASE_URL"].removesuffix("postgres") + name
    with (
        Redis() as broker,
        redis.Redis.from_url(broker.url) as client,
        Site(seeded.folder / name, DATABASE_URL=database, REDIS_URL=broker.url) as site,
    ):
        for number in range(workers):
            own = [f"--hostname=fusion{number}@%h", *([f"-c{threads}"] if threads else [])]
            site.start(f"fusion{number}", [*site.command_of("fusion-worker"), *own])
        wait_for(lambda: client.info()["blocked_clients"] >= workers, "the workers to listen")
        drain = _time_drain(site)
        if site.sql("SELECT SUM(votes) FROM diagnosis_reading") != [(votes,)]:
            raise RuntimeError("The slides do not hold all the votes.")
        return drain


def _time_drain(site: Site) -> Drain:
    """From the first work that the sweep starts, until every slide's result has all its votes."""
    ((writer,),) = site.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
    parents = [each.pid for each in site.processes.values()], [psutil.Process(writer).ppid()]

    def clocks() -> list[float]:
        cpu = (sum(cpu_seconds(family(pid)) for pid in pids) for pids in parents)
        return [time.monotonic(), *cpu]

    with closing(site.connect()) as connection, connection.cursor() as cursor:

        def ask(query: str) -> bool:
            cursor.execute(query)
            return bool(cursor.fetchone()[0])

        site.start("scheduler", site.command_of("scheduler"))
        wait_for(lambda: ask(_IS_WORKING), "the work to start", pause=0.01)
        began = clocks()
        wait_for(lambda: ask(_IS_DRAINED), "the backlog to drain", 900, pause=0.05)
        return Drain(*(now - then for now, then in zip(clocks(), began, strict=True)))


if __name__ == "__main__":
    main()
