import itertools

import cv2
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from loader_cases import assert_same, assert_trains, each_case, first_in_function, noise
from scipy import ndimage

import tfpicpac as tp
from tfpicpac._base import custom_ops
from tfpicpac.loaders import retinanet
from tfpicpac.loaders.retinanet import Contrast, FlipLR, FlipUD, Rotate, Rotate1, _resizing
from tfpicpac.loaders.retinanet._anchors import level_sizes


class InMemory(retinanet.Dataset):
    def __init__(self, *examples):
        super().__init__()
        for index, (image, masks, ids) in enumerate(examples):
            self.add_image(f"img{index}", None, image=image, masks=masks, ids=np.asarray(ids))
        self.prepare()

    def load_image(self, image_id):
        return self.image_info[image_id]["image"]

    def load_masks_ids(self, image_id):
        return self.image_info[image_id]["masks"], self.image_info[image_id]["ids"]


def configured(**settings):
    small = {"shortest_side": 128, "longest_side": 128, "num_object_classes": 3}
    return type("Settings", (retinanet.Config,), small | settings)()


def recorded(case):
    names = ("image", "masks", "class_ids")
    return InMemory(*([case.inputs[f"{name}{i}"] for name in names] for i in range(case.args["num_images"])))


def painted(height, width, *boxes):
    """Each object is a rectangle that is white in a channel of its own."""
    masks = np.zeros((height, width, 3), bool)
    for index, (y1, x1, y2, x2) in enumerate(boxes):
        masks[y1:y2, x1:x2, index] = True
    return masks * np.uint8(255), masks[..., : len(boxes)], range(1, len(boxes) + 1)


def anchors_for(height, width, denser=False):
    config = retinanet.Config
    sizes = level_sizes(height, width)
    return np.concatenate(retinanet.anchors_from_fpn(config.scales, config.ratios, sizes, config.fmap_strides, denser))


def take(batches, count):
    taken = list(itertools.islice(batches, count))
    return {key: np.stack([batch[key] for batch in taken]) for key in taken[0]}


def assert_same_batches(got, wanted):
    assert got.keys() == wanted.keys()
    for key in wanted:
        assert_same(got[key], wanted[key])


@each_case("retina_anchors")
def test_recorded_anchors(case):
    arguments = dict(case.args)
    sizes, step = level_sizes(arguments.pop("height"), arguments.pop("width")), arguments.pop("sample_step")
    assert list(map(list, sizes)) == case.expect["fmap_sizes"]
    levels = retinanet.anchors_from_fpn(fmap_sizes=sizes, **arguments)
    assert list(map(len, levels)) == case.expect["per_level"]
    assert_same(np.concatenate(levels)[::step], case.outputs["anchors"])


@each_case("retina_targets")
def test_recorded_targets(case):
    anchors = anchors_for(case.args["height"], case.args["width"], case.args["denser"])
    boxes, ids = case.inputs["boxes"], case.inputs["class_ids"]
    indicators, classes, offsets = retinanet.anchors_targets(anchors, boxes, ids, 3)
    if case.defect in ("R1", "R2"):
        overlapping = retinanet.compute_ious(anchors, boxes).any(axis=0)
        assert not overlapping.all() or not len(boxes)
        assert_same(indicators, retinanet.anchors_targets(anchors, boxes[overlapping], ids[overlapping], 3)[0])
        assert (indicators == -1).all() != overlapping.any() and (indicators == 1).mean() < 0.05
        assert np.isfinite(offsets).all() and classes.sum() == (indicators == 1).sum()
    else:
        assert_same(indicators, case.outputs["indicators"])
        assert_same(classes, case.outputs["class_ids"])
        assert_same(offsets, case.outputs["offsets"], 1e-5)


