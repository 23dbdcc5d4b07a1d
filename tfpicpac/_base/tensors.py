"""Working on tensors and datasets, without loading TensorFlow until there is one."""

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac._base.box_formats import BoxFormat

if TYPE_CHECKING:
    import tensorflow as tf

TensorLike: TypeAlias = "ArrayLike | tf.Tensor"  # what a caller may give
Array: TypeAlias = "np.ndarray | tf.Tensor"  # a tensor if the caller gave one

_KNOWN: dict[type, bool] = {}  # whether each type is a tensor's, which takes TensorFlow microseconds to tell
_WIDE_INTEGERS = ("uint32", "int64", "uint64")
_PAST_INT32 = "labels and positions must fit int32, but some do not; number the labels from 0, as numpy.unique does"
_PADDING = {"float32": np.nan, "float64": np.nan, "int32": -1, "bool": False}


def any_tensor(*values: Any) -> bool:
    for value in values:
        kind = type(value)
        if kind not in _KNOWN:
            tf = sys.modules.get("tensorflow")
            _KNOWN[kind] = tf is not None and tf.is_tensor(value)
        if _KNOWN[kind] or (kind in (tuple, list) and any_tensor(*value[:2])):
            return True
    return False


def as_input(value: Any, dtype: str) -> "tf.Tensor":
    """A tensor of this type for one of our ops. A ragged one is padded with what they pass over."""
    import tensorflow as tf

    if isinstance(value, tuple | list) or not any_tensor(value):
        nested = any_tensor(value)
        value = tf.stack([as_input(item, dtype) for item in value]) if nested else tf.constant(as_array(value, dtype))
    if dtype == "int32" and value.dtype.name in _WIDE_INTEGERS:
        value = tf.ragged.map_flat_values(_within_int32, value)
    if value.dtype.name != dtype:
        value = tf.cast(value, dtype)
    if isinstance(value, tf.RaggedTensor):
        value = value.to_tensor(_PADDING[dtype])
    return value


def _within_int32(values: "tf.Tensor") -> "tf.Tensor":
    import tensorflow as tf

    exact = tf.cast(values, tf.float64)
    return require(tf.reduce_all((exact >= -(2.0**31)) & (exact < 2.0**31)), _PAST_INT32, values)


def as_array(value: object, dtype: str) -> np.ndarray:
    try:
        array = np.asarray(value, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"expected an array of {np.dtype(dtype)}, but got {value!r:.100}: {error}") from None
    if array is not value and array.dtype == np.int32:
        given = np.asarray(value)
        if given.dtype.name in _WIDE_INTEGERS and (given != array).any():
            raise ValueError(_PAST_INT32)
    return array


def side(tensor: "tf.Tensor", axis: int) -> int | None:
    """If it is known while tracing. A wrong rank is left for the op to report."""
    rank = tensor.shape.rank
    return tensor.shape[axis] if rank is not None and -rank <= axis < rank else None


def require(condition: "tf.Tensor", message: "str | tf.Tensor", value: "tf.Tensor") -> "tf.Tensor":
    """Returns `value`, which fails with the message unless the condition holds."""
    import tensorflow as tf

    with tf.control_dependencies([tf.debugging.Assert(condition, [message])]):
        return tf.identity(value)


def convert_boxes(boxes: Array, source: BoxFormat, target: BoxFormat, image_size: tuple[int, int]) -> Array:
    """Arrays or tensors. Every conversion is linear, but a matrix product would lose precision on some GPUs."""
    if source == target:
        return boxes
    pixels = np.tile(image_size[::-1], 2)
    matrix = target.from_xyxy(source.to_xyxy(np.eye(4)) * pixels ** float(source.relative - target.relative))
    terms = [boxes[..., i : i + 1] * row for i, row in enumerate(matrix.astype("float32"))]
    return sum(terms[1:], terms[0])


def with_own_passes(dataset: "tf.data.Dataset") -> "tf.data.Dataset":
    """Returns a copy of a dataset that starts at the first pass. Iterating it uses up none of the original's."""
    import tensorflow as tf

    variant = tf.data.experimental.to_variant(dataset)
    ignore_state = tf.data.experimental.ExternalStatePolicy.IGNORE.value
    graph = tf.compat.v1.GraphDef.FromString(
        tf.raw_ops.DatasetToGraphV2(input_dataset=variant, external_state_policy=ignore_state).numpy()
    )
    # These ops count iterators in a resource, their last input. Given a dummy, each makes one of its own.
    counters = {node.input[-1] for node in graph.node if node.op in ("RandomDatasetV2", "ShuffleDatasetV3")}
    if not counters:
        return dataset
    for node in graph.node:
        if node.name in counters:
            node.op = "DummySeedGenerator"
            node.ClearField("attr")
    variant = tf.raw_ops.DatasetFromGraph(graph_def=graph.SerializeToString())
    return tf.data.experimental.from_variant(variant, dataset.element_spec)
