"""Votes, known labels and voters' rates from CSV files, as spreadsheets save them.

The separator may be a comma, semicolon, tab or bar. Columns are found by name in any order and
letter case. Other columns, empty rows and a title above the header are ignored.

Each reader calls `notify` with a sentence for whatever else it leaves out or doubts, such as a
row of totals. By default that is a Python warning.
"""

import csv
import math
import re
import warnings
from array import array
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._arrays import Floats, Ints
from fusion._sheet import SAVE_AS, FilePath, Sheet, TableError
from fusion.error_rates import MAX_VOTERS, Voters
from fusion.identifiers import search_key_of
from fusion.rules import Fused
from fusion.votes import Votes

__all__ = ["TableError", "read_gold", "read_voters", "read_votes", "write_fused"]

Notify = Callable[[str], object]

_WORDS = [
    ("1", "0"),
    ("true", "false"),
    ("yes", "no"),
    ("positive", "negative"),
    ("infected", "healthy"),
    ("parasitized", "uninfected"),
]
_LABELS = {word: label for pair in _WORDS for word, label in zip(pair, (1, 0), strict=True)}
# Not "-" or "none", which may as well mean negative.
_NO_LABEL = {"", "n/a", "n.a.", "na", "#n/a", "<na>", "null", "skip", "skipped", "unsure"}
_RATES = ("sensitivity", "specificity")
_ESTIMATES = ("estimated_sensitivity", "estimated_specificity")
_PERCENT = re.compile("%|percent|pct", re.IGNORECASE)
_SUMMARY_WORD = re.compile(
    r"\b(?:(?:sub|grand)?totals?|totaux|totale|sum|somme|summe|suma|gesamt|count|overall|all"
    r"|averages?|avg|means?|median|moyennes?|mittelwert|durchschnitt|promedio|media|minimum|maximum"
    r"|итого|всего|среднее|st(?:d|andard)?[ .]*dev(?:iation)?|ecart[ -]type)\b"
)
_SUMMARY = re.compile(
    rf"(?:(?:grand|sub|overall|weighted|team|group|class|column)[ -])?{_SUMMARY_WORD.pattern}"
    r"(?: (?:of .*|general|votes|tasks|rows|players|positives?|infected))?(?: ?\(.*\))?[ .:]*"
)
_SPREAD = {"min", "max", "sd", "std", "se", "range"}  # Or a player's name, if not under a summary.
_ROUNDING = 0.005  # Of an average that is shown as whole percents.
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+)[eE]\+?|[eE]\+)(\d{2,3})")
_DIGITS_KEPT = 15  # A spreadsheet turns the rest of a number into zeros.
# Ditto marks, and what a spreadsheet shows in a cell that failed. Either would merge many ids.
_NO_ID = re.compile(r"""-? ?(["”〃]+|'') ?-?|#{2,}|#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)""")
_LONG_NUMBER = 11  # The exponent from which a spreadsheet shortens every number.
# What a spreadsheet would run as a formula. A plain signed number is safe.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@]")
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_votes(path: FilePath, *, notify: Notify = warnings.warn) -> Votes:
    r"""From the columns `task`, `worker` and `label`. Ids are text. A blank label is no vote.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "votes.csv")
    ...     _ = path.write_bytes(b"task,worker,label\n7,a,1\n7,b,0\n8,a,0")
    ...     read_votes(path).tasks.tolist()
    ['7', '8']
    """
    sheet = Sheet(path, _is_label, ("task", "worker", "label"))
    tasks: dict[str, int] = {}
    voters: dict[str, int] = {}
    # Ids are numbered as they come, so that ten million rows never exist as Python objects.
    task_column, voter_column, labels = array("i"), array("i"), array("b")
    blank = array("i")
    spellings: dict[str, int] = {}
    for task, voter, text in sheet:
        label, voter_number = spellings.get(text), voters.get(voter)
        if label is None or voter_number is None or not task:
            if not _is_vote(task, voter, text) and _leaves_out_summary(sheet, notify):
                continue
            if (label := _label(sheet, text)) is None:
                blank.append(sheet.line)
                continue
            spellings[text] = label
            if voter_number is None:
                voter_number = voters[_id(sheet, "worker", voter)] = len(voters)
        if (number := tasks.get(task)) is None:
            number = tasks[_task(sheet, task)] = len(tasks)
        task_column.append(number)
        voter_column.append(voter_number)
        labels.append(label)
    _tell_of_gaps(sheet, notify, blank, len(labels), "votes")
    if _is_summary(last := next(reversed(tasks), "")):
        notify(f"{path}: {last!r} is read as a task; if it is a total, delete its rows")
    for what, ids in (("tasks", tasks), ("workers", voters)):
        _tell_of_twins(sheet, notify, what, ids)
        _tell_of_zeros(sheet, notify, what, ids)
    task_ids, task_index = _in_order(tasks, task_column)
    voter_ids, voter_index = _in_order(voters, voter_column)
    del tasks, voters, ids
    return replace(Votes.of(task_index, voter_index, labels), tasks=task_ids, voters=voter_ids)


