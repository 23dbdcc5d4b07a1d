"""Blurs, sharpening and JPEG compression against OpenCV, SciPy and Pillow."""

import io

import cv2
import numpy as np
import pytest
from engine import difference, encode, noise, render, smooth
from PIL import Image, ImageEnhance
from scipy import ndimage

from tfpicpac import transforms as T

pytestmark = pytest.mark.usefixtures("each_simd_path")
SHAPES = [(30, 41), (9, 64), (4, 1), (1, 2)]


@pytest.mark.parametrize("size", [1, 3, 5, 7, 13, 15, 17, 63, 255])
def test_box_blur_matches_opencv(size):
    for image in [*(noise(*shape) for shape in SHAPES), np.full((3, 70, 3), 255, np.uint8)]:
        expected = cv2.blur(image.astype(np.float64), (size, size))
        assert difference(render(image, T.BoxBlur(size)), expected).max() <= 0.501
        assert difference(render(image.astype(np.float32), T.BoxBlur(size)), expected).max() < 1e-3


def test_a_missing_value_spoils_only_the_boxes_that_hold_it():
    image = np.ones((20, 20), np.float32)
    image[5, 6] = np.nan
    assert np.isnan(render(image, T.BoxBlur(5), channels=1)).sum() == 25
    assert (render(image, T.MedianBlur(3), channels=1) == 1).all()


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 31])
def test_median_blur_equals_opencv(size):
    for image in [*(noise(*shape) for shape in SHAPES), noise(40, 70) // 128 * 255]:
        assert np.array_equal(render(image, T.MedianBlur(size)), cv2.medianBlur(image, size))
    floats = np.random.default_rng(0).normal(size=(16, 35, 1)).astype(np.float32)
    expected = ndimage.median_filter(floats[..., 0], size, mode="nearest")
    assert np.array_equal(render(floats, T.MedianBlur(size), channels=1)[..., 0], expected)


@pytest.mark.parametrize(
    ("size", "angle", "kernel"),
    [
        (5, 0, np.ones((1, 5))),
        (255, 90, np.ones((255, 1))),
        (3, 45, np.eye(3)[::-1]),
        (7, -45, np.eye(5)),
        (1, 10, np.eye(1)),
    ],
)
def test_motion_blur_matches_opencv(size, angle, kernel):
    for image in (noise(*shape) for shape in SHAPES):
        expected = cv2.filter2D(image.astype(np.float64), -1, kernel / kernel.sum())
        assert difference(render(image, T.MotionBlur(size, angle)), expected).max() <= 0.501
        assert difference(render(image.astype(np.float32), T.MotionBlur(size, angle)), expected).max() < 1e-3


def test_motion_blur_leaves_objects_where_their_labels_are():
    dot = np.pad(np.ones((1, 1), np.float32), 16)
    for key in range(30):
        blurred = render(dot, T.MotionBlur((3, 15)), key, channels=1)[..., 0]
        assert ndimage.center_of_mass(blurred) == pytest.approx((16, 16))


@pytest.mark.parametrize("factor", [0, 0.4, 1, 2])
def test_sharpness_matches_pillow(factor):
    image = noise(30, 41)
    expected = ImageEnhance.Sharpness(Image.fromarray(image)).enhance(factor)
    assert difference(render(image, T.Sharpness(factor)), expected).max() <= 1


@pytest.mark.parametrize("quality", [1, 40, 100])
def test_jpeg_compression_equals_pillow(quality):
    for image in smooth(45, 61, cell=5), noise(130, 150), noise(1, 1), noise(17, 3), noise(20, 33)[..., 0]:
        expected = np.atleast_3d(Image.open(io.BytesIO(encode(image, "JPEG", quality=quality))))
        assert np.array_equal(render(image, T.JPEGCompression(quality), channels=None), expected)


def test_jpeg_compression_names_the_limit_of_the_format():
    with pytest.raises(ValueError, match=r"at most 65500 pixels.*70000x1"):
        render(noise(1, 70000), T.JPEGCompression())
