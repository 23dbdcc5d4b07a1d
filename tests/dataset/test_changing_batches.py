"""Schedule, PerBatch and PadToBatch: batches that differ from each other, and the labels that follow them."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from batches import assert_same
from engine import encode, noise
from scenes import write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac.targets import Anchors, CenterHeatmaps, DenseAnchors, KeypointHeatmaps, KeypointMaps
from tfpicpac.transforms._parsing import parse_transforms

SIZES = [(20, 31), (33, 18), (24, 24), (17, 40), (28, 22), (21, 26)]
GROWING = T.Schedule({0: T.RandomResizedCrop(8), 3: [T.Mosaic(12), T.RandomFlip()], 5: T.Resize((16, 20))})
MULTI_SCALE = T.PerBatch(T.OneOf([T.Resize(16), T.Resize((24, 40)), T.Resize(32)]))


def record(number, size):
    image = noise(*size, seed=number) // 2 + 1
    thing = tp.Object(number % 2, xyxy=(2, 3, 12 + number, 15), keypoints=[(6, 7, 2)])
    target = image.repeat(2, 0).repeat(2, 1)
    return {"image": image, "objects": [thing], "mask": image[..., 0] % 3, "target": target}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    records = itertools.starmap(record, enumerate(SIZES))
    return write(tmp_path_factory.mktemp("batches") / "a.db", records, keypoint_names=["nose"])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Each image is of one value, and of one size."""
    records = [{"image": np.full((8, 8), 20 * number + 20, np.uint8), "label": number} for number in range(8)]
    return write(tmp_path_factory.mktemp("batches") / "plain.db", records)


def stream(source, steps, count, **options):
    options = {"outputs": "images", "batch_size": 3, "repeat": True, "seed": 0} | options
    return list(itertools.islice(tp.batches(source, steps, **options), count))


def test_a_schedule_changes_at_its_steps_and_each_stage_draws_as_it_would_alone(database):
    found = stream(database, GROWING, 7)
    assert [images.shape[1:3] for images in found] == [(8, 8)] * 3 + [(12, 12)] * 2 + [(16, 20)] * 2
    assert_same(found[3:5], stream(database, [T.Mosaic(12), T.RandomFlip()], 5)[3:])


def test_a_schedule_counts_the_global_step_when_it_is_resumed_or_sharded(database):
    whole = stream(database, GROWING, 8)
    assert_same(stream(database, GROWING, 4, start_step=4), whole[4:])
    assert_same(stream(database, GROWING, 4, shard=(1, 2)), whole[1::2])


def test_partners_take_the_stage_of_their_sample(plain):
    steps = [T.Schedule({0: [], 2: T.Normalize(0, 2)}), T.Mosaic(8)]
    values = [set(np.unique(images.round())) for images in stream(plain, steps, 4, batch_size=8)]
    assert values == [set(range(20, 161, 20))] * 2 + [set(range(10, 81, 10))] * 2


def test_the_dataset_gives_the_same_batches_with_unknown_sides_and_restores_its_place(database, tmp_path):
    steps = [GROWING, T.PerBatch(T.Resize(scale=(1, 2))), T.RandomCrop(6, max_size=30), T.PadToBatch(4)]
    options = {"outputs": ("images", "padding_masks", "segmentation_masks", Anchors(16, strides=[4]))}
    options |= {"batch_size": 3, "repeat": True, "seed": 0}
    dataset, expected = tp.dataset(database, steps, **options), stream(database, steps, 7, **options)
    shapes = [spec.shape.as_list() for spec in tf.nest.flatten(dataset.element_spec)]
    assert shapes == [[3, None, None, 3], [3, None, None], [3, None, None, 1], [3, None], [3, None, 4]]
    iterator, restored = iter(dataset), iter(dataset)
    assert_same([next(iterator) for _ in range(4)], expected[:4])
    tf.train.Checkpoint(data=restored).read(tf.train.Checkpoint(data=iterator).write(str(tmp_path / "saved")))
    assert_same([next(restored) for _ in range(3)], expected[4:])


def test_a_size_that_all_stages_share_stays_static(database):
    steps = T.Schedule({0: T.Mosaic(16), 9: T.Resize(16)})
    assert tp.dataset(database, steps, outputs="images", repeat=True).element_spec.shape == (32, 16, 16, 3)


