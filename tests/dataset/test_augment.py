"""`tp.augment`, against NumPy and against `tp.batches` on a database."""

import collections

import numpy as np
import pytest
import tensorflow as tf
from batches import assert_same, leaves
from engine import encode, noise, render, smooth
from transform_examples import EXAMPLES

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._base import custom_ops

IMAGES = np.stack([smooth(20, 24, seed=seed, cell=4) for seed in range(4)])
MIXED = [smooth(20 + at, 30 - at, seed=at, cell=4) for at in range(4)]
MASKS = np.stack([noise(20, 24, seed=seed)[..., 0] % 3 for seed in range(4)])
BOXES = np.float32([[[2, 3, 10, 9], [12, 1, 23, 18]]] * 4)
LABELS = np.int32([[0, 1], [1, -1], [-1, -1], [2, 0]])
POINTS = np.float32([[[[3, 4, 2], [9, 8, 1]], [[13, 2, 2], [0, 0, 0]]]] * 4)
STEPS = [T.RandomResizedCrop(16), T.RandomFlip(), T.ColorJitter(0.3, 0.3)]
FLIP = T.RandomFlip(p=1)
OBJECTS = {"box_format": "xyxy", "keypoint_names": ["left", "right"]}


def scene(**changes):
    boxes = {"boxes": BOXES, "labels": LABELS}
    return {"images": IMAGES, "bounding_boxes": boxes, "keypoints": POINTS, "segmentation_masks": MASKS} | changes


def ragged(images):
    return tf.ragged.stack([tf.RaggedTensor.from_tensor(image) for image in images])


@pytest.mark.parametrize("name", [name for name, step in EXAMPLES.items() if not step._needs_step])
def test_every_step_runs_with_static_shapes_that_are_right(name):
    def run(images, seed):
        batch = {"images": images, "segmentation_masks": MASKS[:1]}
        return tp.augment(batch, [EXAMPLES[name]], seed, one_hot_masks=3)

    traced = tf.function(run, autograph=False).get_concrete_function(tf.constant(IMAGES[:1]), tf.constant([0, 0]))
    assert_same(traced(tf.constant(IMAGES[:1]), tf.constant([1, 2])), run(IMAGES[:1], [1, 2]))


def test_every_form_of_the_same_images_gives_the_same_result():
    seeds = np.arange(8).reshape(4, 2)
    expected = tp.augment(list(map(encode, MIXED)), STEPS, seeds)
    assert expected.shape == (4, 16, 16, 3)
    for images in (MIXED, ragged(MIXED), tf.ragged.constant([image.tolist() for image in MIXED], tf.uint8)):
        assert_same(tp.augment(images, STEPS, seeds), expected)
    for at, image in enumerate(MIXED):
        assert_same(tp.augment(image, STEPS, seeds[at]), expected[at])
        assert_same(tp.augment(encode(image), STEPS, seeds[at]), expected[at])
    assert_same(tp.augment(IMAGES, STEPS, seeds), tp.augment(list(IMAGES), STEPS, seeds))


def test_jpegs_get_the_pixels_that_a_dataset_gives():
    steps, jpeg = [T.Resize(short_side=40), T.CenterCrop(32)], encode(smooth(300, 200), "JPEG", orientation=6)
    assert_same(tp.augment([jpeg], steps)[0], render(jpeg, steps))


def test_the_seed_alone_decides_and_each_image_draws_its_own():
    same = np.repeat(IMAGES[:1], 8, 0)
    first = tp.augment(same, STEPS, [1, 2]).numpy()
    assert_same(tp.augment(same, STEPS, [1, tf.constant(2, tf.int64)]), first)
    assert_same(tp.augment({"images": same, "seeds": [[1, 2]] * 8}, STEPS)["images"][7], first[0])
    others = [tp.augment(same, STEPS, seed).numpy() for seed in ([2, 1], [1, 3], [0, 3])]
    assert len({image.tobytes() for batch in [first, *others] for image in batch}) == 32


def test_a_flip_moves_every_part_and_keeps_its_type():
    instances = np.zeros((4, 2, 20, 24), bool)
    instances[:, 0, 3:9, 2:10] = instances[:, 1, 1:18, 12:23] = True
    targets = np.repeat(np.repeat(IMAGES[..., :1], 2, 1), 2, 2)
    batch = scene(instance_masks=instances, targets=targets, crowd=LABELS == 1, ids=np.arange(4), box_counts=[0] * 4)
    batch["bounding_boxes"]["labels"] = LABELS.astype(np.float32)
    present = LABELS >= 0
    points = np.float32([[[15, 8, 1], [21, 4, 2]], [[0, 0, 0], [11, 2, 2]]])
    expected = {
        "images": IMAGES[:, :, ::-1].astype(np.float32),
        "bounding_boxes": {
            "boxes": np.float32([[14, 3, 22, 9], [1, 1, 12, 18]]) * present[..., None],
            "labels": LABELS.astype(np.float32),
        },
        "keypoints": points * present[..., None, None],
        "segmentation_masks": MASKS[:, :, ::-1],
        "instance_masks": instances[..., ::-1] & present[..., None, None],
        "targets": targets[:, :, ::-1].astype(np.float32),
        "crowd": LABELS == 1,
        "ids": np.arange(4),
        "box_counts": np.int32([2, 1, 0, 2]),
    }
    assert_same(tp.augment(batch, FLIP, [0, 0], **OBJECTS), expected)


