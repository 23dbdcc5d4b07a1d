"""Decoding only a region of a PNG, WebP, TIFF or progressive JPEG."""

import io
import math
import zlib

import numpy as np
import pytest
import tifffile
from engine import difference, encode, noise, render, smooth
from image_files import GREY, PALETTE, RGB, RGBA, SAMPLES, chunk, filtered, pack, png, png_from, tiff
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._core import codecs

HEIGHT, WIDTH = 93, 75
PHOTO = smooth(HEIGHT, WIDTH, cell=4)


def regions(count=12):
    random = np.random.default_rng(0)
    yield from [(0, 0, 1, 1), (WIDTH - 1, HEIGHT - 1, WIDTH, HEIGHT)]
    for _ in range(count):
        (x0, x1), (y0, y1) = np.sort(random.integers(WIDTH, size=2)), np.sort(random.integers(HEIGHT, size=2))
        yield x0, y0, x1 + 1, y1 + 1


def part_of(whole, layer):
    height, width, _ = layer["pixels"].shape
    return whole[layer["top"] :, layer["left"] :][:height, :width]


def assert_regions_are_parts(data, whole):
    for x0, y0, x1, y1 in regions():
        (layer,), _ = codecs.decode_region(data, (x0, y0, x1, y1))
        height, width, _ = layer["pixels"].shape
        assert 0 <= x0 - layer["left"] <= 8
        assert 0 <= y0 - layer["top"] <= 1
        assert 0 <= layer["left"] + width - x1 <= 1
        assert 0 <= layer["top"] + height - y1 <= 1
        np.testing.assert_array_equal(layer["pixels"], part_of(whole, layer))


@pytest.mark.parametrize(("colour_type", "bits"), [(GREY, 1), (GREY, 16), (PALETTE, 4), (RGB, 8), (RGBA, 16)])
@pytest.mark.parametrize("interlaced", [False, True])
def test_a_region_of_a_png_is_part_of_the_whole(colour_type, bits, interlaced):
    values = np.random.default_rng(0).integers(1 << bits, size=(HEIGHT, WIDTH, SAMPLES[colour_type]))
    palette = chunk(b"PLTE", noise(16, 1).tobytes()) * (colour_type == PALETTE)
    data = png(values, bits, colour_type, range(5), interlaced, chunks=palette, piece=999)
    expected = noise(16, 1)[values[..., 0], 0] if palette else values * (255 if bits == 1 else 1)
    assert_regions_are_parts(data, expected)


@pytest.mark.parametrize("level", [0, 6])
def test_a_png_is_inflated_only_as_far_as_the_region(level):
    values = smooth(400, 200)
    packer = zlib.compressobj(level)
    start = packer.compress(filtered(values[:300].reshape(300, -1), 3, [1])) + packer.flush(zlib.Z_FULL_FLUSH)
    data = png_from(200, 400, 8, RGB, start + b"\xff" * 99)
    (layer,), _ = codecs.decode_region(data, (5, 5, 50, 150))
    np.testing.assert_array_equal(layer["pixels"], part_of(values, layer))
    with pytest.raises(tp.DataError, match=r"corrupt at row (299|300) of 400"):
        codecs.decode_region(data, (5, 5, 50, 350))


def test_a_png_that_is_cut_between_chunks_or_altered_fails_in_any_region():
    data = png(PHOTO, 8, RGB, piece=999)
    for bad in data[: data.rindex(b"IDAT") - 4], data[:-99] + bytes(9) + data[-90:]:
        with pytest.raises(tp.DataError, match="PNG data"):
            codecs.decode_region(bad, (0, 0, 4, 4))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("lossless", [False, True])
def test_a_region_of_a_webp_equals_pillows(channels, lossless):
    data = encode(np.dstack([PHOTO, PHOTO[::-1]])[..., :channels], "WEBP", lossless=lossless)
    assert_regions_are_parts(data, np.asarray(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"restart_marker_blocks": 1}, {"restart_marker_rows": 1}])
def test_a_region_of_a_progressive_jpeg_equals_pillows(options):
    data = encode(PHOTO, "JPEG", progressive=True, **options)
    assert_regions_are_parts(data, np.asarray(Image.open(io.BytesIO(data))))


def test_each_scan_of_a_progressive_jpeg_is_read_only_as_far_as_the_region():
    data = encode(noise(HEIGHT, WIDTH), "JPEG", progressive=True)
    short = data[:-40] + data[-2:]
    (layer,), _ = codecs.decode_region(short, (0, 0, 30, 30))
    np.testing.assert_array_equal(layer["pixels"], part_of(codecs.decode(data), layer))
    with pytest.raises(tp.DataError, match="corrupt at row 80"):
        codecs.decode_region(short, (0, 60, 30, HEIGHT))


