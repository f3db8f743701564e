"""Taking a frame's answers."""

from collections.abc import Callable, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game import gate
from gameserver.game.grading import grade
from gameserver.game.models import Answer, Frame, Mode, Part, SetAside, Skill, Slot, Stage, Vote
from gameserver.game.players import locked_player, require_not_suspended, skill_at
from gameserver.game.practice import drills, exams
from gameserver.jobs.owed import wake
from gameserver.refusal import Refused
from gameserver.sql import prepared
from gameserver.sql.bulk import insert_rows

_RECORDERS: dict[str, Callable[[Skill, Frame], None]] = {
    Mode.GATE: gate.record_frame,
    Mode.PRACTICE: drills.record_frame,
}


class WrongLength(ValueError):
    """There is not one answer for each cell."""


@transaction.atomic
def answer_frame(
    user: User, key: UUID, answers: Sequence[Answer], *, in_time: bool = False
) -> Frame:
    """Store the votes and grade the frame. A second answer changes nothing.

    `in_time` is the device's word that an exam's frame was banked before the clock ran out.
    """
    frame = _frame_to_answer(user, key, answers)
    if frame.answered_at:
        return frame
    player, slots, kept = frame.player, frame.slots, frame.answers
    skill = skill_at(player, frame.question_id)
    frame.answers, frame.answered_at = list(answers), timezone.now()
    frame.result = grade(frame)
    if frame.mode == Mode.PLAY:
        require_not_suspended(player)
        _store_votes(frame, slots, answers)
        player.frames_answered += 1
        prepared.update(player, "frames_answered")
        frame.number, frame.stage = player.frames_answered, Stage.ANSWERED
        frame.set_aside = SetAside.LAPSE if skill.needs_practice else SetAside.NO
        wake("game.weigh")
    else:
        # Teaching cells say little of real skill, so they leave no votes.
        if frame.mode == Mode.EXAM:
            exams.record_frame(skill, frame, kept, in_time=in_time)
        else:
            _RECORDERS[frame.mode](skill, frame)
        frame.stage = Stage.DONE
    prepared.update(frame, "answers", "answered_at", "result", "stage", "number", "set_aside")
    return frame


@transaction.atomic
def keep_marks(user: User, key: UUID, answers: Sequence[Answer]) -> Frame:
    """Keep the marks on an exam's frame, which count if time runs out before it is banked."""
    frame = _frame_to_answer(user, key, answers)
    if frame.exam is None:
        raise Refused(_("Only an exam keeps the marks of a frame that is not banked."), "no_exam")
    if frame.answered_at:
        return frame
    if exams.is_over(frame.exam):
        return answer_frame(user, key, answers, in_time=True)
    frame.answers = list(answers)
    prepared.update(frame, "answers")
    exams.add_up(frame.exam, frame)
    return frame


def _frame_to_answer(user: User, key: UUID, answers: Sequence[Answer]) -> Frame:
    """Locked, with its player."""
    player = locked_player(user)
    if not (found := _locked_frame(player.pk, key.hex)):
        raise Frame.DoesNotExist
    (frame,) = found
    frame.player = player
    if not frame.answered_at and len(answers) != len(frame.layout):
        raise WrongLength(_("This frame needs %(count)d answers.") % {"count": len(frame.layout)})
    return frame


@prepared.Prepared
def _locked_frame(player: int, key: str) -> QuerySet[Frame]:
    return Frame.objects.select_for_update(no_key=True).filter(player=player, key=key)


def _store_votes(frame: Frame, slots: Sequence[Slot], answers: Sequence[Answer]) -> None:
    votes = [
        (frame.pk, frame.player_id, slot.cell, answer, slot.part == Part.CONTROL)
        for slot, answer in zip(slots, answers, strict=True)
        if slot.part in (Part.SLIDE, Part.CONTROL)
    ]
    # An expired frame's cell may have been dealt to the same player again; the first vote stands.
    insert_rows(Vote, ["frame", "player", "cell", "answer", "is_control"], votes)
