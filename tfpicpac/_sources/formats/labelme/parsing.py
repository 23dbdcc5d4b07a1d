"""From the shapes in one of LabelMe's files to objects."""

import base64
import functools
import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import POINT_RADIUS, Box, Runs, Shape, bounds, fill
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, class_name
from tfpicpac._sources.exports import Export
from tfpicpac._sources.reading.classes import Vocabulary
from tfpicpac._sources.reading.model import Drawing
from tfpicpac._sources.reading.outlines import rings_of, thicken

IGNORE, BACKGROUND = "__ignore__", "_background_"
_POINTS = {"rectangle": 2, "circle": 2, "mask": 2, "line": 2, "linestrip": 2, "point": 1, "points": 1}  # the fewest
_POINTS |= dict.fromkeys(("polygon", "oriented_rectangle", "rotation", "quadrilateral"), 3)


class Names(NamedTuple):
    """What all the splits of an export share."""

    classes: Vocabulary
    keypoints: Vocabulary
    flags: Vocabulary


class _Part(NamedTuple):
    """A shape as the file has it. Those of one name and group are one object."""

    name: str
    group: str
    shape: Shape
    is_hidden: bool


class Parser:
    def __init__(self, export: Export, max_pixels: int, names: Names) -> None:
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
            self.flags[file] = {class_name(name): bool(value) for name, value in flags.items() if name != IGNORE}
            for name in self.flags[file]:
                self.flag_names.number(name)
        if document.get("imageData"):
            self.with_image.add(file)
        drawing = Drawing(file, size=documents.stated_size(document.get("imageWidth"), document.get("imageHeight")))
        drawing.shapes = self._read_shapes(document["shapes"], drawing)
        return drawing

    def _read_shapes(self, entries: list[Any], drawing: Drawing) -> list[Shape]:
        painted: list[_Part] = []
        broken = set()  # the groups that lost a shape
        for position, entry in enumerate(entries, 1):
            where = f"shape {position}"
            group_id = entry.get("group_id") if isinstance(entry, dict) else None
            group = where if group_id is None else f"group {brief(group_id)}"
            try:
                name, shape = self._shape(entry, drawing, where)
                if name == BACKGROUND:  # LabelMe paints in order, so background over an object is a hole in it
                    self._erase(shape, [part.shape for part in painted], drawing)
                else:
                    painted.append(_Part(name, group, shape, is_hidden=_has_flag(entry, "hidden", "occluded")))
            except DataError as error:
                drawing.report_loss(where, f"{error}; dropped it")
                broken.add(group)
        self._keep_paint_order(painted, drawing)
        groups: dict[str, list[_Part]] = {}
        for part in painted:
            groups.setdefault(part.group, []).append(part)
        for group in sorted(broken & groups.keys()):
            if all(part.shape.kind == "point" for part in groups[group]):  # which would pass for objects
                del groups[group]
                drawing.report_loss(group, "only its points are left; dropped them")
        # An object is its first part, and so keeps that one's place.
        objects = {shape.where for parts in groups.values() for shape in self._objects(parts, drawing)}
        return [part.shape for part in painted if part.shape.where in objects]

    def _keep_paint_order(self, painted: list[_Part], drawing: Drawing) -> None:
        """An object is painted whole, in its first part's turn. So its later parts are cut from what they covered."""
        firsts: dict[tuple[str, str], int] = {}
        turns = [firsts.setdefault((part.name, part.group), index) for index, part in enumerate(painted)]
        for index, (part, turn) in enumerate(zip(painted, turns, strict=True)):
            between = (painted[other].shape for other in range(turn + 1, index) if turns[other] > turn)
            if part.shape.kind == "point" or not (covered := [shape for shape in between if shape.has_outline]):
                continue
            boxes = [shape.box for shape in covered]
            try:
                self._erase(part.shape, covered, drawing)
            except DataError as error:
                drawing.report(part.shape.where, f"{error}; left it under the shapes between it and its group's first")
            for shape, box in zip(covered, boxes, strict=True):
                shape.box = box  # as any other shape keeps its box where it is covered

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
        shape = Shape(0, bounds([points]), where=where)
        shape.crowd = name == IGNORE or _has_flag(entry, "crowd", "iscrowd")
        shape.difficult = _has_flag(entry, "difficult")
        if kind in ("circle", "point"):
            (x, y), radius = points[0].tolist(), math.dist(*points[:2]) if kind == "circle" else POINT_RADIUS
            shape.kind = "ellipse" if kind == "circle" else "point"
            shape.box = (x - radius, y - radius, x + radius, y + radius)
        elif kind == "mask":
            self._set_mask(shape, self._place_mask(entry.get("mask"), shape, drawing))
        elif kind != "rectangle":
            shape.rings = [points] if _POINTS[kind] == 3 else thicken(points, kind != "points").rings
            shape.box = bounds(shape.rings)
        return name, shape

    def _objects(self, group: list[_Part], drawing: Drawing) -> list[Shape]:
        """A group's shapes of one name are one object. If it has one object and points, they are its keypoints."""
        owners = {part.name for part in group if part.shape.kind != "point"}
        joints = [part for part in group if len(owners) == 1 and part.name not in owners]
        joints = joints if len({joint.name for joint in joints}) == len(joints) else []
        parts: dict[str, list[Shape]] = {}
        for part in group:
            if not joints or part.name in owners:
                parts.setdefault(part.name, []).append(part.shape)
        objects = []
        for name, shapes in parts.items():
            shape = self._merge(shapes, drawing)
            shape.label = self.vocabulary.number(name)
            if joints:
                rows = [self.keypoints.number(joint.name) for joint in joints]
                shape.keypoints = np.zeros((max(rows) + 1, 3))
                for row, joint in zip(rows, joints, strict=True):
                    left, top, _, _ = joint.shape.box
                    shape.keypoints[row] = left + POINT_RADIUS, top + POINT_RADIUS, 1 if joint.is_hidden else 2
            objects.append(shape)
        return objects

    def _merge(self, shapes: list[Shape], drawing: Drawing) -> Shape:
        first = shapes[0]
        if len(shapes) > 1 and any(shape.runs for shape in shapes):
            self._set_mask(first, functools.reduce(np.logical_or, (self._draw(shape, drawing) for shape in shapes)))
        elif len(shapes) > 1:
            first.rings, first.kind = [ring for shape in shapes for ring in rings_of(shape)], "rect"
            first.box = bounds(first.rings)
        return first

    def _erase(self, hole: Shape, earlier: list[Shape], drawing: Drawing) -> None:
        touched = [shape for shape in earlier if shape.kind != "point" and _overlap(shape.box, hole.box)]
        if not touched:
            return
        erased = self._draw(hole, drawing)
        for shape in touched:
            if ((mask := self._draw(shape, drawing)) & erased).any():
                self._set_mask(shape, mask & ~erased)

    def _size(self, drawing: Drawing) -> tuple[int, int]:
        if drawing.size is None or math.prod(drawing.size) > min(self._max_pixels, 2**32 - 1):
            raise DataError("its mask needs imageWidth and imageHeight, within max_pixels")
        return drawing.size

    def _draw(self, shape: Shape, drawing: Drawing) -> np.ndarray:
        return shape.runs.to_mask() if shape.runs else fill(rings_of(shape), *self._size(drawing))

    def _place_mask(self, text: object, shape: Shape, drawing: Drawing) -> np.ndarray:
        """A mask is a small PNG that starts at the pixel nearest to the shape's first corner."""
        patch = _core.codecs.decode_mask(from_base64(text, "mask"), max_pixels=self._max_pixels) > 0
        canvas, left, top = np.zeros(self._size(drawing)[::-1], bool), round(shape.box[0]), round(shape.box[1])
        patch = patch[max(-top, 0) :, max(-left, 0) :]
        window = canvas[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
        window[...] = patch[: window.shape[0], : window.shape[1]]
        return canvas

    @staticmethod
    def _set_mask(shape: Shape, mask: np.ndarray) -> None:
        shape.runs, shape.rings, shape.kind = Runs.from_mask(mask), (), "rect"
        shape.box = shape.runs.bounds() or (0, 0, 0, 0)


def _has_flag(entry: dict[str, Any], *names: str) -> bool:
    """LabelMe has a shape's flags under "flags", and X-AnyLabeling has some beside its label."""
    flags = entry | entry["flags"] if isinstance(entry.get("flags"), dict) else entry
    return any(flags.get(name) is True for name in names)


def _overlap(first: Box, second: Box) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def from_base64(text: object, name: str) -> bytes:
    if isinstance(text, str):
        with suppress(ValueError):
            return base64.b64decode(text.rpartition(",")[2])
    raise DataError(f"its {name} is not base64")
