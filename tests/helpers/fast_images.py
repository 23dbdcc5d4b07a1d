"""Reads and writes the fast encoding as docs/internals/file-format.md describes it, with none of the product's code."""

import itertools
import struct
from typing import NamedTuple

import imagecodecs
import numpy as np

TYPES = ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64")
PACKED, ZSTD_RESIDUALS, ZSTD_VALUES = range(3)
_LAYOUT = struct.Struct("<4s4B3I2H2BHfd2I")


class Header(NamedTuple):
    signature: bytes = b"\x89TPF"
    version: int = 1
    type: int = 0
    origin: int = 1
    orientation: int = 1
    width: int = 1
    height: int = 1
    channels: int = 1
    tile_width: int = 64
    tile_height: int = 64
    flags: int = 0
    opacity: int = 0
    black: int = 0
    white: float = 0
    no_data: float = 0
    palette_entries: int = 0
    palette_channels: int = 0

    def places(self):
        """The rows and columns of each tile."""
        corners = itertools.product(range(0, self.height, self.tile_height), range(0, self.width, self.tile_width))
        return [np.s_[y : y + self.tile_height, x : x + self.tile_width] for y, x in corners]


def header_of(data):
    return Header(*_LAYOUT.unpack_from(data))


def with_header(data, **changes):
    return _LAYOUT.pack(*header_of(data)._replace(**changes)) + data[_LAYOUT.size :]


def tiles_of(data):
    header = header_of(data)
    table = _LAYOUT.size + header.palette_entries * header.palette_channels
    ends = np.frombuffer(data, "<u4", len(header.places()), table)
    body = data[table + ends.nbytes :]
    return [body[start:end] for start, end in itertools.pairwise([0, *ends])]


def read(data):
    """Returns [height, width, channels], as stored but for the palette."""
    header = header_of(data)
    dtype = np.dtype(TYPES[header.type])
    image = np.zeros((header.height, header.width, header.channels), f"<u{dtype.itemsize}")
    for place, tile in zip(header.places(), tiles_of(data), strict=True):
        part = image[place]
        if tile[0] == PACKED:
            stream = _unpack(tile[1:], part.nbytes)
        else:
            stream = np.frombuffer(imagecodecs.zstd_decode(tile[1:]), np.uint8)
        part[:] = stream.view(part.dtype).reshape(part.shape) if tile[0] == ZSTD_VALUES else _summed(stream, part)
    if not header.palette_entries:
        return image.view(dtype)
    palette = np.frombuffer(data, np.uint8, header.palette_entries * header.palette_channels, _LAYOUT.size)
    colours = palette.reshape(header.palette_entries, -1)[image[..., 0]]
    if header.channels == 2:
        colours[..., 3] = image[..., 1]
    return colours


def _unpack(packed, count):
    pairs = np.frombuffer(packed, np.uint8, -(-count // 16))
    bit_counts = np.stack([pairs & 15, pairs >> 4], axis=1).ravel()
    planes = np.zeros((len(bit_counts), 8), np.uint8)
    planes[np.arange(8) < bit_counts[:, None]] = np.frombuffer(packed, np.uint8, offset=len(pairs))
    return _transpose_bits(planes).ravel()[:count]


def _transpose_bits(groups):
    bits = np.unpackbits(groups[..., None], axis=2, bitorder="little")
    return np.packbits(bits, axis=1, bitorder="little")[:, 0]


def _summed(stream, like):
    height, width, channels = like.shape
    zigzag = (
        stream.reshape(height, channels, like.itemsize, width).transpose(0, 3, 1, 2).copy().view(like.dtype)[..., 0]
    )
    differences = np.where(zigzag & 1, ~(zigzag >> 1), zigzag >> 1)
    if channels in (3, 4):
        differences[..., [0, 2]] += differences[..., [1]]
    return np.cumsum(differences, axis=0, dtype=like.dtype)


def write(image, tile_width, tile_height, methods=(PACKED, ZSTD_RESIDUALS, ZSTD_VALUES)):
    """The tiles take the methods in turn."""
    height, width, channels = image.shape
    sizes = {"width": width, "height": height, "tile_width": tile_width, "tile_height": tile_height}
    header = Header(type=TYPES.index(image.dtype.name), channels=channels, **sizes)
    values = image.view(f"<u{image.itemsize}")
    tiles = [_tile(values[place], method) for place, method in zip(header.places(), itertools.cycle(methods))]
    return b"".join([_LAYOUT.pack(*header), np.cumsum([len(tile) for tile in tiles]).astype("<u4").tobytes(), *tiles])


def _tile(values, method):
    stream = values.tobytes() if method == ZSTD_VALUES else _residuals(values)
    return bytes([method]) + (_pack(stream) if method == PACKED else imagecodecs.zstd_encode(stream))


def _residuals(values):
    differences = np.diff(values, axis=0, prepend=np.zeros_like(values[:1]))
    if values.shape[2] in (3, 4):
        differences[..., [0, 2]] -= differences[..., [1]]
    is_negative = differences.view(f"<i{values.itemsize}") < 0
    zigzag = np.where(is_negative, ~(differences << 1), differences << 1)
    return zigzag[..., None].copy().view(np.uint8).transpose(0, 2, 3, 1).tobytes()


def _pack(stream):
    groups = np.frombuffer(stream + bytes(-len(stream) % 16), np.uint8).reshape(-1, 8)
    bit_counts = np.array([int(group.max()).bit_length() for group in groups], np.uint8)
    pairs = bit_counts[::2] | bit_counts[1::2] << 4
    return pairs.tobytes() + _transpose_bits(groups)[np.arange(8) < bit_counts[:, None]].tobytes()
