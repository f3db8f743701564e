"""What differs between questions in the game: how a frame is chosen and drawn, and how it is read.

Every frame is a list of cells and gets an answer for each, so votes, skills, the gate and fusion
are the same for all kinds.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from gameserver.accounts.models import SiteSettings
from gameserver.cells.shelves import Shelves
from gameserver.game import grading, grids
from gameserver.game.classes import frames
from gameserver.game.hunt import choosing, reading
from gameserver.game.models import Frame, Mode, Skill, Slot, Spread
from gameserver.questions.models import THICK, class_count
from gameserver.refusal import Refused


@dataclass(frozen=True)
class Kind:
    """One way of playing. A frame's *pictures* are the squares of its image."""

    modes: Collection[Mode]  # With no exam, a player who is sent back takes the gate again.
    shelves: type[Shelves]
    gate_pictures: int  # In one frame.
    for_play: Callable[[Skill, SiteSettings, set[int]], Spread]  # Leaving out those cells.
    for_teaching: Callable[[list[Slot]], Spread]  # One picture for each of those cells.
    measure: Callable[[Frame], tuple[int, int, int]]  # Pictures, columns, and a picture's side.
    draw: Callable[[Frame], bytes]
    draw_one: Callable[[Frame, Slot], bytes]
    read: Callable[[Frame, Sequence[Any]], Sequence[str]]  # From what was sent for each picture.
    grade: Callable[[Frame], dict[str, Any]]
    scored: Callable[[Frame], Sequence[tuple[int, int]]]  # The labels and marks that earn points.
    has_own_leaderboard: bool = False  # An owner's easy project must not win the site's.


GRID = Kind(
    modes=tuple(Mode),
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
    modes=(Mode.GATE, Mode.PLAY),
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
    modes=(Mode.GATE, Mode.PLAY, Mode.PRACTICE),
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
_KINDS = {THICK: HUNT}


def kind_of(question: str) -> Kind:
    return CLASSES if class_count(question) else _KINDS.get(question, GRID)


def require_mode(question: str, mode: Mode) -> None:
    if mode not in kind_of(question).modes:
        raise Refused(_("This question has no practice frames and no exam."), "no_such_mode")
