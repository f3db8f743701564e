"""A script that injects any cell with a dark spot. It sees only the frames' images."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from gameserver.game.kinds import kind_of
from gameserver.game.models import Answer, Frame
from vision.arrays import Floats


def darkness_of(frame: Frame) -> Floats:
    """For each cell, how much less green light its darkest spot passes than the rest, as a log."""
    kind = kind_of(frame.question_id, frame.mode)
    (size, columns, side), found = kind.measure(frame), []
    sheet = np.asarray(Image.open(io.BytesIO(kind.draw(frame))), np.float32)
    for row, column in (divmod(place, columns) for place in range(size)):
        tile = sheet[row * side : (row + 1) * side, column * side : (column + 1) * side]
        inside = (
            cv2.erode((tile.max(axis=2) > 30).astype(np.uint8), np.ones((13, 13), np.uint8)) > 0
        )
        green = cv2.GaussianBlur(tile[..., 1], (0, 0), 1.5)[inside] + 1
        found.append(np.log(np.median(green) / green.min()))
    return np.array(found)


@dataclass(frozen=True)
class Script:
    threshold: float

    def read(self, frame: Frame) -> list[Answer]:
        return [
            Answer.INFECTED if each > self.threshold else Answer.HEALTHY
            for each in darkness_of(frame)
        ]
