"""Timing the dataset, its stages, and plain tf.data."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_RECORD_BYTES
from tfpicpac._base.terminal import with_progress
from tfpicpac._commands.bench import plain
from tfpicpac._commands.bench.survey import Survey, take_survey
from tfpicpac._dataset.catalog import open_catalog
from tfpicpac._tf.graph import dataset
from tfpicpac.transforms import Transform

STAGES = ("read", "decode", "resample", "colour", "other")  # in the order of ops/common/stage_clock.h
_ROUNDS = 3


@dataclass(frozen=True)
class Result:
    survey: Survey
    shape: tuple[int, ...]  # of a batch, or of its first view
    dtype: str
    threads: int
    cached: bool
    rate: float  # images a second
    stage_ms: dict[str, float]  # of one thread, for each image
    plain_rate: float | None  # None if TensorFlow cannot decode the images
    plain_lacks: list[str]


def start_stage_clock() -> None:
    custom_ops.library().tfpicpac_stage_clock(True)


def stop_stage_clock() -> dict[str, float]:
    """The milliseconds that each stage took, for each image that the process made since the start."""
    seconds, samples = custom_ops.library().tfpicpac_stage_clock(False)
    return dict(zip(STAGES, (1000 * seconds.numpy() / max(int(samples), 1)).tolist(), strict=True))


def measure(
    source: str,
    steps: Sequence[Transform],
    *,
    split: str | None,
    batch_size: int,
    dtype: str,
    cache: bool,
    threads: int,
    seconds: float,
) -> Result:
    turn = check.number("seconds", seconds, 0, 3600) / (2 * _ROUNDS)
    options: dict[str, Any] = {"batch_size": batch_size, "dtype": dtype, "cache": cache, "split": split}
    # A new seed, so that a second run does not find just the records of the first in the page cache.
    batches = dataset(
        source, steps, outputs="images", repeat=True, on_error="skip", num_parallel_calls=threads, **options
    )
    survey = take_survey(open_catalog(source, None, "skip", MAX_RECORD_BYTES, split=split))
    try:
        ours = iter(batches)
        shape = tuple(tf.nest.flatten(next(ours))[0].shape)
        decodable = set(survey.formats) <= plain.FORMATS
        theirs = iter(plain.plain_dataset(survey, steps, shape[1:3], shape[0], dtype, threads)) if decodable else None
        rates, plain_rates = [], []
        start_stage_clock()
        for _ in with_progress(range(_ROUNDS), _ROUNDS, "rounds", True):
            rates.append(batch_size * _batch_rate(ours, turn, threads))
            try:
                plain_rates += [batch_size * _batch_rate(theirs, turn, 1)] if theirs else []
            except tf.errors.OpError:  # a variant of a format that TensorFlow does not read
                theirs, plain_rates = None, []
    except tf.errors.OpError as error:
        raise DataError(error.message.partition("\n")[0].rpartition("}} ")[2]) from None
    finally:
        stage_ms = stop_stage_clock()
    plain_rate = statistics.median(plain_rates) if plain_rates else None
    rate = statistics.median(rates)
    return Result(survey, shape, dtype, threads, cache, rate, stage_ms, plain_rate, plain.left_out(steps))


def _batch_rate(batches: Iterator[Any], seconds: float, group: int) -> float:
    """`group` batches are made at once, so they are counted together."""
    for _ in range(2 * group + 1):  # those that were made while it waited for its turn
        next(batches)
    count, start = 0, time.perf_counter()
    while not count or time.perf_counter() - start < seconds:
        for _ in range(group):
            next(batches)
        count += group
    return count / (time.perf_counter() - start)
