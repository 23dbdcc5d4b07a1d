"""The engine's sampler and batch op, as NumPy calls for the loaders' iterators and as ops for their datasets."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._machine import cores
from tfpicpac._records.source_spec import INDEX_MEMORY, plain_files, source_spec

Options = dict[str, Any]


def choose_seed(seed: int | None) -> int:
    """By default NumPy's global generator decides, as it does for the originals."""
    if seed is None:
        return int(np.random.randint(2**63 - 1, dtype=np.int64))
    return check.integer("seed", seed, -(2**63), 2**63 - 1)


class Order:
    """Which of `size` samples each step of an endless stream holds, and the keys of their random draws."""

    def __init__(self, size: int, batch_size: int, shuffle: bool, seed: int, *, one_order: bool = False) -> None:
        self.batch_size = check.integer("batch_size", batch_size, 1, 2**24)
        self._seed = seed
        self._spec = custom_ops.spec(
            batch_size=self.batch_size,
            shards=1,
            shuffle=shuffle,
            all_full=True,
            size=size,
            order={"type": "Uniform", "one_order": one_order},
        )
        self._sampler = _core.engine.Sampler(self._spec)

    def picks(self, step: int, pass_key: int = 0) -> tuple[np.ndarray, np.ndarray]:
        return self._sampler.picks(self._seed, pass_key, step)

    def picks_in_graph(self, step: Any, pass_key: Any = 0) -> tuple[Any, Any]:
        import tensorflow as tf

        picks = custom_ops.library().tfpicpac_sample(
            self._seed, pass_key, step, tf.zeros([0], tf.int64), spec=self._spec
        )
        return tf.ensure_shape(picks[0], [self.batch_size]), tf.ensure_shape(picks[1], [self.batch_size])


class Recipe:
    """The engine's steps, and the outputs that are wanted of them. Each result has a batch axis."""

    def __init__(self, steps: Sequence[Options], outputs: Sequence[Options], **options: Any) -> None:
        defaults = {"channels": None, "orientation": "upright", "max_pixels": MAX_PIXELS}
        self._options: Options = defaults | options | {"transforms": list(steps), "outputs": list(outputs)}
        source = source_spec({"file_count": 1}, index_budget=0)
        self._native = _core.engine.Engine(custom_ops.spec(**self._options, source=source))

    def of_file(self, path: Any, key: int = 0) -> list[np.ndarray]:
        return self._native.file(os.fsencode(os.path.abspath(path)), key)

    def of_array(self, image: np.ndarray, key: int = 0) -> list[np.ndarray]:
        return (self._native.uint8 if image.dtype == np.uint8 else self._native.float32)(image, key)

    def as_op(self, paths: Sequence[str], index_memory: int = INDEX_MEMORY) -> Callable[[Any, Any], list[Any]]:
        """The batch op over these files, as a function of positions and keys."""
        import tensorflow as tf

        encoded = [os.fsencode(os.path.abspath(path)) for path in paths]
        spec = custom_ops.spec(**self._options, source=source_spec(plain_files(encoded), index_budget=index_memory))
        types = [tf.as_dtype(output["dtype"]) for output in self._options["outputs"]]
        listed = tf.constant(np.array(encoded, object), tf.string)

        def load(positions: Any, keys: Any) -> list[Any]:
            pool = tf.zeros([0], tf.int64)
            return custom_ops.library().tfpicpac_batch(positions, keys, pool, listed, 0, [], types=types, spec=spec)

        return load


def read_image(path: Any, *, upright: bool, bgr: bool = False, signed: bool = False) -> np.ndarray:
    """[height, width, 3]: grey is repeated, opacity dropped, and 16-bit values give their high byte.

    It is uint8 or, if `signed`, float32 from -1 to 1.
    """
    return _reader(upright, bgr, signed).of_file(path)[0][0]


@functools.cache
def _reader(upright: bool, bgr: bool, signed: bool) -> Recipe:
    output = {"kind": "exact_images", "dtype": "float32" if signed else "uint8", "bgr": bgr, "signed": signed}
    return Recipe([], [output], orientation="upright" if upright else "stored")


def map_steps(
    load: Callable[[Any], Any], parallel_calls: int, count: int | None = None, *, in_python: bool = False
) -> Any:
    """The dataset of `load(step)`, which is endless unless it has a `count`."""
    import tensorflow as tf

    steps = tf.data.Dataset.range(2**62).repeat() if count is None else tf.data.Dataset.range(count)
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    if in_python:  # a call that waits holds its thread, which must not be one that the model or the call itself needs
        options.threading.private_threadpool_size = parallel_calls + cores()
    load = tf.autograph.experimental.do_not_convert(load)
    return steps.map(load, num_parallel_calls=parallel_calls, deterministic=True).with_options(options)


def overrides(instance: Any, method: Callable[..., Any]) -> bool:
    """Whether a subclass or the instance has put something else in the method's place."""
    return getattr(getattr(instance, method.__name__), "__func__", None) is not method
