"""Both classifiers on patients and laboratories that they have not seen.

Every figure comes from the commands a user would run: `load_library`, `train` and `screen`.
"""

import csv
import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.report import Figure, print_figures, print_table
from harness.data import LIBRARY, SHARED, UNSEEN, disputed_names
from harness.fields import marks_of, match
from harness.sites import Site
from vision.classifiers import DEFAULT, PAPER
from vision.trees import Labels, Scores

_BINS = 10


def _screen(site: Site, *paths: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(site.manage("screen", *paths))))


def _share(measure: str, value: float, bound: str, limit: float) -> Figure:
    met = value >= limit if bound == "≥" else value <= limit
    return Figure(measure, f"{value:.2%}", f"{bound} {100 * limit:g}%", bool(met))


def _vetting(site: Site) -> Iterator[Figure]:
    disputed, pools = disputed_names(), defaultdict(list)
    for name, pool in site.sql("SELECT name, pool FROM cells_cell"):
        pools[pool].append(name in disputed)
    for pool in ("teaching", "control", "doubtful"):
        wrong, size = sum(pools[pool]), len(pools[pool])
        figure = Figure(f"Disputed {pool} cells", f"{wrong} of {size:,} ({wrong / size:.2%})")
        is_teaching = pool == "teaching"
        yield figure._replace(target="≤ 0.3%", met=wrong <= 0.003 * size) if is_teaching else figure


def _calibration_error(chances: Scores, infected: Labels) -> float:
    """The mean gap between stated probability and observed share, over ten bins."""
    bins = np.minimum(chances * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - infected)).sum() / len(chances))


def _crops(site: Site) -> Iterator[Figure]:
    rows, disputed = _screen(site, UNSEEN), disputed_names()
    chances = np.array([float(row["p_infected"]) for row in rows])
    infected = np.array(["/Parasitized/" in row["file"] for row in rows])
    agreed = np.array([Path(row["file"]).name not in disputed for row in rows])
    right = (chances > 0.5) == infected
    yield _share("`unseen.zip`: accuracy, undisputed labels", right[agreed].mean(), "≥", 0.995)
    yield _share("`unseen.zip`: accuracy, all labels", right.mean(), "≥", 0.97)
    parasites = np.sort(chances[infected & agreed])
    cleared = np.mean(chances[~infected] < parasites[int(0.005 * len(parasites))])
    yield _share(
        "Healthy cells cleared, missing ≤ 0.5% of undisputed parasites", cleared, "≥", 0.95
    )
    yield Figure("Calibration error, all labels", f"{_calibration_error(chances, infected):.2%}")


def _fields(site: Site, laboratory: str) -> Iterator[Figure]:
    marks = marks_of(laboratory)
    rows = _screen(site, *(SHARED / "fields" / laboratory / image for image in marks))
    marked = defaultdict(list)
    for image, points in marks.items():
        cells = [row for row in rows if Path(row["file"]).name == image]
        centres = [(float(cell["x"]), float(cell["y"])) for cell in cells]
        for mark, cell in match(laboratory, points, centres).items():
            marked[points[mark].label].append(float(cells[cell]["p_infected"]))
    infected, healthy = np.array(marked["infected"]), np.array(marked["healthy"])

    # Of all marked parasites, so one that the cutter lost counts against the score.
    total = sum(mark.label == "infected" for points in marks.values() for mark in points)
    top = (infected > np.quantile([float(row["p_infected"]) for row in rows], 0.9)).sum()
    target, least = ("≥ 16", 16 / 19) if laboratory == "nlm" else ("≥ 90%", 0.9)
    measure, measured = "infected cells in the top tenth", f"{top} of {total} ({top / total:.1%})"
    yield Figure(f"`{laboratory}`: {measure}", measured, target, bool(top / total >= least))
    alarms = _share(
        f"`{laboratory}`: healthy cells above 0.5", float(np.mean(healthy > 0.5)), "≤", 0.02
    )
    yield alarms if laboratory == "nlm" else Figure(alarms.measure, alarms.measured)
    yield Figure(
        f"`{laboratory}`: infected cells above 0.5", f"{(infected > 0.5).sum()} of {total}"
    )


def _gambia(site: Site) -> Iterator[Figure]:
    """Its healthy cells are crenated and overlap, so they score far higher than the library's."""
    marks, folder = marks_of("gambia"), SHARED / "fields" / "gambia"
    patients = defaultdict(list)
    for image in sorted(folder.glob("*.jpg")):
        patients[image.name.partition("-")[0]].append(image)
    together = _screen(site, *(image for images in patients.values() for image in images))
    apart = [row for images in patients.values() for row in _screen(site, *images)]
    for name, rows in (("`gambia` at once", together), ("`gambia` by patient", apart)):
        chances = np.array([float(row["p_infected"]) for row in rows])
        marked = np.zeros(len(rows), bool)
        for field, points in marks.items():
            own = [place for place, row in enumerate(rows) if Path(row["file"]).name == field]
            centres = [(float(rows[place]["x"]), float(rows[place]["y"])) for place in own]
            marked[[own[cell] for cell in match("gambia", points, centres).values()]] = True
        above = chances > 0.5
        yield _share(f"{name}: unmarked cells above 0.5", above[~marked].mean(), "≤", 0.08)
        yield _share(f"{name}: marked cells above 0.5", above[marked].mean(), "≥", 0.85)
        measured = f"{chances.mean():.1%}; {marked.sum()} of {len(marked):,}"
        yield Figure(f"{name}: mean `p_infected`; cells marked", measured)


def main() -> None:
    columns = {}
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        site.manage("load_library", LIBRARY)
        print_figures("Vetting `library.zip`", _vetting(site))
        for name in (DEFAULT, PAPER):
            site.manage("train", "--classifier", name)
            columns[name] = [
                *_crops(site),
                *_fields(site, "nlm"),
                *_fields(site, "iml"),
                *_gambia(site),
            ]
    verdicts = {True: "met", False: "MISSED", None: ""}
    print("## Classifiers, trained on `library.zip` alone\n")
    print_table(
        ["Measure", "Default", "Target", "", "The paper's"],
        [
            (ours.measure, ours.measured, ours.target, verdicts[ours.met], baseline.measured)
            for ours, baseline in zip(columns[DEFAULT], columns[PAPER], strict=True)
        ],
    )


if __name__ == "__main__":
    main()
