"""How well a classifier tells a frame's controls from its real cells. 0.5 is not at all.

Only healthy cells are compared, so that parasites are no clue. The classifier is always scored
on fields and patients that it has not seen.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from benchmarks.report import print_table
from harness.data import LIBRARY
from harness.fields import cut_laboratory
from vision.arrays import Floats
from vision.extraction import FoundCell
from vision.intake import extract
from vision.sources import walk
from vision.tiles import decode_tile

_CELLS_PER_SIDE = 1000
_NEAREST_STAINS = 100


class Sample(NamedTuple):
    cell: FoundCell
    group: str


def clues(cell: FoundCell) -> dict[str, Floats]:
    """What could give a tile's origin away, by kind."""
    tile = decode_tile(cell.tile).astype(np.float32)
    mask = (tile.max(axis=2) > 40).astype(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    body = depth > min(8, depth.max() / 2)
    green = tile[..., 1] / np.median(tile[..., 1][body])

    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    spokes = np.linalg.norm(outline[:, 0] - outline[:, 0].mean(axis=0), axis=1)
    waves = np.abs(np.fft.rfft(spokes, max(len(spokes), 128))) / spokes.sum()
    bands = [waves[low:high].sum() for low, high in ((2, 3), (3, 5), (5, 9), (9, 17), (17, 40))]
    solidity = cv2.contourArea(outline) / cv2.contourArea(cv2.convexHull(outline))
    rims = [green[(depth > low) & (depth <= low + 2)] for low in (1, 3, 5)]
    blurs = [green, *(cv2.GaussianBlur(green, (0, 0), sigma) for sigma in (0.7, 1.4, 2.8))]
    return {
        "outline": np.array([*bands, solidity]),
        "rim": np.array([measure(rim) for rim in rims for measure in (np.mean, np.std)]),
        "grain": np.array([np.median(np.abs(step[body])) for step in np.diff(blurs, axis=0)]),
        "colour": np.median(tile[body], axis=0),
    }


def separation(controls: Sequence[Sample], real: Sequence[Sample]) -> list[str]:
    """The AUC from each kind of clue and from all, with controls picked by stain as in the game."""
    rng = np.random.default_rng(0)
    real = [real[index] for index in rng.permutation(len(real))[:_CELLS_PER_SIDE]]
    stains = np.array([sample.cell.stain for sample in controls])
    picked = {
        int(rng.choice(np.argsort(np.abs(stains - sample.cell.stain))[:_NEAREST_STAINS]))
        for sample in real
    }
    samples = [*(controls[index] for index in sorted(picked)), *real]
    is_real = np.arange(len(samples)) >= len(picked)
    described = [clues(sample.cell) for sample in samples]
    tables = [np.array([row[kind] for row in described]) for kind in described[0]]
    aucs = []
    for table in (*tables, np.hstack(tables[:-1]), np.hstack(tables)):
        scores = cross_val_predict(
            HistGradientBoostingClassifier(max_iter=60, class_weight="balanced"),
            table,
            is_real,
            groups=[sample.group for sample in samples],
            cv=StratifiedGroupKFold(3),
            method="decision_function",
        )
        aucs.append(f"{roc_auc_score(is_real, scores):.2f}")
    return aucs


def _library() -> list[Sample]:
    return [
        Sample(extract(source.read()).cells[0], patient[1])
        for source in walk(LIBRARY)
        if (patient := re.search(r"/Uninfected/(C\d+)", source.name))
    ]


def _fields(laboratory: str) -> list[list[Sample]]:
    return [
        [Sample(cell, field.name) for cell in field.cells_marked("healthy")]
        for field in cut_laboratory(laboratory)
    ]


def _joined(fields: Sequence[list[Sample]]) -> list[Sample]:
    return [sample for field in fields for sample in field]


def main() -> None:
    library, nlm, iml = _library(), _fields("nlm"), _fields("iml")
    comparisons = [
        ("Library", "`nlm`", library, _joined(nlm)),
        ("Library", "`iml`", library, _joined(iml)),
        ("First 30 `iml` fields", "the other 90", _joined(iml[:30]), _joined(iml[30:])),
        ("Every other `iml` field", "the rest", _joined(iml[::2]), _joined(iml[1::2])),
    ]
    print("## Telling controls from real cells (AUC)\n")
    print_table(
        ["Controls", "Real cells", "Outline", "Rim", "Grain", "Colour", "All but colour", "All"],
        [(ours, theirs, *separation(*samples)) for ours, theirs, *samples in comparisons],
    )


if __name__ == "__main__":
    main()
