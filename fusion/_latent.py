"""Dawid-Skene with shrinkage, in which each class may hold several kinds of task.

Voters err together because some tasks are hard, or resemble the other class. Letting each voter
have a rate for each kind of task explains that agreement, where plain Dawid-Skene mistakes it for
evidence. A voter's rate for a kind is shrunk toward their rate for the class, and that toward the
crowd's.

Beliefs have the shape (tasks, 2 classes, kinds), and counts (voters, 2 answers, 2 classes, kinds).
"""

from functools import reduce

import numpy as np
from scipy.special import expit

from fusion import _counts
from fusion._arrays import Floats, Ints
from fusion.votes import Votes

# How many answers a voter's rate for a class is worth toward their rate for one kind of it.
_KIND_STRENGTH = 4.0
# A fixed number, so that time is linear in the votes.
_ROUNDS = 25
_VOTES_AT_ONCE = 200_000


class LatentModel:
    """Fits to one table. `known` is each task's label, or NaN."""

    def __init__(self, votes: Votes, known: Floats) -> None:
        self._votes = votes
        self._answers = votes.matrix()
        self._controls = np.flatnonzero(~np.isnan(known))
        self._truth = known[self._controls].astype(np.intp)

    def from_controls(self) -> Floats:
        """Each task's log-likelihood ratio, with voters judged on the other controls alone."""
        beliefs = np.zeros((len(self._votes.tasks), 2, 1))
        beliefs[self._controls, self._truth] = 1
        scores = self._left_out(beliefs)
        return scores[:, 1, 0] - scores[:, 0, 0]

    def from_all(self, start: Floats, kinds: int) -> tuple[Floats, float]:
        """The same with voters judged on all other tasks, by EM; and the share of positives.

        `start` is a first guess at each task's log-odds.
        """
        beliefs = self._first_beliefs(start, kinds)
        for _ in range(_ROUNDS):
            counts = self._count(beliefs)
            rates = _rates(counts, counts.sum(1, keepdims=True), _prior(counts))
            scores = (self._answers @ np.log(rates).reshape(-1, 2 * kinds)).reshape(beliefs.shape)
            scores += np.log(beliefs.sum(0) + 0.5)
            beliefs = self._believe(scores)
        sizes = beliefs.sum(0) + 1 / kinds
        scores = self._left_out(beliefs)
        scores += np.log(sizes / sizes.sum(1, keepdims=True))
        by_class = np.logaddexp.reduce(scores, axis=2)
        return by_class[:, 1] - by_class[:, 0], float(sizes[1].sum() / sizes.sum())

    def _first_beliefs(self, start: Floats, kinds: int) -> Floats:
        """Kinds begin as bands of `start` within each class, so no random seed is involved."""
        positive = expit(start)
        scores = np.empty((len(start), 2, kinds))
        bands = np.linspace(-1, 1, kinds) if kinds > 1 else np.zeros(1)
        for label, belief in enumerate((1 - positive, positive)):
            belief = belief + 1e-9
            centred = start - np.average(start, weights=belief)
            standard = centred / np.sqrt(np.average(centred**2, weights=belief) + 1e-9)
            nearness = -((standard[:, None] - bands) ** 2)
            scores[:, label] = nearness - np.logaddexp.reduce(nearness, axis=1, keepdims=True)
            scores[:, label] += np.log(belief)[:, None]
        return self._believe(scores)

    def _believe(self, scores: Floats) -> Floats:
        """Normalise log-probabilities in place, holding controls to their labels."""
        scores[self._controls, 1 - self._truth] = -np.inf
        # Column by column, because NumPy is slow to reduce a short last axis.
        columns = scores.reshape(len(scores), -1).T
        scores -= reduce(np.maximum, columns)[:, None, None]
        np.exp(scores, out=scores)
        scores /= reduce(np.add, columns)[:, None, None]
        return scores

    def _count(self, beliefs: Floats) -> Floats:
        counts = self._answers.T @ beliefs.reshape(len(beliefs), -1)
        return np.asarray(counts).reshape(-1, 2, *beliefs.shape[1:])

    def _left_out(self, beliefs: Floats) -> Floats:
        """log P(a task's votes | class, kind), with the task taken out of its voters' counts."""
        counts = self._count(beliefs)
        prior, totals = _prior(counts), counts.sum(1)
        scores = np.zeros_like(beliefs)
        for first in range(0, len(self._votes.task), _VOTES_AT_ONCE):
            rows = slice(first, first + _VOTES_AT_ONCE)
            task, voter = self._votes.task[rows], self._votes.voter[rows]
            answer = self._votes.label[rows].astype(np.intp)
            own = beliefs[task]
            rates = _rates(counts[voter, answer] - own, totals[voter] - own, prior, answer)
            starts = np.flatnonzero(np.diff(task, prepend=-1))
            scores[task[starts]] += np.add.reduceat(np.log(rates), starts)
        return scores


def _prior(counts: Floats) -> Floats:
    """The crowd's pseudo-counts, shaped (2 answers, 2 classes, 1)."""
    (tn, fn), (fp, tp) = counts.sum(3).transpose(1, 2, 0)
    crowd = _counts.fit_prior(np.array([tp, fn, tn, fp]), _counts.VAGUE_CROWD)
    tp, fn, tn, fp = _counts.with_prior(np.zeros(4), crowd)
    return np.array([[tn, fn], [fp, tp]])[..., None]


def _rates(
    alike: Floats, total: Floats, prior: Floats, answer: Ints | slice = slice(None)
) -> Floats:
    """P(answer | class, kind), from the counts of that answer and of both answers."""
    for_class = (alike.sum(-1, keepdims=True) + prior[answer]) / (
        total.sum(-1, keepdims=True) + prior.sum(0)
    )
    if alike.shape[-1] == 1:
        return np.asarray(for_class)
    return np.asarray((alike + _KIND_STRENGTH * for_class) / (total + _KIND_STRENGTH))
