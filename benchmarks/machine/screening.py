"""A reviewer with no crowd, on slides put together from four sources' cells.

The published marks stand in for the reviewer, who follows the advice page by page. The classifier
knows only `library.zip`, and each source is left out of the one number that is fitted here.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.machine.learning import Laboratory, library_classifier
from benchmarks.report import Figure, print_figures, print_table
from fusion.screening import Record, Screening, sample, screen
from harness.data import UNSEEN, disputed_names
from harness.fields import cut_laboratory
from vision import features
from vision.classifiers import Classifier
from vision.extraction import SHARE_CUT
from vision.intake import extract
from vision.reranking import RANKED_AGAIN, reranked
from vision.sources import walk
from vision.trees import Labels, Scores

_PAGE = 24
_MOST_CELLS = 1000  # By then a slide has been read as if there were no machine.
_LONE = -1.0  # Stands for a rate: exactly one parasite.
_RATES = {"0": 0, "1 parasite": _LONE, "0.2%": 0.002, "1%": 0.01, "5%": 0.05, "20%": 0.2}
_EARLIER_SLIDES = 5


@dataclass(frozen=True)
class Cells:
    scores: Scores
    features: features.Features
    infected: Labels
    share_cut: float = 1.0  # Of the marked parasites.

    def __getitem__(self, which: NDArray[np.intp]) -> "Cells":
        return Cells(self.scores[which], self.features[which], self.infected[which])

    @property
    def reach(self) -> float:
        """The share of healthy cells that outrank the deepest of nine parasites in ten."""
        deep = np.quantile(self.scores[self.infected], 0.1)
        return float(np.mean(self.scores[~self.infected] >= deep))


@dataclass(frozen=True)
class Trial:
    found: Screening
    parasites: int  # Those that the cutter lost too.
    rate: float

    @property
    def is_close(self) -> bool:
        return abs(self.found.count - self.parasites) <= 0.25 * self.parasites

    @property
    def holds(self) -> bool:
        """The interval that the report prints or, with no parasite found, its bound."""
        if self.found.positives:
            return self.found.rate_low <= self.rate <= self.found.rate_high
        return self.rate <= self.found.upper_bound


def sources(classifier: Classifier) -> dict[str, Cells]:
    found = {}
    for name in ("iml", "nlm", "gambia"):
        fields = cut_laboratory(name)
        cells = Laboratory.of(fields)
        infected = np.isin(cells.label, ["infected", "stained"])
        # Gambia's marks include debris and white cells, which the cutter is right to leave out.
        marked = sum(mark.label == "infected" for field in fields for mark in field.marks)
        share_cut = infected.sum() / marked if marked else 1.0
        found[name] = Cells(classifier.llr(cells.features), cells.features, infected, share_cut)
    crops = list(walk(UNSEEN))
    rows = features.describe([extract(crop.read()).cells[0].tile for crop in crops])
    infected = np.array(["/Parasitized/" in crop.name for crop in crops])
    everything, disputed = Cells(classifier.llr(rows), rows, infected), disputed_names()
    agreed = np.flatnonzero([Path(crop.name).name not in disputed for crop in crops])
    return found | {"unseen.zip": everything, "unseen.zip, undisputed": everything[agreed]}


def review(
    slide: Cells,
    reach: float,
    history: Sequence[Record],
    *,
    share_cut: float = SHARE_CUT,
    most: int = _MOST_CELLS,
) -> Screening:
    """As `gameserver.diagnosis.screening` leads a reviewer."""
    slide = slide[np.argsort(-slide.scores)]
    ranking = -np.arange(len(slide.scores), dtype=float)
    known, sampled = np.full(len(ranking), np.nan), np.zeros(len(ranking), int)
    page: NDArray[np.intp] = np.arange(_PAGE)
    while True:
        known[page] = slide.infected[page]
        found = screen(
            ranking,
            known,
            sampled=sampled,
            history=history,
            ranked_share=share_cut,
            typical_reach=reach,
        )
        if found.is_enough or found.checked >= most:
            return found
        page = sample(ranking, known, _PAGE, sampled=sampled, history=history, typical_reach=reach)
        sampled[page] = sampled.max() + 1
        if not sampled.any():
            top = slide[np.arange(RANKED_AGAIN)]
            order = reranked(top.scores, top.features, known[:RANKED_AGAIN])
            slide = slide[np.append(order, np.arange(RANKED_AGAIN, len(ranking)))]
        if not len(page):
            page = np.flatnonzero(np.isnan(known))[:_PAGE]


def _trial(
    source: Cells,
    rate: float,
    reach: float,
    rng: np.random.Generator,
    history: Sequence[Record] = (),
) -> Trial:
    infected, healthy = np.flatnonzero(source.infected), np.flatnonzero(~source.infected)
    size = min(int(rng.integers(1200, 1801)), len(healthy))
    if rate == _LONE:
        parasites, cut, rate = 1, 1, 1 / size
    else:
        parasites = int(rng.binomial(size, rate))
        cut = int(rng.binomial(parasites, source.share_cut))
    chosen = np.append(
        rng.choice(infected, cut, replace=cut > len(infected)),
        rng.choice(healthy, size - parasites, replace=False),
    )
    return Trial(review(source[rng.permutation(chosen)], reach, history), parasites, rate)


def _share(trials: Sequence[Trial], name: str) -> float:
    return float(np.mean([getattr(trial, name) for trial in trials]))


def _checked(trials: Sequence[Trial]) -> NDArray[np.int64]:
    return np.array([trial.found.checked for trial in trials])


def _detected(trials: Sequence[Trial]) -> float:
    found = [trial.found.positives > 0 for trial in trials if trial.parasites]
    return sum(found) / max(len(found), 1)


def _row(trials: Sequence[Trial]) -> Iterator[str]:
    checked, has_parasites = _checked(trials), any(trial.parasites for trial in trials)
    yield f"{np.median(checked):.0f}; {checked.max()}"
    yield f"{_detected(trials):.0%}" if has_parasites else ""
    yield f"{_share(trials, 'is_close'):.0%}" if has_parasites else ""
    yield f"{_share(trials, 'holds'):.0%}"


_COLUMNS = ["Cells checked: median; most", "Detected", "Within 25%", "Interval or bound holds"]


def _targets(trials: dict[str, list[Trial]]) -> Iterator[Figure]:
    def at_most(measure: str, value: float, limit: int) -> Figure:
        return Figure(measure, f"{value:.0f}", f"≤ {limit}", bool(value <= limit))

    def at_least(measure: str, value: float, limit: float) -> Figure:
        return Figure(measure, f"{value:.1%}", f"≥ {limit:.0%}", value >= limit)

    lone, heavy = trials["1 parasite"], _checked(trials["5%"] + trials["20%"])
    yield at_most("No parasites: most cells checked", _checked(trials["0"]).max(), 72)
    yield at_most("1%: median cells checked", float(np.median(_checked(trials["1%"]))), 72)
    yield at_least("1%: counted within 25%", _share(trials["1%"], "is_close"), 0.95)
    yield at_least("One parasite: found", _detected(lone), 0.95)
    yield at_most("One parasite: most cells checked", _checked(lone).max(), 96)
    yield at_most(
        f"5% and 20%: most cells checked ({np.mean(heavy > 120):.1%} over)", heavy.max(), 120
    )
    worst = min(_share(each, "holds") for each in trials.values())
    yield at_least("Intervals and bounds that hold, at the worst rate", worst, 0.93)


def _with_history(source: Cells, reach: float, slides: int) -> Iterator[tuple[str, ...]]:
    rng = np.random.default_rng(0)
    for earlier in (0, _EARLIER_SLIDES):
        history: list[Record] = []
        for _ in range(earlier):
            history.append(_trial(source, 0.02, reach, rng, history).found.record)
        for name in ("0", "1 parasite", "1%", "5%"):
            trials = [_trial(source, _RATES[name], reach, rng, history) for _ in range(slides)]
            doubted = np.mean([trial.found.is_doubted for trial in trials])
            yield str(earlier), name, *_row(trials), f"{doubted:.0%}"


def report(cells: dict[str, Cells], slides: int) -> None:
    reaches = {name: each.reach for name, each in cells.items() if "," not in name}
    typical = float(np.exp(np.mean(np.log(list(reaches.values())))))
    print_table(
        ["Reach", *reaches, "Geometric mean"],
        [["", *(f"{x:.3f}" for x in (*reaches.values(), typical))]],
    )

    rows, pooled = [], {rate: list[Trial]() for rate in _RATES}
    for name, source in cells.items():
        others = [reach for other, reach in reaches.items() if not name.startswith(other)]
        reach, rng = float(np.exp(np.mean(np.log(others)))), np.random.default_rng(0)
        for label, rate in _RATES.items():
            trials = [_trial(source, rate, reach, rng) for _ in range(slides)]
            rows.append((name, label, *_row(trials)))
            pooled[label] += trials if name in reaches else []
    print(f"## A clinic's first slide, {slides} of each kind\n")
    print_table(["Source", "Parasitemia", *_COLUMNS], rows)
    print_figures("The four sources together, all labels", _targets(pooled))

    iml = cells["iml"]
    shuffled = np.random.default_rng(0).permutation(len(iml.scores))
    useless = replace(iml, scores=iml.scores[shuffled], features=iml.features[shuffled])
    header = ["Earlier slides at 2%", "Parasitemia", *_COLUMNS, "Warns of the ranking"]
    for title, source in (("`iml`", iml), ("`iml` with a useless machine", useless)):
        print(f"## {title}\n")
        print_table(header, _with_history(source, typical, max(slides // 5, 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=100, help="of each source and rate")
    slides = parser.parse_args().slides
    report(sources(library_classifier()), slides)


if __name__ == "__main__":
    main()
