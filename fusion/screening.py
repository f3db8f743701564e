"""Counting a batch's positives when a machine ranks every task and a person checks a few.

A machine's probabilities are often wrong on a new source of tasks, while its ranking holds. So
only ranks are used here. The checks made give the chance that a positive was among them, and the
count is about the positives found divided by that chance.

>>> known = np.full(1800, np.nan)
>>> known[:72] = 0  # The 72 highest were checked, and none was positive.
>>> found = screen(-np.arange(1800.0), known)
>>> found.is_enough, round(found.shown, 1), round(found.upper_bound, 3)
(True, 0.9, 0.002)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from scipy.special import betainc, gammainc, softmax

from fusion import _depths
from fusion._arrays import Bools, Floats, binary, require_columns

__all__ = ["TYPICAL_REACH", "Record", "Screening", "in_turn", "sample", "screen"]

TYPICAL_REACH = 0.02
"""The share of negatives that outrank the deepest of nine positives in ten.

It is the rounded geometric mean over the four sources of `benchmarks.machine.screening`.
"""

# A positive found by other means is "far down" if this share of the negatives outranks it.
_FAR = 0.15
# How often a positive that the ranking did not show is found anyway, where some were.
_PICKED_SHARE = 0.5
# Earlier batches count as this many positives at most, since batches differ.
_MOST_HISTORY = 60

# Checking can stop after three pages of 24, or a tenth of a small batch, if by then a positive
# would have been shown with this chance, or the count is known to within this share.
_LEAST_CHECKED, _LEAST_SHARE = 72, 0.1
_ENOUGH_SHOWN, _GOOD_COUNT = 0.85, 0.25
# After five pages less will do: a count that is as good four times in five, or on a very large
# batch, checks that are worth this many tasks.
_LONG_CHECK, _AMPLE = 120, 2000
# After two pages in order, a sample is quicker if more than this many positives remain.
_IN_ORDER, _TOO_MANY = 48, 24

_COUNTS, _BANDS = 110, 44
_DEPTHS = np.append(0, np.geomspace(1e-4, 1, 36))
_LOOK_ALIKES = 0.03  # However high a task ranks, it is negative this often.


@dataclass(frozen=True)
class Record:
    """What one batch showed of the ranking. A depth is the share of negatives ranked higher.

    depth: how far the checks went in order.
    found: the depth of each positive down to there.
    far: the depth of each positive that was found by other means, far down the ranking.
    """

    depth: float
    found: Sequence[float] = ()
    far: Sequence[float] = ()


@dataclass(frozen=True)
class Screening:
    """All rates are fractions, and intervals are 95%.

    tasks, checked: the size of the batch, and how many tasks were checked in turn.
    sampled: how many of those were a sample from further down, and not the highest ranked.
    positives: the tasks known to be positive, however they were found.
    shown: the chance that a given positive was among those checked in turn.
    count, count_low, count_high: the positives in the batch.
    rate_low, rate_high, upper_bound: the interval and the one-sided bound of the rate in whatever
        the batch was sampled from.
    is_enough: whether further checks are unlikely to change these.
    is_doubted: whether the ranking has done much worse than rankings usually do.
    """

    tasks: int
    checked: int
    sampled: int
    positives: int
    shown: float
    count: int
    count_low: int
    count_high: int
    rate_low: float
    rate_high: float
    upper_bound: float
    is_enough: bool
    is_doubted: bool
    record: Record


def in_turn(ranking: ArrayLike, known: ArrayLike, sampled: ArrayLike | None = None) -> Bools:
    """The checked tasks that were chosen by rank and not by their looks.

    Those are the highest down to the first that is unchecked, and each sample once all of it is
    checked: a person marks a page's positives first. A task with no rank is never in turn.

    >>> in_turn([9, 8, 7, 6], [1, 0, np.nan, 1]).tolist()
    [True, True, False, False]
    """
    return _Batch.of(ranking, known, sampled).in_turn


def screen(
    ranking: ArrayLike,
    known: ArrayLike,
    *,
    sampled: ArrayLike | None = None,
    history: Sequence[Record] = (),
    ranked_share: float = 1.0,
    typical_reach: float = TYPICAL_REACH,
) -> Screening:
    """Estimate a batch from a score for each task, highest first, and the labels `known` so far.

    `known` is 1, 0 or NaN. A positive that was not checked `in_turn` counts as one positive, and
    is no sample of the tasks around it. `sampled` numbers the calls of `sample` that chose each
    task, and is 0 elsewhere. `history` has the records of earlier batches from the same source.
    `ranked_share` is the share of all positives that become tasks at all.

    >>> known = np.full(2000, np.nan)
    >>> known[:48] = [1] * 3 + [0] * 45
    >>> found = screen(-np.arange(2000), known)
    >>> found.checked, found.positives, found.count_low
    (48, 3, 3)
    """
    batch = _Batch.of(ranking, known, sampled)
    fit = _Fit(batch, history, typical_reach)
    tasks, checked, positives = len(batch.labels), int(batch.in_turn.sum()), batch.positives

    counts, chances = fit.counts(ranked_share)
    places = np.searchsorted(chances.cumsum(), [0.025, 0.1, 0.5, 0.9, 0.975])
    low, likely_low, count, likely_high, high = counts[places].astype(int).tolist()
    shown = float(fit.curves @ fit.shown)
    if positives:
        rate_low = _rate_at(0.025, counts, tasks - counts + 1, chances)
        upper_bound, rate_high = (
            _rate_at(level, counts + 1, tasks - counts + 1e-9, chances) for level in (0.95, 0.975)
        )
    else:
        low, count, rate_low = 0, 0, 0.0
        upper_bound, rate_high = (fit.bound(level, ranked_share) for level in (0.95, 0.975))

    is_long = checked >= _LONG_CHECK
    least, most = (likely_low, likely_high) if is_long else (low, high)
    is_good_count = positives > 0 and max(most - count, count - least) <= _GOOD_COUNT * count
    is_ample = is_long and shown * tasks >= _AMPLE and not fit.is_doubted
    is_deep = shown >= _ENOUGH_SHOWN or is_good_count or is_ample
    return Screening(
        tasks=tasks,
        checked=checked,
        sampled=checked - batch.in_order,
        positives=positives,
        shown=shown * ranked_share,
        count=count,
        count_low=low,
        count_high=high,
        rate_low=min(rate_low, low / tasks),
        rate_high=max(rate_high, high / tasks),
        upper_bound=upper_bound,
        is_enough=is_deep and checked >= min(_LEAST_CHECKED, _LEAST_SHARE * tasks),
        is_doubted=fit.is_doubted,
        record=batch.record,
    )


def sample(
    ranking: ArrayLike,
    known: ArrayLike,
    size: int,
    *,
    sampled: ArrayLike | None = None,
    history: Sequence[Record] = (),
    typical_reach: float = TYPICAL_REACH,
) -> NDArray[np.intp]:
    """The tasks to check next if too many positives remain to check them all, and else none.

    They are spread evenly over the ranks at which a task's label is most in doubt.

    >>> known = np.append(np.ones(48), np.full(952, np.nan))
    >>> len(sample(-np.arange(1000.0), known, 24))
    24
    """
    batch = _Batch.of(ranking, known, sampled)
    left = batch.order[np.isnan(batch.labels[batch.order])]
    if batch.in_turn.sum() < _IN_ORDER or len(left) <= size:
        return left[:0]
    chances = _Fit(batch, history, typical_reach).chances_by_rank()[batch.ranks[left]]
    if chances.sum() <= _TOO_MANY:
        return left[:0]
    doubt = np.cumsum(chances * (1 - chances))
    steps = np.arange(size)
    places = np.searchsorted(doubt, (steps + 0.5) / size * doubt[-1])
    # Where several steps fall on one task, the later ones move on to its neighbours.
    places = np.minimum(np.maximum.accumulate(places - steps), len(left) - size) + steps
    return np.asarray(left[places])


@dataclass(frozen=True)
class _Batch:
    labels: Floats
    order: NDArray[np.intp]  # The tasks that have a rank, highest first.
    ranks: NDArray[np.intp]
    in_order: int
    in_turn: Bools

    @classmethod
    def of(cls, ranking: ArrayLike, known: ArrayLike, sampled: ArrayLike | None) -> "_Batch":
        scores, labels = (np.asarray(each, dtype=np.float64) for each in (ranking, known))
        chosen = np.zeros(scores.shape) if sampled is None else np.asarray(sampled, np.float64)
        require_columns(ranking=scores, known=labels, sampled=chosen)
        is_known = ~np.isnan(labels)
        binary(labels[is_known], "known")
        everything = np.argsort(-scores, kind="stable")  # NaN comes last.
        order = everything[: np.count_nonzero(~np.isnan(scores))]
        in_order = int(np.append(is_known[order], False).argmin())
        turn = (chosen > 0) & ~np.isnan(scores) & ~np.isin(chosen, chosen[~is_known])
        turn[order[:in_order]] = True
        return cls(labels, order, np.argsort(everything), in_order, turn)

    @property
    def positives(self) -> int:
        return int(np.nansum(self.labels))

    @property
    def record(self) -> Record:
        is_positive = self.labels[self.order] == 1
        depths = np.cumsum(~is_positive) / max(np.count_nonzero(~is_positive), 1)
        reached = float(depths[self.in_order - 1]) if self.in_order else 0.0
        found = depths[: self.in_order][is_positive[: self.in_order]]
        # Behind a crowd of unchecked positives, a rank says nothing of depth.
        is_light = not len(found) or len(found) < self.in_order / 2
        far = depths[is_positive & ~self.in_turn[self.order] & (depths > _FAR) & is_light]
        return Record(round(reached, 5), found.round(5).tolist(), far.round(5).tolist())


class _Fit:
    """The posterior over curves of depth and counts of positives, shaped (curves, counts)."""

    def __init__(self, batch: _Batch, history: Sequence[Record], typical_reach: float) -> None:
        self._batch, ranked = batch, len(batch.order)
        if not ranked:
            raise ValueError("No task has a rank.")
        edges, self._chance, self._spacing = _chances_by_band(ranked)
        chance, sizes = self._chance, np.diff(edges)
        self._sizes = sizes.astype(int)
        band = np.searchsorted(edges, batch.ranks[batch.in_turn], "right") - 1
        checked = np.bincount(band, minlength=len(sizes))
        found = np.bincount(band, batch.labels[batch.in_turn], len(sizes))
        self._left = chance @ (sizes - checked)
        self._found = int(found.sum())

        usual, record = _depths.log_prior(typical_reach), batch.record
        prior = usual + _learned(history)
        # The positives found in order are in the likelihood below, so only the far ones are added.
        prior += _learned([record]) - _learned([Record(record.depth, record.found)])
        met = chance[..., checked > 0]
        fits = np.log(met) @ found[checked > 0] + np.log1p(-met) @ (checked - found)[checked > 0]
        self._weights = softmax(prior[:, None] + fits)

        depth = np.array([record.depth])
        if self._found:
            self.curves = self._weights.sum(axis=1)
            hits = chance @ checked
            shares = self._weights * hits / (hits + self._left)
            self.shown = shares.sum(axis=1) / np.maximum(self.curves, 1e-300)
        else:  # A clean batch says nothing of the ranking.
            self.curves, self.shown = softmax(prior), _depths.within(depth)[:, 0]
        self.is_doubted = bool(
            record.far or self.curves @ _depths.within(np.array([_FAR]))[:, 0] < 0.75
        )

    def chances_by_rank(self) -> Floats:
        by_band = np.einsum("ck,ckb->b", self._weights, self._chance)
        return np.repeat(by_band, self._sizes)

    def counts(self, ranked_share: float) -> tuple[Floats, Floats]:
        """Possible counts of positives, rising, and the chance of each."""
        batch = self._batch
        most = len(batch.labels) - int(np.count_nonzero(batch.labels == 0)) - self._found
        left = self._left + (self._found + self._left) * (1 / ranked_share - 1)
        # Pooling like means keeps the mixture small. Each gets Poisson variance, and enough more
        # to fill the gaps between the counts on the grid.
        pool = np.unique(np.round(np.log(left.ravel() + 0.01) * 15), return_inverse=True)[1]
        weights = np.bincount(pool, self._weights.ravel())
        means = np.bincount(pool, left.ravel()) / np.bincount(pool) + 1e-9
        scales = 1 + means * (self._spacing / 2) ** 2
        extra = np.unique(np.append(0, np.geomspace(1, max(most, 1), 300).round()).clip(0, most))
        matters = weights > 1e-6
        at_most = gammainc(
            means[matters] / scales[matters], (extra[:-1, None] + 0.5) / scales[matters]
        )
        chances = np.diff(at_most @ weights[matters], prepend=0, append=1)
        # Positives picked by eye are among those that the ranking left, not in addition to them.
        return np.maximum(self._found + extra, batch.positives), chances

    def bound(self, level: float, ranked_share: float) -> float:
        """The rate at which the checks would find nothing only 1 − `level` of the time."""
        worth = len(self._batch.labels) * self.shown * ranked_share

        def excess(rate: float) -> float:
            return float(self.curves @ (1 - rate) ** worth - (1 - level))

        return 1.0 if excess(1 - 1e-9) > 0 else float(brentq(excess, 0, 1 - 1e-9))


@lru_cache(maxsize=2)
def _chances_by_band(tasks: int) -> tuple[Floats, Floats, float]:
    """Bands of ranks, P(positive) shaped (curves, counts, bands), and the counts' log-spacing.

    With K positives among N tasks, K·P(depth ≤ d) + (N − K)·d tasks rank above depth d.
    """
    edges = np.unique(np.append(0, np.geomspace(1, tasks, _BANDS).round()))
    logs, spacing = np.linspace(np.log(0.5), np.log(0.98 * tasks), _COUNTS, retstep=True)
    totals = np.exp(logs)
    positives = totals[:, None] * _depths.within(_DEPTHS)[:, None]
    ranks = positives + (tasks - totals)[:, None] * _DEPTHS
    # Laid end to end, all rows are interpolated in one call.
    starts = (tasks + 1) * np.arange(ranks[..., 0].size).reshape(*ranks.shape[:2], 1)
    expected = np.diff(np.interp(edges + starts, (ranks + starts).ravel(), positives.ravel()))
    return edges, np.clip(expected / np.diff(edges), 1e-12, 1 - _LOOK_ALIKES), float(spacing)


def _learned(records: Sequence[Record]) -> Floats | float:
    """Each curve's log-likelihood, given that positives below the checks mostly go unnoticed."""
    total: Floats | float = 0.0
    positives = 0
    for record in records:
        depths = np.array([*record.found, *record.far])
        shown = _depths.within(np.array([min(record.depth + 0.002, 1.0)]))[:, 0]
        noticed = shown + (1 - shown) * (_PICKED_SHARE if record.far else 0)
        total = total + _depths.log_density(depths) - len(depths) * np.log(noticed)
        positives += len(depths)
    return total * min(1, _MOST_HISTORY / max(positives, 1))


def _rate_at(level: float, a: Floats, b: Floats, chances: Floats) -> float:
    """A quantile of a mixture of beta distributions: Clopper–Pearson's, for a doubtful count."""
    return float(brentq(lambda rate: float(betainc(a, b, rate) @ chances) - level, 0, 1))
