"""A batch of images, masks or targets, as the op takes it."""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfpicpac._records.roles import is_deep_grey
from tfpicpac._tf.augmenting.batch import as_tensor, described


@dataclass
class Pictures:
    """`values` are strings or [batch, height, width, channels]. With `shapes`, they are all images' values in a row."""

    values: tf.Tensor
    shapes: tf.Tensor | None = None
    count: int | None = None
    size: tuple[int, int] | None = None
    channels: int | None = None  # None for strings
    has_channel_axis: bool = True

    @property
    def encoded(self) -> bool:
        return bool(self.values.dtype == tf.string)

    @property
    def is_deep_grey(self) -> bool:
        """False for strings, which only the op can tell."""
        return self.values.dtype != tf.bool and is_deep_grey(self.channels or 0, self.values.dtype.name)

    def inputs(self, name: str) -> dict[str, tf.Tensor]:
        return {name: self.values} | ({} if self.shapes is None else {f"shapes of {name}": self.shapes})


def is_batch(images: Any) -> bool:
    """Tells a batch from one image, which is a string or [height, width, channels]."""
    if _is_list_of_arrays(images):
        return True
    images = as_tensor("images", images)
    if images.dtype == tf.string or images.shape.rank != 3:
        return bool(images.shape.rank)
    if isinstance(images, tf.RaggedTensor) and images.shape[-1] is None:
        return True
    if (images.shape[-1] or 0) > 4:
        raise ValueError(
            f"images of {described(images)} could be a batch without channels, or one image of many; pass "
            "images[..., None] for the first, or images[None] for the second"
        )
    return False


def read_pictures(name: str, value: Any, batched: bool) -> Pictures:
    if batched and _is_list_of_arrays(value):
        return _from_list(name, value)
    tensor = given = as_tensor(name, value)
    if not batched:
        tensor = tf.expand_dims(tensor, 0)
    is_text, is_ragged = tensor.dtype == tf.string, isinstance(tensor, tf.RaggedTensor)
    if tensor.shape.rank not in ((1,) if is_text else (3, 4)):
        raise ValueError(
            f"{name} must be encoded strings [batch], or arrays [batch, height, width, channels], but are "
            f"{described(given)}"
        )
    if is_text:
        return Pictures(tensor, count=tensor.shape[0])
    count, height, width, *channels = tensor.shape
    pictures = Pictures(tensor, None, count, None, channels[0] if channels else 1, bool(channels))
    if is_ragged:
        pictures.values, pictures.shapes = _numbers(name, tensor.flat_values), _ragged_shapes(tensor)
    else:
        pictures.values = _numbers(name, tensor if channels else tensor[..., None])
        pictures.size = (height, width) if height and width else None
    return pictures


def _is_list_of_arrays(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(len(getattr(item, "shape", ())) > 1 for item in value)


def _from_list(name: str, arrays: list[Any]) -> Pictures:
    tensors = [_numbers(name, as_tensor(name, array)) for array in arrays]
    for tensor in tensors:
        if tensor.shape.rank > 3 or (tensor.dtype, tensor.shape[2:]) != (tensors[0].dtype, tensors[0].shape[2:]):
            raise ValueError(
                f"{name} in a list must be [height, width, channels], alike in type and channels, but are "
                f"{described(tensors[0])} and {described(tensor)}"
            )
    has_channel_axis = tensors[0].shape.rank == 3
    tensors = tensors if has_channel_axis else [tensor[..., None] for tensor in tensors]
    values = tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)
    shapes = tf.stack([tf.shape(tensor, tf.int64) for tensor in tensors])
    return Pictures(values, shapes, len(tensors), None, tensors[0].shape[2], has_channel_axis)


def _ragged_shapes(images: tf.RaggedTensor) -> tf.Tensor:
    """Takes each image's longest row. The op then finds too few values if any is shorter."""
    heights = images.row_lengths()
    widths = tf.reduce_max(images.row_lengths(axis=2), 1)
    channels = tf.constant(1)
    if images.shape.rank == 4:
        is_ragged = images.ragged_rank == 3
        channels = tf.reduce_max(images.nested_row_lengths()[-1]) if is_ragged else tf.shape(images.flat_values)[-1]
    sides = heights, widths, tf.fill(tf.shape(heights), channels)
    return tf.stack([tf.cast(side, tf.int64) for side in sides], 1)


def _numbers(name: str, tensor: tf.Tensor) -> tf.Tensor:
    if not (tensor.dtype.is_integer or tensor.dtype.is_floating or tensor.dtype.is_bool):
        raise ValueError(f"{name} must hold strings, whole numbers or floats, but are {described(tensor)}")
    return tf.cast(tensor, tf.float32) if tensor.dtype == tf.bfloat16 else tensor
