"""`tp.merge_detections`: from the detections in windows to those in their image."""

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
from tfpicpac._detection.windows import check_size

# Arrays that are joined along their first axis, a batch of windows at a time.
Rows = dict[str, Array]
_TYPES = {"boxes": "float32", "confidence": "float32", "labels": "int32"}
_MASK_KEYS = ("masks", "instance_masks")
# What a detector may leave out. Masks are held as spans of pixels, and the number that each has.
_OPTIONAL = {"keypoints": "float32", "_spans": "int32", "_span_counts": "int32"}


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
    per_class: bool = True,
    mask_frame: str | None = None,
    mask_size: int | tuple[int, int] | None = None,
) -> dict[str, Array]:
    """Joins the detections in an image's windows, so that each object is there once and whole.

    Gives the same keys, with a row for each of k objects, best first. Boxes and keypoints are in the image, and masks
    are uint8 [k, *image_size].

    Plain NMS fails across windows, since a piece that an edge has cut off overlaps the whole object too little to be
    suppressed. These are the rules instead:

    1. Boxes of one label from two windows are compared only where both windows see them. They match if their IoU there
       is above `iou_threshold` (0.5), if one was cut and has that share of its area inside the other, or if they meet
       and each goes on across the edge that cut the other, as a slanted object's do. A box counts as cut within
       `margin` (4) pixels of a window's edge that is not the image's. With `per_class=False`, boxes of different labels
       match too, by their IoU alone.
    2. Matches join from the likeliest down, judged by masks if there are any, but two boxes of one window never do.
    3. An object gets the box and label of the best window that saw it uncut, and that label's best score. If none did,
       it gets the box around its pieces, so it may be larger than a window.

    Padding, NaN scores and boxes without an area in their window are left out. Let windows overlap by more than twice
    the margin: where they only touch, two objects that meet at the seam cannot be told from one. Long slanted objects
    that lie side by side or cross need masks, since their boxes overlap too much to be paired surely.

    An object that no window saw whole gets the union of its pieces' masks, and each keypoint from the piece that is
    surest of it. The masks may take up to 4 GiB.

    Args:
        detections: "boxes" [n, m, 4], "confidence" and "labels" [n, m] for n windows, after NMS in each. A negative
            label marks padding. It may also have "keypoints" [n, m, keypoints, 2 or 3] in the window's pixels, "masks"
            or "instance_masks" [n, m, height, width] that are above 0.5 on the object, and further numbers [n, m].
        positions: [n, 2]: each window's top and left.
        image_size, window: (height, width).
        box_format: One of Keras's, for the boxes given and returned.
        iou_threshold: Two windows' boxes of one label are one object if they agree more than this where both see them.
        margin: A box within this many pixels of its window's edge may have been cut by it.
        per_class: False also joins boxes of different labels, for a detector that gives an object only one.
        mask_frame: What a mask spans, if it is not of the window's size: its "window" or its "box".
        mask_size: Gives masks of this size that span their boxes, which take far less memory.
    """
    merger = Merger(box_format, iou_threshold, margin, per_class, mask_frame, mask_size)
    places = positions, check_size("image_size", image_size), check_size("window", window)
    return merger.merge(merger.read(detections, *places), *places)


class Merger:
    """The arguments are those of `merge_detections`. `places` are the positions, the image's size and the window."""

    def __init__(
        self,
        box_format: object,
        iou_threshold: object,
        margin: object,
        per_class: object,
        mask_frame: object,
        mask_size: object,
    ) -> None:
        form = check_format("box_format", box_format)._asdict()
        frame = check.choice("mask_frame", mask_frame, (None, "window", "box"))
        self._mask_spec = custom_ops.spec(box_format=form, mask_frame=frame)
        self._spec = custom_ops.spec(
            box_format=form,
            iou_threshold=check.number("iou_threshold", iou_threshold, 0, 1),
            margin=check.number("margin", margin, 0, check.MAX_SIDE),
            across_classes=not check.flag("per_class", per_class),
            mask_size=None if mask_size is None else check.size("mask_size", mask_size),
        )
        self._mask_key: str | None = None

    def read(self, detections: Any, *places: TensorLike) -> Rows:
        """Returns what must be held of some windows' detections."""
        if not isinstance(detections, Mapping) or not _TYPES.keys() <= detections.keys():
            found = list(detections) if isinstance(detections, Mapping) else type(detections)
            check.refuse("detections", f"a dict with the keys {list(_TYPES)}", found)
        tensors = any_tensor(*detections.values(), *places)
        convert = as_input if tensors else as_array
        self._mask_key = next((key for key in _MASK_KEYS if key in detections), None)
        types = _TYPES | {"keypoints": "float32"}
        rows = {key: convert(detections[key], dtype) for key, dtype in types.items() if key in detections}
        for key, value in detections.items():
            if key not in (*types, self._mask_key, "num_detections"):
                rows[key] = _further_numbers(key, value, rows["labels"])
        if self._mask_key:
            inputs = [convert(detections[self._mask_key], "float32"), rows["boxes"], rows["labels"]]
            inputs += [convert(value, "int32") for value in places]
            if tensors:
                spans, counts = custom_ops.library().tfpicpac_mask_spans(*inputs, spec=self._mask_spec)
                spans.set_shape([None, 3])
                counts.set_shape(rows["labels"].shape)
            else:
                spans, counts = _core.tiles.mask_spans(*inputs, self._mask_spec)  # type: ignore[call-arg,arg-type]
            rows |= {"_spans": spans, "_span_counts": counts}
        return rows

    def merge(self, rows: Rows, *places: TensorLike) -> dict[str, Array]:
        tensors = any_tensor(*rows.values())
        convert = as_input if tensors else as_array
        inputs = [rows[key] for key in _TYPES] + [convert(value, "int32") for value in places]
        inputs += [convert(rows.get(key, np.empty(0)), dtype) for key, dtype in _OPTIONAL.items()]
        if tensors:
            results = custom_ops.library().tfpicpac_merge_objects(*inputs, spec=self._spec)
            for result, shape in zip(results, ([None, 4], [None], [None], [None]), strict=False):
                result.set_shape(shape)
        else:
            results = _core.tiles.merge_objects(*inputs, self._spec)  # type: ignore[call-arg,arg-type]
        *required, indices, keypoints, masks = results
        merged = dict(zip(_TYPES, required, strict=True))
        if "keypoints" in rows:
            merged["keypoints"] = keypoints
            if tensors:
                keypoints.set_shape([None, side(rows["keypoints"], 2), side(rows["keypoints"], 3)])
        if self._mask_key:
            merged[self._mask_key] = masks
            if tensors:
                masks.set_shape([None] * 3)
        return merged | {key: _pick(value, indices) for key, value in rows.items() if key not in _TYPES | _OPTIONAL}


def _further_numbers(key: str, value: Any, labels: Any) -> Array:
    """One number for each box can be carried along unchanged. More might be coordinates, which would have to move."""
    if not any_tensor(value):
        value = np.asarray(value)
    if not (labels.shape.is_compatible_with(value.shape) if any_tensor(labels) else labels.shape == value.shape):
        raise ValueError(
            f"the detections' {key!r} has the shape {tuple(value.shape)}, and it is not known how that moves from a "
            'window to the image; name it "keypoints" or "masks" if it holds those, or else leave it out'
        )
    return value


def _pick(values: Array, indices: Array) -> Array:
    if not any_tensor(indices):
        return values.ravel()[indices]
    import tensorflow as tf

    return tf.gather(tf.reshape(values, [-1]), indices)
