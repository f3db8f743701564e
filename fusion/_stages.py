"""Votes on controls, replayed as if they were tasks being read, to calibrate live weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion import _attention, _counts
from fusion._arrays import Bools, Floats, Ints, rank_within, sum_by
from fusion._logistic import Fit

# A fit counts as the site's own once this many controls of each class have several votes.
_ENOUGH_CONTROLS = 30
_SEVERAL_VOTES = 6
# Each control is scored after this many of its votes, as a task is while it is being read.
_STAGES = (1, 2, 3, 4, 6, 8, 12, 20)
_CORRELATIONS = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.37, 0.45, 0.55, 0.7, 0.85, 1])
# How far a site is expected to lie from the defaults.
SLOPE_DEVIATION, _CORRELATION_DEVIATION = 0.3, 0.2
# Votes never count against themselves, whatever a few odd controls say.
_MIN_SLOPE = 0.05


@dataclass(frozen=True)
class Stages:
    """Controls as they stood after some of their votes. One control gives several rows.

    `row` is the place of the latest vote among all, and `total` has a column for each class.
    """

    row: Ints
    task: Ints
    total: Floats
    votes: Floats
    truth: Ints

    def where(self, keep: Bools) -> "Stages":
        return Stages(*(column[keep] for column in vars(self).values()))

    def are_enough(self) -> bool:
        well_read = self.votes >= _SEVERAL_VOTES
        return all(
            len(np.unique(self.task[well_read & (self.truth == label)])) >= _ENOUGH_CONTROLS
            for label in range(self.total.shape[1])
        )

    def has_two_classes(self) -> bool:
        return len(np.unique(self.truth)) > 1

    @property
    def weights(self) -> Floats:
        """A control's rows are far from independent, so together they count as one observation."""
        return 1 / np.bincount(self.task)[self.task]

    def log_shares(self) -> Floats:
        """Shape (classes, rows). As an offset, it keeps the controls' shares out of the fit.

        They are taken stage by stage, because much-read controls may be richer in one class.
        """
        stage, classes = self.votes.astype(np.intp), self.total.shape[1]
        sizes = sum_by(stage * classes + self.truth, self.weights, (max(_STAGES) + 1) * classes)
        sizes = sizes.reshape(-1, classes)
        sizes += np.maximum(sizes.sum(0) / sizes.sum(), 1e-9)
        return np.log(sizes[stage].T)


@dataclass(frozen=True)
class ControlVotes:
    """Each voter's first vote on each control, oldest first, and what else is known of the voter.

    `counts` has the shape (voters, answers, classes), and old answers fade in it. `others` has
    the same for each vote, without that control.
    """

    row: Ints
    task: Ints
    voter: Ints
    answer: Ints
    truth: Ints
    counts: Floats
    others: Floats
    inattention: Floats

    @classmethod
    def of(
        cls,
        task: ArrayLike,
        voter: ArrayLike,
        answer: NDArray[Any],
        truth: NDArray[Any],
        classes: int,
    ) -> "ControlVotes":
        tasks, voters = (
            np.unique(np.asarray(ids), return_inverse=True)[1] for ids in (task, voter)
        )
        said, actual, answered = answer.astype(np.intp), truth.astype(np.intp), np.bincount(voters)
        recency = _counts.recency(answered[voters] - 1 - rank_within(voters))
        histories = np.split(np.argsort(voters, kind="stable"), np.cumsum(answered)[:-1])
        idle = np.array([_attention.inattention(actual[h], said[h], classes) for h in histories])

        def counts_by(group: Ints) -> Floats:
            places, size = (group * classes + said) * classes + actual, int(group.max()) + 1
            return sum_by(places, recency, size * classes**2).reshape(-1, classes, classes)

        pairs = tasks * len(answered) + voters
        _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
        row, counts = np.sort(first), counts_by(voters)
        others = np.maximum(counts[voters[row]] - counts_by(pair)[pair[row]], 0)
        columns = tasks[row], voters[row], said[row], actual[row]
        return cls(row, *columns, counts, others, idle[voters[row]])

    def stages(self, weights: Floats, counted: Bools) -> Stages:
        """`weights` has a row for each vote and a column for each class."""
        used = np.flatnonzero(counted)
        used = used[np.argsort(self.task[used], kind="stable")]
        rank, running = rank_within(self.task[used]), np.cumsum(weights[used], axis=0)
        total = running - (running - weights[used])[np.arange(len(used)) - rank]
        votes = rank.astype(np.float64) + 1
        stages = Stages(self.row[used], self.task[used], total, votes, self.truth[used])
        return stages.where(np.isin(votes, _STAGES))


def discount(total: Floats, votes: Floats, correlation: float) -> Floats:
    return total / (1 + correlation * np.maximum(votes - 1, 0))


def best_fit(fit: Callable[[float], Fit], usual: float) -> tuple[float, list[float]]:
    """The likeliest correlation, and its coefficients, of which the first is the slope."""
    fits = [fit(correlation) for correlation in _CORRELATIONS]
    penalty = 0.5 * ((_CORRELATIONS - usual) / _CORRELATION_DEVIATION) ** 2
    best = int(np.argmax([each.log_posterior for each in fits] - penalty))
    slope, *others = fits[best].coefficients.tolist()
    return float(_CORRELATIONS[best]), [max(slope, _MIN_SLOPE), *others]
