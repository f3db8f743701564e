"""How long `up` takes to answer, from an empty data folder and when started again."""

import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from benchmarks.report import Figure, print_figures
from benchmarks.speed.sites import cpu_seconds
from harness.services import wait_for
from harness.sites import PROJECT, Site, loopback_session

_STAGES = {"the home page": "/", "the API": "/api/v1/progress/"}


def _answers(site: Site, path: str) -> bool:
    site.processes["web"].require_running()
    with suppress(requests.ConnectionError), loopback_session() as session:
        return session.get(site.url + path, timeout=300).status_code < 500
    return False


def _start(site: Site, title: str) -> list[Figure]:
    began, figures = time.monotonic(), []
    site.start("web", [*site.program, "up", "--port", str(site.port)])
    for stage, path in _STAGES.items():
        wait_for(partial(_answers, site, path), stage, seconds=300)
        seconds, cpu = time.monotonic() - began, cpu_seconds(site.processes["web"].family())
        figures.append(Figure(f"{title}: {stage}", f"{seconds:.1f} s ({cpu:.1f} s of CPU)"))
    site.processes["web"].kill()
    return figures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="DIR", help="a checkout to time as well")
    figures = []
    for checkout in filter(None, [PROJECT, parser.parse_args().beside]):
        with (
            TemporaryDirectory(prefix="ringhunt-") as folder,
            Site(Path(folder), PYTHONPATH=str(checkout)) as site,
        ):
            site.program = [sys.executable, checkout / "manage.py"]
            figures += _start(site, f"{checkout.name}, from an empty data folder")
            figures += _start(site, f"{checkout.name}, a later start")
    print_figures("Starting", figures)


if __name__ == "__main__":
    main()
