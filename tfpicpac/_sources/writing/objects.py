"""An object's parts in the forms that several formats write."""

from typing import Any

import numpy as np

from tfpicpac._labels.objects import Object
from tfpicpac._labels.shapes import Runs


def segmentation(thing: Object) -> list[list[float]] | dict[str, Any]:
    """Returns its polygons or run lengths as COCO has them. A plain box has no polygon."""
    if thing.mask is not None:
        runs = Runs.from_mask(thing.mask)
        return {"size": [runs.height, runs.width], "counts": runs.text}
    return [ring.ravel().tolist() for ring in thing.polygons if len(ring) > 2]


def all_keypoints(thing: Object, count: int) -> np.ndarray:
    """Returns [count, 3], in which those that it lacks are not labelled."""
    points = np.zeros((count, 3))
    if thing.keypoints is not None:
        points[: len(thing.keypoints)] = thing.keypoints
    return points
