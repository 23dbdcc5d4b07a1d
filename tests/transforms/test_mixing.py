"""Mosaic, MixUp and CutMix. Each record has a colour channel to itself, so the image says whose each pixel is."""

import cv2
import numpy as np
import pytest
import tensorflow as tf
from engine import difference, encode, smooth
from scenes import bounds, first, write

import tfpicpac as tp
from tfpicpac import transforms as T

CATEGORICAL = {"label_mode": "categorical", "channels": None}


def solid(number, count=4):
    image = np.zeros((30 + 2 * number, 40, count), np.float32)
    image[..., number] = 1
    whole = tp.Object(number, polygons=[[(0, 0), (40, 0), (40, len(image)), (0, len(image))]])
    return {"image": image, "objects": [whole], "mask": np.full(image.shape[:2], number), "target": image * 3}


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    records = [solid(number) | {"sample_weights": float(number), "age": 3} for number in range(4)]
    return write(tmp_path_factory.mktemp("four") / "four.db", records)


@pytest.mark.parametrize("step", [T.Mosaic((48, 64)), T.Mosaic(100, resize=False)])
def test_a_mosaics_boxes_and_masks_cover_their_own_colour(four, step):
    names = ("images", "bounding_boxes", "instance_masks", "segmentation_masks", "targets", "ids")
    batch = first(four, [step], outputs=names, box_format="xyxy", channels=None, mask_fill=255)
    images, found, instances, masks, targets, ids = batch
    assert ids.tolist() == [0, 1, 2, 3] and np.allclose(targets, images * 3)
    assert np.array_equal(masks[..., 0], np.where(images.any(-1), images.argmax(-1), 255))
    for image, boxes, labels, pixels in zip(images, found["boxes"], found["labels"], instances, strict=True):
        assert sorted(labels) == [0, 1, 2, 3]
        assert boxes.tolist() == [bounds(image[..., label]) for label in labels]
        assert np.array_equal(pixels, image.transpose(2, 0, 1)[labels].round())


@pytest.mark.parametrize(
    "steps",
    [
        [T.MixUp(1)],
        [T.CutMix()],
        [T.Mosaic(32)],
        [T.OneOf([T.MixUp(1), T.CutMix(), []]), T.RandomCrop(20)],
        [T.Mosaic(32), T.RandomApply([T.RandomFlip(), T.MixUp(8)], 0.7), T.CutMix()],
    ],
)
def test_labels_and_one_hot_masks_are_the_shares_that_the_image_shows(four, steps):
    names = ("images", "labels", "segmentation_masks", "sample_weights")
    options = {"repeat": True, "batch_size": 24, "one_hot_masks": True, **CATEGORICAL}
    images, labels, masks, weights = first(four, [T.Resize(32), *steps], outputs=names, **options)
    assert np.allclose(labels, images.mean((1, 2)), atol=1e-4) and np.allclose(masks, images, atol=1e-5)
    assert np.allclose(weights, labels @ np.arange(4), atol=1e-5)
    assert np.mean(labels.max(1) < 1) > 0.3


