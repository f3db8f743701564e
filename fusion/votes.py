"""A table of votes, and the repetition code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._arrays import Bools, Floats, Ints, binary, require_columns

if TYPE_CHECKING:
    from scipy.sparse import csr_array

__all__ = ["Votes"]


@dataclass(frozen=True, eq=False)
class Votes:
    """At most one vote per task and voter, sorted by both. Make one with `Votes.of`.

    `tasks` and `voters` hold the distinct ids in order. `task`, `voter` and `label` have an entry
    for each vote, and the first two index the ids.
    """

    tasks: NDArray[Any]
    voters: NDArray[Any]
    task: Ints
    voter: Ints
    label: Bools

    @classmethod
    def of(cls, task: ArrayLike, voter: ArrayLike, label: ArrayLike) -> "Votes":
        """From three columns: ids (integers or strings) and labels (0 or 1), in any row order.

        A voter's repeated reads of a task become one vote by majority, which is the repetition
        code of Mavandadi et al. An even split becomes no vote.
        """
        task, voter = np.asarray(task), np.asarray(voter)
        labels = binary(label, "label")
        require_columns(task=task, voter=voter, label=labels)
        tasks, pair = _number(task)
        voters, voter_index = _number(voter)
        width = max(len(voters), 1)
        # One sortable integer a vote, label last, so that no permutation has to be kept.
        keys = (pair * width + voter_index) * 2 + labels
        del pair, voter_index
        keys.sort()
        pair, labels = keys >> 1, (keys & 1).astype(np.bool_)
        del keys
        if (pair[1:] == pair[:-1]).any():
            starts = np.flatnonzero(np.diff(pair, prepend=-1))
            margin = np.add.reduceat(np.where(labels, 1, -1), starts)
            pair, labels = pair[starts[margin != 0]], margin[margin != 0] > 0
        return cls(tasks, voters, pair // width, pair % width, labels)

    @property
    def per_task(self) -> Ints:
        """The number of votes on each task."""
        return np.bincount(self.task, minlength=len(self.tasks))

    def known(self, gold: Mapping[Any, int] | None) -> Floats:
        """Each task's label in `gold`, or NaN. Entries for other tasks are ignored."""
        if not gold:
            return np.full(len(self.tasks), np.nan)
        binary(list(gold.values()), "gold")
        return np.array([gold.get(task, np.nan) for task in self.tasks.tolist()], dtype=np.float64)

    def matrix(self) -> "csr_array":
        """Shape (tasks, 2 · voters): 1 where a task got that answer from that voter."""
        from scipy.sparse import csr_array  # Slow to import, and only EM needs it.

        index = np.int32 if 2 * max(len(self.task), len(self.voters)) < 2**31 else np.int64
        starts = np.append(0, np.cumsum(self.per_task)).astype(index)
        columns = 2 * self.voter.astype(index) + self.label
        shape = (len(self.tasks), 2 * len(self.voters))
        return csr_array((np.ones(len(columns)), columns, starts), shape=shape)


def _number(ids: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct ids in order, and each row's index among them."""
    if ids.dtype.kind in "iu" and len(ids) and ids.min() >= 0 and ids.max() < 4 * len(ids):
        present = np.zeros(int(ids.max()) + 1, dtype=np.bool_)
        present[ids] = True
        return np.flatnonzero(present), (np.cumsum(present) - 1)[ids]
    if ids.dtype.kind == "O":
        # Sorting every row would compare Python objects; hashing them is many times faster.
        rows = ids.tolist()
        index = {name: number for number, name in enumerate(sorted(set(rows)))}
        numbers = np.fromiter(map(index.__getitem__, rows), np.intp, len(rows))
        return np.fromiter(index, object, len(index)), numbers
    return np.unique(ids, return_inverse=True)
