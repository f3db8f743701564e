"""What the gate, practice and the exam share: drawing teaching cells, and going over mistakes."""

import random
from collections import Counter
from collections.abc import Mapping
from itertools import cycle, islice
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers

from gameserver.cells.models import Pool
from gameserver.cells.shelves import Shelf, Shelves
from gameserver.game.grading import marks_of
from gameserver.game.models import Exam, Frame, GateAttempt, Part, Slot
from gameserver.refusal import Refused


class Mistake(NamedTuple):
    frame: str
    place: int
    label: int

    @property
    def infected(self) -> bool:
        return bool(self.label)

    @property
    def tile(self) -> str:
        return reverse("frame-tile", args=[self.frame, self.place])


class MistakeSerializer(serializers.Serializer):
    tile = serializers.CharField(
        help_text="Its picture's address. Add `explanation/` to learn why."
    )
    infected = serializers.BooleanField(help_text="What the cell really is.")
    right_answer = serializers.IntegerField(source="label", help_text="Its class, or 1 for yes.")


def draw(
    shelves: Shelves, counts: Mapping[int, int], pool: Pool = Pool.TEACHING
) -> list[tuple[int, int]]:
    """So many of each label, shuffled. They are distinct if the library has enough."""
    cells = [
        each
        for label, count in counts.items()
        for each in _draw(shelves[pool, label], label, count)
    ]
    random.shuffle(cells)
    return cells


def evenly(shelves: Shelves, total: int, pool: Pool = Pool.TEACHING) -> Counter[int]:
    """How many of each class to draw: in turns, so that a rare class's few are not repeated."""
    sizes = {label: len(shelves[pool, label]) for label in shelves.labels}
    order = random.sample(list(sizes), len(sizes))
    turns = [label for turn in range(total) for label in order if turn < sizes[label]]
    return Counter(islice(cycle(turns or order), total))


def next_slots(round_: GateAttempt | Exam, count: int) -> list[Slot]:
    """Take the next cells of a round's draw. None are left once all have been dealt."""
    cells = round_.cells[round_.dealt : round_.dealt + count]
    round_.dealt += len(cells)
    round_.save(update_fields=["dealt"])
    return [Slot(cell, Part.TEACHING, label) for cell, label in cells]


def mistakes_in(frame: Frame) -> list[Mistake]:
    """Of a frame of teaching cells. These are beyond doubt, so to abstain is a mistake."""
    return [
        Mistake(str(frame.key), place, label)
        for place, (label, mark) in enumerate(marks_of(frame, Part.TEACHING))
        if mark != 1
    ]


def _draw(shelf: Shelf, label: int, count: int) -> list[tuple[int, int]]:
    ids = shelf.ids.tolist()
    if not ids:
        raise Refused(_("The library has no teaching cells yet."), "empty_library")
    rounds, rest = divmod(count, len(ids))
    return [(cell, label) for cell in ids * rounds + random.sample(ids, rest)]
