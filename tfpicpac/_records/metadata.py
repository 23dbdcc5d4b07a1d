"""What a database says about itself, in blocks between its records.

docs/internals/file-format.md describes each kind.
"""

import itertools
import json
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import UnionType
from typing import Any, get_args

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import some
from tfpicpac._records.columns import Column
from tfpicpac._records.roles import ROLES, TARGET

SCHEMA, SUMMARY, KEYS = 1, 2, 3
_KEYS_HEADER = struct.Struct("<II")  # records, columns

# The forms of the entries that are known, for `_fit`. A checksum only shows that a block is as it was written.
_COUNT = range(2**63)
_COLUMN = {"name": str, "dtype": ("int64", "float32", "float64", "bool", "string"), "shape": [_COUNT]}
_SCHEMA: Json = {"classes": (None, [str]), "columns": [_COLUMN], "mask_classes?": (None, [str])}
_SCHEMA |= {
    "labelled?": bool,
    "split?": str,
    "category_ids?": (None, [int | str | None]),
    "keypoints?": {"names": [str]},
}
_SCHEMA |= {"provisional_classes?": bool, "roles?": dict}
_LABELS: Json = {
    **dict.fromkeys(("annotations?", "outlines?", "masks?", "targets?", "max_objects?", "max_keypoints?"), _COUNT),
    **{key: [[int, _COUNT]] for key in ("objects_per_class?", "images_per_class?")},
    **{key: [[_COUNT, _COUNT]] for key in ("images_per_mask_value?", "target_scales?")},
}
_SUMMARY = {"records": _COUNT, "class_counts?": [_COUNT], "labels?": _LABELS}


@dataclass
class Schema:
    """What records cannot say for themselves. It is written before them."""

    classes: list[str] | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    other: Json = field(default_factory=dict)  # further entries, as JSON values

    @property
    def labelled(self) -> bool:
        """False if the source gave the records no labels of their own, so that all are 0."""
        return self.other.get("labelled", True)

    @property
    def provisional(self) -> bool:
        """Whether the classes stand in order of first appearance, as their writer has yet to sort them."""
        return self.classes is not None and self.other.get("provisional_classes", False)

    @property
    def mask_classes(self) -> list[str] | None:
        return self.other.get("mask_classes")

    @property
    def roles(self) -> dict[str, str]:
        """Those of the images that every record has by name, and that of the targets if it was stated."""
        return self.other.get("roles", {})

    @property
    def category_ids(self) -> list[int | None] | None:
        return self.other.get("category_ids")

    @property
    def keypoint_names(self) -> list[str] | None:
        return self.other.get("keypoints", {}).get("names")

    @property
    def skeleton(self) -> list[tuple[int, int]]:
        return [(first, second) for first, second in self.other.get("keypoints", {}).get("skeleton", ())]

    def encode(self) -> bytes:
        columns = [{"name": name, "dtype": c.dtype, "shape": c.shape} for name, c in self.columns.items()]
        return json.dumps({**self.other, "classes": self.classes, "columns": columns}).encode()

    @classmethod
    def decode(cls, block: bytes) -> "Schema":
        entries = _parse(block, _SCHEMA, "schema")
        index = range(len(entries.get("keypoints", {}).get("names", ())))
        _require(entries, {"keypoints?": {"skeleton?": [[index, index]], "flip?": (None, [index])}}, "schema")
        _require({"roles": list(entries.get("roles", {}).values())}, {"roles": [ROLES]}, "schema")
        columns = {c["name"]: Column(c["dtype"], tuple(c["shape"])) for c in entries.pop("columns")}
        return cls(entries.pop("classes"), columns, entries)

    def extended_by(self, wanted: "Schema", has_records: bool) -> "Schema":
        """For appending. What `wanted` states must agree with this schema, but it may add classes at the end."""
        if wanted.classes is not None and has_records and self.classes != wanted.classes[: len(self.classes or ())]:
            known = f"start with its own ({some(self.classes)})" if self.classes else "be left out, as it has none"
            raise DataError(f"classes must {known}, but are {some(wanted.classes)}")
        other = wanted.other | self.other
        if roles := wanted.roles | self.roles:
            other["roles"] = roles
        for name, role in wanted.roles.items():
            if role != self.roles.get(name, None if has_records and name != TARGET else role):
                raise DataError(f"its records have no {role} named {name!r}; leave roles out to keep its own")
        for name, value in ((name, value) for name, value in wanted.other.items() if name != "roles"):
            stated = other[name]
            if (stated["names"] != value["names"]) if name == "keypoints" else (stated != value):
                raise DataError(f"its {name} differ from those given; leave them out to keep its own")
        if wanted.classes:
            other.pop("provisional_classes", None)
        return Schema(wanted.classes or self.classes, self.columns, other)

    def keyed_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.shape]


