"""Tables with a row for each box: CSV files, DataFrames and dicts of columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import read_text
from tfpicpac._labels.shapes import Shape
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents, tables
from tfpicpac._sources.cells import as_column, is_missing, parse_values
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats._box_columns import find_box_columns, is_box_table, parse_box_table
from tfpicpac._sources.formats._box_writing import HOLDS, write
from tfpicpac._sources.formats._centres import are_centres, centred
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.locating import as_filename
from tfpicpac._sources.pairing import Wanted
from tfpicpac._sources.reading.classes import MAX_CLASS_ID, Vocabulary, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Format, Lost, Request, Sample, are_fractions
from tfpicpac._sources.reading.sidecars import no_images, unnamed_images
from tfpicpac._sources.rows import Rows, columns_named, find_column, find_image_column
from tfpicpac._sources.split_columns import find_split_column, rows_of_split
from tfpicpac._sources.splits import ALL, places_in_split

_CLASS_NAMES = ("class", "classname", "label", "labelname", "category", "categoryname", "name", "object", "type")
_CLASS_IDS = ("classid", "categoryid", "labelid", "labels", "classes", "target")
_SIZE_NAMES = (("imagewidth", "imageheight"), ("imgwidth", "imgheight"), ("imgw", "imgh"), ("width", "height"))
_FLAG_NAMES = {"difficult": ("difficult",), "crowd": ("iscrowd", "crowd", "isgroupof")}


class _Unclear(NamedTuple):
    """A cell that should be a number."""

    text: str


@dataclass
class _Image:
    drawing: Drawing
    rows: list[int] = field(default_factory=list)


class _Table:
    """One table's images, by the names that it gives them."""

    def __init__(self, rows: Rows, name: str, request: Request, vocabulary: Vocabulary) -> None:
        self.rows, self.name, self._vocabulary = rows, name, vocabulary
        self.notes: list[str] = []
        self.problems: list[Skipped] = []
        if not rows.lines:
            raise DataError(f"{rows.source} lists no images")
        found = find_box_columns(rows.columns)
        if found is None or not found.layout:
            raise DataError(
                f"{rows.source} has the columns {some(rows.columns, 30)}, which do not say how its boxes are laid out; "
                "name four columns xmin, ymin, xmax, ymax or x, y, w, h, or name one that holds them all xyxy or xywh"
            )
        self._layout, self._box_columns = found.layout, found
        self._image_column = find_image_column(rows, request.image_column)
        self._used = {self._image_column, *found.names}
        self._class_column = find_column(rows, request.label_column, "label_column")
        self._class_column = self._class_column or self._take(_CLASS_NAMES + _CLASS_IDS)
        self._used.add(self._class_column or "")
        self._flags = {flag: column for flag, names in _FLAG_NAMES.items() if (column := self._take(names))}
        sizes = ([self._take([side]) for side in names] for names in _SIZE_NAMES)
        self._sizes = [self._numbers(rows.columns[column]) for column in next(filter(all, sizes), []) if column]
        self._coordinates = self._read_coordinates(found.names)
        self.split_column = find_split_column({n: cells for n, cells in rows.columns.items() if n not in self._used})
        self._only_class = request.classes[0] if request.classes and len(request.classes) == 1 else None
        if not (self._class_column or self._only_class):
            self.notes.append(
                "No column is named as the class, so there is one; label_column (--label-column) sets it."
            )
        self.images = self._read_images()

    def settle_centres(self, images: Sequence[tuple[str, _Image]]) -> None:
        """Moves the boxes if the images, given with their paths, show that x and y are centres."""
        if not self._box_columns.may_be_centres:
            return
        names = self._box_columns.names
        advice = f"rename {some(names[:2])} to " + (
            "xmin, ymin for the corner, or to cx, cy for the centre"
            if len(names) == 4
            else "ltwh for the corner, or to center_xywh for the centre"
        )
        if are_centres([(path, image.drawing) for path, image in images], self.rows.source, advice):
            self.notes.append("x and y were taken as each box's centre, since the boxes then lie in their images.")
            for _, image in images:
                for shape in image.drawing.shapes:
                    shape.box = centred(shape.box)

    def other_columns(self, images: Sequence[_Image]) -> dict[str, np.ndarray]:
        """Those with one value for each image."""
        columns = {}
        for name, values in self.rows.columns.items():
            if name in self._used:
                continue
            if all(len({str(values[row]) for row in image.rows}) == 1 for image in images):
                firsts = [values[image.rows[0]] for image in images]
                typed = parse_values(firsts, self.rows.delimiter) if self.rows.delimiter else firsts
                columns[name] = as_column(name, typed, lambda index: self.place(images[index].rows[0]))
            elif self._may_hold_classes(values):
                raise DataError(
                    f"{self.rows.source} has no column named as the class, and {name!r} differs between the boxes of "
                    f"an image. If it has their classes, pass label_column={name!r} (--label-column); if all are of "
                    "one class, name that in classes (--classes)"
                )
            else:
                self.notes.append(f"Left out column {name!r}, which differs between the boxes of an image.")
        return columns

    def _may_hold_classes(self, values: Any) -> bool:
        """For a column that would otherwise be left out."""
        if self._class_column or self._only_class:
            return False
        typed = parse_values(values, self.rows.delimiter) if self.rows.delimiter else values
        return all(isinstance(value, str) or is_missing(value) for value in typed)

    def place(self, row: int) -> str:
        return f"{self.name} {self._where(row)}"

    def _where(self, row: int) -> str:
        return f"{'line' if self.rows.file else 'row'} {self.rows.lines[row]}"

    def _take(self, names: Sequence[str]) -> str | None:
        column = next((name for name in columns_named(self.rows, names) if name not in self._used), None)
        self._used.add(column or "")
        return column

    def _numbers(self, values: Any) -> list[Any]:
        """Numbers, None for empty cells, and _Unclear for any other."""
        delimiter = self.rows.delimiter
        if not delimiter:
            return [None if is_missing(value) else np.asarray(value).tolist() for value in values]
        if column_of_numbers := csv_files.parse_numbers(values, delimiter):
            return column_of_numbers
        return [
            found[1] if (found := csv_files.parse_numbers(["0", cell], delimiter)) else _Unclear(cell)
            for cell in values
        ]

    def _read_coordinates(self, names: list[str]) -> list[Any]:
        if len(names) == 4:
            # Together, since one cell may show which mark is the decimal one in all four columns.
            values = self._numbers(
                [cell for row in zip(*map(self.rows.columns.__getitem__, names), strict=True) for cell in row]
            )
            return [values[start : start + 4] for start in range(0, len(values), 4)]
        cells = self.rows.columns[names[0]]
        texts = ("" if is_missing(c) else c if isinstance(c, str) else " ".join(map(str, np.ravel(c))) for c in cells)
        return [re.findall(r"[^\s,;()\[\]]+", text) for text in texts]

    def _read_images(self) -> dict[str, _Image]:
        images: dict[str, _Image] = {}
        for row, name in enumerate(self.rows.columns[self._image_column]):
            if is_missing(name):
                self.problems.append(Lost(self.place(row), "it names no image; dropped it"))
                continue
            name = as_filename(name, self.place, row)
            size = documents.stated_size(*(side[row] for side in self._sizes)) if self._sizes else None
            image = images.get(name) or images.setdefault(name, _Image(Drawing(self.name, size=size)))
            image.rows.append(row)
            try:
                image.drawing.shapes += self._shapes(row, image.drawing)
            except DataError as error:
                image.drawing.report_loss(self._where(row), f"{error}; dropped it")
        if are_fractions(image.drawing for image in images.values()):
            self.notes.append("The coordinates were taken as fractions of each image's size.")
            for image in images.values():
                image.drawing.relative = True
        return images

    def _shapes(self, row: int, drawing: Drawing) -> list[Shape]:
        """Empty for a row without coordinates, which lists an image that has no objects."""
        values, where = self._coordinates[row], self._where(row)
        if all(value is None for value in values):
            return []
        if len(values) != 4:
            raise DataError(f"a box is 4 numbers, but it has {len(values)}")
        for value in values:
            if isinstance(value, _Unclear):
                raise DataError(f"{value.text!r:.80} is not plainly a number such as 1234.5")
        a, b, c, d = (documents.number(value, "a coordinate") for value in values)
        if self._layout == "center_xywh":
            a, b = a - c / 2, b - d / 2
        if self._layout != "xyxy":
            c, d = a + c, b + d
        flags = {flag: self.rows.columns[column][row] for flag, column in self._flags.items()}
        shape = Shape(0, documents.ordered(a, b, c, d, lambda problem: drawing.report(where, problem)), where=where)
        for flag, value in flags.items():
            setattr(shape, flag, not is_missing(value) and documents.flag(value, flag))
        name = self.rows.columns[self._class_column][row] if self._class_column else self._only_class or "object"
        shape.label = self._vocabulary.number("" if is_missing(name) else re.sub(r"^(\d+)[.,]0+$", r"\1", str(name)))
        return [shape]


