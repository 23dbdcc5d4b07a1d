"""An object's parts in the forms that several formats write."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfpicpac._labels.objects import Object, mask_runs
from tfpicpac._labels.shapes import Box
from tfpicpac._sources.writing.model import Contents, Entry


def clipped_objects(entry: Entry, contents: Contents) -> Iterator[tuple[int, Object, Box]]:
    """Yields each object's label, itself and its box within the image, for a format whose readers refuse more."""
    width, height = entry.image.size
    for label, thing in entry.objects:
        assert thing.xyxy
        x0, y0, x1, y1 = thing.xyxy
        if x0 > width or y0 > height or x1 < 0 or y1 < 0:
            contents.changes["Left out objects that lie outside their images"] += 1
            continue
        box = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
        contents.changes["Clipped boxes that reach outside their images"] += box != thing.xyxy
        yield label, thing, box


def segmentation(thing: Object) -> list[list[float]] | dict[str, Any]:
    """Returns its polygons or run lengths as COCO has them. A plain box has no polygon."""
    if runs := mask_runs(thing):
        return {"size": [runs.height, runs.width], "counts": runs.text}
    return [ring.ravel().tolist() for ring in thing.polygons if len(ring) > 2]


def all_keypoints(thing: Object, count: int) -> np.ndarray:
    """Returns [count, 3], in which those that it lacks are not labelled."""
    points = np.zeros((count, 3))
    if thing.keypoints is not None:
        points[: len(thing.keypoints)] = thing.keypoints
    return points


def join_rings(rings: list[np.ndarray]) -> np.ndarray:
    """Returns one ring, which goes from each part to the next and returns the same way, which covers no area."""
    if len(rings) == 1:
        return rings[0]
    path: list[np.ndarray] = []
    starts: list[np.ndarray] = []
    for ring in rings:
        towards = starts[-1] if starts else rings[1].mean(axis=0)
        nearest = int(np.square(ring - towards).sum(axis=1).argmin())
        path += [ring[nearest:], ring[: nearest + 1]]
        starts.append(ring[nearest])
    return np.vstack([*path, *starts[-2:0:-1]])