def read_gold(path: FilePath, *, notify: Notify = warnings.warn) -> dict[str, int]:
    r"""From the columns `task` and `label`. A task may be repeated, but not contradicted.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "gold.csv")
    ...     _ = path.write_bytes(b"task,label\n7,1\n8,0")
    ...     read_gold(path)
    {'7': 1, '8': 0}
    """
    sheet = Sheet(path, _is_label, ("task", "label"))
    gold: dict[str, int] = {}
    blank = array("i")
    at_the_foot: dict[str, int] = {}  # A total can be 0 or 1, and then only its place tells.
    for task, text in sheet:
        if not (task and _is_label(text)) and _leaves_out_summary(sheet, notify):
            continue
        if (label := _label(sheet, text)) is None:
            blank.append(sheet.line)
            continue
        if gold.setdefault(_task(sheet, task), label) != label:
            raise sheet.error(f"task {task!r} has the other label further up")
        if _is_summary(task):
            at_the_foot[task] = sheet.line
        else:
            at_the_foot.clear()
    for task, line in at_the_foot.items():
        del gold[task]
        notify(sheet.at(_left_out(task), line))
    _tell_of_gaps(sheet, notify, blank, len(gold), "known labels")
    return gold


def read_voters(path: FilePath, *, notify: Notify = warnings.warn) -> Voters:
    r"""From `sensitivity` and `specificity`, with or without both `estimated_` columns.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "voters.csv")
    ...     _ = path.write_bytes(b"sensitivity,specificity\n0.8,0.95")
    ...     read_voters(path).specificity.tolist()
    [0.95]
    """
    sheet = Sheet(path, _is_rate, _RATES, _ESTIMATES)
    rows: list[list[float]] = []
    lines, headings = [], []
    in_doubt = set(_RATES + _ESTIMATES)  # Columns in which 0.9 could still mean 90% or 0.9%.
    is_at_foot = False
    for cells in sheet:
        heading = _heading(sheet)
        if _is_summary(heading) or (is_at_foot and heading.lower().rstrip(".:") in _SPREAD):
            notify(sheet.at(_left_out(heading)))
            is_at_foot = bool(rows)
            continue
        is_at_foot = False
        if len(rows) == MAX_VOTERS:
            raise sheet.error(f"there are more than {MAX_VOTERS:,} voters")
        named = dict(zip(sheet.titles, cells, strict=True))
        rows.append([_rate(sheet, name, text) for name, text in named.items()])
        in_doubt -= {name for name, text in named.items() if not _number(text) <= 1}
        lines.append(sheet.line)
        headings.append(heading)
    if not rows:
        raise TableError(f"{path}: there are no rows below the header")
    for name, title in sheet.titles.items():
        if name in in_doubt and _PERCENT.search(title):
            cause = f"{title!r} is in percent, but no value is above 1: write 0.9 as 90 or 90%"
            raise sheet.error(cause, lines[0])
    rates = np.array(rows)
    in_percent = [bool(_PERCENT.search(title)) for title in sheet.titles.values()]
    if (is_tiny := ((rates > 0) & (rates < 0.01))[:, in_percent].any(axis=1)).any():
        doubt = "a rate is read as under 1%, since its column is in percent; write 0.9 as 90"
        notify(sheet.at(doubt, lines[is_tiny.argmax()]))
    if _ends_with_its_mean(rates) and not headings[-1] and all(headings[:-1]):
        notify(sheet.at("left out a row with no name that is the average of the others", lines[-1]))
        rates = rates[:-1]
    elif (row := _likely_summary(rates, headings)) is not None:
        doubt = "this row looks like a total or average, and is read as a voter unless deleted"
        notify(sheet.at(doubt, lines[row]))
    return Voters.of(*rates.T)


def write_fused(fused: Fused, file: TextIO) -> None:
    """As `task,label,p_positive,votes`. An id that looks like a formula gets an apostrophe.

    >>> import io
    >>> from fusion import fuse
    >>> file = io.StringIO()
    >>> write_fused(fuse(Votes.of(["=1+1"], ["a"], [1]), rule="majority"), file)
    >>> file.getvalue().splitlines()
    ['task,label,p_positive,votes', "'=1+1,1,0.666667,1"]
    """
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


def _tell_of_gaps(sheet: Sheet, notify: Notify, blank: "array[int]", kept: int, what: str) -> None:
    if blank:
        rows = "1 row" if len(blank) == 1 else f"{len(blank):,} rows"
        notify(f"{sheet.path}: skipped {rows} with a blank or n/a label, first on line {blank[0]}")
    if not kept:
        notify(f"{sheet.path}: the table is empty: there are no {what} below the header")


