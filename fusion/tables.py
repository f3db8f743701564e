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
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fusion._arrays import Floats, Ints
from fusion._classes import checked_classes, with_gold
from fusion._frames import Notify
from fusion._labels import NO_VALUE, Labels, number_in
from fusion._sheet import SAVE_AS, UNDECODED, FilePath, Sheet, TableError
from fusion.error_rates import MAX_VOTERS, Voters
from fusion.identifiers import search_key_of
from fusion.rules import Fused
from fusion.skills import Skills
from fusion.votes import Classes, Votes

__all__ = [
    "Sheet",
    "TableError",
    "read_gold",
    "read_voters",
    "read_votes",
    "read_votes_and_gold",
    "write_fused",
    "write_skills",
]

_Ids = tuple[NDArray[np.object_], Ints]

_NAMES = ("task", "worker", "label")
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
_LONG_NUMBER = 11  # The exponent from which a spreadsheet shortens every number.
# What a spreadsheet would run as a formula. A plain signed number is safe.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@]")


def read_votes(path: FilePath, classes: Classes = None, *, notify: Notify = warnings.warn) -> Votes:
    r"""From the columns `task`, `worker` and `label`. A blank label is no vote.

    Ids are text. So are labels if there are `classes`, and their letter case does not matter.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "votes.csv")
    ...     _ = path.write_bytes(b"task,worker,label\n7,a,1\n7,b,0\n8,a,0")
    ...     read_votes(path).tasks.tolist()
    ['7', '8']
    """
    return read_votes_and_gold(path, None, classes, notify=notify)[0]


def read_gold(
    path: FilePath, classes: Classes = None, *, notify: Notify = warnings.warn
) -> dict[str, Any]:
    r"""From the columns `task` and `label`. A task may be repeated, but not contradicted.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "gold.csv")
    ...     _ = path.write_bytes(b"task,label\n7,1\n8,0")
    ...     read_gold(path)
    {'7': 1, '8': 0}
    """
    labels = Labels(classes)
    return labels.named(_gold(path, labels, notify))


def read_votes_and_gold(
    votes: FilePath,
    gold: FilePath | None,
    classes: Classes = None,
    *,
    notify: Notify = warnings.warn,
) -> tuple[Votes, dict[str, Any]]:
    r"""Both files, with one list of classes and one spelling of each.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "v.csv").write_bytes(b"task,worker,label\n7,a,dog\n8,a,cat")
    ...     _ = Path(folder, "g.csv").write_bytes(b"task,label\n7,DOG")
    ...     votes, gold = read_votes_and_gold(f"{folder}/v.csv", f"{folder}/g.csv", "auto")
    >>> votes.classes, gold
    (('cat', 'dog'), {'7': 'dog'})
    """
    labels = Labels(classes)
    (task_ids, task), (voter_ids, voter), label = _votes(votes, labels, notify)
    voted = set(labels.names)
    known = labels.named(_gold(gold, labels, notify)) if gold else {}
    if classes is None:
        table = Votes.of(task, voter, label)
    else:
        try:
            named = checked_classes(
                with_gold(voted, known, notify) if labels.is_open else labels.names
            )
        except ValueError as error:
            hint = "" if len(voted) > 1 or known else "; name the classes"
            raise TableError(f"{votes}: {error}{hint}") from error
        places = np.array([named.index(name) for name in labels.names if name in voted], np.int8)
        table = replace(Votes.of(task, voter, places[label], range(len(named))), classes=named)
    return replace(table, tasks=task_ids, voters=voter_ids), known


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
        in_doubt -= {name for name, text in named.items() if not number_in(text) <= 1}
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
    """As `task,label,p_positive,votes`, or `task,label,votes` and `p_<class>` for each class.

    An id or a label that looks like a formula gets an apostrophe.

    >>> import io
    >>> from fusion import fuse
    >>> file = io.StringIO()
    >>> write_fused(fuse(Votes.of(["=1+1"], ["a"], [1]), rule="majority"), file)
    >>> file.getvalue().splitlines()
    ['task,label,p_positive,votes', "'=1+1,1,0.666667,1"]
    """
    _write(file, {"task": fused.tasks, **fused.columns()})


def write_skills(skills: Skills, file: TextIO) -> None:
    """As `worker` and `Skills.columns`. With labels of 0 and 1, `read_voters` can read it.

    >>> import io
    >>> from fusion.skills import skills
    >>> file = io.StringIO()
    >>> write_skills(skills(Votes.of([7], ["ann"], [1])), file)
    >>> file.getvalue().split(",")[:5]
    ['worker', 'votes', 'controls', 'accuracy', 'accuracy_low']
    """
    _write(file, {"worker": skills.voters, **skills.columns()})


