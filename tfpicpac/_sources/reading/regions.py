"""What the formats share whose tables have a row for each region: one record for each image, its classes and splits."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.terminal import some
from tfpicpac._labels.shapes import Shape
from tfpicpac._records.images import upright_size
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents, tables
from tfpicpac._sources.cells import as_column, is_missing, parse_values
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.labelled_folders.finding import is_submission
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.locating import as_filename
from tfpicpac._sources.pairing import Wanted
from tfpicpac._sources.reading.classes import MAX_CLASS_ID, Vocabulary, distinct, positions_of_ids, read_names, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Lost, Request, Sample
from tfpicpac._sources.reading.sidecars import no_images, unnamed_images
from tfpicpac._sources.rows import Rows, columns_named, find_column, find_image_column
from tfpicpac._sources.split_columns import find_split_column, rows_of_split
from tfpicpac._sources.splits import ALL, places_in_split

_CLASS_NAMES = ("class", "classname", "label", "labelname", "category", "categoryname", "name", "object", "type")
_CLASS_IDS = ("classid", "categoryid", "labelid", "labels", "classes", "categories", "target")
_SIZE_NAMES = (("imagewidth", "imageheight"), ("imgwidth", "imgheight"), ("imgw", "imgh"), ("width", "height"))
_FLAG_NAMES = {"difficult": ("difficult",), "crowd": ("iscrowd", "crowd", "isgroupof")}


class Unclear(NamedTuple):
    """A cell that should be a number."""

    text: str


@dataclass
class Image:
    drawing: Drawing
    rows: list[int] = field(default_factory=list)


class RegionTable(ABC):
    """One table's images, by the names that it gives them. `geometry` are the columns that hold its regions."""

    def __init__(self, rows: Rows, name: str, request: Request, geometry: Sequence[str]) -> None:
        self.rows, self.name = rows, name
        self.notes: list[str] = []
        self.problems: list[Skipped] = []
        self.images: dict[str, Image] = {}
        self.names_file: str | None = None  # the path of a list that names its class ids
        if not rows.lines:
            raise DataError(f"{rows.source} lists no images")
        self._image_column = find_image_column(rows, request.image_column)
        self._used = {self._image_column, *geometry}
        self._class_column = find_column(rows, request.label_column, "label_column")
        self._class_column = self._class_column or self._take(_CLASS_NAMES + _CLASS_IDS)
        self._used.add(self._class_column or "")
        self._flags = {flag: column for flag, names in _FLAG_NAMES.items() if (column := self._take(names))}
        sizes = ([self._take([side]) for side in names] for names in _SIZE_NAMES)
        self._sizes = [self.numbers(rows.columns[column]) for column in next(filter(all, sizes), []) if column]
        self.split_column = find_split_column({n: cells for n, cells in rows.columns.items() if n not in self._used})
        self._only_class = request.classes[0] if request.classes and len(request.classes) == 1 else None
        if not (self._class_column or self._only_class):
            self.notes.append(
                "No column is named as the class, so there is one; label_column (--label-column) sets it."
            )

    @abstractmethod
    def region(self, row: int, drawing: Drawing) -> Shape | None:
        """Returns the row's shape without its class, or None if the row lists an image that has no objects."""

    @abstractmethod
    def settle(self, images: Sequence[tuple[str, Drawing]]) -> None:
        """Finishes the shapes with what only the images can tell. Each is given with its path."""

    def read_images(self, vocabulary: Vocabulary) -> None:
        for row, name in enumerate(self.rows.columns[self._image_column]):
            if is_missing(name):
                self.problems.append(Lost(self.place(row), "it names no image; dropped it"))
                continue
            name = as_filename(name, self.place, row)
            if name not in self.images:
                size = documents.stated_size(*(side[row] for side in self._sizes)) if self._sizes else None
                self.images[name] = Image(Drawing(self.name, size=size))
            image = self.images[name]
            image.rows.append(row)
            try:
                if shape := self.region(row, image.drawing):
                    self._describe(shape, row, vocabulary)
                    image.drawing.shapes.append(shape)
            except DataError as error:
                image.drawing.report_loss(self.where(row), f"{error}; dropped it")

    def _describe(self, shape: Shape, row: int, vocabulary: Vocabulary) -> None:
        for flag, column in self._flags.items():
            value = self.rows.columns[column][row]
            setattr(shape, flag, not is_missing(value) and documents.flag(value, flag))
        name = self.rows.columns[self._class_column][row] if self._class_column else self._only_class or "object"
        shape.label = vocabulary.number("" if is_missing(name) else re.sub(r"^(\d+)[.,]0+$", r"\1", str(name)))

    def other_columns(self, images: Sequence[Image]) -> dict[str, np.ndarray]:
        """Those with one value for each image."""
        columns = {}
        for name, values in self.rows.columns.items():
            if name in self._used:
                continue
            if all(len({str(values[row]) for row in image.rows}) == 1 for image in images):
                firsts = self._typed([values[image.rows[0]] for image in images])
                columns[name] = as_column(name, firsts, lambda index: self.place(images[index].rows[0]))
            elif self._may_hold_classes(values):
                raise DataError(
                    f"{self.rows.source} has no column named as the class, and {name!r} differs between the objects of "
                    f"an image. If it has their classes, pass label_column={name!r} (--label-column); if all are of "
                    "one class, name that in classes (--classes)"
                )
            else:
                self.notes.append(f"Left out column {name!r}, which differs between the objects of an image.")
        return columns

    def _may_hold_classes(self, values: Any) -> bool:
        """For a column that would otherwise be left out."""
        if self._class_column or self._only_class:
            return False
        return all(isinstance(value, str) or is_missing(value) for value in self._typed(values))

    def _typed(self, values: Any) -> Any:
        return parse_values(values, self.rows.delimiter) if self.rows.delimiter else values

    def place(self, row: int) -> str:
        return f"{self.name} {self.where(row)}"

    def where(self, row: int) -> str:
        return f"{'line' if self.rows.file else 'row'} {self.rows.lines[row]}"

    def _take(self, names: Sequence[str]) -> str | None:
        column = next((name for name in columns_named(self.rows, names) if name not in self._used), None)
        self._used.add(column or "")
        return column

    def numbers(self, values: Any) -> list[Any]:
        """Numbers, None for empty cells, and Unclear for any other."""
        delimiter = self.rows.delimiter
        if not delimiter:
            return [None if is_missing(value) else np.asarray(value).tolist() for value in values]
        if column_of_numbers := csv_files.parse_numbers(values, delimiter):
            return column_of_numbers
        return [
            found[1] if (found := csv_files.parse_numbers(["0", cell], delimiter)) else Unclear(cell) for cell in values
        ]


