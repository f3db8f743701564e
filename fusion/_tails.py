"""P(a sum of independent discrete variables exceeds a threshold), ties counting half.

Small sums are enumerated. Large ones are convolved on a lattice after exponential tilting, which
centres the sum on the threshold, so a tail of 1e-100 is as precise as one of 0.1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from fusion._arrays import Floats, sum_by

# Two halves of this many outcomes each are enumerated: 32 voters, or more if some are alike.
_ENUMERATED = 2**16
# Terms are first combined exactly into blocks this large, so that fewer are rounded.
_BLOCK = 2**9
# Lattice points to a standard deviation of the sum. Rounding then costs under 0.1%.
_RESOLUTION = 2000
_MAX_POINTS_PER_TERM = 2**17
_NEGLIGIBLE = 1e-13
_TIE = 1e-9
# Enough to tilt any sum whose terms are log-likelihood ratios onto its largest value.
_MAX_TILT = 2.0**12


@dataclass(frozen=True)
class Term:
    """A discrete random variable."""

    values: Floats
    chances: Floats

    def plus(self, other: "Term") -> "Term":
        values = np.add.outer(self.values, other.values).ravel()
        return Term(values, np.outer(self.chances, other.chances).ravel())


def exceeds(terms: Sequence[Term], threshold: float) -> float:
    """For the sum of `terms`."""
    terms = [Term(t.values[t.chances > 0], t.chances[t.chances > 0]) for t in terms]
    if sum(np.log2(len(term.values)) for term in terms) <= 2 * np.log2(_ENUMERATED):
        halves = [Term(np.zeros(1), np.ones(1))] * 2
        for term in sorted(terms, key=lambda term: -len(term.values)):
            smaller, larger = sorted(halves, key=lambda half: len(half.values))
            halves = [smaller.plus(term), larger]
        return _enumerated(halves[0], halves[1], threshold)
    return _convolved(terms, 1, threshold)


def repeated_exceeds(term: Term, copies: int, threshold: float) -> float:
    """For the sum of independent copies of one term."""
    if copies <= 2:
        return exceeds([term] * copies, threshold)
    possible = term.chances > 0
    return _convolved([Term(term.values[possible], term.chances[possible])], copies, threshold)


def _enumerated(first: Term, second: Term, threshold: float) -> float:
    order = np.argsort(second.values)
    values = second.values[order]
    tail = np.append(np.cumsum(second.chances[order][::-1])[::-1], 0)
    needed = threshold - first.values
    at_least, above = (tail[np.searchsorted(values, needed + tie)] for tie in (-_TIE, _TIE))
    return float(first.chances @ (at_least + above) / 2)


def _convolved(terms: list[Term], copies: int, threshold: float) -> float:
    margin = copies * sum(term.values.max() for term in terms) - threshold
    if margin <= _TIE:
        at_top = [term.chances[term.values == term.values.max()].sum() for term in terms]
        return float(np.prod(at_top) ** copies / 2) if margin >= -_TIE else 0.0
    tilt, log_scale, deviation, terms = _tilted(terms, threshold / copies)
    blocks = _blocks(terms)
    widest = max(float(np.ptp(block.values)) for block in blocks)
    step = max(deviation * copies**0.5 / _RESOLUTION, widest / _MAX_POINTS_PER_TERM, _TIE)

    parts = [_Lattice.of(block, step) for block in blocks]
    while len(parts) > 1:
        parts = [*parts[2:], parts[0].plus(parts[1])]
    total = parts[0].times(copies)
    excess = total.start + step * np.arange(len(total.chances)) - threshold
    beyond = np.clip(excess / step + 0.5, 0, 1) * np.exp(-tilt * np.maximum(excess, 0))
    return float(np.clip(np.exp(copies * log_scale) * (total.chances @ beyond), 0, 1))


def _tilted(terms: list[Term], mean: float) -> tuple[float, float, float, list[Term]]:
    """Weight outcomes by exp(tilt · value), until their sum's mean is at least `mean`.

    Returns the tilt, the log of the factor that undoes it at `mean`, the sum's new standard
    deviation, and the new terms.
    """
    sizes = [len(term.values) for term in terms]
    owner, starts = np.repeat(np.arange(len(terms)), sizes), np.cumsum(sizes) - sizes
    values = np.concatenate([term.values for term in terms])
    log_chances = np.log(np.concatenate([term.chances for term in terms]))

    def apply(tilt: float) -> tuple[Floats, float]:
        scores = log_chances + tilt * values
        norms = np.logaddexp.reduceat(scores, starts)
        return np.exp(scores - norms[owner]), float(norms.sum())

    low, high = 0.0, _MAX_TILT
    for _ in range(28):
        middle = (low + high) / 2
        low, high = (middle, high) if apply(middle)[0] @ values < mean else (low, middle)
    chances, log_norm = apply(low)
    spread = values - sum_by(owner, chances * values, len(terms))[owner]
    parts = zip(terms, np.split(chances, starts[1:]), strict=True)
    tilted = [Term(term.values, part) for term, part in parts]
    return low, log_norm - low * mean, float(np.sqrt(chances @ spread**2)), tilted


def _blocks(terms: list[Term]) -> list[Term]:
    blocks = terms[:1]
    for term in terms[1:]:
        if len(blocks[-1].values) * len(term.values) <= _BLOCK:
            blocks[-1] = blocks[-1].plus(term)
        else:
            blocks.append(term)
    return blocks


@dataclass(frozen=True)
class _Lattice:
    """Chances at start, start + step, and so on."""

    start: float
    step: float
    chances: Floats

    @classmethod
    def of(cls, term: Term, step: float) -> "_Lattice":
        """Each value is shared between its two neighbours, which keeps the mean exact."""
        start = float(term.values.min())
        fraction, whole = np.modf((term.values - start) / step)
        below, size = whole.astype(np.intp), int(whole.max()) + 2
        chances = sum_by(below, term.chances * (1 - fraction), size)
        return cls(start, step, chances + sum_by(below + 1, term.chances * fraction, size))

    def plus(self, other: "_Lattice") -> "_Lattice":
        size = len(self.chances) + len(other.chances) - 1
        padded = next_fast_len(size, real=True)
        chances = irfft(rfft(self.chances, padded) * rfft(other.chances, padded), padded)[:size]
        first, last = np.flatnonzero(chances > _NEGLIGIBLE)[[0, -1]]
        start = self.start + other.start + first * self.step
        return _Lattice(start, self.step, chances[first : last + 1])

    def times(self, copies: int) -> "_Lattice":
        if copies == 1:
            return self
        half = self.times(copies // 2)
        return half.plus(half).plus(self) if copies % 2 else half.plus(half)
