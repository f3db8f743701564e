"""A pace that no person could keep.

The next frame is dealt while the last is still being read, and a device that was offline sends two
answers at once. So no single frame's times mean anything, and pace is judged over a run of answers.
"""

from itertools import accumulate, pairwise

from gameserver.accounts.models import SiteSettings
from gameserver.game import handover
from gameserver.game.models import Frame, Player, SetAside
from gameserver.sql.statements import Select

RUN = 10
_READ_WITHIN_RUN = RUN - 2  # The first two answers of a run may both have been ready before it.


def check_pace(player: Player, new_frames: int, site: SiteSettings) -> bool:
    """Set aside each run that is too fast and ends in a new frame. True if the latest is one."""
    least = site.min_seconds_per_frame * _READ_WITHIN_RUN
    if player.frames_answered < RUN or not least:
        return False
    rows = _answered_after(player=player.pk, number=player.frames_answered - new_frames + 1 - RUN)
    times = [frame.answered_at.timestamp() for frame in rows if frame.answered_at]
    # Where the server's clock was set back, the step back is no haste of the player's.
    seconds = list(accumulate((abs(b - a) for a, b in pairwise(times)), initial=0.0))
    hasty = {
        frame.pk
        for start in range(len(rows) - RUN + 1)
        if seconds[start + RUN - 1] - seconds[start] < least
        # The first of a run may have had all the time it liked.
        for frame in rows[start + 1 : start + RUN]
    }
    if hasty:
        # A frame that lost points keeps its controls, or rushing would be a way to wipe a bad one.
        frames = player.frames.filter(pk__in=hasty)
        handover.set_aside(frames.filter(result__points__gte=0), SetAside.HASTE)
        handover.set_aside(frames, SetAside.LAPSE)
    return rows[-1].pk in hasty


_answered_after = Select(
    Frame, "WHERE player_id = :player AND number > :number ORDER BY number", "answered_at"
)
