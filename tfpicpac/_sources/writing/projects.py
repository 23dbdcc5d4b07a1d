"""What the exports for CVAT, VIA and Label Studio share."""

import json
from collections.abc import Sequence

import numpy as np

from tfpicpac._sources.writing.files import write_file
from tfpicpac._sources.writing.model import Contents
from tfpicpac._sources.writing.objects import join_rings


def image_classes(contents: Contents) -> dict[int, str]:
    """Returns the name of each label that images have of their own, in order. It is empty if they have none."""
    if not contents.schema.labelled or (contents.has_objects and contents.labels_follow_objects()):
        return {}
    if not contents.labels_are_whole:
        raise ValueError(f"{contents.name} has labels that are not whole numbers, and so no classes; use 'tfrecord'")
    names = dict(enumerate(contents.schema.classes or ()))
    return names | {label: str(label) for label in map(int, np.unique(contents.labels)) if label not in names}


def one_ring(rings: Sequence[np.ndarray], contents: Contents) -> np.ndarray:
    """Returns an object's outline for a tool that has no groups."""
    if len(rings) == 1:
        return rings[0]
    contents.changes["Joined an object's several polygons into one"] += 1
    # Parts that overlap fill their union only if all run the same way round.
    return join_rings([ring[::-1] if _is_clockwise(ring) else ring for ring in rings])


def _is_clockwise(ring: np.ndarray) -> bool:
    x, y = ring.T
    return bool(x @ np.roll(y, -1) > y @ np.roll(x, -1))


def write_json(folder: str, name: str, document: object) -> None:
    write_file(folder, name, json.dumps(document).encode() + b"\n")
