"""Which lists of classes are allowed, and their order."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

MAX_CLASSES = 12


def checked_classes(classes: Iterable[Any] | None) -> tuple[Any, ...]:
    if classes is None or isinstance(classes, str):
        raise ValueError(f'classes must be "auto" or a list, not {classes!r}')
    named = tuple(each.item() if isinstance(each, np.generic) else each for each in classes)
    if not 2 <= len(named) <= MAX_CLASSES:
        found = f"{len(named):,}: {listed(named)}" if named else "none"
        raise ValueError(f"there must be 2 to {MAX_CLASSES} classes, but there are {found}")
    if any(each is None or each == "" or each != each for each in named):
        raise ValueError(f"a class must not be blank: {listed(named)}")
    if len(set(named)) < len(named) or len(set(map(str, named))) < len(named):
        raise ValueError(f"a class is there twice: {listed(named)}")
    return named


def ordered(classes: Iterable[Any]) -> list[Any]:
    """Numbers by value, then words by alphabet, with "grade 2" before "grade 10"."""

    def place(name: Any) -> tuple[int, float, str, str]:
        text = str(name)
        if re.fullmatch(r"[-+]?\d+(\.\d+)?", text):
            return 0, float(text), "", text
        return 1, 0, re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text

    return sorted(classes, key=place)


def listed(classes: Iterable[Any]) -> str:
    names = [f"{each!r:.40}" for each in list(classes)[: MAX_CLASSES + 2]]
    return ", ".join(names[: MAX_CLASSES + 1] + ["…"] * (len(names) > MAX_CLASSES + 1))


def with_gold(
    voted: set[Any], gold: Mapping[Any, Any], notify: Callable[[str], object]
) -> list[Any]:
    """The classes that occur in the votes or the gold. A rare one may have had no vote."""
    unvoted = ordered(set(gold.values()) - voted)
    if voted and unvoted and voted.isdisjoint(gold.values()):
        raise ValueError(
            f"the gold's labels ({listed(unvoted)}) are none of the votes' "
            f"({listed(ordered(voted))}); spell them alike, or name the classes"
        )
    if unvoted:
        notify(f"nobody voted for {listed(unvoted)}, which the gold makes a class")
    return ordered([*voted, *unvoted])
