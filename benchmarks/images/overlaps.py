"""Copies and overlaps that are recognised, and different fields and crops that are joined."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import Figure, print_figures, print_table
from harness.data import SHARED, UNSEEN
from vision.arrays import Pixels
from vision.errors import Unusable
from vision.intake import extract
from vision.matching.crops import crop_fingerprint, originals
from vision.matching.fields import align, likeliest_links, links
from vision.matching.fingerprints import Fingerprint, fingerprint_of
from vision.reading import read_image
from vision.sources import walk

_EVERY = {"iml": 10, "gambia": 8, "nlm": 2}
_NEIGHBOURS = 5  # Fields this close in a laboratory's order may truly overlap.
_SAME_CELL = 0.75  # Radii.
Change = Callable[[Pixels], Pixels]


def _jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(".jpg", np.ascontiguousarray(pixels[..., ::-1]), options)[1].tobytes()


def _fingerprint(data: bytes) -> Fingerprint:
    cut = extract(data, "field")
    places = [(cell.x, cell.y, cell.radius) for cell in cut.cells]
    return fingerprint_of(cut.picture or b"", places, cut.picture_scale)


def _scaled(zoom: float) -> Change:
    return lambda pixels: cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _turned(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    side = round(np.hypot(width, height))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 33, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(pixels, matrix, (side, side), flags=cv2.INTER_CUBIC)


def _middle(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    return pixels[height // 4 : -height // 4, width // 4 : -width // 4]


def _shot_again(pixels: Pixels) -> Pixels:
    """Moved, tilted and bent as by a lens, with another focus, light and noise."""
    height, width = pixels.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    at = ((x - width / 2) + 1j * (y - height / 2)) / (max(width, height) / 2)
    at = at * (1 + 0.04 * np.abs(at) ** 2) / (1 + 0.04 * at.real) * np.exp(0.2j) + 0.08
    at = (at * max(width, height) / 2 + complex(width, height) / 2).astype(np.complex64)
    moved = cv2.remap(pixels, at.real.copy(), at.imag.copy(), cv2.INTER_LINEAR)
    soft = np.multiply(cv2.GaussianBlur(moved, (0, 0), width / 800), (0.8, 0.85, 0.95))
    noise = 4 * np.random.default_rng(0).standard_normal(soft.shape, np.float32)
    return np.asarray(np.clip(soft + noise * (soft > 0), 0, 255), np.uint8)


_CHANGES: dict[str, Change] = {
    "Saved again, at quality 40": lambda pixels: read_image(_jpeg(pixels, 40)),
    "Scaled to 0.6": _scaled(0.6),
    "Mirrored and turned by 90°": lambda pixels: pixels.transpose(1, 0, 2),
    "Turned by 33°": _turned,
    "Cropped to the middle quarter": _middle,
    "Shot again (simulated)": _shot_again,
}


def _paths(laboratory: str) -> list[Path]:
    paths = (SHARED / "fields" / laboratory).iterdir()
    return sorted(path for path in paths if path.suffix.lower() == ".jpg")


def _counted_once(later: Fingerprint, earlier: Fingerprint) -> int:
    """How many of the later field's cells would not be counted again."""
    for link in links(later, [earlier]):
        gaps = np.abs(link.alignment.carry(later.centres)[:, None] - earlier.centres).min(axis=1)
        return len(gaps) if link.is_copy else int((gaps <= _SAME_CELL * earlier.radius).sum())
    return 0


