"""The part of cutting that runs in the child process. Importing this loads no OpenCV."""

from collections.abc import Sequence
from typing import Any

from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell


def extract_all(files: Sequence[tuple[bytes, Any]]) -> list[Extraction | str]:
    """For each (bytes, kind), its cells or the reason why it has none."""
    from vision.intake import extract

    results: list[Extraction | str] = []
    for data, kind in files:
        try:
            results.append(extract(data, kind))
        except Unusable as error:
            results.append(str(error))
    return results


def cut_marked(picture: bytes, x: float, y: float, radius: float, scale: float) -> FoundCell:
    from vision.intake import cut_at

    return cut_at(picture, x, y, radius, scale=scale)
