"""Exporting to COCO's JSON."""

import json
import os
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._labels.objects import Object
from tfpicpac._labels.shapes import Runs
from tfpicpac._records.images import upright_size
from tfpicpac._records.record import Record, naming
from tfpicpac._sources.reading.classes import MAX_CLASS_ID
from tfpicpac.tools._editing import implied_label
from tfpicpac.tools._files import Names, as_json, exported_records, image_file, write_file
from tfpicpac.tools._source import Source


def write_coco(source: Source, folder: str) -> None:
    if not source.has_annotations:
        raise ValueError(f"{source} has no objects, which is what COCO holds; use format 'folders' or 'tfrecord'")
    if source.has_masks or source.has_targets:
        source.notes.append("Left out the stored masks or targets, which COCO cannot hold. Format 'tfrecord' can.")
    classes, names = source.schema.classes, Names()
    category_ids, keeps_image_ids = _category_ids(source), _has_image_ids(source)
    # Annotations are kept as text, which takes a fraction of the memory.
    images, annotations, ids, highest = [], [], [], -1
    for position, record in enumerate(exported_records(source)):
        with naming(record):
            image = image_file(record, upright=True)
            name = names.stem_for(record) + image.suffix
            write_file(folder, f"images/{name}", image.data)
            image_id = record.columns["image_id"] if keeps_image_ids else position + 1
            width, height = upright_size(image.data)
            columns = {key: as_json(value) for key, value in record.columns.items() if key != "image_id"}
            images.append({"id": image_id, "file_name": name, "width": width, "height": height})
            images[-1] |= {"columns": columns} if columns else {}
            if record.label != implied_label(record):
                images[-1]["label"] = as_json(record.label)
            for thing in record.objects or ():
                if not (isinstance(thing.label, int) and 0 <= thing.label < len(classes or range(MAX_CLASS_ID))):
                    raise DataError(f"an object has the label {thing.label}, which is no class; relabel or drop it")
                category = category_ids[thing.label] if category_ids else thing.label + 1
                entry = {"image_id": image_id, "category_id": category} | _annotation(thing, record, width * height)
                annotations.append(json.dumps(entry, separators=(",", ":")))
                ids.append(thing.id)
                highest = max(highest, thing.label)
    if any("label" in image for image in images):
        source.notes.append("The records' own labels are under each image's \"label\", which import does not read.")
    if None in ids or len(set(ids)) < len(ids):
        ids = list(range(1, len(ids) + 1))
    categories = _categories(source, classes or list(map(str, range(highest + 1))), category_ids)
    with open(os.path.join(folder, "annotations.json"), "w") as file:
        file.write(
            f'{{"info":{{}},"licenses":[],"images":{json.dumps(images)},\n"categories":{json.dumps(categories)},'
        )
        file.write('\n"annotations":[')
        for index, (id, text) in enumerate(zip(ids, annotations, strict=True)):
            file.write(f'{"," if index else ""}\n{{"id":{id},{text[1:]}')
        file.write("]}\n")


def segmentation(thing: Object) -> list[list[float]] | dict[str, Any]:
    if thing.mask is not None:
        runs = Runs.from_mask(thing.mask)
        return {"size": [runs.height, runs.width], "counts": runs.text}
    return [ring.ravel().tolist() for ring in thing.polygons if len(ring) > 2]


def _annotation(thing: Object, record: Record, pixels: int) -> dict[str, Any]:
    assert thing.xyxy
    x0, y0, x1, y1 = thing.xyxy
    entry: dict[str, Any] = {"bbox": [x0, y0, round(x1 - x0, 3), round(y1 - y0, 3)], "iscrowd": int(thing.crowd)}
    if thing.area is not None:  # in the pixels that the image had before any shrinking
        area = thing.area * pixels / np.prod(record.original_size) if record.original_size else thing.area
    elif thing.mask is not None:
        area = int(np.count_nonzero(thing.mask))
    else:
        area = sum(map(_polygon_area, thing.polygons)) or (x1 - x0) * (y1 - y0)
    entry |= {"area": float(area), "segmentation": segmentation(thing)}
    if thing.keypoints is not None:
        entry["keypoints"] = [value for x, y, seen in thing.keypoints.tolist() for value in (x, y, int(seen))]
        entry["num_keypoints"] = int(np.count_nonzero(thing.keypoints[:, 2]))
    return entry | ({"difficult": 1} if thing.difficult else {})


def _polygon_area(ring: np.ndarray) -> float:
    x, y = ring.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def _category_ids(source: Source) -> list[int] | None:
    """The stored ones, if a reader that sorts by them gets the same labels."""
    ids = source.schema.other.get("category_ids")
    if ids and all(isinstance(id, int) for id in ids) and ids == sorted(set(ids)):
        return ids
    if ids:
        source.notes.append("Numbered the categories from 1, since their ids were incomplete or out of label order.")
    return None


def _has_image_ids(source: Source) -> bool:
    column = source.schema.columns.get("image_id")
    if column is None or column.shape or column.dtype not in ("int64", "string"):
        return False
    if len(np.unique(np.concatenate([db.keys("image_id") for db in source.databases]))) == len(source):
        return True
    source.notes.append("Numbered the images from 1, since some share an image_id.")
    return False


def _categories(source: Source, names: list[str], ids: list[int] | None) -> list[dict[str, Any]]:
    keypoints = source.schema.other.get("keypoints")
    pose = keypoints and {
        "keypoints": keypoints["names"],
        "skeleton": [[a + 1, b + 1] for a, b in keypoints["skeleton"]],
    }
    return [{"id": ids[label] if ids else label + 1, "name": name, **(pose or {})} for label, name in enumerate(names)]
