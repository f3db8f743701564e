"""Verdicts, counts and intervals for whole slides, before any review.

Run as `python -m benchmarks.fusion.slides [--slides N] [--seed N] [--site established|new]`.
All players are simulated.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from benchmarks.report import Figure, print_figures
from harness.crowd import SITES, Reading, Site, slide

CELLS = 2000
SHOWN_FOR_REVIEW = 24
SLIDES_A_CROWD = 20


def read_slides(counts: Sequence[int], seed: int, *, established: bool) -> list[Reading]:
    """An established site reads a run of slides; a new one only ever reads its first."""
    readings = []
    for number, count in enumerate(counts):
        if not established or number % SLIDES_A_CROWD == 0:
            site = Site(seed * len(counts) + number, established=established)
        readings.append(site.read(slide(CELLS, count, site.rng)))
    return readings


def share(measure: str, outcomes: Sequence[bool], target: float | None = None) -> Figure:
    rate = float(np.mean(outcomes))
    measured = f"{rate:.1%} of {len(outcomes)}"
    if target is None:
        return Figure(measure, measured)
    return Figure(measure, measured, f"≥ {target:.0%}", rate >= target)


def slide_figures(readings: Sequence[Reading], *, judged: bool) -> Iterator[Figure]:
    slides = [(int(reading.truth.sum()), reading.estimate) for reading in readings]
    healthy = [found.verdict for count, found in slides if not count]
    clear = [found.verdict for count, found in slides if count >= 0.005 * CELLS]
    faint = [found.verdict for count, found in slides if 0 < count < 0.005 * CELLS]
    close = [abs(e.count - count) <= count / 4 for count, e in slides if count >= 0.01 * CELLS]
    covered = [(count, e.count_low <= count <= e.count_high) for count, e in slides]
    rows: list[tuple[str, list[bool], float | None]] = [
        ("Healthy slides called “no parasites seen”", [v == "none_seen" for v in healthy], 0.95),
        ("Healthy slides called suspected", [v == "suspected" for v in healthy], None),
        ("Slides at 0.5% or more called suspected", [v == "suspected" for v in clear], 0.95),
        ("Slides at 0.1–0.5% called suspected", [v == "suspected" for v in faint], None),
        ("Slides at 0.1–0.5% called “no parasites seen”", [v == "none_seen" for v in faint], None),
        ("Counts at 1% or more within 25%", close, 0.8),
        ("Intervals that cover the count", [hit for _, hit in covered], 0.9),
        ("The same, infected slides only", [hit for count, hit in covered if count], None),
    ]
    for measure, outcomes, target in rows:
        yield share(measure, outcomes, target if judged else None)


def shown(readings: Iterable[Reading]) -> list[bool]:
    """For each parasite, whether fewer than 24 healthy cells rank as high. A tie is a miss."""
    return [
        bool(parasite > np.sort(reading.evidence[~reading.truth])[-SHOWN_FOR_REVIEW])
        for reading in readings
        for parasite in reading.evidence[reading.truth]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--site", choices=SITES, nargs="+", default=list(SITES))
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    rates = 10 ** rng.uniform(-3, -1, options.slides) * (np.arange(options.slides) % 2)
    counts = np.rint(rates * CELLS).astype(int).tolist()
    for kind in options.site:
        established = kind == "established"
        readings = read_slides(counts, 2 * options.seed, established=established)
        lone = read_slides(
            [1] * (options.slides if established else options.slides // 4),
            2 * options.seed + 1,
            established=established,
        )
        # Below the prior's floor every parasite is read as a lone one is, which gives more cases.
        sparse = [reading for reading in readings if reading.truth.mean() < 0.02]
        figures = [
            *slide_figures(readings, judged=established),
            share(
                "A lone parasite is among the 24 shown", shown(lone), 0.95 if established else None
            ),
            share("The same for each parasite of the slides under 2%", shown(sparse)),
        ]
        print_figures(f"{SITES[kind]}: simulated slides of {CELLS:,} cells", figures)


if __name__ == "__main__":
    main()
