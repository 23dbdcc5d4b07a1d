"""Windows over large images, and joining what a model makes of them."""

import json
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
import tensorflow as tf
from engine import encode, noise
from scenes import write

import tfpicpac as tp
from tfpicpac import _core


def identity(tiles):
    return tiles


def test_the_grid_is_mmsegmentations():
    cases = json.loads((Path(__file__).parents[1] / "golden/loaders/slide_grid.json").read_text())
    assert cases
    for case in cases:
        given = case["args"]
        windows = _core.tiles.grid((given["height"], given["width"]), given["crop_size"], given["stride"])
        corners = [name.split("-")[-3] for name in case["expect"]["names"]]
        assert [f"{x0},{y0},{x1},{y1}" for y0, x0, y1, x1 in windows] == corners


@pytest.mark.parametrize("weights", ["mean", "gaussian"])
def test_windows_cover_the_edges_and_stitch_back_exactly(each_simd_path, weights):
    image = np.random.default_rng(0).normal(size=(101, 67, 3)).astype("float32")
    dataset = tp.tiles(image, 32, stride=24, batch_size=5)
    assert len(dataset) == 3 and dataset.element_spec[0].shape == [None, 32, 32, 3]
    tiles, positions = map(np.concatenate, zip(*dataset, strict=True))
    assert positions.tolist() == [[y, x] for y in (0, 24, 48, 69) for x in (0, 24, 35)]
    np.testing.assert_array_equal(tp.stitch(tiles, positions, (101, 67), weights=weights), image)
    np.testing.assert_array_equal(tp.predict_tiled(identity, image, 32, stride=24, weights=weights), image)


def test_a_hundred_megapixels_come_back_equal_in_little_more_than_the_results_memory():
    line = np.random.default_rng(0).integers(0, 256, 20_000, "uint8")
    image = np.lib.stride_tricks.sliding_window_view(line, 10_000)[:10_000, :, None]
    tracemalloc.start()
    result = tp.predict_tiled(identity, image, 512, weights="gaussian")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.shape == (10_000, 10_000, 1) and np.array_equal(result, image)
    assert peak < 2.05 * result.nbytes  # the result and one plane of weights


@pytest.mark.parametrize("weights", ["mean", "gaussian"])
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_overlaps_are_weighted_means(each_simd_path, weights, channels):
    random = np.random.default_rng(1)
    tiles, positions = random.normal(size=(9, 16, 24, channels)), random.integers(0, 30, (9, 2))
    y, x = np.mgrid[:16, :24] + 0.5
    weight = np.exp(-(((y - 8) / 2) ** 2 + ((x - 12) / 3) ** 2) / 2)[..., None] ** (weights == "gaussian")
    sums, totals = np.zeros((60, 60, channels)), np.full((60, 60, 1), 1e-300)
    for tile, (top, left) in zip(tiles, positions, strict=True):
        sums[top : top + 16, left : left + 24] += weight * tile
        totals[top : top + 16, left : left + 24] += weight
    found = tp.stitch(tiles, positions, (35, 40), weights=weights)
    np.testing.assert_allclose(found, (sums / totals)[:35, :40], atol=1e-5)


def test_outputs_may_be_nested_scaled_or_without_channels():
    image = noise(52, 76).astype("float32")

    def model(x):
        return {"coarse": x[:, ::4, ::4], "more": [x.repeat(2, 1).repeat(2, 2), x[..., 1]]}

    wanted = tf.nest.map_structure(lambda batch: batch[0], model(image[None]))
    np.testing.assert_equal(tp.predict_tiled(model, image, (16, 32), batch_size=3), wanted)
    ones = tp.predict_tiled(lambda x: np.ones((len(x), 4, 4, 1)), np.zeros((101, 67)), 32, stride=31)
    assert ones.shape == (13, 9, 1) and ones.all()


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_file_is_read_as_a_dataset_would_read_it(tmp_path, channels):
    (path := tmp_path / "a.png").write_bytes(encode(noise(20, 30, channels).squeeze(), orientation=6))
    (expected,) = next(iter(tp.dataset([str(path)], outputs="images")))
    for image in (path, str(path), path.read_bytes()):
        np.testing.assert_array_equal(tp.predict_tiled(identity, image, 16), expected)
    assert len(list(tp.tiles(path, 16, batch_size=None))) == 6
    path.write_bytes(b"no image")
    with pytest.raises(tp.DataError, match=r"a\.png: "):
        tp.predict_tiled(identity, path, 16)


