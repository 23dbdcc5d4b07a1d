"""Our decoding of progressive JPEGs, against libjpeg-turbo's."""

import io
import itertools
import re

import numpy as np
import pytest
from jpeg_files import SUBSAMPLING, make
from PIL import Image

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs, jpeg


def pixels(data, region, *arguments, **options):
    return [layer["pixels"] for layer in codecs.decode_region(data, region, *arguments, **options)[0]]


def assert_equals_libjpeg(data, random):
    """libjpeg also reads the coefficients from which the baseline file is made."""
    whole, baseline = np.atleast_3d(Image.open(io.BytesIO(data))), jpeg.to_baseline(data)
    height, width, _ = whole.shape
    np.testing.assert_array_equal(pixels(data, (0, 0, width, height))[0], whole)
    for shrink, grey in [(1, False), (1, True), (2, False), (4, False), (8, False)]:
        (x0, x1), (y0, y1) = (sorted(random.choice(side + 1, 2, replace=False)) for side in (width, height))
        region = x0, y0, x1, y1
        assert jpeg.handles(data, region)
        ours, theirs = (pixels(file, region, shrink, exact=False, grey=grey) for file in (data, baseline))
        assert all(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))


@pytest.mark.usefixtures("each_simd_path")
@pytest.mark.parametrize("sampling", SUBSAMPLING)
def test_samples_are_those_of_the_same_coefficients_in_a_baseline_file(sampling):
    random, sizes = np.random.default_rng(0), [(1, 1), (17, 33), (9, 300), (203, 131)]
    for size, quality, restart in itertools.product(sizes, [5, 75, 100], [0, 1, 7]):
        assert_equals_libjpeg(make(*size, sampling, quality, restart=restart, progressive=True), random)


def test_real_files_equal_libjpeg(real_data):
    paths = sorted(path for path in real_data.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    files = [path.read_bytes() for path in paths if Image.open(path).info.get("progressive")]
    handled = [data for data in files if jpeg.handles(data, (0, 0, 1, 1))]
    assert len(handled) > len(files) / 2
    for data in handled:
        assert_equals_libjpeg(data, np.random.default_rng(0))


def test_scans_that_are_missing_or_repeated_are_left_to_libjpeg():
    data = make(70, 50, "420", progressive=True)
    last = data.rindex(b"\xff\xc4")
    for odd in (data[:last] + data[-2:], data[:-2] + data[last:]):
        assert not jpeg.handles(odd, (0, 0, 70, 50))


@pytest.mark.parametrize("restart", [0, 3])
def test_a_damaged_file_is_refused_or_read_as_libjpeg_reads_it(restart):
    data = make(40, 24, "420", 60, restart=restart, contrast=0.2, progressive=True)
    starts = [found.start() for found in re.finditer(b"\xff\xda", data)]
    refused = 0
    for at in range(starts[0], len(data) - 2):
        shortened = data[:at] + data[at + 1 :]
        try:
            expected = codecs.decode(shortened)
        except DataError:
            refused += 1
            assert not jpeg.handles(shortened, (0, 0, 40, 24)), at
        else:
            assert np.array_equal(pixels(shortened, (0, 0, 40, 24))[0], expected), at
    assert refused > len(starts)
