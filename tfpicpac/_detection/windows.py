"""Cutting an image into overlapping windows, as arrays or in a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.tensors import TensorLike

if TYPE_CHECKING:
    import tensorflow as tf


class Windows:
    def __init__(self, window: object, stride: object) -> None:
        self.size = check.size("window", window)
        self.stride = check.size("stride", [-(-3 * side // 4) for side in self.size] if stride is None else stride)
        if self.stride[0] > self.size[0] or self.stride[1] > self.size[1]:
            check.refuse("stride", f"at most the window, {self.size}, or pixels would be left out", stride)

    def positions(self, image_size: object) -> np.ndarray:
        return _core.tiles.grid(check.size("the image's size", image_size), self.size, self.stride)[:, :2]

    def cut(self, image: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """A batch. Only the windows are read, so the image may be a memory map."""
        tiles = np.zeros((len(positions), *self.size, *image.shape[2:]), image.dtype)
        for tile, (top, left) in zip(tiles, positions.tolist(), strict=True):
            part = image[top : top + self.size[0], left : left + self.size[1]]
            tile[: part.shape[0], : part.shape[1]] = part
        return tiles

    def graph_positions(self, image_size: TensorLike) -> tf.Tensor:
        positions = custom_ops.library().tfpicpac_tile_grid(image_size, self.size, self.stride)
        positions.set_shape([None, 2])
        return positions

    def graph_cut(self, image: tf.Tensor, position: tf.Tensor, fill: int = 0) -> tf.Tensor:
        """One window."""
        import tensorflow as tf

        part = image[position[0] : position[0] + self.size[0], position[1] : position[1] + self.size[1]]
        missing = self.size - tf.shape(part)[:2]
        padding = [[0, missing[0]], [0, missing[1]], *[[0, 0]] * (image.shape.rank - 2)]
        tile = tf.pad(part, padding, constant_values=tf.cast(fill, image.dtype))
        return tf.ensure_shape(tile, [*self.size, *image.shape[2:]])
