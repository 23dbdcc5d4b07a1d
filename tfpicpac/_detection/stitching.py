"""`tp.stitch`: from a model's maps for windows to one for their image."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_array, as_input, side
from tfpicpac._detection.windows import check_size

# The weighted mean of the tiles so far, and the sum of their weights.
Blend = tuple[Array, Array]


@without_autograph
def stitch(
    tiles: TensorLike,
    positions: TensorLike,
    image_size: TensorLike,
    *,
    weights: str = "mean",
    window: TensorLike | None = None,
    crop: int | Sequence[int] | None = None,
) -> Array:
    """Joins overlapping tiles into one float32 image, [height, width, channels]. A pixel in no tile is 0.

    Where tiles agree, the result is exactly their value. The Gaussian's deviation is an eighth of the tile's side. With
    `window`, positions are scaled and rounded up, so a tile can be off by under one of the result's pixels.

    Args:
        tiles: [n, height, width, channels].
        positions: [n, 2]: each tile's top and left, as `tp.tiles` gives them.
        image_size: (height, width).
        weights: "mean", or "gaussian" to trust a tile's centre more than its edges, which hides seams.
        window: The windows' size, if a model has made tiles of another. The result is then scaled alike.
        crop: As in `predict_tiled`, except that what the model drops along the image's edges stays 0.
    """
    gaussian, size = is_gaussian(weights), check_size("image_size", image_size)
    top, bottom, left, right = check.margins("crop", 0 if crop is None else crop)
    if top or left:
        positions = _plus(positions, (top, left))
    if window is not None:
        window = _plus(check_size("window", window), (-top - bottom, -left - right))
    elif any_tensor(tiles):
        import tensorflow as tf

        window = tf.concat([tf.shape(tiles), [1, 1, 1]], 0)[1:3]  # a wrong rank is left for the op to report
    else:
        window = (*np.shape(tiles), 1, 1, 1)[1:3]
    return add_tiles(None, tiles, positions, size, window, gaussian, crop is None)[0]


def is_gaussian(weights: object) -> bool:
    return check.choice("weights", weights, ("mean", "gaussian")) == "gaussian"


def add_tiles(
    blend: Blend | None,
    tiles: TensorLike,
    positions: TensorLike,
    size: TensorLike,
    window: TensorLike,
    gaussian: bool,
    may_be_cropped: bool,
) -> Blend:
    """Arrays are changed in place, and so are tensors that nothing else holds."""
    blend = blend or (np.empty(0, "float32"), np.empty(0, "float32"))
    values, types = (tiles, positions, size, window), ("float32", "int32", "int32", "int32")
    if not any_tensor(*values):
        tiles, positions, size, window = map(as_array, values, types)
        return _core.tiles.stitch(blend[0], blend[1], tiles, positions, size, window, gaussian, may_be_cropped)
    tiles, *places = map(as_input, values, types)
    spec = custom_ops.spec(gaussian=gaussian, may_be_cropped=may_be_cropped)
    mean, weight = custom_ops.library().tfpicpac_stitch(*blend, tiles, *places, spec=spec)
    mean.set_shape([None, None, side(tiles, 3)])
    weight.set_shape([None, None])
    return mean, weight


def _plus(pairs: TensorLike, offset: tuple[int, int]) -> Array:
    return (as_input if any_tensor(pairs) else as_array)(pairs, "int32") + offset
