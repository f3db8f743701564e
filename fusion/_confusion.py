"""A voter's confusion matrix, shrunk toward the crowd's, for any number of classes.

Matrices here are indexed [answer, class], so each column sums to 1. A crowd's prior is a matrix
of pseudo-counts.
"""

import numpy as np
from scipy.special import betaincinv, gammaln

from fusion._arrays import Floats, Ints

# Strengths tried for the prior. The top is finite so that a voter's own record always tells.
_STRENGTHS = np.geomspace(1.5, 200, 24)
# More counts than this add time and no precision to the prior of one class.
_ENOUGH_COUNTS = 4000
# How many answers the crowd's accuracy is worth toward a voter's.
_ACCURACY_STRENGTH = 4.0


def vague_prior(classes: int) -> Floats:
    """Of the crowd behind an unknown table, only that it knows half the answers and guesses."""
    return 4 * (np.eye(classes) + 1 / classes) / 2


def fit_prior(counts: Floats, start: Floats) -> Floats:
    """Empirical Bayes on counts shaped (voters, answers, classes). `start` is one more voter."""
    return np.column_stack(
        [fit_dirichlet(counts[:, :, label], start[:, label]) for label in range(len(start))]
    )


def fit_dirichlet(counts: Floats, start: Floats) -> Floats:
    """Pseudo-counts for rows of `counts`, averaged over the posterior of their strength."""
    counts = counts[counts.sum(1) > 0]
    if not len(counts):
        return start
    counts = counts[:: 1 + counts.size // _ENOUGH_COUNTS]
    totals, strengths = counts.sum(1), _STRENGTHS[:, None]
    # However much one voter answers, they are only one draw from the crowd.
    means = (strengths + 1) / (strengths + totals) @ counts + start
    means /= means.sum(1, keepdims=True)
    pseudo = (strengths * means)[:, None]
    score = (gammaln(pseudo + counts) - gammaln(pseudo)).sum((1, 2))
    score -= (gammaln(strengths + totals) - gammaln(strengths)).sum(1)
    score -= 0.5 * np.log(_STRENGTHS / start.sum()) ** 2
    weights = np.exp(score - score.max())
    weights /= weights.sum()
    return np.asarray(weights @ means * np.exp(weights @ np.log(_STRENGTHS)))


def right_and_answered(counts: Floats) -> tuple[Floats, Floats]:
    return np.einsum("...cc->...", counts), counts.sum((-2, -1))


def mean_accuracy(right: Floats, answered: Floats, classes: int) -> float:
    """The accuracy of a typical voter, in which the busiest count for little more than others."""
    weights = (_ACCURACY_STRENGTH + 1) / (_ACCURACY_STRENGTH + answered)
    vague = vague_prior(classes)[:, 0]
    return float((weights @ right + vague[0]) / (weights @ answered + vague.sum()))


def accuracy(right: Floats, answered: Floats, usual: float) -> Floats:
    return (right + _ACCURACY_STRENGTH * usual) / (answered + _ACCURACY_STRENGTH)


def evenly_wrong(answer: Ints, accuracy: Floats, classes: int) -> Floats:
    """P(`answer` | each class) for voters so accurate, whose errors favour no class."""
    is_right, right = answer[..., None] == np.arange(classes), accuracy[..., None]
    return np.where(is_right, right, (1 - right) / (classes - 1))


def tilted(prior: Floats, answer: Ints, accuracy: Floats, usual: float) -> tuple[Floats, Floats]:
    """The pseudo-counts of `answer` in each class for voters so accurate, and of all answers.

    Someone who is good at some classes is probably good at the rest. So the crowd's odds of a
    right answer are multiplied by the voter's advantage over the `usual` accuracy. That explains
    much of what sets voters apart, and so the prior is also made about twice as strong.
    """
    rates = prior / prior.sum(0)
    advantage = (accuracy / (1 - accuracy) * (1 - usual) / usual)[..., None]
    is_right = answer[..., None] == np.arange(len(prior))
    strength = 2 * prior.sum(0) + _ACCURACY_STRENGTH
    scale = strength / (1 + np.diag(rates) * (advantage - 1))
    return rates[answer] * np.where(is_right, advantage, 1) * scale, strength


def with_interval(right: Floats, wrong: Floats) -> Floats:
    """The mean and 95% interval of beta distributions, along a new last axis."""
    low, high = betaincinv(right, wrong, 0.025), betaincinv(right, wrong, 0.975)
    return np.stack([right / (right + wrong), low, high], axis=-1)