def _write(file: TextIO, columns: Mapping[str, NDArray[Any]]) -> None:
    def as_text(value: object) -> str:
        text = str(value)
        if not text.isascii():  # A worker's name may be in another encoding.
            text = UNDECODED.sub(lambda byte: f"\\x{ord(byte[0]) & 255:02x}", text)
        return "'" + text if _FORMULA.match(text) else text

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    cells = (
        map("{:.6f}".format if each.dtype.kind == "f" and name not in _NAMES else as_text, each)
        for name, each in columns.items()
    )
    writer.writerows(zip(*cells, strict=True))


def _votes(path: FilePath, labels: Labels, notify: Notify) -> tuple[_Ids, _Ids, NDArray[np.int8]]:
    """The columns of tasks, of voters, and of the labels' numbers in `labels`."""
    sheet = Sheet(path, labels.is_label, _NAMES)
    tasks: dict[str, int] = {}
    voters: dict[str, int] = {}
    # Ids are numbered as they come, so that ten million rows never exist as Python objects.
    task_column, voter_column, label_column = array("i"), array("i"), array("b")
    blank = array("i")
    spellings: dict[str, int] = {}
    for task, voter, text in sheet:
        label, voter_number = spellings.get(text), voters.get(voter)
        if label is None or voter_number is None or not task:
            if not _is_vote(task, voter, text, labels) and _leaves_out_summary(sheet, notify):
                continue
            if (label := labels.read(sheet, text)) is None:
                blank.append(sheet.line)
                continue
            spellings[text] = label
            if voter_number is None:
                voter_number = voters[_id(sheet, "worker", voter)] = len(voters)
        if (number := tasks.get(task)) is None:
            number = tasks[_task(sheet, task)] = len(tasks)
        task_column.append(number)
        voter_column.append(voter_number)
        label_column.append(label)
    _tell_of_gaps(sheet, notify, blank, len(label_column), "votes")
    labels.tell_of_slips(sheet, notify, spellings, label_column)
    if _is_summary(last := next(reversed(tasks), "")):
        notify(f"{path}: {last!r} is read as a task; if it is a total, delete its rows")
    for what, ids in (("tasks", tasks), ("workers", voters)):
        _tell_of_twins(sheet, notify, what, ids)
        _tell_of_zeros(sheet, notify, what, ids)
    return _in_order(tasks, task_column), _in_order(voters, voter_column), np.asarray(label_column)


def _gold(path: FilePath, labels: Labels, notify: Notify) -> dict[str, int]:
    sheet = Sheet(path, labels.is_label, ("task", "label"))
    gold: dict[str, int] = {}
    blank = array("i")
    at_the_foot: dict[str, int] = {}  # A total can equal a label, and then only its place tells.
    for task, text in sheet:
        is_control = task and (labels.is_label(text) or (labels.is_open and _are_ids(task)))
        if not is_control and _leaves_out_summary(sheet, notify):
            continue
        if (label := labels.read(sheet, text)) is None:
            blank.append(sheet.line)
            continue
        if gold.setdefault(_task(sheet, task), label) != label:
            other = "the other" if len(labels.names) == 2 else "another"
            raise sheet.error(f"task {task!r} has {other} label further up")
        if _is_summary(task):
            at_the_foot[task] = sheet.line
        else:
            at_the_foot.clear()
    for task, line in at_the_foot.items():
        del gold[task]
        notify(sheet.at(_left_out(task), line))
    _tell_of_gaps(sheet, notify, blank, len(gold), "known labels")
    return gold


def _in_order(numbers: dict[str, int], column: ArrayLike) -> _Ids:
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
        if NO_VALUE.fullmatch(text):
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
    if not text.isascii() and UNDECODED.search(text):
        raise sheet.error(f"the task is not UTF-8 text; {SAVE_AS}")
    return _id(sheet, "task", text)


def _is_vote(task: str, voter: str, text: str, labels: Labels) -> bool:
    """A word such as "total" may be a real task, but then a worker gives it a label."""
    if not labels.is_label(text):
        return labels.is_open and _are_ids(task, voter)
    if not (task and voter):
        return False
    return not _is_summary(task) or (_is_text(voter) and not _is_summary(voter))


def _are_ids(*cells: str) -> bool:
    """Then a label that is new, even "average", is a class and not the heading of a total."""
    return all(cells) and not any(map(_is_summary, cells))


def _is_text(text: str) -> bool:
    return math.isnan(number_in(text.rstrip("% ")))


def _is_rate(text: str) -> bool:
    return not _is_text(text)


def _rate(sheet: Sheet, name: str, text: str) -> float:
    is_percent = text.endswith("%") or _PERCENT.search(sheet.titles[name])
    rate = number_in(text.removesuffix("%")) / (100 if is_percent else 1)
    if not 0 <= rate <= 1:
        raise sheet.error(f"{name} {text[:40]!r} is not a rate such as 0.9 or 90%")
    return rate
