"""Telling what four numbers are where their columns do not say: a corner or a centre with a size, or two corners.

A plain `x y` or `xywh` is the top left corner in COCO, and the centre in YOLO. It is read as the centre if the boxes
lie in their images only that way, and otherwise as the corner. Where that leaves doubt, as it does for fractions that
fit both ways, the table is refused until its columns say which. A `bbox` may also be two corners, and is judged in the
same way.
"""

from collections.abc import Sequence

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Box
from tfpicpac._sources.losses import FEW
from tfpicpac._sources.reading.model import Drawing
from tfpicpac._sources.reading.regions import size_of

_SAMPLE = 200  # images
_SLACK = 0.01  # of an image's side: a box that overhangs by less still fits


def are_centres(images: Sequence[tuple[str, Drawing]], source: str, advice: str) -> bool:
    """Decides by the reading under which the boxes lie in their images. Raises DataError where that is unclear.

    Args:
        images: Each one's path, and its boxes with x and y read as corners.
        advice: How to rename the columns so that they say it.
    """
    boxes = _sample(images)
    as_corners = sum(not _fits(box, *size) for box, size in boxes)  # these count the boxes that do not fit
    as_centres = sum(not _fits(centred(box), *size) for box, size in boxes)
    if as_corners > FEW and as_corners > 10 * as_centres:
        return True
    # Where both fit, pixels are corners in nearly every tool. Fractions are as often YOLO's centres.
    are_fractions = any(drawing.relative for _, drawing in images)
    if as_corners > as_centres or (as_corners == as_centres and are_fractions):
        raise DataError(f"{source}: x and y could be each box's top left corner or its centre; {advice}")
    return False


def are_corners(images: Sequence[tuple[str, Drawing]]) -> bool | None:
    """Whether what was read as each box's size is its second corner. Returns None where both readings fit."""
    boxes = _sample(images)
    as_sizes = sum(not _fits(box, *size) for box, size in boxes)  # these count the boxes that do not fit
    as_corners = sum(not (_has_area(cornered(box)) and _fits(cornered(box), *size)) for box, size in boxes)
    if as_sizes > 10 * as_corners and (as_sizes > FEW or 2 * as_sizes >= len(boxes)):
        return True
    return False if 10 * as_corners >= len(boxes) else None


def cornered(box: Box) -> Box:
    """Returns the box whose second corner is this one's width and height."""
    x, y, right, bottom = box
    return x, y, right - x, bottom - y


def _has_area(box: Box) -> bool:
    return box[0] < box[2] and box[1] < box[3]


def _sample(images: Sequence[tuple[str, Drawing]]) -> list[tuple[Box, tuple[int, int]]]:
    """Some of the boxes, each with its image's size."""
    drawn = [(path, drawing) for path, drawing in images if drawing.shapes]
    sized = [(drawing, size_of(path, drawing)) for path, drawing in drawn[:: len(drawn) // _SAMPLE + 1]]
    return [(shape.box, size) for drawing, size in sized if size for shape in drawing.shapes]


def centred(box: Box) -> Box:
    """Returns the box of the same size whose centre is this one's top left corner."""
    x, y, right, bottom = box
    half_width, half_height = (right - x) / 2, (bottom - y) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def _fits(box: Box, width: int, height: int) -> bool:
    x0, y0, x1, y1 = box
    return min(x0 / width, y0 / height) >= -_SLACK and max(x1 / width, y1 / height) <= 1 + _SLACK
