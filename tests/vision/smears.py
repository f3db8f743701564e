"""Smears drawn from discs, so that tests know where every cell and parasite is."""

import io

import cv2
import numpy as np
from PIL import Image

from fixtures.drawing import draw_cell
from vision.intake import extract

GLASS = (232, 220, 214)
CELL = (205, 140, 165)
CHROMATIN = (105, 25, 115)


def glass(width=640, height=480, colour=GLASS):
    return np.full((height, width, 3), colour, np.uint8)


def spot(pixels, x, y, radius, colour):
    cv2.circle(pixels, (round(x), round(y)), round(radius), colour, cv2.FILLED, cv2.LINE_AA)


def photographed(pixels, blur=0.8):
    noise = np.random.default_rng(0).normal(0, 1.5, pixels.shape)
    return np.clip(cv2.GaussianBlur(pixels, (0, 0), blur) + noise, 0, 255).astype(np.uint8)


def smear(radius=20, colour=CELL, background=GLASS, pallor=0.0):
    """35 cells on a loose grid, and their centres. The lowest quarter is left bare."""
    rng = np.random.default_rng(1)
    pixels = glass(round(24 * radius), round(24 * radius), background)
    grid = np.mgrid[1:8, 1:6].reshape(2, -1).T
    centres = np.rint((3 * grid + rng.uniform(-0.3, 0.3, grid.shape)) * radius)
    for x, y in centres:
        spot(pixels, x, y, radius * rng.uniform(0.92, 1.08), colour)
        if pallor:
            spot(pixels, x, y, pallor * radius, background)
    return pixels, centres


def masked_crop(side=130):
    pixels = glass(side, side, (0, 0, 0))
    axes = (round(0.47 * side), round(0.42 * side))
    cv2.ellipse(pixels, (side // 2, side // 2), axes, 20, 0, 360, CELL, cv2.FILLED)
    spot(pixels, 0.65 * side, 0.4 * side, 0.05 * side, CHROMATIN)
    return pixels


def saved(pixels, format="PNG", **options):
    file = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file, format, **options)
    return file.getvalue()


def chromatin_area(tile):
    """Pixels that are purple, as neither a cell nor a cell's fading edge is."""
    red, green, blue = np.moveaxis(tile.astype(int), 2, 0)
    return int(((blue > 60) & (green < 0.5 * blue) & (red < 1.2 * blue)).sum())


def drawn_tiles(kind, count):
    return [extract(saved(draw_cell(kind, seed))).cells[0].tile for seed in range(count)]
