import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.vision.smears import saved
from vision.reading import Unusable, read_image


def picture(seed, size=(480, 352)):
    coarse = np.random.default_rng(seed).integers(0, 256, (11, 15, 3), dtype=np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


FIELD = picture(0)
DEEP = FIELD.astype(np.uint16) * 257
OPAQUE = np.full(FIELD.shape[:2], 255, np.uint8)


def page(pixels, **options):
    return {"data": pixels, "photometric": "rgb", "metadata": None} | options


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **options) as writer:
        for each in pages:
            writer.write(**each)
    return file.getvalue()


def with_tags(data, **values):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


LAYOUTS = {
    "planar": page(FIELD.transpose(2, 0, 1), planarconfig="separate"),
    "planar, 16 bits": page(DEEP.transpose(2, 0, 1), planarconfig="separate"),
    "planar tiles": page(DEEP.transpose(2, 0, 1), planarconfig="separate", tile=(64, 64)),
    "tiles": page(FIELD, tile=(256, 256), compression="zlib"),
    "lzw": page(DEEP, compression="lzw", predictor=True),
    "packbits": page(FIELD, compression="packbits"),
    "zstd": page(FIELD, compression="zstd"),
    "png": page(FIELD, compression="png"),
    "12 bits in 16": page(DEEP >> 4),
    "32 bits": page(FIELD.astype(np.uint32) * 0x01010101),
    "signed": page((DEEP >> 4).astype(np.int16)),
    "signed, 15 bits": page((DEEP >> 1).astype(np.int16)),
    "fractions": page(FIELD.astype(np.float32) / 255),
    "alpha": page(np.dstack([FIELD, OPAQUE // 2]), extrasamples=["unassalpha"]),
    "a fourth channel": page(np.dstack([FIELD, FIELD[..., 0] // 128]), extrasamples=[0]),
    "cmyk": page(np.dstack([255 - FIELD, 255 - OPAQUE]), photometric="separated"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [{}, {"byteorder": ">", "bigtiff": True}], ids=["", "big"])
def test_every_layout_gives_the_same_pixels(layout, options):
    assert np.array_equal(read_image(tiff(LAYOUTS[layout], **options)), FIELD)


@pytest.mark.parametrize(
    "data",
    [
        tiff(page(FIELD, compression="jpeg", tile=(128, 128))),
        saved(FIELD, "TIFF", compression="jpeg", quality=95),
        saved(Image.fromarray(FIELD).convert("YCbCr"), "TIFF"),
        saved(Image.fromarray(FIELD).convert("LAB"), "TIFF"),
        tiff(page(np.dstack([FIELD // 2, OPAQUE // 2]), extrasamples=["assocalpha"])),
    ],
    ids=["jpeg tiles", "jpeg strips", "ycbcr", "lab", "premultiplied"],
)
def test_lossy_layouts_give_nearly_the_same_pixels(data):
    assert np.abs(read_image(data).astype(int) - FIELD).mean() < 2


def test_a_white_scale_bar_does_not_darken_a_12_bit_picture():
    deep, expected = DEEP >> 4, FIELD.copy()
    deep[-20:-14, 10:110], expected[-20:-14, 10:110] = 65535, 255
    assert np.array_equal(read_image(tiff(page(deep))), expected)


def test_a_palette_gives_its_colours():
    image = Image.fromarray(FIELD).quantize(64)
    assert np.array_equal(read_image(saved(image, "TIFF")), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize(
    "pages",
    [
        [page(FIELD[::8, ::8], subfiletype=1), page(FIELD)],
        [page(FIELD[::8, ::8]), page(FIELD)],
        [page(FIELD[::8, ::8], subfiletype=1, subifds=1), page(FIELD)],
        [page(FIELD), page(picture(1, (200, 200)), subfiletype=1)],
        [page(FIELD), page(FIELD[::2, ::2]), page(FIELD[::4, ::4])],
        [page(FIELD, subifds=1), page(FIELD[::2, ::2], subfiletype=1)],
    ],
    ids=["thumbnail first", "unmarked", "picture below", "label", "pyramid", "pyramid below"],
)
def test_thumbnails_and_pyramids_give_the_full_picture(pages):
    assert np.array_equal(read_image(tiff(*pages)), FIELD)


@pytest.mark.parametrize(
    "pages",
    [
        [page(FIELD), page(FIELD)],
        [page(FIELD), page(picture(1, (240, 176)))],
        [page(FIELD[::8, ::8], subfiletype=1), page(FIELD), page(picture(1))],
        [page(FIELD[:32, :32])] * 100,
        [page(np.stack([FIELD, FIELD]), volumetric=True, tile=(16, 16))],
        [page(FIELD, subifds=1), page(picture(1))],
    ],
    ids=["stack", "a smaller field", "after a thumbnail", "many", "volume", "below"],
)
def test_several_pictures_are_refused_as_such(pages):
    with pytest.raises(Unusable, match="several pages"):
        read_image(tiff(*pages))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_tags(tiff(page(FIELD)), ImageWidth=60_000, ImageLength=60_000), "52 megapixels"),
        (with_tags(tiff(LAYOUTS["tiles"]), TileWidth=2**15, TileLength=2**15), "52 megapixels"),
        (with_tags(tiff(LAYOUTS["png"]), ImageWidth=8, ImageLength=8), "damaged"),
        (with_tags(tiff(page(FIELD, rowsperstrip=16)), ImageLength=900), "damaged"),
        (with_tags(tiff(page(FIELD)), Compression=12345), "kind of TIFF"),
        (tiff(page(FIELD >> 4, bitspersample=4)), "kind of TIFF"),
        (tiff(page((DEEP ^ 0x8000).view(np.int16))), "kind of TIFF"),
        (tiff(page(np.stack([FIELD] * 2), metadata={}, truncate=True), imagej=True), "several"),
        (tiff(page(FIELD))[:-200], "damaged"),
        (tiff(page(DEEP[..., 0], photometric="minisblack")), "grey"),
        (with_tags(tiff(page(FIELD)), PhotometricInterpretation=32803), "raw file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_tiffs_are_refused_with_the_cause(data, cause):
    with pytest.raises(Unusable, match=cause):
        read_image(data)


def test_real_tiffs_give_their_full_pictures(shared_data):
    planar, interleaved, field = (
        read_image((shared_data / "cases" / f"{name}.tif").read_bytes())
        for name in ("planar-16bit-crop", "interleaved-16bit-crop", "thumbnail-first")
    )
    assert np.array_equal(planar, interleaved)
    assert field.shape[1] > 120
