"""The records of a TFRecord file. GZIP and ZLIB compress the whole file as one stream.

uint64 length | uint32 masked CRC-32C of the length | data | uint32 masked CRC-32C of the data
"""

import io
import itertools
import os
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._sources.files import read_start

MAX_RECORD_BYTES = 2**31 - 1  # protobuf's limit
_HEADER, _FOOTER = 12, 4
_CHUNK = 1 << 16
_READ_WHOLE = 1 << 14  # skipping parts of a smaller record would save no reading
_FETCH_AGAIN = "fetch or write the file again"


def framed(data: bytes) -> bytes:
    length = struct.pack("<Q", len(data))
    return b"".join([length, _masked_crc(length), data, _masked_crc(data)])


def _masked_crc(data: bytes) -> bytes:
    crc = _core.records.crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _is_header(data: bytes) -> bool:
    return _masked_crc(data[:8]) == data[8:_HEADER]


def is_compressed(path: str) -> bool:
    start = read_start(path)
    is_zlib = len(start) > 1 and start[0] & 0x0F == 8 and int.from_bytes(start[:2], "big") % 31 == 0
    return (is_zlib or start.startswith(b"\x1f\x8b")) and not _is_header(start)


def starts_with_record(path: str) -> bool:
    if not is_compressed(path):
        return _is_header(read_start(path))
    try:
        return _is_header(_Inflating(io.BytesIO(read_start(path, _CHUNK))).read(_HEADER))
    except DataError:
        return False


class FileRange:
    """Bytes in a file, which are read only as they are indexed or sliced."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, int):
            return self[at : at + 1][0]
        self._file.seek(self._start + at.start)
        return self._file.read(at.stop - at.start)


def read_records(path: str, whole: bool) -> Iterator[tuple[bytes | FileRange, int | None]]:
    """Yields each record's data, with its offset unless the file is compressed.

    Unless `whole`, a large record is neither read nor verified.
    """
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        stream = _Inflating(file) if is_compressed(path) else file
        offset = 0
        for index in itertools.count():
            if not (header := stream.read(_HEADER)):
                return
            if not _is_header(header):
                fault = (
                    f"record {index} is damaged or cut short" if index else "it does not start as a TFRecord file does"
                )
                raise DataError(f"{fault}; {_FETCH_AGAIN}")
            length = int.from_bytes(header[:8], "little")
            start, offset = offset + _HEADER, offset + _HEADER + length + _FOOTER
            if length > MAX_RECORD_BYTES:
                raise DataError(f"record {index} has {length:,} bytes, which is over an Example's limit of 2 GiB")
            if stream is file and offset > size:
                raise DataError(f"it ends within record {index}; {_FETCH_AGAIN}")
            if stream is file and not whole and length > _READ_WHOLE:
                yield FileRange(file, start, length), start
                file.seek(offset)
                continue
            data = stream.read(length)
            if stream.read(_FOOTER) != _masked_crc(data):
                raise DataError(f"record {index} fails its checksum; {_FETCH_AGAIN}")
            yield data, start if stream is file else None


class _Inflating:
    """Reads GZIP or ZLIB streams, one after another."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._inflater, self._output = file, self._start(), io.BytesIO()

    @staticmethod
    def _start() -> Any:
        return zlib.decompressobj(zlib.MAX_WBITS | 32)  # which takes either header

    def read(self, size: int) -> bytes:
        data = bytearray(self._output.read(size))
        while len(data) < size and self._inflate():
            data += self._output.read(size - len(data))
        return bytes(data)

    def _inflate(self) -> bool:
        """Returns False at the end of the file."""
        has_ended = self._inflater.eof
        data = (self._inflater.unused_data if has_ended else self._inflater.unconsumed_tail) or self._file.read(_CHUNK)
        if has_ended and not data:
            return False
        if has_ended:
            self._inflater = self._start()
        try:
            output = self._inflater.decompress(data, 16 * _CHUNK)
        except zlib.error as error:
            raise DataError(f"its compressed data is damaged ({error}); {_FETCH_AGAIN}") from None
        if not (data or output or self._inflater.eof):
            raise DataError(f"its compressed data ends early; {_FETCH_AGAIN}")
        self._output = io.BytesIO(output)
        return True
