"""The fusion rules, for whole tables (`fuse`) and for one vote at a time (`vote_weights`).

majority      Every vote counts the same.
symmetric     MAP with one error rate for each voter (Mavandadi et al. 2012).
map           MAP with each voter's sensitivity and specificity; NMAP, since they are estimated.
amap          MAP with the crowd's mean rates for everyone (Cabrera-Bean et al.).
dawid-skene   Rates and labels estimated together by EM, with or without controls.
calibrated    The default. Allows for voters who err on the same tasks.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fusion import _counts, _weights
from fusion._arrays import Floats, Ints, sum_by
from fusion._stacking import calibrated_probabilities
from fusion._weights import DEFAULT_RULE, RULES
from fusion.dawid_skene import dawid_skene
from fusion.reliability import DEFAULT_CROWD, Crowd, Tally
from fusion.votes import Votes

__all__ = [
    "DEFAULT_RULE",
    "ENOUGH_CONTROLS",
    "RULES",
    "Fused",
    "Votes",
    "expected_tallies",
    "fuse",
    "vote_weights",
]

ENOUGH_CONTROLS = 10
"""With fewer controls than this in either class, the calibration is mostly its prior."""

# Only a control's label is certain.
_LEAST_DOUBT = 1e-6
# A voter whom nobody contradicts looks perfect. So doubt is kept above this to the power of the
# task's votes, which changes no label. Controls that vouch for the result allow a little less.
_DOUBT_PER_VOTE, _DOUBT_PER_VOTE_CALIBRATED = 0.05, 0.02
# The default rule claims no more than 98% until controls of both classes have checked it.
_DOUBT_UNCHECKED = 0.02
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Fused:
    """One entry for each task, in order of id.

    A tie has `p_positive` 0.5 and the label 1. A control has its known label, with probability 0
    or 1. `votes` counts voters. Unless `calibrated`, read `p_positive` as a ranking, not as odds.
    """

    tasks: NDArray[Any]
    label: Ints
    p_positive: Floats
    votes: Ints
    calibrated: bool


def fuse(votes: Votes, gold: Mapping[Any, int] | None = None, rule: str = DEFAULT_RULE) -> Fused:
    """Label every task of a table. `gold` maps the ids of controls to their labels.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> fused = fuse(votes)
    >>> fused.tasks.tolist(), fused.label.tolist()
    ([1, 2], [1, 0])
    """
    _weights.require_rule(rule)
    known, per_task = votes.known(gold), votes.per_task
    if not len(votes.task):
        p = np.full(len(per_task), 0.5)
    elif rule == "majority":
        p = (sum_by(votes.task, votes.label, len(per_task)) + 1) / (per_task + 2)
    elif rule == "dawid-skene":
        p = dawid_skene(votes, gold).p_positive
    elif rule == "calibrated":
        p = calibrated_probabilities(votes, known)
    else:
        p = _map_posterior(votes, known, rule)
    scarcest = min(int(((known == label) & (per_task > 0)).sum()) for label in (0, 1))
    calibrated = rule == "calibrated" and scarcest >= ENOUGH_CONTROLS
    doubt = _least_doubt(per_task, rule, calibrated)
    p = np.where(np.abs(p - 0.5) < _TIE, 0.5, np.clip(p, doubt, 1 - doubt))
    p = np.where(np.isnan(known), p, known)
    return Fused(votes.tasks, (p >= 0.5).astype(np.intp), p, per_task, calibrated)


def vote_weights(rule: str, tally: Tally, crowd: Crowd = DEFAULT_CROWD) -> tuple[float, float]:
    """The log-likelihood ratios of this voter's positive and of their negative votes.

    Under every rule both are 0 for a voter who is not informative. "calibrated" is "map" scaled
    by the chance that the voter is looking. For "dawid-skene", pass one of `expected_tallies`.
    Add up a task's weights and give the sum to `Calibration.evidence`.

    >>> [round(weight, 1) for weight in vote_weights("map", Tally(90, 10, 99, 1))]
    [4.1, -2.2]
    """
    positive, negative = _weights.guarded_log_ratios(rule, tally.counts, tally.inattention, crowd)
    return float(positive), float(negative)


def expected_tallies(votes: Votes, gold: Mapping[Any, int] | None = None) -> dict[Any, Tally]:
    """Each voter's expected counts under Dawid-Skene, by id. They carry no `inattention`.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> expected_tallies(votes, gold={1: 1, 2: 0})["c"].false_negatives
    1.0
    """
    counts = dawid_skene(votes, gold).counts.tolist()
    return {voter: Tally(*row) for voter, row in zip(votes.voters.tolist(), counts, strict=True)}


def _least_doubt(votes: Ints, rule: str, calibrated: bool) -> Floats:
    """How near to 0 or 1 a task with so many votes may come. With none, it stays at 0.5."""
    per_vote = _DOUBT_PER_VOTE_CALIBRATED if calibrated else _DOUBT_PER_VOTE
    least = _DOUBT_UNCHECKED if rule == "calibrated" and not calibrated else _LEAST_DOUBT
    return np.clip(per_vote**votes, least, 0.5)


def _map_posterior(votes: Votes, known: Floats, rule: str) -> Floats:
    """Rates and prior both come from the controls; with none, the labels are majority's."""
    on_control = ~np.isnan(known)[votes.task]
    outcomes = _counts.outcomes(known[votes.task[on_control]] == 1, votes.label[on_control])
    voters = len(votes.voters)
    counts = np.bincount(outcomes * voters + votes.voter[on_control], minlength=4 * voters)
    table = counts.reshape(4, voters).astype(np.float64)
    crowd = _counts.fit_prior(table, _counts.VAGUE_CROWD)
    positive, negative = _weights.log_ratios(*_weights.assumed_rates(rule, table, crowd))
    weights = np.where(votes.label, positive[votes.voter], negative[votes.voter])
    positives, negatives = (known == 1).sum(), (known == 0).sum()
    # Controls of one class only were picked for their class, so they say nothing of the prior.
    odds = np.log((positives + 1) / (negatives + 1)) if positives and negatives else 0.0
    return np.asarray(expit(sum_by(votes.task, weights, len(known)) + odds))
