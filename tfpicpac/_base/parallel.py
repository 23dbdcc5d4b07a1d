"""Working on many threads, with the results in order."""

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from tfpicpac import _machine
from tfpicpac._base import arguments as check

T = TypeVar("T")
R = TypeVar("R")
_CHUNK, _READERS = 512, 16
_ANNOUNCED = 24  # two such runs of records, each in a block of its own, fit the smallest cache
_worker = threading.local()
_exiting = threading.Event()
# Python joins a pool's threads before it runs what `atexit` has, and this comes before that.
threading._register_atexit(_exiting.set)  # type: ignore[attr-defined]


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
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(workers, "tfpicpac", setattr, (_worker, "abandoned", abandoned))
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > most:
                yield pending.popleft().result()
        yield from map(Future.result, pending)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def announced(items: Iterable[T], announce: Callable[[list[T]], object]) -> Iterator[T]:
    """Yields the items. `announce` is told of them some time before, a few at once."""
    rest = iter(items)
    told: list[T] = []
    while coming := list(itertools.islice(rest, _ANNOUNCED)):
        announce(coming)
        yield from told
        told = coming
    yield from told


def raise_if_abandoned() -> None:
    """Ends work of `map_in_order` whose result nobody will take. A long wait calls it now and then."""
    if hasattr(_worker, "abandoned") and (_worker.abandoned.is_set() or _exiting.is_set()):
        raise CancelledError


def map_on_threads(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """As `map_in_order`, on every core."""
    return map_in_order(work, items, _machine.cores(), ahead=_machine.cores())


def map_chunks(read: Callable[[Any], np.ndarray], items: Any) -> np.ndarray:
    """Joins what `read` gives for each slice of `items`. It waits on storage, so there are more threads than cores."""
    chunks = (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
    return np.concatenate(list(map_in_order(read, chunks, _READERS)))
