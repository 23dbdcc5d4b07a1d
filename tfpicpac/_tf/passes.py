"""Each iteration of a dataset is a new pass, with a new order. Its key comes from here."""

import functools
from typing import Any

import tensorflow as tf

_INT64 = tf.TensorSpec([], tf.int64)


def pass_keys() -> tf.data.Dataset:
    """One number, repeated, that is new for each iterator.

    Of the ways to count iterators, only TensorFlow's own random dataset works in `tf.function`, under
    `tf.distribute` and across checkpoints. The raw op is used because `Dataset.random` mixes in the global seed.
    """
    variant = tf.raw_ops.RandomDatasetV2(
        seed=1,
        seed2=1,
        seed_generator=tf.raw_ops.DummySeedGenerator(),
        rerandomize_each_iteration=True,
        output_types=[tf.int64],
        output_shapes=[[]],
    )
    variant = tf.raw_ops.ScanDataset(
        input_dataset=variant,
        initial_state=[tf.constant(-1, tf.int64)],
        other_arguments=[],
        f=_keep_first(),
        preserve_cardinality=True,
        output_types=[tf.int64],
        output_shapes=[[]],
    )
    return tf.data.experimental.from_variant(variant, _INT64)


@functools.cache
def _keep_first() -> Any:
    """Traced once. `Dataset.scan` would trace it for each dataset, and TensorFlow never frees those graphs."""

    def keep_first(first: tf.Tensor, drawn: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        first = tf.where(first < 0, drawn, first)
        return first, first

    return tf.function(keep_first, autograph=False).get_concrete_function(_INT64, _INT64)
