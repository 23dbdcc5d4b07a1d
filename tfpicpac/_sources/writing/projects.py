"""What the exports for CVAT, VIA and Label Studio share."""

import json
from collections.abc import Sequence

import numpy as np

from tfpicpac._sources.writing.files import write_file
from tfpicpac._sources.writing.model import Contents


def image_classes(contents: Contents) -> dict[int, str]:
    """Returns the name of each label that images have of their own, in order. It is empty if they have none."""
    if not contents.schema.labelled or (contents.has_objects and contents.labels_follow_objects()):
        return {}
    if not contents.labels_are_whole:
        raise ValueError(f"{contents.name} has labels that are not whole numbers, and so no classes; use 'tfrecord'")
    names = dict(enumerate(contents.schema.classes or ()))
    return names | {label: str(label) for label in map(int, np.unique(contents.labels)) if label not in names}


def one_ring(rings: Sequence[np.ndarray]) -> np.ndarray:
    """Joins an object's polygons by seams of no width, for a tool that has no groups."""
    if len(rings) == 1:
        return rings[0]
    # Parts that overlap fill their union only if all run the same way round.
    rings = [ring[::-1] if _is_clockwise(ring) else ring for ring in rings]
    return np.concatenate([part for ring in rings for part in (ring, ring[:1], rings[0][:1])])


def _is_clockwise(ring: np.ndarray) -> bool:
    x, y = ring.T
    return bool(x @ np.roll(y, -1) > y @ np.roll(x, -1))


def write_json(folder: str, name: str, document: object) -> None:
    write_file(folder, name, json.dumps(document).encode() + b"\n")
