"""Finds the images and each kind of label in a batch, under the names of `tp.dataset`'s outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tfpicpac._dataset.pipeline import OutputNames
from tfpicpac._looking.axes import Axes, first_sample, shape_of
from tfpicpac._records.roles import MASK, TARGET

Parts = dict[str, Any]
BOXES = ("bounding_boxes", "oriented_boxes")
_FORMS = 'images, a tuple (images, labels), or a dict such as {"images": images, "bounding_boxes": boxes}'


def by_outputs(batch: Any, outputs: OutputNames) -> list[Parts] | None:
    """Returns each view's parts, or None if the batch is not what a dataset with these outputs gives."""
    parts: Parts = {}
    return _each_view(parts) if _collect(batch, outputs, parts) else None


def _collect(batch: Any, outputs: OutputNames, parts: Parts) -> bool:
    if isinstance(outputs, Mapping):
        fits = isinstance(batch, Mapping) and batch.keys() == outputs.keys()
        return fits and all(_collect(batch[key], name, parts) for key, name in outputs.items())
    if isinstance(outputs, list | tuple):
        fits = isinstance(batch, list | tuple) and len(batch) == len(outputs)
        return fits and all(_collect(item, name, parts) for item, name in zip(batch, outputs, strict=True))
    one = batch[0] if isinstance(batch, tuple) and batch else batch  # a tuple holds Views
    keys = one.keys() if isinstance(one, Mapping) else None
    if not isinstance(outputs, str):  # training targets, which are not drawn
        return "confidence" not in (keys or ())
    if outputs == "sample_weights":
        return True
    # An autoencoder's images come twice, and its predictions may stand in the second place.
    parts.setdefault("images again" if outputs == "images" and outputs in parts else outputs, batch)
    return keys == ({"boxes", "labels"} if outputs in BOXES else None)


def by_shape(batch: Any, class_count: int) -> list[Parts]:
    """Returns the parts of each view, or of each zipped dataset. `class_count` is 0 if it is not known."""
    if isinstance(batch, Mapping):
        return _each_view(_named(batch))
    if not isinstance(batch, list | tuple) or (isinstance(batch, list) and _are_alike(batch, rank=3)):
        return [{"images": batch}]
    if not batch:
        return []
    first, *rest = batch
    views = len(first) if isinstance(first, tuple) and _are_alike(first) else 0
    if (isinstance(first, tuple) and not views) or any(_is_batch(item, views) for item in rest):
        return [parts for item in batch for parts in by_shape(item, class_count)]
    if len(batch) > 2 and _are_alike(batch):
        return [{"images": view} for view in batch]
    parts = _named(first) if isinstance(first, Mapping) else {"images": first}
    items = [each for item in rest for each in (item if isinstance(item, tuple) and len(item) != views else [item])]
    for place, item in enumerate(items, 2):
        one = item[0] if isinstance(item, tuple) else item
        if isinstance(one, Mapping):
            parts = _joined(item) | parts
        elif "images" in parts and (name := _name_of(one, _each_view(parts)[0], place, class_count)):
            parts.setdefault(name, item)
    return _each_view(parts)


def _named(batch: Mapping[Any, Any]) -> Parts:
    """A dict of boxes may stand alone, or beside the other parts."""
    if "boxes" not in batch:
        return {str(name): part for name, part in batch.items()}
    own = {key: batch[key] for key in ("boxes", "labels", "confidence") if key in batch}
    return {"bounding_boxes": own} | {str(name): part for name, part in batch.items() if name not in own}


def _joined(views: Any) -> Parts:
    """From a dict, or from a tuple with one for each view."""
    if isinstance(views, Mapping):
        return _named(views)
    return {name: tuple(_named(view)[name] for view in views) for name in _named(views[0])}


def _each_view(parts: Parts) -> list[Parts]:
    counts = {len(part) for part in parts.values() if isinstance(part, tuple)}
    if len(counts) > 1:
        raise ValueError(f"the batch's parts have different numbers of views; tp.show takes {_FORMS}")
    views = range(max(counts, default=1))
    return [{name: part[view] if isinstance(part, tuple) else part for name, part in parts.items()} for view in views]


def _are_alike(items: Any, rank: int | None = None) -> bool:
    """Whether all are images, or batches of them, of one type and number of channels. Their sizes may differ."""
    kinds = set()
    for item in items:
        if not hasattr(item, "dtype") or len(shape := shape_of(item)) not in ([rank] if rank else [3, 4]):
            return False
        kinds.add((str(item.dtype), len(shape), min(shape[-3], shape[-1])))
    return len(kinds) == 1


def _is_batch(item: Any, views: int) -> bool:
    """Whether an item of a tuple has images of its own, with their labels."""
    if isinstance(item, Mapping):
        return "images" in item
    return not views and isinstance(item, tuple) and len(item) > 1 and _are_alike(item[:1])


def _name_of(part: Any, parts: Parts, place: int, class_count: int) -> str | None:
    """Tells what an unnamed part is from its shape and values. Past the second place, it may be only weights."""
    axes = Axes.of(parts["images"], [part])
    sample, image = first_sample(part, axes.batched), axes.image(first_sample(parts["images"], axes.batched))
    if sample.ndim <= 1:
        return "labels" if place == 2 else None
    if sample.ndim == 3 and axes.image(sample).shape[:2] != image.shape[:2]:
        if sample.shape[1:] == image.shape[:2]:
            return "instance_masks"
        is_small = np.less(sample.shape[:2], image.shape[:2]).any()  # unlike a target
        if is_small and sample.shape[-1] == 3 and np.isin(sample[..., 2], (0, 1, 2)).all():
            return "keypoints"
    if place > 2:
        is_per_object = sample.ndim == 3 and sample.dtype == np.uint8 and any(name in parts for name in BOXES)
        return "instance_masks" if is_per_object and axes.channels_first else f"part {place}"
    if sample.ndim == 3 or sample.shape == image.shape[:2]:
        values = axes.image(sample)
        channels, one_size = values.shape[-1], values.shape[:2] == image.shape[:2]
        if one_size and (_are_classes(values, sample.ndim) if channels == 1 else _are_scores(values, class_count)):
            return MASK
        if channels <= 4:
            return TARGET
    raise ValueError(
        f"cannot tell what the batch's second part is, of shape {list(shape_of(part))}; name the parts, as in "
        '{"images": images, "bounding_boxes": {"boxes": boxes, "labels": labels}}, or pass like=its dataset'
    )


def _are_classes(values: np.ndarray, rank: int) -> bool:
    """Floats with an axis of channels are a grey picture, even if they are whole, unless they are only 0 and 1."""
    if values.dtype.kind in "biu":
        return True
    return bool(np.isin(values, (0, 1)).all() if rank == 3 else (values == np.rint(values)).all())


def _are_scores(values: np.ndarray, class_count: int) -> bool:
    """A dark picture has small values too, but they do not add up to 1 in each pixel that is not ignored."""
    sums = values.astype(np.float32).sum(-1)
    are_shares = values.min() >= 0 and sums.any() and np.allclose(sums[sums > 0], 1, atol=0.02)
    return bool(are_shares or values.shape[-1] > 4 or (values.shape[-1] == class_count and values.min() < 0))
