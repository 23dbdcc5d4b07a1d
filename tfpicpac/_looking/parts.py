"""Finds the images and each kind of label in a batch, under the names of `tp.dataset`'s outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_KNOWN = (
    "images",
    "labels",
    "filenames",
    "bounding_boxes",
    "instance_masks",
    "keypoints",
    "crowd",
    "difficult",
    "segmentation_masks",
    "targets",
)


def by_outputs(batch: Any, outputs: Any) -> dict[str, Any] | None:
    """None if the batch is not what a dataset with these outputs gives."""
    if isinstance(outputs, Mapping):
        if not isinstance(batch, Mapping) or batch.keys() != outputs.keys():
            return None
        pairs = [(batch[key], name) for key, name in outputs.items()]
    elif isinstance(outputs, list | tuple):
        if not isinstance(batch, list | tuple) or len(batch) != len(outputs):
            return None
        pairs = list(zip(batch, outputs, strict=True))
    elif outputs not in _KNOWN:
        return None if isinstance(batch, Mapping) and "confidence" in batch else {}
    else:
        one = batch[0] if isinstance(batch, tuple) else batch  # a tuple holds Views
        wanted = {"boxes", "labels"} if outputs == "bounding_boxes" else None
        return {outputs: batch} if (one.keys() if isinstance(one, Mapping) else None) == wanted else None
    parts: dict[str, Any] = {}
    for value, name in pairs:
        if (inner := by_outputs(value, name)) is None:
            return None
        parts |= inner
    return parts


def by_shape(batch: Any) -> dict[str, Any]:
    """A dict is read by its keys. A tuple is (images, labels of any kind, ...)."""
    if isinstance(batch, Mapping):
        if "boxes" in batch:
            return {"bounding_boxes": batch} | _known(batch, but="labels")
        return _known(batch)
    if not isinstance(batch, list | tuple):
        return {"images": batch}
    parts = by_shape(batch[0]) if batch and isinstance(batch[0], Mapping) else {"images": batch[0]} if batch else {}
    if len(batch) < 2 or "images" not in parts:
        return parts
    if isinstance(batch[1], Mapping):
        return by_shape(batch[1]) | parts
    return {_kind_of(batch[1], parts["images"]): batch[1]} | parts


def _known(batch: Mapping[str, Any], but: str = "") -> dict[str, Any]:
    return {name: batch[name] for name in _KNOWN if name in batch and name != but}


def _kind_of(second: Any, images: Any) -> str:
    if not hasattr(second, "nested_row_splits"):
        values, shape = np.asarray(second), np.shape(images)
        leading = len(shape) - 3
        if values.ndim <= leading + 1:
            return "labels"
        one_size = values.shape[: leading + 2] == tuple(shape[:-1])
        whole = values.dtype.kind in "biu"
        if one_size and (values.ndim < len(shape) or (whole and values.shape[-1] == 1)):
            return "segmentation_masks"
        if values.ndim == len(shape):
            shares = values.min() >= 0 and values.sum(-1).max() <= 1.001
            if one_size and values.shape[-1] > 1 and (shares or values.shape[-1] > 4):
                return "segmentation_masks"
            if values.shape[-1] <= 4:
                return "targets"
    raise ValueError(
        f"cannot tell what the batch's second part is, of shape {list(second.shape)}; name the parts, as in "
        '{"images": images, "bounding_boxes": {"boxes": boxes, "labels": labels}}'
    )
