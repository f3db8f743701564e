"""How the simulated players of a load answer. They peek at the frame's row, not at its pixels."""

import json
from contextlib import closing
from typing import Any
from uuid import UUID

import numpy as np

from fusion.simulated import Voter, draw_signals, draw_voters

_PREVALENCE = 0.01
_SLIDE = 0  # `Part.SLIDE`. This module loads no Django, so that the load's own cost stays small.
_TABLE = 100_003  # Cells share signals by their ids modulo this.


class Eyes:
    """A slide's cell is infected or not by its id, so that every player sees the same."""

    def __init__(self, connection: Any, players: int) -> None:
        self._connection = connection
        self._rng = np.random.default_rng(0)
        self.voters = draw_voters(players, self._rng)
        self._is_infected = self._rng.random(_TABLE) < _PREVALENCE
        self._signals = {
            label: draw_signals(np.full(_TABLE, label), self._rng) for label in (False, True)
        }

    def read(self, voter: Voter, key: str) -> tuple[list[str], list[int]]:
        """The voter's answers, and the ids of the frame's slide cells."""
        layout = self._value(
            f"SELECT CAST(layout AS TEXT) FROM game_frame WHERE key = '{UUID(key).hex}'"
        )
        slots = json.loads(layout)
        signals = [
            self._signals[self._is_infected[cell % _TABLE] if label is None else label][
                cell % _TABLE
            ]
            for cell, _, label, _ in slots
        ]
        answers = ["infected" if said else "healthy" for said in voter.answer(signals, self._rng)]
        return answers, [cell for cell, part, *_ in slots if part == _SLIDE]

    def count_settled(self, cells: list[int]) -> int:
        listed = ", ".join(map(str, cells)) or "NULL"
        return int(
            self._value(
                "SELECT COUNT(*) FROM diagnosis_diagnosis "
                f"WHERE cell_id IN ({listed}) AND status <> 'waiting'"
            )
        )

    def _value(self, query: str) -> Any:
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(query)
            return cursor.fetchall()[0][0]
