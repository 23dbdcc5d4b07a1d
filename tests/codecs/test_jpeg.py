"""Our JPEG decoder and its seek index, against libjpeg-turbo."""

import io
import itertools
import struct
from pathlib import Path

import numpy as np
import pytest
from engine import encode
from jpeg_files import SUBSAMPLING, make
from picpac_reader import crc32c
from PIL import Image
from simd import NARROW, simd_path

from tfpicpac import _core
from tfpicpac._base.errors import DataError

jpeg, codecs = _core.jpeg, _core.codecs
each_sampling = pytest.mark.parametrize("sampling", SUBSAMPLING)


def variety(sampling):
    sizes = [(1, 1), (5, 3), (8, 8), (17, 33), (32, 32), (9, 300), (300, 9), (203, 131)]
    for size, quality, optimize, restart in itertools.product(sizes, [5, 75, 100], [False, True], [0, 1, 7]):
        yield size, make(*size, sampling, quality, optimize, restart)


def regions(width, height, count):
    random = np.random.default_rng(width * height)
    yield 0, 0, width, height
    for _ in range(count):
        (x0, x1), (y0, y1) = (sorted(random.choice(side + 1, 2, replace=False)) for side in (width, height))
        yield x0, y0, x1, y1


def layers(data, region, shrink=1, **options):
    assert jpeg.handles(data, region)
    return codecs.decode_region(data, region, shrink, exact=False, **options)[0]


