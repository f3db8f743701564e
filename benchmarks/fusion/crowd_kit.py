"""Dawid-Skene beside crowd-kit's, on the same simulated votes in the same process.

Run as `python -m benchmarks.fusion.crowd_kit`. crowd-kit is large, so unless it can be imported,
it is installed into an environment of its own, `.venv/crowd-kit`, and the benchmark runs there.
Times are CPU time.
"""

import subprocess
import sys
import venv
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.fusion.speed import draw_table, timed
from benchmarks.report import Figure, print_figures
from fusion.dawid_skene import dawid_skene
from fusion.votes import Classes, Votes

CROWD_KIT = "crowd-kit==1.4.2"
CHECKOUT = Path(__file__).resolve().parents[2]
ENVIRONMENT = CHECKOUT / ".venv" / "crowd-kit"
ROUNDS = 20


def five_classes(size: int) -> list[NDArray[Any]]:
    """The tasks and voters of `draw_table`, with voters who know 30% to 90% of the answers."""
    (task, voter, _), _ = draw_table(size)
    rng = np.random.default_rng(1)
    knows = rng.random(size) < rng.uniform(0.3, 0.9, voter.max() + 1)[voter]
    truth = rng.integers(5, size=task.max() + 1)
    return [task, voter, np.where(knows, truth[task], rng.integers(5, size=size))]


def figures(columns: list[NDArray[Any]], classes: Classes) -> Iterator[Figure]:
    import pandas
    from crowdkit.aggregation import DawidSkene

    warnings.simplefilter("ignore")
    task, voter, label = columns
    frame = pandas.DataFrame({"task": task, "worker": voter, "label": label})
    model = DawidSkene(n_iter=ROUNDS, tol=-np.inf)
    theirs, expected = timed(lambda: model.fit_predict_proba(frame))
    ours, found = timed(
        lambda: dawid_skene(Votes.of(task, voter, label, classes), max_rounds=ROUNDS, tolerance=0),
        3,
    )
    gap = np.abs(expected.sort_index().sort_index(axis=1).to_numpy() - found.probabilities).max()
    speed = f"{ours:.2f} s against {theirs:.1f} s: {theirs / ours:.0f}×"
    yield Figure(f"A million votes, {ROUNDS} rounds each", speed, "≥ 25×", theirs / ours >= 25)
    yield Figure("Largest difference between the posteriors", f"{gap:.0e}", "< 1e-6", gap < 1e-6)


def run_in_own_environment() -> None:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(ENVIRONMENT, symlinks=True, with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-compile", CROWD_KIT], check=True
    )
    subprocess.run([python, "-m", "benchmarks.fusion.crowd_kit"], cwd=CHECKOUT, check=True)


def main() -> None:
    if find_spec("crowdkit") or Path(sys.prefix) == ENVIRONMENT:
        title = "Dawid-Skene beside crowd-kit"
        print_figures(f"{title}, two classes", figures(draw_table(1_000_000)[0], None))
        print_figures(f"{title}, five classes", figures(five_classes(1_000_000), "auto"))
    else:
        run_in_own_environment()


if __name__ == "__main__":
    main()
