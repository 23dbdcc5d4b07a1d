"""The dataset of (pass key, step) pairs that batches are a function of."""

import json
import os
import secrets
from typing import Any

import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import warn
from tfpicpac._tf.passes import pass_keys
from tfpicpac._tf.resume import Resume


class Order:
    """The arguments are `tp.dataset`'s. `random` says whether the transforms draw anything."""

    def __init__(
        self,
        *,
        batch_size: Any,
        seed: Any,
        shuffle: Any = False,
        repeat: Any = False,
        start_step: Any = 0,
        drop_remainder: Any = False,
        shard: Any = None,
        random: bool = False,
    ) -> None:
        self.batched = batch_size is not None
        self.batch_size = check.integer("batch_size", batch_size, 1, 2**24) if self.batched else 1
        self._shuffle, self._repeat = check.flag("shuffle", shuffle), check.flag("repeat", repeat)
        self._drop_remainder = check.flag("drop_remainder", drop_remainder)
        self._resume = start_step if isinstance(start_step, Resume) else None
        self._start = 0 if self._resume else check.integer("start_step", start_step, 0, 2**61 // self.batch_size)
        # Each iterator goes on to new batches, unless a seed names the one endless stream.
        self._varies = (self._shuffle or random) and not (self._repeat and seed is not None)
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
        self.reshuffled = self._shuffle and not self._repeat
        self.seed = _draw_seed() if seed is None else check.integer("seed", seed, -(2**63), 2**63 - 1)

    def spec(self) -> dict[str, Any]:
        return {"batch_size": self.batch_size, "shards": self.shards, "shuffle": self._shuffle, "repeat": self._repeat}

    def static_batch_size(self, size: int) -> int | None:
        full = self._repeat or self._drop_remainder or size % (self.batch_size * self.shards) == 0
        return self.batch_size if full or self.batch_size == 1 else None

    def steps(self, size: int) -> tf.data.Dataset:
        """For epochs of `size` samples."""
        keys = pass_keys() if self._varies else tf.data.Dataset.from_tensors(tf.constant(0, tf.int64)).repeat()
        if self._repeat:

            def count_from(start: Any) -> tf.data.Dataset:
                return tf.data.Dataset.range(start + self._shard, 2**62, self.shards)

            steps = self._resume._first_step().flat_map(count_from) if self._resume else count_from(self._start)
            return tf.data.Dataset.zip(keys, steps.repeat())  # repeating makes the cardinality infinite
        round_size = self.batch_size * self.shards
        rounds = size // round_size if self._drop_remainder else -(-size // round_size)
        if not rounds:
            raise ValueError(f"drop_remainder=True leaves nothing of {size:,} records in batches of {round_size:,}")
        steps = tf.data.Dataset.range(self._shard, rounds * self.shards, self.shards)
        return tf.data.Dataset.zip(keys, steps)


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
