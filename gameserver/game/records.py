"""What a player did on controls, as plain counts. Their sensitivity and specificity are estimates,
which start from the crowd's and so stay below 100% however many they get right.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count

from gameserver.game import queries
from gameserver.game.grading import mark
from gameserver.questions.models import THIN


@dataclass
class ControlRecord:
    """An abstention counts among the controls read, and not among those read right."""

    caught: int = 0
    infected: int = 0
    spared: int = 0
    healthy: int = 0


def control_records(player_ids: Collection[int], question: str = THIN) -> dict[int, ControlRecord]:
    records = {player: ControlRecord() for player in player_ids}
    votes = queries.control_votes(question).filter(player__in=player_ids)
    alike = votes.values_list("player", "cell__reference", "answer").annotate(Count("pk"))
    for player, is_infected, answer, count in alike:
        record, right = records[player], count * (mark(answer, is_infected) == 1)
        if is_infected:
            record.caught, record.infected = record.caught + right, record.infected + count
        else:
            record.spared, record.healthy = record.spared + right, record.healthy + count
    return records
