"""The `calibrated` rule for a whole table.

Five views score each task: its votes counted; voters judged on controls alone; and EM with one
accuracy a voter, with a confusion matrix, and with two kinds of task a class. No task is counted
in its own voters' rates. A Bayesian softmax regression on the controls then learns how far to
believe the views, and which to lean to.

`benchmarks.fusion.held_out` measures how much the choice of `Settings` owes to the sets at hand.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from fusion._arrays import Floats, Ints, rank_within
from fusion._latent import Estimate, LatentModel
from fusion._logistic import Fit, fit_shares, fit_softmax, intercepts
from fusion.votes import Votes

# More rounds cost time, and let EM drift from what the controls say.
_ROUNDS_ACCURACY, _ROUNDS_MATRIX, _ROUNDS_KINDS = 4, 8, 6
_FOLDS = 4
# The result is averaged over these correlations between votes, weighted by how well each explains
# the controls and by a normal prior that spans what real crowds show.
_CORRELATIONS = (0.0, 0.1, 0.3, 0.6)
_USUAL_CORRELATION, _CORRELATION_DEVIATION = 0.3, 0.25
# Two kinds already explain part of the correlation, so that view gets half the discount.
_DISCOUNT_POWERS = np.array([1, 1, 1, 1, 0.5])
# The prior of the regression: the views' weights, and how far their total and an intercept stray.
_USUAL_WEIGHTS = np.array([0.1, 0.2, 0.1, 0.3, 0.3])
_TOTAL_DEVIATION, _INTERCEPT_DEVIATION = 0.2, 0.4
# The views' shares of the classes count as this many controls.
_SHARE_STRENGTH = 10
# More tasks than this add time and no precision to a handful of coefficients.
_SAMPLE = 20_000
_TASKS_AT_ONCE = 20_000
_NEGLIGIBLE_WEIGHT = 0.02


@dataclass(frozen=True)
class Settings:
    """The choices that real votes decided.

    lean: the prior deviation of each view's weight from the usual, with two classes.
    knees: real errors thin out more slowly than a softmax's tail, so a view's lead grows only
        logarithmically beyond a knee. The result is averaged over these.
    caution: the share of the coefficients' variance that is allowed for in a prediction.
    lapse: some tasks fool everybody, and some reference labels are wrong. No result is surer.
    shift: few controls, or other voters, can suggest that the classes' shares differ from the
        controls' where they do not. A difference of this size, in Jeffreys' divergence, is
        believed by half. From 50% to 15% is 0.6.
    """

    lean: float = 0.6
    knees: tuple[float, ...] = (3.0, 12.0)
    caution: float = 0.5
    lapse: float = 0.003
    shift: float = 0.6


DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True)
class Views:
    """`scores` has the shape (views, classes, tasks). `shares` are the classes' by EM."""

    scores: Floats
    votes: Ints
    shares: Floats

    def of(self, tasks: Ints | slice) -> "Views":
        return Views(self.scores[..., tasks], self.votes[tasks], self.shares)

    def features(self, correlation: float, knee: float) -> Floats:
        discount = (1 + correlation * np.maximum(self.votes - 1, 0)) ** _DISCOUNT_POWERS[:, None]
        behind = (self.scores - self.scores.max(1, keepdims=True)) / (knee * discount[:, None])
        # Scaled so that a lead of 2, a typical single vote, is left as it is.
        scores = np.arcsinh(behind) * (2 / np.arcsinh(2 / knee))
        return np.concatenate([scores, intercepts(len(self.shares), len(self.votes))])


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

    def evidence(self, views: Views, shares: Floats, caution: float) -> tuple[Floats, Floats]:
        """Log-likelihoods, and the factor by which doubt in the fit shrinks each task's odds."""
        features, tasks = views.features(self.correlation, self.knee), np.arange(len(views.votes))
        evidence = np.tensordot(self.fit.coefficients, features, 1)
        second, first = np.argsort(evidence + np.log(shares), axis=0)[-2:]
        lead = features[:, first, tasks] - features[:, second, tasks]
        variance = (self.fit.covariance @ lead * lead).sum(0)
        return evidence, (1 + caution * np.pi * variance / 8) ** -0.5


