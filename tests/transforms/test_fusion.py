"""The fast paths against the slow ones: fused against step by step, SIMD against portable, JPEG against its pixels."""

import io

import cv2
import numpy as np
import pytest
from engine import difference, encode, noise, render, render_with_matrix, smooth
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from simd import on_both_paths

from tfpicpac import transforms as T

sides = st.integers(24, 120)
sizes = st.tuples(sides, sides)
fills = st.sampled_from([0, 114, (255, 0, 30)])
borders = st.sampled_from(["constant", "constant", "edge", "reflect", "symmetric"])
keys = st.integers(0, 2**32)

exact_steps = st.one_of(
    st.builds(T.CenterCrop, sizes, fill=fills, border=borders),
    st.builds(T.RandomCrop, sizes, fill=fills, border=borders),
    st.builds(T.Pad, st.integers(0, 9), fill=fills, border=borders),
    st.builds(T.PadToMultiple, st.integers(1, 32), fill=fills),
    st.builds(T.RandomFlip, st.just("horizontal_and_vertical")),
    st.builds(T.RandomRotate90),
)
resampling_steps = st.one_of(
    st.builds(T.Resize, sizes, letterbox=st.booleans(), fill=fills),
    st.builds(T.Resize, short_side=sides, interpolation=st.sampled_from(["bicubic", "area", "lanczos3"])),
    st.builds(T.RandomResizedCrop, sizes, scale=st.just((0.3, 1))),
    st.builds(
        T.RandomAffine,
        rotation=st.sampled_from([0, 15, 180]),
        scale=st.just(0.3),
        translation=st.just(0.1),
        shear=st.sampled_from([0, 10]),
        fill=fills,
        border=borders,
    ),
    st.builds(T.RandomPerspective, st.just(0.3), fill=fills),
)
colour_steps = st.sampled_from(
    [
        T.ColorJitter(0.3, 0.3, 0.3, 0.2),
        T.RandomGrayscale(0.5),
        T.GaussianBlur(),
        T.GaussianNoise(),
        T.RandomErasing(fill="noise"),
        T.RandAugment(3, (0, 30)),
        T.AutoAugment("cifar10"),
        T.AutoContrast(),
        T.BoxBlur(),
        T.CLAHE(grid=2),
        T.ChannelShuffle(),
        T.CoarseDropout(fill="noise"),
        T.Equalize(),
        T.Gamma(),
        T.HSVJitter(),
        T.Invert(),
        T.JPEGCompression(),
        T.MedianBlur((3, 9)),
        T.MotionBlur(centered=False),
        T.Posterize((2, 6)),
        T.RGBShift(),
        T.RandomPhotometricDistort(),
        T.Sharpness((0, 2)),
        T.Solarize((64, 192)),
        T.TimmRandAugment(),
        T.TrivialAugmentWide(),
    ]
)


@settings(max_examples=200)
@given(st.lists(exact_steps, min_size=2, max_size=6), keys)
def test_chains_that_move_whole_pixels_equal_their_steps(steps, key):
    image = noise(50, 70)
    assert np.array_equal(render(image, steps, key), render(image, steps, key, unfused=True))


def extremes(image):
    """Returns the lowest and highest value within two pixels of each."""
    window = np.ones((5, 5), np.uint8)
    return cv2.erode(image, window), cv2.dilate(image, window)


@settings(max_examples=300)
@given(st.lists(exact_steps | resampling_steps, min_size=2, max_size=5), keys)
def test_fused_chains_agree_with_their_steps(steps, key):
    image = smooth(130, 170, cell=64)
    fused, matrix = render_with_matrix(image, steps, key)
    stepwise, same_matrix = render_with_matrix(image, steps, key, unfused=True)
    assert np.array_equal(matrix, same_matrix)
    assert np.median(difference(fused, stepwise)) <= 1
    # Each further resampling softens the edge between the image and a fill. Plain images show where those edges are.
    # Away from them, every value must be nearly the same.
    plain = [extremes(render(np.full_like(image, level), steps, key, unfused=True)) for level in (60, 190)]
    away = np.all([(high - low).max(-1) <= 1 for low, high in plain], axis=0)
    assert difference(fused, stepwise)[away].max(initial=0) <= 20
    # On them, a value may leave the range of its neighbours by half a step from black to white, and few do by much.
    low, high = extremes(stepwise)
    excess = np.maximum(low - fused, fused - high)
    assert excess[2:-2, 2:-2].max(initial=0) <= 128  # further out, some of the neighbours are missing
    assert np.mean(excess > 8) < 0.04


@given(st.lists(exact_steps, max_size=2), st.builds(T.Resize, sizes), st.lists(exact_steps, max_size=2), keys)
def test_one_resize_among_crops_and_flips_equals_its_steps(before, resize, after, key):
    image = noise(130, 170)
    crops = [step for step in before if "Pad" not in repr(step)]
    steps = [*crops[:1], resize, *after]
    assert difference(render(image, steps, key), render(image, steps, key, unfused=True)).max() <= 1


@settings(max_examples=200)
@given(
    st.lists(exact_steps | resampling_steps | colour_steps, max_size=5),
    keys,
    st.sampled_from(["uint8", "uint16", "float16", "bfloat16", "float32"]),
    st.sampled_from(["array", "jpeg", "large"]),
)
def test_simd_and_portable_paths_give_the_same_bits(steps, key, dtype, kind):
    image = {"array": noise(61, 83), "jpeg": encode(noise(121, 143), "JPEG"), "large": noise(40, 700)}[kind]
    fast, portable = on_both_paths(lambda: render(image, steps, key, dtype=dtype))
    assert fast.tobytes() == portable.tobytes()


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_cropped_jpeg_equals_pillows_decode(subsampling):
    data = encode(noise(64, 64), "JPEG", subsampling=subsampling)
    pixels = np.asarray(Image.open(io.BytesIO(data)))
    for key in range(10):
        steps = [T.RandomCrop((19, 26)), T.RandomFlip()]
        assert np.array_equal(render(data, steps, key), render(pixels, steps, key))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize("size", [300, 100, 40, 20, 9])
def test_a_resized_jpeg_is_close_to_resizing_its_pixels(size, subsampling, progressive):
    photo = smooth(333, 421, cell=24) // 2 + noise(333, 421, 1) // 8 + 48
    data = encode(photo, "JPEG", subsampling=subsampling, quality=90, progressive=progressive)
    pixels = np.asarray(Image.open(io.BytesIO(data)))
    for key in range(3):
        steps = [T.RandomResizedCrop(size, scale=(0.5, 1))]
        errors = difference(render(data, steps, key), render(pixels, steps, key))
        assert errors.mean() < 1 and errors.max() < 8


@pytest.mark.parametrize("size", [9, 64, 224])
def test_a_resized_jpeg_thumbnail_equals_resizing_its_pixels(size):
    data = encode(noise(128, 128), "JPEG", subsampling=2)
    steps = [T.RandomResizedCrop(size)]
    assert np.array_equal(render(data, steps), render(np.asarray(Image.open(io.BytesIO(data))), steps))


def test_resized_photos_are_close_to_resizing_their_pixels(real_data):
    for key, path in enumerate(sorted((real_data / "photos").iterdir())):
        data = path.read_bytes()
        steps = [T.RandomResizedCrop(224)]
        expected = render(render(data, dtype="uint8"), steps, key)
        assert difference(render(data, steps, key), expected).mean() < 1, path.name
