"""What one vote is worth under each rule."""

import numpy as np

from fusion import _counts
from fusion._arrays import Floats
from fusion._counts import Crowd

RULES = ("majority", "symmetric", "map", "amap", "dawid-skene", "calibrated")
DEFAULT_RULE = "calibrated"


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