def joined_names(lists: Iterable[Sequence[str] | None]) -> list[str]:
    """Returns the class names of several databases that are read as one, in order of first appearance."""
    return list(dict.fromkeys(name for names in lists for name in names or ()))


def shared_columns(schemas: Sequence[Schema]) -> dict[str, Column]:
    """Returns the columns that all have, with one type."""
    columns = schemas[0].columns.items()
    return {name: column for name, column in columns if all(schema.columns.get(name) == column for schema in schemas)}


def decode_summary(block: bytes | None) -> Json:
    return _parse(block, _SUMMARY, "summary") if block else {}


def _parse(block: bytes, form: Json, name: str) -> Json:
    try:
        entries = json.loads(block)
    except (ValueError, RecursionError):
        entries = None
    _require(entries, form, name)
    return entries


def _require(entries: Any, form: Json, name: str) -> None:
    for key, wanted in form.items():
        if not _fit([entries], {key: wanted}):
            raise DataError(f"its {name} has no valid {key.rstrip('?')!r}; write the file again with tfpicpac")


def _fit(values: Sequence[Any], form: Any) -> bool:
    """Whether all have the form. They are taken together, since each opening checks thousands of names and counts.

    A form is a type, a range, or a text. A tuple is a choice of forms. A list has the form of every item, or one for
    each. A dict has those of its entries, and a key that ends in "?" may be absent.
    """
    if isinstance(form, tuple):
        return all(any(_fit([value], choice) for choice in form) for value in values)
    kind = form if isinstance(form, type | UnionType) else int if isinstance(form, range) else type(form)
    if not set(map(type, values)) <= set(get_args(kind) or [kind]):  # exactly, since a bool would pass for an int
        return False
    if isinstance(form, list) and len(form) == 1:
        return _fit(list(itertools.chain.from_iterable(values)), form[0])
    if isinstance(form, list):
        return set(map(len, values)) <= {len(form)} and all(map(_fit, zip(*values, strict=True), form))
    if isinstance(form, dict):
        return all(_fit_entry(values, key, wanted) for key, wanted in form.items())
    if isinstance(form, range):
        return not values or (min(values) in form and max(values) in form)
    return not isinstance(form, str) or set(values) <= {form}


def _fit_entry(dicts: Sequence[Json], key: str, form: Any) -> bool:
    name = key.rstrip("?")
    values = [entries[name] for entries in dicts if name in entries]
    return (key != name or len(values) == len(dicts)) and _fit(values, form)


def encode_keys(keys: np.ndarray) -> bytes:
    """`keys` is int64 [records, keyed columns + 1], for the records just before the block. The image's comes last."""
    return _KEYS_HEADER.pack(*keys.shape) + keys.T.tobytes()


def read_keys(file: _core.records.File, block: _core.records.Block, index: int) -> np.ndarray:
    """Reads only the `index`-th key of each record from a block. The result is empty if the block has fewer."""
    count, each = _KEYS_HEADER.unpack(file.read_block(block, 0, _KEYS_HEADER.size))
    if index >= each:
        return np.zeros(0, np.int64)
    if count > block.records_before:
        raise DataError(
            f"a block has keys for {count:,} records, but follows {block.records_before:,}; repair the file"
        )
    return np.frombuffer(file.read_block(block, _KEYS_HEADER.size + 8 * count * index, 8 * count), np.int64)
