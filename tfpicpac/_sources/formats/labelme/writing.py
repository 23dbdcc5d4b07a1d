"""Writing a JSON file beside each image, which LabelMe opens, and labels.txt for its --labels."""

import base64
import json
from typing import Any

from tfpicpac._labels.objects import Object
from tfpicpac._labels.shapes import Runs
from tfpicpac._records.images import encode_mask
from tfpicpac._sources.formats.labelme.parsing import BACKGROUND, IGNORE
from tfpicpac._sources.writing.files import as_line, write_file, write_images, write_names
from tfpicpac._sources.writing.model import Contents

_Entry = dict[str, Any]
_VERSION = "5.4.0"  # of LabelMe, from when it has shapes that are masks


def write(contents: Contents, folder: str) -> None:
    classes = list(map(as_line, contents.object_classes))
    keypoint_names = contents.schema.keypoint_names or [f"keypoint {n}" for n in range(contents.keypoint_count)]
    written = set()
    for stem, entry in write_images(contents, folder):
        shapes = []
        for group, (label, thing) in enumerate(entry.objects, 1):
            flags = {name: True for name in ("crowd", "difficult") if getattr(thing, name)}
            outline = [{"label": classes[label], **part, "flags": flags} for part in _outline(thing)]
            points = _points(thing, keypoint_names)
            shapes += [part | {"group_id": group if len(outline + points) > 1 else None} for part in outline + points]
            written |= {point["label"] for point in points}
        width, height = entry.image.size
        document: _Entry = {"version": _VERSION, "flags": {}, "shapes": shapes}
        document |= {
            "imagePath": stem + entry.image.suffix,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        write_file(folder, f"{stem}.json", json.dumps(document).encode())
    # LabelMe's own scripts need the first two. A keypoint that no file has would come back as a class.
    names = [IGNORE, BACKGROUND, *classes, *(name for name in keypoint_names if name in written)]
    write_names(folder, "labels.txt", dict.fromkeys(names))


def _outline(thing: Object) -> list[_Entry]:
    if thing.mask is not None and (box := Runs.from_mask(thing.mask).bounds()):
        x0, y0, x1, y1 = map(int, box)
        patch = base64.b64encode(encode_mask(thing.mask[y0:y1, x0:x1])[0]).decode()
        return [{"shape_type": "mask", "points": [[x0, y0], [x1 - 1, y1 - 1]], "mask": patch}]
    assert thing.xyxy
    polygons = [{"shape_type": "polygon", "points": ring.tolist()} for ring in thing.polygons if len(ring) > 2]
    return polygons or [{"shape_type": "rectangle", "points": [thing.xyxy[:2], thing.xyxy[2:]]}]


def _points(thing: Object, names: list[str]) -> list[_Entry]:
    rows = [] if thing.keypoints is None else thing.keypoints.tolist()
    return [
        {"label": name, "shape_type": "point", "points": [[x, y]], "flags": {"hidden": True} if seen == 1 else {}}
        for name, (x, y, seen) in zip(names, rows, strict=False)
        if seen
    ]
