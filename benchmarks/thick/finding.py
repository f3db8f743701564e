"""How well parasites and white cells are found and counted, on fields held out by their numbers."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.machine.screening import Cells, review
from benchmarks.report import Figure, print_figures, print_table
from benchmarks.thick.fields import (
    FOLDER,
    Change,
    Field,
    count_marks,
    cut,
    hits,
    in_boxes,
    marks_by_file,
)
from vision import training
from vision.arrays import Floats, Pixels
from vision.classifiers import THICK
from vision.errors import Unusable
from vision.reading import read_image
from vision.thick import SHARE_FOUND, TYPICAL_REACH
from vision.thick.intake import search
from vision.thick.marks import label, series_of
from vision.thick.stain import stain_ranking

_FOLDS = 4
_SLIDES, _FIELDS_TO_A_SLIDE, _LOOKS = 60, 30, 120


def _resized(zoom: float) -> Change:
    blend = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return lambda pixels: cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=blend)


def _recoloured(gamma: float, gains: tuple[float, float, float]) -> Change:
    return lambda pixels: (255 * (pixels / 255) ** gamma * gains).astype(np.uint8)


def _shaded(pixels: Pixels) -> Pixels:
    away = np.hypot(*(np.indices(pixels.shape[:2]) - 320)) / 400
    return _resized(2)((pixels * (1 - 0.6 * away**2)[..., None]).astype(np.uint8))


_CHANGES = {
    "Three times the size": _resized(3),
    "Three quarters of the size": _resized(0.75),
    "Paler, under a yellow lamp": _recoloured(0.7, (1, 0.95, 0.7)),
    "Darker and bluer": _recoloured(1.3, (0.7, 0.85, 1)),
    "Twice the size, dark toward the rim": _shaded,
}


def _held_out_scores(fields: Sequence[Field]) -> list[Floats]:
    """As `load_library` labels them and `train` trains: each from the member that left it out."""
    found = [label(field.cells, field.marks) for field in fields]
    trained = training.train(
        THICK,
        [cell.tile for field in fields for cell in field.cells],
        np.concatenate([field.features for field in fields]),
        np.concatenate([each.is_parasite for each in found]),
        [series_of(field.name) for field in fields for _ in field.cells],
        ~np.concatenate([each.is_beside for each in found]),
    )
    assert trained
    assert trained.by_patient
    return np.split(trained.held_out, np.cumsum([len(field.cells) for field in fields])[:-1])


def _ranking(fields: Sequence[Field], scores: Sequence[Floats]) -> tuple[float, float]:
    """Average precision, and the share of parasites within a ranking twice their number long."""
    parasites = count_marks(fields, white=False)
    found = hits(fields, scores, white=False)[np.argsort(-np.concatenate(scores))]
    precision = np.cumsum(found) / np.arange(1, len(found) + 1)
    return precision[found].sum() / parasites, found[: 2 * parasites].sum() / parasites


def _covered(fields: Sequence[Field]) -> float:
    boxes = [field.boxes(white).any(axis=0) for field in fields for white in (True, False)]
    return float(np.concatenate(boxes).mean())


def _white_f1(fields: Sequence[Field]) -> float:
    chances = [np.array([cell.p_white for cell in field.cells]) for field in fields]
    called = np.concatenate(chances) > 0.5
    matched = (hits(fields, chances, white=True) & called).sum()
    return float(2 * matched / (called.sum() + count_marks(fields, white=True)))


def _refitted_white_f1(fields: Sequence[Field], folds: Sequence[int]) -> float:
    """The shipped weights were fitted to all these fields, so each fold gets weights of its own."""
    from sklearn.linear_model import LogisticRegression

    rows, marks, fold_of = [], [], []
    for field, fold in zip(fields, folds, strict=True):
        try:
            found = search(read_image((FOLDER / field.name).read_bytes()))
        except Unusable:
            continue
        for nucleus in found.nuclei:
            place = np.array([found.in_photograph(nucleus.x, nucleus.y)])
            boxes = in_boxes(place, field.marks, white=True)[0]
            marks.append(f"{field.name} {boxes.argmax()}" if boxes.any() else "")
            rows.append(nucleus.measures)
            fold_of.append(fold)
    measures, mark_of, called = np.array(rows), np.array(marks), np.zeros(len(rows), bool)
    for held in (np.array(fold_of) == fold for fold in set(folds)):
        rule = LogisticRegression(C=3, fit_intercept=False, max_iter=500)
        called[held] = rule.fit(measures[~held], mark_of[~held] != "").predict(measures[held])
    matched = len(set(mark_of[called]) - {""})
    return float(2 * matched / (called.sum() + count_marks(fields, white=True)))


def _counting(fields: Sequence[Field], scores: Sequence[Floats]) -> tuple[float, float, float]:
    """The shares of slides whose count, and density, is within 25%, and whose interval holds.

    Half the slides are 30 neighbouring fields, and half are 30 drawn at random. The marks answer
    for the reviewer, who corrects no white cell.
    """
    rng, outcomes = np.random.default_rng(0), []
    for slide in range(_SLIDES):
        run = (rng.integers(len(fields)) + np.arange(_FIELDS_TO_A_SLIDE)) % len(fields)
        chosen = run if slide % 2 else rng.choice(len(fields), _FIELDS_TO_A_SLIDE, replace=False)
        own, ranks = [fields[index] for index in chosen], [scores[index] for index in chosen]
        features = np.concatenate([field.features for field in own])
        cells = Cells(np.concatenate(ranks), features, hits(own, ranks, white=False))
        found = review(cells, TYPICAL_REACH, (), share_cut=SHARE_FOUND, most=_LOOKS)
        parasites = count_marks(own, white=False)
        white_cells = sum(cell.p_white > 0.5 for field in own for cell in field.cells)
        count = found.count / parasites
        density = count * count_marks(own, white=True) / white_cells
        holds = found.count_low <= parasites <= found.count_high
        outcomes.append((abs(count - 1) <= 0.25, abs(density - 1) <= 0.25, holds))
    count, density, holds = np.mean(outcomes, axis=0)
    return count, density, holds


def _at_least(measure: str, value: float, target: float, form: str = ".1%") -> Figure:
    return Figure(measure, f"{value:{form}}", f"≥ {target:{form}}", value >= target)


def main() -> None:
    report([cut(name, marks) for name, marks in marks_by_file().items()])


def report(fields: Sequence[Field]) -> None:
    series = list(dict.fromkeys(series_of(field.name) for field in fields))
    folds = [series.index(series_of(field.name)) % _FOLDS for field in fields]
    scores = _held_out_scores(fields)
    by_stain = [stain_ranking().llr(field.features) for field in fields]
    (precision, within), plain = _ranking(fields, scores), _ranking(fields, by_stain)
    counts, plain_counts = _counting(fields, scores), _counting(fields, by_stain)
    figures = [
        Figure("Fields refused", f"{sum(not field.cells for field in fields)} of {len(fields)}"),
        Figure("Candidates in a field", f"{np.mean([len(field.cells) for field in fields]):.0f}"),
        _at_least("Marks covered by a candidate", _covered(fields), 0.99),
        _at_least("Average precision for parasites", precision, 0.75, ".3f"),
        _at_least("Parasites within a ranking twice their number long", within, 0.92),
        _at_least("F1 for white cells", _refitted_white_f1(fields, folds), 0.85, ".3f"),
        _at_least("Slides whose parasites are counted within 25%", counts[0], 0.8),
        _at_least("Slides whose density is within 25%", counts[1], 0.8),
        Figure("Slides whose interval holds the marked parasites", f"{counts[2]:.1%}"),
        Figure("No library: average precision; within twice", f"{plain[0]:.3f}; {plain[1]:.1%}"),
        Figure("No library: count; density; interval", "; ".join(f"{n:.1%}" for n in plain_counts)),
    ]
    print_figures("Thick films", figures)

    rows = []
    for name, change in {"As they are": None, **_CHANGES}.items():
        changed = [cut(each.name, each.marks, change) if change else each for each in fields[::5]]
        ranks = [stain_ranking().llr(each.features) for each in changed]
        measured = _covered(changed), _ranking(changed, ranks)[0], _white_f1(changed)
        rows.append([name, *(f"{value:.3f}" for value in measured)])
    print_table(["Every fifth field", "Covered", "Precision by stain", "White cells' F1"], rows)


if __name__ == "__main__":
    main()
