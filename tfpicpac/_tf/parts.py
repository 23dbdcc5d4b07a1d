"""The tensors that an op's outputs stand for."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tfpicpac._dataset.request import Part


def tensor_of(part: Part, arrays: Sequence[tf.Tensor]) -> Any:
    """Returns the part's array with its static shape, as a ragged tensor if it has lengths."""
    tensor = tf.ensure_shape(arrays[part.index], part.shape)
    if not part.lengths:
        return tensor
    lengths = tf.cast(tensor_of(part.lengths, arrays), tf.int64)
    return tf.RaggedTensor.from_row_lengths(tensor, lengths, validate=False)
