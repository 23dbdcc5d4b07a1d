"""The headers of the formats that only OpenCV decodes.

It cannot be asked for the size before it allocates, and it does not say what the values mean.
"""

import re
import struct
from typing import NamedTuple

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_NUMBER = rb"(\d{1,30})"
_NETPBM = re.compile(rb"P([2356])" + (_GAP + _NUMBER) * 3 + rb"\s")
_SIZES_IN_TEXT = (
    re.compile(rb"P[14Ff]" + (_GAP + _NUMBER) * 2 + rb"\s"),
    re.compile(rb"#\?(?:RADIANCE|RGBE).*?\n\n[-+]Y\s+(\d{1,30})\s+[-+]X\s+(\d{1,30})\s", re.DOTALL),
)
_CODESTREAM = b"\xff\x4f\xff\x51"


class Header(NamedTuple):
    format: str
    pixels: int
    white: int | None = None  # among the values that OpenCV gives
    alpha: bool = False  # whether a second or fourth channel is opacity
    bgr: bool = True  # OpenCV's order of the colours


def read_header(data: bytes) -> Header | None:
    """None if the format is not known, or its header is cut short."""
    try:
        return _read(data)
    except (struct.error, ValueError, IndexError, KeyError):
        return None


def _read(data: bytes) -> Header | None:
    start = data[:4096]
    if match := _NETPBM.match(start):
        white = int(match[4])
        is_stretched = match[1] in b"23" and white < 256  # by OpenCV, which does so only for text
        return Header("netpbm", int(match[2]) * int(match[3]), None if is_stretched else white)
    for pattern in _SIZES_IN_TEXT:
        if match := pattern.match(start):
            return Header("other", int(match[1]) * int(match[2]))
    if data.startswith(b"P7"):
        return _pam(start)
    if data.startswith(b"\x59\xa6\x6a\x95"):  # Sun raster
        width, height = struct.unpack_from(">II", data, 4)
        return Header("other", width * height)
    if data.startswith((b"\0\0\0\x0cjP", _CODESTREAM)):
        return _jpeg_2000(data)
    if data.startswith(b"\x76\x2f\x31\x01"):  # OpenEXR
        x0, y0, x1, y1 = struct.unpack_from("<4i", data, data.index(b"dataWindow\0box2i\0") + 21)
        return Header("other", abs((x1 - x0 + 1) * (y1 - y0 + 1)), alpha=True)
    if data[4:8] == b"ftyp":
        return _avif(data)
    if data.startswith(b"\xff\xd8"):
        return _lossless_jpeg(data)
    return None


def _pam(start: bytes) -> Header | None:
    """OpenCV keeps the file's order of colours. Its own files name no type, and are BGR."""
    lines = (line.split() for line in start[: start.index(b"ENDHDR")].splitlines())
    pairs = [words for words in lines if len(words) == 2 and not words[0].startswith(b"#")]
    fields = {name: value for name, value in pairs}
    white, kind = int(fields[b"MAXVAL"]), fields.get(b"TUPLTYPE", b"")
    if white == 1 or len(fields) < len(pairs):  # OpenCV takes such bytes for packed bits
        return None
    pixels = abs(int(fields[b"WIDTH"]) * int(fields[b"HEIGHT"]))
    return Header("netpbm", pixels, white, alpha=kind.endswith(b"_ALPHA"), bgr=not kind)


def _jpeg_2000(data: bytes) -> Header:
    at = data.index(_CODESTREAM)
    width, height = struct.unpack_from(">II", data, at + 8)
    boxes, bits = data[:at], data[at + 42] % 128 + 1
    alpha = False
    if (definitions := boxes.find(b"cdef")) >= 0:
        (count,) = struct.unpack_from(">H", boxes, definitions + 4)
        kinds = struct.unpack_from(f">{3 * count}H", boxes, definitions + 6)[1::3]
        alpha = 1 in kinds
    has_palette = b"pclr" in boxes  # then the bits are those of its indices
    return Header("jpeg 2000", width * height, None if has_palette else 2**bits - 1, alpha)


def _avif(data: bytes) -> Header:
    """Those of the largest and the deepest of its pictures."""
    sizes = [struct.unpack_from(">II", data, match.end()) for match in re.finditer(rb"\x14ispe\0{4}", data)]
    flags = [data[match.end() + 1] for match in re.finditer(rb"av1C\x81", data)]
    bits = max(8 if not flag & 0x40 else 12 if flag & 0x20 else 10 for flag in flags)
    return Header("avif", max(width * height for width, height in sizes), 2**bits - 1, alpha=True)


def _lossless_jpeg(data: bytes) -> Header | None:
    """None for any other JPEG, since we read those, and for more than 8 bits, which OpenCV does not."""
    at = 2
    while True:
        marker, length = struct.unpack_from(">HH", data, at)
        if marker == 0xFFC3:
            bits, height, width = struct.unpack_from(">BHH", data, at + 4)
            return Header("jpeg", width * height) if bits == 8 else None
        if not (marker >= 0xFFE0 or marker in (0xFFC4, 0xFFDB, 0xFFDD)) or length < 2:  # metadata, or a table
            return None
        at += 2 + length
