"""What each level of exam holds, and what passes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from gameserver.cells.library import HARD_CELLS
from gameserver.cells.models import Pool
from gameserver.cells.shelves import Shelves
from gameserver.game import teaching
from gameserver.game.models import Level
from gameserver.questions.models import Question
from gameserver.refusal import Refused

# The first two allow three mistakes of each kind, and are what fusion expects of a newcomer.
_RATES = {Level.BASIC: (0.85, 0.95), Level.ADVANCED: (0.8, 0.8), Level.RACE: (0.85, 0.95)}
_COUNTS: dict[str, dict[int, int]] = {
    Level.BASIC: {True: 24, False: 72},
    Level.RACE: {True: 12, False: 36},
}
BASIC_CELLS = sum(_COUNTS[Level.BASIC].values())
_PICTURES = {Level.BASIC: 48, Level.ADVANCED: 48, Level.RACE: 24}  # At a question with classes.
_FEWEST_HARD = 8  # Of each of two labels.


@dataclass(frozen=True)
class PassMark:
    """Two rates at a question of yes or no, and otherwise one score."""

    sensitivity: float = 0
    specificity: float = 0
    score: float = 0


def pass_mark(question: Question, level: str) -> PassMark:
    return (
        PassMark(score=question.pass_mark / 100)
        if question.classes
        else PassMark(*_RATES[Level(level)])
    )


def counts_for(shelves: Shelves, level: str) -> Mapping[int, int]:
    """The cells of each label. Empty if there are too few hard cells for an advanced exam."""
    if level != Level.ADVANCED:
        return (
            teaching.evenly(shelves, _PICTURES[Level(level)]) if shelves.classes else _COUNTS[level]
        )
    sizes = {label: min(len(shelves[Pool.HARD, label]), HARD_CELLS) for label in shelves.labels}
    if sorted(sizes.values())[-2] < _FEWEST_HARD:
        return {}
    return teaching.evenly(shelves, min(sum(sizes.values()), _PICTURES[Level.ADVANCED]), Pool.HARD)


def draw_paper(shelves: Shelves, level: str) -> list[tuple[int, int]]:
    if not (counts := counts_for(shelves, level)):
        raise Refused(
            _("There are not enough hard cells for an advanced exam yet."), "no_hard_cells"
        )
    return teaching.draw(shelves, counts, Pool.HARD if level == Level.ADVANCED else Pool.TEACHING)
