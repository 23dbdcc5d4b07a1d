"""Giving types to the cells of a table, without changing any value."""

import ast
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tfpicpac._base.csv_files import parse_numbers
from tfpicpac._base.errors import DataError
from tfpicpac._records.columns import cast_exactly, column_for, is_texts

_ZERO_PADDED = re.compile(r"0\d")
_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*%?")
_BOOLS = {"true": True, "false": False}


def as_list(name: str, values: Any) -> Any:
    """A column as a list, or as an array if it is one of numbers."""
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise ValueError(f"column {name!r} must have a value for each image, but is {values!r:.80}")
    if isinstance(getattr(values, "dtype", None), np.dtype) or hasattr(values, "numpy"):
        array = np.asarray(values)
        return array if array.dtype.kind in "buifM" or array.ndim > 2 else array.tolist()
    return list(values)


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def parsed(cell: Any) -> Any:
    """Returns the list or dict that a file's cell spells out, as pandas writes them, or else the cell itself."""
    if isinstance(cell, str) and cell.startswith(("[", "{", "(")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell


def as_text_lists(values: Iterable[Any]) -> list[list[str]] | None:
    """Returns a column's lists of texts, or None if it holds anything else. An empty cell is an empty list."""
    lists = []
    for cell in values:
        cell = [] if is_missing(cell) else sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
        if not is_texts(cell):
            return None
        lists.append(list(map(str, cell)))
    return lists if any(lists) else None


def parse_values(cells: list[str], delimiter: str) -> Sequence[Any]:
    """Numbers or bools if every cell is one. Identifiers such as 007, and very long ones, stay text."""
    if all(cell.lower() in _BOOLS for cell in cells):
        return [_BOOLS[cell.lower()] for cell in cells]
    numbers = None if any(map(_ZERO_PADDED.match, cells)) else parse_numbers(cells, delimiter)
    if numbers is None:
        return cells
    limit = 2**63 if all(isinstance(number, int) for number in numbers) else 2**53
    return cells if any(isinstance(number, int) and abs(number) >= limit for number in numbers) else numbers


def parse_labels(
    name: str, values: Any, delimiter: str | None, classes: list[str] | None, place: Callable[[int], str]
) -> list[Any]:
    """Class names or numbers, and None for a missing label. Only a file's cells, which have a delimiter, are parsed."""
    if delimiter is not None and not set(values) <= {"", *(classes or ())}:
        if (numbers := parse_numbers(values, delimiter)) is not None:
            return numbers
        # One odd cell must not turn numbers into class names, which would renumber every label.
        if classes is None and (odd := odd_number(values, delimiter)) is not None:
            raise DataError(
                f"{place(odd)}: most labels are numbers, but {values[odd]!r} is not plainly one; write numbers as in "
                "1234.5, or list the labels in classes if they are names"
            )
    labels = values.tolist() if isinstance(values, np.ndarray) else values
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    labels = [os.fsdecode(label) if isinstance(label, bytes) else label for label in labels]  # as tensors hold text
    for row, label in enumerate(labels):
        if not isinstance(label, str | int | float) and not is_missing(label):
            raise ValueError(
                f"{place(row)}: a label is one number or a class name, but {name!r} has {label!r:.80}; "
                "keep vectors in a column of another name, and ask for it in outputs"
            )
    return [None if is_missing(label) else label for label in labels]


def as_column(name: str, values: Any, place: Callable[[int], str]) -> np.ndarray:
    """An array of a type that a database holds. A missing number is NaN, and missing text is empty."""
    if not isinstance(values, np.ndarray):
        if lists := as_text_lists(values):
            return np.fromiter(lists, object)
        present = [value for value in values if not is_missing(value)]
        if not present or not all(isinstance(v, int | float | np.number | np.bool_) or np.ndim(v) for v in present):
            return _as_text(values)
        shape = np.shape(present[0])
        filled = [np.full(shape, np.nan) if is_missing(value) else value for value in values]
        try:
            array = np.array(filled)
        except ValueError:
            row = next(row for row, value in enumerate(filled) if np.shape(value) != shape)
            raise ValueError(
                f"{place(row)}: column {name!r} has shape {np.shape(filled[row])} here and {shape} before; "
                "pad its values to one shape, or drop it"
            ) from None
        if array.dtype.kind == "f" and any(isinstance(v, int | np.integer) and abs(int(v)) > 2**53 for v in present):
            return _as_text(values)
        values = array
    if values.dtype.kind == "M" or (values.dtype.kind == "O" and values.ndim == 1):
        return _as_text(values)
    typed = cast_exactly(values, column_for(name, values[0]).dtype)
    if typed is None:
        raise ValueError(f"column {name!r} has {values.dtype} values that fit no 64-bit type; convert them to strings")
    return typed


def _as_text(values: Iterable[object]) -> np.ndarray:
    texts = ["" if is_missing(v) else os.fsdecode(v) if isinstance(v, bytes) else str(v) for v in values]
    return np.array(texts, object)


def odd_number(cells: Sequence[str], delimiter: str) -> int | None:
    """The row that keeps a column of mostly numbers from being read as numbers, if there is one."""
    filled = [cell for cell in cells if cell]
    if 2 * sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in filled) <= len(filled):
        return None
    odd = next((cell for cell in filled if parse_numbers(["0", cell], delimiter) is None), None)
    odd = odd or next((cell for cell in filled if "," in cell), None)
    return None if odd is None else cells.index(odd)
