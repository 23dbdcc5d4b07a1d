"""The variants of BMP, TIFF, WebP, GIF and .npy."""

import io
import struct

import cv2
import numpy as np
import pytest
from image_files import bmp, bmp_from, pack, tiff
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs

COLOURS = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
BANDS = np.random.default_rng(1).integers(0, 256, (37, 45, 7), np.uint8)


def numbers(bits, *channels):
    return np.random.default_rng(bits).integers(0, 1 << bits, (37, 45, *channels))


def saved(image, name, **options):
    image.save(file := io.BytesIO(), name, **options)
    return file.getvalue()


def assert_equals_pillow(data, mode):
    assert np.array_equal(codecs.decode(data), np.atleast_3d(Image.open(io.BytesIO(data)).convert(mode)))


@pytest.mark.parametrize(("header", "top_down"), [(12, False), (40, False), (40, True), (108, False), (124, True)])
@pytest.mark.parametrize("bits", [1, 4, 8, 16, 24, 32])
def test_bmp_at_every_depth(bits, header, top_down):
    data = bmp(numbers(bits), bits, top_down, header=header, palette=COLOURS[: 1 << bits if bits <= 8 else 0])
    assert_equals_pillow(data, "RGB")
    if bits <= 8:
        assert np.array_equal(codecs.decode_mask(data), numbers(bits))


@pytest.mark.parametrize(
    ("bits", "header", "masks", "mode"),
    [
        (16, 40, (0xF800, 0x7E0, 0x1F), "RGB"),
        (16, 56, (0x7C00, 0x3E0, 0x1F), "RGB"),
        (32, 40, (0xFF000000, 0xFF0000, 0xFF00), "RGB"),
        (32, 108, (0xFF, 0xFF00, 0xFF0000, 0xFF000000), "RGBA"),
        (32, 124, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), "RGBA"),
    ],
)
def test_bmp_bit_fields(bits, header, masks, mode):
    assert_equals_pillow(bmp(numbers(bits), bits, compression=3, header=header, masks=masks), mode)


def test_a_bmp_whose_alpha_is_zero_throughout_is_opaque():
    masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    pixels = codecs.decode(bmp(numbers(24), 32, compression=3, header=124, masks=masks))
    assert np.array_equal(pixels[..., :3], codecs.decode(bmp(numbers(24), 24)))
    assert pixels[..., 3].min() == 255


@pytest.mark.parametrize("stated", [False, True])
def test_a_short_grey_bmp_palette_gives_one_channel(stated):
    greys = np.repeat(COLOURS[:8, :1], 3, axis=1)
    assert np.array_equal(codecs.decode(bmp(numbers(3), 8, palette=greys, stated=stated)), greys[numbers(3), :1])


@pytest.mark.parametrize(
    ("bits", "runs", "rows"),
    [
        # A run and an odd literal; a jump to the next row; an early end.
        (8, "0207 000301020300 0000  0109 00020201 0204 0000  0105 0001", ["771230", "900000", "000440", "500000"]),
        (4, "0312 00033450 0000  00056789a000 0000  020f 0000 0001", ["121345", "6789a0", "0f0000", "000000"]),
    ],
)
def test_bmp_run_lengths(bits, runs, rows):
    data = bmp_from(6, 4, bits, bytes.fromhex(runs), compression=1 if bits == 8 else 2, palette=COLOURS[:16])
    indices = np.array([[int(digit, 16) for digit in row] for row in rows[::-1]])
    assert np.array_equal(codecs.decode_mask(data), indices)
    assert np.array_equal(codecs.decode(data), cv2.imdecode(np.frombuffer(data, np.uint8), 1)[..., ::-1])
    with pytest.raises(DataError, match="BMP data ends at row 0 of 4"):
        codecs.decode(data[: -len(bytes.fromhex(runs)) + 5])


LAYOUTS = {
    "strips": {"rowsperstrip": 5},
    "tiles": {"tile": (16, 32), "compression": "zlib"},
    "big-endian planes": {"planarconfig": "separate", "rowsperstrip": 8, "byteorder": ">"},
    "BigTIFF tiled planes": {"planarconfig": "separate", "tile": (32, 16), "bigtiff": True, "compression": "zlib"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "u4", "f2", "f4", "f8"])
def test_tiff_keeps_values_and_bands(dtype, layout):
    options = {"planarconfig": "contig", **LAYOUTS[layout]}
    options["predictor"] = "compression" in options and dtype[0] != "f"
    for bands, photometric in [(2, "minisblack"), (3, "rgb"), (7, "minisblack")]:
        values = numbers(min(8 * int(dtype[1]), 31), bands)
        array = (values / 7 - 1000 if dtype[0] == "f" else values).astype(dtype)
        stored = array.transpose(2, 0, 1) if options["planarconfig"] == "separate" else array
        ours = codecs.decode(tiff(stored, photometric=photometric, **options))
        assert ours.dtype == {"u4": "i4", "f2": "f4"}.get(dtype, dtype)
        assert np.array_equal(ours, array)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14])