def assert_holds(layer, region, whole):
    """The layer is the part of `whole` that touches the region, with a margin of one sample."""
    x0, y0, x1, y1 = region
    left, top = max(x0 // layer["step_x"] - 1, 0), max(y0 // layer["step_y"] - 1, 0)
    right, bottom = -(-x1 // layer["step_x"]) + 1, -(-y1 // layer["step_y"]) + 1
    assert (layer["left"], layer["top"]) == (left, top)
    assert np.array_equal(layer["pixels"], whole[top:bottom, left:right])


def assert_coefficients_match(data):
    expected, index = jpeg.libjpeg_coefficients(data), jpeg.build_seek_index(data)
    assert len(index) <= 0.04 * len(data)
    for seek_index in {b"", index}:
        for ours, theirs in zip(jpeg.coefficients(data, seek_index), expected, strict=True):
            assert np.array_equal(ours[: theirs.shape[0], : theirs.shape[1]], theirs)


def assert_exact(data, count):
    expected, index = np.atleast_3d(Image.open(io.BytesIO(data))), jpeg.build_seek_index(data)
    height, width, _ = expected.shape
    for region, seek_index in itertools.product(regions(width, height, count), {b"", index}):
        assert jpeg.handles(data, region, exact=True) or width <= 4
        (layer,), ycbcr = codecs.decode_region(data, region, seek_index=seek_index)
        assert not ycbcr
        assert_holds(layer, region, expected)


def resealed(index):
    return bytes(index[:-4]) + struct.pack("<I", crc32c(bytes(index[:-4])))


@each_sampling
def test_coefficients_equal_libjpeg(sampling, each_simd_path):
    for _, data in variety(sampling):
        assert_coefficients_match(data)


@each_sampling
def test_exact_regions_equal_libjpeg(sampling, each_simd_path):
    for _, data in variety(sampling):
        assert_exact(data, 2)


@pytest.mark.parametrize(
    ("sampling", "restart", "same_tables"),
    [("420", 0, False), ("grey", 0, False), ("422", 3, False), ("420", 2000, False), ("444", 0, True)],
)
def test_a_long_scan_without_an_index_equals_libjpeg(sampling, restart, same_tables):
    """Lanes guess their way into it, in several rounds. With one table for all components they never fall into step."""
    data = make(900, 700, sampling, 95, optimize=True, restart=restart)
    if same_tables:
        data = encode(np.array(Image.open(io.BytesIO(data))), "JPEG", quality=95, keep_rgb=True)
        data = data.replace(b"Adobe\x00d\x00\x00\x00\x00\x00", b"Adobe\x00d\x00\x00\x00\x00\x01")  # as YCbCr
    assert len(data) > 250_000 and jpeg.build_seek_index(data)
    assert_coefficients_match(data)
    assert_exact(data, 2)


def test_real_files_equal_libjpeg(real_data):
    declined = set()
    for path in sorted(path for path in real_data.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg")):
        data = path.read_bytes()
        image = Image.open(io.BytesIO(data))
        if image.format != "JPEG" or image.info.get("progressive") or image.mode == "CMYK":
            continue
        if not jpeg.handles(data, (0, 0, *image.size)):
            declined.add(path.name)
            continue
        assert_coefficients_match(data)
        (layer,), _ = codecs.decode_region(data, (0, 0, *image.size), seek_index=jpeg.build_seek_index(data))
        assert np.array_equal(layer["pixels"], codecs.decode(data)), path
    assert declined == {"video-001.q50.410.jpeg", "video-001.q50.411.jpeg", "video-001.rgb.jpeg"}


def inverse_dct(coefficients, width, height):
    """[rows, columns, 64] to samples, `width` x `height` from each block, by the definition."""

    def basis(size):
        frequency, place = np.ogrid[:size, :size]
        return np.cos((2 * place + 1) * frequency * np.pi / (2 * size)) * np.where(frequency, 1 / 2, 8**-0.5)

    rows, columns, _ = coefficients.shape
    lowest = coefficients.reshape(rows, columns, 8, 8)[..., :height, :width]
    samples = (basis(height).T @ lowest @ basis(width)).swapaxes(1, 2)
    return np.clip(128 + samples.reshape(rows * height, columns * width), 0, 255)


def assert_planes_follow_the_definition(data, shrink, subsampling):
    image = Image.open(io.BytesIO(data))
    planes = layers(data, (0, 0, *image.size), shrink, seek_index=jpeg.build_seek_index(data))
    for c, (plane, coefficients) in enumerate(zip(planes, jpeg.libjpeg_coefficients(data), strict=True)):
        across, down = subsampling if c else (1, 1)
        assert (plane["step_x"], plane["step_y"]) == (max(shrink, across), max(shrink, down))
        quantizer = np.array(image.quantization[min(c, 1)])
        expected = inverse_dct(coefficients * quantizer, 8 * across // plane["step_x"], 8 * down // plane["step_y"])
        height, width, _ = plane["pixels"].shape
        error = plane["pixels"][..., 0] - expected[:height, :width]
        assert abs(error).max() < (2.5 if shrink <= 2 else 0.8)
        assert abs(error).mean() < 0.35 and abs(error.mean()) < 0.3  # ties round up, as in libjpeg


@each_sampling
@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
def test_planes_follow_the_definition(sampling, shrink, each_simd_path):
    for quality in [40, 90, 100]:
        assert_planes_follow_the_definition(make(203, 131, sampling, quality), shrink, SUBSAMPLING[sampling])


@pytest.mark.parametrize("quality", [1, 20, 100])
def test_the_harshest_blocks_do_not_overflow(quality, each_simd_path):
    """Each frequency as black and white squares, its negative, and black and white noise."""
    signs = np.sign(inverse_dct(np.eye(64).reshape(8, 8, 64), 8, 8) - 128)
    noise = np.random.default_rng(0).choice([-1, 1], (64, 512))
    data = encode((np.hstack([signs, -signs, noise]) > 0).astype(np.uint8) * 255, "JPEG", quality=quality)
    for shrink in [1, 2, 4]:
        assert_planes_follow_the_definition(data, shrink, (1, 1))


@each_sampling
@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
def test_samples_depend_on_neither_region_nor_index_nor_processor(sampling, shrink, each_simd_path):
    for quality, optimize, restart in [(10, True, 0), (85, False, 0), (85, False, 5), (100, True, 0)]:
        data = make(301, 203, sampling, quality, optimize, restart)
        with simd_path(NARROW):
            expected = layers(data, (0, 0, 301, 203), shrink)
        for region, index in itertools.product(regions(301, 203, 8), [b"", jpeg.build_seek_index(data)]):
            for layer, whole in zip(layers(data, region, shrink, seek_index=index), expected, strict=True):
                assert_holds(layer, region, whole["pixels"])
            (luma,) = layers(data, region, shrink, seek_index=index, grey=True)
            assert_holds(luma, region, expected[0]["pixels"])


@each_sampling
@pytest.mark.parametrize("restart", [0, 1, 7])
def test_the_index_is_followed(sampling, restart):
    """Only a decoder that really seeks, to points that are all right, gets past a spoilt first row."""
    data = make(301, 203, sampling, restart=restart)
    index, spoilt = jpeg.build_seek_index(data), bytearray(data)
    at = data.index(b"\xff\xda") + 40
    spoilt[at : at + 2] = b"\xff\x01"
    for region in [(0, 40, 301, 203), (100, 70, 200, 150)]:
        assert not jpeg.handles(bytes(spoilt), region)
        assert jpeg.handles(bytes(spoilt), region, seek_index=index)


def test_damaged_and_mismatched_indexes_are_refused():
    data = make(203, 131, "420")
    index = jpeg.build_seek_index(data)
    assert jpeg.accepts_seek_index(data, index)
    wrong = [index[:-1], index + b"\0", index[:5], jpeg.build_seek_index(make(203, 131, "420", seed=1))]
    wrong += [index[:at] + bytes([index[at] ^ 4]) + index[at + 1 :] for at in range(len(index))]
    wrong += [resealed(b"\2" + index[1:]), resealed(index[:8] + b"else" + index[12:])]
    expected = codecs.decode(data)
    for seek_index in wrong:
        assert not jpeg.accepts_seek_index(data, seek_index)
        (layer,), _ = codecs.decode_region(data, (90, 70, 120, 100), seek_index=seek_index)
        assert_holds(layer, (90, 70, 120, 100), expected)


def test_a_wrong_point_under_a_right_checksum_is_noticed():
    data = make(203, 131, "420")
    index, expected = jpeg.build_seek_index(data), codecs.decode(data)
    for at in range(12, len(index) - 4):
        forged = resealed(index[:at] + bytes([index[at] ^ 1]) + index[at + 1 :])
        assert jpeg.accepts_seek_index(data, forged)
        assert np.array_equal(codecs.decode_region(data, (0, 0, 203, 131), seek_index=forged)[0][0]["pixels"], expected)


def test_a_stored_index_stays_readable():
    folder = Path(__file__).parents[1] / "golden" / "jpeg"
    data, index = (folder / "noise.jpg").read_bytes(), (folder / "noise.index-v1").read_bytes()
    spoilt = bytearray(data)
    at = data.index(b"\xff\xda") + 40
    spoilt[at : at + 2] = b"\xff\x01"
    (layer,), _ = codecs.decode_region(bytes(spoilt), (0, 40, 96, 96), seek_index=index)
    assert_holds(layer, (0, 40, 96, 96), np.asarray(Image.open(io.BytesIO(data))))


def test_the_index_has_its_documented_layout():
    data = make(208, 144, "420")
    index, scan = jpeg.build_seek_index(data), data[data.index(b"\xff\xda") + 14 :]
    version, spacing, fingerprint = struct.unpack_from("<III", index)
    samples = b"".join(scan[i * len(scan) // 16 :][:8] for i in range(16))
    assert (version, fingerprint) == (1, crc32c(struct.pack("<III", 208, 144, len(scan)) + samples))
    assert index == resealed(index)
    luma, blue, red = (blocks[..., 0] for blocks in jpeg.libjpeg_coefficients(data))
    last_of_each_mcu = np.stack([luma[1::2, 1::2], blue, red], -1).reshape(-1, 3)
    points = np.array(list(struct.iter_unpack("<Ihhh", index[12:-4])))
    assert np.array_equal(points[:, 1:], last_of_each_mcu[spacing - 1 : -1 : spacing])


def test_no_index_where_it_would_not_help():
    data, progressive = make(203, 131, "420"), make(203, 131, "420", progressive=True)
    for other in [b"", b"not a JPEG", make(32, 32, "420", 75), progressive, data[:-100], data[:-100] + data[-2:]]:
        assert jpeg.build_seek_index(other) == b""


@pytest.mark.parametrize(("mode", "options"), [("RGB", {"keep_rgb": True}), ("CMYK", {})])
def test_other_kinds_are_left_to_libjpeg(mode, options):
    file = io.BytesIO()
    Image.open(io.BytesIO(make(203, 131, "444"))).convert(mode).save(file, "JPEG", **options)
    data = file.getvalue()
    assert not jpeg.handles(data, (0, 0, 203, 131))
    assert jpeg.build_seek_index(data) == b""
    assert np.array_equal(codecs.decode_region(data, (0, 0, 203, 131))[0][0]["pixels"], codecs.decode(data))


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda data: data[: len(data) // 2], id="cut off"),
        pytest.param(lambda data: data[:-40] + data[-2:], id="ends early"),
        pytest.param(lambda data: data.replace(b"\xff\xd3", b"\xff\xd4", 1), id="wrong restart marker"),
        pytest.param(lambda data: data.replace(b"\xff\xd3", b"", 1), id="missing restart marker"),
        pytest.param(lambda data: data.replace(b"\xff\xd3", b"\xff\xd3" + b"\xff\0" * 4, 1), id="invalid code"),
    ],
)
def test_damage_is_never_decoded(spoil):
    data = spoil(make(203, 131, "420", restart=7))
    assert not jpeg.handles(data, (0, 0, 203, 131))
    assert jpeg.build_seek_index(data) == b""


def test_a_cut_off_file_fails_even_where_it_is_whole():
    with pytest.raises(DataError, match="ends"):
        codecs.decode_region(make(203, 131, "420")[:-500], (0, 0, 8, 8))


def test_spare_bytes_before_markers_are_allowed():
    data = make(203, 131, "420", restart=7)
    padded = data.replace(b"\xff\xd3", b"\0\0\0\xff\xd3")[:-2] + bytes(30) + b"\xff\xd9"
    assert jpeg.build_seek_index(padded)
    assert_exact(padded, 10)


def test_fill_bytes_and_trailing_data_are_allowed():
    data = make(203, 131, "420", restart=7)
    padded = data.replace(b"\xff\xd3", b"\xff\xff\xff\xd3")[:-2] + b"\xff\xff\xd9 and then some"
    assert_coefficients_match(padded)
    assert jpeg.build_seek_index(padded)
