"""The marked thick fields, cut as they are or as another laboratory might have taken them."""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from harness.data import SHARED
from vision.arrays import Floats, Pixels
from vision.classifiers import THICK, describe
from vision.errors import Unusable
from vision.extraction import FoundCell
from vision.reading import read_image
from vision.thick.intake import extract
from vision.thick.marks import Mark

FOLDER = SHARED / "thick"
Change = Callable[[Pixels], Pixels]


@dataclass(frozen=True)
class Field:
    name: str
    marks: list[Mark]
    cells: Sequence[FoundCell]  # empty if the field was refused
    features: Floats
    zoom: float

    def boxes(self, white: bool) -> NDArray[np.bool_]:
        """Whether each candidate lies in each mark's box, as (candidates, marks)."""
        places = np.array([(cell.x, cell.y) for cell in self.cells]).reshape(-1, 2)
        return in_boxes((places + 0.5) / self.zoom - 0.5, self.marks, white)


def in_boxes(places: Floats, marks: Sequence[Mark], white: bool) -> NDArray[np.bool_]:
    boxes = np.array([(m.x, m.y, m.width, m.height) for m in marks if m.is_white == white])
    boxes = boxes.reshape(-1, 4)
    return np.asarray((np.abs(places[:, None] - boxes[:, :2]) <= boxes[:, 2:] / 2).all(axis=2))


def marks_by_file() -> dict[str, list[Mark]]:
    """In the order of the files' species and numbers."""
    marks = defaultdict(list)
    with (FOLDER / "marks.csv").open() as file:
        for row in csv.DictReader(file):
            x, y, width, height = (float(row[name]) for name in ("x", "y", "width", "height"))
            marks[row["file"]].append(Mark(x, y, row["label"] == "white cell", width, height))
    return dict(sorted(marks.items(), key=lambda each: (each[0][:2], int(each[0][3:-4]))))


def jpeg_of(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def cut(name: str, marks: list[Mark], change: Change | None = None) -> Field:
    data, zoom = (FOLDER / name).read_bytes(), 1.0
    if change:
        pixels = read_image(data)
        changed = change(pixels)
        data, zoom = jpeg_of(changed), changed.shape[1] / pixels.shape[1]
    try:
        cells = extract(data, picture=False).cells
    except Unusable:
        cells = ()
    return Field(name, marks, cells, describe(THICK, [cell.tile for cell in cells]), zoom)


def hits(fields: Sequence[Field], scores: Sequence[Floats], white: bool) -> NDArray[np.bool_]:
    """For every candidate, field after field: whether it is the highest in some mark's box."""
    found = []
    for field, own in zip(fields, scores, strict=True):
        is_hit = np.zeros(len(own), bool)
        for box in field.boxes(white).T:
            if (free := np.flatnonzero(box & ~is_hit)).size:
                is_hit[free[own[free].argmax()]] = True
        found.append(is_hit)
    return np.concatenate(found)


def count_marks(fields: Sequence[Field], white: bool) -> int:
    return sum(mark.is_white == white for field in fields for mark in field.marks)
