"""Cutting an image into overlapping windows, as arrays or in a graph."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.tensors import TensorLike, any_tensor

if TYPE_CHECKING:
    import tensorflow as tf


def check_size(name: str, value: Any) -> TensorLike:
    """(height, width), or a tensor, which the op checks."""
    if any_tensor(value):
        return value
    return check.size(name, value.as_list() if hasattr(value, "as_list") else value)


class Windows:
    """The grid is made of the windows' `inner` parts, which are what `crop` leaves of them."""

    def __init__(self, window: object, stride: object, crop: object = 0) -> None:
        self.size = check.size("window", window)
        top, bottom, left, right = check.margins("crop", crop)
        self.inner = (self.size[0] - top - bottom, self.size[1] - left - right)
        if min(self.inner) < 1:
            check.refuse("crop", f"small enough to leave some of the window, {self.size}", crop)
        self.crops = self.inner != self.size
        self._crop = (top, left)
        self._stride = check.size("stride", [-(-3 * side // 4) for side in self.inner] if stride is None else stride)
        if self._stride[0] > self.inner[0] or self._stride[1] > self.inner[1]:
            what = "what the crop leaves of the window" if self.crops else "the window"
            check.refuse("stride", f"at most {what}, {self.inner}, or pixels would be left out", stride)
        self._multiple = [1, 1]  # of every position

    def align(self, output_sizes: Iterable[Sequence[int | None]]) -> None:
        """Makes every window start on a whole pixel of outputs of these sizes, where that leaves room to overlap."""
        for size in output_sizes:
            for axis, (inner, side) in enumerate(zip(self.inner, size, strict=False)):
                multiple = math.lcm(self._multiple[axis], inner // math.gcd(inner, side or inner))
                if multiple < inner:
                    self._multiple[axis] = multiple

    @property
    def is_aligned(self) -> bool:
        """Whether `align` has restricted the positions."""
        return self._multiple != [1, 1]

    def _grid(self, image_size: Any) -> tuple[list[Any], tuple[int, int], list[int]]:
        """The size to cover, the window and the stride."""
        size = [image_size[axis] + -image_size[axis] % multiple for axis, multiple in enumerate(self._multiple)]
        stride = [
            max(side - side % multiple, multiple) for side, multiple in zip(self._stride, self._multiple, strict=True)
        ]
        return size, self.inner, stride

    def positions(self, image_size: object) -> np.ndarray:
        return _core.tiles.grid(*self._grid(check.size("the image's size", image_size)))[:, :2]

    def cut(self, image: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """A batch. Only the windows are read, so the image may be a memory map."""
        tiles = np.zeros((len(positions), *self.size, *image.shape[2:]), image.dtype)
        for tile, (top, left) in zip(tiles, positions.tolist(), strict=True):
            if self.crops:
                tile[:] = image[np.ix_(self._mirrored(0, top, image.shape[0]), self._mirrored(1, left, image.shape[1]))]
            else:
                part = image[top : top + self.size[0], left : left + self.size[1]]
                tile[: part.shape[0], : part.shape[1]] = part
        return tiles

    def _mirrored(self, axis: int, position: Any, length: Any) -> Any:
        """The image's rows or columns that a window shows. Beyond its edges, the image is mirrored."""
        phase = (position + (np.arange(self.size[axis], dtype="int32") - self._crop[axis])) % (2 * length)
        return (2 * length - 1 - abs(2 * phase - (2 * length - 1))) // 2

    def graph_positions(self, image_size: TensorLike) -> tf.Tensor:
        positions = custom_ops.library().tfpicpac_tile_grid(*self._grid(image_size))
        positions.set_shape([None, 2])
        return positions

    def graph_cut(self, image: tf.Tensor, position: tf.Tensor, fill: int = 0) -> tf.Tensor:
        """One window."""
        import tensorflow as tf

        if self.crops:
            rows, columns = (self._mirrored(axis, position[axis], tf.shape(image)[axis]) for axis in (0, 1))
            tile = tf.gather(tf.gather(image, rows), columns, axis=1)
            return tf.ensure_shape(tile, [*self.size, *image.shape[2:]])
        part = image[position[0] : position[0] + self.size[0], position[1] : position[1] + self.size[1]]
        missing = self.size - tf.shape(part)[:2]
        padding = [[0, missing[0]], [0, missing[1]], *[[0, 0]] * (image.shape.rank - 2)]
        tile = tf.pad(part, padding, constant_values=tf.cast(fill, image.dtype))
        return tf.ensure_shape(tile, [*self.size, *image.shape[2:]])
