"""What simulated players see. They look at no pixels, but at a signal drawn for each cell."""

from collections.abc import Iterable, Mapping
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from fusion.simulated import Strategy, Voter, draw_signals
from gameserver.cells.models import Cell, Pool
from gameserver.game.models import Answer, Frame


class Eyes:
    """Knows the truth of the library, and of the slide cells that it is `told` of.

    With `like_machine`, the cells that the machine finds hard are hard for the players too.
    """

    def __init__(self, rng: np.random.Generator, *, like_machine: bool = False) -> None:
        self._rng, self._like_machine = rng, like_machine
        self._signals: dict[int, float] = {}
        for pool in (Pool.TEACHING, Pool.CONTROL, Pool.HARD):
            labels = Cell.objects.filter(pool=pool).order_by("pk").values_list("pk", "reference")
            self.tell({cell: bool(label) for cell, label in labels}, obvious=pool == Pool.TEACHING)

    def tell(self, truth: Mapping[int, bool], *, obvious: bool = False) -> None:
        machine = None
        if self._like_machine and truth:
            cells = Cell.objects.filter(pk__range=(min(truth), max(truth)))
            scores = dict(cells.values_list("pk", "machine_evidence"))
            machine = np.array([scores[cell] for cell in truth], dtype=float)
        signals = draw_signals(list(truth.values()), self._rng, obvious=obvious, machine=machine)
        self._signals.update(zip(truth, signals.tolist(), strict=True))

    def read(self, voter: Voter, key: UUID | str, strategy: Strategy = "honest") -> list[Answer]:
        """How this voter answers the frame."""
        slots = Frame.objects.only("layout").get(key=key).slots
        said = self.see(voter, [slot.cell for slot in slots], strategy)
        return [Answer.INFECTED if infected else Answer.HEALTHY for infected in said]

    def see(
        self, voter: Voter, cell_ids: Iterable[int], strategy: Strategy = "honest"
    ) -> NDArray[np.bool_]:
        """Which of these cells the voter takes for infected."""
        return voter.answer([self._signals[cell] for cell in cell_ids], self._rng, strategy)
