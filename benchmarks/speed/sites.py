"""What the speed benchmarks share: a site ready to play on, and gauges to read while it runs."""

import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from harness.data import LIBRARY
from harness.services import wait_for
from harness.sites import Site

CELLS_PER_FRAME = 9  # New slide cells that a frame uses up: 19 votes, at a little over two each.
# New votes that are stored and not yet fused: first in their frames, then sorted by slide.
_OLDEST_UNFUSED = """SELECT MIN(answered_at) FROM (
    SELECT answered_at FROM game_frame WHERE stage IN (2, 3) AND holds_cells
    UNION ALL SELECT answered_at FROM game_handover WHERE is_live
) AS unfused"""


def parser_for(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--library", type=Path, default=LIBRARY, help="labelled crops")
    return parser


def say(notice: str) -> None:
    print(notice, file=sys.stderr, flush=True)


def load_library(site: Site, library: Path) -> None:
    say("Loading the library...")
    site.manage("prepare", "--library", library.resolve())


def stock(site: Site, frames: float) -> None:
    """Queue enough slides for so many frames, and wait until the running site has nothing to do."""
    say("Adding slides...")
    site.call("harness.seeding.keep_waiting", round(frames * CELLS_PER_FRAME))
    wait_until_idle(site)


def wait_until_idle(site: Site) -> None:
    wait_for(lambda: site.call("harness.seeding.is_idle"), "the workers", 900, pause=0.5)


@contextmanager
def watching_lag(site: Site) -> Iterator[list[float]]:
    """The age in seconds of the oldest vote that no diagnosis holds, read ten times a second."""
    ages: list[float] = []
    is_over = threading.Event()

    def watch() -> None:
        with closing(site.connect()) as connection, closing(connection.cursor()) as cursor:
            while not is_over.wait(0.1):
                cursor.execute(_OLDEST_UNFUSED)
                ((oldest,),) = cursor.fetchall()
                if isinstance(oldest, str):  # SQLite's
                    oldest = datetime.fromisoformat(oldest).replace(tzinfo=UTC)
                ages.append(time.time() - oldest.timestamp() if oldest else 0)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield ages
    finally:
        is_over.set()
        watcher.join()


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """Theirs, and that of their children who have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
