"""The asexual count of a thin film's photographs, from the stages that reviewers have set."""

from collections import Counter
from dataclasses import replace

from gameserver.reports.content.results import Result, Stages
from gameserver.shares import Share
from gameserver.stages.models import Stage


def with_stages(result: Result, counts: Counter[Stage]) -> Result:
    """The same result if nothing is staged. No other figure of it changes."""
    if not (counts and result.confirmed):
        return result
    confirmed = max(result.confirmed, counts.total())  # A huge slide's count lags its reviews.
    stages = Stages(
        rings=counts[Stage.RING],
        trophozoites=counts[Stage.TROPHOZOITE],
        schizonts=counts[Stage.SCHIZONT],
        gametocytes=counts[Stage.GAMETOCYTE],
        unstaged=confirmed - counts.total(),
        unconfirmed=max((result.infected or 0) - confirmed, 0),
    )
    percents = [None if each is None else round(each, 6) for each in _percents(result, stages)]
    per_ul = [None if each is None else round(each * result.per_ul_at_1) for each in percents]
    stages = replace(stages, percent=percents[0], percent_low=percents[1], percent_high=percents[2])
    stages = replace(stages, per_ul=per_ul[0], per_ul_low=per_ul[1], per_ul_high=per_ul[2])
    return replace(result, stages=stages)


def _percents(result: Result, stages: Stages) -> tuple[float | None, float, float | None]:
    """The asexual parasitemia and its limits.

    The staged parasites are no random sample, since the machine ranks large ones first and a
    reviewer may stage only those that stand out. So the lower limit takes all the others for
    gametocytes, and the upper limit takes them all for asexual forms.
    """
    cells, staged = result.cells, stages.asexual + stages.gametocytes
    if result.percent_low is None or result.percent_high is None:
        return None, 100 * stages.asexual / cells, None
    infected = staged + stages.unstaged + stages.unconfirmed
    # What the result's own interval adds to the error of sampling is doubt about the reading.
    doubt = max(result.percent_high - 100 * Share(infected, cells).high, 0)
    high = min(100 * Share(infected - stages.gametocytes, cells).high + doubt, result.percent_high)
    low = min(100 * Share(stages.asexual, cells).low, result.percent_low)
    if stages.asexual == infected:
        return result.percent, result.percent_low, result.percent_high
    return None if stages.unstaged else 100 * infected / cells * stages.asexual / staged, low, high
