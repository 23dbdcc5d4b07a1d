"""`tp.nms`, `tp.soft_nms` and `tp.batched_nms`.

The search sorts only as far as it needs, and tests each candidate against the survivors near it, several at a time. So
its lead over those that compare with all survivors grows with their number.
"""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.box_formats import FORMATS
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_array, as_input, side

if TYPE_CHECKING:
    import tensorflow as tf

# The values of ShapeFormat and Decay in ops/nms.
_FORMS = ("corners", "corner_and_size", "centre_and_size")
_SHAPES = {name: _FORMS.index(each.form) for name, each in FORMATS.items()} | {"circle": 3, "rotated": 4}
_HARD, _LINEAR, _GAUSSIAN = range(3)
_NO_CAP = 2**31 - 1
_Limits = tuple[Any, Any, Any, Any]  # the IoU and score thresholds, the most to keep, and sigma


@without_autograph
def nms(
    boxes: TensorLike,
    scores: TensorLike,
    *,
    iou_threshold: float,
    score_threshold: float | None = None,
    max_detections: int | None = None,
    labels: TensorLike | None = None,
    box_format: str = "xyxy",
) -> Array:
    """The int32 indices of the boxes that non-maximum suppression keeps: best first, ties by lowest index.

        kept = tp.nms(boxes, scores, iou_threshold=0.5)

    Tensors give a tensor. Arrays give an array, and need no TensorFlow. A box with a NaN score, or with a number that
    is not finite, is never kept. A box without an area overlaps nothing.

    An inverted box is read with its corners sorted. An area under 1e-30 or over 1e37 counts as none. Upright boxes' IoU
    is float32, in TensorFlow's order of operations, so the survivors are those of `tf.image.non_max_suppression`. An
    image may have 2³¹ scores. The op uses one CPU thread, and passes no gradient.

    Args:
        boxes: [n, 4], with two opposite corners in any order, unless `box_format` says otherwise.
        scores: [n].
        iou_threshold: A box is dropped if its IoU with a kept one is above this.
        score_threshold: Only higher scores are kept.
        max_detections: The most that are kept.
        labels: [n]. Only boxes with equal labels suppress each other. A negative label marks padding.
        box_format: One of Keras's formats; "circle" for rows of (x, y, radius); or "rotated" for rows of
            (centre x, centre y, width, height, degrees clockwise on the screen), as in OpenCV's RotatedRect.
    """
    limits = _limits(iou_threshold, score_threshold, max_detections, 0.0)
    return _suppress(boxes, scores, labels, limits, _shape(box_format), _HARD)[0]


@without_autograph
def soft_nms(
    boxes: TensorLike,
    scores: TensorLike,
    *,
    sigma: float | None = 0.5,
    iou_threshold: float = 0.0,
    score_threshold: float = 0.001,
    max_detections: int | None = None,
    labels: TensorLike | None = None,
    box_format: str = "xyxy",
) -> tuple[Array, Array]:
    """Soft-NMS, in which a kept box lowers its neighbours' scores. Gives the kept indices and their new scores.

    TensorFlow's `soft_nms_sigma` is half of this `sigma`.

    Args:
        sigma: Scores are multiplied by exp(-IoU² / sigma), or with None by 1 - IoU.
        iou_threshold: Only a higher IoU lowers a score.
        score_threshold: A box is dropped once its score is no higher than this, which must be at least 0.
        boxes, scores, max_detections, labels, box_format: As in `nms`.
    """
    sigma, decay = (1.0, _LINEAR) if sigma is None else (sigma, _GAUSSIAN)
    limits = _limits(iou_threshold, score_threshold, max_detections, sigma)
    return _suppress(boxes, scores, labels, limits, _shape(box_format), decay)


