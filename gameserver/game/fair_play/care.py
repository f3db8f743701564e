"""Whether a player reads real cells as carefully as controls.

Real cells are checked against the labels on which they settled. The player's own vote had a part in
those, which can only flatter them. So this record may lower their rates and never raises them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, betaln, expit, logit

from fusion.reliability import Tally

# Beta priors. A careful reader has a rate for each label, broad enough for a hard clinic's cells.
_SENSITIVITY, _SPECIFICITY = (8, 2), (20, 1.5)
# A careless one says "infected" as often whatever the label: seldom, at any rate, or mostly.
_BLIND_RATES = np.array([(1, 12), (1, 1), (12, 1)]).T
_BLIND_SHARES = (0.5, 0.3, 0.2)
_CARELESS_SHARE = 0.05

# A record raises a doubt past any of these. Missing the only two parasites met does; one does not.
_MAX_CARELESSNESS, _MIN_SENSITIVITY, _MIN_SPECIFICITY = 0.3, 0.8, 0.9
# Short of `is_proven`, a player must keep some weight, or no real cells would come to clear them.
_MOST_INATTENTION = 0.6
_PROOF = 0.95  # Six parasites missed of six.

# The latest answers that make a record: enough to place each rate, few enough to follow a change.
_PARASITES, _HEALTHY = 20, 200


class Record(NamedTuple):
    """Answers on settled real cells."""

    found: int = 0
    missed: int = 0
    cleared: int = 0
    false_alarms: int = 0


@dataclass(frozen=True)
class Doubt:
    """The most that a player's rates can be, and the chance that they ignore real cells."""

    sensitivity: float = 1
    specificity: float = 1
    carelessness: float = 0

    @property
    def is_proven(self) -> bool:
        return self.carelessness >= _PROOF

    def applied_to(self, tally: Tally) -> Tally:
        return Tally(
            *_capped(tally.true_positives, tally.false_negatives, self.sensitivity),
            *_capped(tally.true_negatives, tally.false_positives, self.specificity),
            inattention=max(tally.inattention, min(self.carelessness, _MOST_INATTENTION)),
        )


def latest_record(newest_first: Iterable[tuple[int, Record]]) -> tuple[Record, int]:
    """Add up frames, given by number, until each label has enough. Also the oldest one used."""
    found = missed = cleared = false_alarms = oldest = 0
    for number, frame in newest_first:
        if found + missed < _PARASITES and frame.found + frame.missed:
            found, missed, oldest = found + frame.found, missed + frame.missed, number
        if cleared + false_alarms < _HEALTHY and frame.cleared + frame.false_alarms:
            cleared, false_alarms = cleared + frame.cleared, false_alarms + frame.false_alarms
            oldest = number
    return Record(found, missed, cleared, false_alarms), oldest


@lru_cache(maxsize=4096)
def doubt_from(record: Record) -> Doubt | None:
    """None for nearly everyone. Figures are rounded, so that a doubt seldom needs reweighing."""
    doubt = Doubt(
        sensitivity=round(_upper_bound(record.found, record.missed), 2),
        specificity=round(_upper_bound(record.cleared, record.false_alarms), 2),
        carelessness=round(_carelessness(record), 2),
    )
    is_clear = (
        doubt.carelessness <= _MAX_CARELESSNESS
        and doubt.sensitivity >= _MIN_SENSITIVITY
        and doubt.specificity >= _MIN_SPECIFICITY
    )
    return None if is_clear else doubt


def _upper_bound(right: int, wrong: int) -> float:
    return float(betaincinv(right + 1, wrong + 1, 0.975)) if wrong else 1.0


def _carelessness(record: Record) -> float:
    """The posterior probability that the answers do not depend on the cells."""
    found, missed, cleared, false_alarms = record
    careful = sum(
        betaln(a + right, b + wrong) - betaln(a, b)
        for (a, b), right, wrong in (
            (_SENSITIVITY, found, missed),
            (_SPECIFICITY, cleared, false_alarms),
        )
    )
    a, b = _BLIND_RATES
    each_rate = betaln(a + found + false_alarms, b + missed + cleared) - betaln(a, b)
    blind = np.logaddexp.reduce(each_rate + np.log(_BLIND_SHARES))
    return float(expit(blind - careful + logit(_CARELESS_SHARE)))


def _capped(right: float, wrong: float, most: float) -> tuple[float, float]:
    excess = max(right - most * (right + wrong), 0)
    return right - excess, wrong + excess
