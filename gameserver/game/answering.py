"""Taking a frame's answers."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game import gate
from gameserver.game.dealing import deal_to
from gameserver.game.kinds import kind_of
from gameserver.game.models import Frame, Mode, Opinion, Part, SetAside, Skill, Stage, Vote
from gameserver.game.players import locked_player, require_not_suspended, skill_at
from gameserver.game.practice import drills, exams
from gameserver.jobs.owed import wake
from gameserver.refusal import Refused
from gameserver.sql.bulk import insert_rows
from gameserver.sql.statements import Select, Statement, together

_RECORDERS: dict[str, Callable[[Skill, Frame], None]] = {
    Mode.GATE: gate.record_frame,
    Mode.PRACTICE: drills.record_frame,
}
_locked_frame = Select(Frame, "WHERE key = :key AND player_id = :player FOR NO KEY UPDATE")
_save_count = Statement(
    "UPDATE game_player SET frames_answered = :frames_answered WHERE user_id = :user_id"
)
_save_answers = Statement("""
    UPDATE game_frame SET answers = :answers, answered_at = :answered_at, result = :result,
    stage = :stage, number = :number, set_aside = :set_aside WHERE id = :id""")


@transaction.atomic
def answer_frame(user: User, key: UUID, answers: Sequence[Any], *, in_time: bool = False) -> Frame:
    """Store the votes and grade the frame. A second answer changes nothing.

    `answers` has an item for each picture: a cell's `Answer`, or a patch's taps.
    `in_time` is the device's word that an exam's frame was banked before the clock ran out.
    """
    frame, skill = _frame_to_answer(user, key)
    if not frame.answered_at:
        _record(frame, skill, answers, in_time=in_time)
    return frame


@transaction.atomic
def answer_and_deal(
    user: User, key: UUID, answers: Sequence[Any], holding: Collection[UUID], *, in_time: bool
) -> tuple[Frame, Frame | None]:
    """The same, and in play also what `deal` would then give, or None where it would refuse."""
    frame, skill = _frame_to_answer(user, key)
    if not frame.answered_at:
        _record(frame, skill, answers, in_time=in_time)
    with suppress(Refused):
        return frame, deal_to(skill, Mode.PLAY, holding) if frame.mode == Mode.PLAY else None
    return frame, None


def _record(frame: Frame, skill: Skill, answers: Sequence[Any], *, in_time: bool) -> None:
    player, kept, kind = frame.player, frame.answers, kind_of(frame.question_id, frame.mode)
    frame.answers, frame.answered_at = kind.read(frame, answers), timezone.now()
    frame.result = kind.grade(frame)
    if frame.mode == Mode.PLAY:
        require_not_suspended(player)
        frame.result["had_slide"] = bool(frame.slide_cells)
        player.frames_answered += 1
        frame.number, frame.stage = player.frames_answered, Stage.ANSWERED
        frame.set_aside = SetAside.LAPSE if skill.needs_practice else SetAside.NO
        with together():
            _store_votes(frame, frame.answers)
            _save_count(**vars(player))
            _save_answers(**vars(frame))
        wake("game.weigh")
    else:
        # Teaching cells say little of real skill, so they leave no votes.
        if frame.mode == Mode.EXAM:
            exams.record_frame(skill, frame, kept, in_time=in_time)
        else:
            _RECORDERS[frame.mode](skill, frame)
        frame.stage = Stage.DONE
        _save_answers(**vars(frame))


@transaction.atomic
def keep_marks(user: User, key: UUID, answers: Sequence[str]) -> Frame:
    """Keep the marks on an exam's frame, which count if time runs out before it is banked."""
    frame, _skill = _frame_to_answer(user, key)
    if frame.exam is None:
        raise Refused(_("Only an exam keeps the marks of a frame that is not banked."), "no_exam")
    if frame.answered_at:
        return frame
    if exams.is_over(frame.exam):
        return answer_frame(user, key, answers, in_time=True)
    frame.answers = kind_of(frame.question_id, frame.mode).read(frame, answers)
    frame.save(update_fields=["answers"])
    exams.add_up(frame.exam, frame)
    return frame


def _frame_to_answer(user: User, key: UUID) -> tuple[Frame, Skill]:
    """Locked, with the player's skill at its question."""
    player = locked_player(user)
    if not (found := _locked_frame(player=player.pk, key=key)):
        raise Frame.DoesNotExist
    (frame,) = found
    frame.player = player
    return frame, skill_at(player, frame.question_id)


def _store_votes(frame: Frame, answers: Sequence[str]) -> None:
    voted = {Part.SLIDE: False, Part.CONTROL: True}
    votes = [
        (frame.pk, frame.player_id, cell, answer, voted[part])
        for (cell, part, *_), answer in zip(frame.layout, answers, strict=True)
        if part in voted
    ]
    # An expired frame's cell may have been dealt to the same player again; the first vote stands.
    insert_rows(Vote, ["frame", "player", "cell", "answer", "is_control"], votes)
    opinions = [
        (frame.pk, frame.player_id, cell, answer)
        for (cell, part, *_), answer in zip(frame.layout, answers, strict=True)
        if part == Part.NOMINEE
    ]
    insert_rows(Opinion, ["frame", "player", "cell", "answer"], opinions)