def views_of(votes: Votes, known: Ints) -> Views:
    """`known` is a control's class, or −1."""
    model, counts, classes = LatentModel(votes), votes.per_task, votes.class_count
    scores = np.empty((len(_DISCOUNT_POWERS), classes, len(counts)))
    scores[0] = votes.per_class.T * np.log(classes + 1)
    scores[1] = model.left_out(model.from_controls(known)).T
    for view, found in enumerate(_by_em(model, known, counts), 2):
        scores[view] = model.left_out(found).T
    shares = found.shares
    del found
    # In EM a control's label sways the tasks that share its voters, and they vouch for it in
    # return. So a control is scored by fits that never knew its label.
    controls = np.flatnonzero(known >= 0)
    folds = rank_within(known[controls]) % _FOLDS
    for fold in np.unique(folds):
        hidden, rest = controls[folds == fold], known.copy()
        rest[hidden] = -1
        for view, found in enumerate(_by_em(model, rest, counts), 2):
            scores[view][:, hidden] = model.left_out(found, hidden).T
    return Views(scores, counts, shares)


def combine(views: Views, known: Ints, settings: Settings = DEFAULT_SETTINGS) -> Floats:
    """Each task's probabilities, shaped (tasks, classes)."""
    controls = _sample(np.flatnonzero((known >= 0) & (views.votes > 0)))
    others = views.of(_sample(np.flatnonzero((known < 0) & (views.votes > 0))))
    classes = len(views.shares)
    sizes = np.bincount(known[controls], minlength=classes) + _SHARE_STRENGTH * views.shares
    shares = (sizes / sizes.sum())[:, None]
    models = list(_fit_models(views.of(controls), known[controls], shares, settings))
    weights = softmax([model.log_weight for model in models])
    weights[weights < _NEGLIGIBLE_WEIGHT] = 0

    doubted = settings.shift + 2 * (classes - 1) / sizes.sum()
    result = np.zeros((classes, len(known)))
    for model, weight in zip(models, weights / weights.sum(), strict=True):
        if not weight:
            continue
        prior = _prior(*model.evidence(others, shares, settings.caution), shares, doubted)
        for first in range(0, len(known), _TASKS_AT_ONCE):
            rows = slice(first, first + _TASKS_AT_ONCE)
            evidence, shrink = model.evidence(views.of(rows), shares, settings.caution)
            result[:, rows] += weight * softmax((evidence + np.log(prior)) * shrink, axis=0)
    spread = settings.lapse / (classes - 1)
    return spread + (1 - classes * spread) * result.T


def _by_em(model: LatentModel, known: Ints, votes: Ints) -> Iterator[Estimate]:
    """Each fit starts from those before it."""
    damping = np.sqrt(np.maximum(votes, 1))[:, None]
    start = model.scores(model.from_controls(known))[..., 0] / damping
    yield model.from_all(known, start, _ROUNDS_ACCURACY, by_class=False)
    yield (found := model.from_all(known, start, _ROUNDS_MATRIX))
    start = (start + model.scores(found)[..., 0] / damping) / 2 + np.log(found.shares)
    yield model.from_all(known, start, _ROUNDS_KINDS, kinds=2)


def _fit_models(views: Views, truth: Ints, shares: Floats, settings: Settings) -> Iterator[_Model]:
    size, classes = len(views.scores), len(shares)
    mean = np.append(_USUAL_WEIGHTS, np.zeros(classes))
    covariance = block_diag(
        (_TOTAL_DEVIATION / size) ** 2
        + settings.lean**2 / (classes - 1) * (np.eye(size) - 1 / size),
        _INTERCEPT_DEVIATION**2 * np.eye(classes),
    )
    precision = np.linalg.inv(covariance).astype(np.float64)
    for correlation in _CORRELATIONS:
        for knee in settings.knees:
            features = views.features(correlation, knee)
            fit = fit_softmax(
                features, truth, mean=mean, precision=precision, offset=np.log(shares)
            )
            yield _Model(correlation, knee, fit)


def _prior(evidence: Floats, shrink: Floats, shares: Floats, doubted: float) -> Floats:
    """The classes' shares among these tasks, by EM from their `shares` among the controls."""
    found = fit_shares(evidence, shares, shrink)
    shift = ((found - shares) * np.log(found / shares)).sum()
    return np.asarray(shares + (found - shares) * shift**4 / (shift**4 + doubted**4))


def _sample(tasks: Ints) -> Ints:
    if len(tasks) <= _SAMPLE:
        return tasks
    return np.random.default_rng(0).choice(tasks, _SAMPLE, replace=False)
