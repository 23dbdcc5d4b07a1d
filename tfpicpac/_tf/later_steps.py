"""The dataset that users get. It looks after two things in the steps that they add to it.

Symbolic checkpoints hold the step and no pixels. But that option spreads to the whole pipeline, where it breaks a cache
in a file, a snapshot and the checkpoints of several steps, and makes `cache` and `shuffle` quadratic. So it is set only
when the dataset is iterated, and only if all steps since ours are known to suit it.

A dataset with a new order in each pass refuses to be split by `take`, `skip` or `shard`.
"""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

# The numbers that `take`, `skip` and `shard` were called with, on a dataset and on those that hold all its records.
Cuts = dict[str, set[int]]


def watched(dataset: tf.data.Dataset, *, reshuffled: bool) -> tf.data.Dataset:
    return Watched(dataset, True, _no_cuts() if reshuffled else None)


def _no_cuts() -> Cuts:
    return {"take": set(), "skip": set(), "shard": set()}


def _step(method: Callable[..., tf.data.Dataset], *, symbolic: bool, same_records: bool) -> Callable[..., "Watched"]:
    @functools.wraps(method)
    def step(self: "Watched", *arguments: object, **options: object) -> "Watched":
        result = method(self._dataset, *arguments, **options)
        return Watched(result, symbolic and self._symbolic, self._cuts if same_records else None)

    return step


class Watched(tf.data.Dataset):
    """Gives the elements of `dataset`. `cuts` is None if it may be split."""

    def __init__(self, dataset: tf.data.Dataset, symbolic: bool, cuts: Cuts | None) -> None:
        self._dataset, self._symbolic, self._cuts = dataset, symbolic, cuts
        self._iterated = dataset
        if symbolic:
            options = tf.data.Options()
            options.experimental_symbolic_checkpoint = True
            self._iterated = dataset.with_options(options)
        super().__init__(tf.data.experimental.to_variant(dataset))

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self._dataset]

    @property
    def element_spec(self) -> Any:
        return self._dataset.element_spec

    def __iter__(self) -> tf.data.Iterator:
        return iter(self._iterated)

    def with_options(self, options: tf.data.Options, name: str | None = None) -> "Watched":
        left_to_us = options.experimental_symbolic_checkpoint is None
        return Watched(self._dataset.with_options(options, name), self._symbolic and left_to_us, self._cuts)

    def take(self, count: int, name: str | None = None) -> "Watched":
        return self._cut("take", count, self._dataset.take(count, name))

    def skip(self, count: int, name: str | None = None) -> "Watched":
        return self._cut("skip", count, self._dataset.skip(count, name))

    def shard(self, num_shards: int, index: int, name: str | None = None) -> "Watched":
        return self._cut("shard", index, self._dataset.shard(num_shards, index, name))

    def _cut(self, method: str, number: int, result: tf.data.Dataset) -> "Watched":
        if self._cuts is None:
            return Watched(result, self._symbolic, None)
        if (known := tf.get_static_value(number)) is not None:
            cuts = self._cuts | {method: self._cuts[method] | {int(known)}}
            _refuse_split(cuts)
            self._cuts.update(cuts)
        return Watched(result, self._symbolic, _no_cuts())

    batch = _step(tf.data.Dataset.batch, symbolic=True, same_records=True)
    filter = _step(tf.data.Dataset.filter, symbolic=True, same_records=True)
    map = _step(tf.data.Dataset.map, symbolic=True, same_records=True)
    padded_batch = _step(tf.data.Dataset.padded_batch, symbolic=True, same_records=True)
    prefetch = _step(tf.data.Dataset.prefetch, symbolic=True, same_records=True)
    unbatch = _step(tf.data.Dataset.unbatch, symbolic=True, same_records=True)
    enumerate = _step(tf.data.Dataset.enumerate, symbolic=True, same_records=True)
    repeat = _step(tf.data.Dataset.repeat, symbolic=True, same_records=False)
    cache = _step(tf.data.Dataset.cache, symbolic=False, same_records=True)
    ignore_errors = _step(tf.data.Dataset.ignore_errors, symbolic=False, same_records=True)
    rebatch = _step(tf.data.Dataset.rebatch, symbolic=False, same_records=True)
    shuffle = _step(tf.data.Dataset.shuffle, symbolic=False, same_records=True)


def _refuse_split(cuts: Cuts) -> None:
    # take(1) is a look at one batch, unless it goes with skip(1).
    apart = any(0 < taken == skipped or 1 < taken < skipped for taken in cuts["take"] for skipped in cuts["skip"])
    if apart or len(cuts["shard"]) > 1:
        raise ValueError(
            f"{'take and skip' if apart else 'shard'} cannot split this dataset: each pass has a new order, so "
            "both sides would get the same records; call tp.dataset twice, with validation_split=0.2 and "
            'subset="training" or "validation"'
        )