def test_an_image_smaller_than_the_window_is_padded():
    image, seen = noise(10, 50)[..., 0], []
    np.testing.assert_array_equal(tp.predict_tiled(lambda x: seen.append(x) or x, image, 32), image)
    assert seen[0].shape == (2, 32, 32) and not seen[0][:, 10:].any()
    np.testing.assert_array_equal(next(iter(tp.tiles(image, 32, outputs="images"))), seen[0])


def test_tiles_of_a_database_carry_their_images_labels(tmp_path):
    images = [noise(40, 70, seed=1), noise(20, 33, seed=2)]
    database = write(tmp_path / "large.db", [{"image": image, "mask": image[..., 0] % 5} for image in images])
    names = ("images", "segmentation_masks", "positions", "image_sizes", "ids")
    dataset = tp.tiles(database.path, 32, outputs=names, dtype="uint8", mask_fill=255, batch_size=4)
    tiles, masks, positions, sizes, ids = map(np.concatenate, zip(*dataset, strict=True))
    assert ids.tolist() == [0] * 6 + [1] * 2 and (masks[6:, 20:] == 255).all()
    for number, image in enumerate(images):
        own, size = positions[ids == number], sizes[ids == number][0]
        np.testing.assert_array_equal(tp.stitch(tiles[ids == number], own, size), image)
        np.testing.assert_array_equal(tp.stitch(masks[ids == number], own, size), image[..., :1] % 5)


def find_patches(tiles):
    """A perfect detector of patches of one value each. Odd and even values are two classes."""
    boxes, labels = np.full((len(tiles), 30, 4), -1.0), np.full((len(tiles), 30), -1)
    confidence = boxes[..., 0].copy()
    for row, tile in enumerate(tiles):
        for k, value in enumerate(np.unique(tile[tile > 0])):
            boxes[row, k] = cv2.boundingRect((tile == value).astype("uint8"))
            labels[row, k], confidence[row, k] = value % 2, value
    return {"boxes": boxes, "confidence": confidence, "labels": labels}


@pytest.mark.parametrize("stride", [64, 48, 20])
@pytest.mark.parametrize("round_ones", [False, True])
def test_each_object_is_found_once_and_whole(stride, round_ones):
    random, image = np.random.default_rng(2), np.zeros((300, 410), "uint8")
    cv2.rectangle(image, (20, 30, 200, 90), 1, -1)  # larger than a window
    for value in range(2, 250):
        x, y, radius, patch = random.integers(410), random.integers(300), random.integers(3, 26), np.zeros_like(image)
        if round_ones:
            cv2.circle(patch, (x, y), radius, value, -1)
        else:
            cv2.rectangle(patch, (x, y, 2 * radius, random.integers(6, 50)), value, -1)
        if not cv2.dilate(patch, np.ones((7, 7)))[image > 0].any():
            image += patch
    found = tp.predict_tiled(find_patches, image, 64, stride=stride, box_format="xywh", margin=1)
    values = np.unique(image)[:0:-1]
    assert len(values) > 40 and found["confidence"].tolist() == values.tolist()
    assert found["labels"].tolist() == (values % 2).tolist()
    assert found["boxes"].tolist() == [list(cv2.boundingRect((image == value).astype("uint8"))) for value in values]


