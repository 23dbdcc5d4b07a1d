"""Telling probabilities from logits, at no cost to a running graph."""

from typing import Any

import keras
import tensorflow as tf

from tfpicpac._autograph import without_autograph

_SQUASHING = {"sigmoid", "softmax"}
# Layers and ops that only move their first input's values about, as a detector's heads do.
_MOVING = {"reshape", "concatenate", "concatv2", "getitem", "stridedslice", "permute", "transpose", "cast", "identity"}


@without_autograph
def are_probabilities(scores: Any) -> bool:
    """By their values if they have any yet, and else by what makes them."""
    if hasattr(scores, "numpy") and tf.executing_eagerly():
        return bool(0 <= tf.reduce_min(scores) < tf.reduce_max(scores) <= 1)
    while True:
        kind, source = _origin(scores)
        if kind.lower() not in _MOVING or source is None:
            return kind.lower() in _SQUASHING
        scores = source


def _origin(tensor: Any) -> tuple[str, Any]:
    """What made a symbolic tensor, and from which other."""
    if not isinstance(tensor, keras.KerasTensor):
        op = getattr(tensor, "op", None)
        return (op.type, next(iter(op.inputs), None)) if op else ("", None)
    if not (history := getattr(tensor, "_keras_history", None)):
        return "", None
    operation, node, index = history
    if isinstance(operation, keras.Model) and hasattr(operation, "outputs"):
        return "identity", operation.outputs[index]
    activation = getattr(getattr(operation, "activation", None), "__name__", None)
    inputs = operation._inbound_nodes[node].input_tensors
    return activation or type(operation).__name__, next(iter(inputs), None)
