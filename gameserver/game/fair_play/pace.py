"""A pace that no person could keep.

The next frame is dealt while the last is still being read, and a device that was offline sends two
answers at once. So no single frame's times mean anything, and pace is judged over a run of answers.
"""

from gameserver.accounts.models import SiteSettings
from gameserver.game import handover
from gameserver.game.models import Player, SetAside

RUN = 10
_READ_WITHIN_RUN = RUN - 2  # The first two answers of a run may both have been ready before it.


def check_pace(player: Player, new_frames: int) -> bool:
    """Set aside each run that is too fast and ends in a new frame. True if the latest is one."""
    if player.frames_answered < RUN:
        return False
    least = SiteSettings.current().min_seconds_per_frame * _READ_WITHIN_RUN
    if not least:
        return False
    recent = player.frames.filter(number__gt=max(player.frames_answered - new_frames + 1 - RUN, 0))
    rows = list(recent.order_by("number").values_list("pk", "answered_at"))
    seconds = [answered_at.timestamp() for _, answered_at in rows if answered_at]
    hasty = {
        frame
        for start in range(len(rows) - RUN + 1)
        if seconds[start + RUN - 1] - seconds[start] < least
        for frame, _ in rows[
            start + 1 : start + RUN
        ]  # The first may have had all the time it liked.
    }
    if hasty:
        # A frame that lost points keeps its controls, or rushing would be a way to wipe a bad one.
        frames = player.frames.filter(pk__in=hasty)
        handover.set_aside(frames.filter(result__points__gte=0), SetAside.HASTE)
        handover.set_aside(frames, SetAside.LAPSE)
    return rows[-1][0] in hasty
