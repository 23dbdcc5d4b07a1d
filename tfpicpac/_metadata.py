"""What a database says about itself, in blocks between its records. docs/format.md describes each kind."""

import json
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfpicpac._columns import Column
from tfpicpac._errors import DataError
from tfpicpac._labels import some

SCHEMA, SUMMARY, KEYS = 1, 2, 3
_KEYS_HEADER = struct.Struct("<II")  # records, columns


@dataclass
class Schema:
    """What records cannot say for themselves. It is written before them."""

    classes: list[str] | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    other: dict[str, Any] = field(default_factory=dict)  # further entries, as JSON values

    @property
    def labelled(self) -> bool:
        """False if the source gave the records no labels of their own, so that all are 0."""
        return self.other.get("labelled", True)

    def encode(self) -> bytes:
        columns = [{"name": name, "dtype": c.dtype, "shape": c.shape} for name, c in self.columns.items()]
        return json.dumps({**self.other, "classes": self.classes, "columns": columns}).encode()

    @classmethod
    def decode(cls, block: bytes) -> "Schema":
        entries = json.loads(block)
        columns = {c["name"]: Column(c["dtype"], tuple(c["shape"])) for c in entries.pop("columns")}
        return cls(entries.pop("classes"), columns, entries)

    def extended_by(self, wanted: "Schema", has_records: bool) -> "Schema":
        """For appending. What `wanted` states must agree with this schema, but it may add classes at the end."""
        if wanted.classes is not None and has_records and self.classes != wanted.classes[: len(self.classes or ())]:
            known = f"start with its own ({some(self.classes)})" if self.classes else "be left out, as it has none"
            raise DataError(f"classes must {known}, but are {some(wanted.classes)}")
        for name, value in wanted.other.items():
            stated = self.other.get(name, value)
            if (stated["names"] != value["names"]) if name == "keypoints" else (stated != value):
                raise DataError(f"its {name} differ from those given; leave them out to keep its own")
        return Schema(wanted.classes or self.classes, self.columns, wanted.other | self.other)

    def keyed_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.shape]


def encode_keys(keys: np.ndarray) -> bytes:
    """`keys` is int64 [records, keyed columns], for the records just before the block."""
    return _KEYS_HEADER.pack(*keys.shape) + keys.T.tobytes()


def read_keys(file: Any, block: Any, index: int) -> np.ndarray:
    """The `index`-th keyed column's part of a block, and only that."""
    count, _ = _KEYS_HEADER.unpack(file.read_block(block, 0, _KEYS_HEADER.size))
    return np.frombuffer(file.read_block(block, _KEYS_HEADER.size + 8 * count * index, 8 * count), np.int64)
