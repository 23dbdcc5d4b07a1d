"""ImageStream and ImageLoader."""

import os
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.json_types import Json
from tfpicpac._records.images import swap_red_and_blue
from tfpicpac.loaders.picpac._config import loader_spec, stream_spec
from tfpicpac.loaders.picpac._records import Meta

if TYPE_CHECKING:
    import tensorflow as tf


class ImageStream:
    """Batches from a database, each a list `[meta, facet0, ...]` of NumPy arrays. Native threads work ahead.

    >>> for meta, images, masks in ImageStream({"db": "train.db", "annotate": [1], "transforms": [...]}): ...

    Args:
        config: PicPac's keys; docs/migrating/picpac.md lists them.
    """

    def __init__(self, config: Json) -> None:
        self._spec = stream_spec(config)
        self._native = _core.picpac.Stream(custom_ops.spec(**self._spec))
        self._lock = threading.Lock()
        self._dumper = _Dumper(self._spec)
        weakref.finalize(self, _stop, self._native, self._lock)

    def size(self) -> int:
        """The number of records in the chosen folds."""
        return self._native.size()

    def next(self) -> list[Any]:
        """The next batch. If a record is bad this raises, and the stream can go on with the batch after."""
        with self._lock:
            batch = self._native.next()
            if batch is None:
                raise StopIteration
            ids, labels, raw, facets, kinds = batch
            self._dumper.add(facets, kinds)
        return [Meta(ids, labels, raw), *facets]

    def __next__(self) -> list[Any]:
        return self.next()

    def reset(self) -> None:
        """Goes back to the start, without shuffling again or repeating random draws."""
        with self._lock:
            self._native.rewind()

    def __iter__(self) -> "ImageStream":
        self.reset()
        return self

    @without_autograph
    def dataset(self, outputs: Any = None) -> "tf.data.Dataset":
        """The batches of a new stream with this config, as a parallel, prefetched `tf.data.Dataset`.

        >>> model.fit(stream.dataset((0, "labels")), steps_per_epoch=stream.size() // 32)

        Each later pass over a finite dataset has the same order and new random draws.

        Args:
            outputs: A facet's number, "ids", "labels" or "raw", or a tuple or dict of them, which gives each element
                its structure. By default an element is the tuple `(meta, facet0, ...)`.
        """
        from tfpicpac.loaders.picpac._dataset import make_dataset

        if self._spec["dump"]:
            fresh, dumper = _core.picpac.Stream(custom_ops.spec(**self._spec)), _Dumper(self._spec)
            while dumper.wanted() and (batch := fresh.next()):
                dumper.add(*batch[3:])
        return make_dataset(self._spec, self._native, outputs)


class ImageLoader:
    """Decodes and transforms single images, as a stream with the same config would."""

    def __init__(self, config: Json) -> None:
        spec = loader_spec(config)
        self._native = _core.picpac.Loader(custom_ops.spec(**spec))
        self._dumper = _Dumper(spec)

    def load_path(self, path: str | os.PathLike[str]) -> np.ndarray:
        """The file's image, as a batch of one."""
        return self._load(Path(os.fsdecode(path)).read_bytes(), os.fsencode(path))

    def load_binary(self, data: bytes) -> np.ndarray:
        """An encoded image or raw array, as a batch of one."""
        return self._load(data if isinstance(data, bytes) else bytes(memoryview(data)), b"the given bytes")

    def _load(self, data: bytes, name: bytes) -> np.ndarray:
        *_, facets, kinds = self._native.load(data, name)
        if kinds != ["image"]:
            raise ValueError(f"an ImageLoader's transforms must leave one image facet, but leave {kinds}")
        self._dumper.add(facets, kinds)
        return facets[0]


def _stop(native: _core.picpac.Stream, lock: threading.Lock) -> None:
    if lock.acquire(timeout=1):  # at exit, a daemon thread may still be reading
        native.stop()
        lock.release()


class _Dumper:
    """Saves the pictures of the first batches, for the config's `dump`."""

    def __init__(self, spec: Json) -> None:
        self._spec, self._count = spec, 0

    def wanted(self) -> bool:
        return self._count < self._spec["dump"]

    def add(self, facets: Sequence[Any], kinds: Sequence[str]) -> None:
        if not self.wanted():
            return
        import cv2

        os.makedirs("picpac_dump", exist_ok=True)
        for number, (facet, kind) in enumerate(zip(facets, kinds, strict=True)):
            for sample, image in enumerate(facet if kind in ("image", "label") else ()):
                pixels = image.transpose(1, 2, 0) if self._spec["order"] == "NCHW" else image
                if pixels.shape[2] not in (1, 3):
                    break
                if kind == "image" and self._spec["colorspace"] == "RGB":
                    pixels = swap_red_and_blue(pixels)
                if pixels.dtype not in (np.uint8, np.uint16):
                    pixels = np.nan_to_num(pixels).round().clip(0, 255).astype(np.uint8)
                encoded = cv2.imencode(".png", np.ascontiguousarray(pixels))[1]
                Path(f"picpac_dump/{self._count}_{number}_{sample}.png").write_bytes(encoded.tobytes())
        self._count += 1
