"""The size that a header declares, for the formats that only OpenCV decodes. It cannot be asked before it allocates."""

import re
import struct

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_TEXT_HEADERS = (
    re.compile(rb"P[1-6Ff]" + _GAP + rb"(\d{1,30})" + _GAP + rb"(\d{1,30})\s"),
    re.compile(rb"P7\s(?=.*?^\s*WIDTH\s+(\d{1,30})\s)(?=.*?^\s*HEIGHT\s+(\d{1,30})\s)", re.DOTALL | re.MULTILINE),
    re.compile(rb"#\?(?:RADIANCE|RGBE).*?\n\n[-+]Y\s+(\d{1,30})\s+[-+]X\s+(\d{1,30})\s", re.DOTALL),
)


def declared_pixels(data: bytes) -> int | None:
    """None if the format is not known, or its header is cut short."""
    try:
        size = _size(data)
    except (struct.error, ValueError):
        return None
    return None if size is None else abs(size[0] * size[1])


def _size(data: bytes) -> tuple[int, ...] | None:
    for header in _TEXT_HEADERS:
        if match := header.match(data[:4096]):
            return int(match[1]), int(match[2])
    if data.startswith(b"\x59\xa6\x6a\x95"):  # Sun raster
        return struct.unpack_from(">II", data, 4)
    if data.startswith((b"\0\0\0\x0cjP", b"\xff\x4f\xff\x51")):  # JPEG 2000: the SIZ segment
        return struct.unpack_from(">II", data, data.index(b"\xff\x4f\xff\x51") + 8)
    if data.startswith(b"\x76\x2f\x31\x01"):  # OpenEXR
        x0, y0, x1, y1 = struct.unpack_from("<4i", data, data.index(b"dataWindow\0box2i\0") + 21)
        return x1 - x0 + 1, y1 - y0 + 1
    if data[4:8] == b"ftyp":  # AVIF: the largest of its pictures
        sizes = [struct.unpack_from(">II", data, match.end()) for match in re.finditer(rb"\x14ispe\0{4}", data)]
        return max(sizes, key=lambda size: size[0] * size[1])
    return None
