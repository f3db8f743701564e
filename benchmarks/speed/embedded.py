"""The embedded default: its memory at rest, and play while a slide of photographs is cut."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from benchmarks.report import Figure, print_figures
from benchmarks.speed.crowd import ARRIVAL_SECONDS, frames_for, run_crowd
from benchmarks.speed.sites import family, load_library, parser_for, say, stock, wait_until_idle
from harness.data import SHARED
from harness.services import wait_for
from harness.sites import Site, loopback_session

_MOST_MS, _MOST_LAG, _MOST_MB = 300, 5, 350


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--players", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--photographs", type=int, default=30, choices=range(1, 41), metavar="N")
    parser.add_argument("--rest-seconds", type=int, default=60, help="before memory is read")
    options = parser.parse_args()
    photographs = _photographs(options.photographs)
    with TemporaryDirectory(prefix="ringhunt-") as folder, Site(Path(folder)) as site:
        load_library(site, options.library)
        tokens = site.call("harness.seeding.add_people", options.players, "clearing")
        sessions = site.call("harness.seeding.sign_in_players")
        site.up()
        before = _megabytes_at_rest(site, options.rest_seconds)
        stock(site, frames_for(options.players, options.seconds))
        with ThreadPoolExecutor(1) as beside:
            cutting = beside.submit(_upload, site, tokens["clinician"][0], photographs)
            run = run_crowd(site, sessions, options.seconds)
        cut_seconds, cells = cutting.result()
        after = _megabytes_at_rest(site, options.rest_seconds)
    target = f"≤ {_MOST_MB} MB"
    print_figures(
        f"{run.players} simulated players for {run.seconds} s on the embedded default",
        [
            Figure(
                f"{len(photographs)} photographs, from upload to scored cells",
                f"{cut_seconds:.0f} s, {cells:,} cells",
            ),
            *run.figures(_MOST_MS, _MOST_LAG),
            Figure(
                "Memory at rest, after starting", f"{before:.0f} MB", target, before <= _MOST_MB
            ),
            Figure("Memory at rest, after this load", f"{after:.0f} MB", target, after <= _MOST_MB),
        ],
    )


def _photographs(count: int) -> list[bytes]:
    """The five phone photographs, turned and mirrored, since a repeated image is not cut again."""
    say("Preparing the photographs...")
    originals = sorted((SHARED / "fields" / "nlm").glob("*.jpg"))
    photographs = []
    for turn, path in islice(product([None, *Image.Transpose], originals), count):
        upright = ImageOps.exif_transpose(Image.open(path))
        encoded = io.BytesIO()
        (upright if turn is None else upright.transpose(turn)).save(encoded, "JPEG", quality=92)
        photographs.append(encoded.getvalue())
    return photographs


def _upload(site: Site, token: str, photographs: list[bytes]) -> tuple[float, int]:
    """Once the players have arrived. Returns the seconds until it is cut, and its cells."""
    time.sleep(ARRIVAL_SECONDS)
    began = time.monotonic()
    with loopback_session() as session:
        session.headers["Authorization"] = f"Bearer {token}"
        slides = f"{site.url}/api/v1/slides/"
        slide = int(session.post(slides, json={"accession": "PHOTOGRAPHS"}).json()["id"])
        for number, photograph in enumerate(photographs):
            files = {"files": (f"{number}.jpg", photograph)}
            session.post(f"{slides}{slide}/files/", files=files).raise_for_status()
    is_cut = (
        f"SELECT 1 FROM diagnosis_reading WHERE slide_id = {slide} "
        "AND phase <> 'cutting' AND NOT needs_scores"
    )
    wait_for(lambda: site.sql(is_cut), "the cutter", seconds=900, pause=0.5)
    ((cells,),) = site.sql(f"SELECT COUNT(*) FROM slides_slidecell WHERE slide_id = {slide}")
    return time.monotonic() - began, cells


def _megabytes_at_rest(site: Site, seconds: int) -> float:
    """The resident size of `up` and all its children. Pages that they share count for each."""
    wait_until_idle(site)
    time.sleep(seconds)
    return sum(each.memory_info().rss for each in family(site.processes["web"].pid)) / 1e6


if __name__ == "__main__":
    main()
