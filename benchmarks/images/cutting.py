"""Cells found in real fields, as taken and after changes that another laboratory might bring."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.report import Figure, print_figures, print_table
from harness.data import LIBRARY, UNSEEN
from harness.fields import Change, Tally, cut_laboratory
from vision.arrays import Pixels
from vision.intake import extract
from vision.reading import Unusable, read_image
from vision.sources import walk


def _bytes(values: Pixels) -> Pixels:
    return np.clip(values, 0, 255).astype(np.uint8)


def _scaled(zoom: float) -> Change:
    return lambda pixels: cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _curve(gains: tuple[float, float, float], gamma: float = 1.0) -> Change:
    table = _bytes(255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains)
    return lambda pixels: cv2.LUT(pixels, table)


def _unevenly_lit(pixels: Pixels) -> Pixels:
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    light = (1 - 0.25 * ((x - 0.4) ** 2 + y**2)).clip(0.3).astype(np.float32)
    return _bytes(pixels * cv2.resize(light, pixels.shape[1::-1])[..., None])


def _noisy(pixels: Pixels) -> Pixels:
    return _bytes(pixels + 10 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32))


def _compressed(pixels: Pixels) -> Pixels:
    jpeg = cv2.imencode(".jpg", pixels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 25))[1]
    return read_image(jpeg.tobytes())


CHANGES: dict[str, Change | None] = {
    "None": None,
    "Scaled to 0.35": _scaled(0.35),
    "Scaled to 1.5": _scaled(1.5),
    "Blue cast": _curve((0.7, 0.9, 1.15)),
    "Red and blue swapped": lambda pixels: np.ascontiguousarray(pixels[..., ::-1]),
    "Pale stain": _curve((1, 1, 1), gamma=0.4),
    "Heavy stain": _curve((1, 1, 1), gamma=2),
    "Underexposed": _curve((0.35, 0.35, 0.35)),
    "Overexposed": _curve((1.4, 1.4, 1.4)),
    "Uneven light": _unevenly_lit,
    "Soft focus": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), pixels.shape[1] / 500),
    "Noise": _noisy,
    "JPEG at quality 25": _compressed,
}


def _crops() -> Iterator[Figure]:
    total, wrong = 0, 0
    for source in (*walk(LIBRARY), *walk(UNSEEN)):
        total += 1
        try:
            wrong += extract(source.read()).kind != "crop"
        except Unusable:
            wrong += 1
    yield Figure("Crops refused or taken for fields", f"{wrong} of {total:,}", "0", wrong == 0)


def _accuracy() -> Iterator[Figure]:
    nlm, iml = Tally.of(cut_laboratory("nlm")), Tally.of(cut_laboratory("iml"))
    recall, ratio = iml.matched / iml.marked, iml.found / iml.marked
    yield Figure("`nlm`: F1 of cells found", f"{nlm.f1:.3f}", "≥ 0.95", nlm.f1 >= 0.95)
    yield Figure("`iml`: marked cells found", f"{recall:.1%}", "≥ 96%", recall >= 0.96)
    yield Figure("`iml`: found per marked", f"{ratio:.2f}", "≤ 1.25", ratio <= 1.25)
    for name, tally, target, least in (("nlm", nlm, "≥ 18", 18 / 19), ("iml", iml, "≥ 95%", 0.95)):
        share = tally.infected_found / tally.infected
        measured = f"{tally.infected_found} of {tally.infected} ({share:.1%})"
        yield Figure(f"`{name}`: infected cells found", measured, target, share >= least)


def _robustness() -> Iterator[tuple[object, ...]]:
    for name, change in CHANGES.items():
        nlm = Tally.of(cut_laboratory("nlm", change, every=2))
        iml = Tally.of(cut_laboratory("iml", change, every=5))
        yield (
            name,
            f"{nlm.f1:.3f}",
            f"{iml.matched / iml.marked:.1%}",
            f"{iml.found / iml.marked:.2f}",
            f"{nlm.infected_found + iml.infected_found} of {nlm.infected + iml.infected}",
            nlm.refused + iml.refused,
        )


def main() -> None:
    print_figures("Cutting", [*_accuracy(), *_crops()])
    print("## Cutting changed fields (3 of `nlm`, 24 of `iml`)\n")
    print_table(
        ["Change", "`nlm` F1", "`iml` found", "Per marked", "Infected found", "Fields refused"],
        _robustness(),
    )


if __name__ == "__main__":
    main()
