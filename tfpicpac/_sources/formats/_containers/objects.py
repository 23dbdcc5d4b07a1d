"""Making a row's objects from its parallel lists."""

import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfpicpac._base.box_formats import check_format
from tfpicpac._base.errors import DataError
from tfpicpac._labels.keypoints import with_visibility
from tfpicpac._labels.shapes import Runs, Shape
from tfpicpac._sources import documents
from tfpicpac._sources.formats._centres import are_centres, are_corners
from tfpicpac._sources.formats._containers.layout import Layout, as_file
from tfpicpac._sources.formats._containers.model import Blob, Row, as_list
from tfpicpac._sources.formats._containers.survey import Split
from tfpicpac._sources.formats.coco.annotations import add_outline
from tfpicpac._sources.reading.mask_pixels import read_values
from tfpicpac._sources.reading.model import Drawing

_LOOKED_AT = 200  # images with boxes
_SAY_WHICH = "rename it to xyxy, xywh or center_xywh"


class ObjectReader:
    """`splits` are all of the set's. The first of their boxes settle what the numbers mean, if nothing states it."""

    def __init__(self, layout: Layout, split: Split, splits: Sequence[Split]) -> None:
        self._layout, self._max_pixels = layout, split.request.max_pixels
        self.notes: list[str] = []
        self.keypoint_count = 0
        rows = list(itertools.islice(self._rows_with_boxes([split] if layout.box_format else splits), _LOOKED_AT))
        sides = [abs(box).max() for _, row in rows for box in self._boxes(row)]
        is_stated = layout.is_ours or layout.boxes[0] in split.declared.box_formats
        self._relative = layout.box_format.startswith("rel_") if is_stated else bool(sides and np.median(sides) < 1.5)
        name = layout.box_format.removeprefix("rel_") or self._find_format(rows)
        self._format = check_format("the boxes' format", name)
        if not layout.box_format:
            units = "fractions of the image's size" if self._relative else "pixels"
            self.notes.append(f"{layout.boxes[0]!r} was taken as {name}, in {units}.")
        if keypoints := layout.object_parts.get("keypoints"):
            self.keypoint_count = self._count_keypoints(split, keypoints)

    def _rows_with_boxes(self, splits: Sequence[Split]) -> Iterator[tuple[str, Row]]:
        for path, index, row in (found for split in splits for found in split.rows(not self._layout.box_format)):
            try:
                if len(self._boxes(row)):
                    yield f"{path} record {index}", row
            except DataError as error:
                raise DataError(f"{path} record {index}: {error}") from None

    def _find_format(self, rows: list[tuple[str, Row]]) -> str:
        """Hugging Face documents a top left corner and a size, but many sets have two corners."""
        images = []
        for place, row in rows:
            if isinstance(blob := row.get(self._layout.image), Blob):
                shapes = [Shape(0, (x, y, x + w, y + h)) for x, y, w, h in self._boxes(row).tolist()]
                images.append((as_file(place, blob), Drawing(place, shapes, relative=self._relative)))
        if are_corners(images):
            return "xyxy"
        source = f"{rows[0][0] if rows else ''}, {self._layout.boxes[0]!r}"
        return "center_xywh" if are_centres(images, source, _SAY_WHICH) else "xywh"

    def _count_keypoints(self, split: Split, column: str) -> int:
        for path, index, row in split.rows(with_images=False):
            try:
                if (count := len(self._boxes(row))) and as_list(row.get(column)):
                    return len(documents.numbers(row[column], column, 3)) // count
            except DataError as error:
                raise DataError(f"{path} record {index}: {error}") from None
        return 0

    def _boxes(self, row: Row) -> np.ndarray:
        names = self._layout.boxes
        if len(names) == 1:
            cell = as_list(row.get(names[0]))
            if any(isinstance(box, list) and len(box) != 4 for box in cell):
                raise DataError(f"{names[0]} must be [objects, 4], but is {documents.brief(cell)}")
            return documents.numbers(cell, names[0], 4)
        sides = {name: as_list(row.get(name)) for name in names}
        _require_equal_lengths(sides)
        return documents.numbers(list(zip(*sides.values(), strict=True)), names[0].rpartition("/")[0] or "a box", 4)

    def read(self, row: Row, place: str, labels: list[float | None] | None, default_label: int) -> Drawing:
        """Raises DataError for lists of the wrong shapes or lengths. A fault in one object goes to the drawing."""
        boxes = self._format.to_xyxy(self._boxes(row)).tolist()
        parts = {part: cell for part, name in self._layout.object_parts.items() if (cell := as_list(row.get(name)))}
        if "keypoints" in parts:
            points = documents.numbers(parts["keypoints"], "keypoints", 3 * max(self.keypoint_count, 1))
            parts["keypoints"] = list(points.reshape(len(points), -1, 3))
        lists = {self._layout.boxes[0]: boxes} | {self._layout.object_parts[part]: cell for part, cell in parts.items()}
        if self._layout.box_labels and labels is not None:
            lists[self._layout.box_labels.name] = labels
        _require_equal_lengths(lists)
        drawing = Drawing(place, relative=self._relative)
        for index, (x0, y0, x1, y1) in enumerate(boxes):
            where, label = f"object {index}", default_label if labels is None else labels[index]
            if label is None or label < 0 or label != int(label):
                drawing.report_loss(where, "it has no class; dropped it")
                continue
            box = documents.ordered(x0, y0, x1, y1, functools.partial(drawing.report, where))
            drawing.shapes.append(shape := Shape(int(label), box, where=where))
            try:
                self._add_parts(shape, {part: cell[index] for part, cell in parts.items()}, drawing)
            except DataError as error:
                drawing.report_loss(where, f"{error}; only its box is kept")
        _to_pixels_of_masks(drawing)
        return drawing

    def _add_parts(self, shape: Shape, parts: dict[str, Any], drawing: Drawing) -> None:
        shape.crowd = documents.flag(parts.get("crowd"), "crowd")
        shape.difficult = documents.flag(parts.get("difficult"), "difficult")
        if isinstance(area := parts.get("area"), int | float) and 1 < area < 1e30:  # a smaller one is a fraction
            shape.area = area
        if "keypoints" in parts and parts["keypoints"].any():
            shape.keypoints = with_visibility(parts["keypoints"])
        if isinstance(mask := parts.get("mask"), Blob):
            shape.runs = Runs.from_mask(read_values(mask.data, self._max_pixels))
        if outline := parts.get("segmentation"):
            problems: list[str] = []
            try:
                outline = json.loads(outline) if isinstance(outline, str) else outline
            except (ValueError, RecursionError):
                raise DataError(f"segmentation is {documents.brief(outline)}, which is not JSON") from None
            add_outline(shape, outline, problems)
            for problem in problems:
                drawing.report(shape.where, problem)


def _to_pixels_of_masks(drawing: Drawing) -> None:
    """The Object Detection API's boxes are fractions, but its masks are in pixels, and a drawing has one frame."""
    runs = next((shape.runs for shape in drawing.shapes if shape.runs), None)
    if drawing.relative and runs:
        drawing.relative, drawing.size = False, (runs.width, runs.height)
        for shape in drawing.shapes:
            x0, y0, x1, y1 = shape.box
            shape.box = x0 * runs.width, y0 * runs.height, x1 * runs.width, y1 * runs.height


def _require_equal_lengths(lists: dict[str, list[Any]]) -> None:
    lengths = {name: len(values) for name, values in lists.items()}
    if len(set(lengths.values())) > 1:
        raise DataError(f"each feature needs a value for each object, but they have the lengths {lengths}")
