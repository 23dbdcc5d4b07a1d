"""Writing images/ and a VIA 2 project."""

import os
from collections.abc import Iterable
from typing import Any

from tfpicpac._labels.objects import Object
from tfpicpac._sources.writing.files import write_images
from tfpicpac._sources.writing.model import Contents
from tfpicpac._sources.writing.projects import image_classes, one_ring, write_json


def write(contents: Contents, folder: str) -> None:
    classes, entries = image_classes(contents), {}
    for stem, entry in write_images(contents, os.path.join(folder, "images")):
        name, size = stem + entry.image.suffix, len(entry.image.data)
        regions = [
            {"shape_attributes": _shape(thing, contents), "region_attributes": {"label": entry.classes[label]}}
            for label, thing in entry.objects
        ]
        attributes = {"class": classes[int(entry.record.label)]} if classes else {}
        entries[f"{name}{size}"] = {"filename": name, "size": size, "regions": regions, "file_attributes": attributes}
    declared = {
        "region": {"label": _dropdown(contents.object_classes)} if contents.has_objects else {},
        "file": {"class": _dropdown(classes.values())} if classes else {},
    }
    settings = {"ui": {}, "core": {"default_filepath": "images/"}, "project": {"name": "via_project"}}
    project = {"_via_settings": settings, "_via_img_metadata": entries, "_via_attributes": declared}
    write_json(folder, "via_project.json", project)


def _dropdown(options: Iterable[str]) -> dict[str, Any]:
    return {"type": "dropdown", "description": "", "options": dict.fromkeys(options, ""), "default_options": {}}


def _shape(thing: Object, contents: Contents) -> dict[str, Any]:
    if rings := [ring for ring in thing.polygons if len(ring) > 2]:
        x, y = one_ring(rings, contents).T.tolist()
        return {"name": "polygon", "all_points_x": x, "all_points_y": y}
    assert thing.xyxy
    x0, y0, x1, y1 = thing.xyxy
    return {"name": "rect", "x": x0, "y": y0, "width": round(x1 - x0, 3), "height": round(y1 - y0, 3)}
