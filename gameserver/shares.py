"""Proportions that carry their counts and their uncertainty with them."""

from dataclasses import dataclass

from scipy.special import betaincinv

_TAIL = 0.025


@dataclass(frozen=True)
class Share:
    """`count` out of `total`, with an exact (Clopper-Pearson) 95% interval."""

    count: int = 0
    total: int = 0

    def __bool__(self) -> bool:
        return self.total > 0

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def low(self) -> float:
        if self.count == 0:
            return 0.0
        return float(betaincinv(self.count, self.total - self.count + 1, _TAIL))

    @property
    def high(self) -> float:
        if self.count == self.total:
            return 1.0
        return float(betaincinv(self.count + 1, self.total - self.count, 1 - _TAIL))


@dataclass(frozen=True)
class Confusion:
    """Calls on cells, against what the cells are."""

    found: int = 0
    missed: int = 0
    cleared: int = 0
    false_alarms: int = 0

    def __bool__(self) -> bool:
        return bool(self.accuracy)

    @property
    def sensitivity(self) -> Share:
        return Share(self.found, self.found + self.missed)

    @property
    def specificity(self) -> Share:
        return Share(self.cleared, self.cleared + self.false_alarms)

    @property
    def ppv(self) -> Share:
        return Share(self.found, self.found + self.false_alarms)

    @property
    def accuracy(self) -> Share:
        right = self.found + self.cleared
        return Share(right, right + self.missed + self.false_alarms)
