"""Reading and writing records as bytes."""

import operator
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_destination, write_file
from tfpicpac._base.errors import located
from tfpicpac._base.paths import absolute
from tfpicpac._records import images
from tfpicpac._records.store import RecordStore
from tfpicpac._records.writing import Writing, no_crash_since_now

INDEX_LABEL2, COMPACT, OVERWRITE = 1, 2, 4


class Record(NamedTuple):
    """What a `Reader` gives: `id`, `label`, `label2`, and `fields`, the stored bytes."""

    id: int
    label: float
    label2: int
    fields: list[bytes]


class Meta(NamedTuple):
    """A batch's int32 ids and float32 labels, and `raw[i][sample]`: the bytes of the i-th field in `raw`."""

    ids: Any
    labels: Any
    raw: Any


class Reader:
    """A database's records by position, each a named tuple `(id, label, label2, fields)`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._database = RecordStore(path)
        self._position = 0

    def size(self) -> int:
        """The number of records."""
        return len(self._database)

    def __len__(self) -> int:
        return self.size()

    def read(self, position: int) -> Record:
        """The record at a position, from 0."""
        if not 0 <= operator.index(position) < len(self):
            raise IndexError(f"{self._database.path} has {len(self):,} records, so none at {position}")
        with located(f"{self._database.path} record {position}"):
            stored = self._database.file.read(position)
        return Record(stored["id"], stored["label"], stored["label2"], stored["fields"])

    def next(self) -> Record:
        """The next record. After the last it raises StopIteration."""
        if self._position == len(self):
            raise StopIteration
        self._position += 1
        return self.read(self._position - 1)

    def __next__(self) -> Record:
        return self.next()

    def reset(self) -> None:
        """Makes `next` start again from the first record."""
        self._position = 0

    def __iter__(self) -> "Reader":
        self.reset()
        return self


class Writer:
    """Writes a file that equals PicPac's byte for byte. It is finished by `close`, `with`, deletion or exit.

    `OVERWRITE` replaces a file only then, and not if an exception has ended the writing.

    Args:
        path: The new file.
        flags: Any of `OVERWRITE`, `COMPACT` (no padding) and `INDEX_LABEL2` (stratify by label2), joined by `|`.
    """

    def __init__(self, path: str | os.PathLike[str], flags: int) -> None:
        flags = check.integer("flags", flags, 0, INDEX_LABEL2 | COMPACT | OVERWRITE)
        if not flags & OVERWRITE and os.path.lexists(absolute(path)):
            raise FileExistsError(f"{os.fsdecode(path)} exists; pass the flag OVERWRITE to replace it")
        path = check_destination(path, overwrite=True)
        self._writing = Writing(
            self, path, lambda path: _PlainFile(path, flags), os.path.exists(path), is_complete=no_crash_since_now()
        )

    def append(self, label: float, *fields: bytes, label2: int = 0, field_types: Sequence[int] = ()) -> None:
        """Adds a record of 1 to 6 fields. A field's type is 0 unspecified, 1 image, 2 label image or 3 JSON."""
        if not 1 <= len(fields) <= 6:
            raise ValueError(f"a record has 1 to 6 fields, but got {len(fields)}")
        stored = [_field_bytes(field) for field in fields]
        types = [check.integer("a field's type", kind, 0, 255) for kind in field_types]
        label2 = check.integer("label2", label2, -(2**15), 2**15 - 1)
        if isinstance(label, str | bytes):
            raise TypeError(f"the label comes first and is a number, but got {label!r:.40}")
        self._writing.write(lambda file: file.append(float(label), label2, stored, types))

    def setNextId(self, next_id: int) -> None:
        """Gives the next record this id. Those after it count on from there."""
        self._writing.file.next_id = check.integer("the id", next_id, -(2**31), 2**32 - 1) % 2**32

    def close(self) -> None:
        """Finishes the file."""
        self._writing.close()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._writing.leave_block(raised)


class _PlainFile:
    """A file in PicPac's own format, and the id of its next record."""

    def __init__(self, path: str, flags: int) -> None:
        options = {"index_label2": bool(flags & INDEX_LABEL2), "compact": bool(flags & COMPACT)}
        self._file = _core.records.Writer(os.fsencode(path), extensions=False, **options)
        self.next_id = 0

    def append(self, label: float, label2: int, fields: list[bytes], types: list[int]) -> None:
        self._file.append(self.next_id, label, label2, fields, types)
        self.next_id = (self.next_id + 1) % 2**32

    def finish(self, complete: bool) -> None:
        self._file.close()

    def flush(self) -> None:
        self._file.sync()

    def abandon(self) -> None:
        with suppress(OSError):
            self._file.close()


def _field_bytes(field: object) -> bytes:
    if isinstance(field, bytes | bytearray | memoryview):
        return bytes(field)
    raise TypeError(
        f"a field is bytes, not {type(field).__name__}; use text.encode(), encode_raw(array), "
        "or .tobytes() on what cv2.imencode gives"
    )


def encode_raw(array: np.ndarray) -> bytes:
    """A [height, width] or [height, width, channels] array, uncompressed. Colour is taken to be BGR or BGRA."""
    array = np.asarray(array)
    if array.dtype.name not in images._DEPTHS:
        raise ValueError(f"a raw array holds {', '.join(images._DEPTHS)}, not {array.dtype}; convert it with astype")
    return images.encode_raw(images.swap_red_and_blue(images.as_pixels(array)))


def write_raw(path: str | os.PathLike[str], array: np.ndarray) -> None:
    """Saves `encode_raw(array)` as a file."""
    write_file(absolute(path), encode_raw(array))
