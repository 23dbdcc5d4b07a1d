"""The least time that any loader needs for an image: that of merely writing its outputs to memory."""

import functools
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_BATCHES = 8  # whose sizes may differ


def output_bytes(batches: Iterator[Any], batch_size: int) -> int:
    """For one image."""
    return sum(_bytes_of(next(batches)) for _ in range(_BATCHES)) // (_BATCHES * batch_size)


def _bytes_of(batch: Any) -> int:
    parts = list(batch.values()) if isinstance(batch, Mapping) else batch
    return sum(map(_bytes_of, parts)) if isinstance(parts, list | tuple) else np.asarray(batch).nbytes


@functools.cache
def ms_for_a_byte() -> float:
    """Of one thread's `memset`, on more memory than a processor's caches hold."""
    memory, times = np.ones(2**28, np.uint8), []
    for _ in range(5):
        start = time.thread_time()
        memory.fill(2)  # some processors have a shortcut for zeros
        times.append(time.thread_time() - start)
    return min(times) * 1000 / memory.size
