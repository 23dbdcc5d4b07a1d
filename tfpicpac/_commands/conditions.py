"""The options of `filter`, as arguments of `tp.tools.filter`."""

import fnmatch
from collections.abc import Callable

import numpy as np

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import DEFAULT_ENCODING, MAX_TEXT_BYTES, check_text_encoding
from tfpicpac._records.columns import key_of
from tfpicpac._records.record import Record
from tfpicpac._sources.documents import read_lines
from tfpicpac.tools._editing import object_labels


def as_function(
    filename: str | None, columns: list[tuple[str, str]], with_objects: bool
) -> Callable[[Record], bool] | None:
    """None if none of them is given."""

    def where(record: Record) -> bool:
        return (
            all(_column_is(record, name, text) for name, text in columns)
            and (filename is None or fnmatch.fnmatchcase(record.filename or "", filename))
            and not (with_objects and not object_labels(record))
        )

    return where if columns or filename is not None or with_objects else None


def _column_is(record: Record, name: str, text: str) -> bool:
    if name not in record.columns:
        raise ValueError(f"there is no column {name!r}; the source has {some(record.columns) or 'none'}")
    value = record.columns[name]
    if isinstance(value, str):
        return value == text
    if isinstance(value, np.ndarray):
        raise ValueError(f"column {name!r} holds arrays; compare those with tp.tools.filter(where=...)")
    try:
        number = float({"true": "1", "false": "0"}.get(text.lower(), text))
        if not isinstance(value, float):
            return value == (int(text) if text.lstrip("-").isdigit() else number)
    except ValueError:
        raise ValueError(f"column {name!r} holds numbers, but {text!r} is none") from None
    return key_of(value) in (key_of(number), key_of(float(np.float32(number))))  # keys let NaN match


def read_positions(path: str, text_encoding: str = DEFAULT_ENCODING) -> list[int]:
    with located(path):
        lines = read_lines(path, check_text_encoding(text_encoding), MAX_TEXT_BYTES)
        words = [(number, word) for number, line in lines for word in line.split()]
        for number, word in words:
            if not (word.isascii() and word.isdigit()):
                raise DataError(f"line {number} has {word[:40]!r}; list whole numbers, from 0")
    return [int(word) for _, word in words]
