"""The part of a first start that runs in the child process, while the parent migrates."""

from fixtures import sample
from fixtures.drawing import draw_stage
from fixtures.thick import draw_field
from vision.extraction import Extraction, FoundCell, View
from vision.stages import NAMES

_THICK_SIZE = 632, 428  # Enlarged, it is three patches by two.


def library() -> list[tuple[str, bool, Extraction]]:
    """Each drawn crop's name, its label, and what the cutter makes of it."""
    from vision.intake import extract  # Here, so that the parent loads no OpenCV.

    return [
        (each.name, each.infected, extract(each.png, "crop")) for each in sample.library_crops()
    ]


def hard_cells() -> list[tuple[str, bool, Extraction]]:
    """The same for the hard ones, with each one's kind in place of its name."""
    from vision.intake import extract

    return [(kind, each.infected, extract(each.png, "crop")) for kind, each in sample.hard_crops()]


def slides() -> tuple[list[sample.DrawnCrop], list[sample.DrawnCrop]]:
    return list(sample.finished_slide_crops()), list(sample.small_slide_crops())


def stages(each: int) -> list[tuple[int, bytes, float]]:
    """So many parasites of every stage: each one's stage, tile and stain."""
    from vision.tiles import encode_tile, render_tile, stain

    drawn = [(stage, draw_stage(stage, n)) for stage in range(len(NAMES)) for n in range(each)]
    tiles = [(stage, render_tile(cell, cell.any(axis=2).astype("B"))) for stage, cell in drawn]
    return [(stage, encode_tile(tile), stain(tile)) for stage, tile in tiles]


def thick_fields(count: int) -> list[tuple[View, list[tuple[str, FoundCell]]]]:
    """Each field's view, and each thing drawn in it with its kind."""
    import cv2

    from vision.thick import VIEW_RADIUS
    from vision.thick.tiles import RADIUS, render_spot
    from vision.tiles import encode_tile, stain

    fields, zoom = [], VIEW_RADIUS / RADIUS
    for seed in range(count):
        field = draw_field(seed, 6 + 3 * (seed % 4), 5, size=_THICK_SIZE, older=2, debris=(24, 12))
        pixels = cv2.resize(field.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        things = []
        for kind, x, y, _ in field.things:
            tile = render_spot(field.pixels, x, y)
            things.append((kind, FoundCell(x, y, RADIUS, encode_tile(tile), stain(tile))))
        height, width = pixels.shape[:2]
        fields.append((View(encode_tile(pixels), width, height, 0, 0, zoom), things))
    return fields