def _tell_of_twins(sheet: Sheet, notify: Notify, what: str, ids: Collection[str]) -> None:
    """Case can be all that tells generated ids apart, so it is kept. But it may be a slip."""
    seen: dict[str, str] = {}
    for each in ids:
        if (lower := each.lower()) != each:
            twin = lower if lower in ids else seen.setdefault(lower, each)
            if twin != each:
                pair = f"{twin!r} and {each!r}"
                notify(f"{sheet.path}: the {what} {pair} differ only in case, and count as two")
                return


def _tell_of_zeros(sheet: Sheet, notify: Notify, what: str, ids: Collection[str]) -> None:
    """Formatted as numbers, rounded ids keep their length. Time stamps can look the same."""
    ends = [each[_DIGITS_KEPT:] for each in ids if len(each) > _DIGITS_KEPT and each.isdecimal()]
    if ends and not any(end.strip("0") for end in ends):
        notify(
            f"{sheet.path}: the ids of the {what} have only zeros after {_DIGITS_KEPT} digits; "
            "if a spreadsheet has rounded them, export again with that column as text"
        )


def _heading(sheet: Sheet) -> str:
    """The row's first words, in whichever column they are."""
    return next(filter(str.strip, filter(_is_text, sheet.row)), "").strip()


def _is_summary(text: str) -> bool:
    return bool(_SUMMARY.fullmatch(text.lower() if text.isascii() else search_key_of(text)))


def _leaves_out_summary(sheet: Sheet, notify: Notify) -> bool:
    if is_summary := _is_summary(heading := _heading(sheet)):
        notify(sheet.at(_left_out(heading)))
    return is_summary


def _left_out(heading: str) -> str:
    return f"left out the row {heading!r} as a total or average; if it is data, rename it"


def _likely_summary(rates: Floats, headings: list[str]) -> int | None:
    """A row that may as well be a player's, such as "Week 3 average" or "Average Joe"."""
    if _ends_with_its_mean(rates):
        return -1
    if _ends_with_its_mean(rates[::-1]):
        return 0
    named = (row for row, text in enumerate(headings) if _SUMMARY_WORD.search(text.lower()))
    return next(named, None)


def _ends_with_its_mean(rates: Floats) -> bool:
    above = rates[:-1]
    if len(above) < 2 or np.ptp(above, axis=0).max() <= 2 * _ROUNDING:
        return False
    return np.allclose(rates[-1], above.mean(axis=0), rtol=0, atol=_ROUNDING)


def _id(sheet: Sheet, column: str, text: str) -> str:
    if not text:
        raise sheet.error(f"the {column} is empty")
    if not text[-1].isdecimal():
        if _NO_ID.fullmatch(text):
            raise sheet.error(f"the {column} {text!r} is no id: write it out on every row")
    elif parts := _SCIENTIFIC.fullmatch(text):
        decimals, exponent = len(parts[1] or ""), int(parts[2])
        if decimals < exponent and (decimals or exponent >= _LONG_NUMBER):
            raise sheet.error(
                f"the {column} {text!r} is a long number that a spreadsheet has rounded, so "
                "different ids may now look alike; export again with that column as text"
            )
    return text


def _task(sheet: Sheet, text: str) -> str:
    if not text.isascii() and _UNDECODED.search(text):
        raise sheet.error(f"the task is not UTF-8 text; {SAVE_AS}")
    return _id(sheet, "task", text)


def _is_vote(task: str, voter: str, label: str) -> bool:
    """A word such as "total" may be a real task, but then a worker gives it a label."""
    if not (task and voter and _is_label(label)):
        return False
    return not _is_summary(task) or (_is_text(voter) and not _is_summary(voter))


def _is_text(text: str) -> bool:
    return math.isnan(_number(text.rstrip("% ")))


def _is_label(text: str) -> bool:
    return text.lower() in _LABELS or _number(text) in (0, 1)


def _label(sheet: Sheet, text: str) -> int | None:
    if (label := _LABELS.get(text.lower(), _number(text))) in (0, 1):
        return int(label)
    if sheet.is_cut_short:
        raise sheet.error("the row is cut short, so the label '' is not 0 or 1")
    if text.lower() in _NO_LABEL:
        return None
    words = ", ".join("/".join(pair) for pair in _WORDS[1:])
    raise sheet.error(f"the label {text[:40]!r} is not 0 or 1, or one of {words}, or blank or n/a")


def _is_rate(text: str) -> bool:
    return not _is_text(text)


def _rate(sheet: Sheet, name: str, text: str) -> float:
    is_percent = text.endswith("%") or _PERCENT.search(sheet.titles[name])
    rate = _number(text.removesuffix("%")) / (100 if is_percent else 1)
    if not 0 <= rate <= 1:
        raise sheet.error(f"{name} {text[:40]!r} is not a rate such as 0.9 or 90%")
    return rate


def _number(text: str) -> float:
    """With a decimal point or comma; NaN for anything else."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