@each_case("retina_resize")
def test_recorded_resizing(case, monkeypatch):
    arguments, wanted = dict(case.args), dict(case.outputs)
    origin = arguments.pop("crop_origin")
    pinned = type("Pinned", (), {"spec": lambda **options: custom_ops.spec(**options, origin=origin)})
    monkeypatch.setattr(_resizing, "custom_ops", pinned)
    image, masks, ids = (case.inputs[name] for name in ("image", "masks", "class_ids"))
    if case.defect == "R6":
        scaled = ndimage.zoom(masks, (1.6, 1.6, 1), order=0, mode="nearest")
        wanted["masks"], wanted["class_ids"] = np.pad(scaled, case.expect["padding"]), ids
        extents = [ndimage.find_objects(mask.astype(int))[0] for mask in np.moveaxis(wanted["masks"], 2, 0)]
        wanted["boxes"] = np.int32([(y.start, x.start, y.stop, x.stop) for y, x in extents])
        assert not np.array_equal(wanted["masks"], case.outputs["masks"])

    resized, *placement = retinanet.resize_image(image, **arguments)
    assert_same(resized, wanted["image"], 1)
    for name, value in zip(("window", "scale", "padding", "crop"), placement, strict=True):
        assert np.array(value).tolist() == case.expect[name]
    all_masks = retinanet.resize_masks(masks, *placement[1:])
    shown = all_masks.any(axis=(0, 1))
    assert_same(all_masks[..., shown], wanted["masks"])
    assert_same(retinanet.masks_boxes(all_masks)[shown], wanted["boxes"])
    assert not retinanet.masks_boxes(all_masks)[~shown].any()

    for layout in np.ascontiguousarray, np.asfortranarray:
        loaded, boxes, class_ids, cache = InMemory((image, layout(masks), ids)).load_data(0, **arguments)
        assert_same(loaded, resized)
        assert_same(boxes, wanted["boxes"])
        assert_same(class_ids, wanted["class_ids"])
        assert_same(cache[0], wanted["masks"])
        assert cache[1:] == (*placement, image.shape, resized.shape)


@given(st.integers(1, 50), st.integers(1, 50), st.integers(25, 60), st.sampled_from(["crop", "pad_square"]))
def test_resizing_equals_scipys_at_any_size(height, width, side, mode):
    np.random.seed(0)
    image = noise(height, width, 3)
    masks = image > 240
    got, boxes, _, (got_masks, _, scale, padding, crop, *_) = InMemory((image, masks, [1, 2, 3])).load_data(
        0, side // 2, side, 1.0, mode
    )
    zoom = [max(round(length * scale), 1) / length for length in (height, width)] + [1]
    image = ndimage.zoom(image.astype(float), zoom, order=1, mode="mirror", grid_mode=True).astype(np.uint8)
    masks = ndimage.zoom(masks, zoom, order=0, mode="nearest")
    y, x, rows, columns = crop or (0, 0, side, side)
    image, masks = (np.pad(array, padding)[y : y + rows, x : x + columns] for array in (image, masks))
    assert_same(got, image, 1)
    assert_same(got_masks, masks[..., masks.any(axis=(0, 1))])
    assert_same(boxes, retinanet.masks_boxes(got_masks))


@each_case("retina_batches")
def test_recorded_batches(case):
    arguments, wanted = dict(case.args), dict(case.outputs)
    if case.defect == "R5":
        with pytest.raises(ValueError, match="only together"):
            configured(**arguments)
        del arguments["offsets_std"]  # which the original ignored
    got = take(retinanet.data_generator(recorded(case), configured(**arguments), False), arguments["num_batches"])
    if case.defect == "R1":
        (empty,) = [i for i in range(2) if not case.inputs[f"masks{i}"].any()]
        assert not wanted["images"][0, empty].any()
        wanted["images"][0, empty] = retinanet.resize_image(case.inputs[f"image{empty}"], 128, 128, 1, "pad_square")[0]
        wanted["images"][0, empty] /= 255
        wanted["gt_anchor_indicators"][0, empty] = -1
    level = 1 / min(arguments.get("channels_std", [1 if "channels_mean" in arguments else 255]))
    assert got.keys() == wanted.keys()
    for key, tolerance in zip(sorted(got), (0, 0, 1e-4, level * 1.0001), strict=True):
        assert_same(got[key], wanted[key], tolerance)


@each_case("retina_stats")
def test_recorded_statistics(case):
    meta, stats = retinanet.get_ds_info(recorded(case), configured(**case.args))
    assert [{"id": item["id"], "info": item["info"].tolist()} for item in meta] == case.expect["meta"]
    names = "image_sizes channel_means box_sizes num_objects num_positive num_neutral num_negative"
    for got, wanted in zip(stats, [*map(case.expect.get, names.split()), case.outputs.values()], strict=True):
        for one, other in zip(got, wanted, strict=True):
            np.testing.assert_allclose(one, other, rtol=0, atol=1e-5)


