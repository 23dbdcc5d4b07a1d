"""`tp.predict_tiled`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.errors import located
from tfpicpac._base.json_types import Json
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_input
from tfpicpac._detection import stitching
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
    box_format: str | None = None,
    iou_threshold: float = 0.5,
    margin: float = 4,
) -> Nest:
    """Runs a model on overlapping windows of a large image, and joins the results. It holds one batch at a time.

        logits = tp.predict_tiled(segmenter, image, 512, weights="gaussian")
        found = tp.predict_tiled(detector, image, 512, box_format="xyxy")

    A tensor, or a call in `tf.function`, gives tensors. An array or a file gives arrays.

    Args:
        model: A Keras model or any function of a batch, [n, *window, channels]. If it gives a dict with "boxes", that
            goes to `merge_detections`. Anything else, an array or a list or dict of them, goes to `stitch`.
        image: [height, width, channels] or [height, width]. A file's path or bytes gives the values that
            `tp.dataset` gives by default, in the stored type. An image smaller than the window is padded with zeros.
        window: The model's input size: an integer or (height, width).
        stride: From one window to the next. By default three quarters of the window.
        batch_size: How many windows the model gets at once.
        weights: As in `stitch`.
        box_format, iou_threshold, margin: As in `merge_detections`. A detector needs `box_format`.
    """
    windows, batch_size = Windows(window, stride), check.integer("batch_size", batch_size, 1)
    merging = {"box_format": box_format, "iou_threshold": iou_threshold, "margin": margin}
    stitching.merge_spec("xyxy" if box_format is None else box_format, iou_threshold, margin)
    gaussian, tf = stitching.is_gaussian(weights), sys.modules.get("tensorflow")
    if isinstance(image, str | os.PathLike | bytes):
        image = _read(image)
    in_graph = tf is not None and not tf.executing_eagerly()
    if tf and in_graph:
        image = tf.convert_to_tensor(image)
    elif tf and any_tensor(image):
        # An eager op could not add to the result in place, since Python holds it.
        arguments = {"stride": stride, "batch_size": batch_size, "weights": weights, **merging}
        result = predict_tiled(lambda tiles: _call(model, tf.constant(tiles)), np.asarray(image), window, **arguments)  # type: ignore[arg-type]
        return tf.nest.map_structure(tf.convert_to_tensor, result)
    elif not hasattr(image, "shape"):
        image = np.asarray(image)
    if getattr(image.shape, "rank", 0) is None or len(image.shape) not in (2, 3):
        check.refuse("the image's shape", "(height, width, channels) or (height, width)", image.shape)

    def joiner(outputs: Nest, size: TensorLike) -> _Joiner:
        if isinstance(outputs, Mapping) and "boxes" in outputs:
            return _Merger(size, windows.size, merging)
        return _Stitcher(outputs, size, windows.size, gaussian)

    return (_run_in_graph if in_graph else _run_on_arrays)(model, image, windows, batch_size, joiner)


def _read(file: str | os.PathLike[str] | bytes) -> np.ndarray:
    """With the values that `tp.dataset` gives by default: grey is repeated, and transparency is white."""
    data, path = (file, None) if isinstance(file, bytes) else (Path(file).read_bytes(), os.fspath(file))
    with located(path):
        pixels = visible_pixels(data, _core.codecs.DEFAULT_MAX_PIXELS)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)) if pixels.shape[2] == 1 else pixels


class _Stitcher:
    """Its state is a blend for each of the model's outputs."""

    def __init__(self, outputs: Nest, size: TensorLike, window: tuple[int, int], gaussian: bool) -> None:
        self._options = size, window, gaussian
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


class _Merger:
    """Its state is every window's padded detections."""

    def __init__(self, size: TensorLike, window: tuple[int, int], options: Json) -> None:
        self._size, self._window, self._options = size, window, options
        stitching.merge_spec(**options)

    def add(self, found: Nest, outputs: Nest, positions: Array) -> Nest:
        arrays = stitching.detection_arrays(outputs)
        if not any_tensor(positions):
            return [*(found or []), arrays]
        import tensorflow as tf

        arrays = list(map(as_input, arrays, stitching.DETECTION_TYPES.values()))
        return [tf.concat(pair, 0) for pair in zip(found, arrays, strict=True)] if found else arrays

    def finish(self, found: Nest, positions: Array) -> dict[str, Array]:
        arrays = found if any_tensor(positions) else map(np.concatenate, zip(*found, strict=True))
        detections = dict(zip(stitching.DETECTION_TYPES, arrays, strict=True))
        return stitching.merge_detections(detections, positions, self._size, self._window, **self._options)


_Joiner = _Stitcher | _Merger
_MakeJoiner = Callable[[Nest, TensorLike], _Joiner]


def _run_on_arrays(
    model: Model, image: np.ndarray, windows: Windows, batch_size: int, make_joiner: _MakeJoiner
) -> Nest:
    size = tuple(image.shape[:2])
    positions, state = windows.positions(size), None
    for first in range(0, len(positions), batch_size):
        places = positions[first : first + batch_size]
        outputs = _map(np.asarray, _call(model, windows.cut(image, places)))
        if first == 0:
            joiner = make_joiner(outputs, size)
        state = joiner.add(state, outputs, places)
    return joiner.finish(state, positions)


def _run_in_graph(model: Model, image: tf.Tensor, windows: Windows, batch_size: int, make_joiner: _MakeJoiner) -> Nest:
    import tensorflow as tf

    size = tf.shape(image)[:2]
    positions = windows.graph_positions(size)
    cut = without_autograph(lambda place: windows.graph_cut(image, place))

    def predict(first: int | tf.Tensor) -> tuple[Nest, tf.Tensor]:
        places = positions[first : first + batch_size]
        tiles = tf.map_fn(cut, places, fn_output_signature=image.dtype)
        return model(tiles), places

    # The first batch shows what the model gives, and so what the loop carries.
    outputs, places = predict(0)
    joiner = make_joiner(outputs, size)
    state = joiner.add(None, outputs, places)
    shapes = tf.nest.map_structure(lambda x: tf.TensorShape([None]).concatenate(x.shape[1:]), state)
    _, state = tf.while_loop(
        lambda first, _: first < tf.shape(positions)[0],
        lambda first, state: (first + batch_size, joiner.add(state, *predict(first))),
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
