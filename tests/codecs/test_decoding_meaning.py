"""What a file says of its pixels: which page they are on, their colour space, their white and which way is up."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from engine import difference, noise
from image_files import GREY, chunk, no_data_tag, oriented, pack, png, tiff
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs

PHOTO = noise(18, 24)
BANDS = noise(18, 24, 10)


def pages(*arrays_and_options):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for array, options in arrays_and_options:
            writer.write(array, metadata=None, **options)
    return file.getvalue()


@pytest.mark.parametrize("place", ["PNG text", "JPEG XMP", "WEBP XMP"])
def test_an_orientation_in_text_or_xmp_is_ignored_as_opencv_does(place):
    data = oriented(PHOTO, place, 6)
    assert codecs.decode(data, upright=True).shape == cv2.imdecode(np.frombuffer(data, np.uint8), 1).shape


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_grey_pages_of_one_size_are_bands(dtype):
    bands = BANDS.astype(dtype)
    planes = bands.transpose(2, 0, 1)
    from_opencv = cv2.imencodemulti(".tiff", list(planes))[1]
    as_rows = tiff(bands, photometric="minisblack")
    assert len(tifffile.TiffFile(io.BytesIO(as_rows)).pages) == 18
    for data in from_opencv, tiff(planes, photometric="minisblack", bigtiff=True, byteorder=">"), as_rows:
        np.testing.assert_array_equal(codecs.decode(data), bands)
    with pytest.raises(DataError, match="10 bands or pages"):
        codecs.decode_mask(from_opencv)


def test_other_pages_are_no_bands():
    grey, preview = PHOTO[..., 0], (PHOTO[::4, ::4], {"subfiletype": 1})
    for wanted, data in [
        (PHOTO, pages((PHOTO, {}), (255 - PHOTO, {}))),
        (grey, pages((grey, {}), (grey[::2, ::2], {}))),
        (grey, pages((grey, {}), (255 - grey, {"subfiletype": 1}))),
        (255 * (grey > 99), pages(*[(grey > 99, {"photometric": "minisblack"})] * 3)),
        (PHOTO, pages(preview, (PHOTO, {}))),
        (PHOTO, pages((preview[0], {"subfiletype": 1, "subifds": 1}), (PHOTO, {}))),
        (PHOTO, pages((PHOTO, {"subifds": 1}), preview)),
    ]:
        np.testing.assert_array_equal(codecs.decode(data), np.atleast_3d(wanted))


def test_a_page_that_names_itself_as_the_next_is_read_once():
    data = bytearray(tiff(PHOTO[..., 0]))
    struct.pack_into("<I", data, 10 + 12 * data[8], 8)
    np.testing.assert_array_equal(codecs.decode(data), PHOTO[..., :1])


def test_a_cameras_raw_file_is_not_taken_for_its_preview():
    data = pages((PHOTO, {"subfiletype": 1, "subifds": 1}), (np.zeros((36, 48), "u2"), {"photometric": "cfa"}))
    with pytest.raises(DataError, match="a camera's raw file is not supported"):
        codecs.probe(data)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "no_data"), [("u1", None), ("u1", 255), ("i2", -9999), ("f4", "nan")])
def test_tiles_that_were_left_out_hold_no_data(dtype, no_data, compression):
    tiles = [np.full((16, 16), 9, dtype), *[None] * 62, np.full((16, 16), 7, dtype)]
    tags = [no_data_tag(no_data)] if no_data else []
    data = tiff(iter(tiles), shape=(120, 125), dtype=dtype, tile=(16, 16), compression=compression, extratags=tags)
    np.testing.assert_array_equal(codecs.decode(data)[..., 0], tifffile.imread(io.BytesIO(data)))


def test_a_sparse_tiff_of_jpeg_tiles():
    data = tiff(iter([PHOTO[:16, :16], None]), shape=(16, 32, 3), dtype="u1", tile=(16, 16), compression="jpeg")
    assert difference(codecs.decode(data), tifffile.imread(io.BytesIO(data))).max() <= 1


@pytest.mark.parametrize("white", [255, 65535])
def test_a_tiff_palette_of_either_range(white):
    colours = noise(3, 256, 1)[..., 0].astype("u2") * (white // 255)
    data = tiff(PHOTO[..., 0], photometric="palette", colormap=colours)
    np.testing.assert_array_equal(codecs.decode(data), cv2.imdecode(np.frombuffer(data, "u1"), 1)[..., ::-1])


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257)])
def test_cmyk_at_either_depth_keeps_its_opacity(unit, planes):
    wanted = Image.frombytes("CMYK", (24, 18), BANDS[..., :4].tobytes()).convert("RGB")
    for extras in [], ["unassalpha"]:
        inks = BANDS[..., : 4 + len(extras)] * unit
        inks = inks if planes == "contig" else inks.transpose(2, 0, 1)
        got = codecs.decode(tiff(inks, photometric="separated", planarconfig=planes, extrasamples=extras))
        assert difference(got[..., :3], wanted).max() <= 1
        np.testing.assert_array_equal(got[..., 3:], BANDS[..., 4 : 4 + len(extras)])


def test_lab_in_each_encoding_agrees_with_little_cms():
    colours = PHOTO // 2 + 64
    colours[0, :2] = [[255] * 3, [0] * 3]
    Image.fromarray(colours).convert("LAB").save(file := io.BytesIO(), "TIFF")
    wanted, lab = Image.open(file).convert("RGB"), tifffile.imread(io.BytesIO(file.getvalue()))
    for data in [
        file.getvalue(),
        tiff(lab * np.uint16([257, 256, 256]), photometric="cielab"),
        tiff(lab ^ np.uint8([0, 128, 128]), photometric="icclab"),
    ]:
        assert codecs.decode(data)[0, 0].tolist() == [255] * 3
        assert difference(codecs.decode(data), wanted).mean() < 0.6
        assert difference(codecs.decode(data), wanted).max() <= 6  # it interpolates in a table


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_ycbcr_without_jpeg(planes):
    image = Image.fromarray(PHOTO).convert("YCbCr")
    stored = np.asarray(image) if planes == "contig" else np.asarray(image).transpose(2, 0, 1)
    data = tiff(stored, photometric="ycbcr", planarconfig=planes, subsampling=(1, 1))
    assert difference(codecs.decode(data), image.convert("RGB")).max() <= 2


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_white_is_zero_inverts_a_picture_and_not_a_mask(dtype):
    stored = PHOTO[..., 0].astype(dtype)
    data = tiff(stored, photometric="miniswhite")
    np.testing.assert_array_equal(codecs.decode(data)[..., 0], ~stored)
    np.testing.assert_array_equal(codecs.decode_mask(data), stored)


@pytest.mark.parametrize(("dtype", "no_data"), [("i2", -9999), ("f4", "nan"), ("f4", "-3.40282346638529e+38")])
def test_a_masks_no_data_is_ignored(dtype, no_data):
    stored = np.array([[0, 1, float(no_data)]]).astype(dtype)
    assert codecs.decode_mask(tiff(stored, extratags=[no_data_tag(no_data)])).tolist() == [[0, 1, 255]]


def test_white_is_read_from_the_bits_or_a_sensors_range_and_not_from_statistics():
    values = PHOTO[..., 0].astype("u2")
    for bits in 10, 12, 14:
        assert codecs.probe(tiff(pack(values, bits), {"ImageWidth": 24, "BitsPerSample": bits})).white == 2**bits - 1
    for low, high, white in (0, 4095, 4095), (0, 3071, None), (17, 4095, None), (0, 65535, None):
        assert codecs.probe(tiff(values, extratags=[(280, "H", 1, low), (281, "H", 1, high)])).white == white


def test_significant_bits_do_not_change_a_pngs_white():
    """A PNG's values are scaled to its full range, and sBIT only says what they were scaled from."""
    data = png(np.array([[0, 65535]]), 16, GREY, chunks=chunk(b"sBIT", b"\x0c"))
    assert codecs.probe(data).white is None
    np.testing.assert_array_equal(codecs.decode(data)[..., 0], Image.open(io.BytesIO(data)))
