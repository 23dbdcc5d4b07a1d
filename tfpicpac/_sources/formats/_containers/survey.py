"""A split's rows, and what a pass over them shows of each column."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.lazy import lazy_property
from tfpicpac._sources.formats._containers.model import Blob, Container, Declared, Row, as_list
from tfpicpac._sources.reading.classes import MAX_CLASS_ID
from tfpicpac._sources.reading.model import Request

_MAX_COLUMNS = 10_000
_VALUES_KEPT = 100  # of a column that is not named as labels are
_LABEL_WORDS = ("label", "class", "categor", "cls", "target")


@dataclass
class Column:
    most_values: int
    types: set[type] = field(default_factory=set)  # of its cells, or of their items
    lengths: set[int] = field(default_factory=set)  # of the cells that are not empty
    filled: int = 0  # how many those are
    is_list: bool = False
    is_wide: bool = False  # whether a whole number needs over 53 bits
    values: dict[int | str, None] = field(default_factory=dict)  # the first distinct ones, in order of appearance

    def add(self, cell: Any) -> None:
        self.is_list = self.is_list or type(cell) is list
        if items := as_list(cell):
            self.filled += 1
            self.lengths.add(len(items))
        for item in items:
            kind = type(item)
            self.types.add(object if kind is int and not -(2**63) <= item < 2**63 else kind)
            if (kind is int or kind is str) and len(self.values) < self.most_values:
                self.values[item] = None
            if kind is int and abs(item) > 2**53:
                self.is_wide = True

    @property
    def is_text(self) -> bool:
        return self.types == {str}

    @property
    def is_numeric(self) -> bool:
        return bool(self.types) and self.types <= {int, float, bool}

    @property
    def holds_blobs(self) -> bool:
        return Blob in self.types


class Split:
    """Some files of one split, which are read on first need."""

    def __init__(self, container: Container, files: Sequence[str], request: Request) -> None:
        self.container, self.files, self.request = container, files, request
        self.name = files[0] if len(files) == 1 else f"{files[0]} (and {len(files) - 1:,} more)"

    @lazy_property
    def declared(self) -> Declared:
        return self.container.declare(self.files, self.request)

    def rows(self, with_images: bool, from_each: int | None = None) -> Iterator[tuple[str, int, Row]]:
        """Yields each row with its file and its position there."""
        for path in self.files:
            count = 0
            with located(path):
                for row in itertools.islice(self.container.rows(path, self.request, with_images), from_each):
                    yield path, count, row
                    count += 1
                if from_each is None and count != (stated := self.declared.lengths.get(path, count)):
                    raise DataError(f"it has {count:,} records, but the set's metadata says {stated:,}; fetch it again")

    @lazy_property
    def _survey(self) -> tuple[int, dict[str, Column]]:
        count, columns = 0, {}
        for path, _, row in self.rows(with_images=False):
            count += 1
            for name, cell in row.items():
                if name not in columns:
                    columns[name] = self._new_column(name)
                columns[name].add(cell)
            if len(columns) > _MAX_COLUMNS:
                raise DataError(f"{path} has over {_MAX_COLUMNS:,} features; give all records the same ones")
        return count, {name: column for name, column in sorted(columns.items()) if column.filled}

    def _new_column(self, name: str) -> Column:
        is_label = self.request.label_column is not None or any(word in name.lower() for word in _LABEL_WORDS)
        return Column(MAX_CLASS_ID + 1 if is_label else _VALUES_KEPT, is_list=name in self.declared.lists)

    @property
    def count(self) -> int:
        return self._survey[0]

    @property
    def columns(self) -> dict[str, Column]:
        """Those that have a value in some row."""
        return self._survey[1]

    def values(self, name: str | None) -> list[Any]:
        return list(self.columns[name].values) if name in self.columns else []

    def can_store(self, name: str) -> bool:
        """Whether a database has a type for the column."""
        column = self.columns[name]
        if column.is_list:
            return column.is_text or (column.is_numeric and len(column.lengths) == 1 and not column.is_wide)
        return not column.holds_blobs

    def stored(self, name: str, cell: Any) -> Any:
        """Returns the cell in the one type that its column has. A missing number is NaN, and missing text is empty."""
        column, items = self.columns[name], as_list(cell)
        is_whole = column.filled == self.count and column.types in ({int}, {bool})
        if column.is_list and column.is_text:
            return items
        if not column.is_numeric or (column.is_wide and not is_whole):
            return str(items[0]) if items else ""
        dtype = None if is_whole else self.container.float_type if column.types == {float} else "float64"
        values = np.array(items or [np.nan] * max(column.lengths), dtype)
        return values if column.is_list else values[0]
