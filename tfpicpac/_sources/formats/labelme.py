"""LabelMe's JSON, one file for each image."""

import base64
import functools
import itertools
import math
import re
from contextlib import suppress
from posixpath import splitext
from typing import NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.names import unknown_class
from tfpicpac._labels.shapes import POINT_RADIUS, Runs, Shape, bounds, ellipse
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.class_names import ClassIndex
from tfpicpac._sources.documents import brief, class_name
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import MISSING
from tfpicpac._sources.reading import sidecars
from tfpicpac._sources.reading.classes import Vocabulary, find_name_file, read_names, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Format, Request, Sample

_IGNORE, _BACKGROUND = "__ignore__", "_background_"
_LINE_WIDTH = 10  # pixels, as LabelMe draws a line into a mask
_POINTS = {"rectangle": 2, "circle": 2, "mask": 2, "line": 2, "linestrip": 2, "point": 1, "points": 1}  # the fewest
_POINTS |= dict.fromkeys(("polygon", "oriented_rectangle", "rotation", "quadrilateral"), 3)


class _Names(NamedTuple):
    """What all the splits of an export share."""

    classes: Vocabulary
    keypoints: Vocabulary
    flags: Vocabulary


class _Parser:
    def __init__(self, export: Export, max_pixels: int, names: _Names) -> None:
        self._export, self._max_pixels = export, max_pixels
        self.vocabulary, self.keypoints, self.flag_names = names
        self.image_names: dict[str, str] = {}
        self.flags: dict[str, dict[str, bool]] = {}
        self.with_image: set[str] = set()

    def parse(self, file: str) -> Drawing | None:
        document = documents.read_json(self._export.path(file), self._export.text_encoding)
        if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
            return None
        if isinstance(name := document.get("imagePath"), str):
            self.image_names[file] = name
        if isinstance(flags := document.get("flags"), dict):
            self.flags[file] = {class_name(name): bool(value) for name, value in flags.items() if name != _IGNORE}
            for name in self.flags[file]:
                self.flag_names.number(name)
        if document.get("imageData"):
            self.with_image.add(file)
        drawing = Drawing(file, size=documents.stated_size(document.get("imageWidth"), document.get("imageHeight")))
        groups: dict[object, list[tuple[str, Shape]]] = {}
        for position, entry in enumerate(document["shapes"], 1):
            where = f"shape {position}"
            try:
                name, shape = self._shape(entry, drawing, where)
                if name == _BACKGROUND:
                    self._erase(shape, [part for group in groups.values() for _, part in group], drawing)
                else:
                    group = entry.get("group_id")
                    groups.setdefault(where if group is None else (brief(group),), []).append((name, shape))
            except DataError as error:
                drawing.report_loss(where, f"{error}; dropped it")
        for group in groups.values():
            drawing.shapes += self._objects(group, drawing)
        return drawing

    def _shape(self, entry: object, drawing: Drawing, where: str) -> tuple[str, Shape]:
        if not isinstance(entry, dict):
            raise DataError(f"it is {brief(entry)}, not a shape")
        name, kind = class_name(entry.get("label")), entry.get("shape_type") or "polygon"
        kind = kind.strip().lower() if isinstance(kind, str) else brief(kind)
        if kind not in _POINTS:
            raise DataError(f"its shape_type is {brief(kind)}, which is none of {', '.join(_POINTS)}")
        points = documents.numbers(entry.get("points"), "points", 2)
        if len(points) < _POINTS[kind]:
            raise DataError(f"a {kind} needs {_POINTS[kind]} points, but it has {len(points)}")
        shape = Shape(0, bounds([points]), difficult=entry.get("difficult") is True, where=where)
        if kind in ("circle", "point"):
            (x, y), radius = points[0].tolist(), math.dist(*points[:2]) if kind == "circle" else POINT_RADIUS
            shape.kind = "ellipse" if kind == "circle" else "point"
            shape.box = (x - radius, y - radius, x + radius, y + radius)
        elif kind == "mask":
            self._set_mask(shape, self._place_mask(entry.get("mask"), shape, drawing))
        elif kind != "rectangle":
            shape.rings = [points] if _POINTS[kind] == 3 else _thicken(points, kind != "points")
            shape.box = bounds(shape.rings)
        return name, shape

    def _objects(self, group: list[tuple[str, Shape]], drawing: Drawing) -> list[Shape]:
        """A group's shapes of one name are one object. If it has one object and points, they are its keypoints."""
        owners = {name for name, shape in group if shape.kind != "point"}
        joints = [(name, shape) for name, shape in group if len(owners) == 1 and name not in owners]
        joints = joints if len(dict(joints)) == len(joints) else []
        parts: dict[str, list[Shape]] = {}
        for name, shape in group:
            if not joints or name in owners:
                parts.setdefault(name, []).append(shape)
        objects = []
        for name, shapes in parts.items():
            shape = self._merge(shapes, drawing)
            shape.label, shape.crowd = self.vocabulary.number(name), name == _IGNORE
            if joints:
                rows = [self.keypoints.number(joint) for joint, _ in joints]
                shape.keypoints = np.zeros((max(rows) + 1, 3))
                shape.keypoints[rows] = [(p.box[0] + POINT_RADIUS, p.box[1] + POINT_RADIUS, 2) for _, p in joints]
            objects.append(shape)
        return objects

    def _merge(self, shapes: list[Shape], drawing: Drawing) -> Shape:
        first = shapes[0]
        if len(shapes) > 1 and any(shape.runs for shape in shapes):
            self._set_mask(first, functools.reduce(np.logical_or, (self._draw(shape, drawing) for shape in shapes)))
        elif len(shapes) > 1:
            first.rings, first.kind = [ring for shape in shapes for ring in _rings(shape)], "rect"
            first.box = bounds(first.rings)
        return first

    def _erase(self, hole: Shape, earlier: list[Shape], drawing: Drawing) -> None:
        """LabelMe paints in order, so background over an object is a hole in it."""
        erased = self._draw(hole, drawing)
        for shape in earlier:
            (x0, y0, x1, y1), (left, top, right, bottom) = shape.box, hole.box
            near = x0 < right and left < x1 and y0 < bottom and top < y1
            if near and shape.kind != "point" and ((mask := self._draw(shape, drawing)) & erased).any():
                self._set_mask(shape, mask & ~erased)

    def _canvas(self, drawing: Drawing) -> np.ndarray:
        if drawing.size is None or math.prod(drawing.size) > min(self._max_pixels, 2**32 - 1):
            raise DataError("its mask needs imageWidth and imageHeight, within max_pixels")
        return np.zeros(drawing.size[::-1], np.uint8)

    def _draw(self, shape: Shape, drawing: Drawing) -> np.ndarray:
        import cv2

        if shape.runs:
            return shape.runs.to_mask()
        canvas = self._canvas(drawing)
        for ring in _rings(shape):
            cv2.fillPoly(canvas, [np.rint((ring - 0.5) * 16).astype(np.int32)], 1, shift=4)
        return canvas.view(bool)

    def _place_mask(self, text: object, shape: Shape, drawing: Drawing) -> np.ndarray:
        """A mask is a small PNG that starts at the shape's first corner."""
        patch = _core.codecs.decode_mask(_from_base64(text, "mask"), max_pixels=self._max_pixels) > 0
        canvas, left, top = self._canvas(drawing), int(shape.box[0]), int(shape.box[1])
        patch = patch[max(-top, 0) :, max(-left, 0) :]
        window = canvas[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
        window[...] = patch[: window.shape[0], : window.shape[1]]
        return canvas

    @staticmethod
    def _set_mask(shape: Shape, mask: np.ndarray) -> None:
        shape.runs, shape.rings, shape.kind = Runs.from_mask(mask), (), "rect"
        shape.box = shape.runs.bounds() or (0, 0, 0, 0)


def read(request: Request) -> Collection:
    export = request.export
    names = _Names(Vocabulary(), Vocabulary(), Vocabulary())
    parser = _Parser(export, request.max_pixels, names)
    # The splits are read in one order, since keypoints and flags are numbered as they are met.
    for other in request.all_splits(_class_names):
        if other is request:
            items = sidecars.read_all(export, export.labels(".json"), parser.parse)
        else:
            sidecars.read_sibling(other.export, ".json", _Parser(other.export, request.max_pixels, names).parse)
    items = sidecars.in_split(sidecars.add_images(export, items, parser.image_names), request.split, export.source)
    embedded = [item for item in items if item.fault == MISSING.reason and item.file in parser.with_image]
    for item in embedded:
        item.image, item.fault = splitext(item.name)[0], ""
    collection = sidecars.collect(export, items, Schema())
    samples = [(sample, sample.drawing) for sample in collection.samples if sample.drawing]
    inside = {item.file for item in embedded}
    for sample, drawing in samples:
        if drawing.file in inside:
            sample.embedded = functools.partial(_embedded_image, export.path(drawing.file), export.text_encoding)
    flag_names = names.flags.names
    if flag_names and not parser.vocabulary.names and all(sum(flags.values()) < 2 for flags in parser.flags.values()):
        _label_by_flags(collection, samples, parser.flags, request.classes or flag_names)
        return collection
    for sample, drawing in samples:
        sample.columns = {name: parser.flags.get(drawing.file, {}).get(name, False) for name in flag_names}
    _label_by_shapes(collection, [drawing for _, drawing in samples], parser, request)
    return collection


def _class_names(request: Request) -> list[str]:
    parser = _Parser(request.export, request.max_pixels, _Names(Vocabulary(), Vocabulary(), Vocabulary()))
    sidecars.read_sibling(request.export, ".json", parser.parse)
    return parser.vocabulary.names or parser.flag_names.names


def _label_by_flags(
    collection: Collection, samples: list[tuple[Sample, Drawing]], flags: dict[str, dict[str, bool]], classes: list[str]
) -> None:
    labelled, index = [], ClassIndex(classes)
    for sample, drawing in samples:
        name = next((name for name, value in flags.get(drawing.file, {}).items() if value), None)
        if name is None:
            collection.skipped.append(Skipped(drawing.file, "no flag is set, so it has no class"))
        elif (label := index.find(name)) is None:
            raise ValueError(f"{drawing.file}: {unknown_class(name, classes)}")
        else:
            collection.problems += drawing.problems
            sample.label, sample.drawing = label, None
            labelled.append(sample)
    collection.samples, collection.count, collection.schema.classes = labelled, len(labelled), classes
    collection.notes.append("There are no shapes, so each image's flag is its class.")


def _label_by_shapes(collection: Collection, drawings: list[Drawing], parser: _Parser, request: Request) -> None:
    names, keypoints = parser.vocabulary.names, parser.keypoints.names
    classes = request.classes or _ordered_classes(request.export, parser)
    for drawing in drawings:
        for shape in drawing.shapes:
            if shape.keypoints is not None:
                shape.keypoints = np.pad(shape.keypoints, ((0, len(keypoints) - len(shape.keypoints)), (0, 0)))
            if shape.crowd and _IGNORE not in classes:
                drawing.report(shape.where, f"{_IGNORE} is not in classes; dropped it")
        drawing.shapes = [shape for shape in drawing.shapes if not shape.crowd or _IGNORE in classes]
    relabel(drawings, names, classes)
    collection.schema.classes = classes
    if keypoints:
        collection.schema.other["keypoints"] = describe_keypoints(keypoints)


def _ordered_classes(export: Export, parser: _Parser) -> list[str]:
    """As the export lists them, or else sorted. What is to be ignored comes last."""
    file = None if export.file else find_name_file(export.others(".txt"))
    listed = read_names(export.path(file), export.text_encoding) if file else []
    declared = [name for name in listed if name not in parser.keypoints.names]
    usual = [name for name in parser.vocabulary.in_order(export.source, declared) if name not in (_IGNORE, _BACKGROUND)]
    return usual + [_IGNORE] * (_IGNORE in parser.vocabulary.names)


def _rings(shape: Shape) -> list[np.ndarray]:
    return list(shape.rings) or [documents.corners(shape.box) if shape.kind == "rect" else ellipse(shape.box)]


def _thicken(points: np.ndarray, joined: bool) -> list[np.ndarray]:
    """A rectangle along each segment, or a disc on each point."""
    radius = _LINE_WIDTH / 2
    rings = []
    for start, end in itertools.pairwise(points) if joined else ():
        if length := math.dist(start, end):
            across = (end - start)[::-1] * (radius / length, -radius / length)
            rings.append(np.array([start + across, end + across, end - across, start - across]))
    return rings or [ellipse((x - radius, y - radius, x + radius, y + radius)) for x, y in points.tolist()]


def _from_base64(text: object, name: str) -> bytes:
    if isinstance(text, str):
        with suppress(ValueError):
            return base64.b64decode(text.rpartition(",")[2])
    raise DataError(f"its {name} is not base64")


def _embedded_image(path: str, text_encoding: str) -> bytes:
    return _from_base64(documents.read_json(path, text_encoding).get("imageData"), "imageData")


def _is_labelme(text: str) -> bool:
    return bool(re.search(r'"shapes"\s*:', text) and re.search(r'"(imagePath|imageData|shape_type)"\s*:', text))


FORMAT = Format("labelme", "LabelMe labels", read, lambda export: export.sniff(export.labels(".json"), _is_labelme))