@pytest.mark.parametrize("mix", [T.Mosaic(96, resize=False, fill=(9, 60, 114)), T.CutMix(), T.MixUp(4)])
@pytest.mark.parametrize("rotation", [0, 30])
def test_moving_each_partner_by_itself_equals_moving_the_mixed_image(tmp_path, mix, rotation):
    db = write(tmp_path / "a.db", [{"image": smooth(56, 64, seed, cell=32) // 3 + 50 * seed} for seed in range(4)])
    move = T.RandomAffine(rotation=rotation, scale=0.4, translation=0.1, fill=(200, 0, 50))
    options = {"outputs": "images", "repeat": True, "batch_size": 12, "seed": 0}
    mixed = next(iter(tp.batches(db.path, [mix], **options)))
    moved, matrices = next(iter(tp.batches(db.path, [mix, move], **options | {"outputs": ("images", "matrices")})))
    _, before = next(iter(tp.batches(db.path, [mix], **options | {"outputs": ("images", "matrices")})))
    for image, result, matrix in zip(mixed, moved, matrices @ np.linalg.inv(before), strict=True):
        centres = np.array([[1, 0, -0.5], [0, 1, -0.5]]) @ matrix @ np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        expected = cv2.warpAffine(image, centres, image.shape[1::-1], borderValue=(200, 0, 50))
        # Filters differ at seams and edges, and nowhere else.
        flat = (cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((5, 5))) < 30).all(-1)
        assert flat.mean() > 0.2 and np.quantile(difference(result, expected)[flat], 0.99) < 2.5


@pytest.mark.parametrize("move", [T.RandomAffine(rotation=30, fill=77), T.Resize((17, 50))])
def test_a_mosaic_of_mosaics_has_no_dark_seams_after_two_kinds_of_sampling(tmp_path, move):
    db = write(tmp_path / "a.db", [{"image": np.full((30, 40, 3), 77, np.uint8)}] * 4)
    steps = [T.Mosaic(40), T.Mosaic(40, interpolation="nearest"), move]
    images = next(iter(tp.batches(db.path, steps, outputs="images", seed=0)))
    assert np.unique(images).tolist() == [77]


@pytest.mark.parametrize("alpha", [0.2, 1, 32])
def test_mixup_draws_from_the_beta_distribution(four, alpha):
    options = {"repeat": True, "batch_size": 3000, **CATEGORICAL}
    drawn = first(four, [T.MixUp(alpha)], outputs="labels", **options).max(1)
    expected, levels = np.random.default_rng(0).beta(alpha, alpha, 10**5), np.linspace(0.1, 0.9, 5)
    assert np.allclose(np.quantile(drawn, levels), np.quantile(np.maximum(expected, 1 - expected), levels), atol=0.025)


def test_mixup_keeps_both_images_objects(four):
    options = {"outputs": "bounding_boxes", "box_format": "xyxy"}
    found = first(four, [T.Resize(32), T.MixUp(32)], **options)
    assert (found["boxes"] == [0, 0, 32, 32]).all() and found["labels"][:, 0].tolist() == [0, 1, 2, 3]
    assert (found["labels"][:, 1] != found["labels"][:, 0]).all()
    with pytest.raises(ValueError, match="too faint"):
        tp.dataset(four.path, [T.MixUp()], **options)


def test_partners_take_the_earlier_steps_with_their_own_draws(tmp_path):
    db = write(tmp_path / "a.db", [{"image": np.full((8, 8), 100, np.uint8)}] * 2)
    steps = [T.RandomApply([T.ColorJitter(brightness=(1.2, 2)), T.Mosaic(8)], 1), T.Normalize(100, 1)]
    for image in first(db, steps, outputs="images", channels=1):
        assert len(np.unique(image)) >= 3 and image.min() >= 20


def test_partners_come_from_the_same_subset_and_the_stream_can_resume(tmp_path):
    db = write(tmp_path / "a.db", [solid(number, 12) | {"label": number % 2} for number in range(12)])
    options = {"outputs": ("images", "ids"), "channels": None, "repeat": True, "batch_size": 12, "shuffle": True}
    for choice in {"fold": (0, 3), "subset": "validation"}, {"balance": [1, 0]}:
        images, ids = first(db, [T.Mosaic(8)], **options, **choice)
        assert set(np.flatnonzero(images.any((0, 1, 2)))) == set(ids) and len(set(ids)) <= 6
    _, second = tp.dataset(db.path, [T.Mosaic(8)], seed=0, num_parallel_calls=3, **options).take(2)
    assert np.array_equal(first(db, [T.Mosaic(8)], start_step=1, num_parallel_calls=1, **options)[0], second[0])


def test_a_bad_partner_is_named_or_replaced(tmp_path):
    good = [encode(np.full((8, 8), 50 * (number + 1), np.uint8)) for number in range(3)]
    for name, data in zip("0123", [*good, good[0][:45]], strict=True):
        folder = tmp_path / ("a" if name < "2" else "b")
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.png").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=r"3\.png"):
        first(tmp_path, [T.Mosaic(8)], outputs="images", batch_size=1)
    names = ("images", "ids", "sample_weights", "labels")
    training = tp.dataset(tmp_path, T.Mosaic(8), outputs=names, on_error="skip", label_mode="binary", seed=0)
    images, ids, weights, labels = next(training.as_numpy_iterator())
    assert sorted(ids[weights == 1]) == [0, 1, 2] and sorted(weights) == [0, 1, 1, 1]
    assert np.allclose(labels[:, 0], (images == 150).mean((1, 2, 3)))
    assert all(set(np.unique(image)) == {50, 100, 150} for image in images)


@pytest.mark.parametrize(
    ("steps", "options", "message"),
    [
        ([T.CutMix()], {}, 'label_mode="categorical"'),
        ([T.MixUp()], {"outputs": "segmentation_masks"}, "one_hot_masks=True"),
        ([T.MixUp()], {"outputs": "age"}, "no one value of the column 'age'"),
        ([T.MixUp(), T.Views([[], []])], {}, "Views"),
        ([T.Mosaic(8)] * 4, {}, "256 images"),
    ],
)
def test_mixes_without_a_meaning_are_refused(four, steps, options, message):
    with pytest.raises(ValueError, match=message):
        tp.dataset(four.path, [T.Resize(8), *steps], **options)
