"""Objects are judged by the pixels that they cover, however their outlines are written."""

import tracemalloc

import numpy as np
import pytest
from engine import noise
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scenes import bounds, load, write

import tfpicpac as tp
from tfpicpac import transforms as T


def square(x, y, side):
    return np.array([(x, y), (x + side, y), (x + side, y + side), (x, y + side)], float)


def joined(*rings):
    """One ring, as YOLO writes an object of several parts: a line leads to each and back."""
    return np.concatenate([[rings[0][0], *ring, ring[0]] for ring in rings])


def one_image(tmp_path, objects, side=200, **options):
    return write(tmp_path / "a.db", [{"image": noise(side, side), "objects": objects}], overwrite=True, **options)


def sample(db, steps, outputs, **options):
    options = {"box_format": "xyxy", "batch_size": None, "ragged": True, "seed": 0} | options
    return next(iter(tp.batches(db.path, steps, outputs=outputs, **options)))


TOP_LEFT = [T.Pad((100, 0, 100, 0)), T.CenterCrop(100)]


@pytest.mark.parametrize("winding", [1, -1])
def test_the_line_that_joins_two_parts_is_no_part_of_the_object(tmp_path, winding):
    db = one_image(tmp_path, [tp.Object(0, polygons=[joined(square(10, 10, 20), square(170, 170, 20)[::winding])])])
    assert load(db, [T.CenterCrop(100)], "boxes")[0].tolist() == []
    assert load(db, TOP_LEFT, "boxes")[0].tolist() == [[10, 10, 30, 30]]


@pytest.mark.parametrize(
    ("polygons", "share"),
    [
        ([joined(square(10, 10, 20), square(150, 150, 40)[::-1])], 1 / 5),
        ([np.array([(60, 20), (140, 60), (140, 20), (60, 60)])], 1 / 2),  # a bow tie
        ([square(10, 10, 20), square(10, 10, 20), square(150, 150, 20)], 1 / 2),
    ],
)
def test_visibility_is_the_share_of_the_pixels(tmp_path, polygons, share):
    db = one_image(tmp_path, [tp.Object(0, polygons=polygons)])
    counts = [sample(db, TOP_LEFT, "box_counts", min_visibility=share + step) for step in (-0.02, 0.02)]
    assert counts == [1, 0]


def test_an_object_with_an_instance_mask_has_a_pixel_in_it(tmp_path):
    random, bar = np.random.default_rng(0), np.array([(0, 0), (2, 0), (16, 14), (14, 14)])
    objects = [tp.Object(0, polygons=[bar + random.uniform(0, 180, 2)]) for _ in range(50)]
    db = one_image(tmp_path, [*objects, tp.Object(0, polygons=[[(10, 10), (50, 50), (90, 90)]])])
    found, masks = sample(db, T.Resize(30), ("bounding_boxes", "instance_masks"))
    assert 0 < len(masks) == len(found["labels"]) < 50
    assert masks.any((1, 2)).all()
    assert sample(db, T.Resize(30), "box_counts") == 51


def test_skeletons_and_points_stay_however_thin_they_get(tmp_path):
    rods = [tp.Object(0, keypoints=[(20, 50, 2), (140, 50 + rise, 2)]) for rise in (0, 3, 40)]
    boxed = tp.Object(0, xyxy=(10, 50, 150, 53), keypoints=[(20, 51, 2), (140, 51, 2)])
    db = one_image(tmp_path, [*rods, boxed], keypoint_names=["start", "end"])
    assert sample(db, T.Resize(50), "keypoints")[..., 2].tolist() == [[2, 2]] * 3


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("flags", "value"), [({}, 1), ({"difficult": True}, 255)])
def test_a_small_object_is_drawn_over_a_large_one(tmp_path, order, flags, value):
    table = joined(square(5, 5, 60), square(100, 100, 60)[::-1])  # its signed area is 0
    objects = [tp.Object(0, polygons=[square(20, 20, 10)], **flags), tp.Object(1, polygons=[table])]
    mask = sample(one_image(tmp_path, objects[::order]), [], "segmentation_masks", ignore="difficult")
    assert (mask == value).sum() == 100
    assert (mask == 2).sum() == 2 * 3600 - 100


