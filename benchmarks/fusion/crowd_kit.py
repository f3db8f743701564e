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

import numpy as np

from benchmarks.fusion.speed import draw_table, timed
from benchmarks.report import Figure, print_figures
from fusion.dawid_skene import dawid_skene
from fusion.votes import Votes

CROWD_KIT = "crowd-kit==1.4.2"
CHECKOUT = Path(__file__).resolve().parents[2]
ENVIRONMENT = CHECKOUT / ".venv" / "crowd-kit"
ROUNDS = 20


def figures() -> Iterator[Figure]:
    import pandas
    from crowdkit.aggregation import DawidSkene

    warnings.simplefilter("ignore", FutureWarning)
    columns, _ = draw_table(1_000_000)
    frame = pandas.DataFrame(dict(zip(("task", "worker", "label"), columns, strict=True)))
    model = DawidSkene(n_iter=ROUNDS, tol=-np.inf)
    theirs, expected = timed(lambda: model.fit_predict_proba(frame))
    ours, found = timed(lambda: dawid_skene(Votes.of(*columns), max_rounds=ROUNDS, tolerance=0), 3)
    gap = np.abs(expected[1].sort_index().to_numpy() - found.p_positive).max()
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
        print_figures("Dawid-Skene beside crowd-kit", figures())
    else:
        run_in_own_environment()


if __name__ == "__main__":
    main()
