"""Frames of whole pictures, each of which is given one of the question's classes."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings
from gameserver.cells.queries import tiles_of
from gameserver.cells.shelves import Shelves
from gameserver.game import claiming, controls, grading
from gameserver.game.grading import WrongLength
from gameserver.game.models import Answer, Frame, Part, Skill, Slot, Spread
from gameserver.questions.models import class_count, question_named
from gameserver.refusal import Refused
from vision.pictures import SIDE, picture_sheet

FRAME_SIZE = 12  # Every picture needs an answer, and is seldom as plain as a red cell.
_COLUMNS = 4


def for_play(skill: Skill, site: SiteSettings, taken: set[int]) -> Spread:
    """With no fillers. Only a player whose votes have no weight gets controls alone, to earn it."""
    shelves = Shelves.of(site, skill.question_id)
    most = controls.most_controls(shelves)
    count = min(controls.control_count(skill, site, FRAME_SIZE), most)
    pictures = claiming.claim_cells(skill, FRAME_SIZE - count, taken) if most else {}
    if not pictures:
        if not most or (skill.is_informative and not skill.player.is_rushing):
            raise Refused(_("No picture needs your answer at the moment."), "nothing_to_read")
        count = min(FRAME_SIZE, most)
    slots = [Slot(cell, Part.SLIDE) for cell in pictures]
    slots += controls.choose_controls(skill, shelves, count, [], taken)
    return Spread([slot._replace(turn=None) for slot in slots])


def measure(frame: Frame) -> tuple[int, int, int]:
    return len(frame.layout), _COLUMNS, SIDE


def draw(frame: Frame) -> bytes:
    return _sheet(frame.question_id, frame.slots, _COLUMNS)


def draw_one(question: str, slot: Slot) -> bytes:
    return _sheet(question, [slot], columns=1)


def _sheet(question: str, slots: Sequence[Slot], columns: int) -> bytes:
    tiles = tiles_of([slot.cell for slot in slots])
    may_turn = question_named(question).may_turn
    turns = [(slot.turn or 0) * may_turn for slot in slots]
    return picture_sheet([tiles.get(slot.cell) for slot in slots], turns, columns)


def read(frame: Frame, given: Sequence[Any]) -> list[str]:
    classes = class_count(frame.question_id)
    allowed = [Answer.UNSURE, *map(str, range(classes))]
    if len(given) != len(frame.layout) or any(answer not in allowed for answer in given):
        message = _("This frame needs %(count)d answers, each from 0 to %(last)d or “unsure”.")
        raise WrongLength(message % {"count": len(frame.layout), "last": classes - 1})
    return list(given)


def grade(frame: Frame) -> dict[str, Any]:
    result = grading.grade(frame)
    labels = [None if label is None else int(label) for label in result["truth"]]
    return result | {"truth": [None] * len(labels), "labels": labels}
