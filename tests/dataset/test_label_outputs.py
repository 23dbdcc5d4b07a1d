"""What `tp.dataset` delivers of objects, masks and targets."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import noise
from scenes import bounds, first, write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._base.box_formats import FORMATS

BOXES = [(2, 4, 12, 10), (20, 5, 38, 19), (5, 12, 9, 16)]
TRIANGLE = np.array([(4, 2), (30, 2), (4, 18)])


def records(*objects):
    return [{"image": noise(20, 40), "objects": things} for things in objects]


@pytest.fixture(scope="module")
def boxes(tmp_path_factory):
    three = [tp.Object(label, xyxy=box, crowd=label == 1, difficult=label == 2) for label, box in enumerate(BOXES)]
    content = records(three, [tp.Object(2, polygons=[TRIANGLE])], [], [tp.Object(0, xyxy=(0, 0, 0, 0))])
    return write(tmp_path_factory.mktemp("boxes") / "boxes.db", content, classes=["cat", "dog", "eel"])


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    mask = np.tile(np.array([0, 1, 2, 255], np.uint8), (2, 1))
    content = [{"image": noise(2, 4), "mask": mask, "target": noise(4, 8, 1)}] * 2
    return write(tmp_path_factory.mktemp("masks") / "masks.db", content)


def test_dense_boxes_are_padded_and_go_straight_into_fit(boxes):
    data = tp.dataset(boxes.path, box_format="xyxy", ignore=(), batch_size=2, shuffle=False)
    assert data.element_spec[1] == {"boxes": tf.TensorSpec([2, 3, 4]), "labels": tf.TensorSpec([2, 3], tf.int32)}
    (_, full), (_, empty) = data.as_numpy_iterator()
    assert full["labels"].tolist() == [[0, 1, 2], [2, -1, -1]]
    assert np.array_equal(full["boxes"], [BOXES, [(4, 2, 30, 18), (0,) * 4, (0,) * 4]])
    assert (empty["labels"] == -1).all() and not empty["boxes"].any()

    images = keras.Input((20, 40, 3))
    rows = keras.layers.Reshape((3, 1))(keras.layers.GlobalAveragePooling2D()(images) / 255)
    model = keras.Model(images, {"boxes": keras.layers.Dense(4)(rows), "labels": keras.layers.Dense(3)(rows)})
    labels = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=-1)
    model.compile("sgd", {"boxes": "mae", "labels": labels})
    assert np.isfinite(model.fit(data, verbose=0, shuffle=False).history["loss"]).all()


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_what_keras_means_by_it(boxes, name):
    found = first(boxes, outputs="bounding_boxes", box_format=name, ignore=(), batch_size=1)["boxes"]
    expected = keras.utils.bounding_boxes.convert_format(np.float32([BOXES]), "xyxy", name, height=20, width=40)
    assert np.allclose(found, expected)
    back = tp.map_back.boxes(found, np.eye(3), name, to_format="xyxy", size=(20, 40))
    assert np.allclose(back, [BOXES], atol=1e-5)
    assert np.allclose(tp.map_back.boxes([BOXES], np.eye(3), "xyxy", to_format=name, original_sizes=(20, 40)), expected)


def test_ragged_outputs_have_no_padding(boxes):
    names = ("bounding_boxes", "instance_masks", "crowd", "difficult")
    data = tp.dataset(boxes.path, outputs=names, box_format="xyxy", ragged=True, shuffle=False, batch_size=4)
    found, instances, crowd, difficult = next(iter(data))
    assert found["boxes"].shape == [4, None, 4] and instances.shape == [4, None, 20, 40]
    assert found["labels"].to_list() == [[0, 1, 2], [2], [], []] and found["boxes"][2].shape == (0, 4)
    assert [tuple(bounds(mask)) for mask in instances[0].numpy()] == BOXES
    assert (crowd[0].numpy().tolist(), difficult[0].numpy().tolist()) == ([False, True, False], [False, False, True])
    single = tp.dataset(boxes.path, outputs=names[0], box_format="xyxy", ragged=True, ignore=(), batch_size=None)
    assert [sample["boxes"].shape for sample in single] == [(3, 4), (1, 4), (0, 4), (0, 4)]


@pytest.mark.parametrize("ragged", [False, True])
def test_overflow_is_reported_and_keeps_the_largest(boxes, ragged):
    names = ("bounding_boxes", "box_counts")
    with pytest.warns(UserWarning, match="can have 3 objects, and max_boxes=2"):
        data = tp.dataset(boxes.path, outputs=names, box_format="xyxy", max_boxes=2, ragged=ragged, ignore=())
    found, counts = next(iter(data))
    assert found["labels"][0].numpy().tolist() == [0, 1] and counts.numpy().tolist() == [3, 1, 0, 0]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [0, 1]),
        ({"min_visibility": 0.3}, [1]),
        ({"min_box_size": 2}, [0, 1]),
        ({"min_box_size": 2.1}, [1]),
        ({"ignore": "crowd"}, [0]),
        ({"classes": ["eel", "dog", "cat"]}, [2, 1]),
    ],
)
def test_objects_are_dropped_with_all_that_is_theirs(boxes, options, kept):
    names = ("bounding_boxes", "instance_masks")
    found, instances = first(boxes, [T.CenterCrop(20)], outputs=names, box_format="xyxy", **{"ignore": ()} | options)
    assert found["labels"][0].tolist() == kept + [-1] * (3 - len(kept))
    assert [bounds(mask) for mask in instances[0] if mask.any()] == found["boxes"][0, : len(kept)].tolist()


def test_masks_are_drawn_from_objects_where_none_are_stored(boxes):
    drawn = first(boxes, outputs="segmentation_masks", ignore=("difficult",), mask_fill=-1)[0, ..., 0]
    assert [tuple(bounds(drawn == value)) for value in (1, 2, -1)] == BOXES
    assert first(boxes, outputs="segmentation_masks", one_hot_masks=True).shape == (4, 20, 40, 4)


def test_masks_are_integers_or_one_hot(masks):
    def row(**options):
        return first(masks, [T.Pad((0, 0, 1, 0))], outputs="segmentation_masks", **options)[0, 0]

    assert row().dtype == np.int32 and row().tolist() == [[255], [0], [1], [2], [255]]
    assert row(mask_fill=9, mask_dtype=np.uint8).tobytes() == bytes([9, 0, 1, 2, 255])
    assert row(one_hot_masks=True, mask_fill=255).tolist() == [[0, 0, 0], *np.eye(3).tolist(), [0, 0, 0]]
    assert row(one_hot_masks=4, mask_fill=3).argmax(-1).tolist() == [3, 0, 1, 2, 0]
    assert row(data_format="channels_first").tolist() == [[255, 0, 1, 2, 255]] * 2
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"record 0: its mask has the value 2"):
        row(one_hot_masks=2)


def test_wide_masks_are_not_narrowed(tmp_path):
    db = write(tmp_path / "a.db", [{"image": noise(1, 2), "mask": np.array([[300, 65535]])}])
    assert first(db, outputs="segmentation_masks").ravel().tolist() == [300, 65535]
    with pytest.raises(tf.errors.InvalidArgumentError, match="uint8 cannot hold"):
        first(db, outputs="segmentation_masks", mask_dtype="uint8", mask_fill=0)


def test_targets_have_a_static_shape_and_the_images_format(masks):
    options = {"outputs": ("images", "targets"), "target_channels": 1, "value_range": (0, 1), "batch_size": 2}
    data = tp.dataset(masks.path, [T.ColorJitter(0.5)], **options)
    assert data.element_spec[1].shape == [2, 4, 8, 1]
    assert np.allclose(next(iter(data))[1][0], noise(4, 8, 1) / 255)


def test_a_cache_keeps_images_and_targets_apart(tmp_path):
    db = write(tmp_path / "a.db", [{"image": noise(4, 4), "target": noise(4, 4, seed=1)}])
    images, targets = first(db, outputs=("images", "targets"), cache=10**6, repeat=True, batch_size=3)
    assert (images == noise(4, 4)).all() and (targets == noise(4, 4, seed=1)).all()


def test_instance_masks_that_would_fill_the_memory_are_warned_of(boxes):
    with pytest.warns(UserWarning, match=r"takes 1\.5 GiB.*ragged=True"):
        tp.dataset(boxes.path, [T.Resize(4096)], outputs="instance_masks")


def test_a_flip_is_refused_if_a_keypoint_of_one_side_has_no_partner(tmp_path):
    content = records([tp.Object(0, xyxy=BOXES[0], keypoints=[(3, 5, 2)] * 5)])
    db = write(tmp_path / "a.db", content, keypoint_names=["left_ear", "right_ear", "left_paw", "rigth_paw", "L1"])
    with pytest.raises(ValueError, match=r"keypoints 'left_paw' of .* no partners"):
        tp.batches(db.path, [T.RandomFlip()], outputs="keypoints")


def test_keypoints_swap_by_their_names(tmp_path):
    content = records([tp.Object(0, xyxy=BOXES[0], keypoints=[(3, 5, 2), (9, 6, 1)])], [tp.Object(0, xyxy=BOXES[1])])
    db = write(tmp_path / "a.db", content, keypoint_names=["left_ear", "right_ear"])
    assert first(db, [T.RandomFlip(p=1)], outputs="keypoints").tolist() == [[[[31, 6, 1], [37, 5, 2]]], [[[0] * 3] * 2]]
    other = write(tmp_path / "b.db", content, keypoint_names=["head", "tail"])
    with pytest.warns(UserWarning, match="swaps none"):
        tp.dataset(other.path, [T.RandomFlip()], outputs="keypoints")
    with pytest.raises(ValueError, match="different keypoints"):
        tp.dataset([db.path, other.path], outputs="keypoints")


def test_each_view_has_its_own_labels(boxes):
    views = [T.Views([[], [T.Resize((40, 80))]])]
    small, large = first(boxes, views, outputs="bounding_boxes", box_format="xyxy")
    assert np.array_equal(small["boxes"] * 2, large["boxes"]) and small["boxes"].any()


def test_keras_preprocessing_layers_take_the_dict(boxes):
    names = ("images", "bounding_boxes", "segmentation_masks")
    data = tp.dataset(
        boxes.path, outputs={name: name for name in names}, box_format="xyxy", shuffle=False, batch_size=4
    )
    theirs = next(iter(data.map(keras.layers.Resizing(40, 80, bounding_box_format="xyxy"))))
    ours = first(boxes, [T.Resize((40, 80))], outputs={name: name for name in names}, box_format="xyxy")
    assert np.allclose(theirs["bounding_boxes"]["boxes"], ours["bounding_boxes"]["boxes"])
    assert np.array_equal(theirs["bounding_boxes"]["labels"], ours["bounding_boxes"]["labels"])
    assert theirs["segmentation_masks"].shape == ours["segmentation_masks"].shape


def test_a_record_without_its_labels_is_bad_and_not_background(tmp_path):
    whole = {"image": noise(2, 4), "objects": [], "mask": np.ones((2, 4), int), "target": noise(2, 4)}
    db = write(tmp_path / "a.db", [whole, {"image": noise(2, 4)}])
    for name, reason in [("box_counts", "no annotation"), ("segmentation_masks", "no mask"), ("targets", "its target")]:
        with pytest.raises(tf.errors.DataLossError, match=f"record 1: .*{reason}"):
            first(db, outputs=name)
    masks, weights = first(db, outputs=("segmentation_masks", "sample_weights"), on_error="skip")
    assert masks.all() and weights.tolist() == [1]


@pytest.mark.parametrize(
    ("transforms", "options", "message"),
    [
        ([], {"outputs": "bounding_boxes"}, "needs a box_format.*'center_xywh'"),
        ([], {"box_format": "pascal"}, "box_format must be one of"),
        ([T.Pad(2, border="reflect")], {"outputs": "instance_masks"}, "mirror images"),
        ([], {"outputs": "keypoints"}, "no keypoints"),
        ([], {"outputs": "targets"}, "needs target images"),
        ([], {"ignore": "truncated"}, "ignore must be"),
        ([], {"mask_fill": -1, "mask_dtype": "uint8"}, "mask_fill"),
    ],
)
def test_what_cannot_be_right_is_refused(boxes, transforms, options, message):
    with pytest.raises(ValueError, match=message):
        tp.dataset(boxes.path, transforms, **{"outputs": "images"} | options)


def test_sources_that_lack_or_disagree_on_labels_are_refused(tmp_path, masks):
    plain = write(tmp_path / "a.db", [{"image": noise(2, 4)}]).path
    named = [{"image": noise(2, 4), "mask": np.ones((2, 4), int)}]
    pair = [write(tmp_path / f"{names}.db", named, mask_classes=list(names)).path for names in ("ab", "ba")]
    for source, transforms, outputs, message in [
        (masks.path, [], "bounding_boxes", "needs objects"),
        (plain, [], "segmentation_masks", "needs masks or objects"),
        (plain, [T.RandomObjectCrop(2)], "images", "RandomObjectCrop needs"),
        ([masks.path, plain], [], "segmentation_masks", "has no masks"),
        (pair, [], "segmentation_masks", "number their classes differently"),
    ]:
        with pytest.raises(ValueError, match=message):
            tp.dataset(source, transforms, outputs=outputs)


@pytest.mark.parametrize("output", ["bounding_boxes", "segmentation_masks"])
def test_classes_must_name_every_object(boxes, output):
    with pytest.raises(ValueError, match="class 'dog' is not in classes"):
        tp.dataset(boxes.path, outputs=output, box_format="xyxy", classes=["cat", "eel"], on_error="skip")


def test_classes_may_leave_out_a_name_that_no_object_has(tmp_path):
    db = write(tmp_path / "a.db", records([tp.Object(1, xyxy=BOXES[0])]), classes=["cat", "dog"])
    assert first(db, outputs="bounding_boxes", box_format="xyxy", classes=["dog"])["labels"].tolist() == [[0]]


def test_classes_cannot_misname_stored_masks(tmp_path):
    db = write(tmp_path / "a.db", [{"image": noise(2, 4), "mask": np.ones((2, 4), int)}], mask_classes=["sky", "road"])
    with pytest.raises(ValueError, match="does not renumber stored masks"):
        tp.dataset(db, outputs="segmentation_masks", classes=["road", "sky"])
    assert (first(db, outputs="segmentation_masks", classes=["sky", "road"]) == 1).all()


WEIGHED = [{"balance": True, "outputs": "ids"}, {"class_weights": "balanced", "outputs": "sample_weights"}]


@pytest.mark.parametrize("options", WEIGHED)
def test_weighing_classes_is_refused_unless_each_image_has_its_own(boxes, masks, tmp_path, options):
    name = next(iter(options))
    with pytest.raises(ValueError, match=rf"{name} needs a label for each image.*mask"):
        tp.dataset(masks.path, **options)
    own = write(tmp_path / "own.db", [{"image": noise(2, 4), "mask": np.ones((2, 4)), "label": n} for n in (0, 1)])
    tp.dataset(own.path, **options)
    for source in boxes.path, [own.path, boxes.path]:
        with pytest.raises(ValueError, match=rf"{name} needs a class for each image"):
            tp.dataset(source, classes=boxes.classes, **options)


def test_one_hot_masks_of_unnamed_classes_have_a_channel_for_the_last(tmp_path):
    db = write(tmp_path / "a.db", records([tp.Object(2, polygons=[TRIANGLE])]))
    assert first(db, outputs="segmentation_masks", one_hot_masks=True)[0, 4, 6].tolist() == [0, 0, 0, 1]
