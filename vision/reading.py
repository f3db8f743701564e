"""File bytes to upright 8-bit RGB pixels, the same whatever the format, depth or rotation."""

import io
import warnings
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from vision.arrays import Pixels
from vision.documents import refuse_document
from vision.errors import DAMAGED, GREY, TOO_MANY_PIXELS, Unusable
from vision.limits import MAX_IMAGE_BYTES, MAX_PIXELS, MEGABYTE

__all__ = ["Unusable", "read_image"]

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP")  # Pillow's JPEG reader also opens MPO
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF's
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_PNG_BIT_DEPTH_OFFSET = 24
_SENSOR_DEPTHS = (8, 10, 12, 14, 16, 32)
_KEPT_RANGE = (0.001, 0.999)  # Quantiles, so that a stuck pixel does not set the range.
_MOST_PIXELS = 98  # Percent of those that are not black.
# Floating-point pictures run from 0 to 1, and a little over once sharpened.
_BRIGHTEST_FRACTION = 4
# JPEG and WebP leave up to this much false colour in a grey picture.
_GREY_TOLERANCE = 2

# EXIF orientation: (swap rows and columns, then OpenCV's flip code).
_ORIENTATIONS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}

# MAX_PIXELS is below the size at which Pillow warns, and gives the uploader a better message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(data: bytes, *, is_smear: bool = True) -> Pixels:
    """Decode an image file to (height, width, 3) uint8 RGB, upright. Raises `Unusable`.

    The format is told from the content. Wholly transparent pixels become black. Unless it
    `is_smear`, it may be grey or blank, and what is transparent is laid on a middle grey.
    If it then has more than 8 bits, its own range of values is stretched from black to white.

    >>> from fixtures.drawing import draw_cell
    >>> cell = draw_cell("ring", seed=1)
    >>> Image.fromarray(cell).save(file := io.BytesIO(), "PNG")
    >>> np.array_equal(read_image(file.getvalue()), cell)
    True
    """
    if not data:
        raise Unusable("The file is empty.")
    if len(data) > MAX_IMAGE_BYTES:
        raise Unusable(f"The file is larger than the limit of {MAX_IMAGE_BYTES // MEGABYTE} MB.")
    refuse_document(data)
    try:
        pixels, orientation = _decode(data, is_smear)
        pixels = _in_8_bits(pixels) if is_smear else _stretched(pixels)
        if pixels.shape[2] == 4:
            pixels = _without_alpha(pixels) if is_smear else _on_grey(pixels)
        pixels = _upright(pixels, orientation)
    except (Unusable, MemoryError):
        raise
    except UnidentifiedImageError:
        raise Unusable("The file is not a readable JPEG, PNG, WebP, BMP or TIFF image.") from None
    except Image.DecompressionBombError:
        raise Unusable(TOO_MANY_PIXELS) from None
    except Exception as error:  # Decoders raise nearly every built-in error on a damaged file.
        raise Unusable(DAMAGED) from error
    if is_smear:
        _check_colour(pixels)
    return pixels


