"""Labels a second from one sequential client, beside Label Studio Community. Both use SQLite."""

import json
import time
from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.report import Figure, print_figures
from benchmarks.speed import label_studio
from benchmarks.speed.eyes import Eyes
from benchmarks.speed.sites import (
    cpu_seconds,
    family,
    load_library,
    parser_for,
    say,
    stock,
    wait_until_idle,
    watching_lag,
)
from harness.sites import Site

_FRAME = 24
_PLAYERS = 10  # The client is each in turn: a cell needs several people's votes to settle.
_ROUNDS = 3  # After one that warms both up.


class _Client:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def call(self, authorization: str, path: str, body: Any = None) -> bytes:
        headers = {"Authorization": authorization, "Content-Type": "application/json"}
        if body is None:
            self.connection.request("GET", path, headers=headers)
        else:
            self.connection.request("POST", path, json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status not in (200, 201):
            raise RuntimeError(f"{path} answered {response.status}: {content[:300]!r}")
        return content


def _frame_player(
    site: Site, eyes: Eyes, tokens: Sequence[str], *, three_requests: bool
) -> Callable[[], None]:
    client, seats = _Client(site.port), cycle(zip(tokens, eyes.voters, strict=True))

    held: dict[str, str] = {}

    def play() -> None:
        token, voter = next(seats)
        bearer = f"Bearer {token}"
        if not (key := held.get(token)):
            frame = json.loads(client.call(bearer, "/api/v1/frames/", {}))
            client.call(bearer, frame["image"])
            key = frame["id"]
        body: dict[str, Any] = {"answers": eyes.read(voter, key)[0]}
        if not three_requests:
            body["next"] = {"with_jpeg": True}
        reply = json.loads(client.call(bearer, f"/api/v1/frames/{key}/answer/", body))
        if not three_requests:
            b64decode(reply["next"]["jpeg"])
            held[token] = reply["next"]["id"]

    return play


def _labeller(port: int, token: str, project: int, *, reconnects: bool) -> Callable[[], None]:
    client = _Client(port)
    choice = {"from_name": "label", "to_name": "cell", "type": "choices"}
    annotation = {"result": [{**choice, "value": {"choices": ["healthy"]}}]}

    def call(path: str, body: Any = None) -> bytes:
        if reconnects:
            client.connection.close()
        return client.call(token, path, body)

    def label() -> None:
        task = json.loads(call(f"/api/projects/{project}/next/"))
        call(task["data"]["image"])
        call(f"/api/tasks/{task['id']}/annotations/", annotation)

    return label


def _seconds_each(action: Callable[[], None], times: int) -> float:
    began = time.perf_counter()
    for _ in range(times):
        action()
    return (time.perf_counter() - began) / times


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--frames", type=int, default=400, help="in each round")
    parser.add_argument("--labels", type=int, default=50, help="of Label Studio, in each round")
    parser.add_argument(
        "--label-studio", type=Path, metavar="DIR", help="keep its environment here"
    )
    parser.add_argument(
        "--three-requests", action="store_true", help="deal, fetch the image and answer apart"
    )
    options = parser.parse_args()
    with TemporaryDirectory(prefix="ringhunt-") as name, Site(Path(name) / "ringhunt") as site:
        folder = Path(name)
        program = label_studio.install((options.label_studio or folder / "venv").resolve())
        load_library(site, options.library)
        tokens = site.call("harness.seeding.add_people", _PLAYERS)["players"]
        site.up()
        stock(site, options.frames * (_ROUNDS + 1))
        rows = site.sql(f"SELECT jpeg FROM cells_tile LIMIT {2 * options.labels * (_ROUNDS + 1)}")
        tiles = [tile for (tile,) in rows]
        with (
            label_studio.label_studio(program, folder / "label-studio", tiles) as peer,
            closing(site.connect()) as connection,
            watching_lag(site) as lags,
        ):
            play = _frame_player(
                site, Eyes(connection, _PLAYERS), tokens, three_requests=options.three_requests
            )
            ways = [_labeller(*peer, reconnects=reconnects) for reconnects in (False, True)]
            rounds = [
                _round(site, play, ways, options.frames, options.labels) for _ in range(_ROUNDS + 1)
            ]
    _print(
        *(sum(column) / _ROUNDS for column in zip(*rounds[1:], strict=True)), lag=max(lags.cells)
    )


def _round(
    site: Site,
    play: Callable[[], None],
    ways: Sequence[Callable[[], None]],
    frames: int,
    labels: int,
) -> list[float]:
    """Seconds for a frame, Ringhunt's CPU for it, and seconds for a label in each of the `ways`."""
    say("A round of each...")
    pid = site.processes["web"].pid
    cpu = cpu_seconds(family(pid))
    frame = _seconds_each(play, frames)
    wait_until_idle(site)
    cpu = (cpu_seconds(family(pid)) - cpu) / frames
    return [frame, cpu, *(_seconds_each(way, labels) for way in ways)]


def _print(*seconds: float, lag: float) -> None:
    frame, cpu, kept, renewed = seconds
    figures = [
        Figure("Ringhunt", f"{_FRAME / frame:,.0f} labels a second; {1000 * frame:.1f} ms a frame"),
        Figure("Its CPU for a frame, workers included", f"{1000 * cpu:.1f} ms"),
        Figure("Diagnoses behind the votes, at worst", f"{lag:.1f} s"),
    ]
    for way, label in (("one connection", kept), ("a connection per request", renewed)):
        ratio = _FRAME * label / frame
        figures += [
            Figure(
                f"Label Studio, {way}",
                f"{1 / label:.1f} labels a second; {1000 * label:.0f} ms a label",
            ),
            Figure("Ringhunt's labels for one of these", f"{ratio:.0f}×", "≥ 160×", ratio >= 160),
            Figure(
                "A frame's time, in these labels",
                f"{frame / label:.2f}",
                "≤ 0.25",
                frame <= label / 4,
            ),
        ]
    print_figures(f"One sequential client, beside Label Studio {label_studio.VERSION}", figures)


if __name__ == "__main__":
    main()