def test_per_batch_draws_once_for_a_batch_and_anew_for_the_next(database):
    # The crop takes more random numbers for some images than for others.
    steps = [T.PerBatch([T.RandomResizedCrop(8, scale=(0.8, 1)), T.RandomFlip()])]
    flipped = np.array([matrices[:, 0, 0] < 0 for matrices in stream(database, steps, 100, outputs="matrices")])
    assert (flipped == flipped[:, :1]).all()
    assert 35 < flipped[:, 0].sum() < 65


def test_per_batch_mixes_by_one_share_with_partners_that_draw_for_themselves(plain):
    outputs = {"outputs": "labels", "label_mode": "categorical", "batch_size": 8}
    shares = np.array([labels.max(1) for labels in stream(plain, T.PerBatch(T.MixUp(1)), 5, **outputs)])
    np.testing.assert_allclose(shares, shares[:, :1].repeat(8, 1), rtol=1e-6)
    assert len(set(shares[:, 0])) == 5
    # In each tile, the fill shows where that image's crop was.
    steps = [T.RandomCrop(16), T.PerBatch(T.Mosaic(32, center=0.5))]
    (shown,) = stream(plain, steps, 1, outputs="padding_masks", batch_size=8)
    tiles = shown.reshape(8, 2, 16, 2, 16).transpose(0, 1, 3, 2, 4).reshape(32, -1)
    assert len(np.unique(tiles, axis=0)) > 20


def test_partners_share_a_draw_that_is_made_for_the_batch(plain):
    steps = T.PerBatch([T.RandomCrop(16), T.Mosaic(32, center=0.5)])
    for shown in stream(plain, steps, 4, outputs="padding_masks"):
        assert (shown == np.tile(shown[0, :16, :16], (2, 2))).all()


