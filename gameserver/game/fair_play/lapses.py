"""Sending back to practice a player whose skill has collapsed. Each takes a locked player."""

from collections.abc import Sequence

from gameserver.game import handover
from gameserver.game.models import Measure, Player, Sanction, SetAside

# Losing weight is quick and mends itself. This is neither, so it takes more evidence: a blind
# player meets it in nine windows of ten, and one who is right on 80% in three of a thousand.
_WINDOW = 40
_MOST_RIGHT = 0.6
_LAPSED_FRAMES = 12  # The window's frames, and as many again for the slide into it.


def check_controls(player: Player, marks: Sequence[int]) -> None:
    """`marks` are those of their controls since they last came back, newest first."""
    if player.is_informative or player.needs_practice or len(marks) < _WINDOW:
        return
    share_right = (_WINDOW + sum(marks[:_WINDOW])) / (2 * _WINDOW)
    if share_right <= _MOST_RIGHT:
        send_back(player, first_frame=player.frames_answered - _LAPSED_FRAMES + 1)


def send_back(player: Player, first_frame: int) -> None:
    """Their votes on slides from that frame on are set aside for good.

    Otherwise these would count again, at full weight, once the player had recovered.
    """
    handover.set_aside(player.frames.filter(number__gte=max(first_frame, 1)), SetAside.LAPSE)
    if not player.needs_practice:
        player.needs_practice = True
        player.save(update_fields=["needs_practice"])
        Sanction.objects.create(player=player, kind=Measure.SENT_BACK)


def let_return(player: Player) -> None:
    if player.needs_practice:
        player.needs_practice, player.returned_after = False, player.frames_answered
        player.save(update_fields=["needs_practice", "returned_after"])
        Sanction.objects.create(player=player, kind=Measure.RETURNED)
