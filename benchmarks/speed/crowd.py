"""One run of Locust against a site on loopback, and its figures."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.report import Figure
from benchmarks.speed.sites import say, watching_lag
from harness.sites import Site

PACE_SECONDS = 9  # The paper's players read 24 cells in about this long.
ARRIVAL_SECONDS = 10  # Players arrive during these. Only errors and lag count from them.
_ALL = "Aggregated"


@dataclass(frozen=True)
class Run:
    players: int
    seconds: int
    p95: dict[str, float]  # In milliseconds, by request.
    errors: int
    frames: int
    votes: int
    wasted: int
    lags: Sequence[float]
    count_lags: Sequence[float]
    sent_back: int = 0

    @property
    def slow_ms(self) -> float:
        return self.p95[_ALL]

    @property
    def usual_lag(self) -> float:
        return float(np.percentile(self.lags, 95))

    def holds(self, most_ms: float, most_lag: float) -> bool:
        return self.slow_ms < most_ms and not self.errors and self.usual_lag < most_lag

    def figures(self, most_ms: float, most_lag: float) -> list[Figure]:
        by_request = ", ".join(f"{name} {ms:.0f}" for name, ms in self.p95.items() if name != _ALL)
        p95, waste = self.slow_ms, self.wasted / max(self.votes, 1)
        lag_target = f"< {most_lag:g} s"
        count_lag = float(np.percentile(self.count_lags, 95))
        return [
            Figure("Frames a second", f"{self.frames / self.seconds:.1f}"),
            Figure("Votes on slides' cells, per frame", f"{self.votes / self.frames:.1f}"),
            Figure(
                "Requests, p95", f"{p95:.0f} ms ({by_request})", f"< {most_ms:g} ms", p95 < most_ms
            ),
            Figure("Players sent back to practice, who stopped", str(self.sent_back)),
            Figure("Errors", str(self.errors), "0", not self.errors),
            Figure(
                "Diagnoses behind the votes, p95",
                f"{self.usual_lag:.1f} s",
                lag_target,
                self.usual_lag < most_lag,
            ),
            Figure(
                "The same, at worst",
                f"{max(self.lags):.1f} s",
                lag_target,
                max(self.lags) < most_lag,
            ),
            Figure("Slides' counts behind, p95", f"{count_lag:.1f} s", "< 5 s", count_lag < 5),
            Figure("Votes on cells already settled", f"{waste:.1%}", "≤ 5%", waste <= 0.05),
        ]


def frames_for(players: int, seconds: int) -> float:
    return players * ((seconds + ARRIVAL_SECONDS) / PACE_SECONDS + 2)


def run_crowd(
    site: Site, sessions: Sequence[str], seconds: int, *, three_requests: bool = False
) -> Run:
    say(f"{len(sessions)} simulated players for {seconds} s, with the pace check off...")
    plan_file, report = site.folder / "plan.json", site.folder / "report.json"
    plan = {
        "sessions": sessions,
        "three_requests": three_requests,
        "pace": PACE_SECONDS,
        "arrival": ARRIVAL_SECONDS,
        "postgres": site.env["DATABASE_URL"],
        "sqlite": str(site.data / "ringhunt.sqlite3"),
        "report": str(report),
    }
    plan_file.write_text(json.dumps(plan))
    options = {
        "locustfile": Path(__file__).with_name("locustfile.py"),
        "host": site.url,
        "users": len(sessions),
        "spawn-rate": len(sessions),
        "run-time": ARRIVAL_SECONDS + seconds,
        "exit-code-on-error": 0,
        "loglevel": "WARNING",
    }
    command = [sys.executable, "-m", "locust", "--headless", "--only-summary"]
    with watching_lag(site) as lags:
        subprocess.run(
            [*command, *(f"--{name}={value}" for name, value in options.items())],
            env=site.env | {"RINGHUNT_LOAD": str(plan_file)},
            stdout=sys.stderr,
            check=True,
        )
    return Run(
        len(sessions),
        seconds,
        lags=lags.cells,
        count_lags=lags.counts,
        **json.loads(report.read_text()),
    )
