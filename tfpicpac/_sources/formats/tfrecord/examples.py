"""Decoding a `tf.train.Example` from protobuf's wire format.

Example {1: Features {1: repeated {1: name, 2: Feature}}}
Feature {1: {1: repeated bytes} | 2: {1: repeated float} | 3: {1: repeated int64}}
"""

import struct
from collections.abc import Iterator
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._records.columns import decode_text
from tfpicpac._sources.formats._containers.model import Blob, Row
from tfpicpac._sources.formats.tfrecord.framing import FileRange

Data = bytes | FileRange
_BYTES, _FLOATS, _INTEGERS = 1, 2, 3
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type
_HEAD = 32  # bytes, which tell an image from a text


def parse_example(data: Data, offset: int | None, with_images: bool) -> Row:
    """`offset` is that of `data` in its file. A feature with one value becomes that value, and any other a list."""
    row: Row = {}
    try:
        for _, start, end in _fields(data, 0, len(data), 1):
            for _, entry_start, entry_end in _fields(data, start, end, 1):
                name, values = "", []
                for number, first, last in _fields(data, entry_start, entry_end):
                    if number == 1:
                        name = data[first:last].decode(errors="replace")
                    elif number == 2:
                        values = _feature(data, first, last, offset, with_images)
                row[name] = values[0] if len(values) == 1 else values or None
    except IndexError:
        raise DataError("it ends within a number") from None
    return row


def _feature(data: Data, start: int, end: int, offset: int | None, with_images: bool) -> list[Any]:
    values: list[Any] = []
    for kind, list_start, list_end in _fields(data, start, end):
        # Numbers may be packed into one field or have one each, and their bytes are the same either way.
        for _, first, last in _fields(data, list_start, list_end, 1):
            if kind == _INTEGERS:
                values += _integers(data[first:last])
            elif kind == _FLOATS and (last - first) % 4:
                raise DataError(f"a list of floats has {last - first:,} bytes")
            elif kind == _FLOATS:
                values += struct.unpack(f"<{(last - first) // 4}f", data[first:last])
            elif kind == _BYTES and _is_binary(data[first : min(first + _HEAD, last)]):
                values.append(
                    Blob(data[first:last] if with_images else b"", None if offset is None else offset + first)
                )
            elif kind == _BYTES:
                values.append(decode_text(data[first:last]))
    return values


def _is_binary(head: bytes) -> bool:
    """Text has no zero byte, and the header of any image but a JPEG with a long comment does."""
    return b"\0" in head or head.startswith(b"\xff\xd8")


def _fields(data: Data, position: int, end: int, only: int | None = None) -> Iterator[tuple[int, int, int]]:
    """Yields the number of each field of a message, and where its value starts and ends."""
    while position < end:
        tag, start = _varint(data, position)
        if tag & 7 == _DELIMITED:
            size, start = _varint(data, start)
            position = start + size
        elif tag & 7 == _VARINT:
            position = _varint(data, start)[1]
        elif tag & 7 in _FIXED_SIZES:
            position = start + _FIXED_SIZES[tag & 7]
        else:
            raise DataError(f"a field has the wire type {tag & 7}")
        if position > end:
            raise DataError("a field is longer than the message that holds it")
        if only is None or only == tag >> 3:
            yield tag >> 3, start, position


def _varint(data: Data, position: int) -> tuple[int, int]:
    """Returns the number, and where it ends."""
    if (value := data[position]) < 0x80:
        return value, position + 1
    value &= 0x7F
    for count in range(1, 10):
        value |= ((byte := data[position + count]) & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise DataError("a number has over 64 bits")


def _integers(data: bytes) -> list[int]:
    if data.isascii():  # each is below 128
        return list(data)
    values, position = [], 0
    while position < len(data):
        value, position = _varint(data, position)
        values.append((value + 2**63) % 2**64 - 2**63)
    return values
