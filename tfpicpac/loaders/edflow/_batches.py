"""The endless stream of batches. Each is a function of the seed and its step."""

from __future__ import annotations

import collections.abc
import math
import threading
import warnings
from collections import deque
from concurrent import futures
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _machine
from tfpicpac._base import arguments as check
from tfpicpac.loaders import _engine
from tfpicpac.loaders._callbacks import call_python
from tfpicpac.loaders.edflow._collation import collate, leaves, rebuild
from tfpicpac.loaders.edflow._workers import Workers

if TYPE_CHECKING:
    import tensorflow as tf

Example = dict[Any, Any]
Batch = Example  # with each leaf stacked
Parts = list[futures.Future[list[Example]]]


class DatasetMixin:
    """The base of a dataset. A subclass defines `__len__` and `get_example`; a slice or list gives several examples."""

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def get_example(self, i: int) -> Example:
        """The i-th example, as a dict. A subclass defines this and `__len__`."""
        raise NotImplementedError(f"{type(self).__name__} must define get_example(self, i), which returns a dict")

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            index = range(len(self))[index]
        several = isinstance(index, list | tuple | range) or np.ndim(index) == 1
        return [self.get_example(i) for i in index] if several else self.get_example(index)

    def __iter__(self) -> collections.abc.Iterator[Example]:
        return (self[index] for index in range(len(self)))


class Iterator:
    """Endless, full batches of a dataset's examples, stacked by `deep_lod2dol`. `make_batches` has the arguments.

    Attributes:
        examples: The dataset.
        n: Its length. `len()` counts the batches of an epoch.
        batch_size, n_processes, n_prefetch: As they were given. `n_processes=None` becomes one for each core.
        dataset_timeout: The seconds after which waiting for a batch is a stall, or None.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        *,
        shuffle: bool | None = None,
        n_processes: int | None = None,
        n_prefetch: int = 1,
        error_on_timeout: bool = False,
        dataset_timeout: float | None = 30.0,
        seed: int | None = None,
    ) -> None:
        self.examples, self.n = dataset, len(dataset)
        if not self.n:
            raise ValueError(f"the dataset ({type(dataset).__name__}) has no examples")
        self._order = _engine.Order(self.n, batch_size, shuffle is None or bool(shuffle), _engine.choose_seed(seed))
        self.batch_size = self._order.batch_size
        self.n_processes = (
            _machine.cores() if n_processes is None else check.integer("n_processes", n_processes, 0, 1024)
        )
        self.n_prefetch = check.integer("n_prefetch", n_prefetch, 0, 1024)
        self.dataset_timeout = (
            None if dataset_timeout is None else check.number("dataset_timeout", dataset_timeout, 0.01)
        )
        self._error_on_timeout = error_on_timeout
        self._workers: Workers | None = None
        self._lock = threading.Lock()
        self._step = 0
        self._pass_key = 0  # counts resets, each of which shuffles anew
        self._ahead: deque[Parts] = deque()

    def __len__(self) -> int:
        return math.ceil(self.n / self.batch_size)

    @property
    def epoch(self) -> int:
        """How many whole passes the batches so far have made."""
        return self._step * self.batch_size // self.n

    @property
    def epoch_detail(self) -> float:
        """`epoch`, with the share of the current pass."""
        return self._step * self.batch_size / self.n

    @property
    def is_new_epoch(self) -> bool:
        """Whether the last batch finished an epoch."""
        return self._step > 0 and self.epoch > (self._step - 1) * self.batch_size // self.n

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Batch:
        """The next batch: the examples' dicts, with each leaf stacked."""
        while len(self._ahead) <= self.n_prefetch:
            self._ahead.append(self._request(self._step + len(self._ahead), self._pass_key))
        # After Ctrl-C or a stall, the next call waits for the same batch. After any other error it moves on.
        self._wait(self._ahead[0])
        self._step += 1
        return self._collect(self._ahead.popleft(), self._step - 1, self._pass_key)

    next = __next__

    def reset(self) -> None:
        """Starts again at epoch 0."""
        self._cancel()
        self._step, self._pass_key = 0, self._pass_key + 1

    def finalize(self) -> None:
        """Stops the workers. Asking for another batch starts new ones."""
        self._cancel()
        with self._lock:
            if self._workers:
                self._workers.stop()
            self._workers = None

    def __enter__(self) -> Iterator:
        return self

    def __exit__(self, *_: object) -> None:
        self.finalize()

    def dataset(self) -> tf.data.Dataset:
        """The stream from its start, as a `tf.data.Dataset` of dicts. Lists become tuples.

        The first batch is made now, and settles the structure, types and shapes.
        """
        import tensorflow as tf

        def make(step: int) -> Batch:
            self._wait(parts := self._request(step, 0))
            return self._collect(parts, step, 0)

        first = make(0)
        wanted = {path: (_tensor_type(path, array), array.shape) for path, array in leaves(first)}
        structure = rebuild(first, iter(wanted))
        del first

        def flatten(step: np.int64) -> list[np.ndarray]:
            arrays = dict(leaves(make(int(step))))
            for path in arrays.keys() ^ wanted.keys():
                raise ValueError(f"only one of batch 0 and batch {step} has {path}; give all examples one structure")
            return [_conform(path, arrays[path], *form, step) for path, form in wanted.items()]

        def load(step: tf.Tensor) -> Batch:
            types = [tf.string if dtype.kind == "O" else tf.as_dtype(dtype) for dtype, _ in wanted.values()]
            tensors = dict(zip(wanted, call_python(flatten, [step], types), strict=True))
            return tf.nest.map_structure(lambda path: tf.ensure_shape(tensors[path], wanted[path][1]), structure)

        return _engine.map_steps(load, self.n_prefetch + 1 if self.n_processes else 1, in_python=True).prefetch(1)

    def _cancel(self) -> None:
        while self._ahead:
            for part in self._ahead.pop():
                part.cancel()

    def _request(self, step: int, pass_key: int) -> Parts:
        if not self.n_processes:
            return []
        with self._lock:
            self._workers = workers = self._workers or Workers(self.examples, self.n_processes)
        task = list(zip(*(array.tolist() for array in self._order.picks(step, pass_key)), strict=True))
        size = math.ceil(len(task) / self.n_processes)
        return [workers.submit(task[start : start + size]) for start in range(0, len(task), size)]

    def _wait(self, parts: Parts) -> None:
        while True:
            # Workers may take long to import what the dataset needs, which is no stall of get_example.
            started = self._workers is not None and self._workers.started
            done, waiting = futures.wait(parts, self.dataset_timeout, futures.FIRST_EXCEPTION)
            if not waiting or any(part.exception() for part in done):
                return
            message = f"no batch has come for {self.dataset_timeout:g} s; get_example is slow or stuck"
            if started and self._error_on_timeout:
                raise TimeoutError(message)
            warnings.warn(
                message if started else "the worker processes are slow to start", RuntimeWarning, stacklevel=3
            )

    def _collect(self, parts: Parts, step: int, pass_key: int) -> Batch:
        indexes = self._order.picks(step, pass_key)[0].tolist()
        for part in parts:
            if part.done() and (error := part.exception()):
                raise error
        if parts:
            examples = [example for part in parts for example in part.result()]
        else:
            try:
                examples = [self.examples[index] for index in indexes]
            except StopIteration as error:
                raise RuntimeError("get_example raised StopIteration") from error
        return collate(examples, lambda place: f"example {indexes[place]}")


