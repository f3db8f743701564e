"""Weighing and stopping as votes arrive, on a question with 2 to 12 classes.

Classes are numbered from 0. A server calls:

now and then    `fit_question`, on the latest votes on controls
for a voter     `record`, on their control answers, and then `weights`
for tasks       `judge`, on the sum of each task's weights

`Record` and `Question` hold only numbers and tuples, so they can be stored as JSON. With S a
task's sum of n weights, its evidence for each class is

    slope · S / (1 + correlation · (n − 1)) + intercept of the class
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from fusion import _attention, _confusion, _counts, _stages
from fusion._arrays import Bools, Floats, Ints, require_columns, sum_by
from fusion._classes import checked_classes
from fusion._confusion import right_and_answered
from fusion._logistic import Fit, fit_shares, fit_softmax, intercepts
from fusion._weights import DEFAULT_RULE, GOOD_VOTER, require_rule, votes_to_ask
from fusion.calibration import DEFAULT_CALIBRATION
from fusion.reliability import MEMORY
from fusion.stopping import DEFAULT_POLICY, Policy

__all__ = [
    "Judgement",
    "Question",
    "Record",
    "fit_question",
    "judge",
    "rates",
    "record",
    "shares",
    "weights",
]

Matrix = tuple[tuple[float, ...], ...]

_PLAIN_RULES = ("majority", "symmetric")
_USUAL_PLAINNESS, _PLAINNESS_DEVIATION = 0.4, 0.4
_INTERCEPT_DEVIATION = 0.3
# More numbers than this in the voters' matrices add time and memory, and no precision to a fit.
_MOST_NUMBERS = 10_000_000


@dataclass(frozen=True)
class Record:
    """One voter's control answers, as `counts[true class][answer]`. Old answers fade.

    `inattention` is the probability that their latest answers ignore the task.
    """

    counts: Matrix
    inattention: float = 0.0

    @property
    def informative(self) -> bool:
        """If this turns false, the voter has lost their weight: judge their tasks again."""
        return bool(_is_informative(np.transpose(self.counts), self.inattention))


@dataclass(frozen=True)
class Question:
    """What the controls say of the crowd, and the coefficients of the module's formula.

    `crowd[true class][answer]` holds the pseudo-counts of a newcomer, and `accuracy` is a typical
    voter's. The default rule takes the share `plainness` of a weight from the voter's accuracy
    alone, which is steadier than their matrix while controls are few.

    It is `calibrated` once 30 controls of each class have six informative votes.
    """

    crowd: Matrix
    accuracy: float
    intercepts: tuple[float, ...]
    slope: float = DEFAULT_CALIBRATION.slope
    correlation: float = DEFAULT_CALIBRATION.correlation
    plainness: float = 0.0
    rule: str = DEFAULT_RULE
    calibrated: bool = False
    controls: int = 0

    @classmethod
    def new(cls, classes: int, rule: str = DEFAULT_RULE) -> "Question":
        """Before any votes, voters are taken to know half the answers and to guess the rest."""
        checked_classes(range(classes))
        require_rule(rule)
        prior = _confusion.vague_prior(classes)
        accuracy = float(prior[0, 0] / prior[0].sum())
        # With two classes, a matrix is learned as fast as an accuracy.
        plainness = _USUAL_PLAINNESS if classes > 2 else 0.0
        return cls(_matrix(prior), accuracy, (0.0,) * classes, plainness=plainness, rule=rule)

    @property
    def classes(self) -> int:
        return len(self.crowd)

    def evidence(self, total: ArrayLike, n: ArrayLike) -> Floats:
        """Calibrated log-likelihoods, from sums of `n` weights. Classes are the last axis."""
        sums, votes = np.asarray(total, np.float64), np.asarray(n, np.float64)[..., None]
        if sums.shape[-1:] != (self.classes,) or not np.isfinite(sums).all():
            raise ValueError(f"a task's total must be {self.classes} finite numbers")
        found = self.slope * _stages.discount(sums, votes, self.correlation) + self.intercepts
        return np.where(votes > 0, found, 0.0)


@dataclass(frozen=True, eq=False)
class Judgement:
    """One entry for each task. `probabilities` has the shape (tasks, classes).

    `wanted` is how many more votes it can be dealt at once, less any already on their way. A task
    that wants none and is not `sure` needs an expert.
    """

    probabilities: Floats
    label: Ints
    sure: Bools
    wanted: Ints


def record(truth: ArrayLike, answers: ArrayLike, classes: int) -> Record:
    """Sum up one voter's control answers, given oldest first. With none, it is a newcomer's.

    >>> found = record(truth=[0, 1, 2, 2], answers=[0, 1, 2, 1], classes=3)
    >>> [round(count) for count in found.counts[2]], found.informative
    ([0, 1, 1], True)
    """
    require_columns(truth=truth, answers=answers)
    actual, said = (column[-MEMORY:] for column in _numbers(classes, truth=truth, answers=answers))
    counts = sum_by(
        actual * classes + said, _counts.recency(np.arange(len(said))[::-1]), classes**2
    )
    inattention = _attention.inattention(actual, said, classes)
    return Record(_matrix(counts.reshape(classes, classes)), inattention)


def fit_question(
    task: ArrayLike,
    voter: ArrayLike,
    answer: ArrayLike,
    truth: ArrayLike,
    classes: int,
    rule: str = DEFAULT_RULE,
) -> Question:
    """Fit to votes on controls: one entry per vote in each argument, oldest first.

    Each control is left out of its own voters' records. The controls' shares of the classes do
    not enter the result. Of very many votes, only the latest are used.

    >>> fitted = fit_question([1, 1, 2, 2], list("abab"), [0, 0, 2, 1], [0, 0, 2, 2], classes=3)
    >>> fitted.controls, fitted.calibrated  # Two controls are far too few.
    (2, False)
    """
    require_columns(task=task, voter=voter, answer=answer, truth=truth)
    start = Question.new(classes, rule)
    columns = np.asarray(task), np.asarray(voter), *_numbers(classes, answer=answer, truth=truth)
    tasks, voters, said, actual = (column[-_MOST_NUMBERS // classes**2 :] for column in columns)
    if not len(said):
        return start
    read = _stages.ControlVotes.of(tasks, voters, said, actual, classes)
    inattention = np.zeros(len(read.counts))
    inattention[read.voter] = read.inattention
    counts = read.counts[_is_informative(read.counts, inattention)]
    question = replace(
        start,
        crowd=_matrix(_confusion.fit_prior(counts, _confusion.vague_prior(classes)).T),
        accuracy=_confusion.mean_accuracy(*right_and_answered(counts), classes),
    )
    return _calibrated(question, read)


def weights(record: Record, question: Question) -> Floats:
    """Row k is what this voter's answer k adds to a task's total for each class.

    All are 0 for a voter whose votes do not count. Under "dawid-skene", pass a `Record` of the
    voter's `Solution.confusion`.

    >>> careful = record([0, 1, 2] * 10, [0, 1, 2] * 10, classes=3)
    >>> weights(careful, Question.new(3))[0].round().tolist()
    [3.0, -1.0, -1.0]
    """
    return _weights(_counts_of(record, question), np.float64(record.inattention), question)


def rates(record: Record, question: Question) -> Floats:
    """Shape (classes, 3): the chance of a right answer in each class, and its 95% interval.

    >>> rates(record([0, 1, 2] * 10, [0, 1, 1] * 10, 3), Question.new(3))[:, 0].round(1).tolist()
    [0.8, 0.8, 0.4]
    """
    pseudo = _with_prior(_counts_of(record, question), question)
    return _confusion.with_interval(np.diag(pseudo), pseudo.sum(0) - np.diag(pseudo))


def shares(total: ArrayLike, informative_votes: ArrayLike, question: Question) -> Floats:
    """Each class's share of a whole batch of tasks, to give to `judge` as the prior.

    >>> shares([[6, -3, -3]] * 90, informative_votes=2, question=Question.new(3)).round(2).tolist()
    [0.93, 0.03, 0.03]
    """
    evidence = question.evidence(total, informative_votes).reshape(-1, question.classes)
    even = np.full((question.classes, 1), 1 / question.classes)
    return fit_shares(evidence[evidence.any(1)].T, even)[:, 0]


def judge(
    total: ArrayLike,
    informative_votes: ArrayLike,
    votes: ArrayLike,
    question: Question,
    prior: ArrayLike | None = None,
    policy: Policy = DEFAULT_POLICY,
) -> Judgement:
    """Each task's result so far, and whether it needs more votes.

    `total` has the shape (tasks, classes), and adds up the weights of a task's informative votes.
    `prior` is even unless given. The policy's `negative_ratio` is not used.

    >>> found = judge([[0, 0, 0], [12, -6, -6]], [0, 3], [0, 3], Question.new(3))
    >>> found.sure.tolist(), int(found.label[1]), int(found.wanted[1])
    ([False, True], 0, 0)
    """
    sums = np.asarray(total, np.float64)
    if sums.ndim != 2:
        raise ValueError("total must have a row for each task")
    counted, cast = (np.broadcast_to(each, len(sums)) for each in (informative_votes, votes))
    odds = np.log(policy.floored(np.ones(question.classes) / 2 if prior is None else prior))
    p = softmax(question.evidence(sums, counted) + odds, axis=-1)
    second, label = np.argsort(p, axis=1, kind="stable")[:, -2:].T
    sure = (p.max(1) >= policy.sure) & (counted >= policy.min_votes)

    # As in `stopping.votes_wanted`: could good voters who all agree settle it, or turn it round?
    newcomer = np.zeros((question.classes, question.classes))
    good = GOOD_VOTER * _weights(newcomer, np.float64(0), question)
    more, left = np.arange(1, policy.cap + 1), np.maximum(policy.cap - cast, 0)
    then = counted[:, None] + more
    settles = turns = np.zeros(then.shape, dtype=np.bool_)
    for answer in (label, second):
        hoped = sums[:, None] + more[:, None] * good[answer][:, None]
        hoped = softmax(question.evidence(hoped, then) + odds, axis=-1)
        settles = settles | ((hoped.max(-1) >= policy.sure) & (then >= policy.min_votes))
        turns = turns | (hoped.argmax(-1) != label[:, None])
    wanted = votes_to_ask(settles, turns, counted, left, policy.min_votes)
    return Judgement(p, label, sure, np.where(sure, 0, wanted))


def _numbers(classes: int, **columns: ArrayLike) -> list[Ints]:
    checked_classes(range(classes))
    for name, column in columns.items():
        if not np.isin(column, np.arange(classes)).all():
            raise ValueError(f"{name} must hold only the numbers 0 to {classes - 1}")
    return [np.asarray(column).astype(np.intp) for column in columns.values()]


def _matrix(values: Floats) -> Matrix:
    return tuple(map(tuple, values.tolist()))


def _counts_of(record: Record, question: Question) -> Floats:
    """From here down, matrices end in the axes (answers, classes), as those of `_confusion` do."""
    if len(record.counts) != question.classes:
        raise ValueError(f"the record must have the question's {question.classes} classes")
    return np.array(record.counts, dtype=np.float64).T


def _is_informative(counts: Floats, inattention: Floats | float) -> Bools:
    right = np.einsum("...cc->...c", counts)
    return _counts.has_skill(right.T, (counts.sum(-2) - right).T, inattention)


def _with_prior(counts: Floats, question: Question) -> Floats:
    accuracy = _confusion.accuracy(*right_and_answered(counts), question.accuracy)[..., None]
    prior, answers = np.array(question.crowd).T, np.arange(question.classes)
    return counts + _confusion.tilted(prior, answers, accuracy, question.accuracy)[0]


def _weights(counts: Floats, inattention: Floats | np.float64, question: Question) -> Floats:
    rule, classes = question.rule, question.classes
    credited = np.zeros_like(counts) if rule in ("majority", "amap") else counts
    accuracy = _confusion.accuracy(*right_and_answered(credited), question.accuracy)
    plain = _confusion.evenly_wrong(np.arange(classes), accuracy[..., None], classes)
    full = _with_prior(credited, question)
    full /= full.sum(-2, keepdims=True)
    plainness = question.plainness if rule == "calibrated" else float(rule in _PLAIN_RULES)
    logs = plainness * np.log(plain) + (1 - plainness) * np.log(full)
    # As in `rules.vote_weights`, a voter who is worse than chance is ignored and not inverted.
    beats_chance = np.einsum("...cc->...", plain if rule in _PLAIN_RULES else full) > 1
    trust = _is_informative(counts, inattention) & beats_chance
    scale = trust * (1 - inattention if rule == "calibrated" else 1.0)
    return np.asarray((logs - logs.mean(-1, keepdims=True)) * scale[..., None, None] + 0.0)


def _calibrated(question: Question, read: _stages.ControlVotes) -> Question:
    def weighed(plainness: float) -> Floats:
        each = _weights(read.others, read.inattention, replace(question, plainness=plainness))
        return each[np.arange(len(each)), read.answer]

    # Weights are linear in the plainness, so one more feature fits it.
    usual = weighed(question.plainness)
    counted = np.asarray(usual.any(1))
    stages = read.stages(usual, counted)
    if not stages.has_two_classes():
        return question
    plainer = read.stages(weighed(1) - weighed(0), counted).total
    deviations = [_stages.SLOPE_DEVIATION, _PLAINNESS_DEVIATION]
    deviations += [_INTERCEPT_DEVIATION] * question.classes
    offset, constant = stages.log_shares(), intercepts(question.classes, len(stages.votes))

    def fit(correlation: float) -> Fit:
        totals = _stages.discount(np.array([stages.total.T, plainer.T]), stages.votes, correlation)
        return fit_softmax(
            np.concatenate([totals, constant]),
            stages.truth,
            mean=np.array([question.slope, 0, *question.intercepts]),
            precision=np.diag(np.array(deviations) ** -2.0),
            offset=offset,
            weights=stages.weights,
        )

    correlation, (slope, change, *found) = _stages.best_fit(fit, question.correlation)
    return replace(
        question,
        slope=slope,
        correlation=correlation,
        plainness=min(max(question.plainness + change / slope, 0.0), 1.0),
        intercepts=tuple(found),
        calibrated=stages.are_enough(),
        controls=len(np.unique(stages.task)),
    )
