"""`tp.dataset`: the front end that gives a tf.data graph. It maps the sampler's op and the batch's op over steps."""

import secrets
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._dataset.builder import describe, front_end
from tfpicpac._dataset.description import Description
from tfpicpac._dataset.order import MovingStart
from tfpicpac._dataset.request import map_parts
from tfpicpac._tf.later_steps import watched
from tfpicpac._tf.parts import tensor_of
from tfpicpac._tf.passes import pass_keys


@without_autograph
@front_end(describe, with_arguments=True)
def dataset(description: Description) -> tf.data.Dataset:
    """Makes a prefetched `tf.data.Dataset` of decoded, transformed batches. Its `class_names` are by label, or None.

        train = tp.dataset("photos.db", [T.RandomResizedCrop(224), T.RandomFlip()], batch_size=64, seed=0)
        model.fit(train, epochs=10)

    `tp.batches` gives the same batches as NumPy arrays.
    """
    order = description.order
    options = tf.data.Options()
    policies = tf.data.experimental.AutoShardPolicy
    options.experimental_distribute.auto_shard_policy = policies.OFF if order.shards > 1 else policies.DATA
    # A dataset that is made inside a tf.function is still made only once, so its passes differ.
    with tf.init_scope():
        batches = _steps(description).map(_loader(description), description.parallel_calls, deterministic=True)
        batches = watched(batches.prefetch(1).with_options(options), reshuffled=order.shuffle and not order.repeat)
    batches.class_names = description.appearance.classes
    batches._appearance = description.appearance
    return batches


def _steps(description: Description) -> tf.data.Dataset:
    """Returns the dataset of (pass key, step)."""
    order, steps = description.order, description.steps
    keys = pass_keys() if order.varies else tf.data.Dataset.from_tensors(tf.constant(0, tf.int64)).repeat()

    def count_from(start: Any) -> tf.data.Dataset:
        return tf.data.Dataset.range(start, steps.stop, steps.step)

    if order.moving_start:
        counted = _start_of(order.moving_start).flat_map(lambda start: count_from(start + order.shard))
    else:
        counted = count_from(steps.start)
    return tf.data.Dataset.zip(keys, counted.repeat() if order.repeat else counted)  # for an infinite cardinality


def _start_of(start: MovingStart) -> tf.data.Dataset:
    """Returns a dataset of one element, which is looked up when an iterator starts."""
    # The token is added to the element, or TensorFlow would fold the look-up into a constant.
    look_up = custom_ops.library().tfpicpac_first_step
    return tf.data.Dataset.range(1).map(lambda zero: tf.ensure_shape(look_up(zero + start._token), []))


def _loader(description: Description) -> Any:
    """Returns the function from (pass key, step) to an element."""
    ops, structure, batched = custom_ops.library(), description.structure, description.order.batched
    seed = _draw_seed() if description.order.seed is None else description.order.seed
    sampler = custom_ops.spec(**description.sampler, prefetch=description.prefetch)
    engine = custom_ops.spec(**description.engine)
    types = [tf.as_dtype(output["dtype"]) for output in description.engine["outputs"]]
    hold = ops.tfpicpac_hold(custom_ops.spec(**description.engine["source"]))
    files = tf.constant(np.array(description.files, object), tf.string)
    pool = tf.constant([] if description.pool is None else description.pool, tf.int64)

    @tf.autograph.experimental.do_not_convert
    def load(pass_key: tf.Tensor, step: tf.Tensor) -> Any:
        positions, keys, drawn = ops.tfpicpac_sample(seed, pass_key, step, pool, spec=sampler)
        candidates = drawn if description.candidate_count else pool
        arrays = ops.tfpicpac_batch(positions, keys, candidates, files, hold, [step], types=types, spec=engine)
        return map_parts(structure, lambda part: tensor_of(part, arrays) if batched else tensor_of(part, arrays)[0])

    return load


def _draw_seed() -> int:
    """Returns the next seed that follows from TensorFlow's global one, if that is set."""
    global_seed, op_seed = tf.compat.v1.random.get_seed(None)
    return secrets.randbits(63) if global_seed is None else global_seed << 31 | op_seed
