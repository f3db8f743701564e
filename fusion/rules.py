"""The fusion rules, for whole tables (`fuse`) and for one vote at a time (`vote_weights`)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fusion._arrays import sum_by
from fusion._weights import DEFAULT_RULE, RULES, guarded_log_ratios
from fusion.reliability import DEFAULT_CROWD, Crowd, Tally
from fusion.votes import Votes

__all__ = ["DEFAULT_RULE", "RULES", "Votes", "expected_tallies", "vote_weights"]


def vote_weights(rule: str, tally: Tally, crowd: Crowd = DEFAULT_CROWD) -> tuple[float, float]:
    """The log-likelihood ratios of this voter's positive and negative votes."""
    positive, negative = guarded_log_ratios(rule, tally.counts, tally.inattention, crowd)
    return float(positive), float(negative)


def expected_tallies(votes: Votes, gold: Mapping[Any, int] | None = None) -> dict[Any, Tally]:
    """Each voter's expected counts under Dawid-Skene."""
    known, size = votes.known(gold), len(votes.tasks)
    p = (sum_by(votes.task, votes.label, size) + 0.5) / (np.bincount(votes.task, None, size) + 1)
    q = np.where(np.isnan(known), p, known)[votes.task]
    parts = (q * votes.label, q * ~votes.label, (1 - q) * ~votes.label, (1 - q) * votes.label)
    counts = np.array([sum_by(votes.voter, part, len(votes.voters)) for part in parts])
    return {v: Tally(*c) for v, c in zip(votes.voters.tolist(), counts.T.tolist(), strict=True)}
