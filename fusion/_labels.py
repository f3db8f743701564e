"""Which class the text in a table's label column means."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fusion._classes import MAX_CLASSES, checked_classes, listed
from fusion._frames import Notify
from fusion._sheet import SAVE_AS, UNDECODED, Sheet
from fusion.identifiers import key_of, tidy
from fusion.votes import Classes

_WORDS = [
    ("true", "false"),
    ("yes", "no"),
    ("positive", "negative"),
    ("infected", "healthy"),
    ("parasitized", "uninfected"),
]
# Not "-" or "none", which may as well mean negative.
_NO_LABEL = {"", "n/a", "n.a.", "na", "#n/a", "<na>", "null", "skip", "skipped"}
# A label with no more than this share of the votes may be a typing slip.
_RARE = 0.001
# Ditto marks, and what a spreadsheet shows in a cell that failed.
NO_VALUE = re.compile(r"""-? ?(["”〃]+|'') ?-?|#{2,}|#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)""")


class Labels:
    """Numbers the classes. Letter case does not matter, and 2 is the same as 2.0.

    With the classes "auto", the list `is_open` and grows as labels are read.
    """

    def __init__(self, classes: Classes) -> None:
        self.is_open = isinstance(classes, str) and classes == "auto"
        self._is_binary = classes is None
        self.names: list[Any] = []
        if classes is None:
            self.names = [0, 1]
        elif not self.is_open:
            tidied = (tidy(each) if isinstance(each, str) else each for each in classes)
            self.names = list(checked_classes(classes if isinstance(classes, str) else tidied))
        keys = [_key(str(name)) for name in self.names]
        # Classes that were named "a" and "A" are told apart, and then only by their spelling.
        self._spelled = {str(name): number for number, name in enumerate(self.names)}
        self._keys = {key: number for number, key in enumerate(keys) if keys.count(key) == 1}
        if classes is None:
            self._keys |= {word: 1 - side for pair in _WORDS for side, word in enumerate(pair)}

    def is_label(self, text: str) -> bool:
        """Whether it is of a class that is known so far."""
        return self._find(text) is not None

    def read(self, sheet: Sheet, text: str) -> int | None:
        """The number of the class, or None for no answer."""
        if (number := self._find(text)) is not None:
            return number
        if sheet.is_cut_short:
            raise sheet.error(f"the row is cut short, so the label '' is not {self._choices}")
        if text.lower() in _NO_LABEL or text.lower() == ("unsure" if self._is_binary else "nan"):
            return None
        if UNDECODED.search(text):
            raise sheet.error(f"the label is not UTF-8 text; {SAVE_AS}")
        if self.is_open:
            return self._add(sheet, text)
        cause = f"the label {text[:40]!r} is not {self._choices}"
        if not self._is_binary:
            raise sheet.error(f"{cause}, or blank or n/a")
        words = ", ".join(map("/".join, _WORDS))
        hint = "for other labels, name the classes or use --classes auto"
        raise sheet.error(f"{cause}, or one of {words}, or blank or n/a; {hint}")

    def named(self, gold: Mapping[str, int]) -> dict[str, Any]:
        return {task: self.names[number] for task, number in gold.items()}

    def tell_of_slips(
        self, sheet: Sheet, notify: Notify, spellings: Mapping[str, int], column: ArrayLike
    ) -> None:
        """In an open list, two spellings of a class might be two classes, and a typo makes one."""
        if not self.is_open:
            return
        for text, number in spellings.items():
            if text != (name := self.names[number]) and math.isnan(number_in(text)):
                notify(f"{sheet.path}: the label {text!r} is read as {name!r}")
        votes = np.bincount(column, minlength=len(self.names))
        for name, count in zip(self.names, votes.tolist(), strict=True):
            is_rare = count <= max(1, _RARE * votes.sum()) and votes.max() >= 5 * count
            if is_rare or ((bare := name.strip(".,;:*")) != name and self.is_label(bare)):
                notify(
                    f"{sheet.path}: {name!r}, with {count:,} of the {votes.sum():,} votes, is read "
                    "as a class of its own; if it is a slip, correct it"
                )

    @property
    def _choices(self) -> str:
        if self.is_open:
            return "a class"
        return "0 or 1" if self._is_binary else f"one of {listed(self.names)}"

    def _find(self, text: str) -> int | None:
        return self._spelled[text] if text in self._spelled else self._keys.get(_key(text))

    def _add(self, sheet: Sheet, text: str) -> int:
        if "\n" in text or "\r" in text:
            raise sheet.error("the label runs over several lines; check quotes")
        if re.search(r"[\x00-\x1f]", text):
            raise sheet.error(f"the label {text[:40]!r} holds a control character")
        if NO_VALUE.fullmatch(text):
            raise sheet.error(f"the label {text!r} is no class: write it out on every row")
        if len(self.names) == MAX_CLASSES:
            raise sheet.error(
                f"the label {text[:40]!r} makes more than {MAX_CLASSES} classes, "
                f"after {listed(self.names)}"
            )
        self._keys[_key(text)] = len(self.names)
        is_whole = re.fullmatch(r"-?\d+[.,]0+", text)
        self.names.append(re.split("[.,]", text)[0] if is_whole else text)
        return len(self.names) - 1


def number_in(text: str) -> float:
    """With a decimal point or comma; NaN for anything else."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _key(text: str) -> str | float:
    """Only whole numbers match by value, since the codes 1.1 and 1.10 may be two classes."""
    number = number_in(text)
    return number if number.is_integer() and abs(number) < 1e15 else key_of(text)
