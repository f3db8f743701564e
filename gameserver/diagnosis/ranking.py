"""A slide's place on the worklist, as one number that an index can sort."""

from gameserver.diagnosis.models import Reading
from gameserver.slides.models import ReportState

_TIER = 2**40
FIRST_SIGNED = 5 * _TIER
"""Slides ranked below this still need a person."""


def worklist_rank(reading: Reading) -> int:
    """The slide's place on the worklist, lowest first.

    Slides to amend lead, then urgent ones, suspected ones and the other unsigned ones, each group
    oldest first. Signed slides come last, newest first.
    """
    slide = reading.slide
    if slide.report_state == ReportState.SIGNED:
        return FIRST_SIGNED + _TIER - slide.pk
    if slide.report_state != ReportState.UNSIGNED:
        return slide.pk
    is_suspected = reading.verdict == "suspected" or slide.is_positive_elsewhere
    tier = (1 if slide.is_urgent else 3) + (0 if is_suspected else 1)
    return tier * _TIER + slide.pk
