"""Reading the JSON and CSV of VIA 1 and 2. They have no image sizes, and any attribute may be the class."""

import json
import math
import re
from typing import Any

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Shape
from tfpicpac._sources import documents
from tfpicpac._sources.documents import as_dict, brief, number
from tfpicpac._sources.formats.via import version3
from tfpicpac._sources.reading import outlines
from tfpicpac._sources.reading.model import Collection, Drawing, Request
from tfpicpac._sources.reading.project_files import read_projects
from tfpicpac._sources.reading.projects import Attributes, Page, Project, Region, as_text

SUFFIXES = (".json", ".csv", ".tsv")
_COLUMNS = ("filename", "regionshapeattributes")
_JSON_COLUMNS = ("fileattributes", "regionshapeattributes", "regionattributes")
_Options = dict[str, dict[str, str]]  # for each attribute, the name of each option


def is_via(text: str) -> bool:
    marks = r'"(shape_attributes|file_attributes|_via_img_metadata|fid_list)"\s*:|# Exported using VGG'
    return bool(re.search(marks, text) or re.search(r"region[_ ]shape[_ ]attributes", text, re.IGNORECASE))


def read(request: Request) -> Collection:
    return read_projects(request, SUFFIXES, is_via, _parse)


def _parse(request: Request, file: str) -> Project:
    path = request.export.path(file)
    if file.lower().endswith(".json"):
        document = documents.read_json(path, request.text_encoding)
    else:
        text = documents.read_text(path, request.text_encoding)
        document = version3.from_csv(text) if "# CSV_HEADER" in text else _from_csv(text, file)
    if isinstance(document, dict) and {"file", "metadata"} <= document.keys():
        return version3.parse(document, file)
    declared = {}
    if isinstance(document, dict) and "_via_img_metadata" in document:
        declared, document = as_dict(document.get("_via_attributes"), "_via_attributes"), document["_via_img_metadata"]
    of_regions, of_images = _options(declared.get("region")), _options(declared.get("file"))
    entries = [document] if isinstance(document, dict) and "filename" in document else _items(document, "it")
    return Project(
        [_page(entry, file, of_regions, of_images) for entry in entries],
        {name: list(options.values()) for name, options in of_regions.items()},
        {name: list(options.values()) for name, options in of_images.items()},
    )


def _from_csv(text: str, file: str) -> list[dict[str, Any]]:
    """Gathers the rows, which are one for each region, into the entries that the JSON has."""
    table = csv_files.parse_table(text, file, _COLUMNS, lambda cells: any(cell.startswith("{") for cell in cells))
    columns = {csv_files.fold(name): cells for name, cells in table.columns.items()}
    if not columns.keys() >= set(_COLUMNS):
        raise DataError("VIA's CSV needs a header with the columns filename and region_shape_attributes")
    entries: dict[object, dict[str, Any]] = {}
    for index, line in enumerate(table.lines):
        row = {name: cells[index] for name, cells in columns.items()}
        if not any(cell.startswith("{") for cell in row.values()) and not row.get("regionshapeattributes"):
            continue  # a remark or a total
        image, shape, region = (_cell(row.get(name), line) for name in _JSON_COLUMNS)
        new = {"filename": row["filename"], "file_attributes": image, "regions": []}
        entry = entries.setdefault((row["filename"], csv_files.parse_number(row.get("filesize", ""))), new)
        if shape or region:
            entry["regions"].append({"shape_attributes": shape, "region_attributes": region})
    return list(entries.values())


def _cell(text: str | None, line: int) -> object:
    """VIA writes JavaScript's `undefined` for an attribute that has no value."""
    try:
        return json.loads(re.sub(r'(?<=":)undefined(?=[,}])', "null", text or "{}"))
    except (ValueError, RecursionError):
        raise DataError(f"line {line} has {brief(text)}, which is not valid JSON; export it again") from None


def _items(value: object, name: str) -> list[Any]:
    """VIA 1 has dicts where VIA 2 has lists."""
    return value if isinstance(value, list) else list(as_dict(value, name).values())


def _options(attributes: object) -> _Options:
    """An option is known by its id, unless that is a number with a description."""
    found = {}
    for name, attribute in as_dict(attributes, "_via_attributes").items():
        options = as_dict(as_dict(attribute, name).get("options"), "options")
        names = {as_text(id): (as_text(text) if id.isdigit() else "") or as_text(id) for id, text in options.items()}
        found[as_text(name)] = {id: text for id, text in names.items() if id}
    return found


def _page(entry: object, file: str, of_regions: _Options, of_images: _Options) -> Page:
    if not (isinstance(entry, dict) and isinstance(name := entry.get("filename"), str) and name.strip()):
        raise DataError(f"the entry {brief(entry)} has no filename")
    page = Page(name.strip(), Drawing(file), attributes=_attributes(entry.get("file_attributes"), of_images))
    for position, region in enumerate(_items(entry.get("regions"), "regions"), 1):
        where = f"{page.name} region {position}"
        try:
            shape = _shape(as_dict(as_dict(region, "it").get("shape_attributes"), "shape_attributes"))
            shape.where = where
            page.regions.append(Region(shape, _attributes(region and region.get("region_attributes"), of_regions)))
        except DataError as error:
            page.drawing.report_loss(where, f"{error}; dropped it")
    return page


def _attributes(values: object, options: _Options) -> Attributes:
    """A value is text or, for checkboxes, {option: true}."""
    attributes = Attributes()
    for name, value in as_dict(values, "attributes").items():
        ticked = [option for option, is_set in value.items() if is_set] if isinstance(value, dict) else value
        for option in map(as_text, ticked if isinstance(ticked, list) else [ticked]):
            attributes.choose(name, options.get(as_text(name), {}).get(option, option))
    return attributes


def _shape(shape: dict[str, Any]) -> Shape:
    def values(*names: str) -> list[float]:
        return [number(shape.get(name), name) for name in names]

    match as_text(shape.get("name")).lower():
        case "rect":
            x, y, width, height = values("x", "y", "width", "height")
            return outlines.rectangle((x, y, x + width, y + height))
        case "circle":
            return outlines.oval(*values("cx", "cy", "r", "r"))
        case "ellipse":
            x, y, x_radius, y_radius = values("cx", "cy", "rx", "ry")
            return outlines.oval(x, y, x_radius, y_radius, math.degrees(number(shape.get("theta") or 0, "theta")))
        case "point":
            return outlines.point(*values("cx", "cy"))
        case "polygon":
            return outlines.polygon(_points(shape))
        case "polyline":
            return outlines.thicken(_points(shape), joined=True)
    raise DataError(f"its shape is {brief(shape.get('name'))}, which VIA does not have")


def _points(shape: dict[str, Any]) -> np.ndarray:
    x, y = (documents.numbers(shape.get(name), name, 1) for name in ("all_points_x", "all_points_y"))
    if len(x) != len(y):
        raise DataError(f"it has {len(x)} values of x, and {len(y)} of y")
    return np.hstack([x, y])
