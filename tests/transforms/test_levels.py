"""The steps that are curves, and those that change hue or channels, against Pillow, OpenCV or their formulas."""

import cv2
import numpy as np
import pytest
from engine import difference, encode, noise, render, render_many, smooth
from PIL import Image, ImageOps

from tfpicpac import transforms as T

pytestmark = pytest.mark.usefixtures("each_simd_path")
IMAGE = smooth(45, 61, cell=5) // 4 * 3 + 20
EVERY_LEVEL = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, 2)
# It changes nothing, but a step after it finds work in the queue, and so cannot change the bytes in place.
QUEUED = T.RGBShift(0, 0, 0)


@pytest.mark.parametrize("before", [[], [QUEUED]])
@pytest.mark.parametrize(
    ("step", "reference", "bound"),
    [
        (T.Invert(), ImageOps.invert, 0),
        *(
            (T.Solarize(at), lambda picture, at=at: ImageOps.solarize(picture, at), 0)
            for at in (0, 99.5, 128, 255, 256)
        ),
        *((T.Posterize(bits), lambda picture, bits=bits: ImageOps.posterize(picture, bits), 0) for bits in (1, 5, 8)),
        (T.AutoContrast(), ImageOps.autocontrast, 1),
        (T.Equalize(), ImageOps.equalize, 0),
        *((T.Gamma(g), lambda picture, g=g: 255 * (np.asarray(picture) / 255) ** g, 0.501) for g in (0.3, 1, 2.2)),
    ],
)
def test_curves_match_pillow(before, step, reference, bound):
    for image in IMAGE, EVERY_LEVEL, noise(127, 133) // 2, np.full((3, 2, 3), 7, np.uint8):
        assert (
            difference(render(image, [*before, step], dtype="uint8"), reference(Image.fromarray(image))).max() <= bound
        )


def test_gamma_keeps_the_precision_of_deeper_images():
    deep = np.arange(0, 65536, 16, np.uint16).reshape(64, 64, 1)
    assert difference(render(deep, T.Gamma(0.5), channels=1), 65535 * np.sqrt(deep / 65535)).max() < 0.02
    floats = np.float32([[[-0.25], [4], [np.nan]]])
    assert np.array_equal(render(floats, T.Gamma(0.5), channels=1).ravel(), [-0.5, 2, np.nan], equal_nan=True)


@pytest.mark.parametrize("clip_limit", [0.5, 2, 40])
@pytest.mark.parametrize(
    ("shape", "grid"),
    [((128, 160), (8, 8)), ((128, 157), (8, 8)), ((45, 61), (2, 5)), ((5, 3), (8, 8)), ((9, 9), (1, 1))],
)
def test_clahe_matches_opencv_on_grey(shape, grid, clip_limit):
    grey = smooth(*shape)[..., 0] // 2 + noise(*shape)[..., 0] // 16
    expected = cv2.createCLAHE(clip_limit, grid[::-1]).apply(grey)
    assert difference(render(grey, T.CLAHE(clip_limit, grid), channels=1)[..., 0], expected).max() <= 0.501


def test_clahe_changes_the_lightness_of_colours():
    image, clahe = smooth(128, 160) // 2 + noise(128, 160, 1) // 16 + 40, cv2.createCLAHE(3, (4, 4))
    result = render(image, T.CLAHE(3, 4))

    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
    lab[..., 0] = clahe.apply(lab[..., 0])
    assert difference(result, cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)).mean() < 1.2

    # OpenCV's conversion of floats to CIELAB is coarser than its way back, so the first is taken from the formula.
    linear = np.where(image <= 10, image / 255 / 12.92, ((image / 255 + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(cv2.cvtColor(np.float32(linear), cv2.COLOR_RGB2XYZ) / (0.950456, 1, 1.088754)).transpose(2, 0, 1)
    lightness = clahe.apply(np.uint8(np.round((116 * y - 16) * 2.55))) / 2.55
    expected = 255 * cv2.cvtColor(np.float32(np.dstack([lightness, 500 * (x - y), 200 * (y - z)])), cv2.COLOR_LAB2RGB)
    assert np.quantile(difference(result, expected), 0.99) < 1


@pytest.mark.parametrize(
    ("turns", "saturation", "value"), [(0.015, 1.7, 1.4), (-0.3, 0.3, 0.6), (0.5, 0, 1), (0, 1, 1)]
)
def test_hsv_jitter_matches_opencv(turns, saturation, value):
    image = np.concatenate([noise(16, 16), EVERY_LEVEL])
    hsv = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv = np.minimum(np.add(hsv, (360 * turns + 360, 0, 0)) % 360 * (1, saturation, value), (360, 1, 255))
    step = T.HSVJitter((turns, turns), (saturation, saturation), (value, value))
    assert difference(render(image, step), cv2.cvtColor(np.float32(hsv), cv2.COLOR_HSV2RGB)).max() < 0.01


def test_hsv_jitter_draws_the_gains_of_ultralytics():
    pixel = np.uint8([[[80, 120, 60]]])
    images, _ = render_many(pixel, T.HSVJitter(), 2000)
    before, after = (cv2.cvtColor(np.float32(rgb), cv2.COLOR_RGB2HSV)[:, 0] for rgb in (pixel, images[:, 0]))
    gains = np.column_stack([(after - before)[:, 0] / 360, (after / before)[:, 1:] - 1]) / (0.015, 0.7, 0.4)
    assert np.allclose(np.quantile(gains, [0, 0.25, 0.5, 0.75, 1], axis=0).T, [-1, -0.5, 0, 0.5, 1], atol=0.07)
    assert np.allclose(np.corrcoef(gains.T), np.eye(3), atol=0.07)


def test_rgb_shift_adds_to_each_channel():
    step = T.RGBShift((70, 70), (-50, -50), (5, 5))
    assert np.array_equal(render(IMAGE, step), np.clip(IMAGE + np.array([70, -50, 5]), 0, 255))
    assert render(np.full((1, 1), 100, np.uint8), step, channels=1) == pytest.approx(92.15)


@pytest.mark.parametrize("before", [[], [T.Normalize(0, 1)]])
def test_channel_shuffle_takes_an_order_and_leaves_opacity_last(before):
    image, bands = noise(5, 11, 4), noise(5, 11, 6)
    turn = [*before, T.ChannelShuffle((2, 0, 1))]
    assert np.array_equal(render(encode(image), turn, channels=4), image[..., [2, 0, 1, 3]])
    shuffled = render(bands, [*before, T.ChannelShuffle()], channels=6)
    assert sorted(shuffled.transpose(2, 0, 1).tolist()) == sorted(bands.transpose(2, 0, 1).tolist())
    assert not np.array_equal(shuffled, bands)