@pytest.mark.parametrize("multiple", [1, 8])
def test_every_output_is_padded_to_the_largest_image_of_its_batch(database, multiple):
    names = ("ids", "images", "padding_masks", "segmentation_masks", "targets", "bounding_boxes")
    options = {"outputs": names, "box_format": "rel_xyxy", "shuffle": False, "repeat": False}
    for ids, images, shown, masks, targets, objects in stream(database, T.PadToBatch(multiple), 2, **options):
        size = -(-np.max([SIZES[id] for id in ids], 0) // multiple) * multiple
        for row, id in enumerate(ids):
            stored = record(id, SIZES[id])
            margins = np.c_[[0, 0, 0], [*(size - SIZES[id]), 0]]
            np.testing.assert_array_equal(images[row], np.pad(stored["image"], margins))
            np.testing.assert_array_equal(shown[row], images[row, ..., 0] > 0)
            np.testing.assert_array_equal(masks[row, ..., 0], np.pad(stored["mask"], margins[:2], constant_values=255))
            np.testing.assert_array_equal(targets[row], np.pad(stored["target"], 2 * margins))
            np.testing.assert_allclose(objects["boxes"][row, 0] * np.tile(size[::-1], 2), (2, 3, 12 + id, 15), 1e-6)


def test_each_view_is_padded_to_a_size_of_its_own(database):
    steps = [T.Views([[], T.Resize(height=10)]), T.PadToBatch()]
    ((whole, small),) = stream(database, steps, 1, batch_size=6)
    assert (whole.shape, small.shape) == ((6, 33, 40, 3), (6, 10, 24, 3))


def test_a_stand_in_that_is_larger_than_its_batch_is_not_cut(tmp_path):
    files = [encode(noise(8, 8)), encode(noise(8, 8))[:-40], encode(noise(12, 30) | 1)]
    for number, data in enumerate(files):
        (tmp_path / f"{number}.png").write_bytes(data)
    options = {"outputs": ("padding_masks", "images", "original_sizes"), "on_error": "skip", "batch_size": 2}
    for shown, _, sizes in stream(sorted(tmp_path.glob("*.png")), T.PadToBatch(), 30, **options):
        np.testing.assert_array_equal(shown.sum((1, 2)), sizes.prod(1))
        assert shown.shape[1:] == tuple(sizes.max(0))


def test_padding_masks_show_the_padding_of_any_step(database):
    steps = [T.RandomZoomOut(), T.Resize(40, letterbox=True, interpolation="nearest"), T.Pad(3)]
    for images, shown in stream(database, steps, 4, outputs=("images", "padding_masks")):
        assert (images[shown] > 0).mean() > 0.99
        assert (images[~shown] > 0).mean() < 0.06  # the pixels that an edge passes through


@pytest.mark.parametrize(
    "make",
    [
        lambda size: Anchors(size, strides=(4, 7.5), force=None),
        lambda size: CenterHeatmaps(size, 2),
        lambda size: DenseAnchors(size, stride=4),
        lambda size: KeypointHeatmaps(size, 1),
        lambda size: KeypointMaps(size, 1),
    ],
)
def test_targets_are_made_for_the_size_of_each_batch(database, make):
    outputs, sizes = ("images", "bounding_boxes", "keypoints", make(32)), set()
    for images, objects, keypoints, made in stream(database, MULTI_SCALE, 8, outputs=outputs, box_format="xyxy"):
        sizes.add(images.shape[1:3])
        target = make(images.shape[1:3])
        if isinstance(target, KeypointHeatmaps | KeypointMaps):
            expected = target(keypoints, objects["labels"])
        else:
            expected = target(objects["boxes"], objects["labels"], box_format="xyxy")
        for name, value in expected.items():
            np.testing.assert_allclose(made[name], value, atol=1e-4, strict=True)
    assert len(sizes) == 3


def test_augment_draws_once_for_a_batch_and_pads_it():
    images = [record(number, size)["image"] for number, size in enumerate(SIZES[:2])]
    padded = tp.augment(images, T.PadToBatch(2), dtype="uint8").numpy()
    np.testing.assert_array_equal(padded[1], np.pad(images[1], ((0, 1), (0, 14), (0, 0))))
    sizes = {tuple(tp.augment(images, MULTI_SCALE, seed=[0, step]).shape[1:3]) for step in range(12)}
    assert sizes == {(16, 16), (24, 40), (32, 32)}
    with pytest.raises(ValueError, match="Schedule counts a dataset's batches"):
        tp.augment(images, GROWING, seed=[0, 0])


def test_augment_adds_its_own_padding_to_the_padding_masks(database):
    outputs = {name: name for name in ("images", "padding_masks")}
    first, later = T.PadToBatch(), [T.RandomFlip(p=1), T.Pad(2, border="edge")]
    (batch,), (expected,) = (stream(database, steps, 1, outputs=outputs) for steps in (first, [first, *later]))
    assert_same(tp.augment(batch, later, seed=[0, 0]), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Schedule({0: Resize(8)})", {"repeat": False}, "pass repeat=True"),
        ("Schedule({5: Resize(8)})", {}, "needs a stage for step 0"),
        ("Schedule({0: [], 0.5: []})", {}, "a stage's step must be an integer"),
        ("Schedule([Resize(8)])", {}, "stages must be a dict"),
        ("Schedule({0: Schedule({0: []})})", {}, "holds another"),
        ("Schedule({0: Resize(8), 9: []})", {}, "a batch needs one size"),
        ("Schedule({0: Resize(8), 9: Resize(short_side=(8, 9))})", {}, "random sizes"),
        ("Schedule({0: [], 9: Normalize(9, 9)}), ColorJitter(0.1)", {}, "cannot follow Normalize"),
        ("Resize(8), Schedule({0: [], 9: MixUp(32)})", {"outputs": "segmentation_masks"}, "two classes"),
        ("Schedule({0: [], 9: Pad(1, border='reflect')})", {"outputs": "keypoints"}, "mirror images"),
        ("PerBatch(Resize(short_side=(8, 9)))", {}, "a batch needs one size"),
        ("RandomApply(PerBatch(OneOf([Resize(8), Resize(9)])))", {}, "random sizes"),
        ("PadToBatch(), RandomRotate90()", {}, "random sizes"),
        ("PerBatch(RandomIoUCrop())", {}, "draws by each image's objects"),
        ("PadToBatch()", {"outputs": Anchors(32, strides=[8], grids=[(3, 3)])}, "with your own boxes or grids"),
    ],
)
def test_what_cannot_work_is_refused_when_the_dataset_is_built(database, text, options, message):
    with pytest.raises(ValueError, match=message):
        tp.batches(database, parse_transforms(text), **{"outputs": "images", "repeat": True} | options)
