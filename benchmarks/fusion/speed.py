"""Time and memory of `fusion`.

Run as `python -m benchmarks.fusion.speed`. Times are CPU time. All votes are simulated.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import Figure, print_figures
from fusion import prevalence, reliability, simulated, stopping
from fusion.error_rates import MAP_RULES, Voters, error_rate, monte_carlo_error
from fusion.rules import Votes, fuse

T = TypeVar("T")
VOTES_A_TASK = 5
VOTERS = 1000


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    start = time.process_time()
    for _ in range(repeats):
        result = work()
    return (time.process_time() - start) / repeats, result


def draw_table(size: int) -> tuple[list[NDArray[Any]], NDArray[np.bool_]]:
    """Shuffled columns of task, voter and label, and each task's truth."""
    rng = np.random.default_rng(0)
    truth = rng.random(size // VOTES_A_TASK) < 0.22
    signals = simulated.draw_signals(truth, rng)
    # Each of a task's votes comes from a different fifth of the voters, so none is repeated.
    task = np.concatenate([rng.permutation(len(truth)) for _ in range(VOTES_A_TASK)])
    voter = np.repeat(np.arange(VOTERS), size // VOTERS)
    shares = zip(simulated.draw_voters(VOTERS, rng), np.split(task, VOTERS), strict=True)
    label = np.concatenate([one.answer(signals[tasks], rng) for one, tasks in shares])
    order = rng.permutation(size)
    return [task[order], voter[order], label[order].astype(np.int8)], truth


def fuse_table(size: int) -> tuple[float, float]:
    """Seconds, and this process's peak memory in GB, the table itself included."""
    (task, voter, label), truth = draw_table(size)
    gold = dict(enumerate(truth[: len(truth) // 20].tolist()))
    seconds, _ = timed(lambda: fuse(Votes.of(task, voter, label), gold))
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def scale_figures() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (small, _), (large, memory) = pool.map(fuse_table, (1_000_000, 10_000_000))
    measured = f"{small:.1f} s and {large:.1f} s: {large / small:.1f}×"
    yield Figure(
        "The default rule, one and ten million votes",
        measured,
        "linear (≤ 13×)",
        large <= 13 * small,
    )
    yield Figure("Peak memory at ten million", f"{memory:.2f} GB", "< 2 GB", memory < 2)


def error_rate_figures() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    strong = Voters.of(*rng.uniform(0.6, 0.99, (4, 1000)))
    seconds, _ = timed(lambda: [error_rate(strong, 0.22, rule) for rule in MAP_RULES])
    yield Figure(
        "MAP, NMAP and AMAP errors of 1,000 voters", f"{seconds:.2f} s", "< 1 s", seconds < 1
    )
    # Voters barely better than chance, so that there are errors enough for simulation to count.
    weak = Voters.of(*rng.uniform(0.49, 0.53, (4, 1000)))
    exact = error_rate(weak, 0.22, "nmap").error
    counted, noise = monte_carlo_error(weak, 0.22, "nmap", tasks=400_000)
    measured = f"{exact:.4f} against {counted:.4f} ± {noise:.4f}"
    yield Figure(
        "1,000 weak voters, beside Monte Carlo",
        measured,
        "within 1%",
        abs(exact / counted - 1) <= 0.01,
    )


def frame_figures() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    truth = rng.random(reliability.MEMORY) < 0.45
    evidence = rng.normal(-4, 3, 5000)
    calls: dict[str, Callable[[], object]] = {
        "`tally` of 400 answers": partial(reliability.tally, truth, truth),
        "`votes_wanted` for 24 tasks": partial(stopping.votes_wanted, evidence[:24], 2, 2, 0.02),
        "`estimate` for 5,000 tasks": partial(prevalence.estimate, evidence),
    }
    for measure, call in calls.items():
        yield Figure(measure, f"{1000 * timed(call, 100)[0]:.2f} ms")


def main() -> None:
    # Scale comes first, because a child's peak memory starts from its parent's.
    parts = (scale_figures, error_rate_figures, frame_figures)
    print_figures("Speed of fusion", [figure for part in parts for figure in part()])


if __name__ == "__main__":
    main()
