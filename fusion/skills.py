"""How often each voter of a whole table is right, with 95% intervals."""

import warnings
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fusion import _confusion, _frames
from fusion._arrays import Floats, Ints, sum_by
from fusion._frames import DataFrame, Notify
from fusion.rules import Fused, fuse
from fusion.votes import Classes, Gold, Votes

__all__ = ["Skills", "skills", "skills_from"]


@dataclass(frozen=True, eq=False)
class Skills:
    """One entry for each voter, in order of id. The last axis of a rate is (mean, low, high).

    `accuracy` has the shape (voters, 3). `rates` has the shape (voters, classes, 3), and is the
    chance of a right answer on a task of each class. `controls` counts votes on known tasks.
    """

    voters: NDArray[Any]
    votes: Ints
    controls: Ints
    accuracy: Floats
    rates: Floats
    classes: tuple[Any, ...] | None

    def columns(self) -> dict[str, NDArray[Any]]:
        """What `fuse --skills` writes after the worker, by heading."""
        rates = {"accuracy": self.accuracy}
        if not self.classes:
            rates |= {"sensitivity": self.rates[:, 1], "specificity": self.rates[:, 0]}
        columns: dict[str, NDArray[Any]] = {"votes": self.votes, "controls": self.controls}
        for name, rate in rates.items():
            columns |= zip((name, f"{name}_low", f"{name}_high"), rate.T, strict=True)
        for name, rate in zip(self.classes or (), self.rates.transpose(1, 2, 0), strict=False):
            columns |= zip((f"rate_{name}", f"low_{name}", f"high_{name}"), rate, strict=True)
        return columns

    def to_frame(self) -> DataFrame:
        """`columns` as a pandas table, indexed by worker."""
        return _frames.frame("worker", self.voters, self.columns())


@overload
def skills(votes: Votes, gold: Gold | None = ..., *, notify: Notify = ...) -> Skills: ...
@overload
def skills(
    votes: DataFrame, gold: Gold | None = ..., *, classes: Classes = ..., notify: Notify = ...
) -> DataFrame: ...
def skills(
    votes: Votes | DataFrame,
    gold: Gold | None = None,
    *,
    classes: Classes = None,
    notify: Notify = warnings.warn,
) -> Skills | DataFrame:
    """Judge voters against the controls and the default rule's results. Arguments are `fuse`'s.

    >>> truth = [0, 1] * 20
    >>> votes = Votes.of(list(range(40)) * 2, ["ann"] * 40 + ["bo"] * 40, truth + [0] * 40)
    >>> skills(votes, gold=dict(enumerate(truth))).accuracy[:, 0].round(1).tolist()
    [1.0, 0.5]
    """
    table, labels = _frames.read(votes, gold, classes, notify)
    found = skills_from(table, fuse(table, labels, notify=lambda _told_already: None))
    return found if isinstance(votes, Votes) else found.to_frame()


def skills_from(votes: Votes, fused: Fused) -> Skills:
    """The same from a result of `fuse` that is at hand. An overconfident rule narrows intervals.

    A task counts toward each class by its probability, and for less the more doubtful it is.
    One that nobody else read counts only if it is a control.

    >>> votes = Votes.of(task=[1, 1, 2], voter=["ann", "bo", "bo"], label=[1, 1, 0])
    >>> found = skills_from(votes, fuse(votes, gold={2: 0}))
    >>> found.votes.tolist(), found.controls.tolist()
    ([1, 2], [0, 1])
    """
    voters, classes = len(votes.voters), votes.class_count
    is_control = fused.probabilities.max(1) == 1
    beliefs = fused.probabilities * (is_control | (fused.votes > 1))[:, None]
    by_voter = votes.matrix().T
    counts, squares = ((by_voter @ b).reshape(-1, classes, classes) for b in (beliefs, beliefs**2))
    right, seen = np.einsum("vcc->vc", counts), counts.sum(1)
    # What is known of a rate grows with the squares of the probabilities (Louis 1982).
    worth = squares.sum(1) / np.maximum(seen, 1e-300)
    overall = squares.sum((1, 2)) / np.maximum(seen.sum(1), 1e-300)
    return Skills(
        votes.voters,
        np.bincount(votes.voter, minlength=voters),
        sum_by(votes.voter, is_control[votes.task], voters).astype(np.intp),
        _shrunk(right.sum(1), seen.sum(1), overall, classes),
        np.stack(
            [_shrunk(*each, classes) for each in zip(right.T, seen.T, worth.T, strict=True)], 1
        ),
        votes.classes,
    )


def _shrunk(right: Floats, seen: Floats, worth: Floats, classes: int) -> Floats:
    counts = np.column_stack([right, np.maximum(seen - right, 0)]) * worth[:, None]
    vague = _confusion.vague_prior(classes)[0]
    prior = _confusion.fit_dirichlet(counts, np.array([vague[0], vague[1:].sum()]))
    # Rates that rest on agreement look more alike than they are, so the prior is kept weak.
    posterior = counts + prior * min(1, vague.sum() / prior.sum())
    return _confusion.with_interval(posterior[:, 0], posterior[:, 1])
