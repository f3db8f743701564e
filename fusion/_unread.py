"""How many positives are among the unread tasks, when tasks are read in a machine's order.

The machine is not trusted. Many curves of P(positive) against its score are weighed by how well
they explain the tasks that people have read: from flat (a useless machine) to a step (a perfect
one), each with or without positives that the machine cannot see at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammainc, logit, softmax

from fusion._arrays import Bools, Floats, sum_by

# Curves in which the odds fall as a power of the rank. They hold on any scale of scores.
_RANK_POWERS = np.array([0, 0.4, 0.8, 1.4, 2.5, 5])
# Curves that take the score for a log-likelihood ratio, though with a doubtful offset. They can
# see a gap in the scores, which ranks cannot.
_SCORE_SLOPES = np.array([0.5, 1])
_OFFSET_MEAN, _OFFSET_DEVIATION = -4.0, 4.0
_RANK_SHARE = 0.6
# The share of positives that are spread evenly over all scores, and how likely each share is.
_HIDDEN = np.array([0, 0.1, 0.25, 0.5])
_HIDDEN_CHANCES = np.array([0.35, 0.3, 0.25, 0.1])

_RATES = 64
_MAX_SCORE = 14.0
_RANK_BIN, _SCORE_BIN, _EVIDENCE_BIN = 0.4, 1.5, 2.5


@dataclass(frozen=True)
class Unread:
    """The posterior of the count, given that the batch is not clean: a mixture of gammas."""

    weights: Floats
    shape: Floats
    scale: Floats
    tasks: int

    def at_most(self, count: int) -> float:
        return float(self.weights @ gammainc(self.shape, (count + 0.5) / self.scale))

    def quantile(self, level: float) -> int:
        low, high = 0, self.tasks
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self.at_most(middle) >= level else (middle + 1, high)
        return low


def among_unread(evidence: Floats, read: Bools, scores: Floats) -> Unread:
    """`evidence` is each task's finite log-likelihood ratio where `read`."""
    scores = _filled(scores)
    ordered = np.sort(-scores)
    # Tied scores share their mean rank.
    rank = (np.searchsorted(ordered, -scores) + np.searchsorted(ordered, -scores, "right")) / 2
    height, scores = -np.log(rank / len(scores)), np.clip(scores, -_MAX_SCORE, _MAX_SCORE)
    # Both terms grow with the score, so their sum changes wherever either does.
    _, band = np.unique(height // _RANK_BIN + scores // _SCORE_BIN, return_inverse=True)
    sizes = np.bincount(band).astype(np.float64)
    chance, log_prior, spacing = _curves(
        sum_by(band, height, len(sizes)) / sizes, sum_by(band, scores, len(sizes)) / sizes, sizes
    )

    found = evidence[read]
    keys = found // _EVIDENCE_BIN * len(sizes) + band[read]
    _, first, group, alike = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    ratios = np.exp(sum_by(group, found, len(alike)) / alike)
    weights = softmax(log_prior + np.log1p(chance[:, band[read][first]] * (ratios - 1)) @ alike)
    matters = weights > 1e-6
    mean = chance[matters] @ np.bincount(band[~read], minlength=len(sizes)) + 1e-9
    # Poisson variance, and enough more to fill the gaps between neighbouring curves.
    scale = 1 + mean * (spacing / 2) ** 2
    return Unread(
        weights[matters] / weights[matters].sum(), mean / scale, scale, int((~read).sum())
    )


def _filled(scores: Floats) -> Floats:
    """Tasks without a score are spread over the scores of the others."""
    missing = np.isnan(scores)
    filled = np.nan_to_num(scores)
    others = np.sort(filled[~missing])
    filled[missing] = others[np.random.default_rng(0).integers(len(others), size=missing.sum())]
    return filled


def _curves(height: Floats, score: Floats, sizes: Floats) -> tuple[Floats, Floats, float]:
    """P(positive) shaped (curves, bands), each curve's log-prior, and their spacing in log-odds."""
    tasks = sizes.sum()
    odds, spacing = np.linspace(-np.log(3 * tasks), 3, _RATES, retstep=True)
    rates = expit(odds)
    curves, priors = [], []
    shapes = [*np.outer(_RANK_POWERS, height), *np.outer(_SCORE_SLOPES, score)]
    for index, shape in enumerate(shapes):
        # Find the offsets at which the curve gives the batch each of the rates.
        trials = np.linspace(odds[0] - shape.max() - 1, odds[-1] - shape.min() + 1, 2 * _RATES)
        offsets = np.interp(odds, logit(expit(trials[:, None] + shape) @ sizes / tasks), trials)
        curves.append(expit(offsets[:, None] + shape))
        if index < len(_RANK_POWERS):
            prior, share = 1 - rates, _RANK_SHARE / len(_RANK_POWERS)
        else:
            density = np.exp(-0.5 * ((offsets - _OFFSET_MEAN) / _OFFSET_DEVIATION) ** 2)
            prior, share = density * np.gradient(offsets), (1 - _RANK_SHARE) / len(_SCORE_SLOPES)
        priors.append(share * prior / prior.sum())
    hidden = _HIDDEN[:, None, None, None]
    chance = (1 - hidden) * np.array(curves) + hidden * rates[:, None]
    log_prior = np.log(np.multiply.outer(_HIDDEN_CHANCES, priors) + 1e-300)
    return chance.reshape(-1, len(sizes)), log_prior.ravel(), float(spacing)
