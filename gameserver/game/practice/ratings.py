"""Players' and teaching cells' ratings. Only practice moves them, and only practice reads them."""

import random
from collections.abc import Collection, Mapping

import numpy as np
from django.utils import timezone

from fusion.ratings import NEWCOMER, Rating, after_rest, suited, updated
from gameserver.cells.models import Cell, Pool
from gameserver.cells.shelves import Shelves
from gameserver.game.controls import some_of
from gameserver.game.models import Lesson, RatingStep, Skill
from gameserver.sql.bulk import insert_rows, update_rows

SETTLED_DEVIATION = 110  # Above this a rating is provisional, as on lichess.
# A newcomer is expected to get 95% of plain cells right, and 64% of hard ones.
_UNRATED = {Pool.TEACHING: Rating(1000, 200), Pool.HARD: Rating(1400, 250)}
_CHOICE = 150  # Of each pool and label, the cells among which a frame's are chosen.
_STEPS_SHOWN = 40


def rating_of(skill: Skill) -> Rating:
    if latest := skill.ratings.order_by("pk").last():
        days = (timezone.now() - latest.at).total_seconds() / (24 * 60 * 60)
        return after_rest(Rating(latest.value, latest.deviation), days)
    return NEWCOMER


def cells_near(skill: Skill, shelves: Shelves, counts: Mapping[int, int]) -> list[tuple[int, int]]:
    """Up to so many distinct cells of each label, as (cell, label), chosen to suit the player."""
    own, rng = rating_of(skill), np.random.default_rng(random.getrandbits(64))
    offered = {
        label: [cell for pool in _UNRATED for cell in some_of(shelves[pool, label], _CHOICE)]
        for label in counts
    }
    known = _ratings_of([cell for cells in offered.values() for cell in cells])
    return [
        (cells[place], label)
        for label, cells in offered.items()
        for place in suited(own, [known[cell].value for cell in cells], rng)[: counts[label]]
    ]


def rate(skill: Skill, is_right: Mapping[int, bool]) -> None:
    """From their answers on these cells. The caller holds the player's lock."""
    own, cells = rating_of(skill), _ratings_of(is_right)
    if not cells:
        return
    after = own
    for cell, right in is_right.items():  # One by one, or a newcomer's rating would overshoot.
        after = updated(after, [(cells[cell], right)])
    RatingStep.objects.create(skill=skill, at=timezone.now(), **after._asdict())
    insert_rows(Lesson, ["cell", "look_alike", "note"], ((cell, "", "") for cell in sorted(cells)))
    # A cell that another player is rating is passed over, which costs it one game of many.
    free = Lesson.objects.filter(pk__in=cells).select_for_update(no_key=True, skip_locked=True)
    rows = [
        (cell, *updated(cells[cell], [(own, not is_right[cell])]))
        for cell in free.values_list("pk", flat=True)
    ]
    update_rows(Lesson, ["rating", "deviation"], rows)


def _ratings_of(cell_ids: Collection[int]) -> dict[int, Rating]:
    rows = Cell.objects.filter(pk__in=cell_ids).values_list(
        "pk", "pool", "lesson__rating", "lesson__deviation"
    )
    return {
        cell: _UNRATED.get(Pool(pool), _UNRATED[Pool.TEACHING])
        if value is None
        else Rating(value, deviation or 0)
        for cell, pool, value, deviation in rows
    }


def history_of(skill: Skill) -> list[tuple[int, RatingStep]]:
    """Evenly spaced steps, each with its frame's number, up to the latest."""
    steps = list(enumerate(skill.ratings.order_by("pk"), start=1))
    return steps[:: -(1 + len(steps) // _STEPS_SHOWN)][::-1]
