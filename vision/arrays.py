"""Names for the kinds of array that pass between reading, cutting and tiles."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's annotations do not carry element types through, so these name the intent only.
Pixels = NDArray[Any]  # (height, width, 3) uint8, RGB
Mask = NDArray[Any]  # (height, width) uint8, 0 or 1
Floats = NDArray[Any]  # float32
