"""Files with a line for each image that lists all its boxes. They become rows, one for each box.

keras-yolo3's lines, which Roboflow exports as _annotations.txt, are `a.jpg 10,20,110,90,3 ...`: two corners and a class
id for each box. Each line of Hugging Face's metadata.jsonl has `"objects": {"bbox": [...], "categories": [...]}`.
"""

import re
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._sources.formats._box_columns import find_box_columns
from tfpicpac._sources.json_lines import parse_json_lines
from tfpicpac._sources.rows import Rows
from tfpicpac._sources.table_files import end_of_path, listed_lines

_BOXES = re.compile(r"(\s+(-?[\d.]{1,20},){4}\d{1,9})+")
_OBJECTS = re.compile(r'"objects"\s*:\s*(\{|\[\s*\{)')
_BOX_KEY = re.compile(r'"(bbox|bboxes|boxes|xyxy|xywh|ltwh|center_xywh)"\s*:')


def has_box_lines(text: str) -> bool:
    lines = (line for _, line in listed_lines(text[: 1 << 16]))
    return any((cut := end_of_path(line)) and _BOXES.fullmatch(line, cut) for line in lines)


def parse_box_lines(text: str, path: str) -> Rows:
    numbered = listed_lines(text)
    # A title may stand above the first image.
    start = next(index for index, (_, line) in enumerate(numbered) if end_of_path(line))
    columns: dict[str, list[str]] = {"path": [], "xyxy": [], "class": []}
    lines = []
    for number, line in numbered[start:]:
        if (cut := end_of_path(line)) is None:
            raise DataError(f"{path} line {number} names no image; write lines such as: a.jpg 10,20,110,90,0")
        for box in line[cut:].split() or [""]:
            corners, _, label = box.rpartition(",")
            for column, cell in zip(columns.values(), (line[:cut].strip('"'), corners or label, label), strict=True):
                column.append(cell)
            lines.append(number)
    return Rows(columns, path, f"{path} line", lines, path, ",")


def has_objects(text: str) -> bool:
    return bool(_OBJECTS.search(text) and _BOX_KEY.search(text))


def parse_objects(text: str, path: str) -> Rows:
    rows = parse_json_lines(text, path)
    if "objects" not in rows.columns:
        return rows
    images, objects = [], []
    for row, cell in enumerate(rows.columns.pop("objects")):
        for found in _as_objects(cell, rows.place(row)) or [{}]:
            images.append(row)
            objects.append({"bbox" if key in ("bboxes", "boxes") else key: value for key, value in found.items()})
    keys = [key for key in dict.fromkeys(key for found in objects for key in found) if key not in ("id", "area")]
    columns = {name: [values[row] for row in images] for name, values in rows.columns.items()}
    columns = {f"image_{name}" if name in keys else name: values for name, values in columns.items()}
    boxes = find_box_columns(keys or ["bbox"])
    for key in keys or ["bbox"]:
        values = [found.get(key) for found in objects]
        is_box = boxes is not None and boxes.names == [key]
        columns[key] = [" ".join(map(str, value)) if is_box and isinstance(value, list) else value for value in values]
    return Rows(columns, path, rows.origin, [rows.lines[row] for row in images], path)


def _as_objects(cell: Any, place: str) -> list[dict[str, Any]]:
    """From a list of objects, or from an object of lists."""
    if cell is None or (isinstance(cell, list) and all(isinstance(item, dict) for item in cell)):
        return cell or []
    if isinstance(cell, dict) and all(isinstance(values, list) for values in cell.values()):
        if len(lengths := {len(values) for values in cell.values()}) > 1:
            raise DataError(f"{place}: the lists in 'objects' have the lengths {sorted(lengths)}; make them equal")
        return [dict(zip(cell, values, strict=True)) for values in zip(*cell.values(), strict=True)]
    raise DataError(f'{place}: "objects" must be such as {{"bbox": [[10, 20, 100, 70]], "categories": [0]}}')