@pytest.mark.parametrize("blocks", [{"tile": (32, 16)}, {"rowsperstrip": 7}, {"rowsperstrip": HEIGHT}])
@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "packbits", "zstd"])
def test_a_region_of_a_tiff_is_part_of_the_whole(blocks, compression):
    options = blocks | {"compression": compression}
    deep = PHOTO.astype("u2") * 255
    assert_regions_are_parts(tiff(PHOTO, **options), PHOTO)
    assert_regions_are_parts(tiff(deep, byteorder=">", bigtiff=True, **options), deep)
    planes = np.moveaxis(PHOTO, 2, 0).astype("f4")
    assert_regions_are_parts(tiff(planes, photometric="rgb", planarconfig="separate", **options), PHOTO)
    assert_regions_are_parts(tiff(planes, photometric="minisblack", **options), PHOTO)
    assert_regions_are_parts(tiff(PHOTO[..., 0] > 99, photometric="minisblack", **options), (PHOTO[..., :1] > 99) * 255)


def test_regions_of_rarer_tiffs():
    twelve = PHOTO[..., :1].astype(int) * 16
    assert_regions_are_parts(tiff(pack(twelve, 12), {"ImageWidth": WIDTH, "BitsPerSample": 12}), twelve)
    assert_regions_are_parts(tiff(PHOTO[..., :2], photometric="minisblack"), PHOTO[..., :2])  # a page for each row
    data = tiff(PHOTO, tile=(32, 32), compression="jpeg")
    assert_regions_are_parts(data, codecs.decode(data))


def test_damage_to_a_tile_is_found_where_it_is_read_and_a_cut_anywhere():
    data = tiff(noise(HEIGHT, WIDTH), tile=(32, 32), compression="zlib")
    at = tifffile.TiffFile(io.BytesIO(data)).pages[0].dataoffsets[4] + 99
    altered = data[:at] + bytes(4) + data[at + 4 :]
    codecs.decode_region(altered, (0, 0, 30, 90))
    with pytest.raises(tp.DataError, match="corrupt from row 32"):
        codecs.decode_region(altered, (33, 33, 36, 36))
    with pytest.raises(tp.DataError, match="TIFF data ends"):
        codecs.decode_region(data[:-2000], (0, 0, 4, 4))


def test_a_window_on_the_grid_of_tiles_decodes_no_others():
    data = tiff(noise(96, 96), tile=(32, 32), compression="zlib")
    np.testing.assert_array_equal(render(data, [T.CenterCrop(32)], max_pixels=32 * 32), noise(96, 96)[32:64, 32:64])


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic", "lanczos3"])
def test_a_tiff_is_resampled_as_an_array_is(interpolation):
    data = tiff(PHOTO, tile=(16, 16))
    zoom = T.RandomResizedCrop(40, interpolation=interpolation)
    for key, steps in enumerate(
        [[zoom], [T.RandomAffine(rotation=30), zoom], [T.Resize((120, 50)), T.RandomCrop(20)]] * 4
    ):
        np.testing.assert_array_equal(render(data, steps, key), render(PHOTO, steps, key))


def pyramid(levels, as_subifds, **options):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(levels[0], tile=(64, 64), subifds=len(levels) - 1 if as_subifds else None, **options)
        for level in levels[1:]:
            writer.write(level, tile=(64, 64), subfiletype=1, **options)
    return file.getvalue()


@pytest.mark.parametrize("as_subifds", [False, True])
def test_the_coarsest_level_that_leaves_twice_the_pixels_is_used(as_subifds):
    data = pyramid([np.full((512 // step, 544 // step, 3), step, "u1") for step in (1, 2, 4, 16)], as_subifds)
    for size, step in (300, 1), (128, 2), (64, 4), (32, 4), (16, 16), (2, 16):
        assert np.unique(render(data, [T.Resize((size, size))])).tolist() == [step]
    assert np.unique(render(data, [T.Resize((16, 16), interpolation="nearest")])).tolist() == [1]


@pytest.mark.parametrize("rounding", [math.floor, math.ceil])
def test_a_level_of_a_rounded_size_must_leave_four_times_the_pixels(rounding):
    data = pyramid([np.full((rounding(515 / step), rounding(547 / step), 3), step, "u1") for step in (1, 2, 4)], False)
    for size, step in (128, 1), (64, 2), (32, 4):
        assert np.unique(render(data, [T.Resize((size, size))])).tolist() == [step]


def test_a_level_lies_where_the_image_does():
    image = smooth(512, 640, cell=64)
    levels = [np.asarray(Image.fromarray(image).reduce(step)) for step in (1, 2, 4)]
    data, steps = pyramid(levels, True), [T.RandomResizedCrop(24)]
    for key in range(4):
        assert 0 < difference(render(data, steps, key), render(image, steps, key)).mean() < 1


def test_bands_in_pages_use_a_level_that_all_of_them_have():
    levels = [np.full((2, 256 // step, 256 // step), step, "u1") for step in (1, 2)]
    data = pyramid(levels, True, photometric="minisblack")
    np.testing.assert_array_equal(render(data, [T.Resize((32, 32))], channels=None), np.full((32, 32, 2), 2))


def test_a_preview_of_another_shape_or_type_is_no_level():
    image = np.zeros((256, 256, 3), "u1")
    for preview in np.ones((64, 60, 3), "u1"), np.ones((64, 64), "u1"), np.ones((64, 64, 3), "u2"):
        assert not render(pyramid([image, preview], False), [T.Resize((16, 16))]).any()
