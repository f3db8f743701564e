"""A stretch of thin film of which fields can be photographed. Its cells are drawn."""

from functools import cache

import cv2
import numpy as np

from tests.vision.smears import CELL, glass, photographed

RADIUS = 18


@cache
def film(seed=0, layout=None, width=900, height=400):
    """Its pixels and its cells' centres. Films of one `layout` differ only in the cells' shapes."""
    placing, centres = np.random.default_rng(seed if layout is None else layout), []
    for point in placing.uniform(0, (width, height), (1500, 2)):
        if all(np.hypot(*(point - other)) > 2.7 * RADIUS for other in centres):
            centres.append(point)
    shaping, pixels = np.random.default_rng([seed, 1]), glass(width, height)
    angles = np.linspace(0, 2 * np.pi, 48)
    for centre in centres:
        waves = (0.05 * np.cos(k * angles + shaping.uniform(0, 7)) for k in (2, 3, 4))
        outline = RADIUS * (1 + sum(waves)) * np.array([np.cos(angles), np.sin(angles)])
        cv2.fillPoly(pixels, [np.rint(outline.T + centre).astype(np.int32)], CELL, cv2.LINE_AA)
    return photographed(pixels), np.array(centres)


def view(left=0, width=400, **which):
    return film(**which)[0][:, left : left + width].copy()
