"""Which value is white in tensors whose type does not say.

Floats run to 255 as `tp.dataset` and Keras give them, and to 1 as `tf.image` does. `T.WhiteLevel` states any other.
"""

from collections.abc import Callable, Mapping, Sequence

import tensorflow as tf

from tfpicpac._base.tensors import require
from tfpicpac._dataset.pipeline import BRIGHTEST_FLOAT, Pipeline

Inputs = Mapping[str, tf.Tensor]
_WHITE = 255
_STANDARDISED = 16  # deviations: values within this that go well below 0 have been normalised


def on_their_scale(
    pipeline: Pipeline, inputs: Inputs, targets: Sequence[str], run: Callable[[Inputs, float | None], list[tf.Tensor]]
) -> list[tf.Tensor]:
    """Returns `run(inputs, white)`. The values are looked at only if the result depends on white.

    `targets` are the inputs that have that role, each of which has a white of its own.
    """
    for name in (name for name in targets if pipeline.value_range and _is_open(inputs[name])):
        values = tf.cast(inputs[name], tf.float32)
        inputs = {**inputs, name: values / tf.where(_are_levels("targets", values), float(_WHITE), 1.0)}
    images = inputs["images"]
    if pipeline.white or not _is_open(images) or not (pipeline.has_colour_steps or pipeline.needs_white):
        return run(inputs, pipeline.white)
    return tf.cond(_are_levels("images", images), lambda: run(inputs, _WHITE), lambda: run(inputs, 1))


def _is_open(images: tf.Tensor) -> bool:
    return images.dtype not in (tf.string, tf.uint8, tf.uint16)


def _are_levels(name: str, images: tf.Tensor) -> tf.Tensor:
    """Whether they run to 255, and not to 1. It fails if they do neither."""
    if images.dtype == tf.bool:
        return tf.constant(False)
    low, high = (tf.cast(reduce(images), tf.float32) for reduce in (tf.reduce_min, tf.reduce_max))
    is_unknown = (high > 2 * _WHITE) | ((high < _STANDARDISED) & (low < -0.5))
    message = (
        f"the {name} run neither from 0 to 255 nor from 0 to 1, so their white is unknown; normalise them after "
        "tp.augment, or start the transforms with T.WhiteLevel"
    )
    return require(~is_unknown, message, (high > BRIGHTEST_FLOAT) | images.dtype.is_integer)