def _is_in_memory(request: Request) -> bool:
    """Whether the source is a DataFrame or a dict, with columns of boxes."""
    source = request.source
    return tables.is_table(source) and find_box_columns(map(str, tables.column_names(source))) is not None


def read(request: Request) -> Collection:
    vocabulary = Vocabulary()
    export, table, split = _read_tables(request, vocabulary)
    wanted = set(rows_of_split(table.split_column, len(table.rows.lines), split, table.rows.source))
    images = {name: image for name, image in table.images.items() if wanted.intersection(image.rows)}
    names = vocabulary.names
    classes = request.classes or vocabulary.in_order(table.rows.source)
    if all(re.fullmatch(r"0|[1-9][0-9]{0,8}", name) and int(name) < MAX_CLASS_ID for name in names):
        count = max(map(int, names), default=-1) + 1  # ids keep their values
        classes = request.classes or list(map(str, range(count)))
        if not set(names) <= set(classes):
            names = [classes[int(name)] if int(name) < len(classes) else name for name in names]
    relabel((image.drawing for image in images.values()), names, classes)
    matches = export.find_images([Wanted(table.name if table.rows.file else "", name) for name in images])
    found: dict[str, _Image] = {}
    skipped = []
    for (name, image), (file, reason) in zip(images.items(), matches, strict=True):
        if file is None:
            skipped.append(Skipped(f"{table.place(image.rows[0])} ({name})", reason))
        elif (first := found.setdefault(file, image)) is not image:  # its path is spelled in two ways
            first.rows += image.rows
            first.drawing.shapes += image.drawing.shapes
            first.drawing.problems += image.drawing.problems
    if not found:
        raise no_images(export, skipped[0].name) if skipped else DataError(f"{table.rows.source} names no image")
    table.settle_centres([(os.path.join(export.root, file), image) for file, image in found.items()])
    columns = table.other_columns(list(found.values()))
    samples = [
        Sample(os.path.join(export.root, file), file, file, 0, {k: v[index] for k, v in columns.items()}, image.drawing)
        for index, (file, image) in enumerate(found.items())
    ]
    inputs = [table.rows.file] if table.rows.file else []
    passed_over = [] if split else unnamed_images(export, matches)
    return Collection(samples, len(samples), Schema(classes), inputs, skipped, passed_over, table.notes, table.problems)


