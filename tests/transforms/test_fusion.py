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
    ]
)


@settings(max_examples=200)
@given(st.lists(exact_steps, min_size=2, max_size=6), keys)
def test_chains_that_move_whole_pixels_equal_their_steps(steps, key):
    image = noise(50, 70)
    assert np.array_equal(render(image, steps, key), render(image, steps, key, unfused=True))


@settings(max_examples=300)
@given(st.lists(exact_steps | resampling_steps, min_size=2, max_size=5), keys)
def test_fused_chains_agree_with_their_steps(steps, key):
    image = smooth(130, 170, cell=64)
    fused, matrix = render_with_matrix(image, steps, key)
    stepwise, same_matrix = render_with_matrix(image, steps, key, unfused=True)
    assert np.array_equal(matrix, same_matrix)
    # Each further resampling softens the edge between the image and a fill. So a fused value must lie within what
    # the steps give within two pixels of it, and away from edges it must be nearly the same.
    window = np.ones((5, 5), np.uint8)
    low, high = cv2.erode(stepwise, window), cv2.dilate(stepwise, window)
    assert np.mean((fused < low - 8) | (fused > high + 8)) < 0.04
    assert np.median(difference(fused, stepwise)) <= 1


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
