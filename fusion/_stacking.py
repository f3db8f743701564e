"""The `calibrated` rule for a whole table.

Four views score each task, always leaving the task out of its own voters' rates: voters judged on
controls alone, and EM with one, two and three kinds of task a class. A Bayesian logistic
regression on the controls then learns how far to believe their mean, and which view to lean to.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from fusion._arrays import Floats, Ints
from fusion._latent import LatentModel
from fusion._logistic import Fit, fit_logistic
from fusion.votes import Votes

# The result is averaged over these correlations between votes, weighted by how well each explains
# the controls and by a normal prior that spans what real crowds show.
_CORRELATIONS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.45, 0.7, 1.0)
_USUAL_CORRELATION, _CORRELATION_DEVIATION = 0.3, 0.25
# Several kinds already explain part of the correlation, so those views get half the discount.
_DISCOUNT_POWERS = np.array([1, 1, 0.5, 0.5])
# Real errors thin out more slowly than a logistic tail. Scores grow only logarithmically beyond
# a knee, which is averaged over too.
_KNEES = (1.0, 2.0, 4.0)
# The prior of the regression: the views' mean, each view's lead over it, and the intercept.
_MEAN = np.array([1.0, 0, 0, 0, 0, 0])
_DEVIATION = np.array([0.3, 0.8, 0.8, 0.8, 0.8, 0.5])
# Some tasks fool everybody, and some reference labels are wrong. No result is surer than this.
_LAPSE = 0.005
# Controls may be richer in positives than other tasks, so their share counts as only this many.
_SHARE_STRENGTH = 10
_SHARE_ROUNDS = 15
# More tasks than this add time and no precision to a handful of coefficients.
_SAMPLE = 20_000
_TASKS_AT_ONCE = 100_000
_NEGLIGIBLE_WEIGHT = 1e-3


@dataclass(frozen=True)
class _Model:
    correlation: float
    knee: float
    fit: Fit

    @property
    def log_weight(self) -> float:
        """Laplace's approximation to the marginal likelihood, times the prior."""
        unusual = (self.correlation - _USUAL_CORRELATION) / _CORRELATION_DEVIATION
        volume = np.linalg.slogdet(self.fit.covariance).logabsdet
        return float(self.fit.log_posterior + volume / 2 - unusual**2 / 2)

    def evidence(self, views: Floats, votes: Ints) -> tuple[Floats, Floats]:
        """Log-likelihood ratios, and the factor by which doubt in the fit shrinks log-odds."""
        features = _features(views, votes, self.correlation, self.knee)
        variance = np.einsum("ij,ij->i", features @ self.fit.covariance, features)
        return features @ self.fit.coefficients, (1 + np.pi * variance / 8) ** -0.5


def calibrated_probabilities(votes: Votes, known: Floats) -> Floats:
    """P(positive) for each task. `known` is a control's label, or NaN."""
    counts = votes.per_task
    views, share = _views(votes, known, counts)
    controls = _sample(np.flatnonzero(~np.isnan(known) & (counts > 0)))
    others = _sample(np.flatnonzero(np.isnan(known) & (counts > 0)))
    share = float((known[controls].sum() + share) / (len(controls) + 1))
    models = list(_fit_models(views[controls], counts[controls], known[controls], share))
    weights = softmax([model.log_weight for model in models])
    weights[weights < _NEGLIGIBLE_WEIGHT] = 0

    result = np.zeros(len(counts))
    for model, weight in zip(models, weights / weights.sum(), strict=True):
        if not weight:
            continue
        odds = _prior_odds(*model.evidence(views[others], counts[others]), share)
        for first in range(0, len(counts), _TASKS_AT_ONCE):
            rows = slice(first, first + _TASKS_AT_ONCE)
            evidence, shrink = model.evidence(views[rows], counts[rows])
            result[rows] += weight * expit((evidence + odds) * shrink)
    return _LAPSE + (1 - 2 * _LAPSE) * result


def _views(votes: Votes, known: Floats, counts: Ints) -> tuple[Floats, float]:
    """Shape (tasks, 4), and EM's share of positives. Each view starts from those before it."""
    model, damping = LatentModel(votes, known), np.sqrt(np.maximum(counts, 1))
    views = np.empty((len(counts), 4))
    views[:, 0] = model.from_controls()
    views[:, 1], share = model.from_all(views[:, 0] / damping, kinds=1)
    start = views[:, :2].mean(1) / damping + logit(share)
    for kinds in (2, 3):
        views[:, kinds], _ = model.from_all(start, kinds)
    return views, share


def _features(views: Floats, votes: Ints, correlation: float, knee: float) -> Floats:
    discount = (1 + correlation * np.maximum(votes - 1, 0))[:, None] ** _DISCOUNT_POWERS
    # Scaled so that a score of 2, a typical single vote, is left as it is.
    scores = np.arcsinh(views / discount / knee) * (2 / np.arcsinh(2 / knee))
    mean = scores.mean(1, keepdims=True)
    return np.column_stack([mean, scores - mean, votes > 0])


def _fit_models(views: Floats, votes: Ints, truth: Floats, share: float) -> Iterator[_Model]:
    for correlation in _CORRELATIONS:
        for knee in _KNEES:
            features = _features(views, votes, correlation, knee)
            fit = fit_logistic(
                features, truth == 1, mean=_MEAN, deviation=_DEVIATION, offset=logit(share)
            )
            yield _Model(correlation, knee, fit)


def _prior_odds(evidence: Floats, shrink: Floats, share: float) -> float:
    """The log-odds of a positive among these tasks, by EM from the controls' share."""
    odds = logit(share)
    for _ in range(_SHARE_ROUNDS):
        positives = expit((evidence + odds) * shrink).sum()
        odds = logit((positives + _SHARE_STRENGTH * share) / (len(evidence) + _SHARE_STRENGTH))
    return float(odds)


def _sample(tasks: Ints) -> Ints:
    if len(tasks) <= _SAMPLE:
        return tasks
    return np.random.default_rng(0).choice(tasks, _SAMPLE, replace=False)
