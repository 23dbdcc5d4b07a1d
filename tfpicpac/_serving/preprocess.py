"""`tp.Preprocess`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._base.tensors import require
from tfpicpac._dataset.pipeline import BRIGHTEST_FLOAT, VERSION, Pipeline, flat_names, map_names
from tfpicpac._serving import stock
from tfpicpac.transforms import Transform
from tfpicpac.transforms._base import from_json, to_json, walk

Results = dict[str, list["tf.Tensor"]]  # by output, for each view
_OUTPUTS = ("images", "matrices", "padding_masks")


@keras.saving.register_keras_serializable("tfpicpac")
class Preprocess(keras.layers.Layer):
    """Gives a model the very pixels that `tp.dataset` makes with the same transforms and options.

    It takes a batch of encoded images (strings, [batch]) or of arrays ([batch, height, width, channels]). Arrays
    of whole numbers up to 255 are 8-bit images whatever their type, since Keras makes them float32 by default.

        files = keras.Input((), dtype="string")
        served = keras.Model(files, model(tp.Preprocess([T.Resize(short_side=256), T.CenterCrop(224)])(files)))

    It refuses a 16-bit picture file unless it knows the scale. For a model of 8-bit photos, pass `value_range=(0,
    255)`, which changes no 8-bit pixel. For one of stored values, start with `T.WhiteLevel(65535)`. A `Schedule` is
    refused.

    With `stock_ops=True`, matrices are within 0.0001 of the native ones, there are no `padding_masks`, and `channels`
    is the default, 1 or 3.

    Args:
        transforms: Steps that draw nothing at random.
        outputs: "images", "matrices" or "padding_masks", or a tuple or dict of them.
        stock_ops: Uses TensorFlow's own ops, so that an exported model runs where tfpicpac is not installed.
        dtype, channels, value_range, orientation, data_format, max_pixels: As in `tp.dataset`.
        layer_options: For `keras.layers.Layer`, such as `name`.
    """

    def __init__(
        self,
        transforms: Transform | Sequence[Transform] = (),
        *,
        outputs: str | Sequence[str] = "images",
        stock_ops: bool = False,
        dtype: object = "float32",
        channels: int | str | None = "auto",
        value_range: tuple[float, float] | None = None,
        orientation: str = "upright",
        data_format: str = "channels_last",
        max_pixels: int = MAX_PIXELS,
        **layer_options: Any,
    ) -> None:
        version = layer_options.pop("version", VERSION)  # only a saved config has one
        super().__init__(dtype="float32", autocast=False, **layer_options)
        self.supports_jit = False  # XLA cannot compile a custom op, or strings
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self._pipeline = Pipeline(
            transforms,
            dtype=dtype,
            channels=channels,
            value_range=value_range,
            orientation=orientation,
            data_format=data_format,
            max_pixels=max_pixels,
            version=version,
        )
        for step in walk(self._pipeline.steps):
            if step._random or step._needs_step:
                raise ValueError(f"{step._type} is for training; give Preprocess the validation set's transforms")
        names = map_names(outputs, lambda name: check.choice("each output", name, _OUTPUTS))
        self._gives_padding = "padding_masks" in flat_names(names)
        # Behind a function, since Keras would wrap a dict or list attribute in a tracking type.
        self._structure = lambda make: map_names(names, make)
        self._stock_ops = check.flag("stock_ops", stock_ops)
        if stock_ops and self._gives_padding:
            raise ValueError('stock_ops=True gives no "padding_masks"; leave out one or the other')
        if stock_ops:
            stock.check_supported(self._pipeline)
        self.built = True

    def call(self, images: tf.Tensor) -> Any:
        """A batch's `outputs`."""
        images = _as_batch(images)
        specs = self._specs(images.shape, images.dtype == tf.string)
        pipeline = self._pipeline
        needs_white = pipeline.needs_white or pipeline.has_colour_steps
        is_open = images.dtype == tf.float32 and not pipeline.white and pipeline.version > 1
        if is_open and (needs_white or pipeline.find(_changes_values)):
            arrays = _on_their_scale(images, self._run, needs_white)
        else:
            arrays = self._run(images)
        return self._pack(lambda name, view: tf.ensure_shape(arrays[name][view], specs[view][name].shape))

    def compute_output_spec(self, images: keras.KerasTensor) -> Any:
        """For Keras: the shapes and types of `outputs`."""
        specs = self._specs(images.shape, images.dtype == "string")
        return self._pack(lambda name, view: specs[view][name])

    def get_config(self) -> Json:
        """For Keras: the arguments, as plain data."""
        kept = ("dtype", "value_range", "orientation", "data_format", "max_pixels", "version")
        return {
            "name": self.name,
            "transforms": to_json(self._pipeline.steps),
            "outputs": self._structure(str),
            "stock_ops": self._stock_ops,
            "channels": "auto" if self._pipeline.keep_bands else self._pipeline.channels,
            **{option: getattr(self._pipeline, option) for option in kept},
        }

    @classmethod
    def from_config(cls, config: Json) -> Preprocess:
        """For Keras: the layer that `get_config` describes."""
        return cls(**config | {"transforms": from_json(config["transforms"]), "version": config.get("version", 1)})

    def _run(self, images: tf.Tensor) -> dict[str, list[tf.Tensor]]:
        pipeline, channels = self._pipeline, self._channels(images.shape, images.dtype == tf.string)
        one_depth = pipeline.version > 1 and not pipeline.has_one_white
        unknown_scale = one_depth and images.dtype == tf.string and not pipeline.takes_stored_depths
        if self._stock_ops:
            return stock.run(pipeline, images, channels, one_depth, unknown_scale)
        views = range(pipeline.view_count)
        outputs = [pipeline.image_output(view, channels=channels) for view in views]
        outputs += [{"kind": "matrices", "view": view, "dtype": "float32"} for view in views]
        if self._gives_padding:
            outputs += [{"kind": "padding_masks", "view": view, "dtype": "bool"} for view in views]
        arrays = custom_ops.library().tfpicpac_preprocess(
            images,
            types=[tf.as_dtype(output["dtype"]) for output in outputs],
            spec=custom_ops.spec(**pipeline.spec(), outputs=outputs, one_depth=one_depth, unknown_scale=unknown_scale),
        )
        return {name: arrays[i * len(views) : (i + 1) * len(views)] for i, name in enumerate(_OUTPUTS)}

    def _channels(self, shape: Sequence[int | None], encoded: bool) -> int | None:
        stored = None if encoded else shape[-1]
        return self._pipeline.channels_for(stored) if stored else self._pipeline.channels

    def _specs(self, shape: Sequence[int | None], encoded: bool) -> list[dict[str, keras.KerasTensor]]:
        """Returns the shape and type of every output, for each view."""
        height, width = (None, None) if encoded else shape[-3:-1]
        if channels := self._channels(shape, encoded):
            self._pipeline.check_channel_count(channels)
        sizes = self._pipeline.fixed_sizes((height, width) if height and width else None)
        count, pipeline = shape[0], self._pipeline
        return [
            {
                "images": keras.KerasTensor((count, *pipeline.image_shape(size, channels)), pipeline.dtype),
                "matrices": keras.KerasTensor((count, 3, 3), "float32"),
                "padding_masks": keras.KerasTensor((count, *(size or (None, None))), "bool"),
            }
            for size in sizes
        ]

    def _pack(self, make: Callable[[str, int], Any]) -> Any:
        """Returns `outputs`, filled with what `make` gives for a name and a view."""
        views = range(self._pipeline.view_count)
        if self._pipeline.has_views:
            return self._structure(lambda name: tuple(make(name, view) for view in views))
        return self._structure(lambda name: make(name, 0))