def test_merging_keeps_neighbours_apart_and_prefers_an_uncut_box():
    left = [[50, 10, 70, 30, 0.6, 0], [52, 12, 72, 32, 0.5, 0], [85, 50, 99, 70, 0.9, 0], [50, 80, 70, 95, 0.4, 1]]
    right = [[11, 10, 30, 30, 0.7, 0], [12, 12, 32, 33, 0.3, 0], [46, 51, 80, 71, 0.8, 0], [10, 80, 30, 95, 0.2, 0]]
    rows = np.array([left, right])
    detections = {"boxes": rows[..., :4] / 100, "confidence": rows[..., 4], "labels": rows[..., 5]}
    found = tp.merge_detections(detections, [[0, 0], [0, 40]], (100, 140), 100, box_format="rel_xyxy")
    wanted = [[86, 51, 120, 71], [51, 10, 70, 30], [52, 12, 72, 32], [50, 80, 70, 95], [50, 80, 70, 95]]
    np.testing.assert_allclose(found["boxes"] * [140, 100, 140, 100], wanted, 1e-5)
    np.testing.assert_allclose(found["confidence"], [0.9, 0.7, 0.5, 0.4, 0.2])


@pytest.mark.parametrize("sides", [(20, 20, 20, 20), (0, 3, 7, 2)])
@pytest.mark.parametrize("size", [(130, 171), (9, 300)])
def test_a_model_that_crops_is_followed_to_the_images_edges(sides, size):
    top, bottom, left, right = sides
    image = noise(*size).astype("float32")

    def blur(x):
        """Adds the far corners of what an unpadded convolution would see."""
        height, width = x.shape[1] - top - bottom, x.shape[2] - left - right
        return x[:, :height, :width] + x[:, -height:, -width:]

    wanted = blur(np.pad(image, [(top, bottom), (left, right), (0, 0)], "symmetric")[None])[0]
    np.testing.assert_array_equal(tp.predict_tiled(blur, image, 100, crop=sides), wanted)
    with pytest.raises(ValueError, match=r"cropped them or scaled them; pass crop=\(\d+, \d+, \d+, \d+\)"):
        tp.predict_tiled(blur, image, 100)


def test_stitching_takes_cropped_tiles():
    image = noise(70, 90)
    tiles, positions = map(np.concatenate, zip(*tp.tiles(image, 32, stride=16), strict=True))
    with pytest.raises(ValueError, match=r"crop=\(3, 3, 3, 3\)"):
        tp.stitch(tiles[:, 3:-3, 3:-3], positions, (70, 90), window=32)
    found = tp.stitch(tiles[:, 3:-3, 3:-3], positions, (70, 90), window=32, crop=3)
    np.testing.assert_array_equal(found, np.pad(image[3:-3, 3:-3], [(3, 3), (3, 3), (0, 0)]))


@pytest.mark.parametrize(("window", "crop"), [(56, None), (62, 3)])
def test_coarse_outputs_are_those_of_the_whole_image(window, crop):
    image, margin = noise(101, 163), crop or 0
    found = tp.predict_tiled(
        lambda x: x[:, margin : window - margin : 8, margin : window - margin : 8], image, window, crop=crop
    )
    np.testing.assert_array_equal(found, image[::8, ::8])


def bars(*ends):
    image = np.zeros((256, 448), "uint8")
    for index, pair in enumerate(ends):
        cv2.line(image, *pair, 2 * index + 2, 8)
    return image


