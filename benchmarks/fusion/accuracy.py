"""Error and calibration of every rule on nine sets of real people's votes.

Run as `python -m benchmarks.fusion.accuracy`. Needs the shared data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import Figure, print_figures, print_table
from fusion import planning, reliability
from fusion.calibration import fit_calibration
from fusion.rules import DEFAULT_RULE, RULES
from harness.votes import VoteSet, error, load, log_loss, wrong_among

REDRAWS = 10


def figures(results: Sequence[NDArray[np.float64]]) -> Iterator[Figure]:
    mean_error = float(np.mean([error(result) for result in results]))
    loss = float(np.mean([log_loss(result) for result in results]))
    rate, words = wrong_among(results, 0.99)
    yield Figure("Mean error", f"{mean_error:.2%}", "≤ 7.5%", mean_error <= 0.075)
    yield Figure("Mean log-loss", f"{loss:.3f}", "≤ 0.25", loss <= 0.25)
    yield Figure("Wrong among tasks given 99% or more", words, "≤ 1.5%", rate <= 0.015)
    for sure in (0.98, 0.95):
        yield Figure(f"Wrong among tasks given {sure:.0%} or more", wrong_among(results, sure)[1])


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


def main() -> None:
    sets = load()
    results = {rule: [data.doubts(rule) for data in sets] for rule in RULES}
    print_figures("The default rule on real votes", figures(results[DEFAULT_RULE]))
    rng = np.random.default_rng(0)
    redrawn = [data.redrawn(rng) for data in sets for _ in range(REDRAWS)]
    title = f"The same with the gold drawn anew {REDRAWS} times"
    print_figures(title, figures([data.doubts(DEFAULT_RULE) for data in redrawn]))
    thinned = figures([data.thinned(rng).doubts(DEFAULT_RULE) for data in redrawn])
    print_figures("And with half the votes", (Figure(f.measure, f.measured) for f in thinned))

    for rule in ("dawid-skene", DEFAULT_RULE):
        results[f"{rule}, no gold"] = [replace(data, gold={}).doubts(rule) for data in sets]
    print_table(
        ["Rule", "Mean error", "Mean log-loss", "Wrong at 99% or more"],
        [
            (
                rule,
                f"{np.mean([error(result) for result in by_set]):.2%}",
                f"{np.mean([log_loss(result) for result in by_set]):.3f}",
                wrong_among(by_set, 0.99)[1],
            )
            for rule, by_set in results.items()
        ],
    )
    print_table(
        ["Set", "Error", "Log-loss", "Planner, independent", "Planner, calibrated"],
        [
            (
                data.name,
                f"{error(result):.1%}",
                f"{log_loss(result):.3f}",
                *(f"{forecast:.1%}" for forecast in forecasts(data)),
            )
            for data, result in zip(sets, results[DEFAULT_RULE], strict=True)
        ],
    )


if __name__ == "__main__":
    main()
