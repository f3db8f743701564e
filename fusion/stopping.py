"""When a task has had enough votes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from fusion._arrays import Bools, Floats, Ints, probabilities
from fusion._weights import GOOD_VOTER, log_ratios, votes_to_ask
from fusion.calibration import DEFAULT_CALIBRATION, Calibration
from fusion.reliability import DEFAULT_CROWD, Crowd

__all__ = ["DEFAULT_POLICY", "Policy", "is_sure", "p_positive", "votes_wanted"]


@dataclass(frozen=True)
class Policy:
    """When to stop.

    sure: the probability, either way, at which a task is settled.
    cap: the most votes a task gets, informative or not.
    prior_floor: the prior is kept this far from 0 and 1, so that it cannot hide a lone positive.
    min_votes: informative votes needed to be sure. 1 suits experts.
    negative_ratio: a negative also needs a likelihood ratio of at most this. Where positives are
        few, the prior alone would pass `sure`, and a task would be cleared on split votes.

    The defaults were chosen on the simulated crowd. A `sure` of 0.98 loses over 0.3 points of
    accuracy to 20 votes, and a `negative_ratio` of 0.05 clears a third more positives wrongly.
    """

    sure: float = 0.99
    cap: int = 12
    prior_floor: float = 0.02
    min_votes: int = 2
    negative_ratio: float = 0.04

    def __post_init__(self) -> None:
        if not 0.5 < self.sure < 1:
            raise ValueError("sure must be above 0.5 and below 1")
        if not 1 <= self.min_votes <= self.cap:
            raise ValueError("min_votes must be at least 1 and at most the cap")
        if not 0 < self.prior_floor <= 0.5:
            raise ValueError("prior_floor must be above 0 and at most 0.5")
        if not 0 < self.negative_ratio <= 1:
            raise ValueError("negative_ratio must be above 0 and at most 1")

    def floored(self, prior: ArrayLike) -> Floats:
        return np.clip(probabilities(prior, "prior"), self.prior_floor, 1 - self.prior_floor)


DEFAULT_POLICY = Policy()


def p_positive(evidence: ArrayLike, prior: ArrayLike, policy: Policy = DEFAULT_POLICY) -> Floats:
    """The probability that each task is positive, under the floored prior.

    >>> p_positive([-3, 0, 6], prior=0.1).round(2).tolist()
    [0.01, 0.1, 0.98]
    """
    return np.asarray(expit(np.asarray(evidence, np.float64) + logit(policy.floored(prior))))


def is_sure(
    evidence: ArrayLike,
    informative_votes: ArrayLike,
    prior: ArrayLike,
    policy: Policy = DEFAULT_POLICY,
) -> Bools:
    """Whether each task is settled. One that is not, and wants no votes, needs an expert.

    >>> is_sure(evidence=[9, 9, 1], informative_votes=[3, 1, 3], prior=0.1).tolist()
    [True, False, False]
    """
    low, high = _thresholds(prior, policy)
    found = np.asarray(evidence, dtype=np.float64)
    decisive = (found <= low) | (found >= high)
    return np.asarray(decisive & (np.asarray(informative_votes) >= policy.min_votes))


def votes_wanted(
    evidence: ArrayLike,
    informative_votes: ArrayLike,
    votes: ArrayLike,
    prior: ArrayLike,
    policy: Policy = DEFAULT_POLICY,
    *,
    calibration: Calibration = DEFAULT_CALIBRATION,
    crowd: Crowd = DEFAULT_CROWD,
    machine: ArrayLike | None = None,
) -> Ints:
    """How many more votes each task can be dealt at once; 0 means stop. Arguments broadcast.

    It is the fewest agreeing votes of good voters that would settle the task, so none of them
    is wasted. Subtract the votes already dealt and not yet answered. The answer is 0 for a task
    that is sure, at the cap, or beyond the reach of the votes left before the cap.
    `calibration` and `machine` should be those that gave `evidence`.

    >>> votes_wanted(evidence=[0, 9], informative_votes=[0, 3], votes=[0, 3], prior=0.1).tolist()
    [2, 0]
    """
    found, counted, cast, chance, score = (
        np.asarray(column, dtype=np.float64)[..., None]
        for column in np.broadcast_arrays(
            evidence, informative_votes, votes, prior, np.nan if machine is None else machine
        )
    )
    found = np.where(np.isnan(found), 0.0, found)
    left = np.maximum(policy.cap - cast, 0)
    # Evidence is linear in the sum of weights, so two points recover that sum.
    at_zero = calibration.evidence(0, counted, score)
    gain = calibration.evidence(1, counted, score) - at_zero
    total = np.divide(found - at_zero, gain, out=np.zeros_like(found), where=gain > 0)
    average = log_ratios(np.array(crowd.sensitivity), np.array(crowd.specificity))

    more = np.arange(1, policy.cap + 1)
    leaning = p_positive(found, chance, policy) > 0.5
    settles = turns = np.zeros(policy.cap, dtype=np.bool_)
    for weight in average:
        hoped = calibration.evidence(total + more * weight * GOOD_VOTER, counted + more, score)
        settles = settles | is_sure(hoped, counted + more, chance, policy)
        turns = turns | ((p_positive(hoped, chance, policy) > 0.5) != leaning)
    wanted = votes_to_ask(settles, turns, counted[..., 0], left[..., 0], policy.min_votes)
    return np.where(is_sure(found, counted, chance, policy)[..., 0], 0, wanted)


def _thresholds(prior: ArrayLike, policy: Policy) -> tuple[Floats, Floats]:
    """The evidence at which a task is surely negative, and surely positive."""
    odds, sure = logit(policy.floored(prior)), logit(policy.sure)
    return np.minimum(-sure - odds, np.log(policy.negative_ratio)), sure - odds