def _changes_values(step: Transform) -> bool:
    """Whether it is a colour step or a filter, which rounds and clips an 8-bit image."""
    return not (step._moves or step._scaling or step._branches())


def _on_their_scale(images: tf.Tensor, run: Callable[[tf.Tensor], Results], needs_white: bool) -> Results:
    """Runs float32 arrays as the 8-bit images that they were cast from, or else as floats, whose white is 1."""

    def as_floats() -> Results:
        if not needs_white:
            return run(images)
        message = (
            "Preprocess got arrays that are neither whole numbers up to 255 nor in the range 0 to 1, so their white is "
            'unknown; pass them in the type that the dataset stored, as with keras.Input(..., dtype="uint8")'
        )
        return run(require(~(tf.reduce_mean(images) > BRIGHTEST_FLOAT), message, images))

    whole = tf.reduce_all(images == tf.clip_by_value(tf.round(images), 0, 255))
    return tf.cond(whole & (tf.reduce_max(images) > 1), lambda: run(tf.cast(images, tf.uint8)), as_floats)


def _as_batch(images: Any) -> tf.Tensor:
    if isinstance(images, list | tuple) and images and isinstance(images[0], np.ndarray):
        images = np.stack(images)
    images = tf.convert_to_tensor(images)
    rank = images.shape.rank
    if images.dtype == tf.string and rank != 0:
        return images if rank == 1 else tf.reshape(images, [images.shape[0] or -1] if rank else [-1])
    if images.dtype == tf.string or rank not in (4, None):
        raise ValueError(
            "Preprocess takes a batch: encoded images of shape [batch], or arrays of shape "
            f"[batch, height, width, channels], but got {images.dtype.name} of shape {images.shape}"
        )
    images = tf.ensure_shape(images, [None] * 4)
    return images if images.dtype in (tf.uint8, tf.uint16) else tf.cast(images, tf.float32)
