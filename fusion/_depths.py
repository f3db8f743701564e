"""How deep in a ranking the positives lie: a family of curves, and how likely each one is.

A positive's *depth* is the share of negatives that outrank it. A curve gives P(depth ≤ d) as
(1 − h)·W(d) + h·d, where W is a Weibull distribution and h is the share of positives that the
ranking cannot tell from negatives. With h = 1 the ranking is useless.
"""

import numpy as np
from scipy.special import softmax

from fusion._arrays import Floats

# The depth that holds nine in ten of the positives which the ranking can see.
_REACHES = np.geomspace(0.001, 0.4, 13)
_SHAPES = np.array([0.55, 1.0])
_HIDDEN = np.array([0.005, 0.04, 0.15, 0.5])
# A judgement, since no sample of a few hundred positives measures these. The last is for h = 1.
_HIDDEN_CHANCES = np.array([0.6, 0.33, 0.055, 0.01])
_USELESS_CHANCE = 0.005
# log(reach) has Student's t distribution about the typical one, so that evidence can overrule it.
_SPREAD, _DEGREES = 0.55, 4

_reach, _shape, _hidden = (
    np.append(axis.ravel(), 1.0)[:, None]
    for axis in np.meshgrid(_REACHES, _SHAPES, _HIDDEN, indexing="ij")
)


def within(depths: Floats) -> Floats:
    """P(a positive's depth ≤ each of `depths`), shaped (curves, depths)."""
    seen = -np.expm1(-np.log(10) * (np.append(depths, 1.0) / _reach) ** _shape)
    return np.asarray((1 - _hidden) * seen[:, :-1] / seen[:, -1:] + _hidden * depths)


def log_density(depths: Floats) -> Floats:
    """Of all `depths` together, for each curve. Each is blurred, since ranks are coarse."""
    low, high = depths / 1.5, np.minimum(depths * 1.5 + 0.002, 1.0)
    return np.asarray(np.log(within(high) - within(low)).sum(axis=1))


def log_prior(typical_reach: float) -> Floats:
    distance = np.log(_REACHES / typical_reach) / _SPREAD
    reaches = softmax(-(_DEGREES + 1) / 2 * np.log1p(distance**2 / _DEGREES))
    shapes = np.full(len(_SHAPES), 1 / len(_SHAPES))
    chances = np.einsum("r,s,h->rsh", reaches, shapes, _HIDDEN_CHANCES)
    return np.asarray(np.log(np.append(chances.ravel(), _USELESS_CHANCE)))
