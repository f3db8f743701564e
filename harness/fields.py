"""Real fields, cut, with the found cells paired to the marked ones."""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from harness.data import SHARED
from vision.arrays import Pixels
from vision.extraction import FoundCell
from vision.intake import extract
from vision.reading import Unusable, read_image

_MATCH_WITHIN = {"nlm": 80, "iml": 30, "gambia": 55}  # pixels, as the data's notes give them
Change = Callable[[Pixels], Pixels]


class Mark(NamedTuple):
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class CutField:
    name: str
    marks: list[Mark]
    cells: Sequence[FoundCell]  # empty if the field was refused
    matches: dict[int, int]  # index of a mark to index of its cell

    def cells_marked(self, label: str) -> list[FoundCell]:
        return [self.cells[c] for m, c in self.matches.items() if self.marks[m].label == label]


class Tally(NamedTuple):
    marked: int
    found: int
    matched: int
    infected: int
    infected_found: int
    refused: int

    @classmethod
    def of(cls, fields: Sequence[CutField]) -> "Tally":
        return cls(
            sum(len(field.marks) for field in fields),
            sum(len(field.cells) for field in fields),
            sum(len(field.matches) for field in fields),
            sum(mark.label == "infected" for field in fields for mark in field.marks),
            sum(len(field.cells_marked("infected")) for field in fields),
            sum(not field.cells for field in fields),
        )

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.marked + self.found)


def marks_of(laboratory: str) -> dict[str, list[Mark]]:
    """The marked red cells of each field, in the order of the fields' file names.

    `gambia` marks only stained objects: mostly parasites, but also debris and white cells.
    """
    marks = defaultdict(list)
    table = "marks.csv" if laboratory == "gambia" else "cells.csv"
    with (SHARED / "fields" / laboratory / table).open() as file:
        for row in csv.DictReader(file):
            if row["label"] != "white_cell":
                marks[row["file"]].append(Mark(float(row["x"]), float(row["y"]), row["label"]))
    return dict(sorted(marks.items()))


def cut_laboratory(name: str, change: Change | None = None, every: int = 1) -> list[CutField]:
    """Cut a laboratory's fields, and pair found cells one to one with its marked red cells."""
    fields = []
    for image, marks in list(marks_of(name).items())[::every]:
        data, zoom = (SHARED / "fields" / name / image).read_bytes(), 1.0
        if change:
            pixels = read_image(data)
            changed = change(pixels)
            zoom = changed.shape[1] / pixels.shape[1]
            data = cv2.imencode(".jpg", cv2.cvtColor(changed, cv2.COLOR_RGB2BGR))[1].tobytes()
        try:
            cells = extract(data, picture=False).cells
        except Unusable:
            cells = ()
        matches = match(name, marks, [(cell.x / zoom, cell.y / zoom) for cell in cells])
        fields.append(CutField(image, marks, cells, matches))
    return fields


def match(
    laboratory: str, marks: list[Mark], centres: Sequence[tuple[float, float]]
) -> dict[int, int]:
    """The index of each mark that was found, to the index of its cell's centre."""
    found, within = np.array(centres).reshape(-1, 2), _MATCH_WITHIN[laboratory]
    distances = np.linalg.norm(np.array([mark[:2] for mark in marks])[:, None] - found, axis=2)
    pairs = zip(*linear_sum_assignment(np.where(distances <= within, distances, 1e9)), strict=True)
    return {int(mark): int(cell) for mark, cell in pairs if distances[mark, cell] <= within}
