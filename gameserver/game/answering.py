"""Taking a frame's answers."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game import gate
from gameserver.game.models import DECIDED, Answer, Frame, Mode, Part, Slot, Stage, Vote
from gameserver.game.players import locked_player
from gameserver.jobs.owed import wake

POINTS_PER_CONTROL = 10


class WrongLength(ValueError):
    """There is not one answer for each cell."""


@transaction.atomic
def answer_frame(user: User, key: UUID, answers: Sequence[Answer]) -> Frame:
    """Store the votes and grade the frame. A second answer changes nothing."""
    player = locked_player(user)
    frame = player.frames.select_for_update(no_key=True).get(key=key)
    if frame.answered_at:
        return frame
    slots = frame.slots
    if len(answers) != len(slots):
        raise WrongLength(_("This frame needs %(count)d answers.") % {"count": len(slots)})

    frame.answers, frame.answered_at = list(answers), timezone.now()
    if frame.mode == Mode.GATE:
        frame.result = _grade(slots, answers, Part.TEACHING)
        wrong = [place for place, slot in enumerate(slots) if not _is_right(slot, answers[place])]
        gate.record_frame(player, frame, wrong)
        frame.stage = Stage.DONE  # Teaching cells say little of real skill.
    else:
        frame.result = _grade(slots, answers, Part.CONTROL)
        _store_votes(frame, slots, answers)
        frame.stage = Stage.ANSWERED
        wake("game.weigh_player", player.pk)
    frame.save(update_fields=["answers", "answered_at", "result", "stage"])
    return frame


def _is_right(slot: Slot, answer: Answer) -> bool:
    return answer == (Answer.INFECTED if slot.infected else Answer.HEALTHY)


def _grade(slots: Sequence[Slot], answers: Sequence[Answer], scored: Part) -> dict[str, Any]:
    graded = [pair for pair in zip(slots, answers, strict=True) if pair[0].part == scored]
    right = sum(_is_right(slot, answer) for slot, answer in graded)
    wrong = sum(answer in DECIDED for _, answer in graded) - right
    return {
        "scored": len(graded),
        "right": right,
        "wrong": wrong,
        "points": POINTS_PER_CONTROL * (right - wrong) if scored == Part.CONTROL else 0,
        "truth": [slot.infected if slot.part == Part.TEACHING else None for slot in slots],
    }


def _store_votes(frame: Frame, slots: Sequence[Slot], answers: Sequence[Answer]) -> None:
    votes = [
        Vote(
            frame_id=frame.pk,
            player_id=frame.player_id,
            cell_id=slot.cell,
            answer=answer,
            is_control=slot.part == Part.CONTROL,
        )
        for slot, answer in zip(slots, answers, strict=True)
        if slot.part in (Part.SLIDE, Part.CONTROL)
    ]
    # An expired frame's cell may have been dealt to the same player again; the first vote stands.
    Vote.objects.bulk_create(votes, ignore_conflicts=True)
