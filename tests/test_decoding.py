"""Decoding, against Pillow, OpenCV and NumPy."""

import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from tfpicpac._core import codecs
from tfpicpac._errors import DataError

NOISE = np.random.default_rng(0).integers(0, 256, (61, 83, 3), np.uint8)
KINDS = [("jpeg", mode, {"progressive": p}) for mode in ("L", "RGB", "CMYK") for p in (False, True)]
KINDS += [(name, mode, {}) for name in ("png", "bmp", "tiff", "gif", "webp") for mode in ("1", "L", "P", "RGB", "RGBA")]
KINDS += [("tiff", "RGB", {"compression": c}) for c in ("jpeg", "tiff_lzw")] + [("tiff", "CMYK", {})]


def encode(name, mode="RGB", **options):
    if name not in codecs.available():
        pytest.skip(f"built without {name}")
    Image.fromarray(NOISE).convert(mode).save(file := io.BytesIO(), name, **options)
    return file.getvalue()


def assert_matches_reference(data):
    ours = codecs.decode(data)
    channels = ours.shape[2]
    if channels == 2:  # both references ignore the transparent key of some grey PNGs
        ours, channels = ours[..., :1], 1
    if ours.dtype == np.uint8:
        image = Image.open(io.BytesIO(data))
        theirs = np.atleast_3d(image.convert({1: "L", 3: "RGB", 4: "RGBA"}[channels]))
    else:
        theirs = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        theirs = theirs[..., [0] if channels == 1 else [2, 1, 0, 3][:channels]]
    bound = codecs.probe(data).format == "tiff" and ours.dtype == np.uint8 and image.mode == "CMYK"
    assert ours.shape == theirs.shape
    assert np.abs(ours.astype(int) - theirs).max() <= bound


@pytest.mark.parametrize(("name", "mode", "options"), KINDS)
def test_intact_files_match_and_damaged_ones_fail_silently(name, mode, options, capfd):
    data = encode(name, mode, **options)
    assert_matches_reference(data)
    with pytest.raises(DataError, match="ends"):
        codecs.decode(data[: len(data) // 2])
    with pytest.raises(DataError, match="max_pixels"):
        codecs.probe(data, max_pixels=61 * 83 - 1)
    rng = np.random.default_rng(1)
    for reach in [128, len(data)] * 50:
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[rng.integers(0, reach, 2)] = rng.integers(0, 256, 2)
        try:
            pixels = codecs.decode(damaged, max_pixels=1 << 20)
        except DataError:
            continue
        info = codecs.probe(damaged)
        assert pixels.shape == (info.height, info.width, info.channels)
    assert capfd.readouterr() == ("", "")


def test_real_files_match(real_data):
    paths = [*real_data.glob("formats/*/*"), *real_data.glob("photos/*")]
    assert len(paths) > 500
    for path in paths:
        if path.parent.name in codecs.available() or path.parent.name not in ("webp", "tiff", "gif"):
            assert_matches_reference(path.read_bytes())


@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_jpeg_samples_do_not_depend_on_the_region(subsampling, progressive, shrink):
    # Without its end marker, a baseline file too is left to libjpeg.
    data = encode("jpeg", subsampling=subsampling, progressive=progressive)[:-2]
    (whole,), _ = codecs.decode_region(data, (0, 0, 83, 61), shrink, exact=False)
    rng = np.random.default_rng(2)
    for _ in range(100):
        (x0, x1), (y0, y1) = sorted(rng.integers(0, 83, 2)), sorted(rng.integers(0, 61, 2))
        (part,), _ = codecs.decode_region(data, (x0, y0, x1 + 1, y1 + 1), shrink, exact=False)
        height, width, _ = part["pixels"].shape
        assert np.array_equal(part["pixels"], whole["pixels"][part["top"] :, part["left"] :][:height, :width])


@pytest.mark.parametrize("progressive", [False, True])
def test_harmless_jpeg_quirks_decode_but_a_cut_fails_in_any_region(progressive):
    data = encode("jpeg", progressive=progressive)
    for quirky in (data[:-2], data + data, data.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)):
        assert np.array_equal(codecs.decode(quirky), codecs.decode(data))
    for end in (len(data) - 20, data.rindex(b"\xff\xda")):
        with pytest.raises(DataError, match="JPEG data ends"):
            codecs.decode_region(data[:end], (0, 0, 4, 4))


@pytest.mark.parametrize("name", ["jpeg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_upright_follows_exif(name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encode(name, exif=exif)
    assert np.array_equal(codecs.decode(data, upright=True), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("name", ["png", "bmp", "tiff", "gif"])
def test_masks_give_indices_and_refuse_colour(name):
    data = encode(name, "P")
    assert np.array_equal(codecs.decode_mask(data), Image.open(io.BytesIO(data)))
    with pytest.raises(DataError, match="colour map"):
        codecs.decode_mask(encode("png"))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">u2", "<u4", ">i8", "<f2", ">f4", "<f8"])
def test_npy_keeps_values(dtype, order):
    np.save(file := io.BytesIO(), array := NOISE.astype(dtype, order))
    assert np.array_equal(codecs.decode(file.getvalue()), array)


def test_raw_arrays_and_16_bit_png_keep_values_in_rgb_order():
    bgr = NOISE.astype(np.uint16) * 257
    assert np.array_equal(codecs.decode(struct.pack("<4i", 16, 61, 83, 3) + NOISE.tobytes()), NOISE[..., ::-1])
    assert np.array_equal(codecs.decode(struct.pack("<4i", 18, 61, 83, 6) + bgr.tobytes()), bgr[..., ::-1])
    assert np.array_equal(codecs.decode(cv2.imencode(".png", bgr // 3)[1]), bgr[..., ::-1] // 3)
