"""The fusion rules, for whole tables (`fuse`) and for one vote at a time (`vote_weights`).

majority      Every vote counts the same.
symmetric     MAP with one error rate for each voter (Mavandadi et al. 2012).
map           MAP with each voter's rates in each class; NMAP, since they are estimated.
amap          MAP with the crowd's mean rates for everyone (Cabrera-Bean et al.).
dawid-skene   Rates and labels estimated together by EM, with or without controls.
calibrated    The default. Allows for voters who err on the same tasks.
"""

import warnings
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fusion import _confusion, _frames, _stacking, _weights
from fusion._arrays import Bools, Floats, Ints, normalise
from fusion._frames import DataFrame, Notify
from fusion._weights import DEFAULT_RULE, RULES
from fusion.dawid_skene import dawid_skene
from fusion.reliability import DEFAULT_CROWD, Crowd, Tally
from fusion.votes import Classes, Gold, Votes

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
"""With fewer controls than this in any class, the calibration is mostly its prior."""

# Only a control's label is certain.
_LEAST_DOUBT = 1e-6
# A voter whom nobody contradicts looks perfect. So doubt is kept above this to the power of the
# task's votes, which changes no label. Controls that vouch for the result allow a little less.
_DOUBT_PER_VOTE, _DOUBT_PER_VOTE_CALIBRATED = 0.05, 0.02
# The default rule claims no more than 98% of a class until controls have checked it.
_DOUBT_UNCHECKED = 0.02
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Fused:
    """One entry for each task, in order of id.

    `probabilities` has the shape (tasks, classes), and `label` is the likeliest class, the last of
    any that tie. `p_positive` is the probability of any class but the first. A control has its
    known label, with probability 1. `votes` counts voters. Unless `calibrated`, read the
    probabilities as a ranking, not as odds.
    """

    tasks: NDArray[Any]
    label: NDArray[Any]
    p_positive: Floats
    votes: Ints
    calibrated: bool
    probabilities: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    classes: tuple[Any, ...] | None = None

    def columns(self) -> dict[str, NDArray[Any]]:
        """What the `fuse` command prints after the task, by heading."""
        if not self.classes:
            return {"label": self.label, "p_positive": self.p_positive, "votes": self.votes}
        each = zip(self.classes, self.probabilities.T, strict=True)
        return {"label": self.label, "votes": self.votes} | {f"p_{name}": p for name, p in each}

    def to_frame(self) -> DataFrame:
        """`columns` as a pandas table, indexed by task. Its `attrs` hold `calibrated`."""
        table = _frames.frame("task", self.tasks, self.columns())
        table.attrs["calibrated"] = self.calibrated
        return table


@overload
def fuse(
    votes: Votes, gold: Gold | None = ..., rule: str = ..., *, notify: Notify = ...
) -> Fused: ...
@overload
def fuse(
    votes: DataFrame,
    gold: Gold | None = ...,
    rule: str = ...,
    *,
    classes: Classes = ...,
    notify: Notify = ...,
) -> DataFrame: ...
def fuse(
    votes: Votes | DataFrame,
    gold: Gold | None = None,
    rule: str = DEFAULT_RULE,
    *,
    classes: Classes = None,
    notify: Notify = warnings.warn,
) -> Fused | DataFrame:
    """Label every task of a table. `gold` maps the ids of controls to their labels.

    A pandas table with the columns `task`, `worker` and `label` gives a pandas table. Its classes
    are those that occur, unless `classes` lists them. `notify` is told of anything left out, such
    as gold that matches no task.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> fused = fuse(votes)
    >>> fused.tasks.tolist(), fused.label.tolist()
    ([1, 2], [1, 0])
    >>> fuse(Votes.of([1, 1, 1, 2], list("abca"), ["cat", "cat", "dog", "fox"], "auto")).label
    array(['cat', 'fox'], dtype=object)
    """
    _weights.require_rule(rule)
    table, labels = _frames.read(votes, gold, classes, notify)
    fused = _fuse(table, labels, rule)
    return fused if isinstance(votes, Votes) else fused.to_frame()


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


