"""PNG: every depth, colour type and filter, on both the fast path and libpng's."""

import io
import itertools
import zlib

import cv2
import numpy as np
import pytest
from image_files import GREY, GREY_ALPHA, PALETTE, RGB, RGBA, SAMPLES, chunk, png, png_from
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs
from tfpicpac._records.images import encode_mask

COLOURS = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8), RGB: (8, 16), GREY_ALPHA: (8, 16), RGBA: (8, 16)}
KINDS = [(colour_type, bits) for colour_type, depths in DEPTHS.items() for bits in depths]


def random_values(height, width, colour_type, bits):
    return np.random.default_rng(height).integers(0, 1 << bits, (height, width, SAMPLES[colour_type]))


def palette(bits):
    return chunk(b"PLTE", COLOURS[: 1 << bits].tobytes())


def shown(values, colour_type, bits):
    if colour_type == PALETTE:
        return COLOURS[values[..., 0]]
    return values * (255 // (2**bits - 1) if bits < 8 else 1)


@pytest.mark.usefixtures("each_simd_path")
@pytest.mark.parametrize(("colour_type", "bits"), KINDS)
def test_every_kind_and_filter_gives_the_values_that_libpng_reads(colour_type, bits):
    mixed = np.random.default_rng(1).integers(0, 5, 70)
    bands = np.repeat([4, 2, 3], 32)  # rows are unfiltered 32 at a time, in one of two ways
    cases = [((1, 1), [4]), ((2, 70), [3]), ((70, 1), mixed), ((33, 17), [1]), ((64, 33), mixed), ((70, 9), bands)]
    for (size, filters), interlaced in itertools.product(cases, [False, True]):
        values = random_values(*size, colour_type, bits)
        chunks = palette(bits) if colour_type == PALETTE else b""
        data = png(values, bits, colour_type, filters, interlaced, chunks=chunks, piece=200)
        ours = codecs.decode(data)
        assert ours.dtype == (np.uint16 if bits == 16 else np.uint8)
        assert np.array_equal(ours, shown(values, colour_type, bits))
        theirs = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        assert np.array_equal(ours, theirs[..., {1: [0], 2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[ours.shape[2]]])
        if colour_type in (GREY, PALETTE, GREY_ALPHA):
            assert np.array_equal(codecs.decode_mask(data), values[..., 0])


@pytest.mark.usefixtures("each_simd_path")
def test_paeth_breaks_ties_as_the_standard_does():
    levels = np.array([0, 1, 2, 3, 4, 6, 85, 127, 128, 170, 252, 253, 254, 255])
    values = np.random.default_rng(2).choice(levels, (160, 250, 1))
    assert np.array_equal(codecs.decode(png(values, 8, GREY, [4])), values)


@pytest.mark.parametrize(("colour_type", "bits"), [kind for kind in KINDS if kind[0] in (GREY, RGB)])
def test_a_transparent_colour_becomes_alpha(colour_type, bits):
    values = random_values(9, 11, colour_type, bits)
    key = values[3, 4]
    values[5, 5, 0] = key[0]
    data = png(values, bits, colour_type, chunks=chunk(b"tRNS", key.astype(">u2").tobytes()))
    alpha = (values != key).any(2) * (65535 if bits == 16 else 255)
    assert np.array_equal(codecs.decode(data), np.dstack([shown(values, colour_type, bits), alpha]))
    if colour_type == GREY:
        assert np.array_equal(codecs.decode_mask(data), values[..., 0])


def test_a_palette_may_be_short_and_partly_transparent():
    chunks = chunk(b"PLTE", COLOURS[:5].tobytes()) + chunk(b"tRNS", bytes([0, 77, 200]))
    data = png(values := random_values(9, 11, PALETTE, 3), 8, PALETTE, chunks=chunks)
    assert np.array_equal(codecs.decode(data), Image.open(io.BytesIO(data)).convert("RGBA"))
    assert np.array_equal(codecs.decode_mask(data), values[..., 0])


@pytest.mark.parametrize("interlaced", [False, True])
def test_no_damage_changes_pixels_unnoticed(interlaced):
    values = random_values(5, 7, PALETTE, 2)
    chunks = palette(2) + chunk(b"tRNS", b"\x00\x80") + chunk(b"tEXt", b"Title\0noise")
    data = png(values, 2, PALETTE, range(5), interlaced, chunks=chunks, piece=16)
    intact = codecs.decode(data)
    cut = [data[:at] for at in range(len(data))]
    flipped = [data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :] for at in range(len(data)) for bit in (1, 32, 128)]
    survivors = 0
    for damaged in cut + flipped:
        try:
            pixels = codecs.decode(damaged)
        except DataError:
            continue
        survivors += 1
        assert np.array_equal(pixels, intact)
    assert 0 < survivors < len(data)  # nothing is lost with the end of the file


@pytest.mark.parametrize("bits", [8, 16])
def test_stored_masks_are_ordinary_pngs(bits):
    mask = random_values(9, 11, GREY, bits)[..., 0].T
    data, _ = encode_mask(mask)
    assert np.array_equal(Image.open(io.BytesIO(data)), mask)
    assert np.array_equal(codecs.decode_mask(data), mask)
    assert codecs.probe(data).dtype == f"uint{bits}"


ROWS = bytes([0, 1, 2, 3] * 4)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (png_from(3, 4, 8, GREY, zlib.compress(ROWS[:8])), "corrupt at row 2 of 4"),
        (png_from(3, 4, 8, GREY, zlib.compress(ROWS[:12] + b"\5abc")), "corrupt at row 3 of 4.*filter"),
        (png_from(3, 4, 8, GREY, b"\x78\0" + zlib.compress(ROWS)[2:]), "corrupt at row 0 of 4"),
        (png_from(3, 4, 8, PALETTE, zlib.compress(ROWS)), "PLTE"),
        (png_from(3, 4, 8, GREY, zlib.compress(ROWS), chunks=chunk(b"NEWS")), "NEWS"),
        (png_from(3, 4, 4, RGB, zlib.compress(ROWS)), "colour type 2 with 4 bits"),
    ],
    ids=["too few rows", "unknown filter", "not zlib", "no palette", "unknown critical chunk", "impossible depth"],
)
def test_wrong_contents_under_right_checksums_are_explained(data, message):
    with pytest.raises(DataError, match=message):
        codecs.decode(data)


def test_harmless_quirks_decode(capfd):
    plain = png_from(3, 4, 8, GREY, zlib.compress(ROWS))
    for data in [
        plain[:-12],
        png_from(3, 4, 8, GREY, zlib.compress(ROWS), chunks=chunk(b"tEXt", b"wrong\0CRC")[:-1] + b"!"),
        plain + b"trailing bytes",
        png_from(3, 4, 8, GREY, zlib.compress(ROWS + b"surplus")),
        png_from(3, 4, 8, GREY, zlib.compress(ROWS), chunks=chunk(b"IDAT"), piece=1),
        png_from(3, 4, 8, GREY, zlib.compress(ROWS + b"\0"), chunks=chunk(b"iCCP", b"profile")[:-1] + b"!"),
        png_from(3, 4, 8, GREY, zlib.compress(ROWS), chunks=chunk(b"gAMA", b"\0\0\x10\0")),
    ]:
        assert codecs.decode_mask(data).tolist() == [[1, 2, 3]] * 4
    assert capfd.readouterr() == ("", "")
