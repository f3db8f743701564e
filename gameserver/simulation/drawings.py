"""The part of a first start that runs in the child process, while the parent migrates."""

from fixtures import sample
from vision.extraction import Extraction


def library() -> list[tuple[str, bool, Extraction]]:
    """Each drawn crop's name, its label, and what the cutter makes of it."""
    from vision.intake import extract  # Here, so that the parent loads no OpenCV.

    return [
        (each.name, each.infected, extract(each.png, "crop")) for each in sample.library_crops()
    ]


def slides() -> tuple[list[sample.DrawnCrop], list[sample.DrawnCrop]]:
    return list(sample.finished_slide_crops()), list(sample.small_slide_crops())
