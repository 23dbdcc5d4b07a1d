"""The rows of a YOLO label file."""

import itertools
import re
from collections.abc import Iterable

import numpy as np

from tfpicpac._base.csv_files import parse_number
from tfpicpac._base.errors import DataError
from tfpicpac._labels.keypoints import with_visibility
from tfpicpac._labels.shapes import Shape, bounds
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief
from tfpicpac._sources.reading.classes import MAX_CLASS_ID
from tfpicpac._sources.reading.model import Drawing

Rows = list[tuple[int, str]]  # with their line numbers
KeypointShape = tuple[int, int]  # how many keypoints, and how many numbers each has
_MAX_FRACTION = 2  # a row with a larger coordinate is in pixels


def read_rows(path: str, text_encoding: str) -> Rows:
    return [(number, line) for number, line in documents.read_lines(path, text_encoding) if line[0] != "#"]


def infer_keypoint_shape(files: Iterable[Rows]) -> KeypointShape | None:
    """Tells poses from polygons by every third number after the box, which in a pose is a visibility."""
    counts, is_plain = set(), False
    for _, line in itertools.chain.from_iterable(files):
        cells = _cells(line)
        thirds = {parse_number(cell) for cell in cells[7::3]}
        is_pose = len(cells) % 3 == 2 and thirds <= {0, 1, 2}
        if is_pose and 2 in thirds:  # no fraction is 2
            return len(cells) // 3 - 1, 3
        if thirds or len(cells) == 7:
            counts.add(len(cells) // 3 - 1 if is_pose else 0)
            is_plain = is_plain or (is_pose and 1 in thirds and not {0, 1} & set(map(parse_number, cells[1:5])))
    # Some tools write only 0 and 1. A polygon has those in every third place only if it runs along the image's border.
    return (counts.pop(), 3) if is_plain and len(counts) == 1 else None


def parse_rows(file: str, lines: Rows, keypoint_shape: KeypointShape | None) -> Drawing:
    drawing = Drawing(file, relative=True)
    seen = set()
    for number, line in lines:
        where = f"line {number}"
        try:
            row = _numbers(line)
            if tuple(row) in seen:
                drawing.report(where, "it repeats an earlier row; dropped it")
                continue
            drawing.shapes.append(_shape(row, keypoint_shape, drawing, where))
            seen.add(tuple(row))
        except DataError as error:
            drawing.report_loss(where, f"{error}; dropped it")
    if lines and not drawing.shapes:  # without them, the image would pass for one that has no objects
        first = drawing.problems[0]
        raise DataError(f"no row can be read: {first.name.removeprefix(file + ' ')}: {first.reason.rpartition(';')[0]}")
    return drawing


def _numbers(line: str) -> list[float]:
    return [documents.number(cell.strip('"'), "a value") for cell in _cells(line)]


def _cells(line: str) -> list[str]:
    """Apart by spaces, with decimal points or commas; or apart by commas or semicolons."""
    cells = re.split(r"\s*;\s*|,?\s+", line.strip(";, "))
    return cells if len(cells) > 1 else line.strip(",").split(",")


def _shape(row: list[float], keypoint_shape: KeypointShape | None, drawing: Drawing, where: str) -> Shape:
    if len(row) < 5:
        raise DataError(f"it has {len(row)} numbers, and a box has 5: class, x, y, width, height")
    if row[0] % 1 or not 0 <= row[0] < MAX_CLASS_ID:
        raise DataError(f"its class is {row[0]:g}, not a whole number from 0 to {MAX_CLASS_ID - 1:,}")
    shape = Shape(int(row[0]), (0, 0, 0, 0), where=where)
    extra = row[5:]
    if keypoint_shape and len(extra) > 1:
        shape.keypoints = _keypoints(extra, *keypoint_shape)
    # One number more is a track's id or a prediction's confidence.
    coordinates = row[1:5] if len(extra) < 2 or shape.keypoints is not None else row[1 : len(row) - 1 + len(row) % 2]
    if max(map(abs, coordinates)) > _MAX_FRACTION:
        raise DataError(f"coordinates must be fractions of the image's size, but are {brief(coordinates)}")
    if len(coordinates) > 4:
        shape.rings = [np.reshape(coordinates, (-1, 2))]
        shape.box = bounds(shape.rings)
    else:
        x, y, w, h = coordinates
        shape.box = documents.ordered(x - w / 2, y - h / 2, x + w / 2, y + h / 2, lambda p: drawing.report(where, p))
    return shape


def _keypoints(values: list[float], count: int, columns: int) -> np.ndarray:
    if len(values) - count * columns not in (0, 1):
        raise DataError(f"it has {len(values)} numbers after its box, not {count} keypoints of {columns}")
    points = np.reshape(values[: count * columns], (count, columns))
    if columns == 2:
        return np.column_stack([points, 2 * (points.any(axis=1) & (points >= 0).all(axis=1))])
    return with_visibility(points)
