"""The one picture in a TIFF, which may also hold thumbnails and a pyramid of smaller copies."""

import io
import logging
from itertools import islice
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from vision.errors import DAMAGED, GREY, TOO_MANY_PIXELS, Unusable
from vision.limits import MAX_PIXELS

# tifffile logs every oddity of a file. The uploader is told of those that matter.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_MOST_PAGES = 32  # more than any pyramid has levels
_MOST_SAMPLE_BYTES = 8 * MAX_PIXELS  # 16-bit colour with alpha
_LONGEST_THUMBNAIL = 320
# Two fields of a smear correlate at about 0 when shrunk to this size, and two copies at about 1.
_SKETCH, _SAME_PICTURE = (32, 32), 0.8
_COLOUR_MODES = {
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)

_SEVERAL = "The TIFF has several pages. Save each page as a file of its own."
_UNUSUAL = "This kind of TIFF cannot be read. Save the picture as an RGB TIFF, a PNG or a JPEG."


def read_tiff(data: bytes, *, may_be_grey: bool = False) -> tuple[NDArray[Any], int]:
    """(height, width, 3 or 4) RGB or RGBA at the file's own depth, and its EXIF orientation.

    >>> from tifffile import imwrite
    >>> file = io.BytesIO()
    >>> imwrite(file, np.zeros((20, 30, 3), np.uint16), photometric="rgb")
    >>> pixels, orientation = read_tiff(file.getvalue())
    >>> pixels.shape, pixels.dtype.name, orientation
    ((20, 30, 3), 'uint16', 1)
    """
    with TiffFile(io.BytesIO(data)) as file:
        pages = [page.aspage() for page in islice(file.pages, _MOST_PAGES + 1)]
        if len(pages) > _MOST_PAGES:
            raise Unusable(_SEVERAL)
        # Some cameras put a thumbnail first, and the picture under it rather than after it.
        below = [page.aspage() for page in islice(pages[0].pages or (), _MOST_PAGES)]
        main = max([*pages, *below], key=lambda page: (_area(page), not page.is_reduced))
        others = [
            page
            for page in (*pages, *below)
            if not (page is main or page.is_reduced or page.is_mask)
        ]
        # ImageJ may store a stack behind one page.
        is_stack = main.imagedepth > 1 or (file.is_imagej and file.series[0].size > main.size)
        if is_stack or sum(map(_area, others)) > 0.6 * _area(main):
            raise Unusable(_SEVERAL)
        if main.photometric in _GREYS and not may_be_grey:
            raise Unusable(GREY)
        pixels = _decode(main, data)
        if not all(_is_copy(page, pixels, data) for page in others):
            raise Unusable(_SEVERAL)
        return pixels, int(main.tags.valueof("Orientation", 1))


def _area(page: TiffPage) -> int:
    return page.imagewidth * page.imagelength


def _is_copy(page: TiffPage, pixels: NDArray[Any], data: bytes) -> bool:
    """Many programs do not mark their thumbnails and pyramids as such."""
    if max(page.imagewidth, page.imagelength) <= min(_LONGEST_THUMBNAIL, max(pixels.shape) / 4):
        return True
    sketches = [
        cv2.resize(each[..., 1].astype(np.float32), _SKETCH, interpolation=cv2.INTER_AREA)
        for each in (pixels, _decode(page, data))
    ]
    return bool(cv2.matchTemplate(sketches[0], sketches[1], cv2.TM_CCOEFF_NORMED) > _SAME_PICTURE)


