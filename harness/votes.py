"""The sets of real votes, and how a rule is scored on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fusion import tables
from fusion.rules import Votes, fuse
from harness.data import SHARED


@dataclass(frozen=True)
class VoteSet:
    name: str
    votes: Votes
    gold: dict[str, int]
    truth: dict[str, int]

    def redrawn(self, rng: np.random.Generator) -> "VoteSet":
        """With another fifth of the known labels as gold."""
        labels = sorted((self.gold | self.truth).items())
        shuffled = [labels[index] for index in rng.permutation(len(labels))]
        fifth = len(labels) // 5
        return replace(self, gold=dict(shuffled[:fifth]), truth=dict(shuffled[fifth:]))

    def thinned(self, rng: np.random.Generator) -> "VoteSet":
        """With a random half of the votes."""
        votes, kept = self.votes, rng.random(len(self.votes.task)) < 0.5
        task, voter, label = votes.tasks[votes.task], votes.voter, votes.label
        return replace(self, votes=Votes.of(task[kept], voter[kept], label[kept]))

    def doubts(self, rule: str) -> NDArray[np.float64]:
        """The probability that `rule` gives to the wrong label, for each scored task."""
        truth = self.votes.known(self.truth)
        return np.abs(truth - fuse(self.votes, self.gold, rule).p_positive)[~np.isnan(truth)]


def load() -> list[VoteSet]:
    return [
        VoteSet(
            folder.name,
            tables.read_votes(folder / "votes.csv"),
            tables.read_gold(folder / "gold.csv"),
            tables.read_gold(folder / "truth.csv"),
        )
        for folder in sorted((SHARED / "votes").iterdir())
    ]


def error(doubts: NDArray[np.float64]) -> float:
    """A tie counts as half an error."""
    return float(np.heaviside(doubts - 0.5, 0.5).mean())


def log_loss(doubts: NDArray[np.float64]) -> float:
    return float(-np.log1p(-doubts).mean())


def wrong_among(results: Sequence[NDArray[np.float64]], sure: float) -> tuple[float, str]:
    pooled = np.concatenate(results)
    wrong = int((pooled >= sure).sum())
    given = wrong + int((pooled <= 1 - sure).sum())
    rate = wrong / max(given, 1)
    return rate, f"{rate:.2%} ({wrong:,} of {given:,})" if given else "none given"
