"""How well the crowd reads controls that had no part in weighing it. Arrays only.

The controls are split into folds. Each fold is scored with players' weights and a calibration
that were fitted on the other folds, so that no control vouches for its own voters.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fusion.calibration import fit_calibration
from fusion.reliability import fit_crowd, tally
from fusion.rules import vote_weights
from gameserver.shares import Confusion, Share

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

MIN_VOTES = 3
"""The headline figures use controls with this many votes: about what a slide's cell gets."""

SURE = 0.95
"""Calls made with at least this probability are the ones checked for overconfidence."""

_FOLDS = 5
_SIZES = (1, 2, 3, 5, 8, 12, 20)
_BAND_EDGES = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)


@dataclass(frozen=True)
class ControlVotes:
    """One entry for each vote on a control, oldest first."""

    cell: Ints
    player: Ints
    said: Bools
    truth: Bools

    def where(self, keep: Bools | Ints) -> "ControlVotes":
        return ControlVotes(*(column[keep] for column in vars(self).values()))


@dataclass(frozen=True)
class Forecast:
    """The mean probability given to something, beside how often it happened."""

    expected: float = 0.0
    count: int = 0
    total: int = 0

    @property
    def observed(self) -> Share:
        return Share(self.count, self.total)

    @property
    def is_exceeded(self) -> bool:
        return self.observed.low > self.expected

    @property
    def is_borne_out(self) -> bool:
        return self.observed.low <= self.expected <= self.observed.high


@dataclass(frozen=True)
class ControlScores:
    headline: Confusion
    by_size: list[tuple[int, Confusion]]
    bands: list[tuple[float, float, Forecast]]  # Of being infected, between two probabilities.
    sure_errors: Forecast


def score_controls(votes: ControlVotes, rule: str) -> ControlScores:
    """Probabilities are at the controls' own prevalence, and rest on the votes alone."""
    folds = [_held_out(votes, fold, rule) for fold in range(_FOLDS)]
    evidence, size, is_last, truth = (np.concatenate(column) for column in zip(*folds, strict=True))
    infected = Share(int(truth[is_last].sum()), int(is_last.sum()))
    chance = expit(evidence + logit((infected.count + 1) / (infected.total + 2)))

    well_read = is_last & (size >= MIN_VOTES)
    final, actual = chance[well_read], truth[well_read]
    doubt = np.minimum(final, 1 - final)
    sure = doubt <= 1 - SURE
    band = np.digitize(final, _BAND_EDGES[1:-1])
    return ControlScores(
        headline=confusion(final > 0.5, actual),
        by_size=[
            (each, confusion(chance[size == each] > 0.5, truth[size == each]))
            for each in _SIZES
            if each in size
        ],
        bands=[
            (low, high, _forecast(final[band == index], actual[band == index]))
            for index, (low, high) in enumerate(pairwise(_BAND_EDGES))
            if index in band
        ],
        sure_errors=_forecast(doubt[sure], ((final > 0.5) != actual)[sure]),
    )


def confusion(called: Bools, truth: Bools) -> Confusion:
    counts = Counter(zip(called.tolist(), truth.tolist(), strict=True))
    return Confusion(
        found=counts[True, True],
        missed=counts[False, True],
        cleared=counts[False, False],
        false_alarms=counts[True, False],
    )


def _forecast(chances: Floats, happened: Bools) -> Forecast:
    if not len(chances):
        return Forecast()
    return Forecast(float(chances.mean()), int(happened.sum()), len(chances))


def _held_out(votes: ControlVotes, fold: int, rule: str) -> tuple[Floats, Ints, Bools, Bools]:
    """A row for each vote with weight in the fold, describing its control just after that vote.

    The columns are the evidence, the votes so far, whether it is the last vote, and the truth.
    """
    in_fold = votes.cell % _FOLDS == fold
    known, tested = votes.where(~in_fold), _first_answers(votes.where(in_fold))
    records = {}
    for player in np.unique(tested.player).tolist():
        own = known.player == player
        records[player] = tally(known.truth[own], known.said[own])
    crowd = fit_crowd(records.values())
    calibration = fit_calibration(
        known.cell, known.player, known.said, known.truth, crowd=crowd, rule=rule
    )
    worth = {player: vote_weights(rule, record, crowd) for player, record in records.items()}
    pairs = np.array([worth[player] for player in tested.player.tolist()]).reshape(-1, 2)
    weights = np.where(tested.said, pairs[:, 0], pairs[:, 1])
    tested, weights = tested.where(weights != 0), weights[weights != 0]

    _, starts, counts = np.unique(tested.cell, return_index=True, return_counts=True)
    start = np.repeat(starts, counts)
    size = np.arange(len(weights)) - start + 1
    running = np.cumsum(weights)
    total = running - (running - weights)[start]
    return calibration.evidence(total, size), size, size == np.repeat(counts, counts), tested.truth


def _first_answers(votes: ControlVotes) -> ControlVotes:
    """Each player's first answer on each control, by control and then by age."""
    pairs = np.column_stack([votes.cell, votes.player])
    first = np.sort(np.unique(pairs, axis=0, return_index=True)[1])
    return votes.where(first[np.argsort(votes.cell[first], kind="stable")])
