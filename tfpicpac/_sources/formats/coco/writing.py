"""Writing images/ and a COCO file."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfpicpac._labels.objects import Object, mask_runs
from tfpicpac._records.metadata import Schema
from tfpicpac._records.record import Record
from tfpicpac._sources.formats.coco.annotations import BOX_ONLY
from tfpicpac._sources.writing.files import as_json, write_images
from tfpicpac._sources.writing.model import Contents
from tfpicpac._sources.writing.objects import all_keypoints, segmentation


def write(contents: Contents, folder: str) -> None:
    category_ids, keeps_image_ids = _category_ids(contents), _has_image_ids(contents)
    # Annotations are kept as text, which takes a fraction of the memory.
    images, annotations, ids = [], [], []
    for position, (stem, entry) in enumerate(write_images(contents, os.path.join(folder, "images")), 1):
        record, (width, height) = entry.record, entry.image.size
        image_id = record.columns["image_id"] if keeps_image_ids else position
        image = {"id": image_id, "file_name": stem + entry.image.suffix, "width": width, "height": height}
        if columns := {key: as_json(value) for key, value in record.columns.items() if key != "image_id"}:
            image["columns"] = columns
        if entry.has_own_label:
            image["label"] = as_json(record.label)
        images.append(image)
        for label, thing in entry.objects:
            annotation = {"image_id": image_id, "category_id": category_ids[label]}
            annotation |= describe_object(thing, record, width * height, contents.keypoint_count)
            annotations.append(json.dumps(annotation, separators=(",", ":")))
            ids.append(thing.id)
    if any("label" in image for image in images):
        contents.notes.append("The records' own labels are under each image's \"label\", which import does not read.")
    categories = describe_categories(contents.schema, contents.object_classes, category_ids)
    with open(os.path.join(folder, "annotations.json"), "w") as file:
        file.write(
            f'{{"info":{{}},"licenses":[],"images":{json.dumps(images)},\n"categories":{json.dumps(categories)},'
        )
        file.write('\n"annotations":[')
        for index, (id, text) in enumerate(zip(annotation_ids(ids), annotations, strict=True)):
            file.write(f'{"," if index else ""}\n{{"id":{id},{text[1:]}')
        file.write("]}\n")


def annotation_ids(stored: Sequence[int | None]) -> Sequence[int | None]:
    """The stored ones if they are distinct and none is 0, a match with which pycocotools takes for no match."""
    return stored if all(stored) and len(set(stored)) == len(stored) else range(1, len(stored) + 1)


def describe_object(thing: Object, record: Record, pixels: int, keypoint_count: int) -> dict[str, Any]:
    """Returns an annotation without its ids. `thing` lies in an image of so many `pixels`."""
    assert thing.xyxy
    x0, y0, x1, y1 = thing.xyxy
    entry: dict[str, Any] = {"bbox": [x0, y0, round(x1 - x0, 3), round(y1 - y0, 3)], "iscrowd": int(thing.crowd)}
    if thing.area is not None:  # in the pixels that the image had before any shrinking
        area = thing.area * pixels / np.prod(record.original_size) if record.original_size else thing.area
    elif runs := mask_runs(thing):
        area = runs.area()
    else:
        area = sum(map(_polygon_area, thing.polygons)) or (x1 - x0) * (y1 - y0)
    entry |= {"area": float(area), "segmentation": segmentation(thing)}
    if not entry["segmentation"]:  # pycocotools cannot draw or score an empty one
        entry |= {"segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]], BOX_ONLY: 1}
    if thing.difficult:
        entry["difficult"] = 1
    return entry | (_keypoints(thing, keypoint_count) if keypoint_count else {})


def _keypoints(thing: Object, count: int) -> dict[str, Any]:
    """pycocotools needs these on every object of a set that has keypoints."""
    points = all_keypoints(thing, count)
    values = [value for x, y, seen in points.tolist() for value in (x, y, int(seen))]
    return {"keypoints": values, "num_keypoints": int(np.count_nonzero(points[:, 2]))}


def _polygon_area(ring: np.ndarray) -> float:
    x, y = ring.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def _category_ids(contents: Contents) -> list[int]:
    """The stored ones, if a reader that sorts by them gets the same labels."""
    ids = contents.schema.other.get("category_ids")
    if ids and all(isinstance(id, int) for id in ids) and ids == sorted(set(ids)):
        return ids
    if ids:
        contents.notes.append("Numbered the categories from 1, since their ids were incomplete or out of label order.")
    return list(range(1, len(contents.object_classes) + 1))


def _has_image_ids(contents: Contents) -> bool:
    column = contents.schema.columns.get("image_id")
    if column is None or column.shape or column.dtype not in ("int64", "string"):
        return False
    if contents.is_distinct("image_id"):
        return True
    contents.notes.append("Numbered the images from 1, since some share an image_id.")
    return False


def describe_categories(schema: Schema, classes: list[str], ids: list[int]) -> list[dict[str, Any]]:
    categories = [{"id": ids[label], "name": name} for label, name in enumerate(classes)]
    if names := schema.keypoint_names:
        skeleton = [[first + 1, second + 1] for first, second in schema.skeleton]
        return [category | {"keypoints": names, "skeleton": skeleton} for category in categories]
    return categories
