"""What the gate, practice and the exam share: drawing teaching cells, and going over mistakes."""

import random
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers

from gameserver.cells.models import Pool
from gameserver.cells.shelves import Shelves
from gameserver.game.grading import marks_of
from gameserver.game.models import Exam, Frame, GateAttempt, Part, Slot
from gameserver.refusal import Refused


class Mistake(NamedTuple):
    frame: str
    place: int
    infected: bool

    @property
    def tile(self) -> str:
        return reverse("frame-tile", args=[self.frame, self.place])


class MistakeSerializer(serializers.Serializer):
    tile = serializers.CharField(help_text="The address of its picture.")
    infected = serializers.BooleanField(help_text="What the cell really is.")


def draw(shelves: Shelves, *, infected: int, healthy: int) -> list[tuple[int, bool]]:
    """So many of each label, shuffled. They are distinct if the library has enough."""
    cells = [*_draw(shelves, True, infected), *_draw(shelves, False, healthy)]
    random.shuffle(cells)
    return cells


def next_slots(round_: GateAttempt | Exam, count: int) -> list[Slot]:
    """Take the next cells of a round's draw. None are left once all have been dealt."""
    cells = round_.cells[round_.dealt : round_.dealt + count]
    round_.dealt += len(cells)
    round_.save(update_fields=["dealt"])
    return [Slot(cell, Part.TEACHING, infected) for cell, infected in cells]


def mistakes_in(frame: Frame) -> list[Mistake]:
    """Of a frame of teaching cells. These are beyond doubt, so to abstain is a mistake."""
    return [
        Mistake(str(frame.key), place, infected)
        for place, (infected, mark) in enumerate(marks_of(frame, Part.TEACHING))
        if mark != 1
    ]


def _draw(shelves: Shelves, infected: bool, count: int) -> list[tuple[int, bool]]:
    ids = shelves[Pool.TEACHING, infected].ids.tolist()
    if not ids:
        raise Refused(_("The library has no teaching cells yet."), "empty_library")
    rounds, rest = divmod(count, len(ids))
    return [(cell, infected) for cell in ids * rounds + random.sample(ids, rest)]
