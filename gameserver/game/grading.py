"""What a frame's answers are worth at once."""

from collections.abc import Sequence
from typing import Any

from gameserver.game.models import LABELS, Frame, Mode, Part

POINTS_PER_CELL = 10
_GOOD_SHARE = 0.75  # Four controls of five: a fair reader makes it in most frames, a coin in few.


class WrongLength(ValueError):
    """There is not one answer for each of a frame's pictures."""

    def __init__(self, message: str, field: str = "answers") -> None:
        super().__init__(message)
        self.field = field


def mark(answer: str, label: int | None) -> int:
    """1 if the answer is right, -1 if it is wrong, and 0 if it abstains."""
    said = LABELS.get(answer)
    return 0 if said is None or label is None else 1 if said == label else -1


def marks_of(frame: Frame, part: Part) -> list[tuple[int, int]]:
    """The label and the mark of each of an answered frame's cells that plays this part."""
    return [
        (label or False, mark(answer, label))
        for (_, its_part, label, _), answer in zip(frame.layout, frame.answers or (), strict=True)
        if its_part == part
    ]


def marks_on_controls(frame: Frame) -> list[tuple[int, int]]:
    return marks_of(frame, Part.CONTROL)


def is_good(marks: Sequence[int]) -> bool:
    return bool(marks) and marks.count(1) >= _GOOD_SHARE * len(marks)


def grade(frame: Frame) -> dict[str, Any]:
    """All that the player is told of a frame: totals, and the labels of its teaching cells."""
    in_play, reveals = frame.mode == Mode.PLAY, frame.mode != Mode.EXAM
    graded = marks_of(frame, Part.CONTROL if in_play else Part.TEACHING) if reveals else []
    shown = [Part.TEACHING] if reveals else []
    truth = [label if part in shown else None for _, part, label, _ in frame.layout]
    return totals(graded, in_play=in_play) | {"truth": truth}


def totals(graded: Sequence[tuple[int, int]], *, in_play: bool) -> dict[str, Any]:
    marks = [each for _, each in graded]
    return {
        "scored": len(marks),
        "right": marks.count(1),
        "wrong": marks.count(-1),
        "points": POINTS_PER_CELL * sum(marks) if in_play else 0,
        "good": in_play and is_good(marks),
    }
