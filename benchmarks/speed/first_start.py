"""How long `up` takes to answer, from an empty data folder and when started again."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Figure, print_figures
from harness.sites import Site

_TARGET_SECONDS = 30


def _start(site: Site) -> tuple[float, str]:
    began = time.monotonic()
    site.up()
    seconds, web = time.monotonic() - began, site.processes["web"]
    cpu = sum(sum(process.cpu_times()[:4]) for process in web.family())
    web.kill()
    return seconds, f"{seconds:.1f} s ({cpu:.1f} s of CPU)"


def main() -> None:
    with TemporaryDirectory(prefix="ringhunt-") as folder, Site(Path(folder)) as site:
        (seconds, first), (_, second) = _start(site), _start(site)
    met = seconds <= _TARGET_SECONDS
    figures = [
        Figure("From an empty data folder", first, f"≤ {_TARGET_SECONDS} s", met),
        Figure("A later start", second),
    ]
    print_figures("Starting", figures)


if __name__ == "__main__":
    main()
