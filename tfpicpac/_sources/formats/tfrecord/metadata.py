"""The files that lie beside TFRecords: those of TensorFlow Datasets, and the label maps of TensorFlow's models."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname
from typing import Any

from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import some
from tfpicpac._sources import documents
from tfpicpac._sources.documents import as_dict
from tfpicpac._sources.formats._containers.model import Declared, merged
from tfpicpac._sources.formats._containers.shards import TFDS_SHARD
from tfpicpac._sources.formats.tfrecord.label_maps import read_label_map
from tfpicpac._sources.reading.classes import distinct
from tfpicpac._sources.reading.model import Request
from tfpicpac._sources.splits import split_kind
from tfpicpac._sources.walking import files_in

_TFDS_LABELS = ".labels.txt"
_TFDS_BOXES = "rel_yxyx"
_SLIM_LINE = re.compile(r"(\d{1,9}):(.+)")
_MAX_BYTES = 2**26


def declare(files: Sequence[str], request: Request) -> Declared:
    groups = defaultdict(list)  # of the files that share their metadata
    for path in files:
        groups[own if os.path.exists(own := _own_label_map(path)) else dirname(path)].append(path)
    return merged({group[0]: _declare_group(group, request) for group in groups.values()})


def _own_label_map(file: str) -> str:
    return f"{os.path.splitext(file)[0]}_label_map.pbtxt"


def _declare_group(files: Sequence[str], request: Request) -> Declared:
    folder, encoding = dirname(files[0]), request.text_encoding
    declared = Declared(box_formats={"objects/bbox": _TFDS_BOXES})  # old versions of TFDS do not state it
    for name in _list(folder):
        path = os.path.join(folder, name)
        with located(path):
            if name.endswith(_TFDS_LABELS):
                names = [line for _, line in documents.read_lines(path, encoding, _MAX_BYTES)]
                declared.classes[fold(name.removesuffix(_TFDS_LABELS))] = dict(
                    enumerate(distinct(names, range(len(names))))
                )
            elif name == "features.json":
                _add_feature(declared, "", documents.read_json(path, encoding, _MAX_BYTES), False)
            elif name == "dataset_info.json" and TFDS_SHARD.search(files[0]):
                declared.lengths = dict(_lengths(documents.read_json(path, encoding, _MAX_BYTES), files))
            elif name == "labels.txt":  # TF-Slim's has lines such as "0:daisy"
                lines = [_SLIM_LINE.fullmatch(line) for _, line in documents.read_lines(path, encoding, _MAX_BYTES)]
                declared.classes[fold("image/class/label")] = dict(sorted((int(m[1]), m[2]) for m in lines if m))
            else:
                continue
        declared.inputs.append(path)
    _add_label_map(declared, files[0], encoding)
    return declared


def _list(folder: str) -> list[str]:
    return files_in(folder, "") if os.access(folder, os.R_OK) else []


def _add_feature(declared: Declared, name: str, feature: Any, is_list: bool) -> None:
    feature = as_dict(feature, name or "the file")
    for key, inner in as_dict(as_dict(feature.get("featuresDict"), name).get("features"), name).items():
        _add_feature(declared, f"{name}/{key}" if name else key, inner, is_list)
    if "sequence" in feature:
        _add_feature(declared, name, as_dict(feature["sequence"], name).get("feature"), True)
    if "boundingBox" in feature:
        declared.box_formats[name] = str(as_dict(feature["boundingBox"], name).get("bboxFormat", _TFDS_BOXES)).lower()
    if is_list:
        declared.lists.add(name)


def _lengths(info: Any, files: Sequence[str]) -> Iterator[tuple[str, int]]:
    try:
        stated = {split["name"]: split.get("shardLengths", []) for split in info.get("splits", [])}
        for path in files:
            if (shard := TFDS_SHARD.search(path)) and int(shard[2]) < len(lengths := stated.get(shard[1], [])):
                yield path, int(lengths[int(shard[2])])
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise DataError("its splits are not as TensorFlow Datasets writes them") from None


def _add_label_map(declared: Declared, file: str, encoding: str) -> None:
    """Roboflow names each split's map after its records. Others keep one beside them, or above the splits' folders."""
    folder = dirname(file)
    for place in [folder, dirname(folder)] if split_kind(basename(folder)) else [folder]:
        paths = [os.path.join(place, name) for name in _list(place) if name.lower().endswith(".pbtxt")]
        own = _own_label_map(file)
        maps = {path: read_label_map(path, encoding) for path in ([own] if own in paths else paths)}
        if maps := {path: found for path, found in maps.items() if found.names}:
            break
    else:
        return
    (path, found), *others = maps.items()
    if any(other.names != found.names for _, other in others):
        raise DataError(f"{file} lies beside the label maps {some(maps)}, which differ; name its own {basename(own)}")
    for column in ("image/object/class/label", "image/object/class/text"):
        declared.classes[fold(column)] = found.names
    declared.aliases = found.aliases
    declared.inputs.append(path)
