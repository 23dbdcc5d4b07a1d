"""docs/migrating/from-keras.md is true of both sides."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import encode, render, smooth
from keras import layers

import tfpicpac as tp
from tfpicpac import transforms as T

IMAGE = smooth(48, 72, cell=8)
from_directory = keras.utils.image_dataset_from_directory


@pytest.fixture
def photos(tmp_path):
    for number in range(20):
        path = tmp_path / "photos" / ("a", "B", "10", "9")[number // 5] / f"{number:02}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(smooth(48, 72, seed=number, cell=8)))
    return str(tmp_path / "photos")


def first(dataset):
    return next(dataset.as_numpy_iterator())


def gap(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.mark.parametrize(
    ("theirs", "steps", "ours"),
    [
        ({}, T.Resize(256), {}),
        ({"image_size": (20, 30)}, T.Resize((20, 30), antialias=False), {}),
        ({"image_size": (24, 24), "crop_to_aspect_ratio": True}, [T.Resize(short_side=24), T.CenterCrop(24)], {}),
        ({"image_size": (36, 36), "pad_to_aspect_ratio": True}, T.Resize(36, letterbox=True, antialias=False), {}),
        ({"image_size": (48, 72), "color_mode": "grayscale"}, (), {"channels": 1}),
        ({"image_size": (48, 72), "label_mode": "categorical"}, (), {"label_mode": "categorical"}),
        ({"image_size": (48, 72), "data_format": "channels_first"}, (), {"data_format": "channels_first"}),
        ({"image_size": (48, 72), "class_names": ["a", "9", "B", "10"]}, (), {"classes": ["a", "9", "B", "10"]}),
    ],
)
def test_a_folder_gives_the_same_batches(photos, theirs, steps, ours):
    before, after = from_directory(photos, shuffle=False, **theirs), tp.dataset(photos, steps, shuffle=False, **ours)
    assert after.class_names == before.class_names
    paths = [str(Path(photos, name.decode())) for name in first(tp.dataset(photos, outputs="filenames", shuffle=False))]
    order = [paths.index(path) for path in before.file_paths]
    (images, labels), (our_images, our_labels) = first(before), first(after)
    assert gap(images, our_images[order]) < (2 if "crop_to_aspect_ratio" in theirs else 1)
    assert np.array_equal(labels, our_labels[order]) and labels.dtype == our_labels.dtype


def test_the_three_defaults_that_change_pixels(photos, tmp_path):
    theirs = first(from_directory(photos, image_size=(8, 12), shuffle=False))[0]
    assert gap(theirs, first(tp.dataset(photos, T.Resize((8, 12)), shuffle=False))[0]) > 3

    turned = tmp_path / "turned" / "a.jpg"
    turned.parent.mkdir()
    turned.write_bytes(encode(IMAGE, "JPEG", orientation=3))
    theirs = first(from_directory(turned.parent, labels=None, image_size=(48, 72)))
    stored = first(tp.dataset(turned.parent, outputs="images", orientation="stored"))
    assert 0 < np.abs(theirs - stored).max() < 8
    assert np.array_equal(first(tp.dataset(turned.parent, outputs="images")), stored[:, ::-1, ::-1])


def test_only_keras_leaves_out_unnamed_classes_and_links(photos, tmp_path):
    assert len(from_directory(photos, class_names=["a", "B"]).file_paths) == 10
    with pytest.raises(ValueError):
        tp.dataset(photos, classes=["a", "B"])
    Path(photos, "B").rename(tmp_path / "elsewhere")
    Path(photos, "a", "link").symlink_to(tmp_path / "elsewhere")
    assert (len(from_directory(photos).file_paths), len(tp.dataset(photos, batch_size=None))) == (15, 20)


def test_only_the_split_of_keras_depends_on_the_seed(photos):
    held = {"validation_split": 0.2, "subset": "validation"}
    assert len({frozenset(from_directory(photos, seed=seed, **held).file_paths) for seed in (1, 2)}) == 2
    ours = [first(tp.dataset(photos, outputs=("ids", "labels"), seed=seed, **held)) for seed in (1, 2)]
    assert np.array_equal(*ours) and set(ours[0][1]) == {0, 1, 2, 3}


def test_only_keras_reshuffles_within_eight_batches(photos):
    def leaders(dataset):
        return {first(dataset).tobytes() for _ in range(30)}

    assert len(leaders(from_directory(photos, label_mode=None, image_size=(4, 4), batch_size=1, seed=0))) <= 8
    assert len(leaders(tp.dataset(photos, outputs="ids", batch_size=1, seed=0))) > 8


@pytest.mark.parametrize(
    ("layer", "step"),
    [
        (layers.Normalization(mean=100, variance=4, axis=None), T.Normalize(100, 2)),
        (layers.Resizing(20, 30), T.Resize((20, 30), antialias=False)),
        (layers.CenterCrop(20, 30), T.CenterCrop((20, 30))),
        (layers.RandomRotation((0.1, 0.1)), T.RandomAffine(rotation=(36, 36), border="symmetric")),
        (layers.RandomRotation((0.1, 0.1), fill_mode="nearest"), T.RandomAffine(rotation=(36, 36), border="edge")),
        (layers.RandomZoom((0.25, 0.25)), T.RandomAffine(scale=(0.8, 0.8), border="symmetric")),
        (layers.RandomTranslation((0.1, 0.1), (0.1, 0.1)), T.RandomAffine(translation=(0.1, 0.1), border="symmetric")),
        (layers.RandomGrayscale(1.0), T.RandomGrayscale(1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_layer_has_its_transform(layer, step):
    training = {"training": True} if type(layer).__name__.startswith("Random") else {}
    assert gap(layer(IMAGE[None].astype("float32"), **training)[0], render(IMAGE, step, dtype="float32")) < 1.5


def test_the_layers_that_differ():
    colour = np.full((8, 8, 3), (40, 100, 160), "uint8")
    floats = colour.astype("float32")
    for layer, step in (layers.CenterCrop, T.CenterCrop), (layers.RandomCrop, T.RandomCrop):
        assert np.min(layer(16, 16)(colour, training=True)) > 0 == render(colour, step(16)).min()
    assert (layers.RandomFlip().mode, layers.RandomGrayscale().factor) == ("horizontal_and_vertical", 0.5)
    assert gap(layers.RandomBrightness((0.2, 0.2))(colour), colour + 51) < 0.01
    assert gap(render(colour, T.ColorJitter(brightness=(1.2, 1.2))), colour * 1.2) < 0.01
    assert gap(layers.RandomContrast(0.9)(floats), colour) < 0.01 < gap(render(colour, T.ColorJitter(0, 0.9)), colour)


def test_a_shard_names_its_index_first(photos):
    whole = tp.dataset(photos, outputs="ids", batch_size=2, repeat=True, seed=0)
    part = tp.dataset(photos, outputs="ids", batch_size=2, repeat=True, seed=0, shard=(1, 3))
    later = tp.dataset(photos, outputs="ids", batch_size=2, repeat=True, seed=0, start_step=7)
    assert np.array_equal(list(whole.shard(3, 1).take(4)), list(part.take(4)))
    assert np.array_equal(first(whole.skip(7)), first(later))


def test_nms():
    boxes, scores = np.float32([[0, 0, 10, 10], [1, 0, 11, 10], [20, 20, 30, 30]]), np.float32([0.6, 0.9, 0.7])
    assert np.array_equal(tf.image.non_max_suppression(boxes, scores, 3), tp.nms(boxes, scores, iou_threshold=0.5))
    theirs = tf.image.combined_non_max_suppression(boxes[None, :, None], scores[None, :, None], 3, 3)
    ours = tp.batched_nms(boxes[None], scores[None], iou_threshold=0.5, max_detections=3)
    assert (np.max(theirs.nmsed_boxes), theirs.nmsed_scores[0, 2]) == (1, 0)
    assert (ours["boxes"].max(), ours["confidence"][0, 2]) == (30, -1)


def test_value_range_rescales_after_the_transforms(photos):
    plain, scaled = (
        first(tp.dataset(photos, [T.Pad(2, fill=51), T.GaussianNoise(5)], outputs="images", seed=0, **options))
        for options in ({}, {"value_range": (0, 1)})
    )
    assert gap(layers.Rescaling(1 / 255)(plain), scaled) < 1e-6


def test_given_labels_and_binary_ones(photos):
    paths, labels = sorted(map(str, Path(photos).glob("*/*"))), [0, 1] * 10
    theirs = first(from_directory(photos, labels=labels, label_mode="binary", shuffle=False))[1]
    ours = first(tp.dataset(list(zip(paths, labels, strict=True)), label_mode="binary", shuffle=False))[1]
    assert np.array_equal(theirs, ours) and theirs.dtype == ours.dtype
    with pytest.raises(ValueError, match="subset"):
        tp.dataset(photos, validation_split=0.2, subset="both")


@pytest.mark.parametrize("name", ["MixUp", "CutMix"])
def test_only_keras_mixes_within_the_batch(photos, name):
    options = {"label_mode": "categorical", "batch_size": 5, "shuffle": False, "seed": 0}  # a class in each batch
    images, labels = first(tp.dataset(photos, **options))
    assert gap(getattr(layers, name)()({"images": images, "labels": labels})["labels"], labels) < 1e-6
    assert gap(first(tp.dataset(photos, getattr(T, name)(), **options))[1], labels) > 1e-3


def test_the_cache_keeps_no_draws_and_skipping_keeps_the_length_known(photos):
    crops = tp.dataset(photos, T.RandomCrop(8), outputs="images", shuffle=False, seed=0, cache=True)
    assert gap(first(crops), first(crops)) > 0
    Path(photos, "a", "00.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert len(list(from_directory(photos, image_size=(4, 4), batch_size=None).ignore_errors())) == 19
    assert len(tp.dataset(photos, batch_size=None, on_error="skip")) == 19
    assert len(tp.dataset(photos, T.RandomFlip(), batch_size=None, on_error="skip")) == 20
