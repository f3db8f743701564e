"""Votes spent and errors made by the stopping policy, with and without players who do not look.

Run as `python -m benchmarks.fusion.policy [--slides N] [--seed N] [--site established|new]`.
All players are simulated.
"""

import argparse
from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np

from benchmarks.report import Figure, print_figures
from fusion import reliability, simulated
from harness.crowd import CELLS_A_FRAME, PLAYERS, SITES, Reading, Score, Site, slide

CELLS = 2000
CROWDS = 10
MORE_HONEST_SLIDES = 5
CHEATS = round(0.3 * PLAYERS)
HABITS: dict[simulated.Strategy, str] = {
    "all_negative": "bank all",
    "all_positive": "kill all",
    "guess": "guess",
}


def _beside(score: Score, other: Score, measure: str, limits: tuple[float, float]) -> Figure:
    lost = other.accuracy - score.accuracy, other.sensitivity - score.sensitivity
    return Figure(
        measure,
        f"accuracy {-lost[0]:+.2f}, sensitivity {-lost[1]:+.1f}; {score.votes:.1f} votes",
        f"≥ −{limits[0]}, ≥ −{limits[1]}",
        lost[0] <= limits[0] and lost[1] <= limits[1],
    )


def read_slides(
    sites: Sequence[Site],
    slides: int,
    rate: float,
    habit: simulated.Strategy = "honest",
    from_round: int = 0,
) -> list[Reading]:
    """Every slide starts from an untouched site, so cheats have to be caught anew each time.

    Slide k has the same cells and the same honest votes under every habit.
    """
    readings = []
    for number in range(slides):
        site = deepcopy(sites[number % len(sites)])
        site.rng = np.random.default_rng([number, int(site.rng.integers(2**32))])
        cheats = dict.fromkeys(range(CHEATS), habit) if habit != "honest" else {}
        if not from_round:
            for player in cheats:
                site.replace_with_newcomer(player)
        readings.append(site.read(slide(CELLS, round(rate * CELLS), site.rng), cheats, from_round))
    return readings


def policy_figures(sites: Sequence[Site], slides: int, rate: float) -> Iterator[Figure]:
    # The margin against 20 votes is the narrowest, so it is measured on more slides.
    readings = read_slides(sites, MORE_HONEST_SLIDES * slides, rate)
    honest, paired = Score.of(readings), Score.of(readings[:slides])
    yield Figure("Votes a cell", f"{honest.votes:.2f}", "≤ 4", honest.votes <= 4)
    yield Figure(
        "Accuracy, sensitivity; cells left for an expert",
        f"{honest.accuracy:.2f}%, {honest.sensitivity:.1f}%; {honest.for_expert:.1f}%",
    )
    yield _beside(honest, Score.of(readings, all_votes=True), "Points against 20 votes", (0.3, 2))
    half_way = round(honest.votes * CELLS / (PLAYERS * CELLS_A_FRAME) / 2)
    for habit, words in HABITS.items():
        for start, when in ((0, "the gate"), (half_way, "half-way")):
            score = Score.of(read_slides(sites, slides, rate, habit, start))
            yield _beside(score, paired, f"30% {words} from {when}", (0.5, 3))


def alarm_figures(rng: np.random.Generator) -> Iterator[Figure]:
    """How soon a player with a good record loses their weight, and how often one does unjustly."""
    record, frames = 200, 20
    players = simulated.draw_voters(300, rng)
    for habit in simulated.STRATEGIES:
        benched = []
        for player in players:
            truth = rng.random(record + 5 * frames) < 0.45
            signals = simulated.draw_signals(truth, rng)
            answers = np.append(
                player.answer(signals[:record], rng), player.answer(signals[record:], rng, habit)
            )
            ends = record + 5 * np.arange(1, frames + 1)
            tallies = [reliability.tally(truth[:end], answers[:end]) for end in ends]
            benched.append([not reliability.rates(tally).informative for tally in tallies])
        if habit == "honest":
            yield Figure(
                "Frames after which an honest player has no weight", f"{np.mean(benched):.2%}"
            )
        else:
            delays = 1 + np.argmax(np.column_stack([benched, np.ones(len(players))]), axis=1)
            median, slow = np.percentile(delays, [50, 90])
            yield Figure(
                f"Frames to notice: {HABITS[habit]}", f"median {median:.0f}, 90% by {slow:.0f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=20, help="for each habit at 1%% prevalence")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--site", choices=SITES, nargs="+", default=list(SITES))
    options = parser.parse_args()
    for kind in options.site:
        established, name = kind == "established", SITES[kind]
        sites = [Site(options.seed * CROWDS + n, established=established) for n in range(CROWDS)]
        for rate, slides in ((0.01, options.slides), (0.22, max(options.slides // 2, 1))):
            title = f"{name}, {rate:.0%} prevalence, {slides} simulated slides a habit"
            print_figures(title, policy_figures(sites, slides, rate))
    print_figures(
        "Simulated players who stop looking", alarm_figures(np.random.default_rng(options.seed))
    )


if __name__ == "__main__":
    main()
