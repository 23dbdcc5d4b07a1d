"""The part of an engine's spec that says where records come from, and how much memory they may take.

The default 64 MiB for built seek indexes cover about 1.6 GB of JPEGs. Images past that are decoded without one. So are
files under 4 kB, and the target images of a pair.
"""

import hashlib
import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base.limits import MAX_RECORD_BYTES
from tfpicpac._records.columns import encode_text, encode_values

INDEX_MEMORY = 64 * 2**20


def plain_files(paths: Sequence[bytes]) -> dict[str, Any]:
    """The paths themselves reach the batch op as a tensor."""
    return {"file_count": len(paths), "paths": hashlib.sha256(b"\0".join(paths)).hexdigest()}


def described_files(
    paths: Sequence[bytes], labels: np.ndarray, names: Sequence[str] | None, columns: Sequence[np.ndarray]
) -> list[bytes]:
    """Returns each path followed by a zero byte, a label and extras, which make the file a record."""

    def sized(value: bytes) -> bytes:
        return struct.pack("<I", len(value)) + value

    def extra(tag: int, value: bytes) -> bytes:
        return struct.pack("<H", tag) + sized(value)

    files = [path + struct.pack("<xf", label) for path, label in zip(paths, labels.tolist(), strict=True)]
    for at, name in enumerate(names or ()):
        files[at] += extra(_core.records.FILENAME, encode_text(name))
    for at, row in enumerate(zip(*map(encode_values, columns), strict=True)):
        values = (value if isinstance(value, bytes) else value.tobytes() for value in row)
        files[at] += extra(_core.records.COLUMNS, b"".join(map(sized, values)))
    return files


def source_spec(
    records: dict[str, Any],
    *,
    max_record_bytes: int = MAX_RECORD_BYTES,
    pixel_budget: int = 0,
    index_budget: int = INDEX_MEMORY,
    owner: str = "",
) -> dict[str, Any]:
    """`records` is `plain_files(...)` or {"databases": [...]}.

    Ops whose specs have one token share their open files and caches. An `owner` shares only with itself.
    """
    spec = records | {"max_record_bytes": max_record_bytes, "pixel_budget": pixel_budget, "index_budget": index_budget}
    return spec | {"token": owner + hashlib.sha256(json.dumps(spec).encode()).hexdigest()}
