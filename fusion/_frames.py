"""pandas tables in and out. pandas is imported only to make one, so it is not required."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._classes import with_gold
from fusion.votes import Classes, Gold, Votes

DataFrame = Any
Notify = Callable[[str], object]


def read(
    votes: Votes | DataFrame, gold: Gold | None, classes: Classes, notify: Notify
) -> tuple[Votes, dict[Any, Any]]:
    """Whatever `fuse` accepts, as `Votes` and a dict. Tells of anything that it leaves out."""
    labels = _read_gold(gold, notify)
    if _is_pandas(votes, "DataFrame"):
        votes = _read_votes(votes, labels, classes, notify)
    elif not isinstance(votes, Votes):
        raise TypeError(f"votes must be Votes or a pandas DataFrame, not {type(votes).__name__}")
    elif classes is not None:
        raise ValueError("give the classes to Votes.of, or give fuse a DataFrame")
    if labels:
        _tell_of_strays(votes, labels, notify)
    return votes, labels


def frame(name: str, ids: NDArray[Any], columns: Mapping[str, ArrayLike]) -> DataFrame:
    import pandas

    return pandas.DataFrame(columns, index=pandas.Index(ids.tolist(), name=name))


def _is_pandas(value: object, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _read_votes(table: DataFrame, gold: dict[Any, Any], classes: Classes, notify: Notify) -> Votes:
    task, worker, label = _columns(table, "votes", ("task", "worker", "label"), notify)
    if classes is None and {*label.tolist(), *gold.values()} <= {0, 1}:
        return Votes.of(task, worker, label)
    if classes is None or (isinstance(classes, str) and classes == "auto"):
        classes = with_gold(set(label.tolist()), gold, notify)
    return Votes.of(task, worker, label, classes)


def _read_gold(gold: Gold | DataFrame | None, notify: Notify) -> dict[Any, Any]:
    if gold is None:
        return {}
    table: DataFrame = gold
    if _is_pandas(gold, "Series"):
        table = table.rename("label").rename_axis("task").reset_index()
    elif not _is_pandas(gold, "DataFrame"):
        if not hasattr(gold, "items"):
            raise TypeError(f"gold must map tasks to labels, not be a {type(gold).__name__}")
        return dict(gold.items())
    tasks, labels = _columns(table, "gold", ("task", "label"), notify)
    found: dict[Any, Any] = {}
    for task, label in zip(tasks.tolist(), labels.tolist(), strict=True):
        if found.setdefault(task, label) != label:
            raise ValueError(f"gold gives task {task!r} both {found[task]!r} and {label!r}")
    return found


def _columns(
    table: DataFrame, what: str, names: tuple[str, ...], notify: Notify
) -> list[NDArray[Any]]:
    """Of the rows that have a label, which is the last of `names`."""
    if indexes := [name for name in names if name in table.index.names and name not in table]:
        table = table.reset_index(indexes)
    for name in names:
        if list(table.columns).count(name) != 1:
            has = f"{', '.join(map(repr, table.columns)):.200}"
            raise ValueError(f"{what} must have exactly one column {name!r}, and has {has}")
    if (blank := table["label"].isna() | table["label"].isin([""])).any():
        notify(f"skipped {blank.sum():,} of the {len(table):,} rows of {what}: they have no label")
        table = table[~blank]
    for name in names[:-1]:
        if (missing := table[name].isna()).any():
            raise ValueError(f"row {missing.idxmax()!r} of {what} has no {name}")
    return [_array(table[name], f"the column {name!r} of {what}") for name in names]


def _array(column: DataFrame, name: str) -> NDArray[Any]:
    values: NDArray[Any] = column.infer_objects().to_numpy()
    # One missing value is enough for pandas to turn a column of integers into floats.
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any():
        return values.astype(np.int64)
    if values.dtype.kind == "O" and len({isinstance(each, str) for each in set(values)}) > 1:
        raise ValueError(f"{name} mixes text with other values; convert it with astype(str)")
    return values


def _tell_of_strays(votes: Votes, gold: dict[Any, Any], notify: Notify) -> None:
    tasks = votes.tasks.tolist()
    if not (strays := len(gold) - sum(task in gold for task in tasks)):
        return
    text = f"{strays:,} of the {len(gold):,} gold tasks have no votes and are left out"
    present = set(tasks)
    stray = next(task for task in gold if task not in present)
    text += f", such as {stray!r:.60}"
    if tasks and isinstance(stray, str) != isinstance(tasks[0], str):
        text += f"; the votes' ids are of another type, such as {tasks[0]!r:.60}"
    notify(f"{text}.")
