"""Sending back to practice a player whose skill has collapsed. The caller locks the player."""

from collections.abc import Sequence

from gameserver.game import handover
from gameserver.game.models import Measure, Sanction, SetAside, Skill

# Losing weight is quick and mends itself. This is neither, so it takes more evidence: a blind
# player meets it in nine windows of ten, and one who is right on 80% in three of a thousand.
_WINDOW = 40
_MOST_RIGHT = 0.6
_LAPSED_FRAMES = 12  # The window's frames, and as many again for the slide into it.


def check_controls(skill: Skill, marks: Sequence[int]) -> None:
    """`marks` are those of their controls since they last came back, newest first."""
    if skill.is_informative or skill.needs_practice or len(marks) < _WINDOW:
        return
    share_right = (_WINDOW + sum(marks[:_WINDOW])) / (2 * _WINDOW)
    if share_right <= _MOST_RIGHT:
        latest = skill.frames.exclude(number=None).order_by("-number")[:_LAPSED_FRAMES]
        send_back(skill, first_frame=min(frame.number or 0 for frame in latest.only("number")))


def send_back(skill: Skill, first_frame: int) -> None:
    """Their votes on slides from that frame on are set aside for good.

    Otherwise these would count again, at full weight, once the player had recovered.
    """
    handover.set_aside(skill.frames.filter(number__gte=max(first_frame, 1)), SetAside.LAPSE)
    if not skill.needs_practice:
        skill.needs_practice = True
        skill.save(update_fields=["needs_practice"])
        Sanction.objects.create(player=skill.player, kind=Measure.SENT_BACK)


def let_return(skill: Skill) -> None:
    if skill.needs_practice:
        skill.needs_practice, skill.returned_after = False, skill.player.frames_answered
        skill.save(update_fields=["needs_practice", "returned_after"])
        Sanction.objects.create(player=skill.player, kind=Measure.RETURNED)
