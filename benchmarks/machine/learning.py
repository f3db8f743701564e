"""How much the machine clears at a laboratory once it has learned from that laboratory's cells.

The published marks stand in for reviews. Each field counts as a patient, since `iml` names none.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import print_table
from harness.data import LIBRARY
from harness.fields import CutField, cut_laboratory
from vision import adaptation, clearing, features, training, vetting
from vision.classifiers import DEFAULT, Classifier
from vision.intake import extract
from vision.sources import walk

_FIRST_FIELDS = 30
_AUDIT_SHARE = 0.03  # a new site's setting


class Laboratory(NamedTuple):
    """One entry for each cell that was cut."""

    features: features.Features
    field: NDArray[np.intp]
    label: NDArray[np.str_]  # empty if nobody marked the cell

    @classmethod
    def of(cls, fields: Sequence[CutField]) -> "Laboratory":
        tiles, numbers, labels = [], [], []
        for number, field in enumerate(fields):
            marked = {cell: field.marks[mark].label for mark, cell in field.matches.items()}
            for index, cell in enumerate(field.cells):
                tiles.append(cell.tile)
                numbers.append(number)
                labels.append(marked.get(index, ""))
        return cls(features.describe(tiles), np.array(numbers), np.array(labels))


def library_classifier() -> Classifier:
    sources = list(walk(LIBRARY))
    tiles = [extract(source.read()).cells[0].tile for source in sources]
    labels = np.array(["/Parasitized/" in source.name for source in sources])
    patients = [re.findall(r"/(C\d+)", source.name)[-1] for source in sources]
    rows = features.describe(tiles)
    trusted = vetting.vet(rows, labels, patients).trusted
    trained = training.train(DEFAULT, tiles, rows, labels, patients, trusted)
    assert trained
    return trained.classifier


def _outcome(base: Classifier, cells: Laboratory, seen: NDArray[np.bool_]) -> Iterator[object]:
    taught = seen & np.isin(cells.label, ["infected", "healthy"])
    rows, labels = cells.features[taught], cells.label[taught] == "infected"
    patients = cells.field[taught].tolist()
    local = adaptation.adapt(base, base.llr(rows), rows, labels, patients, cells.features[seen])
    assert local
    parasites = local.held_out[labels].tolist()
    # Thirty fields hold a few parasites less than a site waits for. The rule is otherwise its own.
    limit = clearing.threshold(parasites, [False] * len(parasites), needed=len(parasites)).value
    assert limit is not None
    cleared = local.classifier.llr(cells.features[~seen]) < limit
    missed = cleared[cells.label[~seen] == "infected"]
    to_people = 1 - cleared.mean() * (1 - _AUDIT_SHARE)
    yield len(parasites)
    yield f"{to_people:.1%}"
    yield f"{missed.sum()} of {len(missed)} ({missed.mean():.1%})"
    yield "met" if to_people <= 0.1 and missed.mean() <= 0.02 else "MISSED"


def _rows(base: Classifier, cells: Laboratory) -> Iterator[tuple[object, ...]]:
    orders = {"First": cells.field, "Last": cells.field.max() - cells.field}
    yield f"First {_FIRST_FIELDS}", *_outcome(base, cells, cells.field < _FIRST_FIELDS)
    for name, place in orders.items():
        count = np.sort(place[cells.label == "infected"])[clearing.PARASITES_NEEDED - 1] + 1
        yield f"{name} {count}", *_outcome(base, cells, place < count)


def main() -> None:
    rows = _rows(library_classifier(), Laboratory.of(cut_laboratory("iml")))
    print("## The other `iml` fields, after learning from some\n")
    print_table(
        ["Fields", "Parasites", "To people, with audits (≤ 10%)", "Infected cleared (≤ 2%)", ""],
        rows,
    )


if __name__ == "__main__":
    main()