def test_tiff_of_packed_bits(bits, byteorder):
    values = numbers(bits)
    for photometric, expected in [("minisblack", values), ("miniswhite", 2**bits - 1 - values)]:
        tags = {"ImageWidth": 45, "BitsPerSample": bits}
        data = tiff(pack(values, bits), tags, photometric=photometric, byteorder=byteorder, rowsperstrip=8)
        assert np.array_equal(codecs.decode(data)[..., 0], expected * (255 // (2**bits - 1) if bits < 8 else 1))
        assert np.array_equal(codecs.decode_mask(data), values)
        if (bits, byteorder, photometric) == (12, "<", "minisblack"):
            assert np.array_equal(Image.open(io.BytesIO(data)), values)


@pytest.mark.parametrize(
    ("mode", "compression", "shown"),
    [
        ("1", "group4", "L"),
        ("L", "jpeg", "L"),
        ("LA", "packbits", "LA"),
        ("PA", "raw", "RGBA"),
        ("RGBA", "tiff_lzw", "RGBA"),
        ("YCbCr", "jpeg", "RGB"),
    ],
)
def test_tiff_colour_modes(mode, compression, shown):
    image = Image.fromarray(BANDS[..., :3]).convert(mode if mode != "PA" else "P").convert(mode)
    if "A" in mode:
        image.putalpha(Image.fromarray(BANDS[..., 3]))
    data = saved(image, "tiff", compression=compression)
    assert_equals_pillow(data, shown)
    assert codecs.probe(data).alpha == ("A" in mode)
    if mode == "PA":
        assert np.array_equal(codecs.decode_mask(data), image.getchannel(0))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_tiff_from_opencv_has_a_fourth_band_of_no_stated_kind(dtype):
    bgra = BANDS[..., :4].astype(dtype)
    data = cv2.imencode(".tiff", bgra)[1]
    assert np.array_equal(codecs.decode(data), bgra[..., [2, 1, 0, 3]])
    assert not codecs.probe(data).alpha


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_cmyk_tiff_is_turned_once(tile, orientation):
    inks = BANDS[..., :4] * np.uint8([1, 1, 1, 0])
    tag = [(274, "H", 1, orientation)]
    data = tiff(inks, photometric="separated", extratags=tag, tile=tile, rowsperstrip=8)
    rgb = tiff(255 - inks[..., :3], extratags=tag)
    assert np.array_equal(codecs.decode(data, upright=True), codecs.decode(rgb, upright=True))


def test_tiffs_that_cannot_be_read_say_why():
    grey = BANDS[..., 0]
    for data, message in [
        (tiff(grey.astype(np.complex64)), "64 bits in sample format 6 is not supported"),
        (tiff(grey, {"Compression": 34712}), "compression 34712 is not supported"),
        (tiff(grey, {"ImageWidth": 20000, "ImageLength": 20000}), "cannot hold 20000x20000"),
        (tiff(grey, {"TileWidth": 1 << 20, "TileLength": 1 << 20}, tile=(48, 48)), "tiles do not suit"),
        (tiff(grey, rowsperstrip=8, compression="zlib")[:-400], "from row 24 of 37"),
    ]:
        with pytest.raises(DataError, match=message):
            codecs.decode(data)


@pytest.mark.parametrize("frames", [1, 2])
@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_webp(channels, lossless, frames):
    first = BANDS[..., :channels].copy()
    first[:6], first[:, :10] = 0, 0  # with alpha, an animation's first frame is stored cropped
    later = [Image.fromarray(255 - first)] * (frames - 1)
    data = saved(Image.fromarray(first), "webp", lossless=lossless, exact=True, save_all=True, append_images=later)
    ours = codecs.decode(data)
    assert ours.shape[2] >= channels
    assert_equals_pillow(data, "RGBA"[: ours.shape[2]])
    if lossless and frames == 1:
        assert np.array_equal(ours, first)


@pytest.mark.parametrize("options", [{}, {"transparency": 5}])
@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("offset", [(0, 0), (4, 9)])
def test_gif_gives_its_first_frame(offset, interlace, options):
    image = Image.fromarray(indices := numbers(4).astype(np.uint8))
    image.putpalette(COLOURS[:16].tobytes())
    later = [] if interlace else [image.rotate(90)]
    data = saved(image, "gif", interlace=interlace, optimize=False, save_all=True, append_images=later, **options)
    frame = b"," + struct.pack("<4H", 0, 0, 45, 37)
    assert bool(data[data.index(frame) + 9] & 64) == interlace
    data = data[:6] + struct.pack("<2H", 50, 46) + data[10:].replace(frame, b"," + struct.pack("<4H", *offset, 45, 37))
    assert_equals_pillow(data, "RGBA" if options else "RGB")
    assert np.array_equal(codecs.decode_mask(data)[offset[1] :, offset[0] :][:37, :45], indices)


def npy(array, version=None):
    np.lib.format.write_array(file := io.BytesIO(), array, version)
    return file.getvalue()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">u2", "<i2", "<u4", ">i4", ">i8", "<u8", "<f2", ">f4", "<f8"])
def test_npy_keeps_values(dtype, order):
    for bands, version in [(BANDS, (1, 0)), (BANDS[..., :3], (2, 0)), (BANDS[..., 0], (3, 0))]:
        data = npy(array := bands.astype(dtype, order), version)
        assert np.array_equal(codecs.decode(data), np.atleast_3d(array))
        (part,), _ = codecs.decode_region(data, (5, 9, 20, 30))
        assert np.array_equal(part["pixels"], np.atleast_3d(array)[8:31, 4:21])


def test_npy_widens_every_float16_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(256, 256, 1)
    assert np.array_equal(codecs.decode(npy(halves)), halves, equal_nan=True)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(3), "1-dimensional"),
        (np.zeros((1, 2, 3, 3)), "4-dimensional"),
        (np.zeros((0, 3)), "empty"),
        (np.zeros((2, 2), object), "pickled"),
        (np.zeros((2, 2), "i4,f4"), "records"),
        (np.zeros((2, 2), complex), "anything but integers"),
        (np.full((2, 2), 1 << 31, np.uint32), "2147483648, which does not fit int32"),
        (np.full((2, 2), -(1 << 40)), "does not fit int32"),
    ],
)
def test_npy_that_is_no_image_says_why(array, message):
    with pytest.raises(DataError, match=message):
        codecs.decode(npy(array))
