"""Named columns: their types, their stored form, and the keys that `group_by` compares."""

import hashlib
import json
import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tfpicpac._base.errors import DataError

_TYPE_OF_KIND = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}
_NAN_KEY = 0x7FF8 << 48


@dataclass(frozen=True)
class Column:
    """The type that a column has in every record."""

    dtype: str  # "int64", "float32", "float64", "bool" or "string"
    shape: tuple[int, ...] = ()  # a list of strings has (0,), whatever its length

    @property
    def is_list(self) -> bool:
        return self.dtype == "string" and bool(self.shape)

    def __str__(self) -> str:
        if self.is_list:
            return "list of strings"
        return self.dtype + (str(list(self.shape)) if self.shape else "")


TEXTS = Column("string", (0,))


def is_texts(value: object) -> bool:
    """Whether it is a list of strings, which may be empty."""
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.dtype.kind in "OU" and all(isinstance(item, str) for item in value)
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def column_for(name: str, value: object) -> Column:
    """The type of a column whose first value this is."""
    if isinstance(value, str):
        return Column("string")
    if is_texts(value):
        return TEXTS
    array = _as_numbers(name, value)
    narrow = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return Column("float32" if narrow else _TYPE_OF_KIND[array.dtype.kind], array.shape)


def encode_value(name: str, column: Column, value: object) -> bytes:
    """Refuses a value that the column's type would change."""
    if value is None and not column.dtype.startswith("float"):
        raise ValueError(f"column {name!r} holds {column}, but got None; only a float can be missing")
    if column.is_list and is_texts(value):
        return encode_text(json.dumps(list(value), ensure_ascii=False))  # type: ignore[call-overload]
    if column.is_list or (column.dtype == "string") != isinstance(value, str):
        raise ValueError(f"column {name!r} holds {column}, but got {value!r:.80}; give every record the same type")
    if isinstance(value, str):
        return encode_text(value)
    array = np.full(column.shape, np.nan) if value is None else _as_numbers(name, value)
    if array.shape != column.shape:
        raise ValueError(f"column {name!r} has shape {column.shape}, but got {array.shape}; pad values to one shape")
    stored = cast_exactly(array, column.dtype)
    if stored is None:
        raise ValueError(
            f"column {name!r} is {column.dtype}, as its first value was, and cannot hold {value!r:.80} exactly; "
            "give every value one type, such as float(value)"
        )
    return stored.tobytes()


def column_of(values: np.ndarray) -> Column:
    """The type of a table's column, whose strings or lists of them are objects."""
    return column_for("", values[0]) if values.dtype == object else Column(values.dtype.name, values.shape[1:])


def encode_values(values: np.ndarray) -> np.ndarray | list[bytes]:
    """Returns a table's column in its stored form, which an array of numbers has already."""
    column = column_of(values)
    return [encode_value("", column, value) for value in values] if values.dtype == object else values


def decode_value(column: Column, stored: bytes) -> Any:
    """A Python scalar, an array, or a list of strings."""
    if column.is_list:
        return _decode_texts(stored)
    if column.dtype == "string":
        return decode_text(stored)
    try:
        array = np.frombuffer(stored, column.dtype).reshape(column.shape)
    except ValueError:
        raise DataError(
            f"a value of {len(stored):,} bytes does not fit its column of {column}; repair the file"
        ) from None
    return array.copy() if column.shape else array.item()


def decode_values(column: Column, stored: list[bytes]) -> np.ndarray:
    """Returns many records' values as one array, in which strings and lists of them are objects."""
    values = (decode_value(column, value) for value in stored)
    if column.dtype == "string":
        return np.fromiter(values, object, len(stored))
    return np.array(list(values), column.dtype).reshape(len(stored), *column.shape)


def _decode_texts(stored: bytes) -> list[str]:
    try:
        texts = json.loads(decode_text(stored))
    except (ValueError, RecursionError):
        texts = None
    if not is_texts(texts):
        raise DataError(f"the value {stored!r:.80} is no list of strings, as its column's are; repair the file")
    return texts


def encode_text(text: str) -> bytes:
    """UTF-8, except that a file name that never was keeps its bytes."""
    return text.encode("utf-8", "surrogateescape")


def decode_text(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogateescape")


def cast_exactly(array: np.ndarray, dtype: DTypeLike) -> np.ndarray | None:
    """None if any value would change."""
    if array.dtype == dtype:
        return array
    with np.errstate(invalid="ignore", over="ignore"):
        cast = array.astype(dtype)
        same = np.array_equal(cast.astype(array.dtype), array, equal_nan=True) and np.array_equal(cast < 0, array < 0)
    return cast if same else None


def key_of(value: str | float) -> int:
    """An int64 that equal values share, whatever their type. It is stored in files, so it can never change."""
    if isinstance(value, str):
        return struct.unpack("<q", hashlib.blake2b(encode_text(value), digest_size=8).digest())[0]
    if math.isnan(value):
        return _NAN_KEY
    if -(2**63) <= value < 2**63 and value == int(value):
        return int(value)
    return struct.unpack("<q", struct.pack("<d", value))[0]


def keys_of(values: np.ndarray) -> np.ndarray:
    """The keys that a database would store for a scalar column."""
    return np.fromiter(map(key_of, values.tolist()), np.int64, len(values))


def _as_numbers(name: str, value: object) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.empty(0, object)
    if array.dtype.kind not in _TYPE_OF_KIND:
        raise ValueError(
            f"column {name!r} got {value!r:.80}; a value is a string, a list of strings, a number of up to 64 bits, "
            "a bool or an array of numbers, and a missing one is float('nan') or ''"
        )
    return array
