"""The sets of real votes, and how a rule is scored on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion import tables
from fusion.rules import Votes, fuse
from fusion.votes import Classes
from harness.data import SHARED


@dataclass(frozen=True)
class Scored:
    """The probabilities, shaped (tasks, classes), of the tasks that are kept for scoring."""

    probabilities: NDArray[np.float64]
    truth: NDArray[np.intp]

    @property
    def wrong(self) -> NDArray[np.float64]:
        """A tie counts as a guess between the classes that tie."""
        top = self.probabilities == self.probabilities.max(1, keepdims=True)
        return np.asarray(1 - top[np.arange(len(top)), self.truth] / top.sum(1))

    @property
    def error(self) -> float:
        return float(self.wrong.mean())

    @property
    def log_loss(self) -> float:
        return float(-np.log(self.probabilities[np.arange(len(self.truth)), self.truth]).mean())


@dataclass(frozen=True)
class VoteSet:
    name: str
    votes: Votes
    gold: dict[str, Any]
    truth: dict[str, Any]

    @property
    def known(self) -> NDArray[np.intp]:
        """The number of each control's class, and −1 for other tasks."""
        return np.nan_to_num(self.votes.known(self.gold), nan=-1).astype(np.intp)

    def redrawn(self, rng: np.random.Generator, *, evenly: bool = False) -> "VoteSet":
        """With another fifth of the known labels as gold; `evenly`, about as many of each class."""
        labels = sorted((self.gold | self.truth).items())
        _, classes, sizes = np.unique(
            [label for _, label in labels], return_inverse=True, return_counts=True
        )
        turn = rng.random(len(labels)) * (sizes[classes] if evenly else 1)
        shuffled, fifth = [labels[index] for index in np.argsort(turn)], len(labels) // 5
        return replace(self, gold=dict(shuffled[:fifth]), truth=dict(shuffled[fifth:]))

    def thinned(self, rng: np.random.Generator) -> "VoteSet":
        """With a random half of the votes."""
        votes, kept = self.votes, rng.random(len(self.votes.task)) < 0.5
        half = replace(
            votes, task=votes.task[kept], voter=votes.voter[kept], label=votes.label[kept]
        )
        return replace(self, votes=half)

    def merged(self, positive: Collection[str]) -> "VoteSet":
        """As the yes-or-no question whether a task is of one of these classes."""
        is_positive = np.array([name in positive for name in self.votes.classes or ()])
        votes = replace(self.votes, label=is_positive[self.votes.label], classes=None)
        gold, truth = (
            {task: int(label in positive) for task, label in labels.items()}
            for labels in (self.gold, self.truth)
        )
        return VoteSet(f"{self.name} {'+'.join(positive)}", votes, gold, truth)

    def score(self, probabilities: NDArray[np.float64]) -> Scored:
        truth = self.votes.known(self.truth)
        return Scored(probabilities[~np.isnan(truth)], truth[~np.isnan(truth)].astype(np.intp))

    def fused(self, rule: str) -> Scored:
        return self.score(fuse(self.votes, self.gold, rule).probabilities)


def load(folder: str = "votes", classes: Classes = None) -> list[VoteSet]:
    sets = []
    for path in sorted((SHARED / folder).iterdir()):
        votes, gold = tables.read_votes_and_gold(path / "votes.csv", path / "gold.csv", classes)
        truth = tables.read_gold(path / "truth.csv", votes.classes)
        sets.append(VoteSet(path.name, votes, gold, truth))
    return sets


def load_multiclass() -> list[VoteSet]:
    return load("votes-multiclass", "auto")


def mean_error(results: Sequence[Scored]) -> float:
    return float(np.mean([result.error for result in results]))


def mean_log_loss(results: Sequence[Scored]) -> float:
    return float(np.mean([result.log_loss for result in results]))


def wrong_among(results: Sequence[Scored], sure: float) -> tuple[float, str]:
    given = np.concatenate([each.wrong[each.probabilities.max(1) >= sure] for each in results])
    rate = float(given.sum()) / max(len(given), 1)
    return rate, f"{rate:.2%} ({given.sum():,.0f} of {len(given):,})" if len(
        given
    ) else "none given"
