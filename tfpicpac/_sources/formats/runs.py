"""Kaggle's tables of run-length masks. Each row is an object, as pairs of a first pixel and a length.

Pixels count from 1, and run down each column in turn.

The runs are taken along rows if the masks hold together only that way, which a square image cannot show. An empty cell
is an image without objects.

The column may be `rle_mask`, or in a table without a `label` also `rle`, `encoding`, `annotation` or `segmentation`.
The class may follow the image's name, as in `a.jpg_1`. Other columns are as in a table of boxes.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._base.text_files import read_text
from tfpicpac._labels.shapes import Runs, Shape
from tfpicpac._sources import tables
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.reading.model import Drawing, Format, Request
from tfpicpac._sources.reading.regions import RegionReader, RegionTable, size_of
from tfpicpac._sources.rows import Rows, names_an_image
from tfpicpac._sources.table_files import rows_of_table

_NAMES = ("encodedpixels", "rlemask", "maskrle")
_VAGUE_NAMES = ("rle", "encoding", "annotation", "segmentation")
_RUNS = re.compile(r"\d+ \d+ \d+ \d+")
_IMAGE_AND_CLASS = re.compile(r"(.+?\.[A-Za-z]{3,4})_(.+)")  # as in "0002cc93b.jpg_1"
_EMPTY = ("", "-1", "nan", "na", "n/a", "none", "null")
_SAMPLE = 50  # masks, which show the direction of the runs


class _RunTable(RegionTable):
    def __init__(self, rows: Rows, name: str, request: Request) -> None:
        if (column := _find_column(rows.columns)) is None:
            raise DataError(f"{rows.source} has no column of run lengths; name it EncodedPixels")
        _separate_classes(rows)
        super().__init__(rows, name, request, [column])
        self._max_pixels = request.max_pixels
        self._cells = {self.where(row): cell for row, cell in enumerate(rows.columns[column])}

    def region(self, row: int, drawing: Drawing) -> Shape | None:
        cell = self._cells[self.where(row)]
        is_empty = is_missing(cell) or str(cell).strip().lower() in _EMPTY
        return None if is_empty else Shape(0, (0, 0, 0, 0), where=self.where(row))

    def settle(self, images: Sequence[tuple[str, Drawing]]) -> None:
        """The runs become masks once their images' sizes are known."""
        for path, drawing in images:
            shapes, drawing.shapes = drawing.shapes, []
            if not shapes or (size := size_of(path, drawing)) is None:
                continue
            for shape in shapes:
                try:
                    if size[0] * size[1] > self._max_pixels:
                        raise DataError("its size is over max_pixels")
                    shape.runs = _parse_runs(str(self._cells[shape.where]), *size)
                    drawing.shapes.append(shape)
                except DataError as error:
                    drawing.report_loss(shape.where, f"{error}; dropped it")
        shapes = [shape for _, drawing in images for shape in drawing.shapes]
        if along_rows := _run_along_rows([shape.runs for shape in shapes[:: len(shapes) // _SAMPLE + 1] if shape.runs]):
            self.notes.append("The runs were taken along rows, since down columns they would tear the masks apart.")
        for shape in shapes:
            assert shape.runs
            shape.runs = _turned(shape.runs) if along_rows else shape.runs
            shape.box = shape.runs.bounds() or shape.box


def _find_column(columns: Mapping[str, Any]) -> str | None:
    """A column with a vaguer name must look the part, and is a plain one in a table that labels whole images."""
    by_word = {csv_files.fold(name): name for name in columns}
    if found := next((by_word[word] for word in _NAMES if word in by_word), None):
        return found
    vague = [by_word[word] for word in _VAGUE_NAMES if word in by_word and "label" not in by_word]
    return next((name for name in vague if any(_RUNS.match(str(cell)) for cell in columns[name][:50])), None)


def _separate_classes(rows: Rows) -> None:
    """Some tables have the class after the image's name, in one column."""
    name, cells = next(iter(rows.columns.items()))
    matches = [_IMAGE_AND_CLASS.fullmatch(str(cell)) for cell in cells]
    if not names_an_image(cells[:20]) and any(match and is_named_as_image(match[1]) for match in matches[:20]):
        del rows.columns[name]
        rows.columns["path"] = [match[1] if match else cell for match, cell in zip(matches, cells, strict=True)]
        rows.columns["class"] = [match[2] if match else "" for match in matches]


def _parse_runs(text: str, width: int, height: int) -> Runs:
    words = text.replace(",", " ").strip("[] ").split()
    if len(words) % 2 or not all(word.isascii() and word.isdigit() and len(word) < 12 for word in words):
        raise DataError(f"{text!r:.40} is not pairs of a first pixel and a length")
    starts, lengths = np.array(words, np.int64).reshape(-1, 2).T
    edges = np.column_stack([starts - 1, starts - 1 + lengths]).ravel()
    counts = np.diff(edges, prepend=0, append=width * height)
    if counts[-1] < 0:
        raise DataError(f"its runs end at pixel {edges[-1]:,}, outside the {width}x{height} image")
    if counts.min() < 0:
        raise DataError("its runs must count from 1, in rising order, and not overlap")
    return Runs(_core.labels.format_runs(counts.tolist()), width, height)


def _run_along_rows(sample: Sequence[Runs]) -> bool:
    """Whether the masks hold together only that way, as in some sets. In a square image, nothing shows it."""
    oblong = [runs for runs in sample if runs.width != runs.height]
    down = along = 0.0  # the mean share of a mask's pixels that lack their neighbour in the next column, or row
    for runs in oblong:
        pixels = runs.to_mask().ravel("F").astype(bool)
        area = max(int(pixels.sum()), 1) * len(oblong)
        down += int((pixels[: -runs.height] & ~pixels[runs.height :]).sum()) / area
        along += int((pixels[: -runs.width] & ~pixels[runs.width :]).sum()) / area
    return along < 0.25 and down > 3 * along + 0.1


def _turned(runs: Runs) -> Runs:
    return Runs.from_mask(runs.to_mask().ravel("F").reshape(runs.height, runs.width))


def _parse(text: str, path: str) -> csv_files.Table:
    return csv_files.parse_table(text, path, {*_NAMES, *_VAGUE_NAMES}, names_an_image)


def _is_table(text: str) -> bool:
    lines = text.split("\n", 50)[:50]
    for end in (len(lines), 5, 2, 1):  # the cut may fall inside a quoted cell
        with suppress(DataError):
            return _find_column(_parse("\n".join(lines[:end]), "").columns) is not None
    return False


def _open_file(request: Request, file: str) -> _RunTable:
    path = request.export.path(file)
    return _RunTable(rows_of_table(_parse(read_text(path, request.text_encoding), path), path), file, request)


def _is_in_memory(request: Request) -> bool:
    names = tables.column_names(request.source) if tables.is_table(request.source) else []
    return any(csv_files.fold(str(name)) in _NAMES for name in names)


_READER = RegionReader("run lengths", {(".csv", ".tsv"): _is_table}, _open_file, _RunTable)
FORMAT = Format(
    "runs", "a table of run-length masks", _READER.read, _READER.find, _is_in_memory, tables.OPTIONS, rank=5
)
