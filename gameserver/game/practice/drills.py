"""Endless practice, near the player's level, in which missed cells come round again."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from gameserver.cells.models import REVEALED
from gameserver.cells.shelves import Shelves
from gameserver.game import teaching
from gameserver.game.grading import marks_of
from gameserver.game.kinds import kind_of
from gameserver.game.models import Frame, MissedCell, Mode, Part, PracticeRecord, Skill, Slot
from gameserver.game.practice import ratings
from gameserver.questions.models import class_count
from gameserver.refusal import Refused

FRAME_SIZE = 12  # Half the game's, so that cells are larger and feedback comes sooner.
_PREVALENCE = 0.5  # So that leaning either way earns no rating.
_MOST_MISSED_PER_FRAME = 4
# Frames until a cell returns after the miss, and after one right answer. A second ends it.
_RESTS = (0, 4)


@dataclass(frozen=True)
class PracticeState:
    cells: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    to_revisit: int
    exam_required: bool
    rating: int
    rating_margin: int  # Of its 95% interval.
    is_provisional: bool


def practice_state(skill: Skill) -> PracticeState:
    record = _record_of(skill)
    has_classes, rating = class_count(skill.question_id), ratings.rating_of(skill)
    return PracticeState(
        cells=record.cells,
        accuracy=record.accuracy,
        sensitivity=None if has_classes else record.sensitivity,
        specificity=None if has_classes else record.specificity,
        to_revisit=_to_revisit(skill).count(),
        exam_required=skill.needs_practice and kind_of(skill.question_id).way_back == Mode.EXAM,
        rating=round(rating.value),
        rating_margin=round(2 * rating.deviation),
        is_provisional=rating.deviation > ratings.SETTLED_DEVIATION,
    )


def next_slots(skill: Skill, shelves: Shelves, taken: Collection[int]) -> list[Slot]:
    due = _to_revisit(skill).filter(due__lte=_record_of(skill).frames).exclude(cell__in=taken)
    again = due.order_by("due", "pk").values_list("cell", "cell__reference")
    cells = dict(again[:_MOST_MISSED_PER_FRAME])
    # Twice as many as could be needed, so that there are others for those already on the table.
    fresh = ratings.cells_near(skill, shelves, _mix(shelves, 2 * FRAME_SIZE))
    if not fresh:
        raise Refused(_("The library has no teaching cells yet."), "empty_library")
    random.shuffle(fresh)
    for cell, label in sorted(fresh, key=lambda drawn: drawn[0] in taken):
        if len(cells) < FRAME_SIZE:
            cells[cell] = label
    return [Slot(cell, Part.TEACHING, label) for cell, label in cells.items()]


def _mix(shelves: Shelves, total: int) -> Mapping[int, int]:
    if shelves.classes:
        return teaching.evenly(shelves, total)
    infected = sum(random.random() < _PREVALENCE for _ in range(total))
    return {True: infected, False: total - infected}


def record_frame(skill: Skill, frame: Frame) -> None:
    record = _record_of(skill)
    graded = [(bool(label), mark) for label, mark in marks_of(frame, Part.TEACHING)]
    infected = sum(label for label, _ in graded)
    record.frames += 1
    record.infected += infected
    record.healthy += len(graded) - infected
    record.found += graded.count((True, 1))
    record.cleared += graded.count((False, 1))
    record.save()

    is_right = {slot.cell: mark == 1 for slot, (_, mark) in zip(frame.slots, graded, strict=True)}
    known = skill.missed.filter(cell__in=is_right)
    passes = {cell: count + 1 for cell, count in known.values_list("cell", "passes")}
    # A cell that comes round again may be remembered, which is no skill.
    ratings.rate(skill, {cell: right for cell, right in is_right.items() if cell not in passes})
    passes |= {cell: 0 for cell, right in is_right.items() if not right}
    known.delete()
    MissedCell.objects.bulk_create(
        MissedCell(skill=skill, cell_id=cell, passes=count, due=record.frames + _RESTS[count])
        for cell, count in passes.items()
        if count < len(_RESTS)
    )


def _record_of(skill: Skill) -> PracticeRecord:
    return PracticeRecord.objects.filter(skill=skill).first() or PracticeRecord(skill=skill)


def _to_revisit(skill: Skill) -> QuerySet[MissedCell]:
    """A cell that has left the teaching pools may no longer show its label."""
    return skill.missed.filter(cell__pool__in=REVEALED)