@without_autograph
def batched_nms(
    boxes: TensorLike,
    scores: TensorLike,
    *,
    iou_threshold: float,
    score_threshold: float | None = None,
    max_detections: int = 100,
    labels: TensorLike | None = None,
    per_class: bool = True,
    sigma: float | None = None,
    box_format: str = "xyxy",
) -> dict[str, Array]:
    """NMS on each image of a batch, with results in the layout of KerasHub's detectors.

    Gives "boxes" [batch, max_detections, 4], "confidence" and "labels" [batch, max_detections], best first and padded
    with -1, and "num_detections" [batch].

    Args:
        boxes: [batch, n, 4], or [batch, n, classes, 4] where each class has its own.
        scores: [batch, n, classes], or [batch, n] for one class or with `labels`.
        labels: [batch, n].
        per_class: A box competes in every class, against that class alone. If False it has only its best class, and
            competes against all.
        sigma: Turns on Gaussian Soft-NMS above `iou_threshold`, as in `soft_nms`.
        iou_threshold, score_threshold, max_detections, box_format: As in `nms`.
    """
    if max_detections is None:
        check.refuse("max_detections", "the number of rows that results are padded to", None)
    if sigma is not None and score_threshold is None:
        score_threshold = 0.001
    limits = _limits(iou_threshold, score_threshold, max_detections, 0.0 if sigma is None else sigma)
    kind = _shape(box_format), _HARD if sigma is None else _GAUSSIAN, check.flag("per_class", per_class)
    if any_tensor(boxes, scores, labels, *limits):
        boxes, scores, labels = _tensors(boxes, scores, labels)
        results = custom_ops.library().tfpicpac_batched_nms(boxes, scores, labels, *_scalars(limits), spec=_spec(*kind))
        rows = [side(scores, 0), None if any_tensor(max_detections) else max_detections]
        for result, shape in zip(results, ([*rows, side(boxes, -1)], rows, rows, rows[:1]), strict=True):
            result.set_shape(shape)
    else:
        results = _core.nms.batch(*_arrays(boxes, scores, labels), *limits, *kind)
    return dict(zip(("boxes", "confidence", "labels", "num_detections"), results, strict=True))


def _suppress(
    boxes: TensorLike, scores: TensorLike, labels: TensorLike, limits: _Limits, shape: int, decay: int
) -> tuple[Array, Array]:
    tensor_limits = any_tensor(*limits)
    if not tensor_limits and not any_tensor(boxes, scores, labels):
        return _core.nms.image(*_arrays(boxes, scores, labels), *limits, shape, decay)
    import tensorflow as tf

    if not tensor_limits and tf.executing_eagerly():
        # Dispatching an op takes longer than NMS on a few hundred boxes.
        indices, kept = _core.nms.image(*_arrays(boxes, scores, labels), *limits, shape, decay)
        return tf.constant(indices), None if decay == _HARD else tf.constant(kept)
    indices, kept = custom_ops.library().tfpicpac_nms(
        *_tensors(boxes, scores, labels), *_scalars(limits), spec=_spec(shape, decay, True)
    )
    indices.set_shape([None])
    kept.set_shape([None])
    return indices, kept


def _limits(iou: Any, score: Any, cap: Any, sigma: Any) -> _Limits:
    """Each may be a tensor. The core checks their ranges, so the usual types pass straight through."""
    return (
        iou if type(iou) is float or any_tensor(iou) else check.number("iou_threshold", iou),
        -math.inf
        if score is None
        else (score if type(score) is float or any_tensor(score) else check.number("score_threshold", score)),
        _NO_CAP if cap is None else (cap if any_tensor(cap) else check.integer("max_detections", cap)),
        sigma if type(sigma) is float or any_tensor(sigma) else check.number("sigma", sigma),
    )


def _shape(box_format: object) -> int:
    name = box_format.lower() if isinstance(box_format, str) else None
    return _SHAPES[name if name in _SHAPES else check.choice("box_format", box_format, _SHAPES)]


def _arrays(
    boxes: TensorLike, scores: TensorLike, labels: TensorLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    return as_array(boxes, "f"), as_array(scores, "f"), None if labels is None else as_array(labels, "i")


def _tensors(boxes: TensorLike, scores: TensorLike, labels: TensorLike) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
    listed = [] if labels is None else [as_input(labels, "int32")]
    return as_input(boxes, "float32"), as_input(scores, "float32"), listed


def _scalars(limits: tuple[Any, ...]) -> list[float | tf.Tensor]:
    types = ("float32", "float32", "int32", "float32")
    return [x if type(x) in (int, float) else as_input(x, dtype) for x, dtype in zip(limits, types, strict=True)]


@functools.cache
def _spec(shape: int, decay: int, per_class: bool) -> str:
    return custom_ops.spec(format=shape, decay=decay, per_class=per_class)
