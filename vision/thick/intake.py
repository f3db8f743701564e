"""One photograph of a thick film to its candidates: the way in for uploads, libraries, `screen`."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Floats, Pixels
from vision.cutting.view import find_view, resample
from vision.errors import Unusable
from vision.extraction import Extraction, FoundCell, View
from vision.intake import digest_of, encode_picture
from vision.reading import read_image
from vision.sheets import TILE
from vision.thick import VIEW_RADIUS, quality
from vision.thick.candidates import candidates_of
from vision.thick.film import Film, Spots, flatten, lit_part, survey
from vision.thick.scale import zoom_of
from vision.thick.tiles import RADIUS, SPAN, render_spot
from vision.thick.white_cells import Nucleus, nuclei_of
from vision.tiles import encode_tile, stain

_SMALLEST_SIDE = 100
_GROUND_OF_NUCLEI = 130  # pixels: wide enough that a few white cells together do not darken it
_SNAP = 0.4  # How far a tap moves to the deepest stain near it, in radii.


@dataclass(frozen=True)
class Field:
    """What was found in a photograph, in pixels of its lit part at the working scale."""

    lit: Pixels  # at the photograph's own scale
    origin: tuple[int, int]  # of the lit part in the photograph
    zoom: float
    film: Film
    candidates: Spots
    nuclei: list[Nucleus]
    looks_thin: bool

    def in_photograph(self, x: float, y: float) -> tuple[int, int]:
        stretch = np.array(self.lit.shape[1::-1]) / self.film.inside.shape[::-1]
        across, down = (np.array([x, y]) + 0.5) * stretch - 0.5 + self.origin
        return round(across), round(down)


def extract(data: bytes, *, picture: bool = True) -> Extraction:
    """A field's stained objects, each with a tile and the chance that it is a white cell.

    Raises `Unusable`, with the cause, for a picture in which parasites could not be seen.

    >>> from fixtures.thick import draw_field
    >>> found = extract(draw_field(seed=1, parasites=5, white_cells=3).jpeg())
    >>> sum(cell.p_white > 0.5 for cell in found.cells)
    3
    """
    pixels = read_image(data)
    height, width = pixels.shape[:2]
    field = search(pixels)
    cells = sorted(_cells_of(field), key=lambda cell: (cell.y, cell.x))
    jpeg, scale = encode_picture(pixels) if picture else (None, 1.0)
    return Extraction(
        "field",
        digest_of(pixels),
        width,
        height,
        tuple(cells),
        jpeg,
        scale,
        view=_view_of(field) if picture else None,
        looks_like_other_film=field.looks_thin,
    )


def _view_of(field: Field) -> View:
    zoom = field.zoom * VIEW_RADIUS / RADIUS
    if zoom > 1:
        pixels = cv2.resize(field.lit, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    else:
        pixels = resample(field.lit, zoom)
    return View(encode_tile(pixels), pixels.shape[1], pixels.shape[0], *field.origin, zoom)


def search(pixels: Pixels) -> Field:
    """Find the candidates and nuclei, at any magnification. Raises `Unusable` for a bad field.

    >>> from fixtures.thick import draw_field
    >>> search(draw_field(seed=1, zoom=2).pixels).zoom
    0.5
    """
    lit, corners, origin = lit_part(pixels)
    if min(lit.shape[:2]) < _SMALLEST_SIDE:
        raise Unusable(quality.TOO_SMALL)
    first_look = survey(lit, corners)
    looks_thin = quality.shows_red_cells(first_look)
    zoom = zoom_of(lit, corners, first_look)
    quality.check_size(lit, zoom)
    working: Pixels = resample(lit, zoom)
    placed: Floats = (corners + 0.5) * zoom - 0.5
    film = flatten(working, placed, 1)
    candidates = candidates_of(film)
    quality.check_stain(film, candidates)
    nuclei = nuclei_of(flatten(working, placed, 1, _GROUND_OF_NUCLEI), candidates)
    return Field(lit, origin, zoom, film, candidates, nuclei, looks_thin)


def _cells_of(field: Field) -> list[FoundCell]:
    spots = field.candidates
    objects = {index: (spots.x[index], spots.y[index], 0.0) for index in range(len(spots))}
    for nucleus in field.nuclei:
        first, *others = nucleus.candidates
        if nucleus.chance > 0.5:
            objects[first] = (nucleus.x, nucleus.y, nucleus.chance)
            for other in others:
                objects.pop(other, None)
        elif first in objects:
            objects[first] = (*objects[first][:2], nucleus.chance)

    # People judge the tile, so it keeps whatever detail the photograph has.
    detail = min(TILE / SPAN, 1 / field.zoom)
    fine = resample(field.lit, detail * field.zoom) if detail > 1.2 else None
    radius = max(2, round(RADIUS / field.zoom))
    cells = []
    for x, y, p_white in objects.values():
        if fine is None or _shows_surround(field.film, x, y):
            tile = render_spot(field.film.pixels, x, y)
        else:
            across, down = (np.array([x, y]) + 0.5) * fine.shape[1::-1] / field.film.inside.T.shape
            tile = render_spot(fine, across - 0.5, down - 0.5, SPAN * detail)
        place = field.in_photograph(x, y)
        cells.append(FoundCell(*place, radius, encode_tile(tile), stain(tile), p_white))
    return cells


def _shows_surround(film: Film, x: float, y: float) -> bool:
    top, left = (max(0, round(middle - SPAN / 2)) for middle in (y, x))
    return not film.inside[top : top + SPAN, left : left + SPAN].all()


def spot_at(picture: bytes, x: float, y: float, radius: float, *, scale: float = 1) -> FoundCell:
    """The candidate that a person makes by tapping a field, moved to the deepest stain nearby.

    `radius` is that of the field's other candidates, and `scale` the extraction's `picture_scale`.
    Raises `Unusable` if the point is outside the lit part.

    >>> from fixtures.thick import draw_field
    >>> found = spot_at(draw_field(seed=1).jpeg(), x=300, y=200, radius=10)
    >>> abs(found.x - 300) <= 4, abs(found.y - 200) <= 4
    (True, True)
    """
    pixels = read_image(picture)
    height, width = pixels.shape[:2]
    column, row = min(round(x * scale), width - 1), min(round(y * scale), height - 1)
    reach = max(1, round(_SNAP * radius * scale))
    if cv2.pointPolygonTest(find_view(pixels), (column, row), measureDist=True) < -reach:
        raise Unusable("That point is outside the lit part of the field.")
    top, left = max(row - reach, 0), max(column - reach, 0)
    green = pixels[top : row + reach + 1, left : column + reach + 1, 1].astype(np.float32)
    across, down = cv2.minMaxLoc(cv2.GaussianBlur(green, (0, 0), reach / 4))[2]
    column, row = left + across, top + down
    tile = render_spot(pixels, column, row, SPAN * radius * scale / RADIUS)
    place = round(column / scale), round(row / scale)
    return FoundCell(*place, round(radius), encode_tile(tile), stain(tile))