def expected_tallies(votes: Votes, gold: Gold | None = None) -> dict[Any, Tally]:
    """Each voter's expected counts under Dawid-Skene, by id. They carry no `inattention`.

    >>> votes = Votes.of(task=[1, 1, 1, 2, 2, 2], voter=list("abcabc"), label=[1, 1, 0, 0, 0, 0])
    >>> expected_tallies(votes, gold={1: 1, 2: 0})["c"].false_negatives
    1.0
    """
    counts = dawid_skene(votes, gold).counts.tolist()
    return {voter: Tally(*row) for voter, row in zip(votes.voters.tolist(), counts, strict=True)}


def _fuse(votes: Votes, gold: Gold, rule: str) -> Fused:
    known = np.nan_to_num(votes.known(gold), nan=-1).astype(np.intp)
    per_task, classes, controls = votes.per_task, votes.class_count, np.flatnonzero(known >= 0)
    if not len(votes.task):
        p = np.full((len(per_task), classes), 1 / classes)
    elif rule == "majority":
        p = (votes.per_class + 1) / (per_task[:, None] + classes)
    elif rule == "dawid-skene":
        p = dawid_skene(votes, gold).probabilities
    elif rule == "calibrated":
        p = _stacking.combine(_stacking.views_of(votes, known), known)
    else:
        p = _map_posterior(votes, known, rule)
    enough = np.bincount(known[(known >= 0) & (per_task > 0)], minlength=classes) >= ENOUGH_CONTROLS
    checked = enough & (enough.sum() > 1) & (rule == "calibrated")
    p = _with_doubt(p, _least_doubt(per_task, rule, checked[p.argmax(1)]))
    p[controls] = np.eye(classes)[known[controls]]
    label = classes - 1 - p[:, ::-1].argmax(1)
    if votes.classes:
        is_text = any(isinstance(name, str) for name in votes.classes)
        label = np.array(votes.classes, dtype=object if is_text else None)[label]
    calibrated = bool(checked.all())
    return Fused(votes.tasks, label, p[:, 1:].sum(1), per_task, calibrated, p, votes.classes)


def _least_doubt(votes: Ints, rule: str, checked: Bools) -> Floats:
    """How near to 1 a task with so many votes may come."""
    per_vote = np.where(checked, _DOUBT_PER_VOTE_CALIBRATED, _DOUBT_PER_VOTE)
    least = np.where(~checked & (rule == "calibrated"), _DOUBT_UNCHECKED, _LEAST_DOUBT)
    return np.asarray(np.maximum(per_vote**votes, least))


def _with_doubt(p: Floats, doubt: Floats) -> Floats:
    """Moves each row toward even shares until it has this doubt, and makes near ties exact."""
    even, top = 1 / p.shape[1], p.max(1, keepdims=True)
    p = np.where(p > top - _TIE, top, np.maximum(p, _LEAST_DOUBT))
    p /= p.sum(1, keepdims=True)
    kept = np.clip((1 - doubt - even) / np.maximum(p.max(1) - even, _TIE), 0, 1)
    return np.asarray(even + (p - even) * kept[:, None])


def _map_posterior(votes: Votes, known: Ints, rule: str) -> Floats:
    """Rates and prior both come from the controls; with none, the labels are majority's."""
    classes, answers = votes.class_count, votes.matrix()
    is_class = (known[:, None] == np.arange(classes)).astype(np.float64)
    counts = (answers.T @ is_class).reshape(-1, classes, classes)
    prior = _confusion.fit_prior(counts, _confusion.vague_prior(classes))
    if rule == "symmetric":
        strength, mean = prior.sum(0).mean(), (np.diag(prior) / prior.sum(0)).mean()
        right, answered = _confusion.right_and_answered(counts)
        accuracy = (right + strength * mean) / (answered + strength)
        rates = _confusion.evenly_wrong(np.arange(classes), accuracy[:, None], classes)
    else:
        rates = (counts if rule == "map" else np.zeros_like(counts)) + prior
        rates /= rates.sum(1, keepdims=True)
    scores = answers @ np.log(rates).reshape(-1, classes)
    # Controls of one class only were picked for their class, so they say nothing of the prior.
    sizes = is_class.sum(0)
    return normalise(scores, sizes + 1 if np.count_nonzero(sizes) > 1 else 1.0)
