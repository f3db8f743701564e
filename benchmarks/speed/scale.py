"""Whether requests slow down as a site grows: a million cells against a tenth of that."""

import statistics
from argparse import ArgumentParser
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Figure, print_figures
from benchmarks.speed.sites import say
from harness.services import Postgres
from harness.sites import Site

_MOST_RATIO = 1.3
_DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000, help="a multiple of 20,000")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--database", choices=_DATABASES, help="both, unless one is named")
    options = parser.parse_args()
    for database in [options.database] if options.database else _DATABASES:
        _compare(database, options.cells, options.rounds)


def _compare(database: str, cells: int, rounds: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="ringhunt-")))
        sites, figures = [], []
        for name, size in (("small", cells // 10), ("large", cells)):
            say(f"Writing {size:,} cells to {_DATABASES[database]}...")
            url = stack.enter_context(Postgres()).url if database == "postgres" else ""
            sites.append(stack.enter_context(Site(folder / name, DATABASE_URL=url)))
            counts = sites[-1].call("benchmarks.speed.probes.build_site", size)
            figures.append(
                Figure(f"The {name} site", "{:,} cells, {:,} votes, {:,} players".format(*counts))
            )
        seconds: defaultdict[str, list[list[float]]] = defaultdict(lambda: [[], []])
        # By turns, so that whatever else the machine does falls on both. The first warms them up.
        for number in range(rounds + 1):
            for place, site in enumerate(sites):
                for name, times in site.call("benchmarks.speed.probes.time_round").items():
                    seconds[name][place] += times if number else []
    for name, both in seconds.items():
        small, large = (1000 * statistics.median(times) for times in both)
        measured = f"{large / small:.2f}× ({small:.1f} ms, then {large:.1f} ms)"
        figures.append(Figure(name, measured, f"≤ {_MOST_RATIO}×", large <= _MOST_RATIO * small))
    print_figures(f"Ten times the data, on {_DATABASES[database]}", figures)


if __name__ == "__main__":
    main()
