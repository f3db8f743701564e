"""Redraw the papers' figures for docs/statistics.md.

Run as `python -m benchmarks.fusion.figures`. Needs matplotlib.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fusion import planning, simulated
from fusion.error_rates import Voters, error_rate
from fusion.reliability import Crowd
from fusion.rules import Votes, fuse

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "img"

# Cabrera-Bean et al.: both rates are beta with mean 0.7 and variance 0.01, and the prior is 0.5.
MEAN, VARIANCE, PRIOR = 0.7, 0.01, 0.5
STRENGTH = MEAN * (1 - MEAN) / VARIANCE - 1
CROWD = Crowd(MEAN, MEAN, STRENGTH, STRENGTH)
# Label, rule, signal-to-noise ratio of the estimates in dB, colour and marker.
CURVES = (
    ("AMAP", "amap", np.inf, "#d55e00", "s"),
    ("NMAP, 22 dB", "nmap", 22, "#cc79a7", "^"),
    ("NMAP, 23.5 dB", "nmap", 23.5, "#009e73", "v"),
    ("NMAP, 25 dB", "nmap", 25, "#56b4e9", "d"),
    ("MAP", "map", np.inf, "#0b3c6f", "o"),
)
DRAWS = 100


@contextmanager
def chart(name: str, title: str, x: str, y: str) -> Iterator[Axes]:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    yield axes
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    IMAGES.mkdir(parents=True, exist_ok=True)
    # Without a fixed salt and with a date, every run would change the file.
    with matplotlib.rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):
        figure.savefig(IMAGES / f"{name}.svg", metadata={"Date": None, "Creator": None})
    print(IMAGES / f"{name}.svg")


def population(decibels: float) -> Voters:
    return planning.population(CROWD, np.sqrt((MEAN**2 + VARIANCE) / 10 ** (decibels / 10)))


def mean_bound(voters: Voters, size: int, rule: str) -> float:
    rates = np.array(list(vars(voters).values()))
    draws = np.random.default_rng(size).integers(len(voters), size=(DRAWS, size))
    return float(np.mean([error_rate(Voters.of(*rates[:, d]), PRIOR, rule).bound for d in draws]))


def draw_small_crowds() -> None:
    sizes = range(1, 16, 2)
    with chart("fusion-error", "Expected error rate", "Voters", "Error") as axes:
        for label, rule, decibels, colour, marker in CURVES:
            errors = [planning.expected_error(population(decibels), n, PRIOR, rule) for n in sizes]
            axes.plot(sizes, errors, color=colour, marker=marker, markersize=4, label=label)
        axes.set_ylim(0)


def draw_large_crowds() -> None:
    sizes = range(21, 102, 20)
    title = "Hoeffding bounds (dashed) and expected error rates"
    with chart("fusion-bounds", title, "Voters", "Error") as axes:
        for label, rule, decibels, colour, marker in CURVES:
            voters = population(decibels)
            errors = [planning.expected_error(voters, n, PRIOR, rule) for n in sizes]
            bounds = [mean_bound(voters, n, rule) for n in sizes]
            axes.semilogy(sizes, errors, color=colour, marker=marker, markersize=4, label=label)
            axes.semilogy(sizes, bounds, "--", color=colour, marker=marker, markersize=4)


def crowd_effect(rng: np.random.Generator) -> list[tuple[float, float, float]]:
    """Experiment 5 of Mavandadi et al.: 20 players, added worst first, under the symmetric rule."""
    cells, controls = 7045, 2349
    truth = rng.random(cells + controls) < 0.22
    signals = simulated.draw_signals(truth, rng)
    answers = np.array([voter.answer(signals, rng) for voter in simulated.draw_voters(20, rng)])
    answers = answers[np.argsort((answers == truth).mean(1))]
    gold = {task: int(truth[task]) for task in range(cells, cells + controls)}
    scores = []
    for size in range(1, 21):
        voter, task = np.indices(answers[:size].shape).reshape(2, -1)
        fused = fuse(Votes.of(task, voter, answers[:size].ravel()), gold, "symmetric")
        right, positive = (fused.label == truth)[:cells], truth[:cells]
        scores.append((right[~positive].mean(), right.mean(), right[positive].mean()))
    return scores


def draw_crowd_effect() -> None:
    rng = np.random.default_rng(0)
    curves = 100 * np.mean([crowd_effect(rng) for _ in range(20)], axis=0).T
    styles = (
        ("Specificity", "#009e73", "s"),
        ("Accuracy", "#0b3c6f", "o"),
        ("Sensitivity", "#d55e00", "^"),
    )
    title = "The crowd effect, mean of 20 simulated crowds"
    with chart("fusion-crowd", title, "Players, worst first", "Percent") as axes:
        for curve, (label, colour, marker) in zip(curves, styles, strict=True):
            axes.plot(range(1, 21), curve, color=colour, marker=marker, markersize=4, label=label)


if __name__ == "__main__":
    draw_small_crowds()
    draw_large_crowds()
    draw_crowd_effect()
