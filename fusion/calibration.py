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

from fusion import _stages
from fusion._arrays import Floats, binary, require_columns
from fusion._logistic import Fit, fit_softmax
from fusion._stages import Stages, discount
from fusion._weights import DEFAULT_RULE, guarded_log_ratios
from fusion.reliability import DEFAULT_CROWD, Crowd

__all__ = ["DEFAULT_CALIBRATION", "Calibration", "fit_calibration"]

# How far a site is expected to lie from the defaults: slope, intercept, machine weight.
_DEVIATIONS = np.array([_stages.SLOPE_DEVIATION, 0.4, 0.25])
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
        alone = self.slope * discount(total, votes, self.correlation) + self.intercept
        alone = np.where(votes > 0, alone, 0.0)
        if machine is None:
            return alone
        score = np.clip(np.asarray(machine, dtype=np.float64), -_MAX_MACHINE, _MAX_MACHINE)
        joint = self.joint_slope * discount(total, votes, self.joint_correlation)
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
    read = _stages.ControlVotes.of(task, voter, said, actual, classes=2)
    (tn, fn), (fp, tp) = read.others.transpose(1, 2, 0)
    positive, negative = guarded_log_ratios(
        rule, np.array([tp, fn, tn, fp]), read.inattention, crowd
    )
    weights = np.where(read.answer, positive, negative)
    stages = read.stages(np.column_stack([np.zeros_like(weights), weights]), weights != 0)
    return _fit_joint(stages, np.clip(scores, -_MAX_MACHINE, _MAX_MACHINE), _fit_votes(stages))


def _fit_votes(stages: Stages) -> Calibration:
    start = DEFAULT_CALIBRATION
    if not stages.has_two_classes():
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


def _fit_joint(stages: Stages, machine: Floats, start: Calibration) -> Calibration:
    stages = stages.where(~np.isnan(machine[stages.row]))
    if not stages.has_two_classes():
        return start
    mean = [start.joint_slope, start.joint_intercept, start.machine_weight]
    correlation, (slope, intercept, weight) = _fit(stages, start.joint_correlation, mean, machine)
    return replace(
        start,
        joint_slope=slope,
        joint_correlation=correlation,
        joint_intercept=intercept,
        machine_weight=min(max(weight, 0.0), 1.0),
        joint_calibrated=stages.are_enough(),
    )


def _fit(
    stages: Stages, usual: float, mean: list[float], machine: Floats | None = None
) -> tuple[float, list[float]]:
    """The best correlation and coefficients: slope, intercept and any machine's weight."""
    offset, columns = stages.log_shares(), [np.ones(len(stages.votes))]
    if machine is not None:
        offset[1] += machine[stages.row] / (1 + stages.votes)
        columns.append(machine[stages.row] * stages.votes / (1 + stages.votes))

    def fit(correlation: float) -> Fit:
        positive = np.array([discount(stages.total[:, 1], stages.votes, correlation), *columns])
        return fit_softmax(
            np.stack([np.zeros_like(positive), positive], axis=1),
            stages.truth,
            mean=np.array(mean),
            precision=np.diag(_DEVIATIONS[: len(mean)] ** -2.0),
            offset=offset,
            weights=stages.weights,
        )

    return _stages.best_fit(fit, usual)
