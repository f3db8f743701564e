"""Dawid and Skene's maximum-likelihood EM (1979)."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fusion._arrays import Floats, normalise
from fusion.votes import Gold, Votes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

__all__ = ["Solution", "dawid_skene"]

# Keeps logarithms finite. crowd-kit uses the same floor, so the two can be compared exactly.
_FLOOR = 1e-10
_TINY = 1e-200


@dataclass(frozen=True, eq=False)
class Solution:
    """Follows `votes.tasks` and `votes.voters`. It assumes independence, so it is overconfident.

    `probabilities` has the shape (tasks, classes). `confusion` has the shape (voters, true
    classes, answers) and holds expected counts. `p_positive` and `counts`, which is each voter's
    TP, FN, TN and FP, take every class but the first as positive.
    """

    p_positive: Floats
    counts: Floats
    rounds: int
    probabilities: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    confusion: Floats = field(default_factory=lambda: np.zeros((0, 2, 2)))


def dawid_skene(
    votes: Votes, gold: Gold | None = None, *, max_rounds: int = 100, tolerance: float = 1e-5
) -> Solution:
    """Start from each task's shares of the votes, and hold tasks in `gold` to their labels.

    Stops once no probability moves by `tolerance` in a round.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> dawid_skene(votes, gold={2: 0}).p_positive.round(1).tolist()
    [1.0, 0.0]
    """
    known, classes = votes.known(gold), votes.class_count
    controls = np.flatnonzero(~np.isnan(known))
    certain = np.eye(classes)[known[controls].astype(np.intp)]
    answers = votes.matrix()
    by_voter = answers.T

    p = votes.per_class + (votes.per_task == 0)[:, None].astype(np.float64)
    p /= np.einsum("tc->t", p)[:, None]  # Faster than `sum`, and starts no threads as `@` does.
    p[controls] = certain
    rounds, change = 0, np.inf
    while len(p) and rounds < max_rounds and change >= tolerance:
        counts = np.maximum(by_voter @ p, _FLOOR).reshape(-1, classes, classes)
        logs = np.log(counts / counts.sum(1, keepdims=True)).reshape(-1, classes)
        updated = _posterior(answers, logs, np.maximum(np.einsum("tc->c", p) / len(p), _FLOOR))
        updated[controls] = certain
        p -= updated
        rounds, change, p = rounds + 1, max(p.max(), -p.min()), updated
    confusion = (by_voter @ p).reshape(-1, classes, classes).transpose(0, 2, 1)
    return Solution(p[:, 1:].sum(1), _against_the_first(confusion), rounds, p, confusion)


def _posterior(answers: "csr_array", logs: Floats, prior: Floats) -> Floats:
    """Likelihoods are at most 1, so only a task whose votes underflow needs `normalise`'s care."""
    p: Floats = answers @ logs
    np.exp(p, out=p)
    p *= prior
    totals = np.einsum("tc->t", p)
    p /= np.maximum(totals, _TINY)[:, None]
    if len(tiny := np.flatnonzero(totals < _TINY)):
        p[tiny] = normalise(answers[tiny] @ logs, prior)
    return p


def _against_the_first(confusion: Floats) -> Floats:
    first, rest = slice(1), slice(1, None)
    corners = (rest, rest), (rest, first), (first, first), (first, rest)
    return np.column_stack([confusion[:, true, said].sum((1, 2)) for true, said in corners])
