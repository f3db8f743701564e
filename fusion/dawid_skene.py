"""Dawid and Skene's maximum-likelihood EM (1979), for two classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fusion._arrays import Floats, sum_by
from fusion.votes import Votes

__all__ = ["Solution", "dawid_skene"]

# Keeps logarithms finite. crowd-kit uses the same floor, so the two can be compared exactly.
_FLOOR = 1e-10


@dataclass(frozen=True, eq=False)
class Solution:
    """`p_positive` follows `votes.tasks`. It assumes independent voters, so it is overconfident.

    `counts` has the shape (voters, 4): each voter's expected TP, FN, TN and FP.
    """

    p_positive: Floats
    counts: Floats
    rounds: int


def dawid_skene(
    votes: Votes,
    gold: Mapping[Any, int] | None = None,
    *,
    max_rounds: int = 100,
    tolerance: float = 1e-5,
) -> Solution:
    """Start from each task's share of positive votes, and hold tasks in `gold` to their labels.

    Stops once no probability moves by `tolerance` in a round.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> dawid_skene(votes, gold={2: 0}).p_positive.round(1).tolist()
    [1.0, 0.0]
    """
    if not len(votes.tasks):
        return Solution(np.zeros(0), np.zeros((0, 4)), 0)
    known, per_task = votes.known(gold), votes.per_task
    controls = np.flatnonzero(~np.isnan(known))
    answers = votes.matrix()
    by_voter = answers.T

    def count(p: Floats) -> tuple[Floats, Floats]:
        """Each voter's expected 0s and 1s, on positive and on negative tasks."""
        return (by_voter @ p).reshape(-1, 2), (by_voter @ (1 - p)).reshape(-1, 2)

    positives = sum_by(votes.task, votes.label, len(per_task))
    p = np.where(per_task > 0, positives / np.maximum(per_task, 1), 0.5)
    p[controls] = known[controls]
    rounds, change = 0, np.inf
    while rounds < max_rounds and change >= tolerance:
        on_positive, on_negative = count(p)
        weights = _log_shares(on_positive) - _log_shares(on_negative)
        updated = expit(answers @ weights.ravel() + logit(np.clip(p.mean(), _FLOOR, 1 - _FLOOR)))
        updated[controls] = known[controls]
        rounds, change, p = rounds + 1, np.abs(updated - p).max(), updated
    on_positive, on_negative = count(p)
    return Solution(p, np.column_stack([on_positive[:, ::-1], on_negative]), rounds)


def _log_shares(counts: Floats) -> Floats:
    floored = np.maximum(counts, _FLOOR)
    return np.asarray(np.log(floored / floored.sum(1, keepdims=True)))
