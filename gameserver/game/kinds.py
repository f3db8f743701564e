"""What differs between questions in the game: how a frame is chosen and drawn, and how it is read.

Every frame is a list of cells and gets an answer for each, so votes, skills, the gate and fusion
are the same for all kinds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gameserver.accounts.models import SiteSettings
from gameserver.cells.shelves import Shelves
from gameserver.game import grading, grids
from gameserver.game.classes import frames
from gameserver.game.hunt import choosing, reading
from gameserver.game.models import Frame, Mode, Skill, Slot, Spread
from gameserver.questions.models import THICK, class_count


@dataclass(frozen=True)
class Kind:
    """One way of playing. A frame's *pictures* are the squares of its image."""

    way_back: Mode  # What a player who is sent back to practice must pass.
    shelves: type[Shelves]
    gate_pictures: int  # In one frame.
    for_play: Callable[[Skill, SiteSettings, set[int]], Spread]  # Leaving out those cells.
    for_teaching: Callable[[list[Slot]], Spread]  # One picture for each of those cells.
    measure: Callable[[Frame], tuple[int, int, int]]  # Pictures, columns, and a picture's side.
    draw: Callable[[Frame], bytes]
    draw_one: Callable[[str, Slot], bytes]  # One cell of that question, alone.
    read: Callable[[Frame, Sequence[Any]], Sequence[str]]  # From what was sent for each picture.
    grade: Callable[[Frame], dict[str, Any]]
    scored: Callable[[Frame], Sequence[tuple[int, int]]]  # The labels and marks that earn points.
    has_own_leaderboard: bool = False  # An owner's easy project must not win the site's.


GRID = Kind(
    way_back=Mode.EXAM,
    shelves=Shelves,
    gate_pictures=grids.FRAME_SIZE,
    for_play=grids.for_play,
    for_teaching=Spread,
    measure=grids.measure,
    draw=grids.draw,
    draw_one=grids.draw_one,
    read=grids.read,
    grade=grading.grade,
    scored=grading.marks_on_controls,
)
HUNT = Kind(
    way_back=Mode.GATE,
    shelves=choosing.FieldShelves,
    gate_pictures=1,
    for_play=choosing.for_play,
    for_teaching=choosing.for_teaching,
    measure=reading.measure,
    draw=reading.draw,
    draw_one=grids.draw_one,
    read=reading.take_taps,
    grade=reading.grade,
    scored=reading.scored,
)
CLASSES = Kind(
    way_back=Mode.GATE,
    shelves=Shelves,
    gate_pictures=frames.FRAME_SIZE,
    for_play=frames.for_play,
    for_teaching=Spread,
    measure=frames.measure,
    draw=frames.draw,
    draw_one=frames.draw_one,
    read=frames.read,
    grade=frames.grade,
    scored=grading.marks_on_controls,
    has_own_leaderboard=True,
)
# Practice and exams are about telling one spot from another, so they show spots and not patches.
SPOTS = replace(GRID, shelves=choosing.FieldShelves, way_back=Mode.GATE)


def kind_of(question: str, mode: str = Mode.PLAY) -> Kind:
    if question == THICK:
        return HUNT if mode in (Mode.GATE, Mode.PLAY) else SPOTS
    return CLASSES if class_count(question) else GRID


def teaching_shelves(question: str) -> Shelves:
    return kind_of(question, Mode.PRACTICE).shelves.of(SiteSettings.current(), question)
