"""A record's fields as text."""

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import counted
from tfpicpac._looking.scene import Names
from tfpicpac._records.images import ANY_SIZE, distinct_values, upright_size
from tfpicpac._records.record import Record
from tfpicpac._records.store import RecordStore

MAX_OBJECTS, _MAX_TEXT = 500, 4000


def properties(database: RecordStore, record: Record, label: str) -> list[tuple[str, str]]:
    """`label` names its own class or classes, if it has any."""
    names = Names.of(database)
    rows = [("file name", record.filename or ""), ("id", str(record.id))]
    if label:
        rows.append(("label", f"{label} ({record.label})" if names.classes and database.schema.labelled else label))
    if record.label2:
        rows.append(("label2", str(record.label2)))
    if record.original_size:
        rows.append(("before shrinking", "{1} x {0}".format(*record.original_size)))
    rows += [(name, _cut(_as_text(value))) for name, value in record.columns.items()]
    rows += [(f"field {number}", _describe_field(field)) for number, field in enumerate(record.fields)]
    rows += [(f"{name} ({record._roles.get(name)})", _describe_field(image)) for name, image in record._named.items()]
    if record.mask is not None:
        rows.append(("mask classes", _cut(", ".join(map(names.mask_value, distinct_values(record.mask).tolist())))))
    return rows


def objects(database: RecordStore, record: Record) -> list[tuple[str, str, str]]:
    """Each one's class, box and other facts."""
    names, rows = Names.of(database), []
    for found in record._parse_objects(*upright_size(record.fields[0])) if record.fields else ():
        labelled = sum(visibility > 0 for _, _, visibility in found["keypoints"])
        facts = {
            "polygon": found["rings"],
            "mask": found["runs"] is not None,
            counted(labelled, "keypoint"): labelled,
            "crowd": found["crowd"],
            "difficult": found["difficult"],
            f"id {found['id']}": found["id"] is not None,
        }
        box = ", ".join(f"{round(side, 1):g}" for side in found["box"])
        rows.append((names.label(found["label"]), box, ", ".join(fact for fact, holds in facts.items() if holds)))
    return rows


def _describe_field(field: bytes) -> str:
    size = f"{len(field):,} bytes"
    try:
        info = _core.codecs.probe(field, max_pixels=ANY_SIZE)
    except DataError:
        text = field[:_MAX_TEXT].decode(errors="backslashreplace")
        return f"{size}: {_cut(text, 300)}" if field else size
    turned = f", EXIF orientation {info.orientation}" if info.orientation > 1 else ""
    return f"{size}: {info.format}, {info.width} x {info.height} x {info.channels} {info.dtype}{turned}"


def _as_text(value: object) -> str:
    return np.array2string(value, separator=", ", max_line_width=10**6) if isinstance(value, np.ndarray) else str(value)


def _cut(text: str, length: int = _MAX_TEXT) -> str:
    return text if len(text) <= length else text[:length] + "…"
