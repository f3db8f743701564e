"""Error and calibration of every rule on thirteen sets of real people's votes.

Run as `python -m benchmarks.fusion.accuracy`. Needs the shared data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.report import Figure, print_figures, print_table
from fusion import planning, reliability
from fusion.calibration import fit_calibration
from fusion.rules import DEFAULT_RULE, RULES
from fusion.skills import skills
from harness.votes import (
    Scored,
    VoteSet,
    load,
    load_multiclass,
    mean_error,
    mean_log_loss,
    wrong_among,
)

REDRAWS = 3
HEADER = ["Mean error", "Mean log-loss", "Wrong at 99% or more", "Wrong at 95% or more"]
# A voter's true accuracy is taken from at least this many votes on known tasks.
ENOUGH_VOTES = 50


def figures(results: Sequence[Scored], most_error: float, most_loss: float) -> Iterator[Figure]:
    error, loss, (rate, words) = (
        mean_error(results),
        mean_log_loss(results),
        wrong_among(results, 0.99),
    )
    yield Figure("Mean error", f"{error:.2%}", f"≤ {most_error:.1%}", error <= most_error)
    yield Figure("Mean log-loss", f"{loss:.3f}", f"≤ {most_loss}", loss <= most_loss)
    yield Figure("Wrong among tasks given 99% or more", words, "≤ 1.5%", rate <= 0.015)


def summary(results: Sequence[Scored]) -> list[str]:
    means = [f"{mean_error(results):.2%}", f"{mean_log_loss(results):.3f}"]
    return means + [wrong_among(results, sure)[1] for sure in (0.99, 0.95)]


def yes_or_no(sets: Sequence[VoteSet]) -> list[VoteSet]:
    """Each class against the rest."""
    return [data.merged([name]) for data in sets for name in data.votes.classes or ()]


def variations(sets: Sequence[VoteSet]) -> dict[str, list[VoteSet]]:
    rng = np.random.default_rng(0)
    return {
        f"gold drawn anew {REDRAWS} times": [d.redrawn(rng) for d in sets for _ in range(REDRAWS)],
        "as much gold of each class": [data.redrawn(rng, evenly=True) for data in sets],
        "half the votes": [data.redrawn(rng).thinned(rng) for data in sets],
        "no gold": [replace(data, gold={}) for data in sets],
    }


def coverage(sets: Sequence[VoteSet]) -> str:
    """How often a busy voter's interval holds their accuracy on all the known labels."""
    held = []
    for data in sets:
        votes = data.votes
        truth = votes.known(data.gold | data.truth)[votes.task]
        right, seen = (
            np.bincount(votes.voter, each) for each in (truth == votes.label, truth >= 0)
        )
        busy = (seen >= ENOUGH_VOTES) & (seen == np.bincount(votes.voter))
        _, low, high = skills(votes, data.gold).accuracy[busy].T
        held += ((low <= right[busy] / seen[busy]) & (right[busy] / seen[busy] <= high)).tolist()
    return f"{np.mean(held):.1%} of {len(held):,}"


def forecasts(data: VoteSet) -> tuple[float, float]:
    """The planner's independent and calibrated errors, from all of a set's known labels."""
    votes, known = data.votes, data.votes.known(data.gold | data.truth)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(known)[votes.task]))
    task, voter, answer = votes.task[rows], votes.voter[rows], votes.label[rows]
    crowd = reliability.fit_crowd(
        reliability.tally(known[task[voter == one]], answer[voter == one]) for one in set(voter)
    )
    calibration = fit_calibration(task, voter, answer, known[task], crowd=crowd)
    setting = planning.population(crowd), int(np.median(votes.per_task)), float(np.nanmean(known))
    return planning.expected_error(*setting), planning.calibrated_error(*setting, calibration)


def report(title: str, sets: Sequence[VoteSet], most_error: float, most_loss: float) -> None:
    results = {rule: [data.fused(rule) for data in sets] for rule in RULES}
    intervals = Figure("Voters' intervals that hold their accuracy", coverage(sets))
    print_figures(title, [*figures(results[DEFAULT_RULE], most_error, most_loss), intervals])
    each = zip(sets, results[DEFAULT_RULE], strict=True)
    results |= {f"{DEFAULT_RULE}, on {data.name}": [result] for data, result in each}
    for name, varied in variations(sets).items():
        results[f"{DEFAULT_RULE}, {name}"] = [data.fused(DEFAULT_RULE) for data in varied]
    print_table(["Rule", *HEADER], [[name, *summary(each)] for name, each in results.items()])


def main() -> None:
    binary, multiclass = load(), load_multiclass()
    report("The default rule on two classes", binary, 0.075, 0.25)
    report("The default rule on four or five classes", multiclass, 0.243, 0.62)
    merged = [data.fused(DEFAULT_RULE) for data in yes_or_no(multiclass)]
    print_table(["Sets", *HEADER], [["Each class against the rest", *summary(merged)]])
    print_table(
        ["Set", "Planner, independent", "Planner, calibrated"],
        [(data.name, *(f"{forecast:.1%}" for forecast in forecasts(data))) for data in binary],
    )


if __name__ == "__main__":
    main()
