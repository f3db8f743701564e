"""How many tasks of a batch are positive, given each task's evidence.

Counting the tasks that look positive finds some in every large batch. Instead, with r the
likelihood ratio of a task, the rate π has the likelihood ∏ (1 − π + π·r), which discounts as many
suspects as reading errors alone would produce. The sum is repeated for several ways in which the
evidence might be miscalibrated, and the posteriors are averaged.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from fusion._arrays import Floats, binary, require_columns
from fusion._posterior import CHANCE_CLEAN, MAX_EVIDENCE, Posterior
from fusion._unread import Unread, among_unread
from fusion.stopping import DEFAULT_POLICY, Policy

__all__ = ["VERDICTS", "Estimate", "Verdict", "estimate", "is_precise"]

Verdict = Literal["suspected", "none_seen", "inconclusive", "too_few"]
VERDICTS: tuple[Verdict, ...] = ("suspected", "none_seen", "inconclusive", "too_few")

# P(any positive) from which a batch is suspected, and up to which none is seen.
# About 1% and 3% of simulated clean batches of 2,000 lie above them.
_SUSPECTED = 0.8
_NONE_SEEN = 0.65
# "None seen" must also rule something out: its upper bound is below this rate, or within this
# many tasks (four times the 3 that perfect reading leaves).
_USEFUL_BOUND = 0.005
_USEFUL_BOUND_TASKS = 12
_FLOOR_STRENGTH = 10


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
    ranking: ArrayLike | None = None,
    picked: ArrayLike | None = None,
    calibrated: bool = False,
    min_count: int = 1000,
    policy: Policy = DEFAULT_POLICY,
) -> Estimate:
    """Estimate a batch from one log-likelihood ratio per task; NaN or 0 means unread.

    `known` is 1 or 0 where a task's label is certain, and NaN (or None) elsewhere. Intervals are
    wider unless the evidence is `calibrated`. With fewer than `min_count` tasks read, the verdict
    is "too_few" unless it is "suspected".

    The tasks read must be a fair sample, unless they were chosen by `ranking`: an untrusted
    log-likelihood ratio for each task, NaN where there is none. It serves only to extend the count
    to unread tasks. It never makes a batch suspected, and has no effect once all are read.

    `picked` marks known tasks that someone singled out by their looks. Such a positive counts as
    one, and is no sample of the unread tasks.

    >>> found = estimate(np.zeros(1000), known=[1] * 20 + [0] * 980)
    >>> found.verdict, found.count, round(found.rate_low, 3), round(found.rate_high, 3)
    ('suspected', 20, 0.012, 0.031)
    """
    found = np.asarray(evidence, dtype=np.float64)
    labels, scores = (
        np.full(found.shape, np.nan) if column is None else np.asarray(column, dtype=np.float64)
        for column in (known, ranking)
    )
    require_columns(evidence=found, known=labels, ranking=scores)
    is_known = ~np.isnan(labels)
    is_read = is_known | (~np.isnan(found) & (found != 0))
    picks = np.zeros_like(is_known) if picked is None else np.asarray(picked, bool) & (labels == 1)
    if picks.any() and not is_read.all():
        without = estimate(
            np.where(picks, np.nan, found),
            np.where(picks, np.nan, labels),
            ranking=scores,
            calibrated=calibrated,
            min_count=min_count,
            policy=policy,
        )
        figures = _with_picks(without, int(picks.sum()), int(np.nansum(labels)))
        return _conclude(figures, len(found), int(is_read.sum()), min_count, policy)
    positives = int(binary(labels[is_known], "known").sum())
    reading = _Reading(
        found[is_read & ~is_known],
        positives,
        int(is_known.sum()) - positives,
        len(found),
        calibrated,
    )
    if not reading.read:
        return _nothing_read(reading.tasks, policy)
    if is_read.all() or np.isnan(scores).all():
        figures = reading.figures()
    else:
        heard = np.where(is_known, (2 * labels - 1) * MAX_EVIDENCE, found)
        heard = np.clip(heard, -MAX_EVIDENCE, MAX_EVIDENCE)
        figures = reading.figures_with(among_unread(heard, is_read, scores))
    return _conclude(figures, reading.tasks, reading.read, min_count, policy)


def is_precise(estimate: Estimate, *, within: float = 0.25, min_count: int = 1000) -> bool:
    """Whether reading can stop: the batch's count is known to `within` a share of itself.

    Never true of a batch that is not suspected, since its one positive may be still unread.

    >>> is_precise(estimate(np.zeros(1000), known=[1] * 20 + [0] * 980))
    True
    >>> is_precise(estimate(np.zeros(1000), known=[0] * 1000))
    False
    """
    return (
        estimate.verdict == "suspected"
        and estimate.read >= min_count
        and estimate.count_low >= (1 - within) * estimate.count
        and estimate.count_high <= (1 + within) * estimate.count
    )


@dataclass(frozen=True)
class _Figures:
    counts: tuple[int, int, int]
    rates: tuple[float, float]
    upper_bound: float
    p_any: float
    suspected: bool


@dataclass(frozen=True)
class _Reading:
    found: Floats
    positives: int
    negatives: int
    tasks: int
    calibrated: bool

    @property
    def read(self) -> int:
        return len(self.found) + self.positives + self.negatives

    def figures(self) -> _Figures:
        """If the tasks read are a fair sample."""
        posterior = Posterior(
            self.found, self.positives, self.negatives, self.tasks, self.calibrated
        )
        low, count, high = posterior.count_quantiles([0.025, 0.5, 0.975])
        upper_bound, rate_high = posterior.upper_rates([0.95, 0.975])
        rates = posterior.lower_rate(0.025), rate_high
        p_any = posterior.p_any
        return _Figures((low, count, high), rates, upper_bound, p_any, p_any >= _SUSPECTED)

    def figures_with(self, unread: Unread) -> _Figures:
        """If the tasks read are the likeliest positives.

        Those include the negatives that best fool people, so they are judged against the false
        alarms of the whole batch: the unread tasks first count as negative.
        """
        seen = replace(self, negatives=self.negatives + unread.tasks).figures()
        low, middle, bound, high = map(unread.quantile, (0.025, 0.5, 0.95, 0.975))
        p_any = 1 - (1 - seen.p_any) * (CHANCE_CLEAN + (1 - CHANCE_CLEAN) * unread.at_most(0))
        if seen.suspected:
            negatives = self.negatives + unread.tasks - middle
            base = replace(self, positives=self.positives + middle, negatives=negatives).figures()
        else:
            base, low, middle = seen, 0, 0
        # The two intervals are added end to end, since a miscalibration moves both the same way.
        fewer, more = low - middle, high - middle
        # Where people found nothing, only what they read themselves may rule anything out.
        least_bound = 0.0 if seen.suspected else 1 - 0.05 ** (1 / self.read)
        upper_bound = min(max(base.upper_bound + (bound - middle) / self.tasks, least_bound), 1.0)
        return _Figures(
            (base.counts[0] + fewer, base.counts[1], base.counts[2] + more),
            (
                max(base.rates[0] + fewer / self.tasks, seen.rates[0]),
                min(max(base.rates[1] + more / self.tasks, upper_bound), 1.0),
            ),
            upper_bound,
            p_any,
            seen.suspected,
        )


def _with_picks(without: Estimate, picks: int, known: int) -> _Figures:
    """The estimate that took the picks for unread already expects the unread share of them."""
    tasks = without.tasks
    more = round(picks * without.read / tasks)
    low, count, high = (
        min(max(each + more, known), tasks)
        for each in (without.count_low, without.count, without.count_high)
    )
    least, bound, most = betaincinv(
        [known, known + 1, known + 1], np.array([1, 0, 0]) + tasks - known, [0.025, 0.95, 0.975]
    ).tolist()
    shift = more / tasks
    rates = max(without.rate_low, least), min(max(without.rate_high + shift, most), 1.0)
    upper_bound = min(max(without.upper_bound + shift, bound), 1.0)
    return _Figures((low, count, high), rates, upper_bound, 1.0, suspected=True)


def _conclude(figures: _Figures, tasks: int, read: int, min_count: int, policy: Policy) -> Estimate:
    verdict = _verdict(figures, read, min_count)
    count_low, count, count_high = figures.counts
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
        rate_low=min(figures.rates[0], count_low / tasks),
        rate_high=max(figures.rates[1], count_high / tasks),
        upper_bound=figures.upper_bound,
        p_any=figures.p_any,
        prior=float(policy.floored(expected / (read + _FLOOR_STRENGTH))),
    )


def _nothing_read(tasks: int, policy: Policy) -> Estimate:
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
        p_any=1 - CHANCE_CLEAN,
        prior=policy.prior_floor,
    )


def _verdict(figures: _Figures, read: int, min_count: int) -> Verdict:
    if figures.suspected:
        return "suspected"
    if read < min_count:
        return "too_few"
    is_useful = figures.upper_bound <= max(_USEFUL_BOUND, _USEFUL_BOUND_TASKS / read)
    return "none_seen" if figures.p_any <= _NONE_SEEN and is_useful else "inconclusive"
