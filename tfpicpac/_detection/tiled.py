"""`tp.predict_tiled`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.errors import located
from tfpicpac._base.tensors import Array, TensorLike, any_tensor
from tfpicpac._detection import stitching
from tfpicpac._detection.merging import Merger, Rows
from tfpicpac._detection.windows import Windows
from tfpicpac._records.images import visible_pixels

if TYPE_CHECKING:
    import tensorflow as tf

Nest = Any  # an array or a tensor, or lists and dicts of them
Model = Callable[[Array], Nest]


@without_autograph
def predict_tiled(
    model: Model,
    image: Any,
    window: int | tuple[int, int],
    *,
    stride: int | tuple[int, int] | None = None,
    batch_size: int = 8,
    weights: str = "mean",
    crop: int | Sequence[int] | None = None,
    box_format: str | None = None,
    iou_threshold: float = 0.5,
    margin: float = 4,
    per_class: bool = True,
    mask_frame: str | None = None,
    mask_size: int | tuple[int, int] | None = None,
) -> Nest:
    """Runs a model on overlapping windows of a large image, and joins the results. It holds one batch at a time.

        logits = tp.predict_tiled(segmenter, image, 512, weights="gaussian")
        found = tp.predict_tiled(detector, image, 512, box_format="xyxy")

    A tensor, or a call in `tf.function`, gives tensors. An array or a file gives arrays.

    Beside the batch it holds the image, which may be a `np.memmap`, the result, and one float32 weight for each of the
    result's pixels.

    With `crop`, the grid is made of what the crop leaves, and the image is mirrored at its edges, so the result covers
    all of it. A model that crops to exactly a half or a third needs `crop` too.

    For a coarse output, `stride` is rounded down and the last window reaches past the image, so that each window starts
    on one of the output's pixels. Where the sizes allow no such grid, as with 65 from 513, a tile can be off by under
    one of those pixels.

    Args:
        model: A Keras model or any function of a batch, [n, *window, channels]. If it gives a dict with "boxes", that
            goes to `merge_detections`. Anything else, an array or a list or dict of them, goes to `stitch`.
        image: [height, width, channels] or [height, width]. A file's path or bytes gives the values that
            `tp.dataset` gives by default, in the stored type. An image smaller than the window is padded with zeros.
        window: The model's input size: an integer or (height, width).
        stride: From one window to the next. By default three quarters of the window.
        batch_size: How many windows the model gets at once.
        weights: As in `stitch`.
        crop: How many of a window's pixels the model drops at each side, as unpadded convolutions do: an integer,
            (vertical, horizontal) or (top, bottom, left, right). It is needed, if only as 0, unless the output is the
            window's size times or over a whole number.
        box_format, iou_threshold, margin, per_class, mask_frame, mask_size: As in `merge_detections`. A detector needs
            `box_format`.
    """
    windows = Windows(window, stride, 0 if crop is None else crop)
    batch_size, gaussian = check.integer("batch_size", batch_size, 1), stitching.is_gaussian(weights)
    merging = (iou_threshold, margin, per_class, mask_frame, mask_size)
    Merger("xyxy" if box_format is None else box_format, *merging)  # checks them before the model runs

    def joiner(outputs: Nest, size: TensorLike) -> _Joiner:
        if not (isinstance(outputs, Mapping) and "boxes" in outputs):
            windows.align(leaf.shape[1:3] for leaf in _leaves(outputs))
            return _Stitcher(outputs, size, windows.inner, gaussian, crop is None)
        if windows.crops:
            raise ValueError("crop is for a model that gives maps; leave it out for a detector")
        return _Collector(Merger(box_format, *merging), size, windows.size)

    if isinstance(image, str | os.PathLike | bytes):
        image = _read(image)
    tf = sys.modules.get("tensorflow")
    if tf and not tf.executing_eagerly():
        return _run_in_graph(model, _checked(tf.convert_to_tensor(image)), windows, batch_size, joiner)
    if tf and any_tensor(image):
        # An eager op could not add to the result in place, since Python holds it.
        on_arrays = _run_on_arrays(
            lambda tiles: _call(model, tf.constant(tiles)), _checked(np.asarray(image)), windows, batch_size, joiner
        )
        return tf.nest.map_structure(tf.convert_to_tensor, on_arrays)
    image = image if hasattr(image, "shape") else np.asarray(image)
    return _run_on_arrays(model, _checked(image), windows, batch_size, joiner)


def _checked(image: Any) -> Any:
    if getattr(image.shape, "rank", 0) is None or len(image.shape) not in (2, 3):
        check.refuse("the image's shape", "(height, width, channels) or (height, width)", image.shape)
    return image


def _read(file: str | os.PathLike[str] | bytes) -> np.ndarray:
    """With the values that `tp.dataset` gives by default: grey is repeated, and transparency is white."""
    data, path = (file, None) if isinstance(file, bytes) else (Path(file).read_bytes(), os.fspath(file))
    with located(path):
        pixels = visible_pixels(data, _core.codecs.DEFAULT_MAX_PIXELS)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)) if pixels.shape[2] == 1 else pixels


class _Stitcher:
    """Its state is a blend for each of the model's outputs."""

    def __init__(
        self, outputs: Nest, size: TensorLike, window: tuple[int, int], gaussian: bool, may_be_cropped: bool
    ) -> None:
        self._options = size, window, gaussian, may_be_cropped
        self._flat = _map(lambda leaf: len(leaf.shape) == 3, outputs)  # which outputs have no channels

    def add(self, blends: Nest, outputs: Nest, positions: Array) -> list[stitching.Blend]:
        leaves = _leaves(outputs)
        return [
            stitching.add_tiles(blend, leaf[..., None] if flat else leaf, positions, *self._options)
            for blend, leaf, flat in zip(blends or [None] * len(leaves), leaves, _leaves(self._flat), strict=True)
        ]

    def finish(self, blends: Nest, positions: Array) -> Nest:
        means = (mean for mean, _ in blends)
        return _map(lambda flat: next(means)[..., 0] if flat else next(means), self._flat)


