"""Exporting a database as one file of Examples."""

import json
from collections.abc import Iterable

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._records.columns import encode_text
from tfpicpac._records.images import encode_mask
from tfpicpac._records.record import Record
from tfpicpac._sources.formats._containers.layout import NAMED_IMAGES
from tfpicpac._sources.formats.tfrecord.framing import MAX_RECORD_BYTES, framed
from tfpicpac._sources.writing.model import Contents, Entry
from tfpicpac._sources.writing.objects import all_keypoints, segmentation


def write(contents: Contents, path: str) -> None:
    classes = contents.schema.classes
    labelled = contents.schema.labelled and not contents.labels_follow_objects()
    labels = _integers if contents.labels_are_whole else _floats
    with open(path, "xb") as file:
        for entry in contents.entries():
            features = _image_features(entry, contents)
            if labelled:
                features["label"] = labels(entry.record.label)
            if labelled and classes:
                features["class"] = _strings([classes[int(entry.record.label)]])
            if contents.has_objects:
                features |= _object_features(entry.record, classes, contents.keypoint_count)
            file.write(framed(_example(features)))


def _image_features(entry: Entry, contents: Contents) -> dict[str, bytes]:
    record, image = entry.record, entry.image
    width, height = image.size
    features = {"image": _strings([image.data]), "format": _strings([image.format])}
    features |= {"height": _integers(height), "width": _integers(width), "id": _integers(record.id)}
    features |= {"filename": _strings([record.filename or ""]), "label2": _integers(record.label2)}
    if contents.has_masks:
        features["mask"] = _strings([b"" if record.mask is None else encode_mask(record.mask)[0]])
    if contents.has_targets:
        features["target"] = _strings([b"" if entry.target is None else entry.target.data])
    features |= {NAMED_IMAGES + name: _strings([other.data]) for name, other in entry.named_images.items()}
    if roles := contents.schema.roles:
        features["roles"] = _strings([f"{name}={role}" for name, role in roles.items()])
    for name, column in contents.schema.columns.items():
        encode = _strings if column.dtype == "string" else _floats if column.dtype.startswith("float") else _integers
        features[f"columns/{name}"] = encode(record.columns[name] if column.is_list else [record.columns[name]])
    return features


def _object_features(record: Record, classes: list[str] | None, keypoint_count: int) -> dict[str, bytes]:
    objects = record.objects or []
    labels = [int(thing.label) for thing in objects]
    if labels != [thing.label for thing in objects] or (classes and not all(0 <= n < len(classes) for n in labels)):
        raise DataError("an object has a label that is no class; relabel or drop it")
    features = {
        "objects/label": _integers(labels),
        "objects/xyxy": _floats([thing.xyxy for thing in objects]),
        "objects/crowd": _integers([thing.crowd for thing in objects]),
        "objects/difficult": _integers([thing.difficult for thing in objects]),
        "objects/segmentation": _strings([json.dumps(segmentation(thing)) for thing in objects]),
    }
    if classes:
        features["objects/class"] = _strings([classes[label] for label in labels])
    if keypoint_count:
        features["objects/keypoints"] = _floats([all_keypoints(thing, keypoint_count) for thing in objects])
    return features


def _strings(values: Iterable[str | bytes]) -> bytes:
    """This and the next two make a Feature."""
    return _field(1, b"".join(_field(1, encode_text(v) if isinstance(v, str) else v) for v in values))


def _floats(values: object) -> bytes:
    return _field(2, _packed(np.asarray(values, "<f4").tobytes()))


def _integers(values: object) -> bytes:
    return _field(3, _packed(b"".join(_varint(int(value) % 2**64) for value in np.asarray(values).ravel().tolist())))


def _packed(numbers: bytes) -> bytes:
    return _field(1, numbers) if numbers else b""


def _example(features: dict[str, bytes]) -> bytes:
    entries = (
        _field(1, _field(1, name.encode(errors="replace")) + _field(2, value)) for name, value in features.items()
    )
    example = _field(1, b"".join(entries))
    if len(example) > MAX_RECORD_BYTES:
        raise DataError(f"{len(example):,} bytes are over an Example's limit of 2 GiB; shrink it with convert")
    return example


def _field(number: int, data: bytes) -> bytes:
    """One of protobuf's length-delimited fields."""
    return bytes([number << 3 | 2]) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*digits, value])
