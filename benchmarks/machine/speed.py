"""Time and memory of loading, training, cutting and scoring. Run it on a quiet machine."""

import resource
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Figure, print_figures
from harness.data import LIBRARY, SHARED, UNSEEN
from harness.sites import Site
from vision.classifiers import Classifier, describe
from vision.intake import extract
from vision.sources import walk


def _seconds(site: Site, *arguments: str | Path) -> float:
    start = time.perf_counter()
    site.manage(*arguments)
    return time.perf_counter() - start


def _rate(measure: str, count: int, seconds: float) -> Figure:
    return Figure(measure, f"{count / seconds:,.0f} a second", "≥ 1,000", count / seconds >= 1000)


def _commands(site: Site) -> Iterator[Figure]:
    loading, training = _seconds(site, "load_library", LIBRARY), _seconds(site, "train")
    measured = f"{loading:.0f} s + {training:.0f} s"
    yield Figure("`load_library` and `train`", measured, "≤ 60 s", loading + training <= 60)
    count = sum(1 for path in (LIBRARY, UNSEEN) for _ in walk(path))
    seconds = _seconds(site, "screen", LIBRARY, UNSEEN)
    yield _rate(f"`screen` on {count:,} crop files, start-up included", count, seconds)


def _in_process(classifier: Classifier) -> Iterator[Figure]:
    seconds = []
    for path in sorted((SHARED / "fields" / "nlm").glob("*.jpg")):
        start = time.perf_counter()
        cells = extract(path.read_bytes(), picture=False).cells
        classifier.llr(describe(classifier.name, [cell.tile for cell in cells]))
        seconds.append(time.perf_counter() - start)
    typical = statistics.median(seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    yield Figure(
        "Cutting and scoring a 16-megapixel field", f"{typical:.2f} s", "≤ 1 s", typical <= 1
    )
    yield Figure("Its peak memory", f"{peak:.0f} MB", "< 1 GB", peak < 1000)

    tiles = [extract(source.read()).cells[0].tile for source in walk(UNSEEN)]
    start = time.perf_counter()
    classifier.llr(describe(classifier.name, tiles))
    yield _rate("Scoring stored tiles, one process", len(tiles), time.perf_counter() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        figures = list(_commands(site))
        ((stored,),) = site.sql("SELECT classifier FROM machine_weights")
    print_figures("The machine's speed", [*figures, *_in_process(Classifier.from_bytes(stored))])


if __name__ == "__main__":
    main()
