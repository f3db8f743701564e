"""The pools as arrays in memory, so that choosing cells for a frame needs no query."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Cell, Pool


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


def shelf(site: SiteSettings, pool: Pool, infected: bool) -> Shelf:
    return _load(site.library_version, pool, infected)


def has_drawn_controls(site: SiteSettings) -> bool:
    """While true, players' weights rest partly on drawn cells, and results must say so."""
    return any(shelf(site, Pool.CONTROL, infected).is_drawn.any() for infected in (True, False))


@lru_cache(maxsize=4)
def _load(version: UUID, pool: Pool, infected: bool) -> Shelf:
    cells = Cell.objects.filter(pool=pool, reference=infected).order_by("shuffle")
    rows = list(cells.values_list("pk", "stain", "difficulty", "clinic", "is_drawn"))
    ids, stain, difficulty, clinic, is_drawn = np.array(rows, dtype=float).reshape(-1, 5).T
    return Shelf(
        ids=ids.astype(np.int64),
        stain=stain,
        difficulty=difficulty,
        clinic=np.nan_to_num(clinic).astype(np.int64),
        is_drawn=is_drawn.astype(bool),
    )
