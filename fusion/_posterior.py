"""The posterior of a batch's rate and count, from tasks that are a fair sample of it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from fusion._arrays import Floats, sum_by

# Before reading, half of all batches hold no positive. The rest have a rate that is about
# log-uniform down to one task in the batch, and flat below that.
CHANCE_CLEAN = 0.5

# True evidence is taken to be scale · evidence + shift. The deviations of shift and log(scale)
# are a judgement; `benchmarks.fusion.slides` measures the coverage that they give.
_DOUBT_CALIBRATED = (0.25, 0.08)
_DOUBT_UNCALIBRATED = (0.5, 0.2)
# Seven points that match a two-dimensional standard normal up to its fifth moments.
_ANGLES = np.arange(6) * np.pi / 3
_SHIFTS = np.append(2 * np.cos(_ANGLES), 0)
_LOG_SCALES = np.append(2 * np.sin(_ANGLES), 0)
_SCENARIO_WEIGHTS = np.append(np.full(6, 1 / 12), 1 / 2)

MAX_EVIDENCE = 14.0
_BIN_WIDTH = 0.25
_GRID = 64
# Rates whose log-likelihood is this far below the best are left off the grid.
_NEGLIGIBLE = 12.0


@dataclass(frozen=True)
class _Batch:
    """Tasks of like evidence share a bin, so the cost hardly grows with the batch."""

    ratios: Floats  # (scenarios, 1, bins)
    sizes: Floats  # (bins,)
    positives: int
    negatives: int
    tasks: int

    @property
    def unread(self) -> float:
        return float(self.tasks - self.positives - self.negatives - self.sizes.sum())

    def log_likelihood(self, rates: Floats) -> Floats:
        """Of rates shaped (scenarios, grid). Where none is known positive, it is 0 at rate 0."""
        uncertain = np.log(1 + rates[..., None] * (self.ratios - 1)) @ self.sizes
        certain = self.positives * np.log(rates) + self.negatives * np.log1p(-rates)
        return np.asarray(uncertain + certain)


def _summarise(
    found: Floats, positives: int, negatives: int, tasks: int, calibrated: bool
) -> _Batch:
    found = np.clip(found, -MAX_EVIDENCE, MAX_EVIDENCE)
    bins = ((found + MAX_EVIDENCE) / _BIN_WIDTH).astype(np.intp)
    sizes = np.bincount(bins).astype(np.float64)
    centres = sum_by(bins, found, len(sizes))[sizes > 0] / sizes[sizes > 0]
    shift, log_scale = _DOUBT_CALIBRATED if calibrated else _DOUBT_UNCALIBRATED
    doubted = np.outer(np.exp(log_scale * _LOG_SCALES), centres) + shift * _SHIFTS[:, None]
    return _Batch(np.exp(doubted)[:, None], sizes[sizes > 0], positives, negatives, tasks)


class Posterior:
    """The rate on a grid for each scenario. Arrays are (scenarios, grid)."""

    def __init__(
        self, found: Floats, positives: int, negatives: int, tasks: int, calibrated: bool
    ) -> None:
        """Of `tasks`, some have the evidence `found`, some a known label, and the rest nothing."""
        self._batch = batch = _summarise(found, positives, negatives, tasks, calibrated)
        self._edges = _grid(batch)
        angles = (self._edges[:, 1:] + self._edges[:, :-1]) / 2
        self._rates = rates = np.sin(angles) ** 2
        log_likelihood = batch.log_likelihood(rates)
        at_zero = -np.inf if batch.positives else 0.0
        peak = np.maximum(log_likelihood.max(1, keepdims=True), at_zero)
        self._likelihood = np.exp(log_likelihood - peak) * np.diff(np.sin(self._edges) ** 2)

        density = 1 / ((rates + 1 / batch.tasks) * np.log1p(batch.tasks))
        mass = (1 - CHANCE_CLEAN) * density * self._likelihood
        clean = CHANCE_CLEAN * np.exp(at_zero - peak)
        share = _SCENARIO_WEIGHTS[:, None] / (mass.sum(1, keepdims=True) + clean)
        self._mass, self._clean = mass * share, float((clean * share).sum())
        # At a given rate, P(no positive) = (1 − rate)^tasks / likelihood.
        none = np.exp(np.minimum(batch.tasks * np.log1p(-rates) - log_likelihood, 0))
        self._none = np.zeros_like(none) if batch.positives else none
        self.p_any = min(float((self._mass * (1 - self._none)).sum()), 1.0)

    def count_quantiles(self, levels: list[float]) -> list[int]:
        """At a given rate the count is a sum of independent coins: exact at 0, normal above."""
        batch, rates = self._batch, self._rates
        odds = (rates / (1 - rates))[..., None] * batch.ratios
        p = odds / (1 + odds)
        mean = (batch.positives + p @ batch.sizes + batch.unread * rates).ravel()
        variance = (p * (1 - p)) @ batch.sizes + batch.unread * rates * (1 - rates)
        deviation = np.sqrt(variance.ravel() + 1e-9)
        none, mass = self._none.ravel(), self._mass.ravel()
        at_zero = ndtr((0.5 - mean) / deviation)
        low = np.full(len(levels), batch.positives)
        high = np.full(len(levels), batch.tasks - batch.negatives)
        while (low < high).any():
            middle = (low + high) // 2
            normal = ndtr((middle[:, None] + 0.5 - mean) / deviation)
            given_any = (normal - at_zero) / np.maximum(1 - at_zero, 1e-12)
            reached = self._clean + (none + (1 - none) * given_any) @ mass >= levels
            high = np.where(reached, middle, high)
            low = np.where(reached, low, np.minimum(middle + 1, high))
        return [int(count) for count in low]

    def upper_rates(self, levels: list[float]) -> list[float]:
        """Under the prior 1 / (1 − rate), which gives the Clopper–Pearson upper limit."""
        if self._batch.positives and not (self._batch.negatives or len(self._batch.sizes)):
            return [1.0] * len(levels)
        return self._quantiles(self._likelihood / (1 - self._rates), levels)

    def lower_rate(self, level: float) -> float:
        """Under the prior 1 / rate, which gives the lower one; 0 if there may be none."""
        if 1 - self.p_any >= level:
            return 0.0
        return self._quantiles(self._likelihood / self._rates, [level])[0]

    def _quantiles(self, mass: Floats, levels: list[float]) -> list[float]:
        cumulative = np.cumsum(np.column_stack([np.zeros(len(mass)), mass]), axis=1)
        angles = np.unique(self._edges)
        mixed = _SCENARIO_WEIGHTS @ [
            np.interp(angles, edges, curve / curve[-1])
            for edges, curve in zip(self._edges, cumulative, strict=True)
        ]
        return [float(np.sin(angle) ** 2) for angle in np.interp(levels, mixed, angles)]


def _grid(batch: _Batch) -> Floats:
    """Cell edges in arcsin √rate, where the likelihood is about equally wide at every rate.

    The likelihood has one peak, so two coarse passes can close in on it.
    """
    low, high = np.zeros(len(_SCENARIO_WEIGHTS)), np.full(len(_SCENARIO_WEIGHTS), np.pi / 2)
    cells = _GRID // 2
    for _ in range(2):
        width = (high - low) / cells
        angles = low[:, None] + width[:, None] * (np.arange(cells) + 0.5)
        log_likelihood = batch.log_likelihood(np.sin(angles) ** 2)
        matters = log_likelihood > log_likelihood.max(1, keepdims=True) - _NEGLIGIBLE
        first, last = matters.argmax(1), cells - 1 - matters[:, ::-1].argmax(1)
        low, high = (
            np.maximum(low + width * (first - 0.5), low),
            np.minimum(low + width * (last + 1.5), high),
        )
    return np.linspace(low, high, _GRID + 1, axis=1)
