"""`tp.Preprocess`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfpicpac import _arguments as check
from tfpicpac import _ops
from tfpicpac._database import MAX_PIXELS
from tfpicpac._pipeline import Pipeline, map_names
from tfpicpac._serving import stock
from tfpicpac.transforms import Transform
from tfpicpac.transforms._base import from_json, to_json, walk


@keras.saving.register_keras_serializable("tfpicpac")
class Preprocess(keras.layers.Layer):
    """Gives a model the very pixels that `tp.dataset` makes with the same transforms and options.

    It takes a batch of encoded images (strings, [batch]) or of arrays ([batch, height, width, channels]).

        files = keras.Input((), dtype="string")
        served = keras.Model(files, model(tp.Preprocess([T.Resize(short_side=256), T.CenterCrop(224)])(files)))

    Args:
        transforms: Steps that draw nothing at random.
        outputs: "images" or "matrices", or a tuple or dict of them.
        stock_ops: Uses TensorFlow's own ops, so that an exported model runs where tfpicpac is not installed.
        dtype, channels, value_range, orientation, data_format, max_pixels: As in `tp.dataset`.
        layer_options: For `keras.layers.Layer`, such as `name`.
    """

    def __init__(
        self,
        transforms: Transform | Sequence[Transform] = (),
        *,
        outputs: Any = "images",
        stock_ops: bool = False,
        dtype: Any = "float32",
        channels: int | None = 3,
        value_range: tuple[float, float] | None = None,
        orientation: str = "upright",
        data_format: str = "channels_last",
        max_pixels: int = MAX_PIXELS,
        **layer_options: Any,
    ) -> None:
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
        )
        for step in walk(self._pipeline.steps):
            if step._random:
                raise ValueError(f"{step._type} is for training; give Preprocess the validation set's transforms")
        names = map_names(outputs, lambda name: check.choice("each output", name, ("images", "matrices")))
        # Behind a function, since Keras would wrap a dict or list attribute in a tracking type.
        self._structure = lambda make: map_names(names, make)
        self._stock_ops = check.flag("stock_ops", stock_ops)
        if stock_ops:
            stock.check_supported(self._pipeline)
        self.built = True

    def call(self, images: Any) -> Any:
        """A batch's `outputs`."""
        images = _as_batch(images)
        shapes = self._image_shapes(images.shape, images.dtype == tf.string)
        arrays = stock.run(self._pipeline, images) if self._stock_ops else self._run(images)
        return self._pack(
            [tf.ensure_shape(array, shape) for array, shape in zip(arrays["images"], shapes, strict=True)],
            [tf.ensure_shape(array, [images.shape[0], 3, 3]) for array in arrays["matrices"]],
        )

    def compute_output_spec(self, images: Any) -> Any:
        """For Keras: the shapes and types of `outputs`."""
        shapes = self._image_shapes(images.shape, images.dtype == "string")
        return self._pack(
            [keras.KerasTensor(shape, self._pipeline.dtype) for shape in shapes],
            [keras.KerasTensor((images.shape[0], 3, 3), "float32") for _ in shapes],
        )

    def get_config(self) -> dict[str, Any]:
        """For Keras: the arguments, as plain data."""
        kept = ("dtype", "channels", "value_range", "orientation", "data_format", "max_pixels")
        return {
            "name": self.name,
            "transforms": to_json(self._pipeline.steps),
            "outputs": self._structure(str),
            "stock_ops": self._stock_ops,
            **{option: getattr(self._pipeline, option) for option in kept},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Preprocess:
        """For Keras: the layer that `get_config` describes."""
        return cls(**config | {"transforms": from_json(config["transforms"])})

    def _run(self, images: tf.Tensor) -> dict[str, list[tf.Tensor]]:
        views = range(self._pipeline.view_count)
        outputs = [self._pipeline.image_output(view) for view in views]
        outputs += [{"kind": "matrices", "view": view, "dtype": "float32"} for view in views]
        arrays = _ops.library().tfpicpac_preprocess(
            images,
            types=[tf.as_dtype(output["dtype"]) for output in outputs],
            spec=_ops.spec(**self._pipeline.spec(), outputs=outputs),
        )
        return {"images": arrays[: len(views)], "matrices": arrays[len(views) :]}

    def _image_shapes(self, shape: Sequence[int | None], encoded: bool) -> list[tuple[int | None, ...]]:
        height, width, stored = (None, None, None) if encoded else shape[-3:]
        sizes = self._pipeline.fixed_sizes((height, width) if height and width else None)
        return [(shape[0], *self._pipeline.image_shape(size, self._pipeline.channels or stored)) for size in sizes]

    def _pack(self, images: list[Any], matrices: list[Any]) -> Any:
        by_name = {"images": images, "matrices": matrices}
        return self._structure(lambda name: tuple(by_name[name]) if self._pipeline.has_views else by_name[name][0])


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
