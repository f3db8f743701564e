"""One frame of teaching cells for each question and day, and each person's one attempt at it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.cells.models import Pool
from gameserver.game import teaching
from gameserver.game.controls import some_of
from gameserver.game.grading import mark
from gameserver.game.kinds import kind_of, teaching_shelves
from gameserver.game.models import Frame, Mode, Part, Puzzle, Solution
from gameserver.game.players import player_of
from vision.sheets import TURNS

CELLS = 12
_HARD_SHARE = 0.5


@dataclass(frozen=True)
class Outcome:
    answers: list[str]
    labels: list[int]
    mistakes: list[int]  # Their places.
    streak: int  # Days in a row. 0 for a visitor.

    @property
    def right(self) -> int:
        return len(self.labels) - len(self.mistakes)

    @property
    def squares(self) -> str:
        """Sorted, so that they do not say which cells were hard."""
        return "🟩" * self.right + "⬛" * len(self.mistakes)


def todays_puzzle(question: str) -> Puzzle:
    """It is drawn when it is first asked for."""
    day = {"question_id": question, "date": timezone.localdate()}
    return Puzzle.objects.get_or_create(**day, defaults={"layout": lambda: _draw(question)})[0]


def _draw(question: str) -> list[list[int]]:
    shelves = teaching_shelves(question)
    infected = random.randint(3, CELLS - 4)
    counts = (
        teaching.evenly(shelves, CELLS)
        if shelves.classes
        else {True: infected, False: CELLS - infected}
    )
    cells: dict[int, int] = {}
    for label, count in counts.items():
        hard = some_of(shelves[Pool.HARD, label], int(_HARD_SHARE * count))
        cells |= dict.fromkeys(hard, label) | dict(
            teaching.draw(shelves, {label: count - len(hard)})
        )
    order = random.sample(list(cells.items()), len(cells))
    return [
        [cell, Part.TEACHING, int(label), random.randrange(len(TURNS))] for cell, label in order
    ]


def frame_of(puzzle: Puzzle) -> Frame:
    """Unsaved, for its kind to draw and to read."""
    return Frame(question_id=puzzle.question_id, mode=Mode.PRACTICE, layout=puzzle.layout)


def tile_address(puzzle: Puzzle, place: int) -> str:
    return reverse("puzzle-tile", args=[puzzle.pk, place])


def attempt(request: HttpRequest, puzzle: Puzzle, given: Sequence[Any]) -> Outcome | None:
    """A second attempt changes nothing."""
    answers = list(kind_of(puzzle.question_id, Mode.PRACTICE).read(frame_of(puzzle), given))
    answers = _answers_of(request, puzzle) or answers
    if isinstance(request.user, User):
        Solution.objects.get_or_create(
            puzzle=puzzle, player=player_of(request.user), defaults={"answers": answers}
        )
    else:
        request.session[f"puzzle {puzzle.question_id}"] = [puzzle.pk, answers]
    return outcome_of(request, puzzle)


def outcome_of(request: HttpRequest, puzzle: Puzzle) -> Outcome | None:
    """None until they have made their attempt."""
    if not (answers := _answers_of(request, puzzle)):
        return None
    labels = [label for _, _, label, _ in puzzle.layout]
    marks = map(mark, answers, labels)
    mistakes = [place for place, each in enumerate(marks) if each != 1]
    return Outcome(answers, labels, mistakes, _streak(request.user.pk or 0, puzzle))


def _answers_of(request: HttpRequest, puzzle: Puzzle) -> list[str]:
    """Signing up keeps the session, so it gives no second attempt."""
    if solution := puzzle.solutions.filter(player=request.user.pk or 0).first():
        return list(solution.answers)
    solved, answers = request.session.get(f"puzzle {puzzle.question_id}", (None, []))
    return list(answers) if solved == puzzle.pk else []


def _streak(player: int, puzzle: Puzzle) -> int:
    solved = Solution.objects.filter(player=player, puzzle__question=puzzle.question_id)
    days: set[date] = set(solved.values_list("puzzle__date", flat=True))
    return next(back for back in range(len(days) + 1) if puzzle.date - timedelta(back) not in days)