def test_the_object_crop_shows_some_of_an_object_that_is_mostly_a_hole(tmp_path):
    db = one_image(tmp_path, [tp.Object(0, polygons=[joined(square(5, 5, 190), square(10, 10, 180))])])
    for key in range(30):
        assert load(db, [T.RandomObjectCrop(20)], "instances", key=key)[0].any()


def test_many_steps_with_a_border_paint_each_mask_once(tmp_path):
    """Painting a step's input anew for each later step would take 2**40 masks."""
    values = noise(24, 24, 1)[..., 0] % 200
    db = write(tmp_path / "a.db", [{"image": values, "mask": values}])
    shift = [T.Pad(5, border="symmetric"), T.RandomCrop(24)]
    image, mask = load(db, shift * 40, "image mask", channels=1)
    assert np.array_equal(image, mask)


@pytest.fixture(scope="module")
def tangles(tmp_path_factory):
    """Each image has one object of three blocks, as one joined ring, and is white on just those."""
    random, records = np.random.default_rng(0), []
    for _ in range(8):
        image, rings = np.zeros((120, 120), np.float32), []
        for cell in random.choice(9, 3, replace=False):
            side = random.integers(12, 30)
            x, y = np.array(divmod(cell, 3)) * 40 + random.integers(0, 40 - side, 2)
            image[y : y + side, x : x + side] = 1
            rings.append(square(x, y, side)[:: random.choice([1, -1])])
        records.append({"image": image, "objects": [tp.Object(0, polygons=[joined(*rings)])]})
    return write(tmp_path_factory.mktemp("tangles") / "tangles.db", records)


MOVES = [
    T.RandomCrop(70),
    T.RandomResizedCrop(90, scale=(0.2, 1), interpolation="nearest"),
    T.RandomAffine(rotation=180, translation=0.3, interpolation="nearest"),
    T.RandomFlip(),
    T.Pad(9),
]


@settings(phases=[Phase.generate], max_examples=200)
@given(st.lists(st.sampled_from(MOVES), max_size=3), st.integers(0, 7), st.integers(0, 2**32))
def test_a_box_lies_around_the_painted_pixels_that_are_left(tangles, steps, position, key):
    image, boxes, instances = load(tangles, steps, "image boxes instances", position, key, channels=1)
    painted = image[..., 0] > 0.5
    if len(boxes) == 0:
        assert not (painted[1:, 1:] & painted[:-1, :-1] & painted[1:, :-1] & painted[:-1, 1:]).any()
        return
    assert np.abs(boxes[0] - bounds(instances[0])).max() <= 1.5
    assert (instances[0] != painted).sum() <= 0.15 * painted.sum() + 60


def test_an_image_may_have_more_masks_than_memory_could_hold(tmp_path):
    masks = np.zeros((60, 400, 400), bool)
    for index, mask in enumerate(masks):
        mask[index : index + 5, 2 * index : 2 * index + 9] = True
    path = one_image(tmp_path, [tp.Object(0, mask=mask) for mask in masks], side=400).path
    tracemalloc.start()
    objects = tp.Database(path, max_pixels=400 * 400)[0].objects
    assert all(np.array_equal(thing.mask, mask) for thing, mask in zip(objects, masks, strict=True))
    assert not tp.check(path, max_pixels=400 * 400).faults
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < masks.nbytes / 3
    with pytest.raises(ValueError, match="read-only"):
        objects[0].mask[0, 0] = False


def test_a_mask_that_was_read_can_be_changed_and_written(tmp_path):
    mask = np.tri(20, dtype=bool)
    changed, same = one_image(tmp_path, [tp.Object(0, mask=mask)] * 2, side=20)[0].objects
    changed.mask[10:] = False
    written = one_image(tmp_path, [changed, same], side=20)[0].objects
    assert [thing.mask.sum() for thing in written] == [55, 210]