def size_of(path: str, drawing: Drawing) -> tuple[int, int] | None:
    """The (width, height) that the drawing spans. None if its image cannot be read, which the import will report."""
    try:
        return (1, 1) if drawing.relative else drawing.size or upright_size(read_bytes(path, documents.MAX_FILE_BYTES))
    except DataError:
        return None


@dataclass(frozen=True)
class RegionReader:
    """Reads a format.

    Attributes:
        regions: What its rows are, for messages.
        signs: For the suffixes that its files have, a test of their text.
        open_file: Returns the table in the request's file, whose name is given.
        open_rows: Returns the table that the rows of a DataFrame or dict are.
    """

    regions: str
    signs: Mapping[tuple[str, ...], Callable[[str], bool]]
    open_file: Callable[[Request, str], RegionTable]
    open_rows: Callable[[Rows, str, Request], RegionTable]

    def find(self, export: Export) -> list[str]:
        if export.file:  # whatever its suffix
            return export.sniff([export.file], lambda text: any(test(text) for test in self.signs.values()))
        found = (export.sniff(export.labels(*suffixes), test) for suffixes, test in self.signs.items())
        return sorted(name for names in found for name in names if not is_submission(name))

    def read(self, request: Request) -> Collection:
        vocabulary, inputs = Vocabulary(), list[str]()
        export, table, split = self._choose_table(request, vocabulary, inputs)
        wanted = set(rows_of_split(table.split_column, len(table.rows.lines), split, table.rows.source))
        images = {name: image for name, image in table.images.items() if wanted.intersection(image.rows)}
        names, classes = _name_classes(vocabulary, table, request)
        relabel((image.drawing for image in images.values()), names, classes)
        matches = export.find_images([Wanted(table.name if table.rows.file else "", name) for name in images])
        found: dict[str, Image] = {}
        skipped = []
        for (name, image), (file, reason) in zip(images.items(), matches, strict=True):
            if file is None:
                skipped.append(Skipped(f"{table.place(image.rows[0])} ({name})", reason))
            elif (first := found.setdefault(file, image)) is not image:  # its path is spelled in two ways
                first.rows += image.rows
                first.drawing.shapes += image.drawing.shapes
                first.drawing.problems += image.drawing.problems
        if not found:
            raise no_images(export, skipped) if skipped else DataError(f"{table.rows.source} names no image")
        table.settle([(os.path.join(export.root, file), image.drawing) for file, image in found.items()])
        columns = table.other_columns(list(found.values()))
        samples = [
            Sample(
                os.path.join(export.root, file), file, file, 0, {k: v[at] for k, v in columns.items()}, image.drawing
            )
            for at, (file, image) in enumerate(found.items())
        ]
        inputs += [table.names_file] if table.names_file else []
        passed_over = [] if split else unnamed_images(export, matches)
        schema = Schema(classes)
        return Collection(samples, len(samples), schema, inputs, skipped, passed_over, table.notes, table.problems)

    def _choose_table(
        self, request: Request, vocabulary: Vocabulary, inputs: list[str]
    ) -> tuple[Export, RegionTable, str | None]:
        """The chosen table, and the split that is still to be found in its rows. All are read, for their classes."""
        if not is_path(request.source):
            if not tables.is_table(request.source):
                raise ValueError(f"{self.regions} need a CSV, a DataFrame or a dict, but got {request.source!r:.80}")
            table = self.open_rows(tables.as_rows(request.source), "the table", request)
            table.read_images(vocabulary)
            return Export(absolute(request.root or "."), request.text_encoding), table, request.split
        export = request.export
        files = [export.file] if export.file else self.find(export)
        if not files:
            raise DataError(f"found no CSV with {self.regions} in {export.source}")
        found = {file: self.open_file(request, file) for file in files}
        inputs += map(export.path, files)
        for table in found.values():
            table.read_images(vocabulary)
        for other in request.all_splits(self._class_names):
            for name in self._class_names(other) if other is not request else ():
                vocabulary.number(name)
        if len(files) == 1 and found[files[0]].split_column:
            return export, found[files[0]], request.split
        chosen = sorted(places_in_split(files, request.split, export.source))
        if len(chosen) > 1:
            raise ValueError(
                f"{export.source} has several tables of {self.regions}, {some(chosen)}; give one as the source"
            )
        return export, found[chosen[0]], ALL if request.split and found[chosen[0]].split_column else None

    def _class_names(self, request: Request) -> list[str]:
        vocabulary = Vocabulary()
        for file in self.find(request.export):
            self.open_file(request, file).read_images(vocabulary)
        return vocabulary.names


def _name_classes(vocabulary: Vocabulary, table: RegionTable, request: Request) -> tuple[list[str], list[str]]:
    """Returns the class of each word in the vocabulary, and the classes in order. Ids keep their values."""
    names = vocabulary.names
    if not all(re.fullmatch(r"0|[1-9][0-9]{0,8}", name) and int(name) < MAX_CLASS_ID for name in names):
        return names, request.classes or vocabulary.in_order(table.rows.source)
    count = max(map(int, names), default=-1) + 1
    if table.names_file:
        listed = read_names(table.names_file, request.text_encoding)
        positions = positions_of_ids(table.names_file, request.text_encoding, set(map(int, names)))
        if max(positions.values(), default=-1) >= len(listed):
            raise DataError(f"{table.rows.source} has class {count - 1}, but {table.names_file} ends before it; add it")
        listed = distinct(listed, range(len(listed)))
        return [listed[positions[int(name)]] for name in names], request.classes or listed
    classes = request.classes or list(map(str, range(count)))
    if not set(names) <= set(classes):
        names = [classes[int(name)] if int(name) < len(classes) else name for name in names]
    return names, classes