def make_batches(
    dataset: Any,
    batch_size: int,
    shuffle: bool | None,
    n_processes: int = 8,
    n_prefetch: int = 1,
    error_on_timeout: bool = False,
    *,
    seed: int | None = None,
) -> Iterator:
    """An `Iterator` over batches that worker processes make.

    >>> batches = make_batches(faces, batch_size=16, shuffle=True)
    >>> next(batches)["image"].shape
    (16, 128, 128, 3)

    Each worker is a new Python process, which is safe once TensorFlow is loaded. Your script is not run again, and
    classes from a notebook work. Workers see no GPU, and end with their parent, however that ends.

    - The dataset is sent by cloudpickle, and each worker holds a copy. Open files and make locks on first use in
      `get_example`, or pass `n_processes=0` to make examples in your own process.
    - Each worker imports the modules that the dataset needs. If that includes TensorFlow, it costs seconds and about 1
      GB a worker, so keep the dataset in a module that does not import it.
    - Before each example, a worker seeds `np.random`, `random` and the generators that the dataset holds from the seed
      and the example's place. So draws differ between examples and epochs, and not between worker counts. A generator
      that an imported module holds is not seeded, and nor is any with `n_processes=0`.
    - An exception in `get_example` is raised by `next`, with the worker's traceback as its cause. A worker that dies
      raises `RuntimeError`, with its signal and the examples it had.

    Args:
        dataset: Anything with a length that gives a dict for each index. Each worker gets a pickled copy.
        shuffle: A new order for each epoch. None means True.
        n_processes: How many workers there are. With 0, examples are made in this process, when they are asked for.
        n_prefetch: How many batches are made ahead.
        error_on_timeout: Raises TimeoutError, in place of a warning, when a batch takes over 30 s.
        seed: Fixes the order and the workers' random numbers. By default it comes from `np.random`.
    """
    return Iterator(
        dataset,
        batch_size,
        shuffle=shuffle,
        n_processes=n_processes,
        n_prefetch=n_prefetch,
        error_on_timeout=error_on_timeout,
        seed=seed,
    )


def _tensor_type(path: str, array: np.ndarray) -> np.dtype:
    """Objects stand for strings."""
    if array.dtype.kind not in "biufcUS":
        raise TypeError(f"the examples hold {array.flat[0]!r:.80} at {path}, but a tensor holds numbers or strings")
    return np.dtype(object) if array.dtype.kind in "US" else array.dtype


def _conform(path: str, array: np.ndarray, dtype: np.dtype, shape: tuple[int, ...], step: np.int64) -> np.ndarray:
    text = _tensor_type(path, array).kind == "O"
    if array.shape != shape or text != (dtype.kind == "O") or not np.can_cast(array.dtype, dtype):
        raise ValueError(
            f"{path} is {array.dtype} {array.shape} in batch {step}, but {dtype} {shape} in batch 0; "
            "give it one type and shape in all examples"
        )
    if array.dtype.kind == "U":
        array = np.char.encode(array, "utf-8", "surrogateescape")
    return array.astype(dtype, copy=False)
