"""The rows of a CSV file as a spreadsheet saved it, whatever its columns mean."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from os import PathLike
from pathlib import Path

from fusion.identifiers import tidy

FilePath = str | PathLike[str]

SAVE_AS = "save the file as CSV UTF-8"
UNDECODED = re.compile("[\udc80-\udcff]")
_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 50
_LAST_LINE = "\f\v"  # Blank, and unlike the end of any real cell.
_LONGEST_CELL = 2**26  # The csv module's own limit is less than an outline or a picture takes.
_UNIT = re.compile(r"\A(%|percent|pct)_*|_*(\(.*\)|\[.*\]|(in_)?(%|percent|pct))\Z")
_STRAY_QUOTE = (
    'a quotation mark (") opens a cell that runs over other cells or rows; '
    "check quotes, and remove this one or close it"
)


class TableError(ValueError):
    """A file that cannot be read. The message names the file, the line and the cause."""


class Sheet:
    """Iterates over each row's cells in the wanted columns, the last of which holds a value.

    `is_value` says whether a text could be one. The `optional` columns come all or not at all.
    """

    def __init__(
        self,
        path: FilePath,
        is_value: Callable[[str], bool],
        required: Sequence[str],
        optional: Sequence[str] = (),
    ) -> None:
        self.path, self._is_value = path, is_value
        self._required, self._optional = list(required), list(optional)
        self.titles: dict[str, str] = {}  # Of the wanted columns, with their units.
        self.line = 0  # On which the current row starts.
        self.row: list[str] = []  # All its cells.

    def at(self, text: str, line: int = 0) -> str:
        return f"{self.path}, line {line or self.line}: {text}"

    def error(self, cause: str, line: int = 0) -> TableError:
        return TableError(self.at(cause, line))

    @property
    def is_cut_short(self) -> bool:
        """Whether the row ends before its value, which is not the same as leaving that blank."""
        return len(self.row) <= self._columns[-1]

    def __iter__(self) -> Iterator[list[str]]:
        try:
            # Bytes that are not UTF-8 stay distinct, so they do no harm outside the printed ids.
            file = Path(self.path).open(encoding="utf-8-sig", errors="surrogateescape", newline="")  # noqa: SIM115
        except OSError as error:
            raise TableError(f"{self.path}: {error.strerror}") from error
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with file:
            try:
                head = list(islice(file, _LINES_BEFORE_HEADER))
                above = self._find_header(head)
                yield from self._rows(chain(head[above:], file), above)
            except csv.Error as error:
                raise self.error(f"{error}; check quotes") from error

    def _rows(self, lines: Iterator[str], above: int) -> Iterator[list[str]]:
        # The csv module closes a quote that the file leaves open. That one swallows the last line.
        lines = chain(lines, [_LAST_LINE])
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        pick, width, wanted = itemgetter(*self._columns), self._width, list(self.titles)
        last_title = wanted[-1][:5]
        self.line = above + 1
        for row in reader:
            self.row, end = row, above + reader.line_num
            if end != self.line and row[-1].endswith(_LAST_LINE):
                raise self.error(_STRAY_QUOTE)
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise self.error(f"too many cells: quote any with {self._separator!r}")
                row = row + [""] * (width - len(row))
            cells = [cell.strip() if cell.isascii() else tidy(cell) for cell in pick(row)]
            if end != self.line or not cells[-1]:
                self._check_quotes(cells[-1])
            # Files joined end to end repeat their header.
            if any(cells) and not (last_title in cells[-1].lower() and _names(cells) == wanted):
                yield cells
            self.line = end + 1

    def _check_quotes(self, value: str) -> None:
        """A cell in quotes may hold several lines, but not lines that are rows themselves."""
        rows = -self._is_value(value)
        for text in re.finditer(r"[^\r\n]+", self._separator.join(self.row)):
            cells = text[0].rstrip(self._separator).split(self._separator)
            if self._columns[-1] < len(cells) <= self._width:
                rows += self._is_value(cells[self._columns[-1]].strip(' "'))
            if rows > 0:
                raise self.error(_STRAY_QUOTE)

    def _find_header(self, head: list[str]) -> int:
        """Learns the separator and the columns. Returns the number of the header's last line."""
        nearest = f" with the columns {', '.join(self._required)}"
        fewest = len(self._required)
        for start in range(len(head)):
            self.line = start + 1
            for separator in _SEPARATORS:
                reader = csv.reader(head[start:], delimiter=separator, skipinitialspace=True)
                header = next(reader)
                missing = [name for name in self._required if not _places(name, header)]
                if not missing:
                    self._adopt(header, separator)
                    if any(separator in cell and "\n" in cell for cell in header):
                        raise self.error("a column's name runs over other rows; check quotes")
                    return start + reader.line_num
                if len(missing) < fewest:
                    fewest = len(missing)
                    nearest = (
                        f": line {self.line} lacks the column {' and '.join(map(repr, missing))}, "
                        f"and has {', '.join(map(repr, header)):.200}"
                    )
        if any("\0" in line for line in head):
            nearest += f"; if this is a workbook or UTF-16 text, {SAVE_AS}"
        raise TableError(f"{self.path}: found no header row{nearest}")

    def _adopt(self, header: list[str], separator: str) -> None:
        has_optional = any(_places(name, header) for name in self._optional)
        self._separator, self._width = separator, len(header)
        self._columns: list[int] = []
        for name in self._required + (self._optional if has_optional else []):
            if len(places := _places(name, header)) != 1:
                raise self.error(f"there must be exactly one column {name!r}")
            self._columns += places
            self.titles[name] = header[places[0]]


def _places(name: str, header: list[str]) -> list[int]:
    """Of the columns with this name, or else with this name and a unit."""
    exact = [place for place, title in enumerate(header) if _spelled(title) == name]
    return exact or [place for place, title in enumerate(_names(header)) if title == name]


def _names(titles: list[str]) -> list[str]:
    return [_UNIT.sub("", _spelled(title)) for title in titles]


def _spelled(title: str) -> str:
    # After a byte order mark in mid-file, the csv module leaves a cell's quotes on.
    return re.sub(r"[\s_-]+", "_", tidy(title[:100]).strip('"').lower())
