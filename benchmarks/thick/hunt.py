"""A simulated crowd hunts on real fields, and its fused count is compared with the marks.

The patches, the reading of taps and the fusion are the product's. No machine and no reviewer takes
part. It checks that taps add up to a count, and is no evidence about people.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from benchmarks.report import print_table
from benchmarks.thick.fields import FOLDER, marks_by_file
from fusion.rules import Votes, fuse
from fusion.simulated import Strategy, Voter, draw_signals, draw_voters
from gameserver.game.hunt import taps
from gameserver.game.hunt.taps import Target
from vision.arrays import Floats
from vision.errors import Unusable
from vision.patches import Window
from vision.thick.intake import extract
from vision.thick.marks import Mark, label

_PLAYERS, _FIELDS_TO_A_SLIDE, _CONTROL_EVERY = 20, 30, 7
_FINGER = 8  # The deviation of a tap, in a patch's pixels: 1 mm on the narrowest phone.
_CROWDS = ((1, 0), (3, 0), (5, 0), (9, 0), (9, 6))  # Readers of each patch, and blind players.
_cells = count(1)


@dataclass(frozen=True)
class _Field:
    """In pixels of its view. Players see `objects`: its marked parasites, and all that is not."""

    size: tuple[int, int]
    targets: list[Target]
    objects: Floats
    signals: Floats
    parasites: int


def _field(name: str, marks: list[Mark], rng: np.random.Generator) -> _Field | None:
    try:
        found = extract((FOLDER / name).read_bytes())
    except Unusable:
        return None
    view, known = found.view, label(found.cells, marks)
    assert view

    def placed(things: list) -> Floats:
        places = np.array([(each.x, each.y) for each in things]).reshape(-1, 2)
        return np.asarray((places - (view.left, view.top) + 0.5) * view.zoom)

    cells, parasites = placed(list(found.cells)), placed([m for m in marks if not m.is_white])
    objects = np.vstack([parasites, cells[~known.is_parasite & ~known.is_beside]])
    targets = [
        Target(next(_cells), int(x), int(y), bool(is_parasite))
        for (x, y), is_parasite in zip(cells, known.is_parasite, strict=True)
    ]
    signals = draw_signals(np.arange(len(objects)) < len(parasites), rng)
    return _Field((view.width, view.height), targets, objects, signals, len(parasites))


def _votes(
    field: _Field,
    crowd: list[tuple[Voter, Strategy]],
    readers: int,
    rng: np.random.Generator,
    *,
    is_control: bool,
) -> Iterator[tuple[int, int, bool]]:
    """As (cell, player, answer). A find becomes a candidate for the patch's later readers."""
    targets = field.targets if is_control else [t._replace(label=None) for t in field.targets]
    asked = set()
    for window in sorted({Window.holding(each.x, each.y, *field.size) for each in targets}):
        for player in rng.choice(len(crowd), readers, replace=False).tolist():
            voter, strategy = crowd[player]
            seen = field.objects[voter.answer(field.signals, rng, strategy)]
            landed = np.rint(seen + rng.normal(0, _FINGER, seen.shape)).astype(int).tolist()
            given = [(x, y) for x, y in landed if window.shows(x, y)]
            shown = [each for each in targets if window.shows(each.x, each.y)]
            if not is_control and len(strays := taps.strays(given, shown)) <= taps.MOST_FINDS:
                finds = [Target(next(_cells), *tap) for tap in strays]
                targets, shown = targets + finds, shown + finds
            accused = taps.accused(given, shown)
            for cell, x, y, _ in shown:
                if window.shows_whole(x, y) and (cell, player) not in asked:
                    asked.add((cell, player))
                    yield cell, player, cell in accused


def main() -> None:
    rng = np.random.default_rng(0)
    fields = [f for name, marks in marks_by_file().items() if (f := _field(name, marks, rng))]
    controls = fields[::_CONTROL_EVERY]
    rest = [field for place, field in enumerate(fields) if place % _CONTROL_EVERY]
    starts = range(0, len(rest) - _FIELDS_TO_A_SLIDE + 1, _FIELDS_TO_A_SLIDE)
    slides = [rest[start : start + _FIELDS_TO_A_SLIDE] for start in starts]
    gold = {each.cell: int(bool(each.label)) for field in controls for each in field.targets}
    marked = np.array([sum(field.parasites for field in slide) for slide in slides])
    voters, rows = draw_voters(_PLAYERS, rng), []
    for readers, blind in _CROWDS:
        ways: list[Strategy] = ["all_negative", "all_positive"]
        crowd = [(v, ways[n % 2] if n < blind else "honest") for n, v in enumerate(voters)]
        known = [vote for f in controls for vote in _votes(f, crowd, 9, rng, is_control=True)]
        counts = []
        for slide in slides:
            own = [vote for f in slide for vote in _votes(f, crowd, readers, rng, is_control=False)]
            fused = fuse(Votes.of(*zip(*known, *own, strict=True)), gold, notify=lambda _: None)
            counts.append(fused.label[~np.isin(fused.tasks, list(gold))].sum())
        ratios = np.array(counts) / marked
        within = f"{(abs(ratios - 1) <= 0.25).sum()} of {len(slides)}"
        spread = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        rows.append((readers, f"{blind} of {_PLAYERS}", spread, within))
    print(f"## The hunt, simulated: {len(slides)} slides with {marked.sum()} marked parasites\n")
    print_table(["Readers of a patch", "Blind players", "Count over marks", "Within 25%"], rows)


if __name__ == "__main__":
    main()
