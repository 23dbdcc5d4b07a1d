"""Changing the labels in a record. An annotation is edited as JSON, so that all else in it stays."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._records.fast import is_fast, make_fast
from tfpicpac._records.images import distinct_values, encode_mask
from tfpicpac._records.record import Record, naming
from tfpicpac._records.roles import MASK, TARGET

Renumbering = Callable[[float], float | None]  # None drops the class


def label_positions(record: Record) -> tuple[int | None, int | None, int | None]:
    """Which fields are the annotation, the mask and the target."""
    return _core.labels.find_fields(record.fields, record._field_types)


def unknown_fields(record: Record) -> list[int]:
    """Those that hold something other than the image and its labels, as PicPac's may."""
    known = (0, *label_positions(record))
    return [k for k, data in enumerate(record.fields) if data and k not in known]


def with_fields(record: Record, changed: Mapping[int, bytes]) -> Record:
    return dataclasses.replace(record, fields=tuple(changed.get(k, data) for k, data in enumerate(record.fields)))


def with_images(record: Record, changed: Mapping[str, bytes]) -> Record:
    """Replaces some of the images that it has beside its own."""
    _, mask, target = label_positions(record)
    fields = {at: changed[name] for name, at in ((MASK, mask), (TARGET, target)) if at and name in changed}
    named = {name: changed.get(name, data) for name, data in record._named.items()}
    return dataclasses.replace(with_fields(record, fields), _named=named)


def object_labels(record: Record) -> list[float]:
    with naming(record):
        return [found["label"] for found in record._parse_objects()]


def implied_label(record: Record) -> float:
    """The label that a record with an annotation has unless it was given one of its own."""
    return next(iter(object_labels(record)), 0)


def edit_shapes(record: Record, edit: Callable[[Json], Json | None]) -> Record:
    """`edit` returns a new shape, the one that it got, or None to drop it."""
    position, _, _ = label_positions(record)
    if position is None or not object_labels(record):
        return record
    annotation = json.loads(record.fields[position])
    shapes = [shape for shape in map(edit, annotation["shapes"]) if shape is not None]
    if shapes == annotation["shapes"]:
        return record
    return with_fields(record, {position: json.dumps(annotation | {"shapes": shapes}, separators=(",", ":")).encode()})


def renumber_objects(record: Record, renumber: Renumbering) -> Record:
    def edit(shape: Json) -> Json | None:
        stored = 1 if shape.get("label") is None else shape["label"]  # the class + 1
        if isinstance(stored, list):
            raise DataError("a shape has a label for each channel, which is no class and cannot be changed")
        label = renumber(stored - 1)
        return None if label is None else shape if label == stored - 1 else shape | {"label": label + 1}

    return edit_shapes(record, edit)


def renumber_mask(record: Record, renumber: Renumbering, ignored_before: int, ignored: int) -> Record:
    """The pixels of a dropped class become ignored, and ignored ones stay so."""
    _, position, _ = label_positions(record)
    if position is None or record.mask is None:
        return record
    before = distinct_values(record.mask)
    labels = [None if value in (ignored_before, 65535) else renumber(value) for value in before.tolist()]
    after = np.array([ignored if label is None else label for label in labels])
    if np.array_equal(before, after):
        return record
    png, _ = encode_mask(after[np.searchsorted(before, record.mask)])
    return with_fields(record, {position: make_fast(png) if is_fast(record.fields[position]) else png})


def labels_by_name(names: Sequence[str] | None) -> dict[str, int]:
    return {name: label for label, name in enumerate(names or ())}


def by_name(before: Sequence[str | None], label_of: Mapping[str, int]) -> Renumbering:
    """From positions in `before` to the labels of the same names. A class whose name is None is dropped."""
    table: dict[float, int | None] = {old: None if name is None else label_of[name] for old, name in enumerate(before)}

    def renumber(label: float) -> int | None:
        if label not in table:
            raise DataError(f"it has the label or mask value {label:g}, which names none of its {len(before)} classes")
        return table[label]

    return renumber
