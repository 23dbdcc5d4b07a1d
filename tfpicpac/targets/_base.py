"""What all targets share: being plain data that the dataset, the graph op and the native core all read."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, ClassVar

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.box_formats import BoxFormat, check_format
from tfpicpac._base.json_types import Json
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_array, as_input


class Target:
    """The base of all targets, for type annotations. They are made natively, so it cannot be extended in Python.

    Attributes:
        image_size: The (height, width) of the images that it is for. As the output of a dataset whose batches
            differ in size, it is made for each batch's own.
    """

    autograph_info__ = None  # as `without_autograph` marks a function
    _type: ClassVar[str]
    _object_rank: ClassVar[int]  # how many sides one object's array has

    def __init__(self, image_size: object, **arguments: Any) -> None:
        """`arguments` are checked, and in a form that the subclass accepts again."""
        if not hasattr(self, "_type"):
            raise TypeError("targets are made natively and cannot be written in Python; use dataset.map for your own")
        self.image_size = check.size("image_size", image_size)
        self._arguments = {"image_size": self.image_size, **arguments}
        self._spec = {"type": self._type, **self._arguments}
        self._json = custom_ops.spec(**self._spec)
        self._parts: list[tuple[str, str, list[int]]] = _native(self._json).parts  # name, dtype, shape
        for name, _, shape in self._parts:
            if math.prod(shape) > 2**30:
                raise ValueError(f"an image's {name} would be {tuple(shape)}, over 2**30 numbers; use a larger stride")

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r:.200}" for name, value in self._arguments.items() if value is not None)
        return f"{self._type}({listed})"

    @property
    def _spec_for_any_size(self) -> Json | None:
        """None if its arguments hold it to `image_size`."""
        return self._spec

    def _shape_for_any_size(self, shape: Sequence[int]) -> Sequence[int | None]:
        """Returns a part's shape with None for the sides that follow the image: here the rows and columns of a grid."""
        return (None, None, *shape[2:]) if len(shape) > 1 else shape

    def _encode(
        self, geometry: TensorLike, labels: TensorLike, crowd: TensorLike, box_format: object
    ) -> dict[str, Array]:
        box_format = _format_spec(check_format("box_format", box_format))
        if not any_tensor(geometry, labels, crowd):
            geometry = as_array(geometry, "float64")
            labels = as_array(0 if labels is None else labels, "int32")
            crowd = as_array(False if crowd is None else crowd, "bool")
            if geometry.shape == (0,):  # an empty list
                geometry = geometry.reshape((0, 4) if self._object_rank == 1 else (0, 0, 3))
            results = _native(self._json).encode(geometry, labels, crowd, box_format)
        else:
            import tensorflow as tf

            geometry = as_input(geometry, "float64")
            results = custom_ops.library().tfpicpac_target(
                geometry,
                0 if labels is None else as_input(labels, "int32"),
                False if crowd is None else as_input(crowd, "bool"),
                types=[tf.as_dtype(dtype) for _, dtype, _ in self._parts],
                spec=f'{{"target":{self._json},"box_format":{box_format}}}',
            )
            if not tf.executing_eagerly():
                for result, (_, _, shape) in zip(results, self._parts, strict=True):
                    result.set_shape(geometry.shape[: -1 - self._object_rank].concatenate(shape))
        return {name: result for (name, _, _), result in zip(self._parts, results, strict=True)}


class BoxTarget(Target):
    _object_rank = 1

    def __call__(
        self, boxes: TensorLike, labels: TensorLike | None = None, *, box_format: str, crowd: TensorLike | None = None
    ) -> dict[str, Array]:
        """The target for one image or a batch. Tensors give tensors, and arrays give arrays.

        Args:
            boxes: [n, 4] or [batch, n, 4]. One that is empty, inverted or not finite is left out.
            labels: [n] or [batch, n]: classes from 0, and -1 for padding. By default all are 0.
            box_format: One of Keras's.
            crowd: Of the labels' shape: true for a region that is neither an object nor background.
        """
        return self._encode(boxes, labels, crowd, box_format)


class KeypointTarget(Target):
    _object_rank = 2

    def __init__(self, image_size: object, num_keypoints: object, num_classes: object, **arguments: Any) -> None:
        super().__init__(
            image_size,
            num_keypoints=check.integer("num_keypoints", num_keypoints, 1, 2**14),
            num_classes=None if num_classes is None else check.integer("num_classes", num_classes, 1, 2**14),
            **arguments,
        )

    def __call__(self, keypoints: TensorLike, labels: TensorLike | None = None) -> dict[str, Array]:
        """The target for one image or a batch. Tensors give tensors, and arrays give arrays.

        Args:
            keypoints: [n, k, 3] or [batch, n, k, 3]: x, y and a visibility, which is 0 for those to leave out.
            labels: [n] or [batch, n]: classes from 0, and -1 for padding. By default all are 0.
        """
        return self._encode(keypoints, labels, None, "xyxy")


@functools.cache
def _format_spec(box_format: BoxFormat) -> str:
    return custom_ops.spec(**box_format._asdict())


# Kept apart from the Python objects, so that those can be copied and pickled.
@functools.lru_cache(maxsize=8)
def _native(spec: str) -> _core.targets.Target:
    return _core.targets.Target(spec)
