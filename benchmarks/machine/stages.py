"""How often the machine proposes the published stage, on `iml` fields that it did not learn from.

Neighbouring fields overlap, so each run of consecutive file numbers is held out whole.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import Figure, print_figures, print_table
from gameserver.machine.marks import read_stage_marks
from gameserver.shares import Share
from harness.data import SHARED
from vision import features, stages
from vision.intake import extract

_FIELDS = SHARED / "fields" / "iml"
_GAP = 15  # Between file numbers. The set is made of runs of 15, with gaps of 30 or more.
_VARIANCES = (0.01, 0.1, 1.0)
Numbers = NDArray[np.intp]


class Parasites(NamedTuple):
    """One entry for each marked parasite that the cutter found."""

    features: features.Features
    stage: Numbers
    run: Numbers
    marked: int


def _cut() -> Parasites:
    marks, _ = read_stage_marks(_FIELDS / "stages.csv")
    tiles, labels, numbers = [], [], []
    for name in sorted(marks):
        cells = extract((_FIELDS / name).read_bytes(), picture=False).cells
        for mark in marks[name]:
            if (place := stages.cell_under(mark, cells)) is not None:
                tiles.append(cells[place].tile)
                labels.append(mark.stage)
                numbers.append(int("".join(filter(str.isdigit, name))))
    runs = np.cumsum(np.diff(numbers, prepend=numbers[0]) > _GAP).astype(np.intp)
    return Parasites(
        features.describe(tiles), np.array(labels), runs, sum(map(len, marks.values()))
    )


def _held_out(found: Parasites, variance: float = stages.VARIANCE) -> Numbers:
    proposed = np.empty_like(found.stage)
    for run in np.unique(found.run):
        out = found.run == run
        known = found.features[~out], found.stage[~out].tolist()
        proposed[out] = stages.learn(*known, variance)(found.features[out])
    return proposed


def _figure(measure: str, right: int, total: int, target: float | None = None) -> Figure:
    share = Share(right, total)
    measured = f"{right / total:.1%} ({right} of {total}; {share.low:.0%} to {share.high:.0%})"
    if target is None:
        return Figure(measure, measured)
    return Figure(measure, measured, f"≥ {target:.0%}", right / total >= target)


def _figures(found: Parasites, proposed: Numbers) -> Iterator[Figure]:
    cut, right = len(proposed), int((proposed == found.stage).sum())
    same_side = (proposed == stages.GAMETOCYTE) == (found.stage == stages.GAMETOCYTE)
    yield _figure("Stage right", right, cut, 0.85)
    yield _figure("Gametocyte or not", int(same_side.sum()), cut, 0.92)
    yield _figure("Stage right, counting the cutter's misses as wrong", right, found.marked)
    yield _figure("Always naming the commonest stage", int(np.bincount(found.stage).max()), cut)
    for variance in _VARIANCES:
        right = int((_held_out(found, variance) == found.stage).sum())
        yield _figure(f"Stage right with a prior variance of {variance:g}", right, cut)


def main() -> None:
    found = _cut()
    proposed = _held_out(found)
    title = f"Stages on {found.run.max() + 1} runs of `iml` fields, each held out in turn"
    print_figures(title, _figures(found, proposed))
    print_table(
        ["Published \\ proposed", *stages.NAMES],
        [
            [name, *np.bincount(proposed[found.stage == stage], minlength=len(stages.NAMES))]
            for stage, name in enumerate(stages.NAMES)
        ],
    )


if __name__ == "__main__":
    main()
