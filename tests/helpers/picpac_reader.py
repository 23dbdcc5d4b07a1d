"""A reader of PicPac's format that shares no code with the package, and is as strict as PicPac's own."""

import struct
from pathlib import Path
from types import SimpleNamespace


def segments(data):
    offset = 0
    while offset < len(data):
        magic, version, count, _, link = struct.unpack_from("<HHHHQ", data, offset)
        assert (magic, version) == (0x59AC, 0x0100)
        sizes = struct.unpack_from(f"<{count}I", data, offset + 32)
        assert count <= 1020 and offset + 8192 + sum(sizes) == link <= len(data)
        yield offset, sizes, struct.unpack_from(f"<{count}f", data, offset + 4112)
        offset = link


def read(path):
    data = Path(path).read_bytes()
    records = []
    for offset, sizes, groups in segments(data):
        offset += 8192
        for size, group in zip(sizes, groups, strict=True):
            stored = data[offset : offset + size]
            id, label, field_count, _, label2 = struct.unpack_from("<IfBBh", stored)
            fields, at = [], 64
            for k in range(field_count):
                (length,) = struct.unpack_from("<I", stored, 16 + 8 * k)
                assert at < size and at + length <= size  # PicPac rejects even an empty field at the very end
                fields.append(stored[at : at + length])
                at += length
            found = {"id": id, "label": label, "label2": label2, "group": group, "fields": fields}
            records.append(SimpleNamespace(**found, offset=offset, stored=stored, rest=stored[at:]))
            offset += size
    return records


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF
