"""The table of marks that comes with a library of thick fields."""

import math
import re
from collections import defaultdict
from pathlib import Path

from fusion.tables import Sheet
from vision.thick.marks import Mark

_WHITE_CELL = re.compile(r"(white ?(blood ?)?cell|wbc|leu[ck]ocyte)s?")
_PARASITE = re.compile(
    r"parasites?|(p ?|plasmodium ?)?(falciparum|vivax|ovale|malariae|knowlesi)|plasmodium"
)


def read_marks(path: Path) -> dict[str, list[Mark]]:
    """By file name, from `file,x,y,label` and perhaps `width,height`. Raises `TableError`."""
    sheet = Sheet(path, _is_label, ("file", "x", "y", "label"), ("width", "height"))
    marks: dict[str, dict[Mark, None]] = defaultdict(dict)  # A row that is repeated counts once.
    for file, x, y, label, *box in sheet:
        if not file:
            raise sheet.error("the file is empty: write its name on every row")
        if not _is_label(label):
            raise sheet.error(
                f"the label {label[:40]!r} is not white cell, parasite or a species such as vivax"
            )
        sides = [
            _pixels(sheet, name, text) if text else None
            for name, text in zip(("width", "height"), box, strict=False)
        ]
        is_white = bool(_WHITE_CELL.fullmatch(_plain(label)))
        marks[file][Mark(_pixels(sheet, "x", x), _pixels(sheet, "y", y), is_white, *sides)] = None
    return {file: list(own) for file, own in marks.items()}


def _plain(label: str) -> str:
    return re.sub(r"[\s._-]+", " ", label).strip().casefold()


def _is_label(text: str) -> bool:
    return any(pattern.fullmatch(_plain(text)) for pattern in (_WHITE_CELL, _PARASITE))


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
