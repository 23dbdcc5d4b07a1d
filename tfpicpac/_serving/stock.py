"""`Preprocess` from TensorFlow's own ops, for servers that lack this library.

docs/guides/serving.md has the tolerance.
"""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

from tfpicpac._base.json_types import Json
from tfpicpac._base.tensors import require
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac._serving import stock_decoding
from tfpicpac._serving.stock_geometry import Fold
from tfpicpac.transforms._base import walk


def check_supported(pipeline: Pipeline) -> None:
    if pipeline.channels not in (1, 3):
        raise ValueError(f"stock_ops=True needs channels=1 or 3, not {pipeline.channels}")
    for step in walk(pipeline.steps):
        if step._type not in _STEPS or step._arguments.get("border", "constant") != "constant":
            raise ValueError(f'stock_ops=True takes {", ".join(_STEPS)}, with border="constant", but got {step}')


def run(
    pipeline: Pipeline, images: tf.Tensor, channels: int | None, one_depth: bool, unknown_scale: bool
) -> dict[str, list[tf.Tensor]]:
    """With `one_depth`, it refuses a batch of 8-bit and 16-bit files, and with `unknown_scale` any of 16 bits."""

    bounded = pipeline.version > 1 and (images.dtype != tf.float32 or bool(pipeline.white))

    def one(image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        pixels, white = stock_decoding.load(image, pipeline, channels)
        frame = _Frame(pixels, white, bounded=bounded)
        for step in pipeline.steps:
            settings = {"shares_of_white": pipeline.takes_shares(step), "version": pipeline.version}
            _STEPS[str(step._type)](frame, step._arguments | settings)
        return frame.pixels(), tf.cast(frame.matrix, tf.float32), white

    pixels, matrices, whites = tf.map_fn(one, images, fn_output_signature=(tf.float32,) * 3)
    if one_depth:
        message = (
            "the batch has images of 8 bits and of 16, so white would have two values; "
            "pass value_range=(0, 255) to put all on one scale"
        )
        pixels = require(tf.reduce_all(whites == whites[:1]), message, pixels)
    if unknown_scale:
        message = (
            "an image has more than 8 bits, and Preprocess cannot tell which scale the model was trained on; for 0 to "
            "255 pass value_range=(0, 255), and for the values as stored start the transforms with T.WhiteLevel(65535)"
        )
        pixels = require(tf.reduce_all(whites == 255), message, pixels)
    if pipeline.value_range and not pipeline.scalings:
        low, high = pipeline.value_range
        pixels = pixels * ((high - low) / 255) + low
    if pipeline.data_format == "channels_first":
        pixels = tf.transpose(pixels, [0, 3, 1, 2])
    integer = tf.as_dtype(pipeline.dtype).is_integer
    pixels = tf.saturate_cast(tf.round(pixels), pipeline.dtype) if integer else tf.cast(pixels, pipeline.dtype)
    return {"images": [pixels], "matrices": [matrices]}


class _Frame:
    """One float32 image, and the matrix from its source. Sizes and offsets are int32 (y, x)."""

    def __init__(self, image: tf.Tensor, white: tf.Tensor, *, bounded: bool) -> None:
        self.fold, self.matrix = Fold(image), tf.eye(3, dtype=tf.float64)
        self.white = white
        self.bounded = bounded  # whether a sharp filter's overshoot is clipped to black and white

    @property
    def size(self) -> tf.Tensor:
        return self.fold.size

    def pixels(self) -> tf.Tensor:
        return self.fold.run(self.white if self.bounded else None)

    def resize(self, size: tf.Tensor, arguments: Json) -> None:
        scale = tf.cast(size, tf.float64) / tf.cast(self.size, tf.float64)
        self.matrix = tf.linalg.diag([scale[1], scale[0], 1]) @ self.matrix
        method, antialias = arguments["interpolation"], arguments["antialias"]
        if arguments["version"] == 1:  # a model that was saved then keeps its pixels
            self.fold = Fold(tf.image.resize(self.pixels(), size, method, antialias=antialias))
            return
        if not self.fold.can_resize(method):
            self.fold = Fold(self.pixels())
        self.fold.resize(size, method, antialias)

    def show(self, start: tf.Tensor, size: tf.Tensor, arguments: Json) -> None:
        """The window of `size` at `start`, which may reach outside."""
        shift = tf.cast(-start, tf.float64)
        self.matrix = tf.convert_to_tensor([[1, 0, shift[1]], [0, 1, shift[0]], [0, 0, 1]], tf.float64) @ self.matrix
        self.fold.show(start, size, arguments["fill"])

    def align(self, size: tf.Tensor, arguments: Json) -> None:
        centred = arguments.get("align", "center") == "center"
        self.show(tf.truncatediv(self.size - size, 2) * int(centred), size, arguments)


def _resize(frame: _Frame, arguments: Json) -> None:
    box = arguments["size"] and tf.constant(arguments["size"])
    if arguments["size"] and not arguments["letterbox"]:
        return frame.resize(box, arguments)
    sides = tf.cast(frame.size, tf.float64)
    if arguments["letterbox"]:
        scale = tf.reduce_min(tf.cast(box, tf.float64) / sides)
    else:
        present = {"short_side": tf.reduce_min(sides), "long_side": tf.reduce_max(sides)}
        present |= {"height": sides[0], "width": sides[1], "scale": tf.constant(1, tf.float64)}
        scale = tf.reduce_min([arguments[name] / value for name, value in present.items() if arguments[name]])
    frame.resize(tf.maximum(tf.cast(tf.floor(sides * scale + 0.5), tf.int32), 1), arguments)
    if arguments["letterbox"]:
        frame.align(box, arguments)


def _crop(frame: _Frame, arguments: Json) -> None:
    frame.show(tf.constant([arguments["top"], arguments["left"]]), tf.constant(arguments["size"]), arguments)


def _pad(frame: _Frame, arguments: Json) -> None:
    if arguments["size"]:
        return frame.align(tf.maximum(frame.size, arguments["size"]), arguments)
    top, bottom, left, right = arguments["padding"]
    frame.show(tf.constant([-top, -left]), frame.size + tf.constant([top + bottom, left + right]), arguments)


def _normalize(frame: _Frame, arguments: Json) -> None:
    image = frame.pixels() / frame.white if arguments["shares_of_white"] else frame.pixels()
    frame.fold = Fold((image - arguments["mean"]) / arguments["std"])
    frame.bounded = False


_STEPS: dict[str, Callable[[_Frame, Json], None]] = {
    "Resize": _resize,
    "CenterCrop": lambda frame, arguments: frame.align(tf.constant(arguments["size"]), arguments),
    "Crop": _crop,
    "Pad": _pad,
    "PadToMultiple": lambda frame, arguments: frame.align(frame.size + -frame.size % arguments["multiple"], arguments),
    "Normalize": _normalize,
    "WhiteLevel": lambda frame, arguments: None,  # decoding obeys it
}