@pytest.mark.parametrize(
    "image",
    [
        bars(((50, 25), (400, 200))),
        bars(((50, 130), (400, 100))),
        bars(((50, 25), (400, 200))).T,
    ],
)
@pytest.mark.parametrize("window", [256, 128])
def test_slanted_objects_come_back_whole(image, window):
    found = tp.predict_tiled(find_patches, image, window, box_format="xywh")
    np.testing.assert_array_equal(found["boxes"], find_patches(image[None])["boxes"][0, : image.max() // 2][::-1])


@pytest.mark.parametrize(("model", "count", "window"), [("boxes", 2, 256), ("masks", 4, 128)])
def test_slanted_neighbours_are_told_apart_by_their_line_or_by_their_masks(model, count, window):
    image = bars(*(((50, 20 + 30 * index), (400, 150 + 30 * index)) for index in range(count)))
    detect = find_instances if model == "masks" else lambda tiles: find_patches(tiles[..., 0])
    found = tp.predict_tiled(detect, np.dstack([image, 0 * image]), window, box_format="xywh")
    np.testing.assert_array_equal(found["boxes"], find_patches(image[None])["boxes"][0, :count][::-1])


def test_an_object_that_two_windows_class_differently_can_be_one():
    # Both windows see a rider on a horse. Only the second sees all of a lorry, which the first takes for a car.
    left = [[50, 10, 70, 30, 0.6, 0], [50, 11, 70, 31, 0.5, 1], [80, 50, 100, 70, 0.9, 2]]
    right = [[10, 11, 30, 31, 0.3, 0], [10, 10, 30, 30, 0.2, 1], [40, 50, 90, 70, 0.4, 3]]
    rows = np.array([left, right])
    detections = {"boxes": rows[..., :4], "confidence": rows[..., 4], "labels": rows[..., 5]}
    found = tp.merge_detections(detections, [[0, 0], [0, 40]], (100, 140), 100, box_format="xyxy", per_class=False)
    assert found["labels"].tolist() == [0, 1, 3]
    np.testing.assert_allclose(found["confidence"], [0.6, 0.5, 0.4])


def find_instances(tiles, stride=1, in_box=None):
    """Also gives each patch's mask, its value, and the pixels of the second channel that mark its two keypoints."""
    found = find_patches(tiles[..., 0])
    masks = tiles[:, None, ..., 0] == found["confidence"][..., None, None]
    keypoints, small = np.zeros((*masks.shape[:2], 2, 3)), np.zeros((*masks.shape[:2], in_box or 1, in_box or 1))
    for row, k in np.argwhere(found["labels"] >= 0):
        for y, x in np.argwhere(masks[row, k] & (tiles[row, ..., 1] > 0)):
            keypoints[row, k, tiles[row, y, x, 1] - 1] = x, y, 2
        x, y, width, height = found["boxes"][row, k].astype(int)
        small[row, k] = cv2.resize(np.float32(masks[row, k, y : y + height, x : x + width]), small.shape[2:])
    masks = small if in_box else masks[..., stride // 2 :: stride, stride // 2 :: stride]
    return found | {"masks": masks, "keypoints": keypoints, "values": found["confidence"].astype(int)}


ENDS = [((20, 20), (200, 110)), ((20, 130), (210, 30)), ((100, 10), (120, 14)), ((60, 140), (180, 140))]


@pytest.fixture
def sticks():
    image = np.zeros((150, 230, 2), "uint8")
    for index, ends in enumerate(ENDS):
        image[cv2.line(np.zeros((150, 230), "uint8"), *ends, 1, 9) > 0, 0] = 8 - 2 * index
        for number, (x, y) in enumerate(ends):
            image[y, x, 1] = number + 1
    return image


def test_masks_and_keypoints_are_carried_to_the_image(sticks):
    found = tp.predict_tiled(find_instances, sticks, 64, box_format="xywh", batch_size=4)
    assert found["values"].tolist() == [8, 6, 4, 2]
    np.testing.assert_array_equal(found["masks"], sticks[..., 0] == found["values"][:, None, None])
    assert found["keypoints"].tolist() == [[[x, y, 2] for x, y in ends] for ends in ENDS]


@pytest.mark.parametrize(("frame", "options"), [("window", {"stride": 2}), ("box", {"in_box": 28})])
def test_smaller_masks_are_stretched_over_what_they_are_said_to_span(sticks, frame, options):
    def model(tiles):
        return find_instances(tiles, **options)

    with pytest.raises(ValueError, match="pass mask_frame="):
        tp.predict_tiled(model, sticks, 64, box_format="xywh")
    found = tp.predict_tiled(model, sticks, 64, box_format="xywh", mask_frame=frame)
    wanted = sticks[..., 0] == found["values"][:, None, None]
    assert len(wanted) == 4
    assert ((found["masks"] & wanted).sum((1, 2)) > 0.8 * (found["masks"] | wanted).sum((1, 2))).all()


def test_masks_can_be_given_within_their_boxes(sticks):
    found = tp.predict_tiled(find_instances, sticks, 64, box_format="xywh", mask_size=(16, 32))
    for (x, y, width, height), mask, value in zip(found["boxes"], found["masks"], found["values"], strict=True):
        rows, columns = y + (np.arange(16) + 0.5) * height / 16, x + (np.arange(32) + 0.5) * width / 32
        np.testing.assert_array_equal(mask, sticks[rows.astype(int)][:, columns.astype(int), 0] == value)


def test_nothing_in_gives_nothing_out():
    found = tp.predict_tiled(find_patches, np.zeros((90, 90)), 64, box_format="xywh")
    assert [part.shape for part in found.values()] == [(0, 4), (0,), (0,)]
    np.testing.assert_array_equal(tp.stitch(np.ones((0, 4, 4, 2)), np.ones((0, 2)), (5, 6)), np.zeros((5, 6, 2)))


IMAGE = np.ones((40, 40, 1))
ONE = {"boxes": [[[0, 0, 1, 1]]], "confidence": [[1]], "labels": [[0]]}
ONES = {"boxes": np.ones((2, 3, 4)), "confidence": np.ones((2, 4)), "labels": np.ones((2, 3))}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tp.predict_tiled(identity, IMAGE, 16, stride=17), "pixels would be left out"),
        (lambda: tp.predict_tiled(identity, IMAGE[None], 16), r"\(1, 40, 40, 1\)"),
        (lambda: tp.predict_tiled(identity, IMAGE[:0], 16), "the image's size"),
        (
            lambda: tp.predict_tiled(lambda x: x.mean((1, 2)), IMAGE, 16),
            r"\(n, height, width, channels\), not \(8, 1\)",
        ),
        (lambda: tp.predict_tiled(lambda x: x.repeat(len(x), 3), IMAGE, 16), "do not fit"),
        (lambda: tp.predict_tiled(find_patches, IMAGE, 16), "box_format must be one of"),
        (lambda: tp.predict_tiled(lambda x: {"boxes": x}, IMAGE, 16, box_format="xyxy"), "confidence"),
        (lambda: tp.stitch(IMAGE[None], [[0, 0], [0, 1]], 50), r"\(2, 2\) where tiles has \(1, 40, 40, 1\)"),
        (lambda: tp.stitch(IMAGE[None], [[0, 50]], 50), r"\(0, 50\), outside"),
        (lambda: tp.stitch(IMAGE, [[0, 0]], 50), r"not \(40, 40, 1\)"),
        (lambda: tp.merge_detections(ONES, [[0, 0]] * 2, 50, 9, box_format="xyxy"), r"\(2, 3, 4\), \(2, 4\) and"),
        (lambda: tp.merge_detections(ONE | {"corners": [[[1, 2]]]}, [[0, 0]], 9, 9, box_format="xyxy"), "'corners'"),
        (lambda: tp.merge_detections(ONE | {"keypoints": [[1]]}, [[0, 0]], 9, 9, box_format="xyxy"), "keypoints must"),
        (lambda: tp.merge_detections(ONE | {"masks": [[1]]}, [[0, 0]], 9, 9, box_format="xyxy"), "masks must"),
        (lambda: tp.merge_detections(ONE | {"masks": [[[[1]]]]}, [[0, 0]], 10**5, 1, box_format="xyxy"), "mask_size"),
        (lambda: tp.predict_tiled(identity, IMAGE, 16, crop=8), "leave some of the window"),
        (lambda: tp.predict_tiled(find_patches, IMAGE, 16, crop=1, box_format="xywh"), "leave it out for a detector"),
        (lambda: tp.tiles(IMAGE, 16, outputs="bounding_boxes"), "RandomCrop"),
        (lambda: tp.tiles(IMAGE, 16, dtype="uint8"), "'dtype' needs files"),
        (lambda: tp.tiles(np.broadcast_to(np.uint8(0), (5000, 5000)), 1), "use a larger stride"),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
