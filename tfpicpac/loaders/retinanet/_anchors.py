"""Anchors, their targets, and boxes as offsets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.tensors import Array, TensorLike, any_tensor


def octaves(denser: bool) -> list[float]:
    return [1, 2 ** (1 / 3), 2 ** (2 / 3)] if denser else [1]


def level_sizes(height: int, width: int) -> list[tuple[int, int]]:
    """The (rows, columns) of the five pyramid levels."""
    return list(zip(_core.retinanet.level_cells(height), _core.retinanet.level_cells(width), strict=True))


def anchors_from_fpn(
    scales: Sequence[float],
    ratios: Sequence[float],
    fmap_sizes: Sequence[Sequence[int]],
    fmap_strides: Sequence[float],
    denser: bool = False,
) -> list[np.ndarray]:
    """float64 [anchors, 4] for each level, unclipped. Order, slowest first: row, column, ratio, size.

    Args:
        scales, fmap_sizes, fmap_strides: For each level: a square anchor's side, (rows, columns), and the stride.
        ratios: Heights over widths.
        denser: Gives each level three sizes, a third of an octave apart.
    """
    if not len(scales) == len(fmap_sizes) == len(fmap_strides):
        lengths = [len(scales), len(fmap_sizes), len(fmap_strides)]
        check.refuse("the lengths of scales, fmap_sizes and fmap_strides", "equal", lengths)
    ratios = [check.number("a ratio", ratio, 1e-6) for ratio in ratios]
    return [
        _core.targets.level_anchors(int(rows), int(columns), stride, scale, ratios, octaves(denser))
        for scale, (rows, columns), stride in zip(scales, fmap_sizes, fmap_strides, strict=True)
    ]


def anchors_targets(
    anchors: ArrayLike, boxes: ArrayLike, box_class_ids: ArrayLike, num_object_classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each anchor's indicator (-1 negative, 0 neutral, 1 positive), one-hot class and offsets.

    An anchor is positive from an IoU of 0.5, or if it is the best for some box, and negative under 0.4.
    """
    boxes, ids = _rows(boxes), np.asarray(box_class_ids).reshape(-1)
    if len(ids) != len(boxes) or not np.isin(ids, np.arange(1, num_object_classes + 1)).all():
        check.refuse("box_class_ids", f"an id from 1 to {num_object_classes} for each of {len(boxes)} boxes", ids)
    matches, offsets = _core.targets.Assigner(anchors).assign(boxes)
    positive = matches >= 0
    classes = np.zeros((len(matches), num_object_classes), np.int32)
    classes[positive, ids[matches[positive]].astype(int) - 1] = 1
    return np.where(positive, 1, np.where(matches == -1, -1, 0)).astype(np.int32), classes, offsets


def compute_ious(boxes1: ArrayLike, boxes2: ArrayLike) -> np.ndarray:
    """float64 [len(boxes1), len(boxes2)]. It is 0 for a box without an area."""
    return _core.targets.ious(_rows(boxes1), _rows(boxes2))


def compute_offsets(boxes1: ArrayLike, boxes2: ArrayLike) -> np.ndarray:
    """float32 (dy / h, dx / w, log of heights' ratio, log of widths' ratio), from `boxes1` to `boxes2`."""
    return _core.targets.encode(_rows(boxes1), _rows(boxes2)).astype(np.float32)


def apply_offsets(boxes: TensorLike, offsets: TensorLike) -> Array:
    """The inverse of `compute_offsets`. Tensors give a tensor, by ops that have gradients, and arrays an array."""
    if not any_tensor(boxes, offsets):
        dtype = np.result_type(np.asarray(offsets), np.float32)
        return _core.targets.decode(_rows(boxes), _rows(offsets)).astype(dtype)
    import tensorflow as tf

    offsets = tf.convert_to_tensor(offsets)
    (low, high), (shift, growth) = tf.split(tf.cast(boxes, offsets.dtype), 2, -1), tf.split(offsets, 2, -1)
    centre, reach = low + (0.5 + shift) * (high - low), 0.5 * tf.exp(growth) * (high - low)
    return tf.concat([centre - reach, centre + reach], -1)


def _rows(boxes: ArrayLike) -> np.ndarray:
    rows = np.asarray(boxes, np.float64)
    return rows if rows.size else rows.reshape(0, 4)