def _decode(page: TiffPage, data: bytes) -> NDArray[Any]:
    _check(page, data)
    try:
        stored = page.asarray(maxworkers=1)
    except NotImplementedError as error:
        raise Unusable(_UNUSUAL) from error
    is_signed = stored.dtype.kind == "i" and page.photometric not in _GREYS
    if is_signed and (stored.itemsize == 1 or (stored < 0).mean() > 0.05):
        raise Unusable(_UNUSUAL)  # Black is not at 0, and no tag says where it is.
    samples = np.moveaxis(stored, page.axes.index("S"), -1) if "S" in page.axes else stored
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return np.asarray(page.colormap.T[np.atleast_3d(samples)[..., 0].astype(np.uint16)])
    if page.photometric in _GREYS:
        return np.repeat(_lightness(np.atleast_3d(samples)[..., :1], page), 3, axis=2)
    # JPEG's decoder has already turned YCbCr to RGB.
    is_jpeg = page.compression in _JPEGS
    is_decoded = page.photometric == PHOTOMETRIC.YCBCR and is_jpeg
    if np.min(page.bitspersample) < 8 or (page.photometric == PHOTOMETRIC.CIELAB and is_jpeg):
        raise Unusable(_UNUSUAL)
    if page.photometric == PHOTOMETRIC.RGB or is_decoded:
        return _with_plain_alpha(samples, page)
    if page.photometric not in _COLOUR_MODES or samples.dtype.kind == "f":
        raise Unusable(_UNUSUAL)
    mode = _COLOUR_MODES[PHOTOMETRIC(page.photometric)]
    bands = samples[..., : Image.getmodebands(mode)] >> (page.bitspersample - 8)
    size = page.imagewidth, page.imagelength
    return np.asarray(Image.frombytes(mode, size, bands.astype(np.uint8).tobytes()).convert("RGB"))


def _check(page: TiffPage, data: bytes) -> None:
    """Refuse, from the tags alone, what is too large or could not give a picture."""
    if max(_area(page), page.tilewidth * page.tilelength * page.tiledepth) > MAX_PIXELS:
        raise Unusable(TOO_MANY_PIXELS)
    if page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise Unusable("This is a camera's raw file. Export it as a JPEG, PNG or TIFF first.")
    if page.dtype is None or page.compression not in TIFF.DECOMPRESSORS:
        raise Unusable(_UNUSUAL)
    if page.nbytes > _MOST_SAMPLE_BYTES or page.samplesperpixel > 5:
        raise Unusable(_UNUSUAL)
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    # tifffile would show a missing strip as black.
    if len(pieces) < np.prod(page.chunked) or any(at + size > len(data) for at, size in pieces):
        raise Unusable(DAMAGED)
    if page.compression in (COMPRESSION.JPEG, COMPRESSION.PNG, COMPRESSION.WEBP):
        # Such a piece states a size of its own, which its decoder believes.
        most = max(_area(page), page.tilewidth * page.tilelength)
        for at, size in pieces:
            if size and np.prod(Image.open(io.BytesIO(data[at : at + size])).size) > 4 * most:
                raise Unusable(DAMAGED)


def _lightness(grey: NDArray[Any], page: TiffPage) -> NDArray[Any]:
    bits = int(np.min(page.bitspersample))
    if bits < 8:
        grey = grey.astype(np.uint8) * np.uint8(255 // (2**bits - 1))
    if page.photometric == PHOTOMETRIC.MINISBLACK:
        return grey
    return np.asarray((1 if grey.dtype.kind == "f" else 2 ** max(bits, 8) - 1) - grey)


def _with_plain_alpha(samples: NDArray[Any], page: TiffPage) -> NDArray[Any]:
    """Drop channels that are not alpha, and undo the shading of a premultiplied one."""
    extra = page.extrasamples[0] if page.extrasamples else None
    if extra == EXTRASAMPLE.UNSPECIFIED:
        return samples[..., :3]
    if extra == EXTRASAMPLE.ASSOCALPHA:
        opaque = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
        partly = (samples[..., 3] > 0) & (samples[..., 3] < opaque)
        shaded = samples[partly].astype(np.float32)
        samples[partly, :3] = np.minimum(shaded[:, :3] * opaque / shaded[:, 3:4], opaque)
    return samples[..., :4]
