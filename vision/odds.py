"""From a classifier's raw score to evidence: a log-likelihood ratio. The order is always kept."""

import numpy as np

from vision.trees import Scores

# Some healthy cells carry a platelet or a grain of stain that passes for a parasite, and a few
# infected ones show nothing. The first share is about half of the healthy labels that vetting
# doubts in NLM's crops; the second is below what a few thousand parasites can measure.
_LOOK_ALIKES = 1 / 150
_INVISIBLE = 1 / 1000
_LONGEST_ODDS = 25.0  # beyond this, `to_evidence` could not be undone in double precision

# Raw scores of a cell with a stained spot but no plain ring: from where vetting starts to doubt a
# healthy label, to where held-out look-alikes run out.
_SPOT_ONLY = (1.6, 4.6)
MOST_DOUBT = 0.8


def to_evidence(raw: Scores, doubt: float = 0.0) -> Scores:
    """Allow for cells that look just like the other class.

    Among cells that show only a spot, evidence grows at 1 − `doubt` times the raw score's pace.
    With r the ratio that leaves, it is log ((1 − δ)·r + δ) / (1 − ε + ε·r): about −7 to +5.

    >>> to_evidence(np.array([-20.0, 0.0, 20.0])).round().tolist()
    [-7.0, 0.0, 5.0]
    """
    ratio = np.exp(np.interp(raw, *_line(doubt)))
    infected = (1 - _INVISIBLE) * ratio + _INVISIBLE
    return np.log(infected / (1 - _LOOK_ALIKES + _LOOK_ALIKES * ratio))


def to_raw(evidence: Scores, doubt: float = 0.0) -> Scores:
    """The inverse of `to_evidence`.

    >>> to_raw(to_evidence(np.array([-2.0, 3.0]))).round(3).tolist()
    [-2.0, 3.0]
    """
    ratio = np.exp(evidence)
    infected = (1 - _LOOK_ALIKES) * ratio - _INVISIBLE
    slowed = np.log(infected / (1 - _INVISIBLE - _LOOK_ALIKES * ratio))
    raw: Scores = np.interp(slowed, *_line(doubt)[::-1])
    return raw


def _line(doubt: float) -> tuple[Scores, Scores]:
    raw = np.array([-_LONGEST_ODDS, *_SPOT_ONLY, _LONGEST_ODDS])
    return raw, raw - doubt * (raw.clip(*_SPOT_ONLY) - _SPOT_ONLY[0])
