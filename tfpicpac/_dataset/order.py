"""The steps that a dataset goes through, and how its passes differ.

Unless `shuffle` is given, the first of these that fits a dataset says whether it is shuffled:

- Is `subset="validation"`: No.
- Has `repeat=True`, a random transform, `balance`, `source_weights`, or a sampler that repeats records: Yes.
- Is a validation or test split, such as `split="test"`, `set/val/`, or a database that was made from one: No.
- Has a `seed` or a `sampler`, or gives images together with something to learn: Yes.
- Any other, such as images alone: No.
"""

import json
import os
import secrets
import sys

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import warn
from tfpicpac._base.json_types import Json
from tfpicpac.samplers import Blocks, Sampler


class MovingStart:
    """A first step that is set after its dataset is made. It is the part of `Resume` that needs no Keras."""

    def __init__(self) -> None:
        self._has_dataset = False
        self._token = secrets.randbits(63)  # by which a graph looks the step up
        self._move_to(0)

    def _move_to(self, step: int) -> None:
        self._step = step
        _core.engine.set_first_step(self._token, step)


class Order:
    """The arguments are `tp.dataset`'s. `random` says whether the transforms draw anything."""

    def __init__(
        self,
        *,
        batch_size: int | None,
        seed: int | None = None,
        shuffle: bool = False,
        repeat: bool = False,
        start_step: int | MovingStart = 0,
        drop_remainder: bool = False,
        shard: tuple[int, int] | None = None,
        sampler: Sampler | None = None,
        random: bool = False,
    ) -> None:
        self.sampler = sampler
        self.batched = batch_size is not None
        self.batch_size = check.integer("batch_size", batch_size, 1, 2**24) if self.batched else 1
        self.shuffle, self.repeat = check.flag("shuffle", shuffle), check.flag("repeat", repeat)
        self._drop_remainder = check.flag("drop_remainder", drop_remainder)
        self._all_full = self.repeat or self._drop_remainder or bool(sampler and sampler._whole_batches)
        self.moving_start = start_step if isinstance(start_step, MovingStart) else None
        self._start = 0 if self.moving_start else check.integer("start_step", start_step, 0, 2**61 // self.batch_size)
        # Each iterator goes on to new batches, unless a seed names the one endless stream.
        self.varies = (self.shuffle or random) and not (self.repeat and seed is not None)
        index, count = (0, 1) if shard is None else check.pair("shard", shard, "(index, count), such as (0, 4)")
        self.shards = check.integer("the number of shards", count, 1)
        self.shard = check.integer(f"the shard, of {count},", index, 0, self.shards - 1)

        # A pass's key counts this process's iterators, so only an endless, seeded stream is the same elsewhere.
        start = "Resume()" if self.moving_start else self._start
        if (start or (self.shards > 1 and self.shuffle)) and not (self.repeat and seed is not None):
            option = f"start_step={start}" if start else f"shard={shard!r} of a shuffled dataset"
            other = "" if start else ", or shuffle=False"
            raise ValueError(f"{option} needs the same stream in every process; pass repeat=True and a seed{other}")
        if shard is None and self.shuffle and (workers := _workers_in_cluster()) > 1:
            warn(
                f"TF_CONFIG names {workers} workers, and each would decode every record; pass repeat=True, a seed and "
                f"shard=(this worker's index, {workers}), or shard=(0, 1) if that is meant"
            )
        if self.shards > 1 and _keras_shards_datasets():
            raise ValueError(
                f"Keras's distribution would shard this dataset again, and drop most of shard={shard!r}; "
                "give the distribution auto_shard_dataset=False"
            )
        self.seed = None if seed is None else check.integer("seed", seed, -(2**63), 2**63 - 1)
        if self.moving_start:
            self.moving_start._has_dataset = True

    def spec(self) -> Json:
        return {
            "batch_size": self.batch_size,
            "shards": self.shards,
            "shuffle": self.shuffle,
            "all_full": self._all_full,
        }

    def static_batch_size(self, size: int) -> int | None:
        full = self._all_full or size % (self.batch_size * self.shards) == 0
        return self.batch_size if full or self.batch_size == 1 else None

    def steps(self, size: int) -> range:
        """Returns the steps of a pass over `size` samples, or of the endless stream."""
        if self.repeat:
            if isinstance(self.sampler, Blocks) and size < self.shards:
                raise ValueError(f"the sampler cannot divide {size:,} records among {self.shards:,} shards; use fewer")
            start = self.moving_start._step if self.moving_start else self._start
            return range(start + self.shard, 2**62, self.shards)
        round_size = self.batch_size * self.shards
        rounds = size // round_size if self._drop_remainder else -(-size // round_size)
        if not rounds:
            raise ValueError(f"drop_remainder=True leaves nothing of {size:,} records in batches of {round_size:,}")
        end = rounds * self.shards if self._all_full else min(rounds * self.shards, size)  # no batch is empty
        return range(self.shard, end, self.shards)


def _keras_shards_datasets() -> bool:
    distribution = sys.modules["keras"].distribution.distribution() if sys.modules.get("keras") else None
    return bool(distribution and distribution.auto_shard_dataset and getattr(distribution, "num_processes", 1) > 1)


def _workers_in_cluster() -> int:
    try:
        cluster = json.loads(os.environ["TF_CONFIG"])["cluster"]
        return len(cluster.get("worker", ())) + len(cluster.get("chief", ()))
    except (KeyError, ValueError, TypeError, AttributeError):
        return 1