def test_config_derives_sizes_and_counts(capsys):
    config = configured(
        shortest_side=512, num_gpus=2, num_train_images=9, num_val_images=4, denser=True, backbone="r50"
    )
    assert (config.image_shape, config.fmap_sizes[3:], config.num_anchors_per_pixel) == (
        (512, 512, 3),
        [(7, 7), (3, 3)],
        9,
    )
    assert (config.batch_size_global, config.steps_per_epoch, config.validation_steps) == (4, 3, 1)
    config.display()
    assert {"backbone", "r50", "steps_per_epoch"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"more_scales": True, "longest_side": 256}, "equal"),
        ({"offsets_mean": [0, 0, 0, 0]}, "only together"),
        ({"shortest_side": 100}, "multiple of 128"),
        ({"resize_mode": "square"}, "pad_square"),
        ({"augmenters": [FlipLR]}, r"FlipLR\(\)"),
        ({"channels_std": [1, 0, 1]}, "channels_std"),
    ],
)
def test_bad_configs(settings, text):
    with pytest.raises(ValueError, match=text):
        configured(**settings)


def test_dataset_keeps_its_books(tmp_path):
    cv2.imwrite(str(tmp_path / "grey.png"), grey := noise(5, 7))
    dataset = retinanet.Dataset()
    for class_id, name in (7, "cell"), (7, "again"), (0, "nothing"):
        dataset.add_class(class_id, name)
    dataset.add_image("first", tmp_path / "grey.png", width=7)
    with pytest.raises(ValueError, match="prepare"):
        retinanet.data_generator(dataset, configured())
    dataset.prepare()
    assert (dataset.get_info()[0].tolist(), dataset.get_info()[1]) == ([0, 1], ["background", "cell"])
    assert (dataset.reference("first"), dataset.reference("other"), dataset.get_image_info(0)["width"]) == (0, None, 7)
    assert_same(dataset.load_image(0), np.dstack([grey] * 3))


def test_offsets_and_their_inverse():
    anchors, boxes = np.float32([[0, 0, 10, 20], [5, 5, 6, 9]]), np.float32([[5, 0, 25, 10], [5, 5, 6, 9]])
    offsets = retinanet.compute_offsets(anchors, boxes)
    assert_same(offsets, np.float32([[1, -0.25, np.log(2), -np.log(2)], [0, 0, 0, 0]]), 1e-6)
    assert_same(retinanet.apply_offsets(anchors, offsets), boxes, 1e-5)
    assert_same(tf.function(retinanet.apply_offsets, autograph=False)(anchors, offsets), boxes, 1e-5)
    assert_same(retinanet.compute_ious(anchors, boxes), np.array([[50 / 350, 4 / 200], [4 / 200, 1]]), 1e-12)


def test_augmenters_equal_their_references():
    image = noise(21, 30, 3)
    for seed in range(4):
        assert_same(Rotate().augment(seed, image), np.rot90(image, seed))
    assert_same(Rotate1().augment(31, image), image)
    turn = cv2.getRotationMatrix2D((14.5, 10), 0.9 * 32, 1)
    wanted = cv2.warpAffine(image, turn, (30, 21), flags=cv2.INTER_NEAREST)
    assert (Rotate1().augment(32, image).numpy() != wanted).mean() < 0.01
    assert_same(Contrast(1.7, 1.7).augment(0, image), tf.image.adjust_contrast(image, 1.7).numpy(), 1)
    corners = {FlipUD().augment(seed, FlipLR().augment(seed, image))[0, 0, 0].numpy() for seed in range(30)}
    assert corners == set(image[::20, ::29, 0].flat)


def test_an_image_that_equals_its_masks_stays_so():
    np.random.seed(0)
    dataset = InMemory(painted(150, 170, (10, 20, 90, 60), (70, 100, 150, 170), (60, 60, 80, 110)))
    for _ in range(40):
        image, boxes, ids, cache = dataset.load_data(0, 128, augmenters=[FlipLR(), Rotate1(), FlipUD(), Rotate()])
        assert_same(image[..., ids - 1] > 0, cache[0])
        assert_same(boxes, retinanet.masks_boxes(image[..., ids - 1]))


