"""The time to cut and describe a 12-megapixel thick field, against a thin one of that size."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import Figure, print_figures
from benchmarks.thick.fields import FOLDER, jpeg_of, marks_by_file
from harness.data import SHARED
from vision import intake
from vision.classifiers import DEFAULT, THICK, describe
from vision.extraction import Extraction
from vision.reading import read_image
from vision.thick import intake as thick

_PIXELS = 12_000_000


def _seconds(path: Path, extract: Callable[[bytes], Extraction], classifier: str) -> float:
    pixels = read_image(path.read_bytes())
    zoom = np.sqrt(_PIXELS / pixels[..., 0].size)
    data = jpeg_of(cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    start = time.process_time()
    describe(classifier, [cell.tile for cell in extract(data).cells])
    return time.process_time() - start


def main() -> None:
    folders = [sorted((SHARED / "fields" / name).glob("*.jpg")) for name in ("nlm", "gambia")]
    thin_paths = [*folders[0], *folders[1][::16]]
    thick_paths = [FOLDER / name for name in list(marks_by_file())[::25]]
    times = [
        (_seconds(thin, intake.extract, DEFAULT), _seconds(other, thick.extract, THICK))
        for thin, other in zip(thin_paths, thick_paths, strict=False)
    ]
    for_thin, for_thick = np.median(times, axis=0)
    ratio = for_thick / for_thin
    print_figures(
        "A 12-megapixel field",
        [
            Figure("Thin; thick", f"{for_thin:.2f} s; {for_thick:.2f} s"),
            Figure("Thick against thin", f"{ratio:.2f}×", "≤ 1.5×", ratio <= 1.5),
        ],
    )


if __name__ == "__main__":
    main()
