"""Arithmetic on confusion counts: arrays whose first axis is (TP, FN, TN, FP)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from fusion._arrays import Bools, Floats, Ints

# An answer counts half after this many more: about 25 frames, or 80 answers' worth a class.
HALF_LIFE = 120
# A voter carries no weight once they are this likely not to be looking...
_MAX_INATTENTION = 0.7
# ...or their own answers put sensitivity + specificity − 1 below this with 90% confidence.
_MIN_SKILL = 0.2
_Z_90 = 1.28
# Strengths tried for the prior. The top is finite so that a voter's own record always tells.
_STRENGTHS = np.geomspace(1.5, 200, 24)
# More voters than this add time and no precision to a prior.
_ENOUGH_VOTERS = 2000


@dataclass(frozen=True)
class Crowd:
    """What to expect of a voter before their own answers: a beta prior for each rate.

    A strength is the number of answers that the prior is worth (α + β).
    """

    sensitivity: float
    specificity: float
    sensitivity_strength: float
    specificity_strength: float

    def __post_init__(self) -> None:
        if not (0 < self.sensitivity < 1 and 0 < self.specificity < 1):
            raise ValueError("a crowd's sensitivity and specificity must be between 0 and 1")
        if not (self.sensitivity_strength > 0 and self.specificity_strength > 0):
            raise ValueError("a crowd's strengths must be above 0")


# Of the crowd behind an unknown table, only that it is better than chance.
VAGUE_CROWD = Crowd(0.75, 0.75, 4.0, 4.0)


def outcomes(truth: Bools, answers: Bools) -> Ints:
    """Each answer's place on the first axis."""
    return np.asarray(2 * ~truth + (truth != answers), dtype=np.intp)


def recency(age: Ints) -> Floats:
    """The weight of an answer that `age` later answers have followed."""
    return np.asarray(0.5 ** (age / HALF_LIFE))


def with_prior(counts: Floats, crowd: Crowd) -> tuple[Floats, Floats, Floats, Floats]:
    """The parameters of the two beta posteriors."""
    return (
        counts[0] + crowd.sensitivity_strength * crowd.sensitivity,
        counts[1] + crowd.sensitivity_strength * (1 - crowd.sensitivity),
        counts[2] + crowd.specificity_strength * crowd.specificity,
        counts[3] + crowd.specificity_strength * (1 - crowd.specificity),
    )


def shrunk_rates(counts: Floats, crowd: Crowd) -> tuple[Floats, Floats]:
    """Posterior mean sensitivity and specificity."""
    tp, fn, tn, fp = with_prior(counts, crowd)
    return tp / (tp + fn), tn / (tn + fp)


def is_informative(counts: Floats, inattention: Floats | float) -> Bools:
    """Judged without the crowd's prior, which would vouch for a voter who does not look."""
    tp, fn, tn, fp = counts + 0.5
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    variance = sensitivity * (1 - sensitivity) / (tp + fn + 1)
    variance += specificity * (1 - specificity) / (tn + fp + 1)
    best_skill = sensitivity + specificity - 1 + _Z_90 * np.sqrt(variance)
    return np.asarray((best_skill > _MIN_SKILL) & (inattention < _MAX_INATTENTION))


def fit_prior(counts: Floats, start: Crowd) -> Crowd:
    """Empirical Bayes on counts of shape (4, voters). `start` counts as one more voter."""
    sensitivity, sensitivity_strength = _fit_beta(
        counts[0], counts[1], start.sensitivity, start.sensitivity_strength
    )
    specificity, specificity_strength = _fit_beta(
        counts[2], counts[3], start.specificity, start.specificity_strength
    )
    return Crowd(sensitivity, specificity, sensitivity_strength, specificity_strength)


def _fit_beta(right: Floats, wrong: Floats, mean: float, strength: float) -> tuple[float, float]:
    """Mean and strength of the beta-binomial, averaged over the posterior of the strength."""
    seen = right + wrong > 0
    if not seen.any():
        return mean, strength
    step = 1 + int(seen.sum()) // _ENOUGH_VOTERS
    right, wrong = right[seen][::step], wrong[seen][::step]
    strengths = _STRENGTHS[:, None]
    # However much one voter answers, they are only one draw from the crowd.
    discount = (strengths + 1) / (strengths + right + wrong)
    means = ((discount * right).sum(1) + strength * mean) / (
        (discount * (right + wrong)).sum(1) + strength
    )
    alpha, beta = strengths * means[:, None], strengths * (1 - means[:, None])
    score = (betaln(alpha + right, beta + wrong) - betaln(alpha, beta)).sum(1)
    score -= 0.5 * np.log(_STRENGTHS / strength) ** 2
    weights = np.exp(score - score.max())
    weights /= weights.sum()
    return float(weights @ means), float(np.exp(weights @ np.log(_STRENGTHS)))
