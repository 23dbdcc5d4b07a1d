"""Finding the parts of a batch by the names of `tp.dataset`'s outputs, and putting new ones in their places."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfpicpac._base.csv_files import fold
from tfpicpac._base.tensors import require
from tfpicpac._base.terminal import some
from tfpicpac._records.roles import DEPTH_NAME
from tfpicpac._sources.columnar.roles import MASK, TARGET

PICTURES = ("images", "segmentation_masks", "targets")
OBJECTS = ("bounding_boxes", "oriented_boxes", "keypoints", "instance_masks", "crowd", "difficult", "box_counts")
MOVED = (*PICTURES, *OBJECTS, "matrices", "padding_masks")
BLENDED = ("labels", "sample_weights")
_OF_THE_FIRST = ("ids", "filenames", "seeds", "original_sizes")  # in a mixed image, they stay those of its first


def unpack(batch: Any) -> dict[str, Any]:
    if isinstance(batch, Mapping):
        parts = dict(batch)
    elif not isinstance(batch, tuple):
        parts = {"images": batch}
    elif 0 < len(batch) <= 3:
        parts = {}
        for name, item in zip(("images", *BLENDED), batch, strict=False):
            named = {_name_of(name, item): item} if _name_of(name, item) else dict(item)
            if repeated := parts.keys() & named.keys():
                raise ValueError(f"the batch has {some(sorted(repeated))} twice")
            parts |= named
    else:
        raise ValueError(
            f"a tuple is (images, labels) or (images, labels, sample_weights), but this has {len(batch)} items; "
            "pass a dict that names them"
        )
    if "images" not in parts:
        raise ValueError(f'the batch needs "images", but has {some(parts, 20) or "nothing"}')
    return parts


def repack(batch: Any, parts: Mapping[str, Any]) -> Any:
    """Returns the structure of `batch`, filled with `parts`."""
    if isinstance(batch, Mapping):
        return {name: parts[name] for name in batch}
    if not isinstance(batch, tuple):
        return parts["images"]
    names = map(_name_of, ("images", *BLENDED), batch)
    items = [parts[name] if name else repack(item, parts) for name, item in zip(names, batch, strict=False)]
    return type(batch)(*items) if hasattr(batch, "_fields") else tuple(items)


def _name_of(usual: str, item: Any) -> str | None:
    """Returns the name of a tuple's item, or None for a dict that names its own parts."""
    if not isinstance(item, Mapping):
        return usual
    if "boxes" not in item:
        return None
    return "oriented_boxes" if tuple(getattr(item["boxes"], "shape", ()))[-1:] == (5,) else "bounding_boxes"


def as_tensor(name: str, value: Any) -> Any:
    """Returns a dense or ragged tensor of known rank."""
    if not isinstance(value, tf.RaggedTensor):
        try:
            value = tf.convert_to_tensor(value)
        except (TypeError, ValueError, tf.errors.InvalidArgumentError) as error:
            raise ValueError(f"{name} must be a tensor, dense or ragged, but is {value!r:.80}: {error}") from None
    if value.shape.rank is None:
        raise ValueError(f"the rank of {name} is unknown; state it with tf.ensure_shape")
    return value


def described(tensor: Any) -> str:
    return f"{tensor.dtype.name} {tensor.shape.as_list()}"


def find_images(parts: Mapping[str, Any], stated: Mapping[str, str], batched: bool) -> dict[str, str | None]:
    """Returns the role of each part that is an image, beside "images". That of targets is None unless stated."""
    if absent := [name for name in stated if name not in parts]:
        raise ValueError(f"roles names {absent[0]!r}, but the batch has {some(parts, 20)}")
    usual = {"segmentation_masks": "mask", "targets": None}
    for name in (name for name in parts if DEPTH_NAME.fullmatch(fold(str(name)))):
        tensor = as_tensor(name, parts[name][0] if (is_list := isinstance(parts[name], list)) else parts[name])
        if tensor.dtype == tf.string or tensor.shape.rank + is_list - batched >= 2:
            usual[name] = "depth"
    return {name: role for name, role in (usual | dict(stated)).items() if name in parts}


def check_unmoved(name: str, value: Any, batched: bool, count: int | None, mixes: bool) -> None:
    """Refuses a part that is no image or object, unless it is surely right as it stands."""
    known = f"the parts that move with the images are {some(MOVED, 20)}, and those that roles names"
    if isinstance(value, Mapping):
        raise ValueError(f"{name!r} is a dict, with {some(value)}; {known}")
    tensor = as_tensor(repr(name), value)
    rank, is_text = tensor.shape.rank - batched, tensor.dtype == tf.string
    most = 1 if name in ("labels", "seeds", "original_sizes") or is_text else 0
    if rank > most or (is_text and (MASK.fullmatch(fold(str(name))) or TARGET.fullmatch(fold(str(name))))):
        raise ValueError(
            f"{name!r} is {described(tensor)}, and would stay as it is while the images move; take it out of the "
            f"batch, or name it in a dict: {known}"
        )
    if batched and rank >= 0 and count is not None and tensor.shape[0] not in (None, count):
        raise ValueError(f"the batch has {count} images, but {name!r} is {described(tensor)}")
    if mixes and name not in (*BLENDED, *_OF_THE_FIRST):
        raise ValueError(
            f"a mixed image is made of several, so it has no one value of {name!r}; take it out of the batch"
        )
    if mixes and name in BLENDED and (rank < 0 or not tensor.dtype.is_floating or isinstance(tensor, tf.RaggedTensor)):
        raise ValueError(
            f"a mixed image has shares of several images' {name}, which {described(tensor)} cannot hold; pass floats, "
            'as from tf.one_hot or label_mode="categorical"'
        )


def blend(name: str, values: tf.Tensor, positions: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
    """Returns each image's mean of `values`, over the [batch, images] that it was mixed from."""
    message = f"the batch has another number of {name} than of images"
    values = require(tf.shape(values)[0] == tf.shape(shares)[0], message, values)
    shares = tf.cast(shares, values.dtype)
    return tf.reduce_sum(tf.gather(values, positions) * (shares if values.shape.rank == 1 else shares[..., None]), 1)
