"""Writing a database from Python."""

import operator
import os
import threading
import weakref
from collections.abc import Iterable
from typing import Any

from tfpicpac import _core
from tfpicpac._database import MAX_RECORD_BYTES, located
from tfpicpac._destination import Draft, check_destination
from tfpicpac._images import as_pixels, encode_raw
from tfpicpac._labels import check_classes
from tfpicpac._metadata import Schema
from tfpicpac._store import Store, make_entry


class Writer:
    """Writes a database, a record at a time. Threads may share one.

    >>> with tp.Writer("pets.db", classes=["cat", "dog"]) as writer:
    ...     writer.append(jpeg_bytes, "dog", filename="rex.jpg", age=3.5)

    If the `with` block raises, a new file keeps the records appended so far, and a file that was to be overwritten
    stays as it was.

    Args:
        path: The file to make.
        classes: Class names in label order. Without them, string labels are numbered as they first appear.
        overwrite: Whether to replace an existing file, which happens on closing.
        max_record_bytes: A larger record is refused.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        classes: Iterable[str] | None = None,
        overwrite: bool = False,
        max_record_bytes: int = MAX_RECORD_BYTES,
    ) -> None:
        schema = Schema(check_classes(classes))
        self._path = check_destination(path, overwrite)
        self._draft = Draft(self._path, overwrite) if os.path.exists(self._path) else None
        self._store = Store(self._draft.path if self._draft else self._path, schema, max_record_bytes)
        self._lock = threading.Lock()
        self._finish = weakref.finalize(self, _finish, self._store, self._draft, os.getpid())

    def append(
        self,
        image: Any,
        label: float | str = 0,
        *,
        filename: str | os.PathLike[str] | None = None,
        id: int | None = None,
        **columns: Any,
    ) -> None:
        """Adds a record. One that is refused leaves the writer as it was.

        Args:
            image: Encoded bytes, stored as they are once their header is checked; or an RGB(A), grey or many-channel
                array, [height, width] or [height, width, channels], stored uncompressed with its exact values.
            label: A number, which is stored as float32, or a class name.
            filename: A name to know the record by.
            id: From 0 to 2**32 - 1. The record's position by default.
            **columns: Strings, numbers, bools and arrays of numbers. The first record fixes their names, types and
                shapes. A later value that its column cannot hold exactly is an error.
        """
        if id is not None and not 0 <= operator.index(id) < 2**32:
            raise ValueError(f"id must be from 0 to 2**32 - 1, but is {id}; put other identifiers in a column")
        name = None if filename is None else os.fsdecode(filename)
        with located(f"{self._path} record {self._store.count}" + (f" ({name})" if name else "")):
            if isinstance(image, bytes | bytearray | memoryview):
                stored = bytes(image)
                _core.codecs.probe(stored, max_pixels=2**62)
            else:
                stored = encode_raw(as_pixels(image))
            entry = make_entry(stored, filename=name, label=label, id=id, columns=columns)
            with self._lock:
                if not self._finish.alive:
                    raise ValueError(f"the writer of {self._path} is closed")
                try:
                    self._store.append(entry)
                except OSError:
                    self._abandon()
                    raise

    def close(self) -> None:
        """Finishes the file. Leaving the `with` block, dropping the writer or exiting does so too."""
        with self._lock:
            self._finish()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised and self._draft:
            with self._lock:
                self._abandon()
        self.close()

    def _abandon(self) -> None:
        self._finish.detach()
        self._store.abandon()
        if self._draft:
            self._draft.discard()


def _finish(store: Store, draft: Draft | None, owner: int) -> None:
    if os.getpid() != owner:  # a forked child must not finish its parent's file
        return
    try:
        store.close()
        if draft:
            draft.publish()
    finally:
        if draft:
            draft.discard()
