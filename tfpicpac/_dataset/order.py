"""The dataset of (pass key, step) pairs that batches are a function of."""

import functools
import json
import os
import secrets
from typing import Any

import tensorflow as tf

from tfpicpac import _arguments as check
from tfpicpac._dataset.resume import Resume
from tfpicpac._errors import warn

_INT64 = tf.TensorSpec([], tf.int64)


class Order:
    """The arguments are `tp.dataset`'s. `random` says whether the transforms draw anything."""

    def __init__(
        self,
        *,
        batch_size: Any,
        shuffle: Any,
        seed: Any,
        repeat: Any,
        start_step: Any,
        drop_remainder: Any,
        shard: Any,
        random: bool,
    ) -> None:
        self.batched = batch_size is not None
        self.batch_size = check.integer("batch_size", batch_size, 1, 2**24) if self.batched else 1
        self._shuffle, self._repeat = check.flag("shuffle", shuffle), check.flag("repeat", repeat)
        self._drop_remainder = check.flag("drop_remainder", drop_remainder)
        self._resume = start_step if isinstance(start_step, Resume) else None
        self._start = 0 if self._resume else check.integer("start_step", start_step, 0, 2**61 // self.batch_size)
        self._varies = self._shuffle or random
        index, count = (0, 1) if shard is None else check.pair("shard", shard, "(index, count), such as (0, 4)")
        self.shards = check.integer("the number of shards", count, 1)
        self._shard = check.integer(f"the shard, of {count},", index, 0, self.shards - 1)

        # A pass's key counts this process's iterators, so only an endless, seeded stream is the same elsewhere.
        start = "Resume()" if self._resume else self._start
        if (start or (self.shards > 1 and self._shuffle)) and not (self._repeat and seed is not None):
            option = f"start_step={start}" if start else f"shard={shard!r} of a shuffled dataset"
            other = "" if start else ", or shuffle=False"
            raise ValueError(f"{option} needs the same stream in every process; pass repeat=True and a seed{other}")
        if shard is None and self._shuffle and (workers := _workers_in_cluster()) > 1:
            warn(
                f"TF_CONFIG names {workers} workers, and each would decode every record; pass repeat=True, a seed and "
                f"shard=(this worker's index, {workers}), or shard=(0, 1) if that is meant"
            )
        self.seed = _draw_seed() if seed is None else check.integer("seed", seed, -(2**63), 2**63 - 1)

    def spec(self) -> dict[str, Any]:
        return {"batch_size": self.batch_size, "shards": self.shards, "shuffle": self._shuffle, "repeat": self._repeat}

    def static_batch_size(self, size: int) -> int | None:
        full = self._repeat or self._drop_remainder or size % (self.batch_size * self.shards) == 0
        return self.batch_size if full or self.batch_size == 1 else None

    def steps(self, size: int) -> tf.data.Dataset:
        """For epochs of `size` samples."""
        no_key = tf.data.Dataset.from_tensors(tf.constant(0, tf.int64)).repeat()
        if self._repeat:

            def count_from(start: Any) -> tf.data.Dataset:
                return tf.data.Dataset.range(start + self._shard, 2**62, self.shards)

            steps = self._resume._first_step().flat_map(count_from) if self._resume else count_from(self._start)
            return tf.data.Dataset.zip(no_key, steps.repeat())  # repeating makes the cardinality infinite
        round_size = self.batch_size * self.shards
        rounds = size // round_size if self._drop_remainder else -(-size // round_size)
        if not rounds:
            raise ValueError(f"drop_remainder=True leaves nothing of {size:,} records in batches of {round_size:,}")
        steps = tf.data.Dataset.range(self._shard, rounds * self.shards, self.shards)
        return tf.data.Dataset.zip(pass_keys() if self._varies else no_key, steps)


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


def _workers_in_cluster() -> int:
    try:
        cluster = json.loads(os.environ["TF_CONFIG"])["cluster"]
        return len(cluster.get("worker", ())) + len(cluster.get("chief", ()))
    except (KeyError, ValueError, TypeError, AttributeError):
        return 1


def _draw_seed() -> int:
    """The next seed that follows from TensorFlow's global one, if that is set."""
    global_seed, op_seed = tf.compat.v1.random.get_seed(None)
    return secrets.randbits(63) if global_seed is None else global_seed << 31 | op_seed