@pytest.mark.parametrize("is_ragged", [False, True])
def test_a_chain_cut_by_a_map_labels_as_the_whole_chain_does(is_ragged, tmp_path):
    table = tp.Table(scene(), **OBJECTS)
    steps = [T.Pad(4), T.RandomAffine(rotation=(90, 90)), T.CenterCrop(16), FLIP]
    options = {"box_format": "rel_yxyx", "mask_fill": 255}
    names = {name: name for name in [*scene(), "matrices"]}
    shared = {"outputs": names, "ragged": is_ragged, "shuffle": False, "batch_size": 3, "dtype": "uint8", **options}
    cut = tp.dataset(table, steps[:1], **shared).map(
        lambda batch: tp.augment(batch, steps[1:], [0, 0], keypoint_names=["left", "right"], dtype="uint8", **options)
    )
    whole = tp.dataset(table, steps, **shared)
    assert cut.element_spec == whole.element_spec
    found, expected = leaves(list(cut)), leaves(list(whole))
    assert found.keys() == expected.keys()
    for path, value in expected.items():
        np.testing.assert_allclose(found[path], value, atol=1e-3, err_msg=path, strict=True)


def test_single_samples_with_any_number_of_boxes_go_through_a_map():
    def augment(image, boxes):
        return tp.augment((image, {"boxes": boxes}), [T.CenterCrop((20, 12)), FLIP], [0, 0], box_format="xywh")

    boxes = tf.ragged.constant([[[0, 0, 3, 3], [7, 2, 4, 5]], []], tf.float32, ragged_rank=1, inner_shape=(4,))
    found = list(tf.data.Dataset.from_tensor_slices((list(map(encode, IMAGES[:2])), boxes)).map(augment))
    assert found[0][1]["boxes"].numpy().tolist() == [[7, 2, 4, 5], [0, 0, 0, 0]]
    assert found[1][1]["boxes"].shape == (0, 4)


def test_keypoints_may_stand_alone_and_leave_the_view():
    batch = {"images": IMAGES[:2], "keypoints": np.float32([[[8, 9, 2], [1, 1, 2]], [[1, 1, 1], [np.nan, 3, 2]]])}
    found = tp.augment(batch, T.CenterCrop(12))["keypoints"]
    assert found.numpy().tolist() == [[[2, 5, 2], [0, 0, 0]], [[0, 0, 0], [0, 0, 0]]]


@pytest.mark.parametrize("step", [T.MixUp(8), T.CutMix(), T.Mosaic(24)], ids=repr)
def test_mixing_takes_from_the_batch_and_blends_labels_by_what_is_shown(step):
    """Each image lights one channel of its own, so a channel's mean is that image's share."""
    one_hot = np.eye(5, dtype=np.float32)
    images = np.broadcast_to(one_hot[:, None, None], (5, 24, 24, 5))
    Batch = collections.namedtuple("Batch", "images labels weights")
    mixed = tp.augment(Batch(images, one_hot, np.arange(5.0)), step, [3, 4])
    lit = mixed.images.numpy().mean((1, 2))
    assert (np.count_nonzero(lit, 1) > 1).any()
    np.testing.assert_allclose(mixed.labels, lit / lit.sum(1, keepdims=True), atol=0.01)
    np.testing.assert_allclose(mixed.weights, mixed.labels.numpy() @ np.arange(5.0), atol=1e-5)


def test_a_mosaic_has_room_for_all_its_objects_and_masks():
    found = tp.augment(scene(), T.Mosaic(48), [0, 1], mask_fill=9, **OBJECTS)
    assert found["bounding_boxes"]["boxes"].shape == (4, 8, 4)
    assert (found["bounding_boxes"]["labels"].numpy() >= 0).sum(1).max() > 2
    soft = tp.augment({"images": IMAGES, "segmentation_masks": MASKS}, T.MixUp(8), [0, 1], one_hot_masks=3)
    np.testing.assert_allclose(soft["segmentation_masks"].numpy().sum(-1), 1, atol=1e-5)


