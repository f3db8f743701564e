"""The pools as arrays in memory, so that choosing cells for a frame needs no query."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Cell, Pool
from gameserver.questions.models import THIN

_COLUMNS = ("pk", "stain", "difficulty", "clinic", "is_drawn")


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

    @classmethod
    def of(cls, site: SiteSettings, question: str = THIN) -> "Shelves":
        return cls(question, site.library_version)

    def __getitem__(self, pool_and_label: tuple[Pool, bool]) -> Shelf:
        return _load(self, *pool_and_label)

    @property
    def has_drawn_controls(self) -> bool:
        """While true, players' weights rest partly on drawn cells, and results must say so."""
        return any(self[Pool.CONTROL, infected].is_drawn.any() for infected in (True, False))


@lru_cache(maxsize=64)  # Four for each question that is being played.
def _load(shelves: Shelves, pool: Pool, infected: bool) -> Shelf:
    cells = Cell.objects.filter(question=shelves.question, pool=pool, reference=infected)
    rows = list(cells.order_by("shuffle").values_list(*_COLUMNS))
    ids, stain, difficulty, clinic, is_drawn = np.array(rows, dtype=float).reshape(-1, 5).T
    return Shelf(
        ids=ids.astype(np.int64),
        stain=stain,
        difficulty=difficulty,
        clinic=np.nan_to_num(clinic).astype(np.int64),
        is_drawn=is_drawn.astype(bool),
    )
