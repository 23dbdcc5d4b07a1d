"""Decoding, against Pillow, OpenCV and NumPy."""

import io
import resource
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from engine import render
from image_files import GREY, PALETTE, RGB, bmp_from, chunk, png, png_from
from PIL import Image, ImageOps

import tfpicpac as tp
from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs

NOISE = np.random.default_rng(0).integers(0, 256, (61, 83, 3), np.uint8)
KINDS = [("jpeg", mode, {"progressive": p}) for mode in ("L", "RGB", "CMYK") for p in (False, True)]
KINDS += [(name, mode, {}) for name in ("png", "bmp", "tiff", "gif", "webp") for mode in ("1", "L", "P", "RGB", "RGBA")]
KINDS += [("tiff", "RGB", {"compression": c}) for c in ("jpeg", "tiff_lzw")] + [("tiff", "CMYK", {})]


def encode(name, mode="RGB", **options):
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
    assert np.array_equal(ours, theirs) or np.abs(ours.astype(int) - theirs).max() <= bound


def damage(data, rng, reach):
    """Alters two of the first `reach` bytes."""
    damaged = np.frombuffer(data, np.uint8).copy()
    damaged[rng.integers(0, reach, 2)] = rng.integers(0, 256, 2)
    return damaged.tobytes()


def damage_png_rows(data, rng):
    start = data.index(b"IDAT")
    rows = zlib.decompressobj().decompress(data[start + 4 :])
    return data[: start - 4] + chunk(b"IDAT", zlib.compress(damage(rows, rng, len(rows)))) + chunk(b"IEND", b"")


