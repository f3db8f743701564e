"""Choosing the queue's cells for a player."""

from collections.abc import Collection

from gameserver.cells import queue
from gameserver.game.controls import Look
from gameserver.game.models import Skill
from gameserver.sql.statements import Statement

# The 40 cells at the front of the queue are about two frames' worth. Of those, the disputed ones go
# to the better readers, and the others to the rest. The OFFSET has the votes looked up one by one.
# PostgreSQL would otherwise make a join, which may read every vote that the player has cast.
_claim = Statement("""
    WITH front AS MATERIALIZED (
        SELECT cell_id, is_unsure, priority FROM cells_queuedcell AS queued
        WHERE question_id = :question AND audience = :audience AND wanted > dealt
        AND (audience <> 'staff' OR clinic_id = :clinic) AND NOT cell_id IN :taken
        AND NOT EXISTS (
            SELECT 1 FROM game_vote
            WHERE cell_id = queued.cell_id AND player_id = :player AND NOT is_control
            LIMIT 1 OFFSET 0
        )
        ORDER BY priority LIMIT 40 FOR UPDATE SKIP LOCKED
    )
    UPDATE cells_queuedcell SET dealt = dealt + 1 WHERE cell_id IN (
        SELECT cell_id FROM front ORDER BY is_unsure <> :is_strong, priority LIMIT :room
    )
    RETURNING cell_id,
        (SELECT stain FROM cells_cell WHERE id = cell_id),
        (SELECT difficulty FROM cells_cell WHERE id = cell_id),
        COALESCE(clinic_id, 0)""")


def claim_cells(skill: Skill, count: int, taken: Collection[int]) -> dict[int, Look]:
    """Hold the most pressing cells that lack a vote and that the player has not read.

    Cells that only experts or a clinic's staff may read come first, since the crowd cannot do them.
    """
    player = skill.player
    if not skill.is_informative or player.is_rushing:
        return {}
    claimed: dict[int, Look] = {}
    for audience in queue.audiences_of(player.user):
        if room := count - len(claimed):
            rows = _claim(
                question=skill.question_id,
                audience=audience.value,
                clinic=player.user.clinic_id,
                player=player.pk,
                is_strong=skill.is_strong,
                taken=taken,
                room=room,
            )
            claimed |= {cell: Look(*look) for cell, *look in rows}
    return claimed
