"""Class folders, a flat folder or a pattern. Import reads so what no other format recognises."""

import json
import os

from tfpicpac._base.terminal import some
from tfpicpac._records.images import encode_mask
from tfpicpac._records.record import Record
from tfpicpac._sources.class_names import tidy
from tfpicpac._sources.folders import CLASS_ORDER
from tfpicpac._sources.reading import listed
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.writing.files import Names, as_json, write_file, write_names
from tfpicpac._sources.writing.model import Contents, Entry, Part

_MAX_NUMBERED_FOLDERS = 100_000
_METADATA = "metadata.jsonl"


def read(request: Request) -> Collection:
    if listed.is_table(request):
        raise ValueError("format 'folders' needs a folder or a pattern; for a list or CSV, use 'table'")
    return listed.read(request)


def write(contents: Contents, folder: str) -> None:
    """Writes class folders, or folders of images beside their masks or targets."""
    if contents.has_masks and contents.has_targets:
        raise ValueError(
            f"{contents.name} has both masks and targets, which folders cannot hold; use format 'tfrecord'"
        )
    paired = contents.has_masks or contents.has_targets
    by_class = not paired and contents.schema.labelled
    shared = "images" if contents.has_masks else "input" if contents.has_targets else ""
    inside = _make_class_folders(contents, folder) if by_class else [shared]
    names = [Names() for _ in inside]
    if contents.has_masks and (mask_classes := contents.schema.mask_classes):
        write_names(folder, "class_names.txt", mask_classes)
    with open(os.path.join(folder, _METADATA), "w") as metadata:
        for entry in contents.entries(upright=paired):
            label = int(entry.record.label) if by_class else 0
            stem = names[label].stem_for(entry.record)
            name = os.path.join(inside[label], stem + entry.image.suffix)
            write_file(folder, name, entry.image.data)
            _write_partner(entry, folder, stem)
            print(json.dumps(_describe(entry.record, name, contents)), file=metadata)
    if paired and (contents.schema.classes or contents.labels.any()):
        contents.notes.append("The records' own labels are only in metadata.jsonl, which import does not read.")


def _make_class_folders(contents: Contents, folder: str) -> list[str]:
    """By label. An unused label gets an empty folder, and a file beside them keeps their order."""
    classes, labels = contents.schema.classes, contents.labels
    if classes is None:
        if not (contents.labels_are_whole and labels.min() >= 0 and labels.max() < _MAX_NUMBERED_FOLDERS):
            raise ValueError(
                f"the labels of {contents.name} are not classes, so folders cannot hold them; use 'tfrecord'"
            )
        highest = int(labels.max())
        classes = [str(label).zfill(len(str(highest))) for label in range(highest + 1)]
    _, _, *folders = map(Names().take, [_METADATA, CLASS_ORDER, *(tidy(name).strip() for name in classes)])
    for name in folders:
        os.mkdir(os.path.join(folder, name))
    if changed := [f"{old} as {new}" for old, new in zip(classes, folders, strict=True) if old != new]:
        contents.notes.append(f"Some classes cannot be the names of folders, so wrote {some(changed)}.")
    write_file(folder, CLASS_ORDER, "".join(f"{name}\n" for name in folders).encode())
    return folders


def _write_partner(entry: Entry, folder: str, stem: str) -> None:
    if entry.record.mask is not None:
        write_file(folder, f"masks/{stem}.png", encode_mask(entry.record.mask)[0])
    if entry.target is not None:
        write_file(folder, f"target/{stem}{entry.target.suffix}", entry.target.data)


def _describe(record: Record, name: str, contents: Contents) -> dict[str, object]:
    classes = contents.schema.classes
    entry = {"file_name": name, "id": record.id, "imported_as": record.filename}
    entry |= {"label": as_json(record.label)} if contents.schema.labelled else {}
    entry |= {"class": classes[int(record.label)]} if classes else {}
    entry |= {"label2": record.label2} if record.label2 else {}
    return {**entry, "columns": {name: as_json(value) for name, value in record.columns.items()}}


FORMAT = Format(
    "folders", "class folders", read, rank=9, write=write, holds={Part.LABELS, Part.COLUMNS, Part.MASKS, Part.TARGETS}
)
