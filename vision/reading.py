"""File bytes to upright 8-bit RGB pixels, the same whatever the format, depth or rotation."""

import io
import warnings
from functools import cache

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from vision.arrays import Pixels
from vision.errors import Unusable
from vision.limits import MAX_IMAGE_BYTES, MAX_PIXELS, MEGABYTE

__all__ = ["Unusable", "read_image"]

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")  # Pillow's JPEG reader also opens MPO
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_PNG_BIT_DEPTH_OFFSET = 24
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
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

_DAMAGED = "The image is damaged or incomplete."
_GREY = "The image is grey. Parasites are told by their stain, so a colour image is needed."
_TOO_MANY_PIXELS = f"The image has more than the limit of {MAX_PIXELS // 1_000_000} megapixels."

# MAX_PIXELS is below the size at which Pillow warns, and gives the uploader a better message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(data: bytes) -> Pixels:
    """Decode an image file to (height, width, 3) uint8 RGB, upright. Raises `Unusable`.

    The format is told from the content. Wholly transparent pixels become black.
    """
    if not data:
        raise Unusable("The file is empty.")
    if len(data) > MAX_IMAGE_BYTES:
        raise Unusable(f"The file is larger than the limit of {MAX_IMAGE_BYTES // MEGABYTE} MB.")
    try:
        with Image.open(io.BytesIO(data), formats=_formats_for(data)) as image:
            _check_header(image)
            pixels = _decode(image, data)
    except (Unusable, MemoryError):
        raise
    except UnidentifiedImageError:
        raise Unusable("The file is not a readable JPEG, PNG, WebP, BMP or TIFF image.") from None
    except Image.DecompressionBombError:
        raise Unusable(_TOO_MANY_PIXELS) from None
    except Exception as error:  # Decoders raise nearly every built-in error on a damaged file.
        raise Unusable(_DAMAGED) from error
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


def _check_header(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Unusable(_TOO_MANY_PIXELS)
    if Image.getmodebase(image.mode) == "L" and image.mode not in ("P", "PA"):
        raise Unusable(_GREY)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        if _has_further_page(image):
            raise Unusable("The TIFF has several pages. Save each page as a file of its own.")
    # The further frames of an MPO or HEIC photograph are previews and depth maps.
    elif image.format in ("PNG", "WEBP") and getattr(image, "is_animated", False):
        raise Unusable("The image is an animation. Save each frame as a file of its own.")


def _has_further_page(image: TiffImagePlugin.TiffImageFile) -> bool:
    """Microscope cameras often add one thumbnail, marked as reduced, which is not a page."""
    if not image.is_animated:
        return False
    image.seek(1)
    is_thumbnail = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
    further = not is_thumbnail or bool(image.tag_v2.next)
    image.seek(0)
    return further


def _decode(image: Image.Image, data: bytes) -> Pixels:
    if _is_16_bit(image, data):
        pixels = _decode_16_bit(data)
    elif image.format in ("JPEG", "MPO") and image.mode == "RGB":
        # The same pixels as Pillow's in half the time, since they are not copied twice.
        pixels = _decode_by_opencv(data, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    if pixels.shape[2] == 4:
        pixels = _without_alpha(pixels)
    if image.format == "TIFF":  # Both decoders turn a TIFF upright by themselves.
        return pixels
    swap, flip = _ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, None))
    if not swap:
        return pixels if flip is None else cv2.flip(pixels, flip)
    pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)


def _is_16_bit(image: Image.Image, data: bytes) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return image.mode != "CMYK" and 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    return image.format == "PNG" and data[_PNG_BIT_DEPTH_OFFSET] == 16


def _decode_by_opencv(data: bytes, flags: int) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise Unusable(_DAMAGED)
    return pixels


def _decode_16_bit(data: bytes) -> Pixels:
    """Pillow keeps only the high byte, which leaves a 12-bit camera's picture nearly black."""
    deep = _decode_by_opencv(data, cv2.IMREAD_UNCHANGED)
    brightest = int(deep[..., :3].max())
    depth = next(bits for bits in _SENSOR_DEPTHS if brightest < 1 << bits)
    has_alpha = deep.shape[2] == 4
    if has_alpha:
        deep[..., 3] = np.minimum(deep[..., 3], 1) << (depth - 8)
    deep >>= depth - 8
    order = cv2.COLOR_BGRA2RGBA if has_alpha else cv2.COLOR_BGR2RGB
    return cv2.cvtColor(deep.astype(np.uint8), order)


def _without_alpha(rgba: Pixels) -> Pixels:
    """Alpha may mask a cell, but never shades it. An alpha of all zeros is an unused channel."""
    rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    alpha = cv2.extractChannel(rgba, 3)
    return cv2.copyTo(rgb, alpha) if alpha.any() else rgb


def _check_colour(pixels: Pixels) -> None:
    step = max(1, min(pixels.shape[:2]) // 256)
    red, green, blue = cv2.split(np.ascontiguousarray(pixels[::step, ::step]))
    if max(cv2.norm(green, other, cv2.NORM_INF) for other in (red, blue)) > _GREY_TOLERANCE:
        return
    if np.ptp(green) <= _GREY_TOLERANCE:
        raise Unusable("The image is blank: it shows no cells.")
    raise Unusable(_GREY)
