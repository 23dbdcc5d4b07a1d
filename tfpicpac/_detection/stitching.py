"""`tp.stitch` and `tp.merge_detections`: from results for windows to one for their image."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.box_formats import check_format
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_array, as_input, side

DETECTION_TYPES = {"boxes": "float32", "confidence": "float32", "labels": "int32"}
# The weighted mean of the tiles so far, and the sum of their weights.
Blend = tuple[Array, Array]


@without_autograph
def stitch(
    tiles: TensorLike,
    positions: TensorLike,
    image_size: TensorLike,
    *,
    weights: str = "mean",
    window: TensorLike | None = None,
) -> Array:
    """Joins overlapping tiles into one float32 image, [height, width, channels]. A pixel in no tile is 0.

    Args:
        tiles: [n, height, width, channels].
        positions: [n, 2]: each tile's top and left, as `tp.tiles` gives them.
        image_size: (height, width).
        weights: "mean", or "gaussian" to trust a tile's centre more than its edges, which hides seams.
        window: The windows' size, if a model has made tiles of another. The result is then scaled alike.
    """
    gaussian, size = is_gaussian(weights), _size("image_size", image_size)
    if window is not None:
        window = _size("window", window)
    elif any_tensor(tiles):
        import tensorflow as tf

        window = tf.concat([tf.shape(tiles), [1, 1, 1]], 0)[1:3]  # a wrong rank is left for the op to report
    else:
        window = (*np.shape(tiles), 1, 1, 1)[1:3]
    return add_tiles(None, tiles, positions, size, window, gaussian)[0]


@without_autograph
def merge_detections(
    detections: Mapping[str, TensorLike],
    positions: TensorLike,
    image_size: TensorLike,
    window: TensorLike,
    *,
    box_format: str,
    iou_threshold: float = 0.5,
    margin: float = 4,
) -> dict[str, Array]:
    """Joins the detections in an image's windows, so that each object is there once and whole.

    Gives "boxes" [k, 4] in the image, "confidence" [k] and "labels" [k], best first.

    Args:
        detections: "boxes" [n, m, 4], "confidence" and "labels" [n, m] for n windows, after NMS in each. A negative
            label marks padding.
        positions: [n, 2]: each window's top and left.
        image_size, window: (height, width).
        box_format: One of Keras's, for the boxes given and returned.
        iou_threshold: Two windows' boxes of one label are one object if they agree more than this where both see them.
        margin: A box within this many pixels of its window's edge may have been cut by it.
    """
    spec = merge_spec(box_format, iou_threshold, margin)
    values = [*detection_arrays(detections), positions, _size("image_size", image_size), _size("window", window)]
    types = [*DETECTION_TYPES.values(), "int32", "int32", "int32"]
    if any_tensor(*values):
        results = custom_ops.library().tfpicpac_merge_detections(*map(as_input, values, types), spec=spec)
        for result, shape in zip(results, ([None, 4], [None], [None]), strict=True):
            result.set_shape(shape)
    else:
        boxes, scores, labels, positions, sides, window_sides = map(as_array, values, types)
        results = _core.tiles.merge(boxes, scores, labels, positions, sides, window_sides, spec)
    return dict(zip(DETECTION_TYPES, results, strict=True))


def is_gaussian(weights: object) -> bool:
    return check.choice("weights", weights, ("mean", "gaussian")) == "gaussian"


def merge_spec(box_format: object, iou_threshold: object, margin: object) -> str:
    return custom_ops.spec(
        box_format=check_format("box_format", box_format)._asdict(),
        iou_threshold=check.number("iou_threshold", iou_threshold, 0, 1),
        margin=check.number("margin", margin, 0, check.MAX_SIDE),
    )


def detection_arrays(detections: object) -> list[TensorLike]:
    if not isinstance(detections, Mapping) or not DETECTION_TYPES.keys() <= detections.keys():
        found = list(detections) if isinstance(detections, Mapping) else type(detections)
        check.refuse("detections", f"a dict with the keys {list(DETECTION_TYPES)}", found)
    return [detections[key] for key in DETECTION_TYPES]


def add_tiles(
    blend: Blend | None, tiles: TensorLike, positions: TensorLike, size: TensorLike, window: TensorLike, gaussian: bool
) -> Blend:
    """Arrays are changed in place, and so are tensors that nothing else holds."""
    blend = blend or (np.empty(0, "float32"), np.empty(0, "float32"))
    values, types = (tiles, positions, size, window), ("float32", "int32", "int32", "int32")
    if not any_tensor(*values):
        tiles, positions, size, window = map(as_array, values, types)
        return _core.tiles.stitch(blend[0], blend[1], tiles, positions, size, window, gaussian)
    tiles, *places = map(as_input, values, types)
    mean, weight = custom_ops.library().tfpicpac_stitch(*blend, tiles, *places, spec=custom_ops.spec(gaussian=gaussian))
    mean.set_shape([None, None, side(tiles, 3)])
    weight.set_shape([None, None])
    return mean, weight


def _size(name: str, value: Any) -> TensorLike:
    if any_tensor(value):
        return value
    return check.size(name, value.as_list() if hasattr(value, "as_list") else value)
