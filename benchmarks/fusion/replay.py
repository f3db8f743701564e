"""Real people's votes, replayed through live weighing and stopping.

Run as `python -m benchmarks.fusion.replay`. Needs the shared data.

Play goes in rounds, at a new site. The votes on controls arrive at random over the first rounds,
and each time the crowd, the calibration and every voter's weights are fitted again. In each round
a task gets as many of its real votes as it wants, in random order, from voters who count.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import print_table
from fusion import live, prevalence, reliability, stopping
from fusion._arrays import rank_within
from fusion.calibration import fit_calibration
from fusion.rules import DEFAULT_RULE, vote_weights
from harness.votes import (
    Scored,
    VoteSet,
    load,
    load_multiclass,
    mean_error,
    mean_log_loss,
    wrong_among,
)

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
# From each task's total weight, its informative votes and all its votes.
Judge = Callable[[Floats, Ints, Ints], live.Judgement]
# From the votes on controls: each voter's weights, shaped (voters, answers, classes), and a judge.
Path = Callable[[Ints, list[Ints], int], tuple[Floats, Judge]]

ROUNDS_OF_CONTROLS = 3
SEEDS = 2


@dataclass(frozen=True)
class Replay:
    stopped: Scored
    with_all: Scored
    share_used: float


def any_classes(
    controls: Ints, histories: list[Ints], classes: int, sure: float = 0.99
) -> tuple[Floats, Judge]:
    task, voter, answer, truth = controls
    question = live.fit_question(task, voter, answer, truth, classes)
    records = (live.record(truth[own], answer[own], classes) for own in histories)

    def judge(total: Floats, informative: Ints, cast: Ints) -> live.Judgement:
        prior = live.shares(total, informative, question)
        return live.judge(total, informative, cast, question, prior, stopping.Policy(sure=sure))

    return np.array([live.weights(record, question) for record in records]), judge


def yes_or_no(controls: Ints, histories: list[Ints], classes: int) -> tuple[Floats, Judge]:
    """The functions that the server calls for a slide."""
    task, voter, answer, truth = controls
    tallies = [reliability.tally(truth[own], answer[own]) for own in histories]
    crowd = reliability.fit_crowd(tallies)
    fit = fit_calibration(task, voter, answer, truth, crowd=crowd)
    weights = np.zeros((len(tallies), classes, classes))
    weights[:, ::-1, 1] = [vote_weights(DEFAULT_RULE, tally, crowd) for tally in tallies]

    def judge(total: Floats, informative: Ints, cast: Ints) -> live.Judgement:
        evidence = fit.evidence(total[:, 1], informative)
        prior = prevalence.estimate(evidence, calibrated=fit.calibrated).prior
        p = stopping.p_positive(evidence, prior)
        return live.Judgement(
            np.column_stack([1 - p, p]),
            (p >= 0.5).astype(np.intp),
            stopping.is_sure(evidence, informative, prior),
            stopping.votes_wanted(evidence, informative, cast, prior, calibration=fit, crowd=crowd),
        )

    return weights, judge


def replay(data: VoteSet, path: Path, rng: np.random.Generator) -> Replay:
    """Only the tasks that can be scored are read."""
    votes, order = data.votes, rng.permutation(len(data.votes.task))
    rows = np.array([votes.task, votes.voter, votes.label, data.known[votes.task]])[:, order]
    truth = votes.known(data.truth)
    scored, controls = np.flatnonzero(truth >= 0), rows[:, rows[3] >= 0]
    task, voter, answer, _ = rows[:, truth[rows[0]] >= 0]
    task = np.asarray(np.searchsorted(scored, task))

    def judged(cast: NDArray[np.bool_]) -> live.Judgement:
        total = np.zeros((len(scored), votes.class_count))
        np.add.at(total, task[cast], worth[cast])
        counts = (
            np.bincount(task[each], minlength=len(scored)) for each in (cast & counting, cast)
        )
        return judge(total, *counts)

    cast, rounds = np.zeros(len(task), dtype=np.bool_), 0
    while True:
        if (rounds := rounds + 1) <= ROUNDS_OF_CONTROLS:
            seen = controls[:, : controls.shape[1] * rounds // ROUNDS_OF_CONTROLS]
            histories = [np.flatnonzero(seen[1] == one) for one in range(len(votes.voters))]
            weights, judge = path(seen, histories, votes.class_count)
            worth = weights[voter, answer]
            counting = worth.any(1)
        found, waiting = judged(cast), np.flatnonzero(counting & ~cast)
        dealt = waiting[rank_within(task[waiting]) < found.wanted[task[waiting]]]
        if not len(dealt) and rounds >= ROUNDS_OF_CONTROLS:
            break
        cast[dealt] = True
    classes = truth[scored].astype(np.intp)
    with_all = Scored(judged(np.ones_like(cast)).probabilities, classes)
    return Replay(Scored(found.probabilities, classes), with_all, float(cast.mean()))


def row(name: str, replays: Sequence[Replay]) -> list[str]:
    both = [each.stopped for each in replays], [each.with_all for each in replays]
    return [
        name,
        f"{1 - np.mean([each.share_used for each in replays]):.0%}",
        "; ".join(f"{mean_error(results):.1%}" for results in both),
        "; ".join(f"{mean_log_loss(results):.3f}" for results in both),
        "; ".join(wrong_among(results, stopping.DEFAULT_POLICY.sure)[1] for results in both),
    ]


def main() -> None:
    binary, multiclass = load(), load_multiclass()
    runs: list[tuple[str, Path, list[VoteSet]]] = [
        ("Two classes, as slides are read", yes_or_no, binary),
        ("Two classes, through `live`", any_classes, binary),
        ("Four or five classes, through `live`", any_classes, multiclass),
        ("The same, sure at 90%", partial(any_classes, sure=0.9), multiclass),
    ]
    for title, path, sets in runs:
        rng = np.random.default_rng(0)
        found = {data.name: [replay(data, path, rng) for _ in range(SEEDS)] for data in sets}
        found["All"] = [each for replays in found.values() for each in replays]
        print(f"## {title}: with stopping; with all the votes\n")
        print_table(
            ["Set", "Votes saved", "Error", "Log-loss", "Wrong at 99% or more"],
            [row(name, replays) for name, replays in found.items()],
        )


if __name__ == "__main__":
    main()
