"""Each colour transform against Pillow, OpenCV or its formula, and the types that values come out in."""

import cv2
import ml_dtypes
import numpy as np
import pytest
from engine import difference, encode, noise, render, render_with_matrix, smooth
from PIL import Image, ImageEnhance, ImageOps

from tfpicpac import transforms as T

pytestmark = pytest.mark.usefixtures("each_simd_path")
IMAGE = smooth(45, 61, cell=5) // 4 * 3 + 20
PICTURE = Image.fromarray(IMAGE)
ENHANCERS = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
    "sharpness": ImageEnhance.Sharpness,
}


@pytest.mark.parametrize("factor", [0, 0.6, 1.7])
@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation"])
def test_jitter_matches_pillow(name, factor):
    result = render(IMAGE, T.ColorJitter(**{name: (factor, factor)}))
    assert difference(result, ENHANCERS[name](PICTURE).enhance(factor)).max() <= 1.5


@pytest.mark.parametrize("turns", [-0.5, -0.2, 0.07, 0.45])
def test_hue_matches_opencv(turns):
    image = np.concatenate([noise(20, 20), np.full((1, 20, 3), 9, np.uint8)])
    hsv = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + 360 * turns) % 360
    assert (
        difference(render(image, T.ColorJitter(hue=(turns, turns))), cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)).max() < 0.01
    )


def test_jitter_draws_its_amount_and_its_order():
    grey = np.full((2, 2, 3), 100, np.uint8)
    levels = [render(grey, T.ColorJitter(0.2), key)[0, 0, 0] for key in range(100)]
    assert 80 <= min(levels) < 83 and 117 < max(levels) <= 120
    both = T.ColorJitter(brightness=(2, 2), contrast=(0.5, 0.5))  # clipping makes the order show
    assert len({render(IMAGE, both, key).tobytes() for key in range(20)}) == 2


def test_grayscale_matches_pillow():
    assert difference(render(IMAGE, T.RandomGrayscale(1)), PICTURE.convert("L").convert("RGB")).max() <= 0.51
    assert np.array_equal(render(IMAGE, T.RandomGrayscale(0)), IMAGE)


@pytest.mark.parametrize(("sigma", "shape"), [(0.5, (30, 41)), (2, (30, 41)), (3, (4, 1))])
def test_blur_matches_opencv(sigma, shape):
    image, side = noise(*shape), 2 * int(np.ceil(3 * sigma)) + 1
    expected = cv2.GaussianBlur(image.astype(np.float32), (side, side), sigma)
    assert difference(render(image, T.GaussianBlur(sigma)), expected).max() <= 0.6  # summed in 16 bits
    assert difference(render(image.astype(np.float32), T.GaussianBlur(sigma)), expected).max() < 1e-3


def test_noise_is_normal_and_independent():
    flat = np.full((200, 200, 3), 128, np.uint8)
    added, other = ((render(flat, T.GaussianNoise(10), key) - 128) / 10 for key in (0, 1))
    assert np.allclose(np.quantile(added, [0.0228, 0.1587, 0.5, 0.8413, 0.9772]), [-2, -1, 0, 1, 2], atol=0.03)
    for neighbour in (other, *(np.roll(added, 1, axis) for axis in range(3))):
        assert abs(np.mean(added * neighbour)) < 0.015
    assert render(flat * 0, T.GaussianNoise(10)).min() == 0


def test_erasing_paints_one_rectangle():
    for key in range(20):
        result = render(IMAGE, T.RandomErasing(1, scale=(0.1, 0.2), ratio=(2, 2), fill=(1, 2, 3)), key)
        rows, columns = np.nonzero((result != IMAGE).any(2))
        patch = result[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        assert (patch == (1, 2, 3)).all()
        assert 0.09 < patch.size / IMAGE.size < 0.21 and 1.8 < patch.shape[1] / patch.shape[0] < 2.2


def test_erasing_with_noise_suits_the_scale():
    erase, black = T.RandomErasing(1, scale=(1, 1), ratio=(1, 1), fill="noise"), np.zeros((99, 99), np.uint8)
    assert np.allclose(np.quantile(render(black, erase), [0, 0.25, 0.5, 1]), [0, 64, 127.5, 255], atol=3)
    normal = render(black, [T.Normalize(100, 50), erase])
    assert abs(normal.mean()) < 0.03 and abs(normal.std() - 1) < 0.03


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("identity", PICTURE),
        ("posterize", ImageOps.posterize(PICTURE, 6)),
        ("solarize", ImageOps.solarize(PICTURE, 127.5)),
        ("auto_contrast", ImageOps.autocontrast(PICTURE)),
        ("equalize", ImageOps.equalize(PICTURE)),
    ],
)
def test_rand_augment_matches_pillow(operation, expected):
    result = render(IMAGE, T.RandAugment(1, 15, operations=[operation]))
    assert difference(result, expected).max() <= (1.001 if operation == "auto_contrast" else 0)


