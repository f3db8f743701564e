"""Each player's record, and the fit of the crowd, as `fusion.live` keeps them."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from fusion import live
from gameserver.game.models import LABELS, Skill
from gameserver.game.models.players import RECORD


def record_of(skill: Skill, fit: live.Question) -> live.Record:
    stored = skill.control_counts
    return RECORD.load(stored) if stored else live.record([], [], fit.classes)


def weigh(
    skill: Skill, labels: NDArray[np.int64], answers: NDArray[np.int64], fit: live.Question
) -> None:
    """From their answers on controls, oldest first. The caller saves."""
    record = live.record(labels, answers, fit.classes)
    skill.control_counts, skill.is_informative = RECORD.dump(record), record.informative
    newcomer = live.record([], [], fit.classes)
    skill.is_strong = bool(live.weights(record, fit).trace() >= live.weights(newcomer, fit).trace())


def weights_of(
    player_ids: Collection[int], question: str, fit: live.Question
) -> dict[int, NDArray[np.float64]]:
    """For each player, row k is what their answer k adds to a picture's total for each class."""
    skills = Skill.objects.filter(player__in=player_ids, question=question)
    return {
        skill.player_id: live.weights(record_of(skill, fit), fit)
        for skill in skills.only("player", "control_counts")
    }


def fit_to(
    votes: Sequence[tuple[int, int, str, int | None]], classes: int, rule: str
) -> live.Question:
    """From decided votes on controls, oldest first, as (cell, player, answer, label)."""
    rows = [(cell, player, LABELS[answer], label) for cell, player, answer, label in votes]
    cells, players, answers, labels = np.array(rows, np.int64).reshape(-1, 4).T
    return live.fit_question(cells, players, answers, labels, classes, rule)
