"""Arithmetic on confusion counts: arrays whose first axis is (TP, FN, TN, FP)."""

from dataclasses import dataclass

import numpy as np

from fusion._arrays import Bools, Floats, Ints
from fusion._confusion import fit_dirichlet

# An answer counts half after this many more: about 25 frames, or 80 answers' worth a class.
HALF_LIFE = 120
# A voter carries no weight once they are this likely not to be looking...
_MAX_INATTENTION = 0.7
# ...or their own answers put their skill below this with 90% confidence. With two classes, skill is
# sensitivity + specificity − 1.
_MIN_SKILL = 0.2
_Z_90 = 1.28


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
    return has_skill(counts[::2], counts[1::2], inattention)


def has_skill(right: Floats, wrong: Floats, inattention: Floats | float) -> Bools:
    """From the right and wrong answers in each class, which is the first axis.

    Judged without the crowd's prior, which would vouch for a voter who does not look.
    """
    classes = len(right)
    rates = (right + 1 / classes) / (right + wrong + 1)
    variance = (rates * (1 - rates) / (right + wrong + 2)).sum(0)
    # Guessing gives 0. A class that the voter has not yet met is no evidence either way.
    met = np.maximum((right + wrong > 0).sum(0), 2)
    best_skill = (rates.sum(0) - 1 + _Z_90 * np.sqrt(variance)) / (met * (1 - 1 / classes))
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
    if not (right + wrong).any():
        return mean, strength
    start = strength * np.array([mean, 1 - mean])
    alpha, beta = fit_dirichlet(np.column_stack([right, wrong]), start).tolist()
    return alpha / (alpha + beta), alpha + beta
