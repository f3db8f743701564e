"""Logistic regression with a normal prior, for a handful of coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from fusion._arrays import Bools, Floats

_MAX_STEPS = 50
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    log_posterior: float


def fit_logistic(
    features: Floats,
    truth: Bools,
    *,
    mean: Floats,
    deviation: Floats,
    offset: Floats | float = 0.0,
    weights: Floats | float = 1.0,
) -> Fit:
    """The posterior mode of P(truth) = expit(features @ coefficients + offset), by Newton."""
    precision = deviation**-2.0
    sign = np.where(truth, 1.0, -1.0)

    def log_posterior(coefficients: Floats) -> float:
        fit = (weights * log_expit(sign * (features @ coefficients + offset))).sum()
        return float(fit - 0.5 * precision @ (coefficients - mean) ** 2)

    coefficients, best = mean, log_posterior(mean)
    for _ in range(_MAX_STEPS):
        p = expit(features @ coefficients + offset)
        gradient = features.T @ (weights * (truth - p)) - precision * (coefficients - mean)
        curvature = (features.T * (weights * p * (1 - p))) @ features + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < _TOLERANCE:
            break
        # A full step overshoots when the start is confidently wrong.
        while (score := log_posterior(coefficients + step)) < best:
            step = step / 2
        coefficients, best = coefficients + step, score
    return Fit(coefficients, np.linalg.inv(curvature).astype(np.float64), best)
