"""Keeping an object within its image."""

import numpy as np

from tfpicpac._labels.shapes import Box, Shape, ellipse
from tfpicpac._sources.reading.model import Drawing

_ROUNDING = 0.05  # pixels: tools round their numbers, and an overhang this small is not reported


def clip_shape(shape: Shape, width: int, height: int, drawing: Drawing) -> bool:
    """Whether anything is left. Outlines keep their vertices: they are cut where they are drawn."""
    has_keypoints = False
    if (points := shape.keypoints) is not None:
        inside = (points[:, :2] >= -_ROUNDING) & (points[:, :2] <= (width + _ROUNDING, height + _ROUNDING))
        if (outside := (points[:, 2] > 0) & ~inside.all(axis=1)).any():
            drawing.report(
                shape.place, f"keypoints {np.flatnonzero(outside).tolist()} lie outside the image; dropped them"
            )
            points[outside] = 0
        has_keypoints = bool(points[:, 2].any())
    x0, y0, x1, y1 = box = shape.box
    if 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height:
        return True
    clipped = (min(max(x0, 0), width), min(max(y0, 0), height), min(max(x1, 0), width), min(max(y1, 0), height))
    if not (has_keypoints or (clipped[0] < clipped[2] and clipped[1] < clipped[3])):
        fault = f"lies outside the {width}x{height} image" if x0 < x1 and y0 < y1 else "has no area"
        drawing.report_loss(shape.place, f"box {_show(box)} {fault}; dropped it")
        return False
    if shape.kind == "ellipse":  # its box is its geometry
        shape.rings = [ellipse(box)]
    if shape.kind == "point":  # at its box's centre
        return True
    if max(abs(new - old) for new, old in zip(clipped, box, strict=True)) > _ROUNDING:
        drawing.report(shape.place, f"box {_show(box)} reaches outside the {width}x{height} image; clipped it")
    shape.box = clipped
    return True


def _show(box: Box) -> str:
    return "({:g}, {:g}, {:g}, {:g})".format(*(round(side, 2) for side in box))
