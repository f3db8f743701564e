"""Dawid-Skene with shrinkage, in which each class may hold several kinds of task.

Voters err together because some tasks are hard, or resemble another class. Letting each voter
have rates for each kind of task explains that agreement, where plain Dawid-Skene mistakes it for
evidence. A voter's rates for a kind are shrunk toward their rates for the class, and those toward
the crowd's, tilted by the voter's accuracy.

Beliefs have the shape (tasks, classes, kinds), and counts (voters, answers, classes, kinds).
"""

from dataclasses import dataclass

import numpy as np

from fusion import _confusion
from fusion._arrays import Floats, Ints, normalise
from fusion.votes import Votes

# How many answers a voter's rate for a class is worth toward their rate for one kind of it.
_KIND_STRENGTH = 4.0
_NUMBERS_AT_ONCE = 500_000


@dataclass(frozen=True)
class _Crowd:
    """The voters' prior. With no `matrix`, a voter has one accuracy and errs evenly."""

    accuracy: float
    matrix: Floats | None

    def rates(
        self, answer: Ints, alike: Floats, total: Floats, right: Floats, answered: Floats
    ) -> Floats:
        """P(answer | class, kind), from the counts of that answer and of all answers."""
        accuracy, classes = _confusion.accuracy(right, answered, self.accuracy), alike.shape[-2]
        if self.matrix is None:
            return _confusion.evenly_wrong(answer, accuracy, classes)[..., None]
        pseudo, strength = _confusion.tilted(self.matrix, answer, accuracy, self.accuracy)
        for_class = ((_over_kinds(alike) + pseudo) / (_over_kinds(total) + strength))[..., None]
        if alike.shape[-1] == 1:
            return for_class
        return (alike + _KIND_STRENGTH * for_class) / (total + _KIND_STRENGTH)


@dataclass(frozen=True)
class Estimate:
    """Beliefs about the tasks, and what they imply of the voters."""

    beliefs: Floats
    counts: Floats
    crowd: _Crowd

    @property
    def shares(self) -> Floats:
        sizes = self.beliefs.sum((0, 2)) + 1
        return np.asarray(sizes / sizes.sum())


class LatentModel:
    """Fits to one table. `known` is always each task's class, or −1."""

    def __init__(self, votes: Votes) -> None:
        self._votes, self._classes = votes, votes.class_count
        self._answers = votes.matrix()

    def from_controls(self, known: Ints) -> Estimate:
        """Voters judged on the controls alone."""
        beliefs = (known[:, None] == np.arange(self._classes)).astype(np.float64)
        return self._estimate(beliefs[..., None], by_class=True)

    def from_all(
        self, known: Ints, start: Floats, rounds: int, *, kinds: int = 1, by_class: bool = True
    ) -> Estimate:
        """Voters judged on all tasks, by EM from a guess at the log-probabilities."""
        controls = np.flatnonzero(known >= 0)
        barred = np.where(known[controls, None] == np.arange(self._classes), 0, -np.inf)

        def believe(scores: Floats, prior: Floats | float = 1.0) -> Floats:
            scores[controls] += barred[..., None]
            return normalise(scores.reshape(len(scores), -1), prior).reshape(scores.shape)

        found = self._estimate(believe(_split(start, kinds)), by_class)
        for _ in range(rounds):
            sizes = np.ones(len(known)) @ found.beliefs.reshape(len(known), -1)
            beliefs = believe(self.scores(found), sizes + 0.5)
            found = Estimate(beliefs, self._count(beliefs), found.crowd)
        return self._estimate(found.beliefs, by_class)

    def scores(self, found: Estimate) -> Floats:
        """log P(a task's votes | class, kind)."""
        counts = found.counts
        right, answered = _records(counts)
        rates = found.crowd.rates(
            np.arange(self._classes),
            counts,
            counts.sum(1, keepdims=True),
            right[:, None],
            answered[:, None],
        )
        scores = self._answers @ np.log(rates).reshape(self._answers.shape[1], -1)
        return np.asarray(scores).reshape(found.beliefs.shape)

    def left_out(self, found: Estimate, tasks: Ints | None = None) -> Floats:
        """log P(a task's votes | class), with the task taken out of its voters' counts."""
        votes, beliefs, counts = self._votes, found.beliefs, found.counts
        totals, (right, answered) = counts.sum(1), _records(counts)
        scores, step = np.zeros_like(beliefs), _NUMBERS_AT_ONCE // beliefs[0].size
        wanted = np.zeros(len(beliefs), dtype=np.bool_)
        wanted[slice(None) if tasks is None else tasks] = True
        for first in range(0, len(votes.task), step):
            rows = first + np.flatnonzero(wanted[votes.task[first : first + step]])
            task, voter = votes.task[rows], votes.voter[rows]
            answer, own = votes.label[rows].astype(np.intp), beliefs[task]
            by_class = _over_kinds(own)
            rates = found.crowd.rates(
                answer,
                counts[voter, answer] - own,
                totals[voter] - own,
                right[voter] - by_class[np.arange(len(rows)), answer],
                answered[voter] - by_class @ np.ones(self._classes),
            )
            starts = np.flatnonzero(np.diff(task, prepend=-1))
            scores[task[starts]] += np.add.reduceat(np.log(rates), starts)
        sizes = beliefs.sum(0) + 1 / beliefs.shape[2]
        scores = scores if tasks is None else scores[tasks]
        scores += np.log(sizes / sizes.sum(1, keepdims=True))
        return np.asarray(np.logaddexp.reduce(scores, axis=2))

    def _count(self, beliefs: Floats) -> Floats:
        counts = self._answers.T @ beliefs.reshape(len(beliefs), -1)
        return np.asarray(counts).reshape(-1, self._classes, *beliefs.shape[1:])

    def _estimate(self, beliefs: Floats, by_class: bool) -> Estimate:
        counts, vague = self._count(beliefs), _confusion.vague_prior(self._classes)
        matrix = _confusion.fit_prior(_over_kinds(counts), vague) if by_class else None
        accuracy = _confusion.mean_accuracy(*_records(counts), self._classes)
        return Estimate(beliefs, counts, _Crowd(accuracy, matrix))


def _over_kinds(counts: Floats) -> Floats:
    return np.asarray(sum(np.moveaxis(counts, -1, 0)))


def _records(counts: Floats) -> tuple[Floats, Floats]:
    return _confusion.right_and_answered(_over_kinds(counts))


def _split(start: Floats, kinds: int) -> Floats:
    """Kinds begin as bands of how clearly a task is of its class, so no seed is involved."""
    if kinds == 1:
        return start[..., None].copy()
    p = normalise(start.copy()).clip(1e-12, 1 - 1e-12)
    scores = np.empty((*start.shape, kinds))
    for label, belief in enumerate(p.T):
        odds = np.log(belief / (1 - belief))
        odds -= np.average(odds, weights=belief)
        odds /= np.sqrt(np.average(odds**2, weights=belief) + 1e-9)
        nearness = normalise(-((odds[:, None] - np.linspace(-1, 1, kinds)) ** 2))
        scores[:, label] = np.log(nearness * belief[:, None] + 1e-300)
    return scores
