"""Players for Locust, who call what the game's page calls. `speed.crowd` starts it."""

import json
import os
import random
import sqlite3
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psycopg2
from locust import FastHttpUser, events, task
from locust.env import Environment
from locust.exception import StopUser

from benchmarks.speed.eyes import Eyes

_FRAMES_PER_REFRESH = 5  # Of the score, as in scoreboard.js.
_QUICK_SECONDS = 0.6  # After a slower picture the next is fetched apart, as in courier.js.
_CSRF_TOKEN = "s" * 32

plan = json.loads(Path(os.environ["RINGHUNT_LOAD"]).read_text())
if plan["postgres"]:
    database: Any = psycopg2.connect(plan["postgres"])
    database.autocommit = True
else:
    database = sqlite3.connect(plan["sqlite"], timeout=30)
eyes = Eyes(database, len(plan["sessions"]))
seats = iter(zip(plan["sessions"], eyes.voters, strict=True))
counts: Counter[str] = Counter()
random.seed(0)


class Player(FastHttpUser):
    """Keeps one frame on the screen and one ready behind it."""

    def on_start(self) -> None:
        session, self.voter = next(seats)
        self.headers = {
            "Cookie": f"sessionid={session}; csrftoken={_CSRF_TOKEN}",
            "X-CSRFToken": _CSRF_TOKEN,
        }
        self.holding: list[str] = []
        self.is_quick = True
        self.answered = random.randrange(_FRAMES_PER_REFRESH)
        self.due = time.monotonic() + random.uniform(0, plan["pace"])
        time.sleep(max(self.due - time.monotonic(), 0))  # Locust has made this yield to the others.

    def wait_time(self) -> float:
        """Kept by the clock, so that a slow site is not given a lighter load."""
        self.due += plan["pace"] * random.uniform(0.5, 1.5)
        return max(self.due - time.monotonic(), 0)

    @task
    def play(self) -> None:
        if self.holding:
            self._answer(self.holding.pop(0))
        for _ in range(2 - len(self.holding)):
            if dealt := self._call("deal", "/api/v1/frames/", {"holding": self.holding}):
                self._take(dealt.json())

    def _answer(self, key: str) -> None:
        answers, slide_cells = eyes.read(self.voter, key)
        counts.update(frames=1, votes=len(slide_cells), wasted=eyes.count_settled(slide_cells))
        body: dict[str, Any] = {"answers": answers, "in_time": True}
        if self.holding and not plan["three_requests"]:
            body["next"] = {"holding": self.holding, "with_jpeg": self.is_quick}
        began = time.monotonic()
        reply = self._call("submit", f"/api/v1/frames/{key}/answer/", body)
        if reply and (frame := reply.json().get("next")):
            self._take(frame, began)
        self.answered += 1
        if self.answered % _FRAMES_PER_REFRESH == 0:
            self._call("progress", "/api/v1/progress/")

    def _take(self, frame: dict[str, Any], began: float = 0) -> None:
        if "jpeg" not in frame:
            began = time.monotonic()
            self._call("image", frame["image"])
        self.is_quick = time.monotonic() - began < _QUICK_SECONDS
        self.holding.append(frame["id"])

    def _call(self, name: str, path: str, body: dict[str, Any] | None = None) -> Any:
        """None if it failed, which Locust has then counted."""
        method = "GET" if body is None else "POST"
        client: Any = self.client
        request = {"json": body, "headers": dict(self.headers), "catch_response": True}
        with client.request(method, path, name, **request) as response:
            # The fair-play rules at work, which now and then catch the weakest honest reader.
            is_sent_back = response.status_code == 409 and "practice_required" in response.text
            if is_sent_back:
                response.success()
        if is_sent_back:
            counts["sent_back"] += 1
            raise StopUser
        if response.status_code == 200:
            return response
        print(f"{name} failed: {response.status_code} {response.text or '':.200}", file=sys.stderr)
        return None


def start_counting(environment: Environment, **_: Any) -> None:
    def reset() -> None:
        counts.subtract({name: counts[name] for name in ("frames", "votes", "wasted")})
        counts["errors"] = environment.stats.total.num_failures
        environment.stats.reset_all()

    threading.Timer(plan["arrival"], reset).start()


def report(environment: Environment, **_: Any) -> None:
    stats = environment.stats
    counts["errors"] += stats.total.num_failures
    p95 = {
        each.name: each.get_response_time_percentile(0.95)
        for each in (*stats.entries.values(), stats.total)
    }
    Path(plan["report"]).write_text(json.dumps({"p95": p95, **counts}))


hooks: Any = events
hooks.test_start.add_listener(start_counting)
hooks.quitting.add_listener(report)
