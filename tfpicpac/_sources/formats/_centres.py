"""Telling whether the x and y of a table's boxes are top left corners, as in COCO, or centres, as in YOLO."""

from collections.abc import Sequence

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Box
from tfpicpac._records.images import upright_size
from tfpicpac._sources.documents import MAX_FILE_BYTES
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.losses import FEW
from tfpicpac._sources.reading.model import Drawing

_SAMPLE = 200  # images
_SLACK = 0.01  # of an image's side: a box that overhangs by less still fits


def are_centres(images: Sequence[tuple[str, Drawing]], source: str, advice: str) -> bool:
    """Decides by the reading under which the boxes lie in their images. Raises DataError where that is unclear.

    Args:
        images: Each one's path, and its boxes with x and y read as corners.
        advice: How to rename the columns so that they say it.
    """
    drawn = [(path, drawing) for path, drawing in images if drawing.shapes]
    as_corners = as_centres = 0  # the boxes that do not fit
    for path, drawing in drawn[:: len(drawn) // _SAMPLE + 1]:
        if size := (1, 1) if drawing.relative else drawing.size or _size_of(path):
            as_corners += sum(not _fits(shape.box, *size) for shape in drawing.shapes)
            as_centres += sum(not _fits(centred(shape.box), *size) for shape in drawing.shapes)
    if as_corners > FEW and as_corners > 10 * as_centres:
        return True
    # Where both fit, pixels are corners in nearly every tool. Fractions are as often YOLO's centres.
    are_fractions = any(drawing.relative for _, drawing in drawn)
    if as_corners > as_centres or (as_corners == as_centres and are_fractions):
        raise DataError(f"{source}: x and y could be each box's top left corner or its centre; {advice}")
    return False


def centred(box: Box) -> Box:
    """Returns the box of the same size whose centre is this one's top left corner."""
    x, y, right, bottom = box
    half_width, half_height = (right - x) / 2, (bottom - y) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def _fits(box: Box, width: int, height: int) -> bool:
    x0, y0, x1, y1 = box
    return min(x0 / width, y0 / height) >= -_SLACK and max(x1 / width, y1 / height) <= 1 + _SLACK


def _size_of(path: str) -> tuple[int, int] | None:
    """None for a file that cannot be read, which the import will report."""
    try:
        return upright_size(read_bytes(path, MAX_FILE_BYTES))
    except DataError:
        return None
