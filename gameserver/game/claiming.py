"""Choosing the queue's cells for a player."""

from collections.abc import Collection

from django.db.models import F, QuerySet

from fusion.reliability import Tally
from fusion.rules import vote_weights
from gameserver.cells import queue
from gameserver.cells.models import QueuedCell
from gameserver.game import queries
from gameserver.game.controls import Look
from gameserver.game.models import Skill
from gameserver.sql.prepared import PreparedInIndexOrder

_CHOICE = 40  # The cells at the front of the queue, about two frames' worth, to choose among.


def claim_cells(skill: Skill, count: int, taken: Collection[int]) -> dict[int, Look]:
    """The most pressing cells that lack a vote and that the player has not read, locked.

    Cells that only experts or a clinic's staff may read come first, since the crowd cannot do them.
    """
    player = skill.player
    if not skill.is_informative or player.is_rushing:
        return {}
    claimed: dict[int, Look] = {}
    for audience in queue.audiences_of(player.user):
        if not (room := count - len(claimed)):
            break
        rows = _first_in_line(
            player.pk, skill.question_id, audience, player.user.clinic_id or 0, taken
        )
        # Disputed cells go to the better readers, and the others to the rest.
        if len(rows) > room and any(is_unsure for _, is_unsure, *_ in rows):
            is_strong = _is_above_average(skill)
            rows.sort(key=lambda row: row[1] != is_strong)
        for cell, _, stain, difficulty, clinic in rows[:room]:
            claimed[cell] = Look(stain, difficulty, clinic or 0)
    return claimed


@PreparedInIndexOrder
def _first_in_line(
    player: int, question: str, audience: str, clinic: int, taken: Collection[int]
) -> QuerySet[QueuedCell, tuple[int, bool, float, float, int | None]]:
    waiting = QueuedCell.objects.filter(
        queue.for_audience(audience, clinic),
        queries.not_voted_by(player),
        question=question,
        wanted__gt=F("dealt"),
    ).exclude(cell__in=taken)
    rows = waiting.select_for_update(skip_locked=True, of=["self"]).order_by("priority")
    return rows.values_list("cell", "is_unsure", "cell__stain", "cell__difficulty", "clinic")[
        :_CHOICE
    ]


def _is_above_average(skill: Skill) -> bool:
    fit = queries.current_fit(skill.question_id)
    infected, healthy = vote_weights(fit.rule, Tally(), fit.crowd)
    return skill.weight_infected - skill.weight_healthy >= infected - healthy