def test_flips_are_independent_and_targets_follow_them_on_every_thread():
    config = configured(augmenters=[FlipLR(), FlipUD()], batch_size_per_gpu=4)
    batches = take(retinanet.data_generator(InMemory(painted(128, 128, (4, 8, 40, 50))), config, seed=0), 25)
    anchors, seen = anchors_for(128, 128), []
    for image, indicators, _, offsets in zip(*map(np.concatenate, batches.values()), strict=True):
        (box,) = retinanet.masks_boxes(image[..., :1])
        assert np.abs(retinanet.apply_offsets(anchors, offsets)[indicators == 1] - box).max() < 1e-3
        seen.append(tuple(box))
    assert len(set(seen)) == 4 and min(map(seen.count, seen)) > 12


def test_crops_are_drawn_again_until_an_object_shows():
    np.random.seed(0)
    dataset = InMemory(painted(128, 131, (0, 0, 9, 1)))
    crops = [dataset.load_data(0, 128, max_num_crops=1)[3][4][1] for _ in range(40)]
    assert set(crops) == {0, 1, 2, 3}
    assert all(len(dataset.load_data(0, 128, max_num_crops=100)[1]) == 1 for _ in range(10))


def test_every_epoch_is_shuffled_and_topped_up_from_its_start():
    dataset = InMemory(*((np.full((128, 128, 3), i, np.uint8), np.zeros((0, 0, 0)), []) for i in range(7)))
    batches = retinanet.data_generator(dataset, configured(batch_size_per_gpu=3, channels_std=1), seed=0)
    epochs = take(batches, 9)["images"][..., 0, 0, 0].reshape(3, 9)
    assert (np.sort(epochs[:, :7]) == np.arange(7)).all() and (epochs[:, 7:] == epochs[:, :2]).all()
    assert len({tuple(range(7)), *map(tuple, epochs[:, :7])}) == 4


def test_more_scales_and_augmenters_are_for_training_only():
    dataset = InMemory((np.full((128, 256, 3), 255, np.uint8), np.ones((128, 256, 1)), [1]))
    config = configured(more_scales=True, batch_size_per_gpu=60, augmenters=[Contrast(0, 0)])
    means = next(retinanet.data_generator(dataset, config, seed=0))["images"][:, 0, 0, 0]
    assert 18 < (means == 1).sum() < 42 and set(np.round(means, 2)) == {0.5, 1}
    assert (next(retinanet.data_generator(dataset, config, subset="val"))["images"] == 1).all()


@pytest.mark.parametrize(("mode", "size"), [("pad_fpn", (256, 384)), ("none", (140, 300))])
def test_anchors_follow_the_batchs_own_size(mode, size):
    dataset = InMemory(painted(140, 130, (10, 10, 60, 70)), painted(128, 300, (20, 200, 100, 290)))
    batch = next(iter(retinanet.dataset(dataset, configured(resize_mode=mode), False)))
    assert batch["images"].shape == (2, *size, 3)
    for index, image in enumerate(batch["images"].numpy()):
        wanted = retinanet.anchors_targets(anchors_for(*size), retinanet.masks_boxes(image[..., :1]), [1], 3)
        for key, array in zip(("indicators", "class_ids", "offsets"), wanted, strict=True):
            assert_same(batch[f"gt_anchor_{key}"][index], array)


def test_a_users_augmenter_runs_in_its_place_and_on_the_image_alone():
    class Stamp:
        def augment(self, seed, image):
            seeds.append(seed)
            return tf.tensor_scatter_nd_update(image, [[0, 0, 2]], [200])

    np.random.seed(1)
    seeds, example = [], painted(128, 128, (4, 8, 40, 50))
    for _ in range(6):
        image, _, _, cache = InMemory(example).load_data(0, 128, augmenters=[Stamp(), Rotate()])
        assert np.rot90(image, -seeds[-1])[0, 0, 2] == 200
        assert_same(cache[0], np.rot90(example[1], seeds[-1]))


def test_an_overridden_load_data_is_used():
    class Relabelled(InMemory):
        def load_data(self, *arguments):
            image, boxes, ids, cache = super().load_data(*arguments)
            return image, boxes, ids + 2, cache

    batch = next(retinanet.data_generator(Relabelled(painted(128, 128, (4, 8, 40, 50))), configured()))
    assert batch["gt_anchor_class_ids"].any(axis=(0, 1)).tolist() == [False, False, True]


