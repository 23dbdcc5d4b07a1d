"""Objects on their way into a record, and the JSON annotation that they become.

docs/internals/file-format.md describes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError

Box = tuple[float, float, float, float]  # x0, y0, x1, y1
MAX_ID = 2**53
MAX_OBJECTS: int = _core.labels.MAX_OBJECTS
MAX_COORDINATE: float = _core.labels.MAX_COORDINATE
POINT_RADIUS: float = _core.labels.POINT_RADIUS


class Runs(NamedTuple):
    """A binary mask of the whole image, in the compressed form of pycocotools."""

    text: str
    width: int
    height: int

    @classmethod
    def from_mask(cls, mask: np.ndarray) -> "Runs":
        flat = mask.astype(bool, copy=False).ravel("F")
        edges = np.flatnonzero(np.diff(flat, prepend=False))
        counts = np.diff(edges, prepend=0, append=flat.size)
        return cls(_core.labels.format_runs(counts.tolist()), mask.shape[1], mask.shape[0])

    def to_mask(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """At its own size, or at another (width, height)."""
        return _core.labels.RunLengths(*self).expand(*(size or (self.width, self.height)))

    def area(self) -> int:
        return int(_core.labels.RunLengths(*self).counts[1::2].sum())

    def bounds(self) -> Box | None:
        """None if the mask is empty. Raises DataError if the runs are not valid."""
        ends = _core.labels.RunLengths(*self).counts.cumsum(dtype=np.int64)
        first, last = ends[:-1:2], ends[1::2] - 1
        first, last = first[first <= last], last[first <= last]
        if not len(first):
            return None
        (left, top), (right, bottom) = divmod(first, self.height), divmod(last, self.height)
        y0, y1 = (0, self.height) if (left != right).any() else (int(top.min()), int(bottom.max()) + 1)
        return int(left[0]), y0, int(right[-1]) + 1, y1


@dataclass(slots=True)
class Shape:
    """One object. Its coordinates share a frame, which is usually the image's pixels."""

    label: int
    box: Box
    rings: Sequence[np.ndarray] = ()  # each [vertices, 2]
    runs: Runs | None = None
    keypoints: np.ndarray | None = None  # [keypoints, 3]: x, y and COCO's visibility
    kind: str = "rect"  # or "ellipse" (which fills the box) or "point" (at its centre), unless there are rings
    id: int | None = None
    area: float | None = None
    crowd: bool = False
    difficult: bool = False
    where: str = ""  # in its label file, such as "line 3"

    @property
    def place(self) -> str:
        return self.where or f"annotation {self.id}"

    @property
    def has_outline(self) -> bool:
        return bool(self.rings) or self.runs is not None or self.kind != "rect"

    def extent(self) -> Box | None:
        """Returns the box around its outline, or else around its labelled keypoints. It may have neither."""
        if self.rings:
            return bounds(self.rings)
        if self.runs and (box := self.runs.bounds()):
            return box
        if self.keypoints is not None and self.keypoints[:, 2].any():
            return bounds([self.keypoints[self.keypoints[:, 2] > 0, :2]])
        return None


def bounds(rings: Sequence[np.ndarray]) -> Box:
    points = rings[0] if len(rings) == 1 else np.concatenate(rings)
    x0, y0, x1, y1 = points.min(axis=0).tolist() + points.max(axis=0).tolist()
    return x0, y0, x1, y1


def ellipse(box: Box) -> np.ndarray:
    """The ring that fills a box."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    x0, y0, x1, y1 = box
    return (np.column_stack([np.cos(angles), np.sin(angles)]) * (x1 - x0, y1 - y0) + (x0 + x1, y0 + y1)) / 2


def fill(rings: Sequence[np.ndarray], width: int, height: int) -> np.ndarray:
    """Returns the union of the rings as a mask. The pixels that their edges cross belong to it."""
    import cv2

    canvas = np.zeros((height, width), np.uint8)
    for ring in rings:
        cv2.fillPoly(canvas, [np.rint((ring - 0.5) * 16).astype(np.int32)], 1, shift=4)
    return canvas.view(bool)


def encode_annotation(shapes: Sequence[Shape], width: int, height: int) -> bytes:
    """`shapes` are in the pixels of an upright image of this size, and come back within 0.0001 of a pixel."""
    if len(shapes) > MAX_OBJECTS:
        raise DataError(f"{len(shapes):,} objects are over the limit of {MAX_OBJECTS:,} an image; cut it into tiles")
    number = f"%.{len(str(max(width, height))) + 4}f"
    encoded = ",".join(_encode_shape(shape, width, height, number) for shape in shapes)
    return f'{{"tfpicpac":1,"shapes":[{encoded}]}}'.encode()


def _encode_shape(shape: Shape, width: int, height: int, number: str) -> str:
    # One format operation for all of a ring's numbers is several times faster than the json module.
    def repeated(template: str, rows: np.ndarray) -> str:
        return "[" + ",".join([template] * len(rows)) % tuple(rows.ravel().tolist()) + "]"

    x0, y0, x1, y1 = shape.box[0] / width, shape.box[1] / height, shape.box[2] / width, shape.box[3] / height
    vertex = f'{{"x":{number},"y":{number}}}'
    kind = shape.kind
    if shape.rings:
        rings = [repeated(vertex, ring / (width, height)) for ring in shape.rings]
        kind = "polygon" if len(rings) == 1 else "polygons"
        geometry = '{"points":' + (rings[0] if len(rings) == 1 else f"[{','.join(rings)}]") + "}"
    elif kind == "point":
        geometry = vertex % ((x0 + x1) / 2, (y0 + y1) / 2)
    else:
        geometry = f'{{"x":{number},"y":{number},"width":{number},"height":{number}}}' % (x0, y0, x1 - x0, y1 - y0)
    parts = [f'"type":"{kind}","geometry":{geometry},"label":{shape.label + 1}']
    if kind not in ("rect", "ellipse"):
        parts.append(f'"box":[{number},{number},{number},{number}]' % (x0, y0, x1, y1))
    if shape.id is not None:
        parts.append(f'"id":{shape.id}')
    if shape.area is not None:
        parts.append(f'"area":{shape.area!r}')
    parts += ['"crowd":true'] * shape.crowd + ['"difficult":true'] * shape.difficult
    if shape.runs is not None:
        counts = shape.runs.text.replace("\\", "\\\\")
        parts.append(f'"rle":{{"size":[{shape.runs.height},{shape.runs.width}],"counts":"{counts}"}}')
    if shape.keypoints is not None:
        labelled = shape.keypoints[:, 2:] > 0
        points = np.where(labelled, shape.keypoints / (width, height, 1), 0)
        parts.append('"keypoints":' + repeated(f"[{number},{number},%d]", points))
    return "{" + ",".join(parts) + "}"
