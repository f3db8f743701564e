"""Dealing frames."""

import random
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.game import access, gate
from gameserver.game.handover import FRAME_LIFETIME
from gameserver.game.kinds import kind_of
from gameserver.game.models import Frame, Mode, Skill, Stage
from gameserver.game.players import locked_skill, require_not_suspended
from gameserver.game.practice import drills, exams
from gameserver.questions.models import THIN
from gameserver.refusal import Refused
from gameserver.sql.statements import Select, Statement, together
from vision.sheets import TURNS

MAX_OPEN_FRAMES = 2  # One on the screen, and one ready behind it.


@transaction.atomic
def deal(user: User, mode: Mode, holding: Collection[UUID] = (), question: str = THIN) -> Frame:
    """An open frame that the player's device is not `holding`, or else a new one.

    So asking again never skips a frame, and a deal whose reply was lost is simply repeated.
    """
    return deal_to(locked_skill(user, question), mode, holding)


def deal_to(skill: Skill, mode: Mode, holding: Collection[UUID]) -> Frame:
    """The same, for a caller who holds the player's lock."""
    site = SiteSettings.current()
    frame = _blank_frame(skill, site, mode)
    still_open = [
        earlier
        for earlier in _open_frames(player=skill.player_id, question=skill.question_id, mode=mode)
        if (earlier.attempt_id, earlier.exam_id) == (frame.attempt_id, frame.exam_id)
        and (earlier.expires_at is None or earlier.expires_at > frame.dealt_at)
    ]
    for earlier in sorted(still_open, key=lambda open_: open_.pk):
        if earlier.key not in holding:
            return earlier
    if len(still_open) >= MAX_OPEN_FRAMES:
        raise Refused(_("Answer one of your open frames first."), "too_many_frames")

    taken = {cell for earlier in still_open for cell, *_ in earlier.layout}
    kind = kind_of(skill.question_id, mode)
    if frame.attempt:
        slots, patches = kind.for_teaching(gate.next_slots(frame.attempt, kind.gate_pictures))
    elif frame.exam:
        slots, patches = kind.for_teaching(exams.next_slots(frame.exam, kind.gate_pictures))
    elif mode == Mode.PRACTICE:
        shelves = kind.shelves.of(site, skill.question_id)
        slots, patches = kind.for_teaching(drills.next_slots(skill, shelves, taken))
    else:
        slots, patches = kind.for_play(skill, site, taken)
        skill.last_dealt_at = frame.dealt_at
    random.shuffle(slots)
    frame.layout = [
        [*rest, random.randrange(len(TURNS)) if turn is None else turn] for *rest, turn in slots
    ]
    frame.holds_cells = bool(frame.slide_cells)
    with together():
        if mode == Mode.PLAY:
            _save_dealing(**vars(skill))
        ((frame.pk,),) = _insert_frame(**vars(frame))
    frame._state.adding = False
    for patch in patches:
        patch.frame = frame
        patch.save()
    return frame


_open_frames = Select(
    Frame,
    f"""WHERE player_id = :player AND stage = {Stage.OPEN}
    AND question_id = :question AND mode = :mode""",
)
_save_dealing = Statement("""
    UPDATE game_skill SET last_dealt_at = :last_dealt_at, panel_library = :panel_library,
    panel_infected = :panel_infected, panel_healthy = :panel_healthy WHERE id = :id""")
_insert_frame = Statement("""
    INSERT INTO game_frame (
        key, player_id, question_id, mode, attempt_id, exam_id, layout,
        stage, holds_cells, dealt_at, expires_at, set_aside
    ) VALUES (
        :key, :player_id, :question_id, :mode, :attempt_id, :exam_id, :layout,
        :stage, :holds_cells, :dealt_at, :expires_at, :set_aside
    ) RETURNING id""")


def _blank_frame(skill: Skill, site: SiteSettings, mode: Mode) -> Frame:
    """An unsaved frame without its cells, if the player may have one of this mode."""
    access.require_open(skill.player.user, skill.question_id, mode)
    frame = Frame(
        player=skill.player, question_id=skill.question_id, mode=mode, dealt_at=timezone.now()
    )
    if mode == Mode.GATE:
        require_not_suspended(skill.player)
        frame.attempt = gate.running_attempt(skill, site)
    elif mode == Mode.EXAM:
        frame.exam = exams.running_exam(skill)
        frame.expires_at = frame.exam.ends_at + exams.GRACE
    elif mode == Mode.PLAY:
        require_not_suspended(skill.player)
        if skill.qualified_at is None:
            raise Refused(_("Pass the training gate first."), "gate_required")
        if skill.needs_practice:
            raise Refused(_("Pass the practice exam to play again."), "practice_required")
        frame.expires_at = frame.dealt_at + FRAME_LIFETIME
    return frame
