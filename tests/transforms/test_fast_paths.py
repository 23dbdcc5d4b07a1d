"""The shortcuts of ops/pixels and ops/resample, at the sizes where they begin and end."""

import numpy as np
import pytest
from engine import difference, encode, noise, render, smooth

from tfpicpac import transforms as T

pytestmark = pytest.mark.usefixtures("each_simd_path")
MEAN, STD = np.float32([120, 110, 100]), np.float32([64, 32, 16])


@pytest.mark.parametrize("width", [160, 163])  # rows that bypass the caches, and rows that cannot
@pytest.mark.parametrize("between", [[], [T.ColorJitter(brightness=(0.5, 0.5))]])
def test_interleaved_output_equals_planar(width, between):
    jpeg, steps = encode(smooth(200, 220), "JPEG"), [T.Resize((150, width)), *between, T.Normalize(MEAN, STD)]
    planar = render(jpeg, steps, data_format="channels_first")
    assert np.array_equal(render(jpeg, steps), planar.transpose(1, 2, 0))


def test_work_after_normalize_sees_its_values():
    steps = [T.Normalize(MEAN, STD), T.Pad(1, fill=5)]
    expected = np.pad((noise(9, 9) - MEAN) / STD, [(1, 1), (1, 1), (0, 0)], constant_values=5)
    assert np.array_equal(render(noise(9, 9), steps), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_flips_and_turns_move_bytes_at_every_width(channels):
    for width in (1, 7, 8, 15, 16, 17, 33, 47):
        image = noise(11, width, channels)
        options = {"channels": None, "dtype": "uint8"}
        assert np.array_equal(render(image, T.RandomFlip("horizontal_and_vertical", p=1), **options), image[::-1, ::-1])
        assert np.array_equal(render(image, T.RandomRotate90((1,)), **options), np.rot90(image))


@pytest.mark.parametrize("fill", [0, (1, 2, 255), 0.5, -1])  # bytes, and values that a byte cannot hold
def test_padding_has_exactly_its_fill(fill):
    expected = np.zeros((12, 14, 3), np.float32) + fill
    expected[1:10, 3:10] = noise(9, 7)
    assert np.array_equal(render(noise(9, 7), T.Pad((1, 2, 3, 4), fill=fill)), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_warped_bytes_are_close_to_warped_floats(channels):
    image, warp = noise(37, 45, channels), T.RandomAffine(rotation=(20, 20), border="edge")
    as_floats = render(image.astype(np.float32), warp, channels=None)
    assert difference(render(image, warp, channels=None), as_floats).max() < 2.5


def test_bytes_saturate_and_round_to_even():
    values = np.tile(np.float32([np.nan, -np.inf, -1, 0.5, 1.5, 254.5, 300, 1e20, np.inf]) / 255, 5)[None]
    result = render(values, dtype="uint8", channels=1, value_range=(0, 255))
    assert result.ravel().tolist() == [0, 0, 0, 0, 2, 254, 255, 255, 255] * 5


@pytest.mark.parametrize("period", [2, 3, 8, 16])
def test_contrast_finds_the_mean_of_a_tall_striped_image(period):
    image = smooth(515, 21) // 2
    image[np.arange(515) % period == 0] += 100
    grey = render(image, T.ColorJitter(contrast=(0, 0)))
    assert difference(grey, np.full(grey.shape, image.mean((0, 1)) @ [0.299, 0.587, 0.114])).max() < 4
