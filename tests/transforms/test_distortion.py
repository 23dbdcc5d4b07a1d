"""Elastic, grid and optical distortion. test_joint.py puts them into random chains with every kind of label."""

import cv2
import numpy as np
import pytest
from draws import assert_draws_match
from engine import difference, noise, render, render_many, smooth
from fields import HEIGHT, WIDTH, measure_elastic, measure_smooth
from scenes import bounds, load, write

import tfpicpac as tp
from tfpicpac import transforms as T

STEPS = {
    "elastic": lambda **options: T.ElasticTransform(150, 7, **options),
    "optical": lambda **options: T.OpticalDistortion((0.2, 0.6), **options),
    "grid": lambda border="edge", fill=0, **options: T.GridDistortion(4, 0.5, **options),
}
# The most that each accepts.
STRONGEST = [
    T.ElasticTransform(5, 1, border="edge"),
    T.ElasticTransform(320, 8, border="edge"),
    T.GridDistortion(7, (-0.9, 1)),
    T.OpticalDistortion((-0.3, -0.3), border="edge"),
    T.OpticalDistortion((-0.3, -0.3), mode="fisheye", border="edge"),
    T.OpticalDistortion((2, 2), mode="fisheye", border="edge"),
]


def ramps(height=HEIGHT, width=WIDTH):
    """An image of its own pixels' indices. Distorted, it is the map that `cv2.remap` takes, wherever that is inside."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def inside(places):
    return ((places > 0) & (places < np.subtract(places.shape[1::-1], 1))).all(-1)


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint8, 5), (np.float32, 1)])
def test_pixels_agree_with_opencv_on_the_same_field(name, dtype, channels, each_simd_path):
    image = np.dstack([smooth(70, 93), smooth(70, 93, seed=1)])[..., :channels].astype(dtype)
    step = STEPS[name](border="edge")
    places = render(ramps(70, 93), step, channels=None)
    expected = cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(image.shape)
    assert difference(render(image, step, channels=None), expected).max() <= 1
    assert difference(image, expected).mean() > 5


@pytest.mark.parametrize(
    ("border", "mode"),
    [("constant", cv2.BORDER_CONSTANT), ("reflect", cv2.BORDER_REFLECT_101), ("symmetric", cv2.BORDER_REFLECT)],
)
def test_a_lens_and_its_borders_are_opencvs(border, mode):
    image, fill = smooth(90, 120) // 8 + 100, (110, 115, 120)
    camera = np.array([[120, 0, 59.5], [0, 90, 44.5], [0, 0, 1]])
    maps = cv2.initUndistortRectifyMap(camera, np.array([0.4, 0.4, 0, 0]), None, camera, (120, 90), cv2.CV_32FC1)
    expected = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=mode, borderValue=fill)
    assert difference(render(image, T.OpticalDistortion((0.4, 0.4), fill=fill, border=border)), expected).max() <= 1


@pytest.mark.parametrize("step", [T.ElasticTransform(0), T.GridDistortion(3, 0), T.OpticalDistortion(0)], ids=repr)
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (33, 47)])
def test_no_distortion_changes_nothing(step, size):
    assert np.array_equal(render(noise(*size), step), noise(*size))


@pytest.mark.parametrize(
    ("cases", "step", "measure", "slack"),
    [
        (
            ["torchvision elastic", "albumentations elastic", "albumentations uniform elastic"],
            T.ElasticTransform(20, 3),
            measure_elastic,
            0.01,
        ),
        # Albumentations shifts these places by half a pixel even without any distortion.
        (["grid"], T.GridDistortion(4, 0.3), measure_smooth, 0.55),
        (["camera"], T.OpticalDistortion(0.3), measure_smooth, 0.55),
        (["fisheye"], T.OpticalDistortion((-0.2, 0.6), mode="fisheye", border="edge"), measure_smooth, 0.55),
    ],
    ids=["elastic", "grid", "camera", "fisheye"],
)
def test_fields_are_drawn_as_the_references_draw_them(cases, step, measure, slack):
    fields = render_many(ramps(), step, 500, channels=None)[0] - ramps()
    draws = [measure(shifts) for shifts in fields]
    for case in cases:
        assert_draws_match("distortion", case, draws, slack)


@pytest.mark.parametrize(("alpha", "sigma"), [(8, 2), (50, 5), (1000, 30)])
def test_the_elastic_deviation_and_correlation_length_are_as_documented(alpha, sigma):
    side, lag = max(10 * sigma, 60), 2 * sigma
    fields = render_many(ramps(side, side), T.ElasticTransform(alpha, sigma), 30, channels=None)[0] - ramps(side, side)
    fields = fields[:, 12:-12, 12:-12]
    assert fields.std() == pytest.approx(0.081 * alpha / sigma, rel=0.06)
    assert np.mean(fields[:, lag:] * fields[:, :-lag]) / fields.var() == pytest.approx(1 / np.e, abs=0.07)


@pytest.mark.parametrize("step", STRONGEST, ids=repr)
@pytest.mark.parametrize("size", [(120, 150), (30, 400)])
def test_the_strongest_fields_do_not_fold_and_keypoints_stay_on_their_pixels(tmp_path, step, size):
    points = np.random.default_rng(0).uniform((2, 2), np.subtract(size[::-1], 2), (80, 3, 2))
    whole = (0, 0, *size[::-1])
    objects = [tp.Object(0, xyxy=whole, keypoints=np.c_[three, [2, 2, 2]]) for three in points]
    db = write(tmp_path / "a.db", [{"image": ramps(*size), "objects": objects}], keypoint_names=["a", "b", "c"])
    places, moved = load(db, [step], "image keypoints", channels=None)

    across, down = np.diff(places, axis=1)[:-1], np.diff(places, axis=0)[:, :-1]
    areas = across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]
    shown = inside(places)
    assert areas[shown[:-1, :-1] & shown[1:, :-1] & shown[:-1, 1:]].min() > 0

    seen = (moved[..., 2] > 0) & ((moved[..., :2] > 1) & (moved[..., :2] < np.subtract(size[::-1], 1))).all(-1)
    found = cv2.remap(places, moved[..., :2] - 0.5, None, cv2.INTER_LINEAR) + 0.5
    assert seen.mean() > 0.6
    assert difference(found[seen], points[seen]).max() < 0.5
    assert np.median(difference(found[seen], points[seen])) < 0.05


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("border", ["constant", "edge", "reflect", "symmetric"])
def test_an_image_that_equals_its_mask_and_its_target_still_does(tmp_path, name, border):
    values = noise(57, 65, 1)[..., 0] % 200
    db = write(tmp_path / "a.db", [{"image": values, "mask": values, "target": values}])
    step = STEPS[name](interpolation="nearest", fill=255, border=border)
    steps = [T.Pad(3, border="edge"), step, T.RandomFlip(), T.RandomCrop((80, 50), fill=255, border=border), step]
    image, mask, target = load(db, steps, "image mask target", channels=1)
    assert np.array_equal(image, target)
    assert np.sum(image != mask) <= 1  # the image's positions are float32


@pytest.mark.parametrize("name", STEPS)
def test_a_larger_target_is_distorted_alike(tmp_path, name):
    db = write(tmp_path / "a.db", [{"image": ramps(40, 50) + 0.5, "target": (ramps(120, 150) + 0.5) / 3}])
    image, target = load(db, [STEPS[name](border="edge")], "image target", channels=None)
    assert difference(target[1::3, 1::3], image)[inside(image - 0.5)].max() < 1e-3


@pytest.mark.parametrize("name", STEPS)
def test_a_box_is_drawn_around_the_bent_shape(tmp_path, name):
    ring = np.array([(20, 20), (70, 30), (45, 40), (60, 70), (25, 60)])
    objects = [
        tp.Object(0, polygons=[ring]),
        tp.Object(1, xyxy=(60, 5, 100, 50)),
        tp.Object(2, xyxy=(50, 50, 50.4, 51)),
    ]
    db = write(tmp_path / "a.db", [{"image": noise(80, 100), "objects": objects}])
    for key in range(10):
        boxes, instances = load(db, [STEPS[name]()], "boxes instances", key=key)
        assert len(boxes) == 3  # even the one that covers no pixel
        assert difference(boxes[1], bounds(instances[1])).max() < 1.3
        assert difference(boxes[0], bounds(instances[0])).max() < 3  # its tips are thinner than a pixel


def test_visibility_counts_what_is_cropped_after_a_distortion(tmp_path):
    objects = [tp.Object(0, xyxy=(0, 30, 80, 70)), tp.Object(1, xyxy=(30, 30, 90, 70))]
    write(tmp_path / "a.db", [{"image": noise(100, 200), "objects": objects}])
    steps = [T.ElasticTransform(10), T.CenterCrop(100)]  # which leaves 3/8 of the first and 2/3 of the second
    for least, labels in [(0.35, [0, 1]), (0.4, [1]), (0.64, [1]), (0.7, [])]:
        options = {"outputs": "bounding_boxes", "box_format": "xyxy", "min_visibility": least, "seed": 0}
        (found,) = next(iter(tp.batches(tmp_path / "a.db", steps, batch_size=1, **options)))["labels"]
        assert found[found >= 0].tolist() == labels


def test_blended_labels_and_one_hot_masks_follow_the_distorted_image(tmp_path):
    """Each record's image is its own label, one-hot."""
    records = [
        {"image": np.tile(np.eye(4, dtype=np.float32)[n], (40, 50, 1)), "label": n, "mask": np.full((40, 50), n)}
        for n in range(4)
    ]
    write(tmp_path / "a.db", records, classes=list("abcd"))
    bend = T.GridDistortion(2, 0.8, interpolation="nearest")
    steps = [T.CutMix(), bend, T.MixUp(2), bend, T.RandomCrop(30)]
    options = {"label_mode": "categorical", "one_hot_masks": 4, "channels": None, "batch_size": 4, "seed": 0}
    outputs = ("images", "labels", "segmentation_masks")
    images, labels, masks = next(iter(tp.batches(tmp_path / "a.db", steps, outputs=outputs, **options)))
    assert difference(masks, images).max() < 1e-5
    assert difference(labels, images.mean((1, 2))).max() < 1e-5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: T.ElasticTransform(250, 5), "alpha must be at most 125 for sigma=5, or the image would fold"),
        (lambda: T.ElasticTransform(-1), "alpha"),
        (lambda: T.ElasticTransform(1, 0.5), "sigma"),
        (lambda: T.ElasticTransform(interpolation="bicubic"), "interpolation"),
        (lambda: T.GridDistortion(1), "cells"),
        (lambda: T.GridDistortion(5, 1), r"within \(-0.9, 1\), so that the image cannot fold"),
        (lambda: T.OpticalDistortion(0.5), r"within \(-0.3, 2\), so that the image cannot fold"),
        (lambda: T.OpticalDistortion(float("nan")), "distortion"),
        (lambda: T.OpticalDistortion(mode="pinhole"), "mode"),
    ],
)
def test_wrong_arguments_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_what_cannot_serve_a_distortion_refuses_it_when_built(tmp_path):
    write(path := tmp_path / "a.db", [{"image": noise(20, 20), "objects": [tp.Object(0, xyxy=(2, 2, 9, 9))]}])
    steps = [T.RandomApply(T.GridDistortion())]
    with pytest.raises(ValueError, match="GridDistortion bends the image, so no matrix"):
        tp.batches(path, steps, outputs=("images", "matrices"))
    with pytest.raises(ValueError, match="GridDistortion bends the image, so no matrix"):
        tp.augment({"images": noise(20, 20), "matrices": np.eye(3)}, steps, seed=[0, 0])
    with pytest.raises(ValueError, match="OpticalDistortion is for training"):
        tp.Preprocess([T.OpticalDistortion((0.1, 0.1))])
    with pytest.raises(ValueError, match=r"ElasticTransform .* shows mirror images"):
        tp.batches(path, T.ElasticTransform(border="reflect"), outputs="bounding_boxes", box_format="xyxy")
