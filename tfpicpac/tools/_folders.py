"""Exporting to class folders, or to folders of images beside their masks or targets."""

import json
import os

from tfpicpac._base.terminal import some
from tfpicpac._dataset.catalog import is_whole
from tfpicpac._records.images import encode_mask
from tfpicpac._records.record import Record, naming
from tfpicpac._sources.class_names import tidy
from tfpicpac._sources.folders import CLASS_ORDER
from tfpicpac.tools._files import Names, as_json, exported_records, image_file, write_file
from tfpicpac.tools._source import Source

_MAX_NUMBERED_FOLDERS = 100_000
_METADATA = "metadata.jsonl"


def write_folders(source: Source, folder: str) -> None:
    if source.has_annotations:
        raise ValueError(f"{source} has objects, which folders cannot hold; use format 'coco', or crop them first")
    if source.has_masks and source.has_targets:
        raise ValueError(f"{source} has both masks and targets, which folders cannot hold; use format 'tfrecord'")
    paired = source.has_masks or source.has_targets
    by_class = not paired and source.schema.labelled
    shared = "images" if source.has_masks else "input" if source.has_targets else ""
    inside = _make_class_folders(source, folder) if by_class else [shared]
    names = [Names() for _ in inside]
    if source.has_masks and (mask_classes := source.schema.mask_classes):
        write_file(folder, "class_names.txt", "".join(" ".join(n.split()) + "\n" for n in mask_classes).encode())
    with open(os.path.join(folder, _METADATA), "w") as metadata:
        for record in exported_records(source):
            with naming(record):
                label = int(record.label) if by_class else 0
                stem, image = names[label].stem_for(record), image_file(record, upright=paired)
                write_file(folder, name := os.path.join(inside[label], stem + image.suffix), image.data)
                _write_partner(record, folder, stem)
            print(json.dumps(_describe(record, name, source)), file=metadata)
    if paired and (source.schema.classes or source.labels.any()):
        source.notes.append("The records' own labels are only in metadata.jsonl, which import does not read.")


def _make_class_folders(source: Source, folder: str) -> list[str]:
    """By label. An unused label gets an empty folder, and a file beside them keeps their order."""
    classes, labels = source.schema.classes, source.labels
    if classes is None:
        if not (is_whole(labels) and labels.min() >= 0 and labels.max() < _MAX_NUMBERED_FOLDERS):
            raise ValueError(f"the labels of {source} are not classes, so folders cannot hold them; use 'tfrecord'")
        highest = int(labels.max())
        classes = [str(label).zfill(len(str(highest))) for label in range(highest + 1)]
    _, _, *folders = map(Names().take, [_METADATA, CLASS_ORDER, *(tidy(name).strip() for name in classes)])
    for name in folders:
        os.mkdir(os.path.join(folder, name))
    if changed := [f"{old} as {new}" for old, new in zip(classes, folders, strict=True) if old != new]:
        source.notes.append(f"Some classes cannot be the names of folders, so wrote {some(changed)}.")
    write_file(folder, CLASS_ORDER, "".join(f"{name}\n" for name in folders).encode())
    return folders


def _write_partner(record: Record, folder: str, stem: str) -> None:
    _, _, target = record._label_fields()
    if record.mask is not None:
        write_file(folder, f"masks/{stem}.png", encode_mask(record.mask)[0])
    if target is not None:
        image = image_file(record, target, upright=True)
        write_file(folder, f"target/{stem}{image.suffix}", image.data)


def _describe(record: Record, name: str, source: Source) -> dict[str, object]:
    classes = source.schema.classes
    entry = {"file_name": name, "id": record.id, "imported_as": record.filename}
    entry |= {"label": as_json(record.label)} if source.schema.labelled else {}
    entry |= {"class": classes[int(record.label)]} if classes else {}
    entry |= {"label2": record.label2} if record.label2 else {}
    return {**entry, "columns": {name: as_json(value) for name, value in record.columns.items()}}
