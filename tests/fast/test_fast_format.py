"""The fast encoding's bytes, against a reader and a writer that follow docs/internals/file-format.md."""

import io
import struct
from pathlib import Path

import cv2
import fast_images
import numpy as np
import pytest
from engine import noise, smooth
from fast_images import PACKED, TYPES, ZSTD_RESIDUALS, ZSTD_VALUES, header_of, tiles_of, with_header
from image_files import no_data_tag, tiff
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs

GOLDEN = Path(__file__).parents[1] / "golden" / "fast"
MEANING = ("width", "height", "channels", "dtype", "alpha", "white", "no_data", "orientation", "scale", "is_deep_photo")


def saved(image, format="png", **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def any_bits(dtype, height, width, channels):
    """Rows of small steps, then rows of any bits, which in a float include NaNs."""
    bits = noise(height, width, channels * np.dtype(dtype).itemsize)
    bits[: height // 2] >>= np.arange(width, dtype=np.uint8)[:, None] % 9
    return bits.view(dtype)


def photo(height=150, width=200):
    return cv2.add(smooth(height, width), noise(height, width, 1).repeat(3, 2) // 16)


def assert_same_bits(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found.view(f"u{found.itemsize}"), expected.view(f"u{found.itemsize}"))


def test_the_golden_files_keep_their_pixels():
    y, x, channel = np.mgrid[:5, :19, :3]
    ramp = (x * x + 7 * y * channel) % 251
    expected = {
        "rgb": ramp.astype(np.uint8),
        "deep": (ramp[..., :1] * 16).astype(np.uint16),
        "palette": np.uint8([(255, 0, 0), (0, 90, 0), (1, 2, 3)])[ramp[..., 0] % 3],
    }
    files = {name: (GOLDEN / f"{name}.fast").read_bytes() for name in expected}
    for name, pixels in expected.items():
        assert_same_bits(codecs.decode(files[name]), pixels)
        assert_same_bits(fast_images.read(files[name]), pixels)
    assert {tile[0] for tile in tiles_of(files["rgb"])} == {PACKED, ZSTD_RESIDUALS, ZSTD_VALUES}
    deep = codecs.probe(files["deep"])
    assert (deep.format, deep.origin, deep.orientation, deep.white, deep.no_data) == ("fast", "tiff", 6, 4095, 16)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.usefixtures("each_simd_path")
def test_every_type_and_number_of_channels_agrees_with_the_reference(dtype):
    for channels in range(1, 6):
        image = any_bits(dtype, 9, 70 + channels, channels)
        assert_same_bits(codecs.decode(fast_images.write(image, 67 - channels, 4)), image)
        assert_same_bits(fast_images.read(codecs.to_fast(npy(image))), image)


def test_any_region_equals_that_part_of_the_image():
    image = any_bits("uint8", 23, 41, 3)
    data, random = fast_images.write(image, 8, 5), np.random.default_rng(0)
    for _ in range(100):
        (y0, y1), (x0, x1) = (np.sort(random.choice(side + 1, 2, replace=False)) for side in image.shape[:2])
        (layer,), _ = codecs.decode_region(data, (x0, y0, x1, y1))
        part = layer["pixels"][y0 - layer["top"] : y1 - layer["top"], x0 - layer["left"] : x1 - layer["left"]]
        np.testing.assert_array_equal(part, image[y0:y1, x0:x1])


def test_a_region_needs_only_its_own_tiles():
    image = noise(30, 30)
    data = fast_images.write(image, 10, 10)
    cut = data[: -len(tiles_of(data)[-1])]
    (layer,), _ = codecs.decode_region(cut, (12, 12, 18, 18))
    np.testing.assert_array_equal(layer["pixels"], image[11:19, 10:20])
    with pytest.raises(DataError, match="ends early"):
        codecs.decode(cut)


def files_with_meanings():
    colours, exif = photo(20, 70), Image.Exif()
    exif[274] = 6
    translucent = np.dstack([colours, noise(20, 70, 1)])
    indexed = Image.fromarray(colours).quantize(50)
    yield "turned", saved(colours, exif=exif)
    yield "opacity", saved(translucent)
    yield "grey with opacity", saved(translucent[..., 2:].copy())
    yield "one bit", saved(indexed.convert("1"))
    yield "palette", saved(indexed, transparency=3)
    yield "palette with opacity", saved(indexed.convert("PA"), "tiff")
    for format in "gif", "bmp", "webp":
        yield format, saved(colours, format)
    yield "premultiplied", tiff(translucent, photometric="rgb", extrasamples=[1])
    yield "zero is white", tiff(colours[..., 0], photometric="miniswhite")
    yield "deep photo", tiff(colours.astype("u2") * 257, photometric="rgb")
    yield "deep array", npy(colours.astype("u2") * 257)
    yield "twelve bits", tiff(colours[..., 0].astype("u2") * 16, extratags=[(281, "H", 1, 4095)])
    yield "no data", tiff(np.where(colours[..., 0] > 99, -9999, 2).astype("f4"), extratags=[no_data_tag(-9999)])


@pytest.mark.parametrize("source", [pytest.param(data, id=name) for name, data in files_with_meanings()])
def test_a_fast_image_means_what_its_source_did(source):
    fast = codecs.to_fast(source)
    before, after = codecs.probe(source), codecs.probe(fast)
    assert (after.format, after.origin) == ("fast", before.format)
    assert {name: getattr(after, name) for name in MEANING} == {name: getattr(before, name) for name in MEANING}
    for options in {}, {"upright": True, "visible": True}:
        assert_same_bits(codecs.decode(fast, **options), codecs.decode(source, **options))
    if header_of(fast).channels == 1:
        assert_same_bits(codecs.decode_mask(fast), codecs.decode_mask(source))


def test_a_photo_is_packed_and_drawings_are_compressed_to_near_the_size_of_a_png():
    mask = (smooth(300, 400, cell=64)[..., 0] // 40).astype(np.uint8)
    page = np.full((200, 400, 3), 255, np.uint8)
    for line in range(12):
        cv2.putText(page, f"{line} {'the quick brown fox ' * 3}"[line:], (0, 16 * line), 0, 0.5, (90, 0, 0))
    for image, is_packed in (photo(), True), (mask, False), (page, False), (np.zeros((500, 700), np.uint8), False):
        png = saved(image)
        fast = codecs.to_fast(png)
        assert len(fast) <= 1.3 * len(png)
        assert ({tile[0] for tile in tiles_of(fast)} == {PACKED}) == is_packed
        assert_same_bits(fast_images.read(fast), np.atleast_3d(image))


def test_real_photos_and_masks_stay_near_the_size_of_a_png(real_data):
    for path in [*sorted(real_data.glob("photos/*"))[::150], *real_data.glob("segmentation/voc/masks/*.png")]:
        png = saved(Image.open(path))
        assert len(codecs.to_fast(png)) <= 1.3 * len(png), path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "upgrade tfpicpac"),
        ({"type": 7}, "impossible type"),
        ({"origin": 8}, "impossible origin"),
        ({"orientation": 9}, "impossible orientation"),
        ({"width": 0}, "impossible size"),
        ({"channels": 2**31}, "impossible number of channels"),
        ({"tile_width": 0}, "impossible size of tile"),
        ({"tile_height": 1025}, "impossible size of tile"),
        ({"flags": 4}, "impossible flag"),
        ({"opacity": 1}, "impossible opacity"),
        ({"white": float("nan")}, "impossible white"),
        ({"palette_entries": 257, "palette_channels": 3}, "impossible palette"),
        ({"palette_entries": 2, "palette_channels": 3, "type": 2}, "impossible palette"),
        ({"width": 20_000, "height": 20_000}, "cannot hold 20000x20000"),
        ({"channels": 2**20}, "cannot hold 20x20"),
    ],
)
def test_a_header_that_cannot_be_true_is_refused(changes, message):
    with pytest.raises(DataError, match=message):
        codecs.probe(with_header(fast_images.write(noise(20, 20, 1), 10, 10), **changes))


@pytest.mark.parametrize("method", [PACKED, ZSTD_RESIDUALS, ZSTD_VALUES])
def test_damaged_tiles_are_refused(method):
    data = fast_images.write(noise(8, 16, 1), 8, 8, [method])
    table, first_tile = 48, 56
    (end,) = struct.unpack_from("<I", data, table)
    for at, patch, message in [
        (first_tile, b"\3", "corrupt in the tile at row 0, column 0"),
        (first_tile + end + 1, b"\x79", "corrupt in the tile at row 0, column 8"),
        (table, struct.pack("<I", 0), "corrupt"),
        (table, struct.pack("<I", end + 1), "corrupt"),
        (table, struct.pack("<I", 2**32 - 1), "out of order"),
        (table + 4, struct.pack("<I", 2**32 - 1), "ends early"),
        (12, struct.pack("<I", 4), "corrupt"),  # the height
    ]:
        with pytest.raises(DataError, match=message):
            codecs.decode(data[:at] + patch + data[at + len(patch) :])
    for size in range(4, len(data)):
        with pytest.raises(DataError, match="ends early"):
            codecs.decode(data[:size])