@pytest.mark.parametrize("operation", ENHANCERS)
def test_rand_augment_enhances_both_ways(operation):
    expected = [ENHANCERS[operation](PICTURE).enhance(factor) for factor in (0.55, 1.45)]
    results = [render(IMAGE, T.RandAugment(1, 15, operations=[operation]), key) for key in range(10)]
    matches = {tuple(difference(result, each).max() <= 1.5 for each in expected) for result in results}
    assert matches == {(True, False), (False, True)}


@pytest.mark.parametrize(
    ("operation", "entry", "size"),
    [
        ("shear_x", (0, 1), 0.15),
        ("shear_y", (1, 0), 0.15),
        ("translate_x", (0, 2), 13),
        ("translate_y", (1, 2), 10),
        ("rotate", (0, 1), np.sin(np.radians(15))),
    ],
)
def test_rand_augment_moves_by_its_magnitude(operation, entry, size):
    step = T.RandAugment(1, 15, operations=[operation])
    amounts = sorted({render_with_matrix(IMAGE, step, key)[1][entry] for key in range(10)})
    assert amounts == pytest.approx([-size, size])


def test_normalize_and_layouts():
    mean, std = [120, 110, 100], [50, 60, 70]
    expected = (IMAGE - np.float32(mean)) / std
    assert difference(render(IMAGE, T.Normalize(mean, std)), expected).max() < 1e-6
    first = render(IMAGE, T.Normalize(mean, std), data_format="channels_first")
    assert difference(first, expected.transpose(2, 0, 1)).max() < 1e-6
    padded = render(IMAGE, [T.Normalize(mean, std), T.Pad(1), T.RandomFlip(p=1)])
    assert difference(padded, np.pad(expected, [(1, 1), (1, 1), (0, 0)])[:, ::-1]).max() < 1e-6


def test_half_precision_rounds_as_numpy_does():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(30, 37, 1)) * 10.0 ** rng.integers(-9, 4, (30, 37, 1))).astype(np.float32)
    values[0, :5, 0] = [np.nan, 1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 2**-25]
    assert np.array_equal(render(values, channels=1, dtype="float16"), values.astype(np.float16), equal_nan=True)
    brain = render(values, channels=1, dtype="bfloat16").view(ml_dtypes.bfloat16).astype(np.float32)
    assert np.array_equal(brain, values.astype(ml_dtypes.bfloat16).astype(np.float32), equal_nan=True)
    assert (render(np.full((1, 11), 65535, np.uint16), dtype="float16") == 65504).all()


@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_survive_and_narrow_only_on_request(channels):
    values = np.uint16([[0, 255], [256, 65535]])[..., None].repeat(channels, 2)
    data = cv2.imencode(".png", values)[1].tobytes()
    for dtype in ("uint16", "float32"):
        assert np.array_equal(render(data, channels=None, dtype=dtype), values)
    with pytest.raises(ValueError, match=r"uint16 values.*value_range=\(0, 255\)"):
        render(data, dtype="uint8")
    assert np.array_equal(render(data, dtype="uint8", value_range=(0, 255))[..., 0], [[0, 1], [1, 255]])
    assert np.allclose(render(data, channels=None, value_range=(-1, 1)), values / 32767.5 - 1, atol=1e-6)
    assert render(data, T.ColorJitter((2, 2)), dtype="uint16")[1, :, 0].tolist() == [512, 65535]


def test_floats_and_bands_keep_their_values():
    bands = np.random.default_rng(0).normal(0, 1000, (9, 11, 7)).astype(np.float32)
    bands[4, 4, 2] = np.nan
    assert np.array_equal(render(bands, T.RandomRotate90([1]), channels=None), np.rot90(bands), equal_nan=True)
    with pytest.raises(ValueError, match=r"7 channels.*channels=None"):
        render(bands)
    with pytest.raises(ValueError, match="need RGB"):
        render(bands, T.ColorJitter(saturation=0.5), channels=None)


@pytest.mark.parametrize("stored", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("wanted", ["L", "LA", "RGB", "RGBA"])
def test_channels_convert_as_in_pillow(stored, wanted):
    picture = Image.fromarray(noise(9, 13, 4)).convert(stored)
    result = render(encode(np.asarray(picture)), channels=len(wanted), dtype="uint8")
    flattened = "A" in stored and "A" not in wanted
    if flattened:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    rounded = flattened or len(wanted) < 3 <= len(stored)
    assert difference(result, np.atleast_3d(picture.convert(wanted))).max() <= rounded


def test_colour_steps_leave_opacity_alone():
    image = noise(20, 20, 4)
    steps = [T.ColorJitter(0.5, 0.5, 0.5, 0.5), T.GaussianBlur(1), T.GaussianNoise()]
    assert np.array_equal(render(encode(image), steps, channels=4)[..., 3], image[..., 3])
