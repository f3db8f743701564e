"""The pools as arrays in memory, so that choosing cells for a frame needs no query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Cell, Pool
from gameserver.questions.models import THIN, class_count

_COLUMNS = ("pk", "stain", "difficulty", "clinic", "is_drawn")
_PLENTY = 10


@dataclass(frozen=True)
class Shelf:
    """The cells of one pool and label, as parallel arrays in `shuffle` order."""

    ids: NDArray[np.int64]
    stain: NDArray[np.float64]
    difficulty: NDArray[np.float64]
    clinic: NDArray[np.int64]  # 0 for the published library
    is_drawn: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Shelves:
    """One question's library, at one of its versions."""

    question: str
    version: UUID
    classes: int = 0  # 0 at a question of yes or no.

    @classmethod
    def of(cls, site: SiteSettings, question: str = THIN) -> "Shelves":
        return cls(question, site.library_version, class_count(question))

    def __getitem__(self, pool_and_label: tuple[Pool, int]) -> Shelf:
        return _load(self, *pool_and_label)

    @property
    def labels(self) -> Sequence[int]:
        return range(self.classes) or (True, False)

    def shares(self, pool: Pool) -> dict[int, int]:
        """How often to deal each label, beside the others.

        Evenly, except that a class of very few pictures is dealt less: players would learn those.
        """
        if not self.classes:
            return dict.fromkeys(self.labels, 1)
        return {label: min(len(self[pool, label]), _PLENTY) for label in self.labels}

    @property
    def has_drawn_controls(self) -> bool:
        """While true, players' weights rest partly on drawn cells, and results must say so."""
        return any(self[Pool.CONTROL, label].is_drawn.any() for label in self.labels)


@lru_cache(maxsize=512)  # Three for each class of each question that is being played.
def _load(shelves: Shelves, pool: Pool, label: int) -> Shelf:
    cells = Cell.objects.filter(question=shelves.question, pool=pool, reference=label)
    rows = list(cells.order_by("shuffle").values_list(*_COLUMNS))
    ids, stain, difficulty, clinic, is_drawn = np.array(rows, dtype=float).reshape(-1, 5).T
    return Shelf(
        ids=ids.astype(np.int64),
        stain=stain,
        difficulty=difficulty,
        clinic=np.nan_to_num(clinic).astype(np.int64),
        is_drawn=is_drawn.astype(bool),
    )
