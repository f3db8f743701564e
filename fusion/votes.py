"""A table of votes, and the repetition code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._arrays import Floats, Ints, binary, require_columns
from fusion._classes import MAX_CLASSES, checked_classes, listed, ordered

if TYPE_CHECKING:
    from scipy.sparse import csr_array

__all__ = ["MAX_CLASSES", "Classes", "Gold", "Votes"]

Classes = Sequence[Any] | Literal["auto"] | None
"""The classes in order, "auto" for those that occur, or None for the labels 0 and 1."""


class Gold(Protocol):
    """The controls' labels by task: a dict, or a pandas Series."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


@dataclass(frozen=True, eq=False)
class Votes:
    """At most one vote per task and voter, sorted by both. Make one with `Votes.of`.

    `tasks` and `voters` hold the distinct ids in order. `task`, `voter` and `label` have an entry
    for each vote, and index the ids and `classes`. With no `classes`, labels are booleans.
    """

    tasks: NDArray[Any]
    voters: NDArray[Any]
    task: Ints
    voter: Ints
    label: NDArray[Any]
    classes: tuple[Any, ...] | None = None

    @classmethod
    def of(
        cls, task: ArrayLike, voter: ArrayLike, label: ArrayLike, classes: Classes = None
    ) -> "Votes":
        """From three columns, in any row order. Ids and classes are integers or strings.

        A voter's repeated reads of a task become one vote for their most frequent answer, which
        is the repetition code of Mavandadi et al. An even split becomes no vote.

        >>> votes = Votes.of([7, 7, 8], ["ann", "bo", "bo"], ["dog", "cat", "dog"], classes="auto")
        >>> votes.classes, votes.per_class.tolist()
        (('cat', 'dog'), [[1, 1], [0, 1]])
        """
        task, voter = np.asarray(task), np.asarray(voter)
        require_columns(task=task, voter=voter, label=label)
        labels: NDArray[Any]
        named, labels = (None, binary(label, "label")) if classes is None else _code(label, classes)
        size = len(named) if named else 2
        tasks, pair = _number(task)
        voters, voter_index = _number(voter)
        width = max(len(voters), 1)
        # One sortable integer a vote, label last, so that no permutation has to be kept.
        keys: NDArray[Any] = (pair * width + voter_index) * size + labels
        del pair, voter_index
        keys.sort()
        pair = keys // size
        if (pair[1:] == pair[:-1]).any():
            keys = _most_frequent(keys, size)
            pair = keys // size
        labels = (keys - pair * size).astype(np.int8 if named else np.bool_)
        del keys
        return cls(tasks, voters, pair // width, pair % width, labels, named)

    @property
    def class_count(self) -> int:
        return len(self.classes) if self.classes else 2

    @property
    def per_task(self) -> Ints:
        """The number of votes on each task."""
        return np.bincount(self.task, minlength=len(self.tasks))

    @property
    def per_class(self) -> Ints:
        """Shape (tasks, classes): the number of votes for each class."""
        size = self.class_count
        counts = np.bincount(self.task * size + self.label, minlength=len(self.tasks) * size)
        return counts.reshape(-1, size)

    def known(self, gold: Gold | None) -> Floats:
        """The number of each task's class in `gold`, or NaN. Other tasks' entries are ignored."""
        labels = {} if gold is None else dict(gold.items())
        if not labels:
            return np.full(len(self.tasks), np.nan)
        if self.classes:
            numbers = _places(list(labels.values()), self.classes, "gold")
            labels = dict(zip(labels, numbers.tolist(), strict=True))
        else:
            binary(list(labels.values()), "gold")
        return np.array([labels.get(task, np.nan) for task in self.tasks.tolist()], np.float64)

    def matrix(self) -> "csr_array":
        """Shape (tasks, classes · voters): 1 where a task got that answer from that voter."""
        from scipy.sparse import csr_array  # Slow to import, and only EM needs it.

        size = self.class_count
        index = np.int32 if size * max(len(self.task), len(self.voters)) < 2**31 else np.int64
        starts = np.append(0, np.cumsum(self.per_task)).astype(index)
        columns = size * self.voter.astype(index) + self.label
        shape = (len(self.tasks), size * len(self.voters))
        return csr_array((np.ones(len(columns)), columns, starts), shape=shape)


def _code(label: ArrayLike, classes: Classes) -> tuple[tuple[Any, ...], Ints]:
    """The classes, and each row's index among them."""
    column = np.asarray(label)
    if column.dtype.kind in "iu":
        distinct, rows = _number(column)
        found = distinct.tolist()
    else:
        index: dict[Any, int] = {}
        values = np.asarray(label, dtype=object).tolist()
        rows = np.array([index.setdefault(each, len(index)) for each in values], np.intp)
        found = list(index)
    is_auto = isinstance(classes, str) and classes == "auto"
    named = checked_classes(ordered(found) if is_auto else classes)
    return named, _places(found, named, "label")[rows]


def _places(labels: Sequence[Any], classes: tuple[Any, ...], name: str) -> Ints:
    index = {each: number for number, each in enumerate(classes)}
    try:
        return np.array([index[label] for label in labels], dtype=np.intp)
    except KeyError as error:
        raise ValueError(f"{name} holds {error}, but the classes are {listed(classes)}") from None


def _most_frequent(keys: Ints, classes: int) -> Ints:
    """Of sorted keys, the one that each pair of task and voter has more often than any other."""
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, counts = keys[firsts], np.diff(firsts, append=len(keys))
    is_new_pair = np.diff(keys // classes, prepend=-1) > 0
    starts, pair = np.flatnonzero(is_new_pair), np.cumsum(is_new_pair) - 1
    is_top = counts == np.maximum.reduceat(counts, starts)[pair]
    return np.asarray(keys[is_top & (np.bincount(pair, is_top)[pair] == 1)])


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
