"""What a file says of its values, which must outlive decoding, shrinking and encoding it again.

Import stores an image that has a white or a no-data value of its own as an uncompressed TIFF by default, which keeps
them.
"""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError

_ASCII, _SHORT, _LONG = 2, 3, 4
_HEADER_SIZE, _ENTRY_SIZE = 8, 12


@dataclass(frozen=True)
class Meaning:
    alpha: bool = False  # whether the last channel is opacity
    white: float | None = None  # where it is not the type's
    no_data: float | None = None

    @classmethod
    def of(cls, header: Any) -> "Meaning":
        return cls(header.alpha, header.white, header.no_data)

    def white_in(self, dtype: np.dtype) -> float:
        return self.white or (1 if dtype.kind == "f" else np.iinfo(dtype).max)

    def missing(self, pixels: np.ndarray) -> np.ndarray:
        """Which values are the no-data value."""
        if self.no_data is None:
            return np.zeros(pixels.shape, bool)
        return np.isnan(pixels) if np.isnan(self.no_data) else pixels == self.marker(pixels.dtype)

    def marker(self, dtype: np.dtype) -> Any:
        """The no-data value as an array of this type holds it. Writers round the ends of a float's range."""
        assert self.no_data is not None
        if dtype.kind != "f" or not np.isfinite(self.no_data):
            return self.no_data
        largest = float(np.finfo(dtype).max)
        return dtype.type(np.clip(self.no_data, -largest, largest))


def encode_tiff(pixels: np.ndarray, meaning: Meaning) -> bytes:
    """An uncompressed TIFF, the one format that holds any type and bands with all of their meaning.

    Neither Pillow nor OpenCV writes such files. White goes in DNG's tag, and the no-data value in GDAL's.
    """
    height, width, channels = pixels.shape
    if pixels.nbytes > 2**32 - 2**24:
        raise DataError("its pixels take 4 GiB or more; keep the file as it is with encoding='original'")
    colours = 3 if channels in (3, 4) else 1
    extra_samples = [0] * (channels - colours - meaning.alpha) + [2] * meaning.alpha
    tags: list[tuple[int, int, Any]] = [
        (256, _LONG, [width]),
        (257, _LONG, [height]),
        (258, _SHORT, [8 * pixels.itemsize] * channels),  # BitsPerSample
        (259, _SHORT, [1]),  # no compression
        (262, _SHORT, [2 if colours == 3 else 1]),  # RGB, or grey with black at 0
        (273, _LONG, [_HEADER_SIZE]),  # where the one strip starts
        (277, _SHORT, [channels]),
        (278, _LONG, [height]),  # RowsPerStrip
        (279, _LONG, [pixels.nbytes]),
        (338, _SHORT, extra_samples),
        (339, _SHORT, ["uif".index(pixels.dtype.kind) + 1] * channels),  # SampleFormat
        (42113, _ASCII, b"" if meaning.no_data is None else f"{meaning.no_data:.17g}\0".encode()),
        (50717, _LONG, [int(meaning.white)] * channels if meaning.white else []),
    ]
    tags = [tag for tag in tags if tag[2]]
    strip = _padded(pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tobytes())
    directory_at = _HEADER_SIZE + len(strip)
    values_at = directory_at + 2 + _ENTRY_SIZE * len(tags) + 4
    entries = long_values = b""
    for number, kind, values in tags:
        data = values if kind == _ASCII else np.array(values, "<u2" if kind == _SHORT else "<u4").tobytes()
        word = data if len(data) <= 4 else struct.pack("<I", values_at + len(long_values))
        long_values += _padded(data) if len(data) > 4 else b""
        entries += struct.pack("<2HI4s", number, kind, len(values), word)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"".join([b"II*\0", struct.pack("<I", directory_at), strip, directory, long_values])


def _padded(data: bytes) -> bytes:
    """TIFF's offsets are even."""
    return data + bytes(len(data) % 2)
