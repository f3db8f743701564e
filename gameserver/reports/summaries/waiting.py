"""How long a slide will wait for its votes, at the pace of the last few minutes."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from gameserver.accounts.models import Audience, Clinic, SiteSettings
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game.grids import FRAME_SIZE
from gameserver.game.models import Frame, Mode
from gameserver.questions.models import THIN

_WINDOW = timedelta(minutes=5)
_LATEST_FRAMES = 300
# A slide asks only for the votes that it is sure to need. Cells on which they disagree need more.
_EXTRA_VOTES = 1.25
# A frame's time at the paper's pace, which the first of the recent frames also took.
_FRAME_TIME = timedelta(seconds=9)


class _Answered(NamedTuple):
    at: datetime
    by_expert: bool
    clinic: int | None


def waits_of(readings: Collection[Reading], site: SiteSettings) -> dict[int, timedelta]:
    """By slide, for those being read. A slide is left out if nobody is playing who may read it."""
    being_read = [reading for reading in readings if reading.phase == Phase.READING]
    now = timezone.now()
    frames = _recent_frames(now) if being_read else []
    if not frames:
        return {}
    queue = _votes_in_the_queue(being_read)
    waits = {}
    for reading in being_read:
        times = [frame.at for frame in frames if _may_read(frame, reading.slide.clinic)]
        if not times:
            continue
        votes_cast = len(times) * FRAME_SIZE * (1 - site.control_share)
        time_per_vote = (now - min(times) + _FRAME_TIME) / votes_cast
        wait = time_per_vote * _EXTRA_VOTES * queue[reading.slide_id]
        if reading.reads_until:
            wait = min(wait, max(reading.reads_until - now, timedelta()))
        waits[reading.slide_id] = wait
    return waits


def _recent_frames(now: datetime) -> list[_Answered]:
    columns = ("mode", "answered_at", "player__user__is_expert", "player__user__clinic")
    latest = Frame.objects.order_by("-pk").values_list(*columns)[:_LATEST_FRAMES]
    return [
        _Answered(at, by_expert, clinic)
        for mode, at, by_expert, clinic in latest
        if mode == Mode.PLAY and at and at > now - _WINDOW
    ]


def _may_read(frame: _Answered, clinic: Clinic) -> bool:
    if clinic.audience == Audience.STAFF:
        return frame.clinic == clinic.pk
    return clinic.audience == Audience.CROWD or frame.by_expert


def _votes_in_the_queue(readings: Collection[Reading]) -> dict[int, int]:
    """Each slide's own, and those of the crowd's slides that are dealt before it."""
    live = Reading.objects.filter(
        phase=Phase.READING, clinic__audience=Audience.CROWD, slide__question=THIN
    )
    rows = live.values_list("clinic__is_sample", "slide__is_urgent", "slide", "votes_wanted")
    ahead, total = {}, 0
    for *_, slide, wanted in sorted(rows, key=lambda row: (row[0], not row[1], row[2])):
        ahead[slide] = total
        total += wanted
    return {each.slide_id: ahead.get(each.slide_id, 0) + each.votes_wanted for each in readings}
