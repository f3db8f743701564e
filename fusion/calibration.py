"""From a sum of vote weights to evidence that can be believed.

Voters err on the same tasks, so n votes prove less than n independent ones would. With S the sum
of their log-likelihood ratios,

    evidence = slope · S / (1 + correlation · (n − 1)) + intercept

A machine score m tends to be wrong on those tasks too. Where there is one, a second set of the
three coefficients applies, and m is added with a weight that falls from 1 as votes arrive:

    + m · (machine_weight + (1 − machine_weight) / (1 + n))
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from fusion import _attention, _counts
from fusion._arrays import Bools, Floats, Ints, binary, rank_within, require_columns, sum_by
from fusion._logistic import fit_logistic
from fusion._weights import DEFAULT_RULE, guarded_log_ratios
from fusion.reliability import DEFAULT_CROWD, Crowd

__all__ = ["DEFAULT_CALIBRATION", "Calibration", "fit_calibration"]

# A fit counts as the site's own once this many controls of each class have several votes.
_ENOUGH_CONTROLS = 30
_SEVERAL_VOTES = 6
# Each control is scored after this many of its votes, as a task is while it is being read.
_STAGES = (1, 2, 3, 4, 6, 8, 12, 20)
_CORRELATIONS = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.37, 0.45, 0.55, 0.7, 0.85, 1])
# How far a site is expected to lie from the defaults: slope, intercept, machine weight.
_DEVIATIONS = np.array([0.3, 0.4, 0.25])
_CORRELATION_DEVIATION = 0.2
# Votes never count against themselves, whatever a few odd controls say.
_MIN_SLOPE = 0.05
# No machine is believed beyond odds of 160,000 to 1.
_MAX_MACHINE = 12.0


@dataclass(frozen=True)
class Calibration:
    """The coefficients of the module's formula. `joint_*` apply where there is a machine score.

    `calibrated` says that the first three rest on enough of the site's own controls, and
    `joint_calibrated` the same of the others. `controls` is how many were used.
    """

    slope: float = 1.0
    correlation: float = 0.45
    intercept: float = 0.0
    joint_slope: float = 0.5
    joint_correlation: float = 0.45
    joint_intercept: float = 0.0
    machine_weight: float = 0.55
    calibrated: bool = False
    joint_calibrated: bool = False
    controls: int = 0

    def evidence(
        self, llr_sum: ArrayLike, n: ArrayLike, machine: ArrayLike | None = None
    ) -> Floats:
        """Each task's calibrated log-likelihood ratio. The arguments broadcast.

        `llr_sum` adds up the weights of its `n` informative votes. `machine` is a log-likelihood
        ratio, NaN where there is none. With no votes the result is `machine`, or else 0.
        """
        total, votes = np.asarray(llr_sum, dtype=np.float64), np.asarray(n, dtype=np.float64)
        alone = self.slope * _discount(total, votes, self.correlation) + self.intercept
        alone = np.where(votes > 0, alone, 0.0)
        if machine is None:
            return alone
        score = np.clip(np.asarray(machine, dtype=np.float64), -_MAX_MACHINE, _MAX_MACHINE)
        joint = self.joint_slope * _discount(total, votes, self.joint_correlation)
        joint = np.where(votes > 0, joint + self.joint_intercept, 0.0)
        joint = joint + score * (1 + self.machine_weight * votes) / (1 + votes)
        return np.where(np.isnan(score), alone, joint)


DEFAULT_CALIBRATION = Calibration()
"""One vote is taken at face value, and the correlation is at the top of real crowds' range.

