"""Parquet files as Hugging Face's `datasets` writes them. An image is bytes, or a struct of those and a path."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError, import_extra, located
from tfpicpac._sources.formats._containers.model import Blob, Container, Declared, Row, flatten, merged
from tfpicpac._sources.formats._containers.reading import format_of
from tfpicpac._sources.reading.classes import distinct
from tfpicpac._sources.reading.model import Request

_NAME = re.compile(r"\.(parquet|pq)$", re.IGNORECASE)
_ROWS_AT_ONCE, _BUFFER_BYTES = 64, 1 << 20
# How far beyond one value the next may start: after its length, after a page's header, or after a list of lengths.
_GAPS = (4, 1 << 14, 1 << 24)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    with open(path, "rb") as file:  # pyarrow would take some names for URLs
        try:
            yield parquet.ParquetFile(
                file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            if isinstance(error, DataError) or getattr(error, "errno", None):  # the disk's errors have a number
                raise
            raise DataError(f"it is damaged, or no Parquet file ({str(error).strip()}); fetch it again") from None


def _image_columns(table: Any) -> dict[str, int]:
    """Returns the position of each column of binary cells among the file's leaves."""
    leaves = (table.schema.column(index) for index in range(len(table.schema)))
    return {
        leaf.path.removesuffix(".bytes"): index
        for index, leaf in enumerate(leaves)
        if leaf.physical_type == "BYTE_ARRAY"
        and leaf.logical_type.type == "NONE"
        and leaf.path.removesuffix(".bytes") in table.schema_arrow.names
    }


def _recognise(path: str) -> bool:
    if not _NAME.search(path):
        return False
    try:
        with _opened(path) as table:
            return bool(_image_columns(table))
    except DataError:
        return False


def _is_compressed(path: str) -> bool:
    """Masks are stored anyway, so only the column with the most bytes counts."""
    with located(path), _opened(path) as table:
        if not table.num_row_groups:
            return False
        chunks = map(table.metadata.row_group(0).column, _image_columns(table).values())
        largest = max(chunks, key=lambda chunk: chunk.total_uncompressed_size, default=None)
        return largest is not None and largest.compression != "UNCOMPRESSED"


def _rows(path: str, request: Request, with_images: bool) -> Iterator[Row]:
    with _opened(path) as table, open(path, "rb") as file:
        images = _image_columns(table)
        names = [name for name in table.schema_arrow.names if with_images or name not in images]
        for group in range(table.num_row_groups):
            stated = table.metadata.row_group(group)
            chunks = {name: stated.column(leaf) for name, leaf in images.items()}
            finders = {name: _Finder(file.fileno(), chunk, not request.copy) for name, chunk in chunks.items()}
            unread = {name: Blob() for name, chunk in chunks.items() if not _is_empty(chunk)}
            for batch in table.iter_batches(_ROWS_AT_ONCE, [group], names, use_threads=False):
                for cells in batch.to_pylist() if names else [{}] * batch.num_rows:
                    blobs = {name: finders[name].blob(cells.pop(name)) for name in images} if with_images else unread
                    yield flatten({name: _plain(cell) for name, cell in cells.items()}) | blobs


def _is_empty(chunk: Any) -> bool:
    """A test split may have no masks."""
    return chunk.is_stats_set and chunk.statistics.null_count == chunk.num_values


def _plain(cell: Any) -> Any:
    """Returns it with blobs for the images that are nested in it."""
    if isinstance(cell, list):
        return list(map(_plain, cell))
    if isinstance(cell, dict):
        return _plain(cell["bytes"]) if cell.keys() == {"bytes", "path"} else {k: _plain(v) for k, v in cell.items()}
    return Blob(cell) if isinstance(cell, bytes) else cell


class _Finder:
    """Finds where each value of a column's chunk lies in the file, which pyarrow does not say.

    An uncompressed chunk has them in order, except that a dictionary has a value that repeats only once.
    """

    def __init__(self, descriptor: int, chunk: Any, is_needed: bool) -> None:
        self._descriptor = descriptor
        self._position = chunk.dictionary_page_offset or chunk.data_page_offset
        is_searched = is_needed and chunk.compression == "UNCOMPRESSED" and self._position > 0
        self._end = (
            min(self._position + chunk.total_compressed_size, os.fstat(descriptor).st_size) if is_searched else 0
        )
        self._offsets: dict[int, int] = {}  # by the value's hash

    def blob(self, cell: Any) -> Blob | None:
        data, name = (cell["bytes"], cell.get("path")) if isinstance(cell, dict) else (cell, None)
        return Blob(data, self._find(data), str(name or "")) if data else None

    def _find(self, data: bytes) -> int | None:
        if not self._end:
            return None
        known = self._offsets.get(hash(data))
        if known is not None and os.pread(self._descriptor, len(data), known) == data:
            return known
        for gap in _GAPS:
            size = max(0, min(gap + len(data), self._end - self._position))
            if (found := os.pread(self._descriptor, size, self._position).find(data)) >= 0:
                offset = self._offsets[hash(data)] = self._position + found
                self._position = offset + len(data)
                return offset
        self._end = 0  # its values share their prefixes, and so are not whole
        return None


def _declare(files: Sequence[str], request: Request) -> Declared:
    return merged({path: Declared(_declared_classes(path)) for path in files})


def _declared_classes(path: str) -> dict[str, dict[int, str]]:
    with located(path), _opened(path) as table:
        try:
            stated = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
            return dict(_class_labels("", stated.get("info", {}).get("features", {})))
        except (ValueError, RecursionError, AttributeError, TypeError):
            raise DataError("its features are not as Hugging Face's datasets writes them") from None


def _class_labels(name: str, feature: Any) -> Iterator[tuple[str, dict[int, str]]]:
    if isinstance(feature, list):
        for item in feature:
            yield from _class_labels(name, item)
    elif feature.get("_type") == "ClassLabel":
        names = list(map(str, feature.get("names") or ()))
        yield fold(name), dict(enumerate(distinct(names, range(len(names)))))
    elif isinstance(feature.get("_type"), str):
        yield from _class_labels(name, feature.get("feature", []))
    else:
        for key, inner in feature.items():
            yield from _class_labels(f"{name}/{key}", inner)


_CONTAINER = Container(_NAME, _recognise, _rows, _is_compressed, _declare)
# It comes after WebDataset, beside whose shards img2dataset leaves tables that need not be opened.
FORMAT = format_of("parquet", "Parquet files of images", _CONTAINER, rank=-1)