@pytest.mark.parametrize(("name", "mode", "options"), KINDS)
def test_intact_files_match_and_damaged_ones_fail_silently(name, mode, options, capfd):
    data = encode(name, mode, **options)
    assert_matches_reference(data)
    with pytest.raises(DataError, match="ends"):
        codecs.decode(data[: len(data) // 2])
    with pytest.raises(DataError, match="max_pixels"):
        codecs.probe(data, max_pixels=61 * 83 - 1)
    rng, survivors = np.random.default_rng(1), 0
    copies = [damage(data, rng, reach) for reach in [128, len(data)] * 50]
    if name == "png":  # whose checksums catch all of those
        copies += [damage_png_rows(data, rng) for _ in range(50)]
    for damaged in copies:
        try:
            pixels = codecs.decode(damaged, max_pixels=1 << 20)
        except DataError:
            continue
        info = codecs.probe(damaged)
        assert pixels.shape == (info.height, info.width, info.channels)
        survivors += 1
    assert survivors >= 25
    assert capfd.readouterr() == ("", "")


def test_every_format_decodes_beside_tensorflows_own_copies_of_the_codecs(tmp_path):
    names = ["bmp", "gif", "jpeg", "png", "tiff", "webp"]
    paths = [tmp_path / f"{name}.jpg" for name in names]  # the name of a file does not matter
    for name, path in zip(names, paths, strict=True):
        path.write_bytes(encode(name))
    (images,) = tp.dataset(paths, outputs="images", dtype="uint8", shuffle=False)
    assert np.array_equal(images, [Image.open(path).convert("RGB") for path in paths])


def test_real_files_match(real_data):
    paths = [*real_data.glob("formats/*/*"), *real_data.glob("photos/*")]
    assert len(paths) > 500
    for path in paths:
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
    with pytest.raises(DataError, match="mask_values"):
        codecs.decode_mask(encode("png"))


def test_raw_arrays_and_16_bit_png_keep_values_in_rgb_order():
    bgr = NOISE.astype(np.uint16) * 257
    assert np.array_equal(codecs.decode(struct.pack("<4i", 16, 61, 83, 3) + NOISE.tobytes()), NOISE[..., ::-1])
    assert np.array_equal(codecs.decode(struct.pack("<4i", 18, 61, 83, 6) + bgr.tobytes()), bgr[..., ::-1])
    assert np.array_equal(codecs.decode(cv2.imencode(".png", bgr // 3)[1]), bgr[..., ::-1] // 3)


def test_a_palette_gives_indices_to_a_mask_and_colours_to_an_image():
    indices, colours = np.tile([0, 1, 15, 255], (4, 1)), NOISE.reshape(-1, 3)[:256]
    data = png(indices, 8, PALETTE, chunks=chunk(b"PLTE", colours.tobytes()))
    assert np.array_equal(codecs.decode_mask(data), indices)
    assert np.array_equal(codecs.decode(data), colours[indices])


@pytest.mark.parametrize(("colour_type", "channels"), [(GREY, 1), (RGB, 3)])
def test_16_bit_values_survive_and_narrow_only_on_request(colour_type, channels):
    values = np.resize([0, 255, 256, 65535], (2, 2, channels))
    data = png(values, 16, colour_type)
    assert np.array_equal(codecs.decode(data), values)
    for dtype in ("uint16", "float32"):
        assert np.array_equal(render(data, channels=None, dtype=dtype), values)
    assert np.array_equal(render(data, channels=None, dtype="uint8", value_range=(0, 255)), np.rint(values / 257))
    with pytest.raises(ValueError, match="value_range"):
        render(data, channels=None, dtype="uint8")


@pytest.mark.parametrize("ycck", [False, True])
def test_cmyk_and_ycck_jpegs_come_out_as_rgb(ycck):
    # Pillow writes no YCCK, so it is given the samples of red in that space and the file's marker is changed.
    samples = (255 - 179, 255 - 171, 255 - 1, 0) if ycck else (0, 255, 255, 0)
    Image.new("CMYK", (16, 16), samples).save(file := io.BytesIO(), "jpeg", quality=100)
    data = bytearray(file.getvalue())
    data[data.index(b"Adobe") + 11] = 2 * ycck
    assert_matches_reference(data)
    assert np.abs(codecs.decode(data).astype(int) - (255, 0, 0)).max() <= 1
    assert np.abs(render(bytes(data)) - (255, 0, 0)).max() <= 1


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_plain_jpeg_decoding_is_libjpegs_accurate_mode(subsampling):
    noise = np.random.default_rng(3).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), "jpeg", subsampling=subsampling)
    assert np.array_equal(codecs.decode(file.getvalue()), Image.open(file))
    assert np.array_equal(render(file.getvalue(), dtype="uint8"), Image.open(file))


def claims(side):
    """A small file of each format whose header says that it has side x side pixels."""
    jpeg = bytearray(encode("jpeg"))
    struct.pack_into(">2H", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    np.lib.format.write_array_header_1_0(
        npy := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": (side, side)}
    )
    return {
        "jpeg": jpeg,
        "png": png_from(side, side, 8, RGB, zlib.compress(bytes(100))),
        "bmp": bmp_from(side, side, 24, bytes(100)),
        "gif": b"GIF89a" + struct.pack("<2H3xc4Hx", side, side, b",", 0, 0, side, side) + b"\2\1\4\0;",
        "npy": npy.getvalue(),
        "raw": struct.pack("<4i", 0, side, side, 1),
    }


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
@pytest.mark.parametrize("side", [20_000, 60_000], ids=["within the limit", "past it"])
def test_huge_claims_are_refused_before_allocating(side):
    files, before = claims(side), resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (200 << 20), before[1]))  # an attempt would be a MemoryError
    try:
        for data in files.values():
            with pytest.raises(DataError, match=f"{side}x{side} pixels"):
                codecs.decode(data)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def test_limits_name_their_remedy_and_can_be_raised():
    data = claims(60_000)["png"]
    with pytest.raises(DataError, match="past the limit of 536870912; raise max_pixels"):
        codecs.probe(data)
    assert codecs.probe(data, max_pixels=60_000**2).width == 60_000
    np.save(file := io.BytesIO(), np.zeros((10, 10, 20), np.float32))
    with pytest.raises(DataError, match="raise max_pixels to 1000 "):
        codecs.decode(file.getvalue(), max_pixels=999)
    assert codecs.decode(file.getvalue(), max_pixels=1000).shape == (10, 10, 20)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE HTML><title>404</title>", "HTML page, not an image; download"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"\0\0\0\x18ftypheic", "HEIC is not supported; convert"),
        (b"\0\0\0\x18ftypmp42", "a video"),
        (bytes(128) + b"DICM", "DICOM"),
        (b"P5\n2 2\n255\nabcd", "Netpbm"),
        (b"PK\3\4", r"\.npz"),
        (b"hello", "starts with 68 65 6c 6c 6f"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(data, message):
    with pytest.raises(DataError, match=message):
        codecs.decode(data)
