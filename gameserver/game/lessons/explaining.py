"""Why a teaching cell is what it is. Only what a person has said is told as a fact."""

from base64 import b64encode
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.utils.translation import gettext as _

from gameserver.cells.models import Cell, Pool
from gameserver.cells.queries import tiles_of
from gameserver.game.field_guide import ENTRIES
from gameserver.game.kinds import kind_of, teaching_shelves
from gameserver.game.models import LABELS, Lesson, Part, Slot
from gameserver.questions.models import STAGE, THICK, THIN, Question
from vision.looks import Looks, looks_of

COMPARED = 500  # The plain cells of a label among which the most similar is sought.
_VISIBLE = 0.08  # The darkness of the faintest spot worth pointing at. Most clear cells have less.
_looks = lru_cache(maxsize=4_000)(looks_of)  # With its tiles, about 30 MB.


@dataclass(frozen=True)
class Shown:
    """`spot` is where to look, as shares of the side from the left and the top."""

    name: str
    jpeg: str
    spot: tuple[float, float] | None
    is_drawn: bool


@dataclass(frozen=True)
class Explanation:
    cell: Shown
    answer: str
    remarks: list[str]
    note: str
    other: Shown | None


def looks_of_cells(cell_ids: Collection[int]) -> dict[int, Looks]:
    """Erased cells are left out."""
    return {cell: _looks(tile) for cell, tile in tiles_of(cell_ids).items()}


def explain(question: Question, slot: Slot, answer: str | None) -> Explanation:
    """`answer` is what the player said, if anything."""
    label, said = int(slot.label or 0), LABELS.get(answer or "")
    shown, lesson = _shown(question, slot), Lesson.objects.filter(cell=slot.cell).first()
    others = [each for each in range(len(question.label_names)) if each != label]
    other = _most_similar(question, slot.cell, [said] if said in others else others)
    remarks = [_pointing(question.pk, label) if shown.spot else "", _naming(question.pk, lesson)]
    if question.classes:
        remarks.append(question.choices[label].guidance)
    in_words = _("Can’t tell") if said is None else question.label_names[said]
    return Explanation(
        cell=shown,
        answer="" if answer is None else in_words,
        remarks=list(filter(None, remarks)),
        note=lesson.note if lesson else "",
        other=other and _shown(question, other),
    )


def _shown(question: Question, slot: Slot) -> Shown:
    jpeg, spot = kind_of(question.pk).draw_one(question.pk, slot), None
    if question.pk == THICK:
        spot = (0.5, 0.5)  # Its tiles are centred on their spots.
    elif question.pk in (THIN, STAGE) and (looks := looks_of(jpeg)).darkness > _VISIBLE:
        spot = (looks.x, looks.y)
    is_drawn = Cell.objects.filter(pk=slot.cell, is_drawn=True).exists()
    return Shown(question.label_names[slot.label or 0], b64encode(jpeg).decode(), spot, is_drawn)


def _most_similar(question: Question, cell: int, labels: Sequence[int | None]) -> Slot | None:
    shelves = teaching_shelves(question.pk)
    label_of = {
        other: label
        for label in shelves.labels
        if label in labels
        for pool in (Pool.TEACHING, Pool.HARD)
        for other in shelves[pool, label].ids[: COMPARED // len(labels)].tolist()
    }
    looks = looks_of_cells([cell, *label_of])
    if (own := looks.pop(cell, None)) is None or not looks:
        return None
    distances = np.linalg.norm([each.traits - own.traits for each in looks.values()], axis=1)
    nearest = list(looks)[distances.argmin()]
    return Slot(nearest, Part.TEACHING, label_of[nearest], 0)


def _pointing(question: str, label: int) -> str:
    if question == THICK:
        return _("The circle marks the spot in question.")
    if question == THIN and not label:
        return _("The circle marks the darkest spot, which may be what looked like a parasite.")
    return _("The circle marks the darkest spot, which is usually the parasite.")


def _naming(question: str, lesson: Lesson | None) -> str:
    entry = next((each for each in ENTRIES if lesson and each.kind == lesson.look_alike), None)
    if not (entry and lesson):
        return ""
    words = _("Named by an expert: %(name)s.") if lesson.noted_by_id else _("Drawn as: %(name)s.")
    named = words % {"name": entry.name}
    return f"{named} {entry.description}" if question == THIN else named
