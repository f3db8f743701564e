"""What one vote is worth under each rule, and how many more are worth asking for."""

import numpy as np

from fusion import _counts
from fusion._arrays import Bools, Floats, Ints
from fusion._counts import Crowd

RULES = ("majority", "symmetric", "map", "amap", "dawid-skene", "calibrated")
DEFAULT_RULE = "calibrated"
# Votes are asked for, and tasks given up, as if voters this much weightier than average were all
# to agree. The best simulated voters are about this good. Counting on average ones wastes a tenth
# of the votes, since better ones settle a task before the rest of its votes are in.
GOOD_VOTER = 1.5


def require_rule(rule: str) -> None:
    if rule not in RULES:
        raise ValueError(f"unknown rule {rule!r}: choose one of {', '.join(RULES)}")


def log_ratios(sensitivity: Floats, specificity: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood ratios of a positive and of a negative vote."""
    return np.log(sensitivity / (1 - specificity)), np.log((1 - sensitivity) / specificity)


def assumed_rates(rule: str, counts: Floats, crowd: Crowd) -> tuple[Floats, Floats]:
    """The sensitivity and specificity that `rule` credits to voters with these counts."""
    require_rule(rule)
    if rule in ("majority", "amap"):
        counts = np.zeros_like(counts)
    if rule in ("majority", "symmetric"):
        strength = (crowd.sensitivity_strength + crowd.specificity_strength) / 2
        mean = (crowd.sensitivity + crowd.specificity) / 2
        accuracy = (counts[0] + counts[2] + strength * mean) / (counts.sum(0) + strength)
        return accuracy, accuracy
    return _counts.shrunk_rates(counts, crowd)


def guarded_log_ratios(
    rule: str, counts: Floats, inattention: Floats | float, crowd: Crowd
) -> tuple[Floats, Floats]:
    """As `log_ratios`, but zero for voters who are not informative, and never inverted.

    In a live crowd, someone who answers wrongly on purpose may stop doing so at any moment.
    """
    positive, negative = log_ratios(*assumed_rates(rule, counts, crowd))
    trust = 1.0 * (_counts.is_informative(counts, inattention) & (positive > 0))
    if rule == "calibrated":
        trust = trust * (1 - inattention)
    return trust * positive, trust * negative


def votes_to_ask(settles: Bools, turns: Bools, counted: Floats, left: Floats, least: int) -> Ints:
    """For tasks that are not yet sure, and have room for `left` votes.

    The last axis of `settles` and `turns` says what 1, 2, … more votes could do to a task.
    """
    more = np.arange(1, settles.shape[-1] + 1)
    helps = (settles | turns | (counted < least)[..., None]) & (more <= left[..., None])
    # A task that cannot be settled may still be turned round: go on in small steps.
    fewest = np.where(settles.any(-1), settles.argmax(-1) + 1, least)
    return np.where(helps.any(-1), np.minimum(fewest, left), 0).astype(np.intp)
