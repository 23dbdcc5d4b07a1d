"""Label Studio's JSON-MIN, and its CSV, which has the same rows. Each row becomes a task of the full JSON."""

import contextlib
import json
from collections import Counter
from typing import Any

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._sources.formats.labelstudio.results import Result, geometry_of

_Row = dict[str, Any]
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}


def rows_of_csv(text: str, file: str) -> list[_Row]:
    table = csv_files.parse_table(text, file, ["annotationid"], lambda cells: any("[{" in cell for cell in cells))
    usual = {csv_files.fold(name): name for name in _BOOKKEEPING}
    columns = {usual.get(csv_files.fold(name), name): cells for name, cells in table.columns.items()}
    of_regions = [name for name, cells in columns.items() if any("original_width" in cell for cell in cells)]
    rows = []
    for index, line in enumerate(table.lines):
        row = {name: _cell(cells[index]) for name, cells in columns.items()}
        if not any("." in cells[index] or "/" in cells[index] for cells in columns.values()):
            continue  # a remark, since it has no path
        if broken := [name for name in of_regions if isinstance(row[name], str)]:
            raise DataError(
                f"line {line}: {broken[0]} is not valid JSON; a spreadsheet may have cut it. "
                "Export JSON, and give that as the source"
            )
        rows.append(row)
    return rows


def _cell(text: str) -> object:
    if text.startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return text or None


def as_tasks(rows: list[_Row]) -> list[dict[str, Any]]:
    """A row has the task's data and the results side by side. Those that are text are left in `data` too."""
    # A control for each region gives a list of its texts, but a bare text if there is one region.
    of_regions = {key for row in rows for key, value in row.items() if _is_texts(value)}
    tasks = []
    for row in rows:
        is_annotated = row.get("annotation_id", True) is not None
        data = {key: value for key, value in row.items() if key not in _BOOKKEEPING}
        annotations = [{"result": _results(row, of_regions)}] if is_annotated else []
        tasks.append({"data": data, "annotations": annotations})
    return tasks


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def _results(row: _Row, of_regions: set[str]) -> list[Result]:
    keys = list(row)
    # The data come before the id, unless something has sorted the keys.
    is_in_order = "id" in row and "annotator" in row and keys.index("id") < keys.index("annotator")
    controls = [key for key in keys[keys.index("id") if is_in_order else 0 :] if key not in _BOOKKEEPING]
    results: list[Result] = []
    for name in (name for name in controls if name not in of_regions):
        repeats: Counter[str] = Counter()
        for value in row[name] if isinstance(row[name], list) else [row[name]]:
            value = value if isinstance(value, dict) else {"choices": [value]}
            result = {"from_name": name, "value": value}
            # A shape is repeated under each control that describes it, and has no id.
            if geometry := geometry_of(value):
                repeats[geometry] += 1
                result["id"] = f"{repeats[geometry]} {hash(geometry)}"
            results.append(result | {key: value.get(key) for key in ("original_width", "original_height")})
    ids = list(dict.fromkeys(result["id"] for result in results if "id" in result))
    for name in (name for name in controls if name in of_regions):
        texts = row[name] if isinstance(row[name], list) else [row[name]]
        if len(texts) == len(ids):
            results += [
                {"id": id, "from_name": name, "value": {"text": text}} for id, text in zip(ids, texts, strict=True)
            ]
        elif not ids:
            results.append({"from_name": name, "value": {"choices": texts}})
    return results
