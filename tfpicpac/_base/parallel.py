"""Working on many threads, with the results in order."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from tfpicpac import _machine
from tfpicpac._base import arguments as check

T = TypeVar("T")
R = TypeVar("R")
_CHUNK, _READERS = 512, 16


def check_workers(workers: int | None) -> int:
    if workers is None:
        return min(_machine.cores(), 16)
    return check.integer("workers", workers, 1, math.inf)


def map_in_order(
    work: Callable[[T], R], items: Iterable[T], workers: int, ahead: int | None = None
) -> Generator[R, None, None]:
    """Beyond one for each worker, only `ahead` results wait for the caller, which bounds memory.

    Closing or dropping the generator ends the threads.
    """
    most = workers + (2 * workers if ahead is None else ahead)
    pool = ThreadPoolExecutor(workers, "tfpicpac")
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > most:
                yield pending.popleft().result()
        yield from map(Future.result, pending)
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_threads(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """As `map_in_order`, on every core."""
    return map_in_order(work, items, _machine.cores(), ahead=_machine.cores())


def map_chunks(read: Callable[[Any], np.ndarray], items: Any) -> np.ndarray:
    """Joins what `read` gives for each slice of `items`. It waits on storage, so there are more threads than cores."""
    chunks = (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
    return np.concatenate(list(map_in_order(read, chunks, _READERS)))