def _copies(fields: dict[Path, Fingerprint], sample: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    everything = list(fields.values())
    for name, change in _CHANGES.items():
        found, once, cells, searched = [], 0, 0, 0
        for path in sample:
            with suppress(Unusable):
                copy = _fingerprint(_jpeg(change(read_image(path.read_bytes()))))
                found.append(_counted_once(copy, fields[path]))
                once, cells = once + found[-1], cells + len(copy.centres)
                linked = [everything[link.earlier] for link in likeliest_links(copy, everything)]
                searched += any(each is fields[path] for each in linked)
        of = f" of {len(found)}"
        yield name, f"{np.count_nonzero(found)}{of}", f"{once / cells:.1%}", f"{searched}{of}"


def _strips(sample: Sequence[Path]) -> Iterator[Figure]:
    """Each field is cut into two that share a strip."""
    for cells_wide in (2, 3, 5):
        found = []
        for path in sample:
            pixels = read_image(path.read_bytes())
            half = round(cells_wide * _fingerprint(path.read_bytes()).radius)
            middle = pixels.shape[1] // 2
            with suppress(Unusable):
                parts = pixels[:, : middle + half], pixels[:, middle - half :]
                left, right = (_fingerprint(_jpeg(part)) for part in parts)
                found.append(align(right, left) is not None)
        yield Figure(f"Overlaps {cells_wide} cells wide found", f"{sum(found)} of {len(found)}")


def _through_one_eyepiece(pixels: Pixels, cells_across: float, radius: float) -> Pixels:
    """The middle of a field, behind the same rim, dust and scale bar as all the others."""
    top, left = (length // 2 for length in pixels.shape[:2])
    reach = min(round(cells_across * radius), top, left)
    side = round(60 * cells_across)
    view = cv2.resize(pixels[top - reach : top + reach, left - reach : left + reach], (side, side))
    shade = np.zeros((side, side), np.float32)
    cv2.circle(shade, (side // 2, side // 2), side // 2 - 4, (1,), cv2.FILLED)
    for x, y, size in np.random.default_rng(0).uniform(0.15, 0.85, (12, 3)):
        cv2.circle(shade, (round(x * side), round(y * side)), round(12 * size), (0.5,), cv2.FILLED)
    cv2.line(shade, (side // 3, side * 4 // 5), (side * 2 // 3, side * 4 // 5), (0.1,), 5)
    return np.asarray(view * cv2.GaussianBlur(shade, (0, 0), 1.5)[..., None], np.uint8)


def _joined(name: str, fields: dict[Path, Fingerprint]) -> Iterator[Figure]:
    order = {path: place for lab in _EVERY for place, path in enumerate(_paths(lab))}
    pairs, start = list(combinations(fields, 2)), time.process_time()
    apart = {(a, b) for a, b in pairs if a.parent != b.parent or order[b] - order[a] > _NEIGHBOURS}
    joined = {(a, b) for a, b in pairs if align(fields[b], fields[a])}
    each, wrong = (time.process_time() - start) / len(pairs), len(joined & apart)
    cells = np.median([len(field.centres) for field in fields.values()])
    name = f"{name} (median {cells:.0f} cells)"
    yield Figure(f"{name}: different ones joined", f"{wrong} of {len(apart):,}", "0", not wrong)
    yield Figure(f"{name}: neighbours that overlap", str(len(joined - apart)))
    yield Figure(f"{name}: processor time for a pair", f"{1000 * each:.1f} ms")


def _false_merges(fields: dict[Path, Fingerprint]) -> Iterator[Figure]:
    yield from _joined("Fields", fields)
    for name, across in (("Behind one eyepiece", 12), ("Sparse, behind one eyepiece", 5)):
        views = {}
        for path, field in list(fields.items())[::2]:
            with suppress(Unusable):
                view = _through_one_eyepiece(read_image(path.read_bytes()), across, field.radius)
                views[path] = _fingerprint(_jpeg(view))
        yield from _joined(name, views)


def _crops() -> Iterator[Figure]:
    def fingerprint(data: bytes) -> bytes:
        return crop_fingerprint(extract(data, "crop").cells[0].tile)

    files = [source.read() for source in walk(UNSEEN)]
    known = [fingerprint(data) for data in files]
    wrong = sum(original is not None for original in originals(known, []))
    yield Figure("Crops taken for another", f"{wrong} of {len(known):,}", "0", not wrong)
    changes: dict[str, Change] = {
        "saved as JPEG at quality 90": lambda pixels: pixels,
        "saved at quality 70": lambda pixels: read_image(_jpeg(pixels, 70)),
        "scaled to 0.6": _scaled(0.6),
        "mirrored and turned by 90°": lambda pixels: pixels.transpose(1, 0, 2),
    }
    places = range(0, len(files), 30)
    for name, change in changes.items():
        copies = [fingerprint(_jpeg(change(read_image(files[at])), 90)) for at in places]
        found = np.equal(np.array(originals(copies, known)), places).sum()
        yield Figure(f"Crops recognised, {name}", f"{found} of {len(places)}")


def main() -> None:
    fields = {path: _fingerprint(path.read_bytes()) for lab in _EVERY for path in _paths(lab)}
    sample = [path for lab, every in _EVERY.items() for path in _paths(lab)[::every]]
    print("## Copies of fields\n")
    header = ["Copy", "Recognised", "Its cells not counted again", f"Found among {len(fields)}"]
    print_table(header, _copies(fields, sample))
    print_figures("Overlaps and false merges", [*_strips(sample), *_false_merges(fields)])
    print_figures("Crops", _crops())


if __name__ == "__main__":
    main()
