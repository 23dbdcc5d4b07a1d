"""The stream of examples. Each is a function of the seed and its place, whether Python or the batch op makes it."""

import itertools
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac import _machine
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.tensors import Array, require
from tfpicpac.loaders import _engine
from tfpicpac.loaders._callbacks import call_python
from tfpicpac.loaders.neuralgym._lists import as_entries, keep_present
from tfpicpac.loaders.neuralgym._sizing import ArraySizer, steps_for

_UNEQUAL = "differ in size, so they cannot share a crop; resize them alike, or pass random_crop=False"
_ALL_BAD = "no entry of fnamelists is readable; see the warnings above for why"


class DataFromFNames:
    """Endless batches of BGR images, with values from 0 to 255.

    >>> data = DataFromFNames(read_flist("train.flist"), [256, 256, 3], random_crop=True)
    >>> batches = data.dataset(16)

    Args:
        fnamelists: A list of paths, or of tuples of paths that belong together.
        shapes: [height, width, 3], or a list with one for each member of a tuple.
        random: Draws entries with replacement, in place of cycling through them.
        random_crop: Crops, at one origin for a whole tuple, in place of resizing.
        fn_preprocess: Changes each decoded BGR image before that.
        dtypes: A type, or a list with one for each member.
        enqueue_size: How many examples `next_batch` returns.
        queue_size: How many examples are made ahead.
        nthreads: The most batches that are made at once.
        return_fnames: Adds the paths, [batch] or [batch, members], after the images.
        filetype: Unused.
        seed: Fixes the draws. By default it comes from `np.random`.
        on_error: "raise", or "skip" to pass over an entry that has an unreadable file.
    """

    def __init__(
        self,
        fnamelists: list[Any],
        shapes: Sequence[Any],
        random: bool = False,
        random_crop: bool = False,
        fn_preprocess: Callable[[np.ndarray], np.ndarray] | None = None,
        dtypes: object = tf.float32,
        enqueue_size: int = 32,
        queue_size: int = 256,
        nthreads: int = 16,
        return_fnames: bool = False,
        filetype: str = "image",
        *,
        seed: int | None = None,
        on_error: str = "raise",
    ) -> None:
        entries = as_entries(fnamelists)
        self.random, self.random_crop, self.return_fnames = bool(random), bool(random_crop), bool(return_fnames)
        self.shapes = _check_shapes(shapes, len(entries[0]), self.random_crop)
        self.dtypes = _check_dtypes(dtypes, len(entries[0]))
        if fn_preprocess is not None and not callable(fn_preprocess):
            check.refuse("fn_preprocess", "a function of an image, or None", fn_preprocess)
        self.fn_preprocess, self.filetype = fn_preprocess, filetype
        self.enqueue_size = check.integer("enqueue_size", enqueue_size, 1)
        self.queue_size = check.integer("queue_size", queue_size, 1)
        self.nthreads = check.integer("nthreads", nthreads, 1, 4096)
        self._skips = check.choice("on_error", on_error, ("raise", "skip")) == "skip"
        # To another read_img, the names need not be files.
        if not _engine.overrides(self, DataFromFNames.read_img):
            entries = keep_present(entries, on_error, lambda index: f"entry {index + 1} of fnamelists")
        self.fnamelists_, self.file_length = entries, len(entries)

        self._seed = _engine.choose_seed(seed)
        # With one key, equal steps draw equal origins. A smaller member is then cut from the top left.
        sizes = [self.shapes[0] if self.random_crop else shape for shape in self.shapes]
        self._steps = [steps_for((height, width), self.random_crop) for height, width, _ in sizes]
        self._sizers = [ArraySizer(steps) for steps in self._steps]
        # So many bad entries in a row show that all are: a good one would be missed with a chance of e**-40.
        self._patience = self.file_length * (40 if self.random else 1)
        self._places = itertools.count()
        self._iterators: dict[tuple[Any, int], Any] = {}

    def read_img(self, filename: str) -> tuple[np.ndarray | None, bool]:
        """(BGR image after `fn_preprocess`, False), or (None, True) if the file is unreadable. May be overridden."""
        try:
            image = _engine.read_image(filename, upright=True, bgr=True)
        except (DataError, FileNotFoundError):
            return None, True
        return self.fn_preprocess(image) if self.fn_preprocess else image, False

    def next_batch(self) -> list[tuple[np.ndarray, ...]]:
        """The next `enqueue_size` examples, as a tuple of arrays for each member."""
        order, examples, misses = self._order(1), list[list[np.ndarray]](), 0
        while len(examples) < self.enqueue_size:
            (position,), (key,) = self._picks(*order.picks(next(self._places)))
            images, entry = self._read_entry(position, key), self.fnamelists_[position]
            misses = 0 if images else misses + 1
            if misses >= self._patience:
                raise DataError(_ALL_BAD)
            if images:
                examples.append([*images, entry if entry[1:] else entry[0]] if self.return_fnames else images)
        return list(zip(*examples, strict=True))

    def dataset(self, batch_size: int) -> tf.data.Dataset:
        """The stream from its start. An element is the images, or a tuple of the members and then any names."""
        order = self._order(batch_size)
        if _engine.overrides(self, DataFromFNames.next_batch):
            batches = self._from_next_batch().rebatch(order.batch_size, drop_remainder=True)
        else:
            batches = self._batches(order)
        if len(batches.element_spec) == 1:
            batches = batches.map(tf.autograph.experimental.do_not_convert(lambda images: images))
        return batches.prefetch(max(self.queue_size // order.batch_size, 1))

    def data_pipeline(self, batch_size: int) -> Any:
        """In a graph, tensors that hold the next batch at each run; otherwise the next batch itself.

        Calls with one `batch_size` share a stream, so that each tower of a model gets other examples.
        """
        with tf.init_scope(), tf.device("/CPU:0"):
            graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
            if (graph, batch_size) not in self._iterators:
                start = tf.compat.v1.data.make_one_shot_iterator if graph else iter
                self._iterators[graph, batch_size] = start(self.dataset(batch_size))
        batch = self._iterators[graph, batch_size].get_next()
        return list(batch) if isinstance(batch, tuple) else batch

    def _order(self, batch_size: int) -> _engine.Order:
        return _engine.Order(self.file_length, batch_size, False, self._seed)

    def _picks(self, positions: Array, keys: Array) -> tuple[Array, Array]:
        return keys % self.file_length if self.random else positions, keys

    def _read_entry(self, position: int, key: int) -> list[np.ndarray]:
        """Its members, or none if it is skipped."""
        entry, images = self.fnamelists_[position], []
        for name in entry:
            image, error = self.read_img(name)
            if error or image is None:
                if not self._skips:
                    raise DataError(f'{_why_unreadable(name)} (on_error="skip" passes over bad entries)')
                warnings.warn(f"skipping {_why_unreadable(name)}", stacklevel=1)
                return []
            images.append(np.asarray(image))
            if images[-1].shape[2:] != (3,) or images[-1].dtype.kind not in "uif":
                found = f"{images[-1].dtype} {list(images[-1].shape)}"
                raise ValueError(
                    f"{name}: read_img and fn_preprocess must give numbers [height, width, 3], not {found}"
                )
            if self.random_crop and images[-1].shape != images[0].shape:
                raise ValueError(f"{entry[0]} and {name} {_UNEQUAL}")
        return [
            sizer(image, key)[:height, :width].astype(dtype.as_numpy_dtype)
            for image, sizer, (height, width, _), dtype in zip(
                images, self._sizers, self.shapes, self.dtypes, strict=True
            )
        ]

    def _batches(self, order: _engine.Order) -> tf.data.Dataset:
        in_python = bool(self.fn_preprocess) or _engine.overrides(self, DataFromFNames.read_img)
        names = tf.constant(np.array([list(map(os.fsencode, entry)) for entry in self.fnamelists_], object), tf.string)
        read = self._python_reader() if in_python else self._native_reader(names)

        def load(step: tf.Tensor) -> Any:
            positions, keys = self._picks(*order.picks_in_graph(step))
            *members, good = read(positions, keys)
            if self.return_fnames:
                members.append(tf.gather(names if len(self.shapes) > 1 else names[:, 0], positions))
            batch = self._with_shapes(members, order.batch_size)
            return (batch, tf.ensure_shape(good, [order.batch_size])) if self._skips else batch

        threads = self.nthreads if in_python else min(self.nthreads, _machine.cores())
        batches = _engine.map_steps(load, threads, in_python=in_python)
        return self._close_gaps(batches, order.batch_size) if self._skips else batches

    def _native_reader(self, names: tf.Tensor) -> Callable[[tf.Tensor, tf.Tensor], list[tf.Tensor]]:
        """Gives each member's images, and then which entries are good."""
        ops = []
        for member, (steps, dtype) in enumerate(zip(self._steps, self.dtypes, strict=True)):
            outputs: list[_engine.Options] = [
                {"kind": "exact_images", "dtype": "float32" if dtype == tf.float32 else "uint8", "bgr": True},
                {"kind": "sizes", "dtype": "int32"},
                {"kind": "stand_ins", "dtype": "bool"},
            ]
            recipe = _engine.Recipe(steps, outputs, on_error="skip" if self._skips else "raise")
            ops.append(recipe.as_op([entry[member] for entry in self.fnamelists_]))

        def read(positions: tf.Tensor, keys: tf.Tensor) -> list[tf.Tensor]:
            images, sizes, stand_ins = zip(*(op(positions, keys) for op in ops), strict=True)
            good = ~tf.reduce_any(stand_ins, axis=0)
            if self.random_crop and len(ops) > 1:
                unequal = good & tf.reduce_any(tf.not_equal(tf.stack(sizes), sizes[0]), axis=[0, 2, 3])
                culprits = tf.strings.reduce_join(names[positions[tf.argmax(unequal)]], separator=" and ")
                first = require(~tf.reduce_any(unequal), culprits + " " + _UNEQUAL, images[0])
                later = zip(images[1:], self.shapes[1:], strict=True)
                images = first, *(member[:, :height, :width] for member, (height, width, _) in later)
            return [*map(tf.cast, images, self.dtypes), good]

        return read

    def _python_reader(self) -> Callable[[tf.Tensor, tf.Tensor], list[tf.Tensor]]:
        def read(positions: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
            found = [self._read_entry(position, key) for position, key in zip(positions, keys, strict=True)]
            blank = [np.zeros(shape, kind.as_numpy_dtype) for shape, kind in zip(self.shapes, self.dtypes, strict=True)]
            members = zip(*(images or blank for images in found), strict=True)
            return [*map(np.stack, members), np.array([bool(images) for images in found])]

        return lambda positions, keys: call_python(read, [positions, keys], [*self.dtypes, tf.bool])

    def _close_gaps(self, batches: tf.data.Dataset, batch_size: int) -> tf.data.Dataset:
        @tf.autograph.experimental.do_not_convert
        def keep_good(misses: tf.Tensor, element: Any) -> Any:
            batch, good = element
            misses = tf.where(tf.reduce_any(good), tf.zeros_like(misses), misses + batch_size)
            good = require(misses < self._patience, _ALL_BAD, good)
            return misses, tuple(tf.boolean_mask(part, good) for part in batch)

        return batches.scan(tf.constant(0, tf.int64), keep_good).rebatch(batch_size, drop_remainder=True)

    def _from_next_batch(self) -> tf.data.Dataset:
        specs = self._example_spec()

        def read() -> list[np.ndarray]:
            parts = [
                np.array(part, spec.dtype.as_numpy_dtype) for part, spec in zip(self.next_batch(), specs, strict=True)
            ]
            if not len(parts[0]):
                raise ValueError("next_batch returned no examples")
            return parts

        def load(_: tf.Tensor) -> Any:
            return self._with_shapes(call_python(read, [], [spec.dtype for spec in specs]), None)

        return _engine.map_steps(load, 1, in_python=True)

    def _example_spec(self) -> tuple[tf.TensorSpec, ...]:
        members = tuple(map(tf.TensorSpec, self.shapes, self.dtypes))
        names = tf.TensorSpec([len(members)] if members[1:] else [], tf.string)
        return (*members, names) if self.return_fnames else members

    def _with_shapes(self, batch: Sequence[tf.Tensor], size: int | None) -> tuple[tf.Tensor, ...]:
        specs = self._example_spec()
        return tuple(tf.ensure_shape(part, [size, *spec.shape]) for part, spec in zip(batch, specs, strict=True))


def _why_unreadable(name: str) -> str:
    try:
        _engine.read_image(name, upright=True)
    except (ValueError, OSError) as error:
        return str(error)
    return f"{name}: read_img reported an error"


def _for_each_member(name: str, values: Sequence[Any], members: int) -> Sequence[Any]:
    if len(values) != members:
        check.refuse(name, f"one for all members of an entry, or a list of {members}", values)
    return values


def _check_shapes(shapes: Sequence[Any], members: int, crop: bool) -> list[list[int]]:
    several = isinstance(shapes, list | tuple) and shapes and check.is_list(shapes[0])
    checked = []
    for shape in _for_each_member("shapes", shapes if several else [shapes] * members, members):
        if not check.is_list(shape) or len(shape) != 3 or shape[2] != 3:
            check.refuse("a shape", "[height, width, 3], since images always have 3 channels", shape)
        height, width = check.size("a shape", shape[:2])
        checked.append([height, width, 3])
        if crop and (height > checked[0][0] or width > checked[0][1]):
            check.refuse("with random_crop, a later shape", f"no larger than the first, {checked[0]}", shape)
    return checked


def _check_dtypes(dtypes: object, members: int) -> list[tf.DType]:
    listed = _for_each_member("dtypes", dtypes if isinstance(dtypes, list | tuple) else [dtypes] * members, members)
    checked = [tf.as_dtype(dtype) for dtype in listed]
    if not all((dtype.is_floating or dtype.is_integer) and dtype.max >= 255 for dtype in checked):
        check.refuse("dtypes", "able to hold the numbers from 0 to 255", dtypes)
    return checked