class _Collector:
    """Its state is every window's padded detections: a list of batches' arrays, or one batch of tensors."""

    def __init__(self, merger: Merger, size: TensorLike, window: tuple[int, int]) -> None:
        self._merger, self._sizes = merger, (size, window)

    def add(self, found: Nest, outputs: Nest, positions: Array) -> list[Rows]:
        batches = [*(found or []), self._merger.read(outputs, positions, *self._sizes)]
        return [_concatenate(batches)] if any_tensor(positions) else batches

    def finish(self, found: Nest, positions: Array) -> dict[str, Array]:
        return self._merger.merge(_concatenate(found), positions, *self._sizes)


def _concatenate(batches: list[Rows]) -> Rows:
    join = sys.modules["tensorflow"].concat if any_tensor(batches[0]["boxes"]) else np.concatenate
    return {key: join([batch[key] for batch in batches], 0) for key in batches[0]}


_Joiner = _Stitcher | _Collector
_MakeJoiner = Callable[[Nest, TensorLike], _Joiner]


def _run_on_arrays(
    model: Model, image: np.ndarray, windows: Windows, batch_size: int, make_joiner: _MakeJoiner
) -> Nest:
    size = tuple(image.shape[:2])

    def predict(places: np.ndarray) -> Nest:
        return _map(np.asarray, _call(model, windows.cut(image, places)))

    # The first batch shows what the model gives, for which the windows may have to move.
    tried = windows.positions(size)[:batch_size]
    outputs = predict(tried)
    joiner = make_joiner(outputs, size)
    positions, state = windows.positions(size), None
    for first in range(0, len(positions), batch_size):
        places = positions[first : first + batch_size]
        if first > 0 or not np.array_equal(places, tried):
            outputs = predict(places)
        state = joiner.add(state, outputs, places)
    return joiner.finish(state, positions)


def _run_in_graph(model: Model, image: tf.Tensor, windows: Windows, batch_size: int, make_joiner: _MakeJoiner) -> Nest:
    import tensorflow as tf

    size = tf.shape(image)[:2]
    cut = without_autograph(lambda place: windows.graph_cut(image, place))

    def predict(places: tf.Tensor) -> tuple[Nest, tf.Tensor]:
        return model(tf.map_fn(cut, places, fn_output_signature=image.dtype)), places

    # The first batch shows what the model gives, and so what the loop carries. If the windows must move, it is pruned.
    outputs, places = predict(windows.graph_positions(size)[:batch_size])
    joiner = make_joiner(outputs, size)
    positions = windows.graph_positions(size)
    if windows.is_aligned:
        outputs, places = predict(positions[:batch_size])
    state = joiner.add(None, outputs, places)
    shapes = tf.nest.map_structure(lambda x: tf.TensorShape([None]).concatenate(x.shape[1:]), state)
    _, state = tf.while_loop(
        lambda first, _: first < tf.shape(positions)[0],
        lambda first, state: (first + batch_size, joiner.add(state, *predict(positions[first : first + batch_size]))),
        (tf.constant(batch_size), state),
        shape_invariants=(tf.TensorShape([]), shapes),
        parallel_iterations=1,
    )
    return joiner.finish(state, positions)


def _call(model: Model, tiles: Array) -> Nest:
    # A Keras model's compiled path is several times faster than calling it eagerly.
    return getattr(model, "predict_on_batch", model)(tiles)


def _map(function: Callable[[Array], object], nest: Nest) -> Nest:
    if isinstance(nest, Mapping):
        return {key: _map(function, value) for key, value in nest.items()}
    if isinstance(nest, list | tuple):
        return (list if isinstance(nest, list) else tuple)(_map(function, value) for value in nest)
    return function(nest)


def _leaves(nest: Nest) -> list[Array]:
    leaves: list[Array] = []
    _map(leaves.append, nest)
    return leaves
