"""Writing images/, the tasks, and a labelling configuration that fits them."""

import os
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from tfpicpac._labels.objects import Object
from tfpicpac._sources.formats.labelstudio import brush
from tfpicpac._sources.writing.files import write_file, write_images
from tfpicpac._sources.writing.model import Contents, Entry
from tfpicpac._sources.writing.projects import image_classes, one_ring, write_json

# By the name of each control.
_TAGS = {"box": "RectangleLabels", "polygon": "PolygonLabels", "mask": "BrushLabels", "keypoint": "KeyPointLabels"}
_TAGS |= {"class": "Choices"}


def write(contents: Contents, folder: str) -> None:
    classes, tasks, used = image_classes(contents), [], set()
    keypoints = contents.schema.keypoint_names or list(map(str, range(contents.keypoint_count)))
    for id, (stem, entry) in enumerate(write_images(contents, os.path.join(folder, "images")), 1):
        results = list(_regions(entry, keypoints, contents))
        if classes:
            results.append(_result("class", "class", classes[int(entry.record.label)], {}))
        used |= {result["from_name"] for result in results}
        annotations = [{"result": results}] if classes or contents.has_objects else []
        url = "/data/local-files/?d=" + quote(f"images/{stem}{entry.image.suffix}")
        tasks.append({"id": id, "data": {"image": url}, "annotations": annotations})
    write_json(folder, "tasks.json", tasks)
    options = {"keypoint": keypoints, "class": list(classes.values())}
    controls = {name: options.get(name, contents.object_classes) for name in _TAGS if name in used}
    write_file(folder, "label_config.xml", _configuration(controls))


def _regions(entry: Entry, keypoints: list[str], contents: Contents) -> Iterator[dict[str, Any]]:
    width, height = entry.image.size
    size = {"original_width": width, "original_height": height, "image_rotation": 0}
    percent = np.array([100 / width, 100 / height])
    for position, (label, thing) in enumerate(entry.objects):
        control, value = _shape(thing, percent, contents)
        yield _result(id := f"object{position}", control, entry.classes[label], value) | size
        for row, point in enumerate(() if thing.keypoints is None else thing.keypoints):
            if point[2]:
                contents.changes["Wrote hidden keypoints as visible ones"] += int(point[2] == 1)
                x, y = (point[:2] * percent).tolist()
                result = _result(f"{id}_{row}", "keypoint", keypoints[row], {"x": x, "y": y, "width": 0.5})
                yield result | size | {"parentID": id}


def _shape(thing: Object, percent: np.ndarray, contents: Contents) -> tuple[str, dict[str, Any]]:
    if thing.mask is not None and thing.mask.any():
        return "mask", {"format": "rle", "rle": brush.encode(thing.mask)}
    if rings := [ring for ring in thing.polygons if len(ring) > 2]:
        return "polygon", {"points": (one_ring(rings, contents) * percent).tolist(), "closed": True}
    assert thing.xyxy
    (x0, y0), (x1, y1) = (np.reshape(thing.xyxy, (2, 2)) * percent).tolist()
    return "box", {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "rotation": 0}


def _result(id: str, control: str, name: str, value: dict[str, Any]) -> dict[str, Any]:
    kind = _TAGS[control].lower()
    return {"id": id, "from_name": control, "to_name": "image", "type": kind, "value": value | {kind: [name]}}


def _configuration(controls: Mapping[str, list[str]]) -> bytes:
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image")
    for name, options in controls.items():
        control = SubElement(view, _TAGS[name], name=name, toName="image")
        for option in options:
            SubElement(control, "Choice" if name == "class" else "Label", value=option)
    indent(view)
    return tostring(view, "utf-8") + b"\n"
