"""Finding the labels in a table: a column of them, a flag for each class, or several names in each cell.

An image has several labels if several of its flags are 1, if its cell is such as `cat|dog` or `cat dog`, or if it has a
row for each. A space or comma divides names only where they also occur alone, are numbers, or are in a column `tags`.
The labels are then a vector with a 1 for each class, stored as the column `multi_hot`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._labels.names import MAX_INTEGER_LABEL
from tfpicpac._sources.cells import as_text_lists, is_missing, parse_labels, parsed
from tfpicpac._sources.listing import Options
from tfpicpac._sources.losses import is_too_much
from tfpicpac._sources.rows import LABEL_NAMES, Rows, columns_named, find_column, names_an_image

_CHOOSE = "label_column (--label-column) chooses one"
_ROW_NUMBERS = re.compile(r"column1|unnamed0|index|idx|id|row|no|(caption|comment)(number|id)")
# Folded names of the columns that are no labels, even in a table that has nothing else.
_NOT_LABELS = re.compile(
    r".*(caption|text|prompt|descr|comment|note|title|patient|subject|group|fold|weight|width|height|size|date|time"
    r"|url|path|source|author|licen[sc]e|hash|rle|pixels|mask).*|(user|case|study|lesion|video|image|img|photo)id"
)
_FLAGS = ((1, 0), ("true", "false"), (1, -1), (1, ""))
_MAX_SPELLINGS = 20  # in a column of flags
_SAMPLE = 1000
_MAX_NAME = 60  # characters of a class name in a column that is not named as labels are


@dataclass
class Labels:
    """For each row a class name, a number, or None if it has no label. Multi-label tables have tuples of names."""

    values: list[Any]
    column: str = ""  # the one that they are from
    declared: list[str] = field(default_factory=list)  # or the columns that they are from, one for each class
    separator: str | None = None  # between the names in a cell
    is_named: bool = False  # whether `column` is named as labels are. Any other is stored as a column too
    note: str = ""

    @property
    def are_several(self) -> bool:
        return any(isinstance(value, tuple) for value in self.values)

    @property
    def names(self) -> set[str] | None:
        """The class names in use, or None if the labels are numbers."""
        used = (
            {name for names in self.values for name in names or ()} if self.are_several else set(self.values) - {None}
        )
        return used if all(isinstance(name, str) for name in used) else None

    def as_several(self, separator: str | None) -> "Labels":
        """Returns them as a multi-label table has them."""
        if self.are_several:
            return self
        return replace(self, values=[_split(value, separator) for value in self.values], separator=separator, note="")


def numbers_the_rows(name: str) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(csv_files.fold(name)))


def find_labels(rows: Rows, others: Sequence[str], options: Options) -> Labels | None:
    """`others` are the columns that hold neither the images nor their splits."""
    chosen = find_column(rows, options.label_column, "label_column")
    named = [name for name in columns_named(rows, LABEL_NAMES) if not _holds_vectors(rows.columns[name])]
    if column := chosen or next(iter(named), None):
        labels = _read_column(rows, column, options.classes)
        labels.is_named = True
        if not chosen and len(named) > 1:
            labels.note = f"Labels are from column {column!r}; {_CHOOSE}."
        return labels
    if not rows.file:  # a program names the columns that it wants
        return None
    others = [name for name in others if not numbers_the_rows(name)]
    if len(others) == 1 and _may_be_labels(rows, others[0]):
        labels = _read_column(rows, others[0], options.classes)
        labels.note = f"Labels are from column {others[0]!r}, the only one that may hold them."
        return labels
    return _read_flags(rows, others)


def _holds_vectors(values: Any) -> bool:
    return (isinstance(values[0], list | tuple) or np.ndim(values[0]) > 0) and not as_text_lists(values)


def _read_column(rows: Rows, column: str, classes: list[str] | None) -> Labels:
    values = rows.columns[column]
    if lists := as_text_lists(map(parsed, values)):
        return Labels(list(map(tuple, lists)), column)
    if rows.file and (separator := _find_separator(rows, column, classes or [])):
        return Labels(values, column).as_several(separator)
    return Labels(parse_labels(column, values, rows.delimiter, classes, rows.place), column)


def _find_separator(rows: Rows, column: str, classes: list[str]) -> str | None:
    """Returns what stands between the classes in a cell, such as the space in "scab rust" but not in "big dog"."""
    if not all(isinstance(value, str) for value in rows.columns[column]):
        return None
    cells = set(rows.columns[column]) - {""}
    if cells <= set(classes) or csv_files.parse_numbers(list(cells), rows.delimiter or ","):
        return None
    alone = cells | set(classes)
    for separator in "|;, ":
        joined = [_split(cell, separator) for cell in cells if separator in cell]
        if joined and (separator == "|" or csv_files.fold(column) == "tags"):
            return separator
        are_numbers = bool(joined) and all(part.isdecimal() for parts in joined for part in parts)
        are_vectors = len(joined) == len(cells) and len(set(map(len, joined))) == 1
        if are_numbers and (separator == "," or are_vectors or any(len(set(parts)) < len(parts) for parts in joined)):
            return None
        if are_numbers or any(len(parts) > 1 and alone.issuperset(parts) for parts in joined):
            return separator
    return None


def _split(value: Any, separator: str | None) -> tuple[str, ...]:
    if is_missing(value):
        return ()
    return tuple(filter(None, (part.strip() for part in str(value).split(separator)))) if separator else (str(value),)


def _may_be_labels(rows: Rows, column: str) -> bool:
    """Whether the only other column of a table holds labels, as `breed` and `diagnosis` do, but not captions."""
    values = [value for value in rows.columns[column] if not is_missing(value)]
    if _NOT_LABELS.fullmatch(csv_files.fold(column)) or 2 * len(values) <= len(rows.lines):
        return False
    if not all(isinstance(value, str | int | float) for value in values) or names_an_image(values[:20]):
        return False
    texts = list(map(str, values))
    numbers = [number for text in texts[:_SAMPLE] if (number := csv_files.parse_number(text)) is not None]
    if 2 * len(numbers) > len(texts[:_SAMPLE]):
        return 2 * sum(abs(number) <= MAX_INTEGER_LABEL for number in numbers) > len(numbers)
    recur = len(set(texts)) < len(texts) or not any(" " in text for text in texts)
    return csv_files.fold(column) == "tags" or (recur and max(map(len, texts)) <= _MAX_NAME)


def _read_flags(rows: Rows, others: Sequence[str]) -> Labels | None:
    """Columns of flags are the classes, if they are most of the table. A row that lacks a flag has no label."""
    columns = {name: flags for name in others if (flags := _as_flags(rows.columns[name]))}
    if len(columns) < 2 or 2 * len(columns) <= len(others):
        return None
    sets = [
        None if None in flags else tuple(name for name, flag in zip(columns, flags, strict=True) if flag)
        for flags in zip(*columns.values(), strict=True)
    ]
    if all(names is None or len(names) == 1 for names in sets):
        return Labels([names and names[0] for names in sets], declared=list(columns))
    return Labels(sets, declared=list(columns))


def _as_flags(cells: Sequence[Any]) -> list[bool | None] | None:
    """Beside 1, the word for no is 0, -1 or an empty cell. None stands for a stray cell that is neither."""
    texts = ["" if is_missing(cell) else str(cell).lower() for cell in cells]
    if len(spellings := set(texts)) > _MAX_SPELLINGS:
        return None
    meaning = {text: text if (number := csv_files.parse_number(text)) is None else number for text in spellings}
    values = [meaning[text] for text in texts]
    for yes, no in _FLAGS:
        strays = [value for value in values if value not in (yes, no)]
        are_few = all(isinstance(value, str) for value in strays) and not is_too_much(len(strays), len(values))
        if are_few and (yes in values or no != ""):
            return [True if value == yes else False if value == no else None for value in values]
    return None
