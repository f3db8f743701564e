import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.vision.smears import masked_crop, saved
from tests.vision.test_tiff import page, tiff
from vision import reading
from vision.limits import MAX_IMAGE_BYTES
from vision.reading import Unusable, read_image

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 40, 3), dtype=np.uint8)
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: PIXELS,
    2: PIXELS[:, ::-1],
    3: PIXELS[::-1, ::-1],
    4: PIXELS[::-1],
    5: PIXELS.swapaxes(0, 1),
    6: np.rot90(PIXELS),
    7: PIXELS[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PIXELS, -1),
}
HEIC_HEADER = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "WEBP"])
def test_lossless_formats_give_the_same_pixels(format):
    assert np.array_equal(read_image(saved(PIXELS, format, lossless=True)), PIXELS)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation_is_undone(format, orientation):
    data = saved(STORED[orientation], format, lossless=True, exif=exif(orientation))
    assert np.array_equal(read_image(data), PIXELS)


@pytest.mark.parametrize("orientation", STORED)
def test_a_16_bit_tiff_is_turned_upright_once(orientation):
    tag = (ExifTags.Base.Orientation, "H", 1, orientation)
    data = tiff(page(STORED[orientation].astype(np.uint16) * 257, extratags=[tag]))
    assert np.array_equal(read_image(data), PIXELS)


def test_a_phones_mpo_gives_its_main_picture_upright():
    preview = Image.new("RGB", (8, 8), "red")
    options = {"quality": 100, "subsampling": 0, "exif": exif(6)}
    data = saved(STORED[6], "MPO", save_all=True, append_images=[preview], **options)
    assert np.abs(read_image(data).astype(int) - PIXELS).max() < 6


@pytest.mark.parametrize("extension", [".png", ".tiff"])
@pytest.mark.parametrize("factor", [257, 256, 4095 / 255, 16, 1])
@pytest.mark.parametrize("alpha", [False, True])
def test_every_depth_gives_the_8_bit_pixels(extension, factor, alpha):
    deep = np.rint(PIXELS[..., ::-1] * float(factor)).astype(np.uint16)
    if alpha:
        deep = np.dstack([deep, np.full(deep.shape[:2], 65535, np.uint16)])
    assert np.array_equal(read_image(cv2.imencode(extension, deep)[1].tobytes()), PIXELS)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("alpha", [255, 128, 0])
def test_an_even_alpha_channel_changes_nothing(format, alpha):
    rgba = np.dstack([PIXELS, np.full(PIXELS.shape[:2], alpha, np.uint8)])
    assert np.array_equal(read_image(saved(rgba, format)), PIXELS)


def test_a_transparent_surround_becomes_black():
    crop = masked_crop()
    cell = crop.any(axis=2)
    rgba = np.dstack([np.where(cell[..., None], crop, 255), cell * np.uint8(255)])
    assert np.array_equal(read_image(saved(rgba)), crop)


def test_a_palette_image_gives_its_colours():
    image = Image.fromarray(PIXELS).quantize(16)
    assert np.array_equal(read_image(saved(image)), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize(
    "grey",
    [PIXELS[..., 0], PIXELS[..., 0].astype(np.uint16) * 257, PIXELS[..., [0, 0, 0]]],
    ids=["8-bit", "16-bit", "saved as colour"],
)
def test_a_grey_image_is_refused_as_grey(grey):
    with pytest.raises(Unusable, match="grey"):
        read_image(saved(grey))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8_000, 12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(PIXELS))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(Unusable, match="52 megapixels"):
        read_image(bytes(data))


def test_too_many_bytes_are_refused():
    with pytest.raises(Unusable, match="150 MB"):
        read_image(bytes(MAX_IMAGE_BYTES + 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"file,x,y\n", "not a readable JPEG"),
        (b"%PDF-1.7", "PDF document"),
        (saved(PIXELS, "GIF"), "not a readable JPEG"),
        (saved(PIXELS, "JPEG")[:-200], "damaged"),
        (saved(PIXELS)[:-200], "damaged"),
        (saved(np.zeros_like(PIXELS)), "blank"),
    ],
    ids=["empty", "text", "pdf", "gif", "cut jpeg", "cut png", "black"],
)
def test_other_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(Unusable, match=cause):
        read_image(data)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
def test_a_corrupted_file_gives_pixels_or_a_refusal(format):
    rng, refused = np.random.default_rng(2), 0
    for _ in range(40):
        data = np.frombuffer(saved(PIXELS, format), np.uint8).copy()
        data[rng.integers(0, 120, 3)] = rng.integers(0, 256, 3)
        try:
            assert read_image(data.tobytes()).shape[2] == 3
        except Unusable:
            refused += 1
    assert refused


def test_heic_is_read_with_the_extra():
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.register_heif_opener()
    upright = masked_crop()[:100]
    data = saved(np.rot90(upright), "HEIF", quality=95, exif=exif(6).tobytes())
    assert np.abs(read_image(data).astype(int) - upright).mean() < 3


def test_heic_is_refused_by_name_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setattr(reading, "_heic_is_installed", reading._heic_is_installed.__wrapped__)
    with pytest.raises(Unusable, match=r"HEIC.*pillow-heif"):
        read_image(HEIC_HEADER)
