"""The steps that a dataset goes through, and how its passes differ."""

import json
import os
from collections.abc import Callable

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import warn
from tfpicpac._base.json_types import Json


class MovingStart:
    """A first step that is set after its dataset is made. It is the part of `Resume` that needs no Keras."""

    _step, _has_dataset = 0, False
    _watchers: tuple[Callable[[int], object], ...] = ()

    def _watch(self, watcher: Callable[[int], object]) -> None:
        self._watchers += (watcher,)

    def _move_to(self, step: int) -> None:
        self._step = step
        for watcher in self._watchers:
            watcher(step)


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
        random: bool = False,
    ) -> None:
        self.batched = batch_size is not None
        self.batch_size = check.integer("batch_size", batch_size, 1, 2**24) if self.batched else 1
        self.shuffle, self.repeat = check.flag("shuffle", shuffle), check.flag("repeat", repeat)
        self._drop_remainder = check.flag("drop_remainder", drop_remainder)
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
        self.seed = None if seed is None else check.integer("seed", seed, -(2**63), 2**63 - 1)
        if self.moving_start:
            self.moving_start._has_dataset = True

    def spec(self) -> Json:
        return {"batch_size": self.batch_size, "shards": self.shards, "shuffle": self.shuffle, "repeat": self.repeat}

    def static_batch_size(self, size: int) -> int | None:
        full = self.repeat or self._drop_remainder or size % (self.batch_size * self.shards) == 0
        return self.batch_size if full or self.batch_size == 1 else None

    def steps(self, size: int) -> range:
        """Returns the steps of a pass over `size` samples, or of the endless stream."""
        if self.repeat:
            start = self.moving_start._step if self.moving_start else self._start
            return range(start + self.shard, 2**62, self.shards)
        round_size = self.batch_size * self.shards
        rounds = size // round_size if self._drop_remainder else -(-size // round_size)
        if not rounds:
            raise ValueError(f"drop_remainder=True leaves nothing of {size:,} records in batches of {round_size:,}")
        return range(self.shard, rounds * self.shards, self.shards)


def _workers_in_cluster() -> int:
    try:
        cluster = json.loads(os.environ["TF_CONFIG"])["cluster"]
        return len(cluster.get("worker", ())) + len(cluster.get("chief", ()))
    except (KeyError, ValueError, TypeError, AttributeError):
        return 1
