"""Votes joined with a machine's score, and slides read in the order of an untrusted machine.

Run as `python -m benchmarks.fusion.machine [--slides N]`. Players and machines are simulated.
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from benchmarks.report import print_table
from fusion import prevalence, reliability, simulated, stopping
from fusion.calibration import DEFAULT_CALIBRATION, fit_calibration
from fusion.rules import DEFAULT_RULE, vote_weights
from harness.crowd import PLAYERS, Bools, Floats, slide

CELLS = 5000
# Classes this many deviations apart give a machine that is right on 98% of balanced cells.
SEPARATION = 4.1


def sound(truth: Bools, rng: np.random.Generator) -> Floats:
    """An exact log-likelihood ratio."""
    return SEPARATION * rng.normal(np.where(truth, 0.5, -0.5) * SEPARATION)


MACHINES: dict[str, Callable[[Bools, np.random.Generator], Floats]] = {
    "sound": sound,
    "flags 15% of healthy cells": lambda truth, rng: sound(truth, rng) + 4.2,
    "blind to 20% of parasites": lambda truth, rng: sound(truth & (rng.random(CELLS) > 0.2), rng),
    "useless": lambda truth, rng: sound(np.zeros_like(truth), rng),
}


class Crowd:
    """Twenty players, calibrated on 3,000 controls that carry a sound machine's score."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._players = rng, simulated.draw_voters(PLAYERS, rng)
        truth = rng.random(3000) < 0.45
        scores = sound(truth, rng)
        answers = self._answers(truth, scores)
        tallies = [reliability.tally(truth, row) for row in answers]
        crowd = reliability.fit_crowd(tallies)
        self._weights = np.array([vote_weights(DEFAULT_RULE, one, crowd) for one in tallies])
        voter, task = rng.permutation(np.indices(answers.shape).reshape(2, -1), axis=1)
        self.calibration = fit_calibration(
            task, voter, answers[voter, task], truth[task], scores[task], crowd=crowd
        )

    def sums(self, truth: Bools, scores: Floats) -> Floats:
        """Row n is the sum of each cell's first n + 1 vote weights."""
        weights = np.where(self._answers(truth, scores), *self._weights.T[..., None])
        return np.asarray(self._rng.permuted(weights, axis=0).cumsum(0), dtype=np.float64)

    def read(self, truth: Bools, scores: Floats) -> Floats:
        """Each cell's evidence from people alone, where the default policy stops."""
        votes = np.arange(1, PLAYERS + 1)[:, None]
        evidence = self.calibration.evidence(self.sums(truth, scores), votes)
        stops = stopping.is_sure(evidence, votes, truth.mean())
        stops |= votes >= stopping.DEFAULT_POLICY.cap
        return np.take_along_axis(evidence, stops.argmax(0)[None], axis=0).ravel()

    def _answers(self, truth: Bools, scores: Floats) -> Bools:
        signals = simulated.draw_signals(truth, self._rng, machine=scores)
        return np.array([player.answer(signals, self._rng) for player in self._players])


def joint_rows(crowd: Crowd, rng: np.random.Generator) -> Iterator[tuple[str, ...]]:
    truth = rng.random(100_000) < 0.5
    scores = sound(truth, rng)
    sums = crowd.sums(truth, scores)[3]
    people = crowd.calibration.evidence(sums, 4)
    for name, evidence in {
        "Machine alone": scores,
        "Four votes alone": people,
        "Added as if independent": people + scores,
        "Joined, default coefficients": DEFAULT_CALIBRATION.evidence(sums, 4, scores),
        "Joined, fitted": crowd.calibration.evidence(sums, 4, scores),
    }.items():
        margin = np.where(truth, evidence, -evidence)
        wrong, expected = (margin < 0).mean(), expit(-np.abs(margin)).mean()
        yield name, f"{wrong:.2%}", f"{expected:.2%}", f"{np.logaddexp(0, -margin).mean():.4f}"


def ranked_rows(crowd: Crowd, slides: int, rng: np.random.Generator) -> Iterator[tuple[str, ...]]:
    for name, machine in MACHINES.items():
        results: dict[str, list[tuple[int, prevalence.Estimate]]] = {}
        for number in range(slides):
            count = round(CELLS * 10 ** rng.uniform(-3, -1)) if number % 3 else 0
            truth = slide(CELLS, count, rng)
            scores = machine(truth, rng)
            rank, evidence = np.argsort(np.argsort(-scores)), crowd.read(truth, scores)
            for how, voted, reviewed in (
                ("24 reviewed", 0, 24),
                ("200 by the crowd", 200, 0),
                ("1,500 by the crowd", 1500, 0),
            ):
                found = prevalence.estimate(
                    np.where(rank < voted, evidence, np.nan),
                    np.where(rank < reviewed, truth, np.nan),
                    ranking=scores,
                    calibrated=True,
                )
                results.setdefault(how, []).append((count, found))
        for how, cases in results.items():
            heavy = [(count, e) for count, e in cases if count >= 0.01 * CELLS]
            shares = (
                [e.count_low <= count <= e.count_high for count, e in cases if count],
                [abs(e.count - count) <= count / 4 for count, e in heavy],
                [prevalence.is_precise(e) for _, e in heavy],
                [e.verdict == "suspected" for count, e in cases if not count],
            )
            yield name, how, *(f"{np.mean(share):.0%}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=150, help="for each machine")
    rng = np.random.default_rng(0)
    slides, crowd = parser.parse_args().slides, Crowd(rng)
    print_table(["Evidence", "Error", "Error it expects", "Log-loss"], joint_rows(crowd, rng))
    header = ["Machine", "Read, of 5,000", "Covered", "Within 25%", "May stop", "Healthy suspected"]
    print_table(header, ranked_rows(crowd, slides, rng))


if __name__ == "__main__":
    main()
