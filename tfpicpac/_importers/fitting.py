"""Laying labels on their image, once its size and orientation are known. Sizes here are (width, height).

`orientation` says what the labels were drawn on:

- Not given: The upright image. An image is skipped if its labels state the stored size and not the upright one.
- `"upright"`: The upright image, even then.
- `"stored"`: The stored pixels, by a tool that ignores EXIF. Boxes, outlines, keypoints, masks and targets are turned
  too, and a mirroring swaps left and right keypoints.
"""

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._importers.convert import Converted
from tfpicpac._importers.orientation import mirrors, swaps_axes, turn_points, turn_upright
from tfpicpac._importers.shrinking import sample_nearest
from tfpicpac._labels.shapes import Runs, Shape, bounds
from tfpicpac._sources.reading.clipping import clip_shape
from tfpicpac._sources.reading.model import Drawing

Size = tuple[int, int]
_CHOOSE = "say what the labels were drawn on, with orientation='stored' or 'upright' (--orientation)"


def fit_drawing(drawing: Drawing, image: Converted, orientation: str | None, flip: list[int] | None) -> list[Shape]:
    """The shapes in the upright image's pixels, before any shrinking. Changes to them go to the drawing's problems.

    `flip` is the keypoints' order after a mirroring, if they have sides.
    """
    height, width = image.original_size or image.size
    turn = image.orientation if orientation == "stored" else 1
    canvas = (height, width) if swaps_axes(turn) else (width, height)
    frame = _frame(drawing, canvas, swaps_axes(image.orientation), orientation)
    kept = []
    for shape in drawing.shapes:
        if shape.runs and shape.runs[1:] != frame:
            stated = "{}x{}".format(*shape.runs[1:])
            drawing.report_loss(shape.place, "its mask is {}, not {}x{}; only its box is kept".format(stated, *frame))
            shape.runs = None
        if frame != canvas or turn != 1:
            _move(shape, np.divide(canvas, frame), turn, canvas)
        if clip_shape(shape, width, height, drawing):
            if flip and mirrors(turn) and shape.keypoints is not None and len(shape.keypoints) == len(flip):
                shape.keypoints = shape.keypoints[flip]
            kept.append(shape)
    return kept


def fit_mask(mask: np.ndarray, own_orientation: int, image: Converted, orientation: str | None) -> np.ndarray:
    """`mask` is upright by its own EXIF orientation. The result has the stored image's size."""
    if orientation == "stored" and own_orientation == 1:
        mask = turn_upright(mask, image.orientation)
    whole = image.original_size or image.size
    if mask.shape != whole:
        turned = swaps_axes(image.orientation) and mask.shape == whole[::-1]
        advice = f"EXIF turns the image, so {_CHOOSE}" if turned else "resize one to the other"
        raise DataError("the mask is {}x{}, but its image is {}x{}; {}".format(*mask.shape[::-1], *whole[::-1], advice))
    return sample_nearest(mask, image.size) if image.original_size else mask


def _frame(drawing: Drawing, canvas: Size, turnable: bool, orientation: str | None) -> Size:
    """The size that the drawing's coordinates span."""
    stated = drawing.size
    if drawing.relative:
        return 1, 1
    if stated is None or stated == canvas or not drawing.shapes:
        return canvas
    sizes = "{} states {}x{}, but the image is {}x{}".format(drawing.file, *stated, *canvas)
    if turnable and stated == canvas[::-1]:
        if orientation is None:
            raise DataError(f"{sizes} once EXIF has turned it; {_CHOOSE}")
        return canvas
    same_shape = abs(stated[0] * canvas[1] - stated[1] * canvas[0]) <= max(*stated, *canvas)
    inside = all(shape.box[2] <= stated[0] + 1 and shape.box[3] <= stated[1] + 1 for shape in drawing.shapes)
    if not (same_shape and inside):
        raise DataError(f"{sizes}; restore the image that was labelled, or correct the stated size")
    drawing.report("", "it states {}x{}, so its labels were scaled to the image's {}x{}".format(*stated, *canvas))
    return stated


def _move(shape: Shape, scale: np.ndarray, turn: int, canvas: Size) -> None:
    def moved(points: np.ndarray) -> np.ndarray:
        return points * scale if turn == 1 else turn_points(points * scale, turn, canvas)

    shape.box = bounds([moved(np.reshape(shape.box, (2, 2)))])
    shape.rings = [moved(ring) for ring in shape.rings]
    if shape.keypoints is not None:
        shape.keypoints = np.hstack([moved(shape.keypoints[:, :2]), shape.keypoints[:, 2:]])
    if shape.runs and turn != 1:
        shape.runs = Runs.from_mask(turn_upright(shape.runs.to_mask(), turn))