The joint coefficients are those fitted to the simulated crowd and a machine that errs with it.
"""


def fit_calibration(
    task: ArrayLike,
    voter: ArrayLike,
    answer: ArrayLike,
    truth: ArrayLike,
    machine: ArrayLike | None = None,
    *,
    crowd: Crowd = DEFAULT_CROWD,
    rule: str = DEFAULT_RULE,
) -> Calibration:
    """Fit to votes on controls: one entry per vote in each argument, oldest first.

    `task` and `voter` are ids. `machine` is the control's score from a model that was not trained
    on it, or NaN. Each control is left out of its own voters' reliability, and only a voter's
    first answer on it is scored. The controls' prevalence does not enter the result.

    >>> fitted = fit_calibration([1, 1, 2, 2], list("abab"), [1, 1, 0, 1], truth=[1, 1, 0, 0])
    >>> fitted.controls, fitted.calibrated  # Two controls are far too few.
    (2, False)
    """
    scores = np.full(np.shape(task), np.nan) if machine is None else np.asarray(machine, float)
    require_columns(task=task, voter=voter, answer=answer, truth=truth, machine=scores)
    said, actual = binary(answer, "answer"), binary(truth, "truth")
    if not len(said):
        return DEFAULT_CALIBRATION
    tasks = np.unique(np.asarray(task), return_inverse=True)[1]
    voters = np.unique(np.asarray(voter), return_inverse=True)[1]
    weights = _left_out_weights(tasks, voters, said, actual, crowd, rule)
    used = weights != 0
    stages = _stages(tasks[used], weights[used], actual[used], scores[used])
    return _fit_joint(stages, _fit_votes(stages))


@dataclass(frozen=True)
class _Stages:
    """Controls as they stood after some of their votes. One control gives several rows."""

    task: Ints
    total: Floats
    votes: Floats
    truth: Bools
    machine: Floats

    def where(self, keep: Bools) -> "_Stages":
        return _Stages(*(column[keep] for column in vars(self).values()))

    def are_enough(self) -> bool:
        well_read = self.votes >= _SEVERAL_VOTES
        return all(
            len(np.unique(self.task[well_read & (self.truth == label)])) >= _ENOUGH_CONTROLS
            for label in (False, True)
        )

    def has_both_classes(self) -> bool:
        return bool(self.truth.any() and not self.truth.all())


def _discount(total: Floats, votes: Floats, correlation: float) -> Floats:
    return total / (1 + correlation * np.maximum(votes - 1, 0))


def _left_out_weights(
    task: Ints, voter: Ints, answer: Bools, truth: Bools, crowd: Crowd, rule: str
) -> Floats:
    """Each vote's weight from its voter's answers on other controls; 0 for a repeated vote."""
    answered = np.bincount(voter)
    outcomes = _counts.outcomes(truth, answer)
    recency = _counts.recency(answered[voter] - 1 - rank_within(voter))
    histories = np.split(outcomes[np.argsort(voter, kind="stable")], np.cumsum(answered)[:-1])
    inattention = np.array([_attention.inattention(history) for history in histories])

    def counts_by(group: Ints) -> Floats:
        groups = int(group.max()) + 1
        return sum_by(outcomes * groups + group, recency, 4 * groups).reshape(4, -1)

    _, first, pair = np.unique(task * len(answered) + voter, return_index=True, return_inverse=True)
    others = np.maximum(counts_by(voter)[:, voter[first]] - counts_by(pair), 0)
    positive, negative = guarded_log_ratios(rule, others, inattention[voter[first]], crowd)
    weights = np.zeros(len(task))
    weights[first] = np.where(answer[first], positive, negative)
    return weights


def _stages(task: Ints, weights: Floats, truth: Bools, machine: Floats) -> _Stages:
    order = np.argsort(task, kind="stable")
    task, weights = task[order], weights[order]
    rank = rank_within(task)
    running = np.cumsum(weights, dtype=np.float64)
    total = running - (running - weights)[np.arange(len(task)) - rank]
    score = np.clip(machine[order], -_MAX_MACHINE, _MAX_MACHINE)
    return _Stages(task, total, rank.astype(np.float64) + 1, truth[order], score).where(
        np.isin(rank + 1, _STAGES)
    )


def _fit_votes(stages: _Stages) -> Calibration:
    start = DEFAULT_CALIBRATION
    if not stages.has_both_classes():
        return start
    correlation, (slope, intercept) = _fit(stages, start.correlation, [start.slope, 0.0])
    return Calibration(
        slope=slope,
        correlation=correlation,
        intercept=intercept,
        joint_slope=start.joint_slope * slope,
        joint_correlation=correlation,
        joint_intercept=start.joint_slope * intercept,
        calibrated=stages.are_enough(),
        controls=len(np.unique(stages.task)),
    )


def _fit_joint(stages: _Stages, start: Calibration) -> Calibration:
    stages = stages.where(~np.isnan(stages.machine))
    if not stages.has_both_classes():
        return start
    mean = [start.joint_slope, start.joint_intercept, start.machine_weight]
    correlation, (slope, intercept, weight) = _fit(stages, start.joint_correlation, mean)
    return replace(
        start,
        joint_slope=slope,
        joint_correlation=correlation,
        joint_intercept=intercept,
        machine_weight=min(max(weight, 0.0), 1.0),
        joint_calibrated=stages.are_enough(),
    )


def _fit(stages: _Stages, usual: float, mean: list[float]) -> tuple[float, list[float]]:
    """The best correlation and coefficients: slope, intercept and, given three, machine weight."""
    # A control's rows are far from independent, so together they count as one observation.
    weights = 1 / np.bincount(stages.task)[stages.task]
    # The controls' log-odds go in as an offset, which keeps them out of the intercept. They are
    # taken stage by stage because much-read controls may be richer in positives than the rest.
    stage = stages.votes.astype(np.intp)
    positives = sum_by(stage, weights * stages.truth, max(_STAGES) + 1)
    negatives = sum_by(stage, weights * ~stages.truth, max(_STAGES) + 1)
    share = positives.sum() / weights.sum()
    offset = np.log((positives + share) / (negatives + 1 - share))[stage]
    columns = [np.ones(len(stage))]
    if len(mean) == 3:
        offset = offset + stages.machine / (1 + stages.votes)
        columns.append(stages.machine * stages.votes / (1 + stages.votes))
    fits = [
        fit_logistic(
            np.column_stack([_discount(stages.total, stages.votes, correlation), *columns]),
            stages.truth,
            mean=np.array(mean),
            deviation=_DEVIATIONS[: len(mean)],
            offset=offset,
            weights=weights,
        )
        for correlation in _CORRELATIONS
    ]
    penalty = 0.5 * ((_CORRELATIONS - usual) / _CORRELATION_DEVIATION) ** 2
    best = int(np.argmax([fit.log_posterior for fit in fits] - penalty))
    slope, *others = fits[best].coefficients.tolist()
    return float(_CORRELATIONS[best]), [max(slope, _MIN_SLOPE), *others]
