"""Whether a crop of one cell is another crop saved again, scaled, turned or mirrored.

A lone cell has no neighbours to vouch for it, and healthy cells are much alike. So its colour,
outline, stain and grain must all agree, which a second photograph of it seldom achieves.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.arrays import Floats
from vision.cutting.view import log_light, resample
from vision.matching.fingerprints import HARMONICS, best_turns, blurred, harmonics, unit
from vision.tiles import decode_tile

_RINGS = np.linspace(0.12, 0.8, 8)  # In radii of the cell.
_LEAST_LIGHT = 24  # A tile is darker than this only outside its cell.
_FAINT = 0.003  # A difference in the log of the light.
_OUTLINE_WEIGHT = 0.7
_STORED = np.dtype(
    [("colour", np.float16, 3), ("rings", np.int8, (2 * len(_RINGS) + 1, 2 * len(HARMONICS)))]
)
_CANDIDATES = 3
# Different cells of NLM's set reach 0.87.
_LEAST_FIT = 0.92
_SAME_COLOUR = 1.5  # Levels of 255.


def crop_fingerprint(tile: bytes) -> bytes:
    """What `originals` compares a crop's tile by.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.intake import extract
    >>> from vision.tiles import encode_tile
    >>> files = [encode_tile(draw_cell("ring", seed)) for seed in (1, 2)]
    >>> one, other = (extract(file).cells[0].tile for file in files)
    >>> crop_fingerprint(one) == crop_fingerprint(other)
    False
    """
    pixels = resample(decode_tile(tile), 0.5)
    inside = (pixels.max(axis=2) > _LEAST_LIGHT).astype(np.float32)
    moments = cv2.moments(inside)
    area = max(moments["m00"], 1)
    centre = np.array([complex(moments["m10"], moments["m01"]) / area])
    radius = np.sqrt(area / np.pi)
    core = cv2.erode(inside, np.ones((5, 5), np.uint8))
    light = log_light(pixels).mean(axis=2)

    def smooth(sigma: float) -> Floats:
        return np.asarray(blurred(light * core, sigma) / (blurred(core, sigma) + 1e-6))

    stain = (light - smooth(10)) * core
    # Faint and strong marks count alike in the grain, or any two cells with one dot would match.
    grain = np.tanh((smooth(1.2) - smooth(3)) / _FAINT) * core
    parts = [unit(harmonics(each, centre, _RINGS * radius)) for each in (stain, grain)]
    outline = unit(harmonics(blurred(inside, 3), centre, np.array([radius])))
    rings = np.concatenate([*parts, _OUTLINE_WEIGHT * outline], axis=1)[0]
    colour = cv2.mean(pixels, cv2.erode(core, np.ones((5, 5), np.uint8)).astype(np.uint8))[:3]
    levels = np.rint(127 * rings.astype(np.complex64).view(np.float32))
    return np.array((colour, levels), _STORED).tobytes()


def originals(new: Sequence[bytes], known: Sequence[bytes]) -> list[int | None]:
    """For each new fingerprint, the index in `[*known, *new]` of the crop that it copies.

    That is an earlier one, and never one of the new that is itself a copy.

    >>> from fixtures.drawing import draw_cell
    >>> from vision.tiles import encode_tile
    >>> from vision.intake import extract
    >>> files = [encode_tile(draw_cell("ring", seed)) for seed in (1, 2, 1)]
    >>> prints = [crop_fingerprint(extract(file).cells[0].tile) for file in files]
    >>> originals(new=prints[1:], known=prints[:1])
    [None, 0]
    """
    stored = np.frombuffer(b"".join([*known, *new]), _STORED)
    colours = stored["colour"].astype(np.float32).T.copy()
    is_original = np.arange(len(stored)) < len(known)
    found: list[int | None] = []
    for place in range(len(known), len(stored)):
        is_near = np.abs(colours - colours[:, [place]]).max(axis=0) <= _SAME_COLOUR
        rivals = np.flatnonzero(is_near & is_original)
        best = _best(stored["rings"][place], stored["rings"][rivals]) if len(rivals) else None
        found.append(None if best is None else int(rivals[best]))
        is_original[place] = best is None
    return found


def _best(ours: Floats, rivals: Floats) -> int | None:
    if (is_equal := (rivals == ours).all(axis=(1, 2))).any():
        return int(is_equal.argmax())
    rings = np.concatenate([ours[None], rivals]).astype(np.float32).view(np.complex64)
    sizes = np.sqrt(np.abs(rings))
    closest = np.argsort(np.linalg.norm(sizes[1:] - sizes[0], axis=(1, 2)))[:_CANDIDATES]
    fits, _, _ = best_turns(rings[[0] * len(closest)], rings[1 + closest])
    return int(closest[fits.argmax()]) if fits.max() >= _LEAST_FIT else None
