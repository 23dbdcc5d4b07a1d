"""Combinators, and transforms as arguments."""

import json
from collections import Counter

import numpy as np
import pytest
from engine import difference, noise, render, render_with_matrix

from tfpicpac import DataError
from tfpicpac import transforms as T
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac.transforms._base import from_json, to_json

IMAGE = noise(20, 30)


def test_random_apply_and_one_of_follow_their_odds():
    def heights(step):
        return Counter(len(render(IMAGE, step, key)) for key in range(400))

    applied = heights(T.RandomApply([T.Pad(1), T.Pad(1)], p=0.25))
    assert set(applied) == {20, 24} and 70 < applied[24] < 130
    chosen = heights(T.OneOf([T.Pad(1), [T.Pad(1), T.Pad(1)], T.Pad(3), []], weights=[1, 2, 0, 1]))
    assert set(chosen) == {20, 22, 24} and 165 < chosen[24] < 235


def test_views_share_what_comes_before_and_draw_the_rest():
    steps = [T.RandomCrop(16), T.Views([[], [], T.RandomCrop(8), T.RandomCrop(8)]), T.Normalize(0, 2)]
    (first, second, *crops), matrices = render_with_matrix(IMAGE, steps, key=3)
    assert np.array_equal(first, second) and not np.array_equal(*crops)
    for view, matrix in zip([first, second, *crops], matrices, strict=True):
        x, y = -matrix[:2, 2].astype(int)
        assert np.array_equal(view * 2, IMAGE[y : y + len(view), x : x + len(view)])


@pytest.mark.parametrize(
    ("steps", "any_input", "from_20x30"),
    [
        ([], None, (20, 30)),
        ([T.Resize(short_side=10)], None, (10, 15)),
        ([T.Resize((8, 9)), T.Pad(1), T.PadToMultiple(4)], (12, 12), (12, 12)),
        ([T.CenterCrop((8, 9)), T.RandomRotate90()], None, None),
        ([T.CenterCrop((8, 9)), T.RandomRotate90([1, 3])], (9, 8), (9, 8)),
        ([T.OneOf([T.Resize(8), T.RandomCrop(8)])], (8, 8), (8, 8)),
        ([T.RandomApply(T.Resize(8))], None, None),
    ],
)
def test_sizes_are_known_ahead_where_they_are_fixed(steps, any_input, from_20x30):
    assert Pipeline(steps).fixed_sizes() == [any_input]
    assert Pipeline(steps).fixed_sizes((20, 30)) == [from_20x30]


def test_numpy_arguments_and_nested_steps_survive_json():
    steps = [T.Normalize(np.float32([1, 2, 3]), 2)]
    steps += [T.Views([T.OneOf([T.RandomApply(T.Resize(short_side=np.int64(9))), []])])]
    assert from_json(json.loads(json.dumps(to_json(steps)))) == steps


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: T.Resize(), "either a size"),
        (lambda: T.Resize((3, 4, 5)), r"\(height, width\), but is \(3, 4, 5\)"),
        (lambda: T.Resize(22.4), "integer.*22.4"),
        (lambda: T.Resize(8, interpolation="cubic"), "'bilinear', 'nearest', 'bicubic'.*'cubic'"),
        (lambda: T.CenterCrop(0), "from 1 to"),
        (lambda: T.Pad((1, 2, 3)), "top, bottom, left, right"),
        (lambda: T.RandomFlip(p=2), "p must be.*from 0 to 1, but is 2"),
        (lambda: T.RandomAffine(rotation=(9, 3)), "in that order"),
        (lambda: T.RandomAffine(rotation=float("nan")), "finite"),
        (lambda: T.RandomAffine(scale=1.2), r"such as \(0.8, 1.2\)"),
        (lambda: T.Normalize(0, [1, 0, 1]), "std must be above 0"),
        (lambda: T.OneOf([T.RandomFlip()], [1, 2]), "each of the 1 choices"),
        (lambda: Pipeline([T.RandomFlip]), r"call it, as in T.RandomFlip\(...\)"),
        (lambda: Pipeline([np.flip]), "dataset.map"),
        (lambda: Pipeline([T.Normalize(0, 1), T.RandomApply(T.ColorJitter(1))]), "ColorJitter.*cannot follow"),
        (lambda: Pipeline(T.Normalize(0, 1), dtype=np.uint8), "use a float dtype"),
        (lambda: Pipeline(T.Normalize(120, 60), value_range=(0, 1)), "both set the scale"),
        (lambda: Pipeline(T.Normalize([1, 2, 3], 1), channels=1), "Normalize's mean"),
        (lambda: Pipeline(dtype="uint8", value_range=(-1, 1)), r"within \(0, 255\)"),
        (lambda: Pipeline(dtype="int32"), "'uint8', 'uint16', 'float16', 'bfloat16', 'float32', but is 'int32'"),
        (lambda: Pipeline(T.RandomApply(T.Views([[]]))), "not inside another"),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_transforms_nest_as_deep_as_the_engine_reads_them_and_no_deeper():
    step = T.Pad(1, fill=(1, 2, 3))
    for _ in range(19):
        step = T.OneOf([step])
    assert render(noise(4, 4), step).shape == (6, 6, 3)
    with pytest.raises(ValueError, match="nested over 19 deep"):
        T.OneOf([step])


def test_a_transform_cannot_grow_an_image_past_the_limit():
    with pytest.raises(DataError, match="1000x1000000, past the limit"):
        render(noise(1000, 1), T.Resize(short_side=1000))


@pytest.mark.parametrize("fill", [0, (-1, 0.5, 2)])
def test_padding_after_normalize_is_the_fill_itself(fill):
    image = noise(21, 35)
    steps = [T.Normalize(120, 60), T.Crop((20, 30), left=5), T.Pad((1, 2, 9, 4), fill=fill)]
    expected = np.full((23, 43, 3), fill, np.float32)
    expected[1:21, 9:39] = (image[:20, 5:].astype(np.float32) - 120) / 60
    assert difference(render(image, steps), expected).max() < 1e-5
