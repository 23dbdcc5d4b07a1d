"""The endless stream of batches. Each is a function of the seed and its step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Generator
from typing import TYPE_CHECKING

import numpy as np

from tfpicpac import _core, _machine
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.parallel import map_on_threads
from tfpicpac.loaders import _engine
from tfpicpac.loaders._callbacks import call_python
from tfpicpac.loaders.retinanet._anchors import level_sizes
from tfpicpac.loaders.retinanet._config import Config, batch_size, batcher_options, fixed_side, make_preparer
from tfpicpac.loaders.retinanet._dataset import Dataset, PythonImages, StoredImages, open_images
from tfpicpac.loaders.retinanet._resizing import as_levels

if TYPE_CHECKING:
    import tensorflow as tf

_KEYS = ("images", "gt_anchor_indicators", "gt_anchor_class_ids", "gt_anchor_offsets")


def data_generator(
    dataset: object, config: Config, shuffle: bool = True, subset: str = "train", *, seed: int | None = None
) -> Generator[dict[str, np.ndarray], None, None]:
    """Endless batches, which threads make ahead. An epoch's last batch is topped up from its start.

    Each is a dict of `images` [B, S, S, 3], `gt_anchor_indicators` [B, A], `gt_anchor_class_ids` [B, A, K] and
    `gt_anchor_offsets` [B, A, 4].

    - `images`: RGB, normalised by `channels_mean` and `channels_std`, or divided by 255 if neither is set.
    - `gt_anchor_indicators`: -1 under an IoU of 0.4; 1 from 0.5, and for each box's best anchors; else 0.
    - `gt_anchor_class_ids`: One-hot for the positives.
    - `gt_anchor_offsets`: 0 for the others. `offsets_mean` and `offsets_std` then apply to every row.

    Your methods and augmenters are called on several threads.

    Args:
        dataset: A prepared `Dataset`, or an imported database of objects: a path, a `tp.Database`, or several.
        shuffle: A new order for each epoch.
        subset: "train", or "val" to turn off the augmenters and `more_scales`.
        seed: Fixes the order and the draws. By default it comes from `np.random`.
    """
    stream = _Stream(dataset, config, shuffle, subset, seed)

    def make(step: int) -> dict[str, np.ndarray]:
        epoch, step = divmod(step, stream.steps_per_epoch)
        return dict(zip(_KEYS, stream.load(*stream.order.picks(step, epoch)), strict=True))

    return map_on_threads(make, itertools.count())


def dataset(
    dataset: object, config: Config, shuffle: bool = True, subset: str = "train", *, seed: int | None = None
) -> tf.data.Dataset:
    """`data_generator`'s batches as a prefetched `tf.data.Dataset`.

    For a database and the built-in augmenters, no Python runs in it.
    """
    import tensorflow as tf

    stream = _Stream(dataset, config, shuffle, subset, seed)

    def load(step: tf.Tensor) -> dict[str, tf.Tensor]:
        picks = stream.order.picks_in_graph(step % stream.steps_per_epoch, step // stream.steps_per_epoch)
        if stream.stored:
            parts = {"records": stream.stored.options, "preparer": stream.preparer.options, "batcher": stream.options}
            arrays = custom_ops.library().tfpicpac_retinanet_batch(*picks, spec=custom_ops.spec(**parts))
        else:
            arrays = call_python(stream.load, picks, [tf.float32, tf.int32, tf.int32, tf.float32])
        return dict(zip(_KEYS, map(tf.ensure_shape, arrays, stream.shapes()), strict=True))

    return _engine.map_steps(load, _machine.cores(), in_python=not stream.stored).prefetch(1)


class _Stream:
    def __init__(self, dataset: object, config: Config, shuffle: bool, subset: str, seed: int | None) -> None:
        if isinstance(config, type):
            raise ValueError(f"config is the class {config.__name__}; pass an instance, {config.__name__}()")
        self.preparer = make_preparer(config, check.choice("subset", subset, ("train", "val")) == "train")
        self.options, self._side = batcher_options(config), fixed_side(config)
        self._batcher = _core.retinanet.Batcher(custom_ops.spec(**self.options))
        self._images = images = open_images(dataset)
        self.order = _engine.Order(
            len(images), batch_size(config), bool(shuffle), _engine.choose_seed(seed), one_order=True
        )
        self.steps_per_epoch = math.ceil(len(images) / self.order.batch_size)
        # Set if whole batches can be made without Python.
        self.stored = images if isinstance(images, StoredImages) and not self.preparer.calls_python else None

    def shapes(self) -> list[list[int | None]]:
        size, side, anchors = self.order.batch_size, self._side, None
        if side:
            cells = sum(rows * columns for rows, columns in level_sizes(side, side))
            anchors = cells * len(self.options["ratios"]) * len(self.options["octaves"])
        return [[size, side, side, 3], [size, anchors], [size, anchors, self.options["classes"]], [size, anchors, 4]]

    def load(self, positions: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
        if self.stored:
            return self.stored.records.load(self.preparer.native, self._batcher, positions, keys)
        picks = zip(positions.tolist(), keys.tolist(), strict=True)
        return self._batcher.run([(self._images.name(at), *self._example(at, key)) for at, key in picks])

    def _example(self, position: int, key: int) -> tuple[np.ndarray, np.ndarray, list[int]]:
        images, options = self._images, self.preparer.options
        if isinstance(images, PythonImages) and _engine.overrides(images.dataset, Dataset.load_data):
            mode = ("crop", "pad_square")[key % 2] if options["mode"] == "either" else options["mode"]
            sizes = options["shortest_side"], options["longest_side"], options["upscale_factor"]
            image, boxes, ids, _ = images.dataset.load_data(
                images.ids[position], *sizes, mode, self.preparer.augmenters or None, options["max_num_crops"]
            )
        else:
            image, boxes, ids, *_ = images.open(position)(self.preparer, key, False)
        return as_levels(np.asarray(image)), np.reshape(boxes, (-1, 4)), np.asarray(ids, int).tolist()
