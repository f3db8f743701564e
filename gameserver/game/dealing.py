"""Dealing frames."""

import random
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings, User
from gameserver.cells import queue
from gameserver.game import claiming, controls, gate
from gameserver.game.handover import FRAME_LIFETIME
from gameserver.game.models import Frame, Mode, Part, Player, Slot, Stage
from gameserver.game.players import locked_player, require_not_suspended
from gameserver.game.practice import drills, exams
from gameserver.refusal import Refused
from gameserver.sql import prepared

FRAME_SIZE = 24
MAX_OPEN_FRAMES = 2  # One on the screen, and one ready behind it.
_TURNS = 8  # The rotations and mirrorings of a square.


@transaction.atomic
def deal(user: User, mode: Mode, holding: Collection[UUID] = ()) -> Frame:
    """An open frame that the player's device is not `holding`, or else a new one.

    So asking again never skips a frame, and a deal whose reply was lost is simply repeated.
    """
    player = locked_player(user)
    site = SiteSettings.current()
    frame = _blank_frame(player, site, mode)
    still_open = [
        earlier
        for earlier in _open_frames(player.pk, mode)
        if (earlier.attempt_id, earlier.exam_id) == (frame.attempt_id, frame.exam_id)
        and (earlier.expires_at is None or earlier.expires_at > frame.dealt_at)
    ]
    for earlier in sorted(still_open, key=lambda open_: open_.pk):
        if earlier.key not in holding:
            return earlier
    if len(still_open) >= MAX_OPEN_FRAMES:
        raise Refused(_("Answer one of your open frames first."), "too_many_frames")

    taken = {cell for earlier in still_open for cell, *_ in earlier.layout}
    if frame.attempt:
        slots = gate.next_slots(frame.attempt, FRAME_SIZE)
    elif frame.exam:
        slots = exams.next_slots(frame.exam, FRAME_SIZE)
    elif mode == Mode.PRACTICE:
        slots = drills.next_slots(player, site, taken)
    else:
        slots = _play_slots(player, site, taken)
        player.last_dealt_at = frame.dealt_at
        prepared.update(player, "last_dealt_at", "panel_infected", "panel_healthy", "panel_library")
    random.shuffle(slots)
    frame.layout = [[*slot[:-1], random.randrange(_TURNS)] for slot in slots]
    frame.holds_cells = bool(held := frame.slide_cells)
    queue.hold(held)
    prepared.insert(frame)
    return frame


@prepared.Prepared
def _open_frames(player: int, mode: str) -> QuerySet[Frame]:
    return Frame.objects.filter(player=player, stage=Stage.OPEN, mode=mode)


def _blank_frame(player: Player, site: SiteSettings, mode: Mode) -> Frame:
    """An unsaved frame without its cells, if the player may have one of this mode."""
    frame = Frame(player=player, mode=mode, dealt_at=timezone.now())
    if mode == Mode.GATE:
        require_not_suspended(player)
        frame.attempt = gate.running_attempt(player, site)
    elif mode == Mode.EXAM:
        frame.exam = exams.running_exam(player)
        frame.expires_at = frame.exam.ends_at + exams.GRACE
    elif mode == Mode.PLAY:
        require_not_suspended(player)
        if player.qualified_at is None:
            raise Refused(_("Pass the training gate first."), "gate_required")
        if player.needs_practice:
            raise Refused(_("Pass the practice exam to play again."), "practice_required")
        frame.expires_at = frame.dealt_at + FRAME_LIFETIME
    return frame


def _play_slots(player: Player, site: SiteSettings, taken: set[int]) -> list[Slot]:
    control_count = min(
        controls.control_count(player, site, FRAME_SIZE), controls.most_controls(site)
    )
    looks = claiming.claim_cells(player, FRAME_SIZE - control_count, taken)
    slots = [Slot(cell, Part.SLIDE) for cell in looks]
    taken = taken | looks.keys()
    slots += controls.choose_controls(player, site, control_count, list(looks.values()), taken)
    taken |= {slot.cell for slot in slots}
    slots += controls.choose_fillers(site, FRAME_SIZE - len(slots), taken)
    if not slots:
        raise Refused(_("The library has no cells yet."), "empty_library")
    return slots
