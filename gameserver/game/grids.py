"""Frames that are a grid of tiles, one for each cell."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import resting_turn
from gameserver.cells.queries import sheet_of
from gameserver.cells.shelves import Shelves
from gameserver.game import claiming, controls
from gameserver.game.grading import WrongLength
from gameserver.game.models import Answer, Frame, Part, Skill, Slot, Spread
from gameserver.refusal import Refused
from vision.sheets import TILE

FRAME_SIZE = 24
_COLUMNS = 6
_ANSWERS = Answer.values


def for_play(skill: Skill, site: SiteSettings, taken: set[int]) -> Spread:
    shelves = Shelves.of(site, skill.question_id)
    control_count = min(
        controls.control_count(skill, site, FRAME_SIZE), controls.most_controls(shelves)
    )
    looks = claiming.claim_cells(skill, FRAME_SIZE - control_count, taken)
    slots = [Slot(cell, Part.SLIDE, turn=resting_turn(cell)) for cell in looks]
    taken = taken | looks.keys()
    slots += controls.choose_controls(skill, shelves, control_count, list(looks.values()), taken)
    taken |= {slot.cell for slot in slots}
    slots += controls.choose_fillers(shelves, FRAME_SIZE - len(slots), taken)
    if not slots:
        raise Refused(_("The library has no cells yet."), "empty_library")
    return Spread(slots)


def measure(frame: Frame) -> tuple[int, int, int]:
    return len(frame.layout), _COLUMNS, TILE


def draw(frame: Frame) -> bytes:
    layout = frame.layout
    return sheet_of([slot[0] for slot in layout], [slot[-1] for slot in layout], _COLUMNS)


def draw_one(_question: str, slot: Slot) -> bytes:
    return sheet_of([slot.cell], [slot.turn or 0], columns=1)


def read(frame: Frame, given: Sequence[Any]) -> list[Answer]:
    if len(given) != len(frame.layout) or any(answer not in _ANSWERS for answer in given):
        raise WrongLength(_("This frame needs %(count)d answers.") % {"count": len(frame.layout)})
    return list(given)
