"""NMS on arrays, against naive references and other libraries."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tfpicpac as tp
from tfpicpac import _core


def box_ious(box, boxes):
    """In float32, for corners in any order."""
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    own_low, own_high = np.minimum(box[:2], box[2:]), np.maximum(box[:2], box[2:])
    shared = np.maximum(np.minimum(high, own_high) - np.maximum(low, own_low), 0)
    shared, sides = shared[:, 0] * shared[:, 1], high - low
    union = sides[:, 0] * sides[:, 1] + (own_high - own_low).prod() - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)


def naive(boxes, scores, threshold, labels=None, ious=box_ious):
    kept, left = [], np.argsort(-scores, kind="stable")
    while len(left):
        best, left = left[0], left[1:]
        kept.append(int(best))
        rivals = True if labels is None else labels[left] == labels[best]
        left = left[~((ious(boxes[best], boxes[left]) > np.float32(threshold)) & rivals)]
    return kept


def scattered(random, count, extent=600, sides=(10, 80)):
    centres, reach = random.uniform(0, extent, (count, 2)), np.exp(random.uniform(*np.log(sides), (count, 2))) / 2
    return np.concatenate([centres - reach, centres + reach], 1).astype("float32")


def nested(random, count):
    reach = 1.02 ** random.permutation(count)[:, None]
    return (np.array([-1, -1, 1, 1]) * reach + 5).astype("float32")


def one_huge(random, count):
    boxes = scattered(random, count, 150, (3, 9))
    boxes[random.integers(count)] = -1e7, -1e7, 1e7, 1e7
    return boxes


LAYOUTS = {
    "scattered": lambda random, count: scattered(random, count) - 300,
    "all scales": lambda random, count: scattered(random, count, 100, (0.01, 3000)),
    "whole numbers": lambda random, count: random.integers(0, 14, (count, 4)).astype("float32"),
    "far away": lambda random, count: scattered(random, count, 200, (2, 20)) + np.float32(4e6),
    "relative": lambda random, count: scattered(random, count) / np.float32(600),
    "nested": nested,
    "one huge": one_huge,
    "all equal": lambda random, count: np.tile(np.float32([1, 2, 30, 40]), (count, 1)),
}
THRESHOLDS = st.sampled_from([0.0, 0.01, 0.25, 1 / 3, 0.5, 0.7, 0.95, 1.0])


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.sampled_from([700, 450, 40, 1]), THRESHOLDS, st.booleans(), st.booleans())
def test_survivors_are_the_naive_ones(each_simd_path, layout, seed, count, threshold, ties, labelled):
    random = np.random.default_rng(seed)
    boxes = LAYOUTS[layout](random, count)
    scores = (random.integers(-2, 3, count) if ties else random.normal(size=count)).astype("float32")
    labels = random.integers(0, 3, count) if labelled else None
    found = tp.nms(boxes, scores, iou_threshold=threshold, labels=labels)
    assert found.dtype == np.int32 and found.tolist() == naive(boxes, scores, threshold, labels)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("threshold", [0.0, 0.2, 0.5, 0.8])
def test_survivors_are_tensorflows_on_distinct_scores(layout, threshold):
    random = np.random.default_rng(1)
    count = 1500 if layout == "nested" else 3000
    boxes, scores = LAYOUTS[layout](random, count), random.permutation(count).astype("float32")
    for cap, floor in [(count, -1.0), (20, 100.0)]:
        theirs = tf.image.non_max_suppression(boxes, scores, cap, threshold, floor)
        ours = tp.nms(boxes, scores, iou_threshold=threshold, score_threshold=floor, max_detections=cap)
        np.testing.assert_array_equal(ours, theirs)


def test_8000_boxes_with_ties_alone_batched_and_per_class():
    random = np.random.default_rng(2)
    boxes = np.stack([scattered(random, 8000, 300, (30, 90)) for _ in range(2)])
    scores = random.integers(0, 200, (2, 8000, 2)).astype("float32")
    by_class = tp.batched_nms(boxes, scores, iou_threshold=0.4, max_detections=3000)
    agnostic = tp.batched_nms(boxes, scores, iou_threshold=0.4, max_detections=3000, per_class=False)
    for image in range(2):
        own, marks = boxes[image], scores[image]
        each = [naive(own, marks[:, label], 0.4) for label in range(2)]
        assert tp.nms(own, marks[:, 0], iou_threshold=0.4).tolist() == each[0]
        pairs = sorted((-marks[row, label], row, label) for label in range(2) for row in each[label])
        best = [(row, marks[row].argmax()) for row in naive(own, marks.max(1), 0.4)]
        for found, wanted in [(by_class, [pair[1:] for pair in pairs]), (agnostic, best)]:
            (rows, labels), count = np.transpose(wanted), len(wanted)
            assert found["num_detections"][image] == count < 3000
            for key, values in {"boxes": own[rows], "labels": labels, "confidence": marks[rows, labels]}.items():
                np.testing.assert_array_equal(found[key][image, :count], values)
                assert (found[key][image, count:] == -1).all()


@pytest.mark.parametrize("own_boxes", [False, True])
def test_batches_are_those_of_combined_nms(own_boxes):
    random = np.random.default_rng(3)
    boxes = scattered(random, 2 * 4000 * 6, 200).reshape(2, 4000, 6, 4)[:, :, : 6 if own_boxes else 1]
    scores = random.permutation(2 * 4000 * 6).reshape(2, 4000, 6).astype("float32")
    theirs = tf.image.combined_non_max_suppression(boxes, scores, 50, 50, 0.3, 1000.0, clip_boxes=False)
    ours = tp.batched_nms(boxes, scores, iou_threshold=0.3, score_threshold=1000, max_detections=50)
    for found, wanted in zip(ours.values(), theirs, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("scores", [np.arange(400_000), -np.arange(400_000), np.arange(400_000) % 7])
def test_a_cap_still_finds_boxes_far_down_the_order(scores):
    boxes = np.tile(np.float32([0, 0, 1, 1]), (len(scores), 1))
    wanted = np.argsort(-scores, kind="stable")[[0, 1023, 1024, 3000, 50_000, -1]]
    boxes[wanted[1:]] += 2 * np.arange(1, 6)[:, None]
    np.testing.assert_array_equal(tp.nms(boxes, scores, iou_threshold=0.5, max_detections=7), wanted)


@pytest.mark.parametrize(("sigma", "threshold"), [(0.5, 0.0), (0.1, 0.3), (None, 0.3)])
def test_soft_nms_is_the_papers(each_simd_path, sigma, threshold):
    random = np.random.default_rng(4)
    boxes, scores = scattered(random, 600, 250), random.random(600, "float32")
    wanted, now = {}, scores.astype("float64")
    while now.max() > 0.05:
        best = now.argmax()
        wanted[best], now[best] = now[best], 0
        ious = box_ious(boxes[best], boxes)
        now *= np.where(ious > threshold, 1 - ious if sigma is None else np.exp(-(ious**2) / sigma), 1)
    options = {"sigma": sigma, "iou_threshold": threshold, "score_threshold": 0.05}
    indices, lowered = tp.soft_nms(boxes, scores, **options)
    assert indices.tolist() == list(wanted) and len(wanted) > 250
    np.testing.assert_allclose(lowered, list(wanted.values()), 1e-5)
    if sigma:
        batched = tp.batched_nms(boxes[None], scores[None], max_detections=200, **options)
        np.testing.assert_array_equal(batched["confidence"][0], lowered[:200])


def outline_ious(outline):
    """By OpenCV, on polygons."""

    def ious(shape, shapes):
        own, found = outline(shape), np.zeros(len(shapes))
        for i in np.nonzero(np.abs(shapes[:, :2] - shape[:2]).max(1) < 45)[0]:
            other = outline(shapes[i])
            shared = cv2.intersectConvexConvex(own, other)[0]
            found[i] = shared / (cv2.contourArea(own) + cv2.contourArea(other) - shared)
        return found

    return ious


RING = np.exp(2j * np.pi * np.arange(200) / 200).view("float64").reshape(-1, 2)
OUTLINES = {
    "circle": lambda row: (row[:2] + row[2] * RING).astype("float32"),
    "rotated": lambda row: cv2.boxPoints((row[:2].tolist(), row[2:4].tolist(), float(row[4]))),
}


@pytest.mark.parametrize("kind", OUTLINES)
@pytest.mark.parametrize("threshold", [0.1, 0.45])
def test_circles_and_rotated_boxes_overlap_as_their_outlines_do(kind, threshold):
    random = np.random.default_rng(5)
    low, high = ([0, 0, 3], [300, 300, 14]) if kind == "circle" else ([0, 0, 4, 10, -400], [250, 250, 20, 35, 400])
    shapes, scores = random.uniform(low, high, (600, len(low))).astype("float32"), random.random(600)
    wanted = naive(shapes, scores, threshold, ious=outline_ious(OUTLINES[kind]))
    assert 150 < len(wanted) < 590
    assert tp.nms(shapes, scores, iou_threshold=threshold, box_format=kind).tolist() == wanted


@pytest.mark.parametrize(("kind", "row"), [("circle", [3, 4, 5]), ("rotated", [3, 4, 5, 6, 33])])
def test_equal_round_or_turned_shapes_have_an_iou_of_one(kind, row):
    kept = [tp.nms([row, row], [1, 1], iou_threshold=t, box_format=kind).tolist() for t in (0.9999, 1)]
    assert kept == [[0], [0, 1]]


def test_formats_name_the_same_boxes():
    random = np.random.default_rng(6)
    boxes, scores = scattered(random, 300, 200).round(), random.random(300)
    low, sides = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    for name, first in [("xywh", low), ("CENTER_XYWH", low + sides / 2)]:
        found = tp.nms(np.hstack([first, sides]), scores, iou_threshold=0.3, box_format=name)
        assert found.tolist() == naive(boxes, scores, 0.3)


def test_proposals_are_picpacs():
    golden = np.load(Path(__file__).parents[1] / "golden/picpac/proposals.npz")
    names = {key.split(".")[0] for key in golden}
    assert len(names) == 10
    for name in names:
        options = [golden[f"{name}.{key}"].item() for key in ("stride", "min_score", "max_overlap")]
        shapes, _ = _core.nms.propose("circle" in name, golden[f"{name}.prob"], golden[f"{name}.params"], *options)
        np.testing.assert_allclose(shapes, golden[f"{name}.output"], atol=1e-4, strict=True)


def test_odd_boxes_and_scores_have_their_documented_results():
    nan, inf = np.nan, np.inf
    rows = [
        ([0, 0, 9, 9], nan, False),
        ([0, 0, inf, 9], 9, False),
        ([0, nan, 9, 9], 9, False),
        ([9, 9, 0, 0], inf, True),  # inverted
        ([0, 0, 9, 9], 7, False),  # so the one above suppresses it
        ([4, 4, 4, 4], 6, True),
        ([4, 4, 4, 4], 6, True),
        ([-3e38, -3e38, 3e38, 3e38], 5, True),
        ([20, 20, 30, 30], -0.0, True),
        ([20, 20, 30, 30], 0.0, False),
        ([40, 40, 50, 50], -inf, False),
    ]
    boxes, scores, kept = zip(*rows, strict=True)
    assert tp.nms(boxes, scores, iou_threshold=0).tolist() == np.nonzero(kept)[0].tolist()
    assert tp.nms(boxes[8:10], [2, 1], iou_threshold=0, labels=[-1, 0]).tolist() == [1]
    assert tp.nms(boxes[8:10], [1, 1], iou_threshold=1, score_threshold=1).tolist() == []


@pytest.mark.parametrize(("kind", "length"), [("xyxy", 4), ("center_xywh", 4), ("circle", 3), ("rotated", 5)])
@pytest.mark.parametrize("threshold", [0, 1e-30, 0.5])
def test_random_bits_do_no_harm(kind, length, threshold):
    bits = np.random.default_rng(7).integers(0, 2**32, (1500, length + 1), "uint32").view("float32")
    kept = tp.nms(bits[:, 1:], bits[:, 0], iou_threshold=threshold, box_format=kind)
    assert len(kept) > 100 and np.isfinite(bits[kept, 1:]).all() and (bits[kept[:-1], 0] >= bits[kept[1:], 0]).all()


def test_no_boxes_give_empty_results():
    assert tp.nms([], [], iou_threshold=0.5).shape == (0,)
    assert [part.shape for part in tp.soft_nms(np.zeros((0, 4)), np.zeros(0))] == [(0,), (0,)]
    for batch, count, classes in [(2, 0, 3), (0, 5, 3), (2, 5, 0)]:
        for per_class in (True, False):
            boxes, scores = np.ones((batch, count, 4)), np.ones((batch, count, classes))
            found = tp.batched_nms(boxes, scores, iou_threshold=0.5, max_detections=6, per_class=per_class)
            assert found["boxes"].shape == (batch, 6, 4) and found["num_detections"].tolist() == [0] * batch


@pytest.mark.parametrize(
    ("function", "boxes", "scores", "options", "message"),
    [
        (tp.nms, (5, 4), (6,), {}, r"\(5, 4\) and \(6,\)"),
        (tp.nms, (2, 5, 4), (2, 5), {}, r"\(2, 5, 4\) and \(2, 5\); for a batch"),
        (tp.nms, (5, 4), (5,), {"box_format": "circle"}, r"\(n, 3\)"),
        (tp.nms, (5, 4), (5,), {"labels": [1, 2]}, r"\(2,\) and \(5,\)"),
        (tp.nms, (5, 4), (5,), {"box_format": "voc"}, "box_format must be one of"),
        (tp.nms, (5, 4), (5,), {"iou_threshold": 50}, "iou_threshold must be from 0 to 1, but is 50"),
        (tp.nms, (5, 4), (5,), {"iou_threshold": np.nan}, "iou_threshold"),
        (tp.nms, (5, 4), (5,), {"max_detections": -1}, "max_detections"),
        (tp.soft_nms, (5, 4), (5,), {"score_threshold": -1}, "at least 0"),
        (tp.soft_nms, (5, 4), (5,), {"sigma": 0}, "sigma must be above 0"),
        (tp.batched_nms, (5, 4), (5,), {}, r"\(5, 4\) and \(5,\)"),
        (tp.batched_nms, (2, 5, 2, 4), (2, 5, 3), {}, r"\(2, 5, 2, 4\) and \(2, 5, 3\)"),
        (tp.batched_nms, (2, 5, 4), (2, 5, 3), {"labels": np.ones((2, 5))}, "with labels"),
        (tp.batched_nms, (2, 5, 4), (2, 5), {"max_detections": 10**9}, "max_detections"),
    ],
)
def test_wrong_arguments_are_named(function, boxes, scores, options, message):
    with pytest.raises(ValueError, match=message):
        function(np.ones(boxes), np.ones(scores), **{"iou_threshold": 0.5} | options)


def test_arrays_need_no_tensorflow():
    code = """
import sys, numpy as np, tfpicpac as tp
tp.nms(np.ones((2, 4)), [1, 2], iou_threshold=0.5)
tp.targets.Anchors(64)([[1, 2, 30, 40]], box_format="xyxy")
tp.predict_tiled(lambda tiles: tiles, np.ones((9, 9, 1)), 4)
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
