"""What the module of a container format declares and yields."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError
from tfpicpac._sources.reading.model import Request

Row = dict[
    str, Any
]  # a cell is a number, a text, a Blob, None, or a list. Nested names are joined as in "objects/bbox"


class Blob(NamedTuple):
    """A cell of binary data, which is usually an image."""

    data: bytes = b""  # empty where rows are read without their images
    offset: int | None = None  # in the file, if the bytes lie there as they are
    name: str = ""  # of the file that they came from, if that is known


@dataclass
class Declared:
    """What a split's metadata says of its columns."""

    classes: dict[str, dict[int, str]] = field(default_factory=dict)  # by folded column, the name of each id, in order
    aliases: dict[str, str] = field(default_factory=dict)  # from what a row may call a class to its name
    box_formats: dict[str, str] = field(default_factory=dict)  # by column, as Keras names them
    lists: set[str] = field(default_factory=set)  # the columns that hold lists, even if each has one item
    lengths: dict[str, int] = field(default_factory=dict)  # the rows of each file
    inputs: list[str] = field(default_factory=list)

    def classes_of(self, column: str) -> dict[int, str]:
        return self.classes.get(fold(column), {})


def merged(by_file: dict[str, Declared]) -> Declared:
    """Raises unless an id means the same class in all the files."""
    (first_file, first), *others = by_file.items()
    for file, other in others:
        if (other.classes, other.box_formats) != (first.classes, first.box_formats):
            raise DataError(f"{first_file} and {file} declare different classes or boxes; import each by itself")
        first.lengths |= other.lengths
        first.inputs += other.inputs
    return first


@dataclass(frozen=True)
class Container:
    """A format of files that hold images.

    Attributes:
        name: Matches the end of the name that such a file may have.
        recognise: Whether a file is one.
        rows: Yields a file's rows, with or without the data of their blobs. It raises DataError for a damaged file.
        is_compressed: Whether a file's images cannot be linked.
        declare: Reads the metadata that goes with a split's files.
        float_type: That of the numbers which are not whole.
    """

    name: re.Pattern[str]
    recognise: Callable[[str], bool]
    rows: Callable[[str, Request, bool], Iterator[Row]]
    is_compressed: Callable[[str], bool]
    declare: Callable[[Sequence[str], Request], Declared] = lambda files, request: Declared()
    float_type: str = "float64"


def as_list(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [] if cell is None else [cell]


def flatten(cells: dict[str, Any], prefix: str = "") -> Row:
    """Makes a column of each field of a dict, or of a list of dicts."""
    row: Row = {}
    for key, cell in cells.items():
        if isinstance(cell, list) and cell and all(isinstance(item, dict) for item in cell):
            cell = {name: [item.get(name) for item in cell] for name in dict.fromkeys(n for item in cell for n in item)}
        row |= flatten(cell, f"{prefix}{key}/") if isinstance(cell, dict) else {prefix + key: cell}
    return row