def _read_tables(request: Request, vocabulary: Vocabulary) -> tuple[Export, _Table, str | None]:
    """The chosen table, and the split that is still to be found in its rows. All are read, for their classes."""
    if not is_path(request.source):
        if not tables.is_table(request.source):
            raise ValueError(f"format 'boxes' needs a CSV, a DataFrame or a dict, but got {request.source!r:.80}")
        export = Export(absolute(request.root or "."), request.text_encoding)
        return export, _Table(tables.as_rows(request.source), "the table", request, vocabulary), request.split
    export = request.export
    files = [export.file] if export.file else _find_tables(export)
    if not files:
        raise DataError(f"found no CSV with boxes in {export.source}")
    found = {file: _read_table(export, file, request, vocabulary) for file in files}
    for other in request.all_splits(_class_names):
        if other is not request:
            for name in _class_names(other):
                vocabulary.number(name)
    if len(files) == 1 and found[files[0]].split_column:
        return export, found[files[0]], request.split
    chosen = sorted(places_in_split(files, request.split, export.source))
    if len(chosen) > 1:
        raise ValueError(f"{export.source} has several tables of boxes, {some(chosen)}; give one as the source")
    return export, found[chosen[0]], ALL if request.split and found[chosen[0]].split_column else None


def _class_names(request: Request) -> list[str]:
    vocabulary = Vocabulary()
    for file in _find_tables(request.export):
        _read_table(request.export, file, request, vocabulary)
    return vocabulary.names


def _find_tables(export: Export) -> list[str]:
    return export.sniff([export.file] if export.file else export.labels(".csv", ".tsv"), is_box_table)


def _read_table(export: Export, file: str, request: Request, vocabulary: Vocabulary) -> _Table:
    path = export.path(file)
    parsed = parse_box_table(read_text(path, request.text_encoding), path)
    rows = Rows(parsed.columns, path, f"{path} line", parsed.lines, path, parsed.delimiter)
    return _Table(rows, file, request, vocabulary)


FORMAT = Format(
    "boxes",
    "a table of boxes",
    read,
    _find_tables,
    _is_in_memory,
    tables.OPTIONS,
    rank=2,
    write=write,
    holds=HOLDS,
    needs_objects=True,
)
