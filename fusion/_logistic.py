"""Softmax regression with a normal prior, for a handful of coefficients.

Features are shaped (coefficients, classes, rows): what each coefficient adds to each class's score.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from fusion._arrays import Floats, Ints

_MAX_STEPS = 50
_TOLERANCE = 1e-6
# A first guess at the shares counts as this many tasks.
_SHARE_STRENGTH = 10
_SHARE_ROUNDS = 10


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    log_posterior: float


def fit_softmax(
    features: Floats,
    truth: Ints,
    *,
    mean: Floats,
    precision: Floats,
    offset: Floats | float = 0.0,
    weights: Floats | float = 1.0,
) -> Fit:
    """The posterior mode of P(class) ∝ exp(coefficients @ features + offset), by Newton."""
    is_true = truth == np.arange(features.shape[1])[:, None]
    flat = features.reshape(len(features), is_true.size)

    def judge(coefficients: Floats) -> tuple[float, Floats]:
        scores = (coefficients @ flat).reshape(is_true.shape) + offset
        scores -= scores.max(0)
        total = (p := np.exp(scores)).sum(0)
        fit = (weights * ((scores * is_true).sum(0) - np.log(total))).sum()
        return float(fit - (coefficients - mean) @ precision @ (coefficients - mean) / 2), p / total

    coefficients, (best, p) = mean, judge(mean)
    for _ in range(_MAX_STEPS):
        gradient = flat @ (weights * (is_true - p)).ravel() - precision @ (coefficients - mean)
        expected = np.einsum("fcr,cr->fr", features, p)
        curvature = (flat * (weights * p).ravel()) @ flat.T - (expected * weights) @ expected.T
        curvature += precision
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < _TOLERANCE:
            break
        # A full step overshoots when the start is confidently wrong.
        while (tried := judge(coefficients + step))[0] < best:
            step = step / 2
        coefficients, (best, p) = coefficients + step, tried
    return Fit(coefficients, np.linalg.inv(curvature).astype(np.float64), best)


def fit_shares(evidence: Floats, start: Floats, shrink: Floats | float = 1.0) -> Floats:
    """The classes' shares among tasks with these log-likelihoods, shaped (classes, tasks), by EM.

    `start` and the result are columns. `shrink` multiplies each task's log-probabilities.
    """
    found = start
    for _ in range(_SHARE_ROUNDS):
        sizes = softmax((evidence + np.log(found)) * shrink, axis=0).sum(1, keepdims=True)
        found = (sizes + _SHARE_STRENGTH * start) / (evidence.shape[1] + _SHARE_STRENGTH)
    return found


def intercepts(classes: int, rows: int) -> Floats:
    """One feature for each class, which adds to that class's score alone."""
    return np.broadcast_to(np.eye(classes)[..., None], (classes, classes, rows))
