"""Reading VIA 3, whose regions (`metadata`) refer to `view`s of `file`s, and to `attribute`s, by their ids."""

import csv
import json
import math
import re
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Shape, bounds
from tfpicpac._sources import documents
from tfpicpac._sources.documents import as_dict, brief
from tfpicpac._sources.reading import outlines
from tfpicpac._sources.reading.model import Drawing
from tfpicpac._sources.reading.projects import Attributes, Page, Project, Region, as_text

_IMAGE, _CHECKBOX = "2", "2"  # a type of file, and one of attribute
_OF_IMAGES = "FILE1_Z0_XY0"  # an attribute's anchor
_VIDEO = "it is a VIA project of video or audio, which is not read; label the frames as images"
_Declared = dict[str, tuple[str, dict[str, str], bool]]  # by id: the name, the options, and whether they are checkboxes


def parse(document: dict[str, Any], file: str) -> Project:
    project, pages = Project(), {}
    declared = _declare(as_dict(document.get("attribute"), "attribute"), project)
    files = {id: as_dict(entry, "a file") for id, entry in as_dict(document["file"], "file").items()}
    if any(as_text(entry.get("type", _IMAGE)) != _IMAGE for entry in files.values()):
        raise DataError(_VIDEO)
    for id, view in as_dict(document.get("view"), "view").items():
        shown = as_dict(view, "a view").get("fid_list")
        if not isinstance(shown, list) or len(shown) != 1:
            raise DataError(f"view {id} is not of one image, and VIA's projects of pairs are not read")
        if not (isinstance(name := files.get(as_text(shown[0]), {}).get("fname"), str) and name.strip()):
            raise DataError(f"view {id} is of a file that has no name")
        pages[id] = Page(name.strip(), Drawing(file))
    for id, entry in as_dict(document["metadata"], "metadata").items():
        entry = as_dict(entry, f"metadata {id}")
        if entry.get("z"):
            raise DataError(_VIDEO)
        if (page := pages.get(as_text(entry.get("vid")))) is None:
            raise DataError(f"metadata {id} is of the view {brief(entry.get('vid'))}, which the project lacks")
        where = f"{page.name} region {id}"
        try:
            if entry.get("xy"):
                region = Region(_shape(entry["xy"]))
                region.shape.where = where
                _choose(region.attributes, entry.get("av"), declared)
                page.regions.append(region)
            else:
                _choose(page.attributes, entry.get("av"), declared)
        except DataError as error:
            page.drawing.report_loss(where, f"{error}; dropped it")
    project.pages = list(pages.values())
    return project


def from_csv(text: str) -> dict[str, Any]:
    """Returns the project that a CSV stands for. Its attributes are in a comment."""
    if "spatial_coordinates,metadata" not in text:
        raise DataError(_VIDEO)
    document: dict[str, Any] = {"file": {}, "view": {}, "metadata": {}}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if declared := re.match(r"# ATTRIBUTE = (.*)", line):
                document["attribute"] = json.loads(declared[1])
            elif line.strip() and not line.startswith("#"):
                id, names, _, z, xy, values = next(csv.reader([line]))
                (name,) = json.loads(names)
                document["file"][name], document["view"][name] = {"fname": name}, {"fid_list": [name]}
                document["metadata"][id] = {"vid": name, "z": json.loads(z), "xy": json.loads(xy)}
                document["metadata"][id]["av"] = json.loads(values)
        except (ValueError, TypeError, RecursionError, csv.Error):
            raise DataError(f"line {number} is not as VIA 3 writes it; give the project's JSON instead") from None
    return document


def _declare(attributes: dict[str, Any], project: Project) -> _Declared:
    declared = {}
    for id, attribute in attributes.items():
        attribute = as_dict(attribute, f"attribute {id}")
        name = as_text(attribute.get("aname")) or id
        options = {key: as_text(text) or key for key, text in as_dict(attribute.get("options"), "options").items()}
        declared[id] = name, options, as_text(attribute.get("type")) == _CHECKBOX
        listed = project.image_options if attribute.get("anchor_id") == _OF_IMAGES else project.region_options
        listed[name] = [options[key] for key in _in_order(options) if as_text(key)]
    return declared


def _in_order(options: dict[str, str]) -> list[str]:
    """As a browser lists an object's keys: numbers first, and by their values."""
    return sorted(options, key=lambda key: (0, len(key), key) if key.isdecimal() else (1, 0, ""))


def _choose(attributes: Attributes, values: object, declared: _Declared) -> None:
    for id, value in as_dict(values, "av").items():
        name, options, is_checkbox = declared.get(id, (id, {}, False))
        for option in as_text(value).split(",") if is_checkbox else [as_text(value)]:
            attributes.choose(name, options.get(option, option))


def _shape(xy: object) -> Shape:
    """The first number says what the others describe."""
    code, *values = documents.numbers(xy, "xy", 1).ravel().tolist() or [0]
    match code, values:
        case 1, [x, y]:
            return outlines.point(x, y)
        case 2, [x, y, width, height]:
            return outlines.rectangle((x, y, x + width, y + height))
        case 3, [x, y, radius]:
            return outlines.oval(x, y, radius, radius)
        case 4, [_, _, _, _]:
            return outlines.oval(*values)
        case 5 | 6, _:
            return outlines.thicken(documents.numbers(values, "a line", 2), joined=True)
        case 7, _:
            return outlines.polygon(documents.numbers(values, "a polygon", 2))
        case 8, [_, _, *_]:  # the object's extreme points
            return Shape(0, bounds([documents.numbers(values, "a rectangle", 2)]))
        case 9, [_, _, _, _, _, _]:
            return _circle_through(np.reshape(values, (3, 2)))
    raise DataError(f"xy is {brief(xy)}, which is no shape of VIA's")


def _circle_through(points: np.ndarray) -> Shape:
    chords = points[1:] - points[0]
    if abs(np.linalg.det(chords)) < 1e-6:
        raise DataError("its circle's three points lie on a line")
    offset = np.linalg.solve(2 * chords, (chords**2).sum(axis=1))
    radius = documents.number(math.hypot(*offset), "its radius")
    x, y = (points[0] + offset).tolist()
    return outlines.oval(x, y, radius, radius)
