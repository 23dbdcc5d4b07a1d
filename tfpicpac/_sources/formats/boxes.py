"""Tables of boxes: a row for each in a CSV, DataFrame or dict, or a line for each image that lists all its boxes."""

import re
from collections.abc import Sequence
from posixpath import dirname
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import read_text
from tfpicpac._labels.shapes import Shape
from tfpicpac._sources import documents, tables
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.formats import _box_lines
from tfpicpac._sources.formats._box_columns import find_box_columns, is_box_table, parse_box_table
from tfpicpac._sources.formats._box_writing import HOLDS, write
from tfpicpac._sources.formats._centres import are_centres, are_corners, centred, cornered
from tfpicpac._sources.json_lines import JSON_LINES
from tfpicpac._sources.reading.classes import Vocabulary, find_name_file
from tfpicpac._sources.reading.model import Drawing, Format, Request, are_fractions
from tfpicpac._sources.reading.regions import RegionReader, RegionTable, Unclear
from tfpicpac._sources.rows import Rows
from tfpicpac._sources.table_files import rows_of_table

_NAME_THEM = "name four columns xmin, ymin, xmax, ymax or x, y, w, h, or name one that holds them all xyxy or xywh"


class _BoxTable(RegionTable):
    def __init__(self, rows: Rows, name: str, request: Request) -> None:
        if (found := find_box_columns(rows.columns)) is None:
            raise DataError(f"{rows.source} has the columns {some(rows.columns, 30)}, and no boxes; {_NAME_THEM}")
        super().__init__(rows, name, request, found.names)
        self._box_columns = found
        self._coordinates = self._read_coordinates(found.names)

    def _read_coordinates(self, names: list[str]) -> list[Any]:
        if len(names) == 4:
            # Together, since one cell may show which mark is the decimal one in all four columns.
            values = self.numbers(
                [cell for row in zip(*map(self.rows.columns.__getitem__, names), strict=True) for cell in row]
            )
            return [values[start : start + 4] for start in range(0, len(values), 4)]
        cells = self.rows.columns[names[0]]
        texts = ("" if is_missing(c) else c if isinstance(c, str) else " ".join(map(str, np.ravel(c))) for c in cells)
        return [re.findall(r"[^\s,;()\[\]]+", text) for text in texts]

    def region(self, row: int, drawing: Drawing) -> Shape | None:
        values, where = self._coordinates[row], self.where(row)
        if all(value is None for value in values):
            return None
        if len(values) != 4:
            raise DataError(f"a box is 4 numbers, but it has {len(values)}")
        for value in values:
            if isinstance(value, Unclear):
                raise DataError(f"{value.text!r:.80} is not plainly a number such as 1234.5")
        a, b, c, d = (documents.number(value, "a coordinate") for value in values)
        if self._box_columns.layout == "center_xywh":
            a, b = a - c / 2, b - d / 2
        if self._box_columns.layout != "xyxy":
            c, d = a + c, b + d
        return Shape(0, documents.ordered(a, b, c, d, lambda problem: drawing.report(where, problem)), where=where)

    def read_images(self, vocabulary: Vocabulary) -> None:
        super().read_images(vocabulary)
        drawings = [image.drawing for image in self.images.values()]
        if are_fractions(drawings) or (not self._box_columns.layout and _are_fractions_as_corners(drawings)):
            self.notes.append("The coordinates were taken as fractions of each image's size.")
            for drawing in drawings:
                drawing.relative = True

    def settle(self, images: Sequence[tuple[str, Drawing]]) -> None:
        """Moves the boxes if the images show that the columns, whose names leave it open, mean another layout."""
        layout, names, may_be_centres = self._box_columns
        shapes = [shape for _, drawing in images for shape in drawing.shapes]
        if not layout:
            # Hugging Face documents a top left corner and a size.
            if (corners := are_corners(images)) is None and self.rows.delimiter is None and self.rows.file:
                corners = False
            if corners is None:
                raise DataError(
                    f"{self.rows.source} has the columns {some(self.rows.columns, 30)}, which do not say how its boxes "
                    f"are laid out; {_NAME_THEM}"
                )
            if corners:
                self.notes.append(f"{names[0]!r} was taken as two corners, since the boxes then lie in their images.")
                for shape in shapes:
                    shape.box = cornered(shape.box)
                return
        advice = f"rename {some(names[:2])} to " + (
            "xmin, ymin for the corner, or to cx, cy for the centre"
            if len(names) == 4
            else "ltwh for the corner, or to center_xywh for the centre"
        )
        if (may_be_centres or not layout) and are_centres(images, self.rows.source, advice):
            self.notes.append("x and y were taken as each box's centre, since the boxes then lie in their images.")
            for shape in shapes:
                shape.box = centred(shape.box)


def _are_fractions_as_corners(drawings: list[Drawing]) -> bool:
    shapes = [Shape(0, cornered(shape.box)) for drawing in drawings for shape in drawing.shapes]
    return are_fractions([Drawing("", shapes)])


def _open_file(request: Request, file: str) -> _BoxTable:
    export = request.export
    path = export.path(file)
    text = read_text(path, request.text_encoding)
    if file.lower().endswith(JSON_LINES):
        return _BoxTable(_box_lines.parse_objects(text, path), file, request)
    if not _box_lines.has_box_lines(text):
        return _BoxTable(rows_of_table(parse_box_table(text, path), path), file, request)
    table = _BoxTable(_box_lines.parse_box_lines(text, path), file, request)
    lists = export.others(".txt", ".names")
    names = find_name_file(name for name in lists if dirname(name) == dirname(file) and name != file)
    table.names_file = export.path(names) if names else None
    return table


def _is_in_memory(request: Request) -> bool:
    """Whether the source is a DataFrame or a dict, with columns of boxes."""
    source = request.source
    return tables.is_table(source) and find_box_columns(map(str, tables.column_names(source))) is not None


_SIGNS = {(".csv", ".tsv"): is_box_table, (".txt",): _box_lines.has_box_lines, JSON_LINES: _box_lines.has_objects}
_READER = RegionReader("boxes", _SIGNS, _open_file, _BoxTable)
FORMAT = Format(
    "boxes",
    "a table of boxes",
    _READER.read,
    _READER.find,
    _is_in_memory,
    tables.OPTIONS,
    rank=2,
    write=write,
    holds=HOLDS,
    needs_objects=True,
)
