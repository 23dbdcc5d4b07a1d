"""Sizes by a side or a factor, random sizes, and SSD's crops."""

import numpy as np
import pytest
from draws import assert_draws_match
from engine import noise, render
from scenes import write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac.transforms._parsing import parse_transforms

BOXES = [(10, 10, 90, 100), (100, 60, 150, 110), (120, 5, 140, 25)]  # as in tests/golden/draws/sizes.py


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    objects = [tp.Object(label, xyxy=box) for label, box in enumerate(BOXES)]
    record = {"image": np.zeros((120, 160), np.uint8), "objects": objects}
    return write(tmp_path_factory.mktemp("sizes") / "a.db", [record])


def draws(database, steps, count=1000):
    """Returns the size, the place of the window in the stored image, and the labels that are kept, for each draw."""
    outputs = ("padding_masks", "matrices", "bounding_boxes")
    options = {"box_format": "xyxy", "ragged": True, "batch_size": None, "num_parallel_calls": 1}
    batches = tp.batches(database, steps, outputs=outputs, repeat=True, seed=0, **options)
    found = []
    for step in range(count):
        mask, matrix, objects = batches._runner.load(0, step)
        place = {"left": -matrix[0, 2], "top": -matrix[1, 2], "kept": str(objects["labels"].tolist())}
        found.append({"height": mask.shape[0], "width": mask.shape[1], **place})
    return found


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"height": 10}, (10, 15)),
        ({"width": 60}, (40, 60)),
        ({"scale": 0.5}, (10, 15)),
        ({"scale": 3, "long_side": 45}, (30, 45)),
        ({"height": 10, "long_side": 45}, (10, 15)),
        ({"short_side": (8, 8)}, (8, 12)),
    ],
)
def test_a_side_or_a_factor_keeps_the_shape(options, size):
    image = noise(20, 30)
    np.testing.assert_array_equal(render(image, T.Resize(**options)), render(image, T.Resize(size)))


def test_a_crop_at_a_fixed_place_is_a_slice_of_the_padded_image():
    image = noise(20, 30)
    np.testing.assert_array_equal(render(image, T.Crop((5, 7), top=3, left=20)), image[3:8, 20:27])
    padded = np.pad(image, ((2, 0), (0, 5), (0, 0)), "edge")
    np.testing.assert_array_equal(render(image, T.Crop(10, top=-2, left=25, border="edge")), padded[:10, 25:])


@pytest.mark.parametrize(
    ("case", "step"),
    [
        ("RandomShortestSize", T.Resize(short_side=range(48, 97, 8), long_side=110)),
        ("RandomResize", T.Resize(short_side=(40, 90))),
    ],
)
def test_random_sizes_are_drawn_as_in_torchvision(scene, case, step):
    sizes = [{"height": draw["height"], "width": draw["width"]} for draw in draws(scene, step)]
    assert_draws_match("sizes", case, sizes, slack=1)  # torchvision rounds down


def test_zooming_out_is_drawn_as_in_torchvision(scene):
    found = [
        {"height": draw["height"], "width": draw["width"], "left": -draw["left"], "top": -draw["top"]}
        for draw in draws(scene, T.RandomZoomOut())
    ]
    assert_draws_match("sizes", "RandomZoomOut", found)


def test_the_iou_crop_is_drawn_as_in_torchvision_and_keeps_the_boxes_whose_centres_it_holds(scene):
    found = draws(scene, T.RandomIoUCrop(), 2000)
    assert_draws_match("sizes", "RandomIoUCrop", found)
    centres = np.reshape(BOXES, (3, 2, 2)).mean(1)
    for draw in found:
        corner, sides = np.array([draw["left"], draw["top"]]), [draw["width"], draw["height"]]
        assert draw["kept"] == str(np.flatnonzero(((corner < centres) & (centres < corner + sides)).all(1)).tolist())


def test_the_iou_crop_drops_the_objects_of_partners_too(scene):
    steps = [T.Mosaic((240, 320), center=0.5, resize=False), T.RandomIoUCrop(min_ious=[0])]
    outputs = ("padding_masks", "bounding_boxes")
    batches = tp.batches(scene, steps, outputs=outputs, box_format="xyxy", batch_size=None, repeat=True, seed=0)
    for _, (mask, objects) in zip(range(50), batches, strict=False):
        boxes = objects["boxes"][objects["labels"] >= 0]
        # A box whose centre is in view has kept over half of its width, and of its height.
        stored = np.diff(np.reshape(BOXES, (3, 2, 2)), axis=1)[objects["labels"][objects["labels"] >= 0], 0]
        assert len(boxes)
        assert (boxes[:, 2:] - boxes[:, :2] > stored / 2).all()
        assert mask.all()


def test_the_iou_crop_leaves_an_image_whole_if_no_window_suits(scene):
    (draw,) = draws(scene, T.RandomIoUCrop(min_ious=[0.999], trials=2), 1)
    assert draw == {"height": 120, "width": 160, "left": 0, "top": 0, "kept": "[0, 1, 2]"}


def test_a_crop_of_random_size_takes_every_side_up_to_the_limit_or_the_image(scene):
    found = draws(scene, T.RandomCrop((116, 10), max_size=(200, 13)), 200)
    assert {(draw["height"], draw["width"]) for draw in found} == {
        (height, width) for height in range(116, 121) for width in range(10, 14)
    }
    assert all(0 <= draw["top"] <= 120 - draw["height"] for draw in found)


def test_a_pair_is_a_range_and_a_range_is_a_list(scene):
    def heights(text):
        return {draw["height"] for draw in draws(scene, parse_transforms(text), 60)}

    assert heights("Resize(height=(10, 14))") == {10, 11, 12, 13, 14}
    assert heights("Resize(height=range(10, 15, 4))") == {10, 14}
    assert heights("Resize(scale=(0.1, 0.125))") == {12, 13, 14, 15}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Resize(height=8, width=8)", r"either a size, which is \(height, width\).*but got height=8, width=8"),
        ("Resize(8, long_side=8)", "but got size=8, long_side=8"),
        ("Resize(short_side=(9, 8))", "in that order"),
        ("Resize(short_side=[])", "short_side must be an integer, .* to choose from"),
        ("Resize(height=0.5)", "height must be an integer"),
        ("Resize(scale=0)", "scale must be a finite number from 0.001"),
        ("Crop(8, top=0.5)", "top must be an integer"),
        ("RandomCrop(8, max_size=(9, 7))", "max_size must be at least the size"),
        ("RandomZoomOut((0.5, 2))", "scale must be a finite number from 1"),
        ("RandomIoUCrop(min_ious=[])", "min_ious must be a list"),
        ("RandomIoUCrop(ratio=1)", r"ratio must be \(low, high\)"),
    ],
)
def test_wrong_arguments_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_transforms(text)
