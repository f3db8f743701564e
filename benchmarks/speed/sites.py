"""What the speed benchmarks share: a site ready to play on, and gauges to read while it runs."""

import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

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
_UNSUMMED = "SELECT slide_id, judged_at FROM diagnosis_reading WHERE needs_summing"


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


class Lags(NamedTuple):
    """The age in seconds of the oldest vote that each does not hold yet, at every look."""

    cells: list[float]
    counts: list[float]


@contextmanager
def watching_lag(site: Site) -> Iterator[Lags]:
    """Looks at the cells' diagnoses ten times a second, and at the slides' counts a third as often.

    A count that has fallen behind is taken to lack the oldest vote that was unfused a look earlier.
    """
    lags, is_over = Lags([], []), threading.Event()

    def watch() -> None:
        behind: dict[object, float] = {}
        before = time.time()
        with closing(site.connect()) as connection, closing(connection.cursor()) as cursor:
            while not is_over.wait(0.1):
                cursor.execute(_OLDEST_UNFUSED)
                ((oldest,),) = cursor.fetchall()
                if isinstance(oldest, str):  # SQLite's
                    oldest = datetime.fromisoformat(oldest).replace(tzinfo=UTC)
                now = time.time()
                since = oldest.timestamp() if oldest else now
                lags.cells.append(now - since)
                if len(lags.cells) % 3 == 1:
                    cursor.execute(_UNSUMMED)
                    behind = {row: behind.get(row, before) for row in cursor.fetchall()}
                    lags.counts.append(now - min([since, *behind.values()]))
                    before = since

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield lags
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
