"""Simulated players and a clinic that keep a site busy, and note all that it acknowledges."""

import io
import itertools
import json
import random
import sqlite3
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import psycopg2
import requests
from PIL import Image, ImageDraw, ImageFilter

from fixtures.drawing import draw_cell
from harness.services import wait_for
from harness.sites import Site, loopback_session

T = TypeVar("T")

PATIENT = "Zéphyrine Canary"
"""In every slide's details and file names, so that a log that holds any of them shows it."""

_PLAY_PAUSE_SECONDS = 0.4
_UPLOAD_PAUSE_SECONDS = 1.5
_RETRY_PAUSE_SECONDS = 0.2
_TIMEOUT_SECONDS = 45  # Under the minute for which an unguarded publish waits on a frozen Redis.
_CROPS = 8


@dataclass
class Ledger:
    """What the site has acknowledged."""

    frames: dict[str, list[str]] = field(default_factory=dict)
    slides: dict[int, list[str]] = field(default_factory=dict)
    """Each slide's images by name."""


class Traffic:
    """A request that fails is sent again until it is acknowledged, as the pages' scripts do."""

    def __init__(self, site: Site, tokens: dict[str, list[str]]) -> None:
        self._site, self.tokens = site, tokens
        self.ledger = Ledger()
        self.failures: list[str] = []
        self.slowest_play = 0.0
        self.upload_begun = threading.Event()
        self._numbers = itertools.count(1)
        self._resting, self._abandoned = threading.Event(), threading.Event()
        self._errors: list[BaseException] = []

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """Play and upload during the block. At its end, every request has been acknowledged."""
        self._resting.clear()
        self._abandoned.clear()
        self._errors.clear()
        loops = [(self._play, token, _PLAY_PAUSE_SECONDS) for token in self.tokens["players"]]
        loops.append((self.upload, self.tokens["clinician"][0], _UPLOAD_PAUSE_SECONDS))
        threads = [threading.Thread(target=self._repeat, args=loop, daemon=True) for loop in loops]
        for thread in threads:
            thread.start()
        try:
            yield
            self._resting.set()
            self.wait_for(
                lambda: not any(map(threading.Thread.is_alive, threads)), "the last reply"
            )
        finally:
            self._resting.set()
            self._abandoned.set()

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        wait_for(lambda: self._errors or condition(), what)
        if self._errors:
            raise self._errors[0]

    def wait_for_more(self, *, frames: int, slides: int) -> None:
        ledger = self.ledger
        frames, slides = frames + len(ledger.frames), slides + len(ledger.slides)
        self.wait_for(
            lambda: len(ledger.frames) >= frames and len(ledger.slides) >= slides,
            "play and uploads",
        )

    def upload(self, token: str, *, with_poison: bool = False) -> None:
        """Open a slide with loose crops, a zip of crops and a field."""
        number = next(self._numbers)
        images = {f"{PATIENT} {n}.png": drawn_crop(number * _CROPS + n) for n in range(_CROPS)}
        files = dict(itertools.islice(images.items(), _CROPS // 2))
        files["crops.zip"] = _zipped({name: images[name] for name in images.keys() - files.keys()})
        files["field.png"] = images["field.png"] = _drawn_field(number)
        if with_poison:
            files["poison.png"] = images["poison.png"] = drawn_crop(0) + b"crash the decoder"
        self.upload_begun.set()
        slide = self._send(
            token,
            "/api/v1/slides/",
            data={"accession": f"{PATIENT} {number}", "patient_reference": PATIENT},
            files=[("files", item) for item in files.items()],
            headers={"Idempotency-Key": str(number)},
        ).json()
        self.ledger.slides[slide["id"]] = list(images)

    def _play(self, token: str) -> None:
        began = time.monotonic()
        frame = self._send(token, "/api/v1/frames/", json={"mode": "play"}).json()
        self._send(token, frame["image"], method="GET")
        answers = self._until_it_works(lambda: self._read(frame["id"]))
        self._send(token, f"/api/v1/frames/{frame['id']}/answer/", json={"answers": answers})
        self.ledger.frames[frame["id"]] = answers
        self.slowest_play = max(self.slowest_play, time.monotonic() - began)

    def _read(self, key: str) -> list[str]:
        """Right on the controls. Of a slide's cells, one in eleven is called infected."""
        query = f"SELECT CAST(layout AS TEXT) FROM game_frame WHERE key = '{key.replace('-', '')}'"
        slots = json.loads(self._site.sql(query)[0][0])
        labels = [cell % 11 == 0 if label is None else label for cell, _, label, _ in slots]
        return ["infected" if label else "healthy" for label in labels]

    def _send(self, token: str, path: str, method: str = "POST", **request: Any) -> Any:
        def send() -> requests.Response:
            with loopback_session() as session:
                session.headers["Authorization"] = f"Bearer {token}"
                url = self._site.url + path
                response = session.request(method, url, timeout=_TIMEOUT_SECONDS, **request)
            if 400 <= response.status_code < 500:
                raise AssertionError(f"{path} answered {response.status_code}: {response.text}")
            response.raise_for_status()
            return response

        return self._until_it_works(send)

    def _until_it_works(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except (requests.RequestException, psycopg2.Error, sqlite3.OperationalError) as error:
                self.failures.append(str(error))
                if self._abandoned.wait(_RETRY_PAUSE_SECONDS):
                    raise

    def _repeat(self, step: Callable[[str], None], token: str, pause: float) -> None:
        try:
            step(token)
            while not self._resting.wait(pause):
                step(token)
        except Exception as error:
            self._errors.append(error)


def drawn_crop(seed: int, *, infected: bool = False) -> bytes:
    return _png(Image.fromarray(draw_cell("ring" if infected else "healthy", seed)))


def _drawn_field(seed: int) -> bytes:
    """25 pink discs on a loose grid: enough for the cutter to take it for a field."""
    chance = random.Random(seed)
    picture = Image.new("RGB", (400, 400), (232, 220, 214))
    for column, row in itertools.product(range(5), repeat=2):
        centre = (70 + 65 * column + chance.uniform(-6, 6), 70 + 65 * row + chance.uniform(-6, 6))
        ImageDraw.Draw(picture).circle(centre, chance.uniform(19, 21), (205, 140, 165))
    return _png(picture.filter(ImageFilter.GaussianBlur(0.8)))


def _png(picture: Image.Image) -> bytes:
    encoded = io.BytesIO()
    picture.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def _zipped(files: dict[str, bytes]) -> bytes:
    encoded = io.BytesIO()
    with zipfile.ZipFile(encoded, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return encoded.getvalue()
