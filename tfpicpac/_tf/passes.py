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
    def wrapped(*arguments: Any, **options: Any) -> "Reshuffled":
        return Reshuffled(step(*arguments, **options))

    return wrapped


class Reshuffled(tf.data.Dataset):
    """A dataset with a new order in each pass. It differs only in refusing to be split by `take(n)` and `skip(n)`."""

    def __init__(self, dataset: tf.data.Dataset) -> None:
        self._dataset = dataset
        self._cuts: dict[int, str] = {}  # for each count, whether it was given to take or to skip
        super().__init__(tf.data.experimental.to_variant(dataset))

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self._dataset]

    @property
    def element_spec(self) -> Any:
        return self._dataset.element_spec

    def take(self, count: Any, name: str | None = None) -> "Reshuffled":
        self._note_cut("take", count)
        return Reshuffled(super().take(count, name))

    def skip(self, count: Any, name: str | None = None) -> "Reshuffled":
        self._note_cut("skip", count)
        return Reshuffled(super().skip(count, name))

    def _note_cut(self, method: str, count: Any) -> None:
        known = tf.get_static_value(count)
        if known is not None and known > 0 and self._cuts.setdefault(int(known), method) != method:
            raise ValueError(
                f"take({known}) and skip({known}) cannot split this dataset: each pass has a new order, so both sides "
                'would get the same records; call tp.dataset twice, with validation_split=0.2 and subset="training" '
                'or "validation"'
            )

    batch = _still_reshuffled(tf.data.Dataset.batch)
    filter = _still_reshuffled(tf.data.Dataset.filter)
    map = _still_reshuffled(tf.data.Dataset.map)
    prefetch = _still_reshuffled(tf.data.Dataset.prefetch)
    rebatch = _still_reshuffled(tf.data.Dataset.rebatch)
    shuffle = _still_reshuffled(tf.data.Dataset.shuffle)
    unbatch = _still_reshuffled(tf.data.Dataset.unbatch)
    with_options = _still_reshuffled(tf.data.Dataset.with_options)
