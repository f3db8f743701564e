"""How many tasks of a batch are positive, given each task's evidence.

Counting the tasks that look positive finds some in every large batch. Instead, with r the
likelihood ratio of a task, the rate π has the likelihood ∏ (1 − π + π·r), which discounts as many
suspects as reading errors alone would produce. The sum is repeated for several ways in which the
evidence might be miscalibrated, and the posteriors are averaged.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from fusion._arrays import Floats, binary, require_columns, sum_by
from fusion.stopping import DEFAULT_POLICY, Policy

__all__ = ["VERDICTS", "Estimate", "Verdict", "estimate", "is_precise"]

Verdict = Literal["suspected", "none_seen", "inconclusive", "too_few"]
VERDICTS: tuple[Verdict, ...] = ("suspected", "none_seen", "inconclusive", "too_few")

# Before reading, half of all batches hold no positive. The rest have a rate that is about
# log-uniform down to one task in the batch, and flat below that.
_CHANCE_CLEAN = 0.5
# P(any positive) from which a batch is suspected, and up to which none is seen.
# About 1% and 3% of simulated clean batches of 2,000 lie above them.
_SUSPECTED = 0.8
_NONE_SEEN = 0.65
# "None seen" must also rule something out: its upper bound is below this rate, or within this
# many tasks (four times the 3 that perfect reading leaves).
_USEFUL_BOUND = 0.005
_USEFUL_BOUND_TASKS = 12
_FLOOR_STRENGTH = 10

# True evidence is taken to be scale · evidence + shift. The deviations of shift and log(scale)
# are a judgement; `benchmarks.fusion_slides` measures the coverage that they give.
_DOUBT_CALIBRATED = (0.25, 0.08)
_DOUBT_UNCALIBRATED = (0.5, 0.2)
# Seven points that match a two-dimensional standard normal up to its fifth moments.
_ANGLES = np.arange(6) * np.pi / 3
_SHIFTS = np.append(2 * np.cos(_ANGLES), 0)
_LOG_SCALES = np.append(2 * np.sin(_ANGLES), 0)
_SCENARIO_WEIGHTS = np.append(np.full(6, 1 / 12), 1 / 2)

_MAX_EVIDENCE = 14.0
_BIN_WIDTH = 0.25
_GRID = 64
# Rates whose log-likelihood is this far below the best are left off the grid.
_NEGLIGIBLE = 12.0


@dataclass(frozen=True)
class Estimate:
    """All rates are fractions, and intervals are 95%.

    tasks, read: the size of the batch, and how many of its tasks have evidence or a known label.
    count, count_low, count_high: the positives actually in the batch, unread tasks included.
    prevalence, low, high: the same three, divided by `tasks`.
    rate_low, rate_high: the rate in whatever the batch was sampled from. It adds sampling error,
        and with every label known it is the Clopper–Pearson interval.
    upper_bound: the one-sided 95% bound on that rate.
    p_any: the probability that the batch holds a positive, from even odds beforehand.
    prior: the floored prior for the batch's tasks.
    """

    verdict: Verdict
    tasks: int
    read: int
    count: int
    count_low: int
    count_high: int
    prevalence: float
    low: float
    high: float
    rate_low: float
    rate_high: float
    upper_bound: float
    p_any: float
    prior: float


def estimate(
    evidence: ArrayLike,
    known: ArrayLike | None = None,
    *,
    calibrated: bool = False,
    min_count: int = 1000,
    policy: Policy = DEFAULT_POLICY,
) -> Estimate:
    """Estimate a batch from one log-likelihood ratio per task; NaN or 0 means unread.

    `known` is 1 or 0 where a task's label is certain, and NaN (or None) elsewhere. Intervals are
    wider unless the evidence is `calibrated`. With fewer than `min_count` tasks read, the verdict
    is "too_few" unless it is "suspected". Which tasks are unread must not depend on their labels.
    """
    found = np.asarray(evidence, dtype=np.float64)
    labels = np.full(found.shape, np.nan) if known is None else np.asarray(known, dtype=np.float64)
    require_columns(evidence=found, known=labels)
    certain = binary(labels[~np.isnan(labels)], "known")
    found = found[np.isnan(labels) & ~np.isnan(found) & (found != 0)]
    tasks, read = len(labels), len(found) + len(certain)
    if not read:
        return _unread(tasks, policy)

    batch = _summarise(found, int(certain.sum()), len(certain), tasks, calibrated)
    posterior = _Posterior(batch)
    count_low, count, count_high = posterior.count_quantiles([0.025, 0.5, 0.975])
    upper_bound, rate_high = posterior.upper_rates([0.95, 0.975])
    verdict = _verdict(posterior.p_any, upper_bound, read, min_count)
    if verdict == "none_seen":
        count = 0
    # The prior acts as if a few more tasks had been read at the floor, so it cannot run away.
    expected = count / tasks * read + _FLOOR_STRENGTH * policy.prior_floor
    return Estimate(
        verdict=verdict,
        tasks=tasks,
        read=read,
        count=count,
        count_low=count_low,
        count_high=count_high,
        prevalence=count / tasks,
        low=count_low / tasks,
        high=count_high / tasks,
        rate_low=min(posterior.lower_rate(0.025), count_low / tasks),
        rate_high=max(rate_high, count_high / tasks),
        upper_bound=upper_bound,
        p_any=posterior.p_any,
        prior=float(policy.floored(expected / (read + _FLOOR_STRENGTH))),
    )


def is_precise(estimate: Estimate, *, within: float = 0.25, min_count: int = 1000) -> bool:
    """Whether reading can stop: the batch's count is known to `within` a share of itself.

    Never true of a batch that is not suspected, since its one positive may be still unread.
    """
    return (
        estimate.verdict == "suspected"
        and estimate.read >= min_count
        and estimate.count_low >= (1 - within) * estimate.count
        and estimate.count_high <= (1 + within) * estimate.count
    )


def _unread(tasks: int, policy: Policy) -> Estimate:
    return Estimate(
        verdict="too_few",
        tasks=tasks,
        read=0,
        count=0,
        count_low=0,
        count_high=tasks,
        prevalence=0.0,
        low=0.0,
        high=1.0,
        rate_low=0.0,
        rate_high=1.0,
        upper_bound=1.0,
        p_any=1 - _CHANCE_CLEAN,
        prior=policy.prior_floor,
    )


def _verdict(p_any: float, upper_bound: float, read: int, min_count: int) -> Verdict:
    if p_any >= _SUSPECTED:
        return "suspected"
    if read < min_count:
        return "too_few"
    if p_any <= _NONE_SEEN and upper_bound <= max(_USEFUL_BOUND, _USEFUL_BOUND_TASKS / read):
        return "none_seen"
    return "inconclusive"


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


def _summarise(found: Floats, positives: int, known: int, tasks: int, calibrated: bool) -> _Batch:
    found = np.clip(found, -_MAX_EVIDENCE, _MAX_EVIDENCE)
    bins = ((found + _MAX_EVIDENCE) / _BIN_WIDTH).astype(np.intp)
    sizes = np.bincount(bins).astype(np.float64)
    centres = sum_by(bins, found, len(sizes))[sizes > 0] / sizes[sizes > 0]
    shift, log_scale = _DOUBT_CALIBRATED if calibrated else _DOUBT_UNCALIBRATED
    doubted = np.outer(np.exp(log_scale * _LOG_SCALES), centres) + shift * _SHIFTS[:, None]
    return _Batch(np.exp(doubted)[:, None], sizes[sizes > 0], positives, known - positives, tasks)


class _Posterior:
    """The rate on a grid for each scenario. Arrays are (scenarios, grid)."""

    def __init__(self, batch: _Batch) -> None:
        self._batch = batch
        self._edges = _grid(batch)
        angles = (self._edges[:, 1:] + self._edges[:, :-1]) / 2
        self._rates = rates = np.sin(angles) ** 2
        log_likelihood = batch.log_likelihood(rates)
        at_zero = -np.inf if batch.positives else 0.0
        peak = np.maximum(log_likelihood.max(1, keepdims=True), at_zero)
        self._likelihood = np.exp(log_likelihood - peak) * np.diff(np.sin(self._edges) ** 2)

        density = 1 / ((rates + 1 / batch.tasks) * np.log1p(batch.tasks))
        mass = (1 - _CHANCE_CLEAN) * density * self._likelihood
        clean = _CHANCE_CLEAN * np.exp(at_zero - peak)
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
