"""Each iteration of a dataset is a new pass, with a new order. This file keeps that from misleading its users."""

import functools
from collections.abc import Callable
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


def _still_reshuffled(step: Callable[..., tf.data.Dataset]) -> Callable[..., "Reshuffled"]:
    @functools.wraps(step)
    def wrapped(self: "Reshuffled", *arguments: object, **options: object) -> "Reshuffled":
        return Reshuffled(step(self, *arguments, **options), self._cuts)

    return wrapped


class Reshuffled(tf.data.Dataset):
    """A dataset with a new order in each pass. It differs only in refusing to be split by `take`, `skip` or `shard`.

    `cuts` has the numbers that each of those was called with, on this dataset and on those that hold all its records.
    """

    def __init__(self, dataset: tf.data.Dataset, cuts: dict[str, set[int]] | None = None) -> None:
        self._dataset, self._cuts = dataset, cuts or {"take": set(), "skip": set(), "shard": set()}
        super().__init__(tf.data.experimental.to_variant(dataset))

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self._dataset]

    @property
    def element_spec(self) -> Any:
        return self._dataset.element_spec

    def take(self, count: int, name: str | None = None) -> "Reshuffled":
        return self._cut("take", count, super().take(count, name))

    def skip(self, count: int, name: str | None = None) -> "Reshuffled":
        return self._cut("skip", count, super().skip(count, name))

    def shard(self, num_shards: int, index: int, name: str | None = None) -> "Reshuffled":
        return self._cut("shard", index, super().shard(num_shards, index, name))

    def _cut(self, method: str, number: int, result: tf.data.Dataset) -> "Reshuffled":
        if (known := tf.get_static_value(number)) is None:
            return Reshuffled(result)
        cuts = self._cuts | {method: self._cuts[method] | {int(known)}}
        # take(1) is a look at one batch, unless it goes with skip(1).
        apart = any(0 < taken == skipped or 1 < taken < skipped for taken in cuts["take"] for skipped in cuts["skip"])
        if apart or len(cuts["shard"]) > 1:
            raise ValueError(
                f"{'take and skip' if apart else 'shard'} cannot split this dataset: each pass has a new order, so "
                "both sides would get the same records; call tp.dataset twice, with validation_split=0.2 and "
                'subset="training" or "validation"'
            )
        self._cuts.update(cuts)
        return Reshuffled(result)

    batch = _still_reshuffled(tf.data.Dataset.batch)
    cache = _still_reshuffled(tf.data.Dataset.cache)
    filter = _still_reshuffled(tf.data.Dataset.filter)
    ignore_errors = _still_reshuffled(tf.data.Dataset.ignore_errors)
    map = _still_reshuffled(tf.data.Dataset.map)
    prefetch = _still_reshuffled(tf.data.Dataset.prefetch)
    rebatch = _still_reshuffled(tf.data.Dataset.rebatch)
    shuffle = _still_reshuffled(tf.data.Dataset.shuffle)
    unbatch = _still_reshuffled(tf.data.Dataset.unbatch)
    with_options = _still_reshuffled(tf.data.Dataset.with_options)
