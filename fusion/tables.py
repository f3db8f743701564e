"""Votes, known labels and voters' rates from CSV files, as spreadsheets save them.

The separator may be a comma, semicolon, tab or bar. Columns are found by name in any order and
letter case. Other columns, empty rows and a title above the header are ignored.
"""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._arrays import Ints
from fusion.error_rates import MAX_VOTERS, Voters
from fusion.rules import Fused
from fusion.votes import Votes

__all__ = ["TableError", "read_gold", "read_voters", "read_votes", "write_fused"]

FilePath = str | PathLike[str]

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 50
_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "positive"), 1),
    **dict.fromkeys(("0", "false", "no", "negative"), 0),
}
_RATES = ("sensitivity", "specificity")
_ESTIMATES = ("estimated_sensitivity", "estimated_specificity")
# What a spreadsheet would run as a formula. A plain signed number is safe.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_SAVE_AS = "save the file as CSV UTF-8"


class TableError(ValueError):
    """A file that cannot be read. The message names the file, the line and the cause."""


def read_votes(path: FilePath) -> Votes:
    """From the columns `task`, `worker` and `label`. Ids are text."""
    tasks: dict[str, int] = {}
    voters: dict[str, int] = {}
    # Ids are numbered as they come, so that ten million rows never exist as Python objects.
    task_column, voter_column, labels = array("i"), array("i"), array("b")
    for line, (task, voter, label) in _rows(path, ("task", "worker", "label")):
        if not voter:
            raise _error(path, line, "the worker is empty")
        if (number := tasks.get(task)) is None:
            number = tasks[_task(path, line, task)] = len(tasks)
        task_column.append(number)
        voter_column.append(voters.setdefault(voter, len(voters)))
        labels.append(_label(path, line, label))
    task_ids, task_index = _in_order(tasks, task_column)
    voter_ids, voter_index = _in_order(voters, voter_column)
    del tasks, voters
    return replace(Votes.of(task_index, voter_index, labels), tasks=task_ids, voters=voter_ids)


def read_gold(path: FilePath) -> dict[str, int]:
    """From the columns `task` and `label`. A task may be repeated, but not contradicted."""
    gold: dict[str, int] = {}
    for line, (task, text) in _rows(path, ("task", "label")):
        label = _label(path, line, text)
        if gold.setdefault(_task(path, line, task), label) != label:
            raise _error(path, line, f"task {task!r} has the other label further up")
    return gold


def read_voters(path: FilePath) -> Voters:
    """From `sensitivity` and `specificity`, with or without both `estimated_` columns."""
    rows: list[list[float]] = []
    for line, cells in _rows(path, _RATES, _ESTIMATES):
        if len(rows) == MAX_VOTERS:
            raise _error(path, line, f"there are more than {MAX_VOTERS:,} voters")
        named = zip(_RATES + _ESTIMATES, cells, strict=False)
        rows.append([_rate(path, line, name, text) for name, text in named])
    if not rows:
        raise TableError(f"{path}: there are no rows below the header")
    return Voters.of(*np.array(rows).T)


def write_fused(fused: Fused, file: TextIO) -> None:
    """As `task,label,p_positive,votes`. An id that looks like a formula gets an apostrophe."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["task", "label", "p_positive", "votes"])
    columns = (map(str, fused.tasks), fused.label, fused.p_positive, fused.votes)
    for task, label, p, votes in zip(*columns, strict=True):
        writer.writerow(["'" + task if _FORMULA.match(task) else task, label, f"{p:.6f}", votes])


def _in_order(numbers: dict[str, int], column: ArrayLike) -> tuple[NDArray[np.object_], Ints]:
    """The ids sorted, and the column renumbered to match."""
    ids = sorted(numbers)
    rank = np.argsort(np.fromiter(map(numbers.__getitem__, ids), np.intp, len(ids)))
    return np.array(ids, dtype=object), rank[np.asarray(column)]


def _rows(
    path: FilePath, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells in the named columns."""
    try:
        # Bytes that are not UTF-8 stay distinct, so they do no harm outside the printed ids.
        file = Path(path).open(encoding="utf-8-sig", errors="surrogateescape", newline="")  # noqa: SIM115
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}") from error
    with file:
        header_line, separator, header = _find_header(path, file, required)
        wanted = [*required, *(optional if set(optional) & set(header) else ())]
        for name in wanted:
            if header.count(name) != 1:
                raise _error(path, header_line, f"there must be exactly one column {name!r}")
        columns = [header.index(name) for name in wanted]
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                line = header_line + reader.line_num
                if len(row) != len(header):
                    if "".join(row[len(header) :]).strip():
                        raise _error(path, line, f"too many cells: quote any with {separator!r}")
                    row += [""] * (len(header) - len(row))
                cells = [
                    row[column].replace("\N{NO-BREAK SPACE}", " ").strip() for column in columns
                ]
                # Files joined end to end repeat their header.
                if any(cells) and not (cells[-1][:1].isalpha() and _names(cells) == wanted):
                    yield line, cells
        except csv.Error as error:
            raise _error(path, header_line + reader.line_num, f"{error}; check quotes") from error


def _find_header(
    path: FilePath, file: TextIO, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    lines = iter(lambda: file.readline(csv.field_size_limit()), "")
    for line, text in enumerate(islice(lines, _LINES_BEFORE_HEADER), start=1):
        for separator in _SEPARATORS:
            header = _names(next(csv.reader([text], delimiter=separator, skipinitialspace=True)))
            if set(required) <= set(header):
                return line, separator, header
    raise TableError(
        f"{path}: found no header row with the columns {', '.join(required)}; "
        f"if this is a workbook or UTF-16 text, {_SAVE_AS}"
    )


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _task(path: FilePath, line: int, text: str) -> str:
    if not text:
        raise _error(path, line, "the task is empty")
    if _UNDECODED.search(text):
        raise _error(path, line, f"the task is not UTF-8 text; {_SAVE_AS}")
    return text


def _label(path: FilePath, line: int, text: str) -> int:
    if (label := _LABELS.get(text.lower())) is not None:
        return label
    if (number := _number(text)) in (0, 1):
        return int(number)
    raise _error(path, line, f"the label {text[:40]!r} is not 0 or 1")


def _rate(path: FilePath, line: int, name: str, text: str) -> float:
    rate = _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    if not 0 <= rate <= 1:
        raise _error(path, line, f"{name} {text[:40]!r} is not a rate such as 0.9 or 90%")
    return rate


def _number(text: str) -> float:
    """With a decimal point or comma; NaN for anything else."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _error(path: FilePath, line: int, cause: str) -> TableError:
    return TableError(f"{path}, line {line}: {cause}")