def test_errors_surface_with_the_image():
    class Shrink:
        def augment(self, seed, image):
            return image[1:]

    image, masks, _ = good = painted(128, 128, (4, 8, 40, 50))
    for example, settings, text in (
        ((image, masks, [4]), {}, "'img0'.* class id 4"),
        ((image, masks[1:], [1]), {}, r"'img0'.* \(128, 128, 1\), not \(127, 128, 1\)"),
        ((image / 255, masks, [1]), {}, "'img0'.* uint8"),
        (good, {"augmenters": [Shrink()]}, "Shrink.augment must keep"),
    ):
        with pytest.raises(ValueError, match=text):
            next(retinanet.data_generator(InMemory(example), configured(**settings)))
    broken = InMemory(good)
    del broken.image_info[0]["masks"]
    with pytest.raises(KeyError, match="masks"):
        next(retinanet.data_generator(broken, configured()))
    with pytest.raises(tf.errors.OpError, match="KeyError: 'masks'"):
        next(iter(retinanet.dataset(broken, configured())))


@pytest.fixture
def twins(tmp_path):
    """A database, and a Dataset of the same pixels."""
    examples, ys_xs = [], np.mgrid[:140, :200] + 0.5
    with tp.Writer(tmp_path / "cells.db", classes=["a", "b", "c"]) as writer:
        for i in range(3):
            encoded = cv2.imencode(".jpg", noise(140, 200, 3 if i else 1, seed=i))[1]
            disc = np.hypot(ys_xs[0] - 60, ys_xs[1] - 50 * i - 40) < 25
            triangle = (ys_xs[0] > 20) & (ys_xs[1] < 150) & (ys_xs[1] - ys_xs[0] > 30.25)
            objects = [
                tp.Object("c", mask=disc),
                tp.Object("a", polygons=[[(50.25, 20), (150, 20), (150, 119.75)]]),
                tp.Object("a", xyxy=(0, 0, 200, 140), crowd=True),
                tp.Object("b", xyxy=(10, 90, 70, 130)),
            ]
            writer.append(encoded.tobytes(), objects=objects)
            masks = np.dstack([disc, triangle, painted(140, 200, (90, 10, 130, 70))[1]])
            examples.append((cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), masks, [3, 1, 2]))
    return tmp_path / "cells.db", InMemory(*examples)


def test_databases_datasets_and_generators_agree(twins):
    path, in_python = twins
    config = configured(augmenters=[FlipLR(), Rotate1(), Contrast()], upscale_factor=1.3, channels_mean=100)
    wanted = take(retinanet.data_generator(in_python, config, seed=5), 5)
    assert_same_batches(take(retinanet.data_generator(tp.Database(path), config, seed=5), 5), wanted)
    for source in path, in_python:
        dataset = retinanet.dataset(source, config, seed=5)
        assert_same_batches(take(dataset, 5), wanted)
        assert_same_batches(first_in_function(dataset), {key: array[0] for key, array in wanted.items()})
        assert (b"PyFunc" in dataset._as_serialized_graph().numpy()) == (source is in_python)
    pairs = retinanet.dataset(path, config).map(lambda batch: (batch["images"], batch["images"]))
    assert_trains(pairs, config.image_shape, 3)
    stats = [retinanet.get_ds_info(source, config, seed=0) for source in twins]
    assert_same([item["info"] for item in stats[0][0]], np.stack([item["info"] for item in stats[1][0]]))

    config.augmenters = [type("Negate", (), {"augment": lambda self, seed, image: 255.0 - image})(), FlipUD()]
    assert_same_batches(*(take(retinanet.data_generator(source, config, seed=5), 2) for source in twins))


def test_a_bad_database_is_named(twins, tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"cells\.db record 0 has the class id 3"):
        next(iter(retinanet.dataset(twins[0], configured(num_object_classes=2, resize_mode="pad_square"), False)))
    data = bytearray(twins[0].read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "damaged.db").write_bytes(data)
    with pytest.raises(tp.DataError, match=r"damaged\.db record \d"):
        take(retinanet.data_generator(tmp_path / "damaged.db", configured()), 2)
    with tp.Writer(tmp_path / "plain.db") as writer:
        writer.append(noise(4, 4, 3))
    with pytest.raises(ValueError, match="no database of objects"):
        retinanet.data_generator(tmp_path / "plain.db", configured())