def test_views_give_a_tuple_for_each_part_that_moves():
    images, labels = tp.augment((IMAGES, [1, 2, 3, 4]), T.Views([[FLIP], [T.CenterCrop(8)]]), [0, 0], dtype="uint8")
    assert_same(images, (IMAGES[:, :, ::-1], IMAGES[:, 6:14, 8:16]))
    assert labels == [1, 2, 3, 4]


@pytest.mark.parametrize("white", [255, 1])
def test_floats_take_colour_steps_as_the_bytes_that_they_stand_for(white):
    steps = [T.ColorJitter(0.5, 0.5, 0.5)]
    floats = np.float32(IMAGES) * np.float32(white / 255)
    expected = tp.augment({"images": IMAGES, "targets": IMAGES}, steps, [0, 1], value_range=(0, 1))
    found = tp.augment({"images": floats, "targets": floats}, steps, [0, 1], value_range=(0, 1))
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=0.01)


def test_values_of_no_known_scale_are_moved_but_not_coloured():
    standard = (np.float32(IMAGES) - 128) / 50
    assert_same(tp.augment(standard, FLIP, [0, 0]), standard[:, :, ::-1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="white is unknown"):
        tp.augment(standard, T.ColorJitter(0.2), [0, 0])
    assert tp.augment(np.float32(IMAGES) * 16, [T.WhiteLevel(4080), T.ColorJitter(0.9)], [0, 0]).numpy().max() == 4080


def test_an_own_step_between_dataset_and_augment_resumes_bit_for_bit(tmp_path):
    def own_step(images, labels, seeds):
        images += tf.random.stateless_normal(tf.shape(images), seeds[0], stddev=9)
        return tp.augment((images, labels), [*STEPS, T.CutMix()], seeds)

    def stream(**options):
        options |= {"outputs": ("images", "labels", "seeds"), "label_mode": "categorical", "batch_size": 2}
        return tp.dataset((IMAGES, [0, 1, 2, 3]), seed=5, repeat=True, **options).map(own_step, 2)

    whole = list(stream().take(6))
    assert len({images.numpy().tobytes() for images, _ in whole}) == 6
    assert_same(list(stream(start_step=4).take(2)), whole[4:])
    first, second = iter(stream()), iter(stream())
    next(first)
    tf.train.Checkpoint(data=second).read(tf.train.Checkpoint(data=first).write(tmp_path / "state"))
    assert_same(next(second), whole[1])


def test_seeds_differ_for_each_sample_and_each_pass():
    batches = tp.batches(IMAGES, outputs="seeds", shuffle=False, seed=0)
    assert len(np.unique([*batches, *batches])) == 16


def test_a_training_step_may_augment_under_a_gradient_tape():
    weight = tf.Variable(2.0)
    scaled_mean = tf.function(lambda images: weight * tf.reduce_mean(tp.augment(images * weight, FLIP, [0, 0])))
    with tf.GradientTape() as tape:
        result = scaled_mean(tf.ones([1, 4, 4, 3]))
    assert tape.gradient(result, weight) == 2


def boxes(**changes):
    return scene(bounding_boxes={"boxes": BOXES, "labels": LABELS} | changes)


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (IMAGES, {"seed": None}, "RandomFlip is random"),
        (IMAGES, {"seed": 7}, r"seed must be two numbers.*int32 \[\]"),
        (IMAGES, {"seed": [0.5, 1]}, "whole numbers"),
        (IMAGES, {"seed": [[0, 1]] * 3}, r"\(4, 2\).*has \(3, 2\)"),
        ({"image": IMAGES}, {}, """needs "images", but has 'image'"""),
        ({"images": IMAGES, "masks": MASKS}, {}, r"'masks' is uint8 \[4, 20, 24\], and would stay"),
        ({"images": IMAGES, "mask": [b""] * 4}, {}, "'mask' is string"),
        ((IMAGES, MASKS), {}, "'labels' is uint8.*segmentation_masks"),
        ((IMAGES, [1, 2, 3]), {}, r"4 images, but 'labels' is int32 \[3\]"),
        ((IMAGES, [1, 2, 3, 4]), {"transforms": T.MixUp()}, "tf.one_hot"),
        ({"images": IMAGES, "age": [1.0] * 4}, {"transforms": T.MixUp()}, "no one value of 'age'"),
        (IMAGES[0], {"transforms": T.CutMix()}, "this is one image"),
        (IMAGES[..., 0], {}, "could be a batch without channels"),
        (IMAGES[None], {}, r"uint8 \[1, 4, 20, 24, 3\]"),
        (IMAGES[:0], {}, "the batch is empty"),
        (IMAGES[:, :0], {}, "not 4x0x24x3"),
        (IMAGES.astype(np.complex64), {}, "complex64"),
        (MIXED, {}, "image 1 of the batch: it comes out as 21x29x3"),
        (tf.ragged.constant([[[1, 2], [3]]]), {}, "must be a rectangle"),
        (tf.ragged.constant([[[1]], []]), {}, "number 1 of the images is empty"),
        ([encode(IMAGES[0]), b"<html>"], {}, "image 1 of the batch"),
        (encode(np.uint16(MASKS[0]) * 9999), {}, "more than 8 bits"),
        (IMAGES, {"max_pixels": 99}, "past the limit of 99"),
        (IMAGES, {"transforms": T.RandomObjectCrop(8)}, "needs"),
        (scene(), {"box_format": None}, "needs a box_format"),
        (scene(), {"keypoint_names": None}, "pass keypoint_names"),
        (scene(), {"keypoint_names": ["nose"]}, "has 1 names, but each object has 2"),
        (scene(), {"keypoint_names": ["left_eye", "nose"]}, "no partners"),
        (scene(), {"transforms": T.Pad(2)}, "pass mask_fill=0"),
        (scene(), {"mask_fill": -1}, "mask_fill, for uint8 masks"),
        (scene(), {"transforms": T.Pad(2, border="reflect")}, "mirror images"),
        (scene(segmentation_masks=MASKS[:3]), {}, "4 images, but 3 segmentation_masks"),
        (scene(segmentation_masks=MASKS[:, 1:]), {}, "its mask: it is 24x19 but the image 24x20"),
        (scene(segmentation_masks=IMAGES), {}, "have 3 channels"),
        (scene(segmentation_masks=MASKS / 2), {}, "no class number"),
        (scene(targets=IMAGES[:, 1:]), {}, "no whole multiple"),
        (scene(keypoints=POINTS[..., :2]), {}, "the third number"),
        (scene(keypoints=POINTS[:, :1]), {}, r"\(4, 2, any, 3\), but have \(4, 1, 2, 3\)"),
        (scene(keypoints=POINTS * 2), {}, "third number is 4"),
        (scene(instance_masks=np.zeros((4, 2, 5, 5))), {}, "its instance masks 5x5"),
        (scene(bounding_boxes=BOXES), {}, "must be a dict"),
        (boxes(classes=LABELS), {}, "has 'boxes', 'labels', 'classes'"),
        (boxes(boxes=BOXES[..., :3]), {}, r"\[batch, objects, 4\], but are float32 \[4, 2, 3\]"),
        (boxes(boxes=BOXES[:3]), {}, r"\(4, any, 4\), but have \(3, 2, 4\)"),
        (boxes(boxes=BOXES[..., ::-1]), {}, "ends before it starts"),
        (boxes(boxes=BOXES * np.nan), {}, "is not finite"),
        (boxes(boxes=BOXES / 24), {}, "fractions"),
        (boxes(), {"box_format": "rel_xyxy"}, "fractions"),
        (boxes(labels=LABELS + 0.5), {}, "no class number"),
        (boxes(boxes=ragged(BOXES), labels=tf.ragged.constant([[0], [1, 1], [], [0]])), {}, "as many"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_input_is_refused_with_what_was_found(batch, options, message):
    with pytest.raises((ValueError, tf.errors.OpError), match=message):
        tp.augment(batch, **{"transforms": FLIP, "seed": [0, 0]} | OBJECTS | options)


def test_no_tensor_crashes_the_op(monkeypatch):
    """The op's inputs are swapped for tensors of any type, shape and value, behind the checks in Python."""
    op, calls = custom_ops.library().tfpicpac_augment, []
    monkeypatch.setattr(custom_ops.library(), "tfpicpac_augment", lambda *a, **k: calls.append((a, k)) or op(*a, **k))
    batch = scene(images=list(IMAGES), targets=IMAGES, instance_masks=np.ones((4, 2, 20, 24)), crowd=LABELS > 0)
    tp.augment(
        batch, [T.RandomAffine(rotation=30), T.Mosaic(16), T.RandomObjectCrop(8)], [0, 0], mask_fill=0, **OBJECTS
    )
    [((seed, inputs), options)] = calls
    random, refused = np.random.default_rng(0), 0
    for _ in range(400):
        changed = list(inputs)
        at = random.integers(len(inputs))
        shape = inputs[at].shape if random.random() < 0.6 else random.integers(0, 5, random.integers(0, 6))
        values = random.choice([0, 1, 2, 3, 24, -1, 1e-30, 9e8, 2**31, 2**62, -(2**63), np.nan], random.integers(1, 4))
        dtype = inputs[at].dtype if random.random() < 0.7 else random.choice(["bool", "int64", "half", "complex64"])
        changed[at] = tf.cast(random.choice(values, shape), dtype) if random.random() < 0.9 else tf.fill(shape, "text")
        try:
            op(seed, changed, **options)
        except (tf.errors.InvalidArgumentError, tf.errors.DataLossError):
            refused += 1
    assert 200 < refused < 400
