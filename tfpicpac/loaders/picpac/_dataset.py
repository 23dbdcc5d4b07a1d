"""A stream as a graph: steps, then their picks in order, then their batches in parallel.

Height and width are static if the transforms fix them. Each later pass over a finite dataset keeps the order and draws
new random values, as the stream does, though not the same ones. Iterator checkpoints hold only the step.
"""

import numbers
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac import _core, _machine
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._tf.later_steps import watched
from tfpicpac._tf.passes import pass_keys
from tfpicpac.loaders.picpac._records import Meta
from tfpicpac.loaders.picpac._transforms import fix_size


def make_dataset(spec: Json, native: _core.picpac.Stream, outputs: Any) -> tf.data.Dataset:
    first = native.peek()
    if first is None:
        raise DataError(f"{spec['source']['databases'][0]['path']} has no records for this stream")
    *_, examples, kinds = first
    size = native.size()
    full = spec["loop"] or size % spec["batch"] == 0
    batch = spec["batch"] if full else size if size < spec["batch"] else None
    kept = [k for k, kind in enumerate(kinds) if kind != "none"]
    for name in tf.nest.flatten(outputs) if outputs is not None else ():
        if not (name in Meta._fields or (isinstance(name, numbers.Integral) and name in kept)):
            check.refuse("each of outputs", f'"ids", "labels", "raw" or one of the facets {kept}', name)

    facet_types = [examples[k].dtype.name for k in kept]
    types = ["int32", "float32", *["string"] * len(spec["raw"]), *facet_types]
    shapes = [[batch]] * (2 + len(spec["raw"])) + [_shape(spec, examples[k], kinds[k], batch) for k in kept]
    op_spec = custom_ops.spec(**spec, facet_types=facet_types)
    ops = custom_ops.library()

    # A dataset that is made inside a tf.function is still made only once, so its passes differ.
    with tf.init_scope():
        hold = ops.tfpicpac_hold(custom_ops.spec(**spec["source"]))

        @tf.autograph.experimental.do_not_convert
        def pick(pass_key: tf.Tensor, step: tf.Tensor) -> Any:
            return tuple(ops.tfpicpac_picpac_order(pass_key, step, hold, spec=op_spec))

        @tf.autograph.experimental.do_not_convert
        def load(positions: tf.Tensor, keys: tf.Tensor) -> Any:
            arrays = ops.tfpicpac_picpac_batch(positions, keys, hold, types=types, spec=op_spec)
            ids, labels, *rest = (tf.ensure_shape(array, shape) for array, shape in zip(arrays, shapes, strict=True))
            meta = Meta(ids, labels, tuple(rest[: len(spec["raw"])]))
            facets = dict(zip(kept, rest[len(spec["raw"]) :], strict=True))
            if outputs is None:
                return (meta, *(facets.get(k) for k in range(len(kinds))))
            return tf.nest.map_structure(lambda name: facets[name] if name in facets else getattr(meta, name), outputs)

        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
        calls = min(spec["threads"], _machine.cores())
        batches = _steps(spec, size).map(pick).map(load, num_parallel_calls=calls, deterministic=True)
        return watched(batches.prefetch(1).with_options(options), reshuffled=False)


def _steps(spec: Json, size: int) -> tf.data.Dataset:
    """(pass key, step). The key 0 gives PicPac's own draws."""
    keys = tf.data.Dataset.from_tensors(tf.constant(0, tf.int64)).repeat()
    if spec["loop"]:
        return tf.data.Dataset.zip(keys, tf.data.Dataset.range(2**62).repeat())  # repeating makes it infinite
    if spec["perturb"]:
        first = pass_keys().take(1).get_single_element()  # every such dataset starts with the same key
        keys = pass_keys().map(tf.autograph.experimental.do_not_convert(lambda key: key - first))
    return tf.data.Dataset.zip(keys, tf.data.Dataset.range(-(-size // spec["batch"])))


def _shape(spec: Json, example: np.ndarray, kind: str, batch: int | None) -> list[int | None]:
    """As much of the first sample's shape as the config makes sure of."""
    if kind == "feature":
        return [None, example.shape[1] if example.shape[1] > 1 else None]
    shape: list[int | None] = [batch, *example.shape[1:]]
    channel_axis = 1 if spec["order"] == "NCHW" else 3
    if not fix_size(spec["transforms"]):
        shape[1:] = [side if axis == channel_axis else None for axis, side in enumerate(shape) if axis]
    if spec["batch"] == 1 and spec["channels"] not in (1, 3):
        shape[channel_axis] = None
    return shape
