"""The part of cutting that runs in the child process. Importing this loads no OpenCV."""

from collections.abc import Sequence
from typing import Any

from gameserver.questions.subjects import subject_of
from vision.errors import Unusable
from vision.extraction import Extraction
from vision.matching.alignment import Link


def extract_all(files: Sequence[tuple[bytes, Any, str]]) -> list[Extraction | str]:
    """For each (bytes, kind, question), its cells or the reason why it has none."""
    results: list[Extraction | str] = []
    for data, kind, question in files:
        try:
            results.append(subject_of(question).extract(data, kind, True))
        except Unusable as error:
            results.append(str(error))
    return results


def picture_of(data: bytes) -> tuple[bytes, float]:
    from vision.intake import picture_of

    return picture_of(data)


def fingerprint_field(picture: bytes, places: Sequence[Sequence[int]], scale: float) -> bytes:
    from vision.matching.fingerprints import fingerprint_of

    return fingerprint_of(picture, places, scale).to_bytes()


def fingerprint_crops(tiles: Sequence[bytes]) -> list[bytes]:
    from vision.matching.crops import crop_fingerprint

    return [crop_fingerprint(tile) for tile in tiles]


def link_fields(
    new: Sequence[bytes], own: Sequence[bytes], others: Sequence[bytes]
) -> list[tuple[list[Link], list[Link]]]:
    """For each new fingerprint, its links into `[*own, *new]` and its links into `others`."""
    from vision.matching.fields import likeliest_links, links
    from vision.matching.fingerprints import Fingerprint

    ours = [Fingerprint.from_bytes(each) for each in (*own, *new)]
    theirs = [Fingerprint.from_bytes(each) for each in others]
    return [
        (links(ours[place], ours[:place]), likeliest_links(ours[place], theirs))
        for place in range(len(own), len(ours))
    ]


def link_crops(new: Sequence[bytes], own: Sequence[bytes]) -> list[int | None]:
    from vision.matching.crops import originals

    return originals(new, own)