def _formats_for(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp" or data[8:12] not in _HEIC_BRANDS:
        return _FORMATS
    if not _heic_is_installed():
        raise Unusable(
            "HEIC images need the optional pillow-heif package, which is not installed. "
            "Save the photograph as JPEG instead."
        )
    return ("HEIF",)


@cache
def _heic_is_installed() -> bool:
    try:
        import pillow_heif
    except ImportError:
        return False
    pillow_heif.register_heif_opener()
    return True


def _check_header(image: Image.Image, is_smear: bool) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Unusable(TOO_MANY_PIXELS)
    if is_smear and Image.getmodebase(image.mode) == "L" and image.mode not in ("P", "PA"):
        raise Unusable(GREY)
    # The further frames of an MPO or HEIC photograph are previews and depth maps.
    if image.format in ("PNG", "WEBP") and getattr(image, "is_animated", False):
        raise Unusable("The image is an animation. Save each frame as a file of its own.")


def _decode(data: bytes, is_smear: bool) -> tuple[NDArray[Any], int]:
    """RGB or RGBA at the file's own depth, and its EXIF orientation."""
    if data.startswith(_TIFF_SIGNATURES):
        from vision.tiff import read_tiff  # Its codecs take a while to load.

        return read_tiff(data, may_be_grey=not is_smear)
    with Image.open(io.BytesIO(data), formats=_formats_for(data)) as image:
        _check_header(image, is_smear)
        if image.format == "PNG" and data[_PNG_BIT_DEPTH_OFFSET] == 16:
            # Pillow keeps only the high byte, which leaves a 12-bit camera's picture nearly black.
            pixels = _decode_by_opencv(data, cv2.IMREAD_UNCHANGED)
            pixels = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
            pixels[..., :3] = pixels[..., 2::-1]
        elif image.format in ("JPEG", "MPO") and image.mode == "RGB":
            # The same pixels as Pillow's in half the time, since they are not copied twice.
            pixels = _decode_by_opencv(data, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        else:
            mode = "RGBA" if image.has_transparency_data else "RGB"
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        return pixels, image.getexif().get(ExifTags.Base.Orientation, 1)


def _decode_by_opencv(data: bytes, flags: int) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise Unusable(DAMAGED)
    return pixels


def _in_8_bits(samples: NDArray[Any]) -> Pixels:
    """10, 12 or 14 bits are often stored in 16, so the picture's brightness gives the depth."""
    if samples.dtype == np.uint8:
        return np.ascontiguousarray(samples)
    colours = samples[..., :3]
    if colours.dtype.kind != "u":
        colours = np.nan_to_num(colours, posinf=0).clip(0)
        if colours.dtype.kind == "f" and colours.max() < _BRIGHTEST_FRACTION:
            colours = np.rint(colours.clip(0, 1) * 255)
        colours = colours.astype(np.uint32)
    depth = _depth_of(colours)
    if samples.dtype.kind == "i":  # One bit is the sign.
        depth = min(depth, 8 * samples.dtype.itemsize - 1)
    pixels = np.empty(samples.shape, np.uint8)
    for channel in range(3):  # One at a time, to spare memory.
        pixels[..., channel] = (colours[..., channel] >> (depth - 8)).clip(max=255)
    pixels[..., 3:] = samples[..., 3:] > 0
    return pixels


def _stretched(samples: NDArray[Any]) -> Pixels:
    """Scientific cameras and scanners fill any part of their range, and no tag says which."""
    if samples.dtype == np.uint8:
        return np.ascontiguousarray(samples)
    step = max(1, min(samples.shape[:2]) // 512)
    sample = np.nan_to_num(samples[::step, ::step, :3].astype(np.float64), posinf=0, neginf=0)
    low, high = np.quantile(sample, _KEPT_RANGE)
    if low == high:  # It has a few marks on a plain ground, or none.
        low, high = sample.min(), max(sample.max(), np.nextafter(high, np.inf))
    pixels = np.empty(samples.shape, np.uint8)
    for channel in range(3):
        pixels[..., channel] = np.rint(
            np.interp(np.nan_to_num(samples[..., channel]), (low, high), (0, 255))
        )
    pixels[..., 3:] = samples[..., 3:] > 0
    return pixels


def _depth_of(colours: NDArray[Any]) -> int:
    """A stuck pixel or a white scale bar may lie far above the sensor's range. A smear does not."""
    step = max(1, min(colours.shape[:2]) // 256)
    sample = colours[::step, ::step].max(axis=2)
    bright = np.percentile(sample[sample > 0], _MOST_PIXELS) if sample.any() else 0
    return next(bits for bits in _SENSOR_DEPTHS if bright < 1 << bits)


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    swap, flip = _ORIENTATIONS.get(orientation, (False, None))
    if not swap:
        return pixels if flip is None else cv2.flip(pixels, flip)
    pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)


def _without_alpha(rgba: Pixels) -> Pixels:
    """Alpha may mask a cell, but never shades it. An alpha of all zeros is an unused channel."""
    rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    alpha = cv2.extractChannel(rgba, 3)
    return cv2.copyTo(rgb, alpha) if alpha.any() else rgb


def _on_grey(rgba: Pixels) -> Pixels:
    """On which both a black drawing and a white one show."""
    if not rgba[..., 3].any():
        return _without_alpha(rgba)
    drawing = Image.fromarray(rgba)
    ground = Image.new("RGB", drawing.size, "grey")
    ground.paste(drawing, mask=drawing)
    return np.asarray(ground)


def _check_colour(pixels: Pixels) -> None:
    step = max(1, min(pixels.shape[:2]) // 256)
    red, green, blue = cv2.split(np.ascontiguousarray(pixels[::step, ::step]))
    if max(cv2.norm(green, other, cv2.NORM_INF) for other in (red, blue)) > _GREY_TOLERANCE:
        return
    if np.ptp(green) <= _GREY_TOLERANCE:
        raise Unusable("The image is blank: it shows no cells.")
    raise Unusable(GREY)
