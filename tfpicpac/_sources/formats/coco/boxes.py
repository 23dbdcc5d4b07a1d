"""What the numbers of a COCO `bbox` mean. COCO's are a corner and a size, but converters write others too."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Box, Shape, bounds
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, number
from tfpicpac._sources.losses import FEW, is_too_much
from tfpicpac._sources.reading.model import Drawing

USUAL, _CORNERS, _CENTRE = "a corner and a size", "two corners", "a centre and a size"
_LAYOUTS: dict[str, Callable[[float, float, float, float], Box]] = {
    USUAL: lambda x, y, w, h: (x, y, x + w, y + h),
    _CORNERS: lambda x0, y0, x1, y1: (x0, y0, x1, y1),
    _CENTRE: lambda x, y, w, h: (x - w / 2, y - h / 2, x + w / 2, y + h / 2),
}
# Detectron2's BoxMode, by its number or in its name.
_MODES = {"^4$|xywha|cxcywh": _CENTRE, "^[02]$|xyxy": _CORNERS, "^[13]$|xywh": USUAL}
_OUTLINES_COMPARED = 1000


class Bbox(NamedTuple):
    numbers: Box
    stated: str | None  # the layout that its bbox_mode names
    degrees: float  # clockwise, about its centre


class Placed(NamedTuple):
    """A bbox, the shape that is to get it, and that shape's image."""

    bbox: Bbox
    shape: Shape
    drawing: Drawing


def parse_bbox(values: object, mode: object, rotation: object) -> Bbox | None:
    if not values:
        return None
    stated = None if mode is None else _stated_layout(mode)
    if not isinstance(values, list) or not (len(values) == 4 or (len(values) == 5 and stated == _CENTRE)):
        raise DataError(f"bbox must be 4 numbers, but is {brief(values)}")
    a, b, c, d, *anticlockwise = [number(value, "bbox") for value in values]
    return Bbox((a, b, c, d), stated, -anticlockwise[0] if anticlockwise else number(rotation or 0, "rotation"))


def _stated_layout(mode: object) -> str:
    for pattern, layout in _MODES.items():
        if re.search(pattern, str(mode), re.IGNORECASE):
            return layout
    raise DataError(f"bbox_mode is {brief(mode)}, neither 0 for two corners nor 1 for a corner and a size")


def set_boxes(boxes: Iterable[Placed]) -> list[str]:
    """Gives each shape its box, and returns notes. All boxes of one bbox_mode, or of none, are read in one way."""
    groups: dict[str | None, list[Placed]] = defaultdict(list)
    for placed in boxes:
        if any(placed.bbox.numbers):
            groups[placed.bbox.stated].append(placed)
    notes = []
    for stated, group in groups.items():
        layout = _by_outlines(group, stated or USUAL) or stated or (_CORNERS if _are_corners(group) else USUAL)
        if layout != (stated or USUAL):
            notes.append(f"Each bbox was read as {layout}, since only then does it fit its outline, area or image.")
        for placed in group:
            _set_box(placed, layout)
    return notes


def _by_outlines(group: list[Placed], expected: str) -> str | None:
    """Returns the layout that puts most boxes around their outlines, if one does."""
    outlined = [placed for placed in group if placed.shape.has_outline][:_OUTLINES_COMPARED]
    fits = {
        name: sum(_is_close(as_box(*bbox.numbers), shape.box) for bbox, shape, _ in outlined)
        for name, as_box in _LAYOUTS.items()
    }
    best = max(fits, key=lambda name: (fits[name], name == expected))
    return best if 2 * fits[best] > len(outlined) else None


def _is_close(box: Box, extent: Box) -> bool:
    tolerance = 1 + math.dist(extent[:2], extent[2:]) / 50
    return all(abs(first - second) <= tolerance for first, second in zip(box, extent, strict=True))


def _are_corners(group: list[Placed]) -> bool:
    """Whether every box could be two corners, and their areas or their images' sizes say that they are."""
    areas = overhangs = 0
    for bbox, shape, drawing in group:
        (x0, y0, x1, y1), (width, height) = bbox.numbers, drawing.size or (math.inf, math.inf)
        if not (x0 <= x1 <= width + 1 and y0 <= y1 <= height + 1):
            return False
        if shape.area and not shape.has_outline and not math.isclose(shape.area, x1 * y1, rel_tol=0.05):
            areas += math.isclose(shape.area, (x1 - x0) * (y1 - y0), rel_tol=0.001)
        overhangs += x0 + x1 > 1.1 * width or y0 + y1 > 1.1 * height
    return 2 * areas > len(group) or (overhangs > FEW and is_too_much(overhangs, len(group)))


def _set_box(placed: Placed, layout: str) -> None:
    bbox, shape, drawing = placed
    extent = shape.box
    box = documents.ordered(*_LAYOUTS[layout](*bbox.numbers), lambda problem: drawing.report(shape.place, problem))
    shape.box = box
    if not shape.has_outline:
        if bbox.degrees:
            shape.rings = [documents.corners(box, bbox.degrees)]
            shape.box = bounds(shape.rings)
    elif any(extent) and max(box[0] - extent[2], extent[0] - box[2], box[1] - extent[3], extent[1] - box[3]) > 1:
        drawing.report_loss(shape.place, "its outline lies wholly outside its bbox; dropped its outline")
        shape.rings, shape.runs = (), None
