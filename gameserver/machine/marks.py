"""The table of marks that comes with a library of whole fields, thick or thin."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from fusion.tables import Sheet, TableError
from vision.stages import NAMES, StageMark
from vision.thick.marks import Mark

_WHITE_CELL = re.compile(r"(white ?(blood ?)?cell|wbc|leu[ck]ocyte)s?")
_PARASITE = re.compile(
    r"parasites?|(p ?|plasmodium ?)?(falciparum|vivax|ovale|malariae|knowlesi)|plasmodium"
)
_RED_CELL = re.compile(r"(red ?(blood ?)?cell|rbc)s?|(un)?infected|parasitized|healthy|difficult")
_STAGE = re.compile(rf"({'|'.join(NAMES)})s?( (form|stage)s?)?")
_STAGES_IN_WORDS = f"{', '.join(NAMES[:-1])} or {NAMES[-1]}"


class _Row(NamedTuple):
    file: str
    x: float
    y: float
    label: str  # In lower case, with single spaces.
    box: list[float | None]


def read_marks(path: Path) -> dict[str, list[Mark]]:
    """A thick film's, by file name, from `file,x,y,label` and perhaps `width,height`.

    Raises `TableError`.
    """
    marks: dict[str, dict[Mark, None]] = defaultdict(dict)  # A row that is repeated counts once.
    expected = "white cell, parasite or a species such as vivax"
    for row in _rows(path, _is_of_thick_film, expected, ("width", "height")):
        is_white = bool(_WHITE_CELL.fullmatch(row.label))
        marks[row.file][Mark(row.x, row.y, is_white, *row.box)] = None
    return {file: list(own) for file, own in marks.items()}


def read_stage_marks(path: Path) -> tuple[dict[str, list[StageMark]], int]:
    """A thin film's, by file name, and how many rows mark something other than a stage.

    Raises `TableError`.
    """
    marks: dict[str, dict[StageMark, None]] = defaultdict(dict)
    others = 0
    for row in _rows(path, _is_of_thin_film, _STAGES_IN_WORDS):
        if found := _STAGE.fullmatch(row.label):
            marks[row.file][StageMark(row.x, row.y, NAMES.index(found[1]))] = None
        else:
            others += 1
    if not marks:
        raise TableError(
            f"{path}: no label is {_STAGES_IN_WORDS}. For a thick film's marks, add --film thick."
        )
    return {file: list(own) for file, own in marks.items()}, others


def _rows(
    path: Path, is_known: Callable[[str], bool], expected: str, box: tuple[str, ...] = ()
) -> Iterator[_Row]:
    sheet = Sheet(path, lambda text: is_known(_plain(text)), ("file", "x", "y", "label"), box)
    for file, x, y, label, *sides in sheet:
        if not file:
            raise sheet.error("the file is empty: write its name on every row")
        if not is_known(_plain(label)):
            raise sheet.error(f"the label {label[:40]!r} is not {expected}")
        lengths = [
            _pixels(sheet, name, text) if text else None
            for name, text in zip(box, sides, strict=False)
        ]
        yield _Row(file, _pixels(sheet, "x", x), _pixels(sheet, "y", y), _plain(label), lengths)


def _plain(label: str) -> str:
    return re.sub(r"[\s._-]+", " ", label).strip().casefold()


def _is_of_thick_film(label: str) -> bool:
    return any(pattern.fullmatch(label) for pattern in (_WHITE_CELL, _PARASITE))


def _is_of_thin_film(label: str) -> bool:
    return _is_of_thick_film(label) or any(each.fullmatch(label) for each in (_STAGE, _RED_CELL))


def _pixels(sheet: Sheet, column: str, text: str) -> float:
    # No mark is placed to a thousandth of a pixel, so 1,250 is a whole number.
    digits = re.sub(r"(?<=\d)[,\s'’](?=\d{3}(?!\d))", "", text.removesuffix("px"))
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise sheet.error(f"the {column} {text[:40]!r} is not a number of pixels")
    return number
