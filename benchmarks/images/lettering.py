"""Burnt-in text and scale bars: what is left of them in the tiles, and what painting them costs."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.report import print_table
from harness.data import SHARED
from harness.fields import marks_of
from vision.arrays import Pixels
from vision.cutting.lettering import without_lettering
from vision.cutting.view import find_view
from vision.reading import read_image

_RADII = {"iml": 34, "gambia": 48, "nlm": 68}  # of a red cell, in pixels
_IML_BAR = np.s_[-170:, -200:]
_FONTS = ["DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif-Italic", "DejaVuSansMono", "STIXGeneral"]
_COLOURS = ["black", "white", "red", "yellow", "blue", "lime", "indigo"]
_TEXTS = ["Slide 2291-B, thin film", "10 µm", "100x oil", "2024-03-17 09:41"]
_VISIBLE = 60  # grey levels


def _lettered(pixels: Pixels, radius: int, rng: np.random.Generator) -> Pixels:
    """A line of text with a bar under it, somewhere in the middle of a field saved as JPEG."""
    image = Image.fromarray(pixels)
    x, y = rng.uniform(0.3, 0.6, 2) * image.size
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{rng.choice(_FONTS)}.ttf")
    font = ImageFont.truetype(file, round(radius * rng.uniform(0.5, 1.4)))
    pen, colour = ImageDraw.Draw(image), str(rng.choice(_COLOURS))
    pen.text((x, y), str(rng.choice(_TEXTS)), colour, font)
    y += 2 * radius
    pen.rectangle((x, y, x + 3 * radius, y + radius * rng.uniform(0.05, 0.4)), colour)
    jpeg = cv2.imencode(".jpg", np.asarray(image)[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 90))[1]
    return read_image(jpeg.tobytes())


def _row(laboratory: str) -> Iterator[object]:
    rng, radius = np.random.default_rng(0), _RADII[laboratory]
    harmed, left = 0, []
    for name in marks_of(laboratory):
        pixels = read_image((SHARED / "fields" / laboratory / name).read_bytes())
        view = find_view(pixels)
        clean = without_lettering(pixels, view, radius).pixels
        changed = clean != pixels
        if laboratory == "iml":
            changed[_IML_BAR] = False
        harmed += changed.any()
        lettered = _lettered(clean, radius, rng)
        ink = cv2.absdiff(lettered, clean).max(axis=2) > _VISIBLE
        painted = without_lettering(lettered, view, radius).pixels
        if ink.any():  # White on bare glass may not show at all.
            left.append(np.mean(cv2.absdiff(painted, lettered)[ink].max(axis=1) < _VISIBLE / 4))
    yield f"`{laboratory}`"
    yield f"{harmed} of {len(marks_of(laboratory))}"
    yield f"{1 - np.mean(left):.1%}"
    yield f"{np.sum(np.array(left) > 0.1)} of {len(left)}"


def main() -> None:
    print("## Lettering\n")
    print_table(
        ["Fields", "Painted where there is no ink", "Added ink removed", "Over a tenth left"],
        [list(_row(laboratory)) for laboratory in _RADII],
    )


if __name__ == "__main__":
    main()
