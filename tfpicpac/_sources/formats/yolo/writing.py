"""Writing images/, labels/ and data.yaml, as Ultralytics reads them."""

import os
from typing import Any

import numpy as np

from tfpicpac._labels.objects import Object
from tfpicpac._labels.shapes import Box, fill
from tfpicpac._sources.documents import corners
from tfpicpac._sources.reading.classes import NAME_FILES
from tfpicpac._sources.writing.files import write_file, write_images
from tfpicpac._sources.writing.model import Contents
from tfpicpac._sources.writing.objects import all_keypoints, clipped_objects, join_rings

_RESERVED = [name.removesuffix(".txt") for name in NAME_FILES]  # their label files would pass for lists of classes


def write(contents: Contents, folder: str) -> None:
    """Trainers need rows of one kind: poses if there are keypoints, or else polygons if any object has an outline."""
    for stem, entry in write_images(contents, os.path.join(folder, "images"), _RESERVED):
        rows, size = [], entry.image.size
        for label, thing, box in clipped_objects(entry, contents):
            if thing.crowd:
                contents.changes["Left out crowds, each of which would pass for one object"] += 1
            else:
                values = _values(thing, box, size, contents)
                rows.append(" ".join([str(label), *(f"{round(value, 7):.7g}" for value in values)]) + "\n")
        write_file(folder, f"labels/{stem}.txt", "".join(rows).encode())
    _write_config(contents, folder)


def _values(thing: Object, box: Box, size: tuple[int, int], contents: Contents) -> list[float]:
    has_outline = thing.mask is not None or len(thing.polygons) > 0
    if contents.has_outlines and not contents.keypoint_count:
        contents.changes["Wrote plain boxes as rectangles, since all rows must be polygons"] += not has_outline
        return (join_rings(_rings(thing, size) or [corners(box)]) / size).clip(0, 1).ravel().tolist()
    start, end = np.reshape(box, (2, 2)) / size
    values = [*(start + end) / 2, *(end - start)]
    if contents.keypoint_count:
        contents.changes["Left out outlines, for which a row with keypoints has no place"] += has_outline
        points = all_keypoints(thing, contents.keypoint_count) / (*size, 1)
        outside = ((points[:, :2] < 0) | (points[:, :2] > 1)).any(axis=1)
        contents.changes["Left out keypoints that lie outside their images"] += int(outside.sum())
        points[outside] = 0
        values += points.ravel().tolist()
    return values


def _rings(thing: Object, size: tuple[int, int]) -> list[np.ndarray]:
    """Returns rings that lie in the image, and overlap only where one is a hole in another."""
    if thing.mask is not None:
        return _trace(thing.mask)
    rings = [ring for ring in thing.polygons if len(ring) > 2]
    is_inside = all((ring > -0.5).all() and (ring < np.add(size, 0.5)).all() for ring in rings)
    if is_inside and len(rings) < 2:
        return rings
    union = fill(rings, *size)
    are_apart = sum(np.count_nonzero(fill([ring], *size)) for ring in rings) == np.count_nonzero(union)
    return rings if is_inside and are_apart else _trace(union)


def _trace(mask: np.ndarray) -> list[np.ndarray]:
    """Returns the rings along the edges of its pixels, those around holes too."""
    import cv2

    # OpenCV runs through the centres of pixels. At twice the size, each of those is nearest to one corner.
    doubled = mask.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(contour[:, 0] + 1) // 2 for contour in contours]
    return [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]


def _write_config(contents: Contents, folder: str) -> None:
    import yaml

    # The other splits stay empty, so that no trainer validates on its training images.
    config: dict[str, Any] = {"train": None, "val": None, contents.schema.other.get("split", "train"): "images"}
    config["names"] = dict(enumerate(contents.object_classes))
    if contents.keypoint_count:
        config["kpt_shape"] = [contents.keypoint_count, 3]
    if keypoints := contents.schema.other.get("keypoints"):
        config |= {"flip_idx": keypoints["flip"]} if keypoints.get("flip") else {}
        config["kpt_names"] = {label: keypoints["names"] for label in config["names"]}
    write_file(folder, "data.yaml", yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode())
