"""Milliseconds for NMS and anchor targets, beside TensorFlow, OpenCV, torchvision and NumPy.

    python benchmarks/detection.py [nms] [batched] [others] [targets] [--torch-python VENV/bin/python]

Every contender gets the same boxes in its own array type, and its results are checked against ours before it is timed.
torchvision runs in a process of its own, since it and TensorFlow rarely share an environment.
"""

import argparse
import functools
import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from interleave import Turn, alternate, describe_machine

IOU = 0.5
# How many there are in all, and for each object.
BOXES = [(100, 20), (1000, 20), (8000, 20), (30_000, 20), (100_000, 20), (30_000, 1000), (8000, 1)]
Work = Callable[[], Any]


def clustered(count: int, per_object: int = 20, seed: int = 0) -> tuple[Any, Any]:
    """Boxes that stray by 10% around objects of 20 to 120 pixels, which cover half the image. No scores tie."""
    random, objects = np.random.default_rng(seed), max(count // per_object, 1)
    owner = random.integers(objects, size=count)
    sides = random.uniform(20, 120, (objects, 2))[owner]
    centres = random.uniform(0, 100 * objects**0.5, (objects, 2))[owner] + random.normal(0, 0.1, (count, 2)) * sides
    reach = sides * np.exp(random.normal(0, 0.1, (count, 2))) / 2
    scores = (random.permutation(count) + 1) / count
    return np.hstack([centres - reach, centres + reach]).astype("float32"), scores.astype("float32")


def take_turn(work: Work, seconds: float = 0.05) -> Turn:
    calls, cpu, start = 0, time.process_time(), time.perf_counter()
    while time.perf_counter() - start < seconds:
        work()
        calls += 1
    return Turn(calls, time.perf_counter() - start, time.process_time() - cpu, 0)


def report(
    title: str, works: dict[str, Work], rounds: int, remote: dict[str, Callable[[], Turn]] | None = None
) -> None:
    turns = {name: functools.partial(take_turn, work) for name, work in works.items()} | (remote or {})
    timings = alternate(turns, rounds)
    print(title, *(f"  {name}: {1000 / t.rate:.4g} ({t.cpu_ms:.4g} CPU)" for name, t in timings.items()), sep="\n")


def agree(ours: Any, theirs: Any, name: str) -> None:
    """Another library may round an IoU at the threshold the other way."""
    different = len(np.setxor1d(ours, theirs))
    if different > len(ours) / 1000:
        raise SystemExit(f"{name} differs in {different} of {len(ours)} boxes")


def serve_torchvision() -> None:
    import torch
    from torchvision.ops import nms

    for line in sys.stdin:
        request, *arguments = json.loads(line)
        if request == "load":
            work = functools.partial(nms, *map(torch.from_numpy, clustered(*arguments)), IOU)
        print(json.dumps(work().tolist() if request == "load" else take_turn(work)), flush=True)


def time_nms(rounds: int, torch_python: str | None) -> None:
    import cv2
    import tensorflow as tf

    import tfpicpac as tp

    worker = None
    if torch_python:
        worker = subprocess.Popen([torch_python, __file__, "--serve"], stdin=-1, stdout=-1, text=True)

    def ask(*request: Any) -> Any:
        assert worker and worker.stdin and worker.stdout
        print(json.dumps(request), file=worker.stdin, flush=True)
        return json.loads(worker.stdout.readline())

    def ours(boxes: Any, scores: Any) -> Any:
        return tp.nms(boxes, scores, iou_threshold=IOU)

    def theirs(boxes: Any, scores: Any) -> Any:
        return tf.image.non_max_suppression(boxes, scores, scores.shape[0], IOU)

    for count, per_object in BOXES:
        boxes, scores = clustered(count, per_object)
        tensors = tf.constant(boxes), tf.constant(scores)
        rectangles: Any = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype("float64")
        works: dict[str, Work] = {
            "tfpicpac, arrays": functools.partial(ours, boxes, scores),
            "tfpicpac, eager": functools.partial(ours, *tensors),
            "tfpicpac, tf.function": functools.partial(tf.function(ours, autograph=False), *tensors),
            "TensorFlow, eager": functools.partial(theirs, *tensors),
            "TensorFlow, tf.function": functools.partial(tf.function(theirs, autograph=False), *tensors),
            "OpenCV": functools.partial(cv2.dnn.NMSBoxes, rectangles, scores, 0, IOU),
        }
        kept = ours(boxes, scores)
        for name, work in works.items():
            agree(kept, work(), name)
        if worker:
            agree(kept, ask("load", count, per_object), "torchvision")
        remote = {"torchvision": lambda: Turn(*ask("turn"))} if worker else None
        report(f"{count:,} boxes, {per_object} for each object, {len(kept):,} kept", works, rounds, remote)
    if worker:
        worker.communicate()


def time_batched(rounds: int) -> None:
    import tensorflow as tf

    import tfpicpac as tp

    anchors, random = tp.targets.Anchors(512), np.random.default_rng(0)
    offsets = tf.constant(random.normal(0, 0.2, (8, len(anchors), 4)), "float32")
    logits = tf.constant(random.standard_normal((8, len(anchors), 80), "float32") * 1.5 - 7)
    boxes, scores = anchors.decode(offsets, box_format="yxyx"), tf.sigmoid(logits)
    for floor in (0.05, 0.001):
        limits: dict[str, Any] = {"iou_threshold": IOU, "score_threshold": floor}
        ours = functools.partial(tp.batched_nms, boxes, scores, **limits)
        theirs = functools.partial(
            tf.image.combined_non_max_suppression, boxes[:, :, None], scores, 100, 100, clip_boxes=False, **limits
        )
        np.testing.assert_array_equal(ours()["confidence"], theirs().nmsed_scores)
        title = f"8 x {len(anchors):,} x 80 scores, {np.mean(scores > floor):.1%} above {floor}"
        report(title, {"tfpicpac": ours, "combined_non_max_suppression": theirs}, rounds)
    works: dict[str, Work] = {}
    for stock_ops in (False, True):
        layer = tp.DecodeDetections(anchors, box_format="yxyx", from_logits=True, stock_ops=stock_ops)
        works[f"stock_ops={stock_ops}"] = functools.partial(tf.function(layer, autograph=False), offsets, logits)
        works[f"stock_ops={stock_ops}"]()
    report("DecodeDetections on those", works, rounds)


def time_others(rounds: int) -> None:
    import cv2
    import tensorflow as tf

    import tfpicpac as tp

    boxes, scores = clustered(8000)
    soft: dict[str, Work] = {
        "tfpicpac": lambda: tp.soft_nms(boxes, scores, sigma=0.5)[0],
        # TensorFlow's sigma is half the paper's.
        "TensorFlow": lambda: tf.image.non_max_suppression_with_scores(boxes, scores, 8000, 1.0, 0.001, 0.25)[0],
    }
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    rows = np.hstack([centres, sides, sides[:, :1]])  # an object's boxes have like angles
    rectangles = [(row[:2], row[2:4], row[4]) for row in rows.tolist()]
    # OpenCV keeps fewer: it takes a rotated box inside another for an IoU of 1.
    rotated: dict[str, Work] = {
        "tfpicpac": lambda: tp.nms(rows, scores, iou_threshold=IOU, box_format="rotated"),
        "OpenCV": lambda: cv2.dnn.NMSBoxesRotated(rectangles, scores, 0, IOU),
    }
    for title, works in [("Soft-NMS", soft), ("Rotated NMS", rotated)]:
        ours, theirs = (work() for work in works.values())
        print(f"{title}: {len(ours):,} kept, and {len(np.setxor1d(ours, theirs))} differ")
        report(f"{title} on 8,000 boxes", works, rounds)


def numpy_targets(anchors: np.ndarray, areas: np.ndarray, boxes: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """RetinaNet's rules, vectorised. `anchors` is [4, anchors], which makes every step contiguous."""
    y0, x0, y1, x1 = boxes.T[..., None]
    shared = np.maximum(np.minimum(anchors[2], y1) - np.maximum(anchors[0], y0), 0)
    shared *= np.maximum(np.minimum(anchors[3], x1) - np.maximum(anchors[1], x0), 0)
    ious = shared / (areas + (y1 - y0) * (x1 - x0) - shared)
    most = ious.max(0)
    positive = np.nonzero((most >= 0.5) | (ious == ious.max(1, keepdims=True)).any(0))[0]
    nearest = ious[:, positive].argmax(0)
    classes, offsets = np.where(most < 0.4, -1, -2), np.zeros((len(areas), 4), "float32")
    own, found = anchors[:, positive].T, boxes[nearest]
    own_sides, sides = own[:, 2:] - own[:, :2], found[:, 2:] - found[:, :2]
    shift = (found[:, :2] + sides / 2 - own[:, :2] - own_sides / 2) / own_sides
    classes[positive], offsets[positive] = labels[nearest], np.hstack([shift, np.log(sides / own_sides)])
    return {"labels": classes, "offsets": offsets}


def time_targets(rounds: int) -> None:
    import tensorflow as tf

    import tfpicpac as tp

    for scales in [(1,), (1, 2 ** (1 / 3), 2 ** (2 / 3))]:
        anchors = tp.targets.Anchors(512, scales=scales)
        columns, areas = anchors.boxes.T.copy(), (anchors.boxes[:, 2:] - anchors.boxes[:, :2]).prod(1)
        for count in (2, 7, 30, 100):
            random = np.random.default_rng(count)
            sides = np.exp(
                random.uniform(np.log(16), np.log(300), (8, count, 1)) + random.normal(0, 0.2, (8, count, 2))
            )
            corners = random.random((8, count, 2)) * (512 - sides)
            boxes, labels = np.concatenate([corners, corners + sides], -1).round(), random.integers(0, 80, (8, count))

            def by_numpy(fixed: Any = (columns, areas), images: Any = (boxes, labels)) -> list[dict[str, Any]]:
                return [numpy_targets(*fixed, *image) for image in zip(*images, strict=True)]

            ours = functools.partial(anchors, tf.constant(boxes), tf.constant(labels, "int32"), box_format="yxyx")
            for name, part in ours().items():
                np.testing.assert_allclose(part, [image[name] for image in by_numpy()], atol=1e-5)
            works: dict[str, Work] = {"tfpicpac, eager": ours, "NumPy": by_numpy}
            report(f"Targets for 8 images, {len(anchors):,} anchors, {count} boxes", works, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["nms", "batched", "others", "targets"])
    parser.add_argument("--torch-python", help="a Python that has torchvision")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve_torchvision()
    nms = functools.partial(time_nms, torch_python=arguments.torch_python)
    parts: dict[str, Any] = {"nms": nms, "batched": time_batched, "others": time_others, "targets": time_targets}
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    print(describe_machine())
    for part in arguments.parts:
        parts[part](arguments.rounds)


if __name__ == "__main__":
    main()
