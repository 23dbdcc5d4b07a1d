"""One of a COCO file's annotations, checked and shrunk as soon as it is parsed."""

import re
from typing import Any, NamedTuple

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._labels.keypoints import with_visibility
from tfpicpac._labels.shapes import MAX_ID, Runs, Shape
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, numbers
from tfpicpac._sources.formats.coco.boxes import Bbox, parse_bbox

Id = int | str
Entry = dict[str, Any]  # an object in the JSON
BOX_ONLY = "box_only"  # our export's mark on an annotation whose polygon only repeats its bbox


class Annotation(NamedTuple):
    id: Id | None
    image: Id | None
    category: Id | None
    shape: Shape | None  # its box is its outline's or keypoints', until the bbox is laid over that
    bbox: Bbox | None
    mended: tuple[str, ...]  # the problems that cost nothing
    lost: tuple[str, ...]


def as_id(value: object) -> Id | None:
    """7, 7.0 and "7" are one id. "007" is text."""
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"0|[1-9][0-9]{0,17}", value) else value.encode(errors="replace").decode()
    return int(value) if type(value) is int or (isinstance(value, float) and value.is_integer()) else None


def shrink(entry: Entry) -> Entry | Annotation:
    """Serves as the JSON parser's hook, so that the lists of all the annotations never exist at once."""
    if "image_id" in entry and "bbox" not in entry and ("segments_info" in entry or "caption" in entry):
        raise DataError("it has captions or panoptic segments, which are not read; give a file of instances")
    if "image_id" not in entry or ("file_name" in entry and "category_id" not in entry):
        return entry
    mended: list[str] = []
    lost: list[str] = []
    id, shape, bbox = as_id(entry.get("id")), None, None
    try:
        shape, bbox = _shape(entry, mended, lost)
        shape.id = id if isinstance(id, int) and abs(id) <= MAX_ID else None
    except DataError as error:
        mended, lost = [], [f"{error}; dropped it"]
    image, category = as_id(entry["image_id"]), as_id(entry.get("category_id"))
    return Annotation(id, image, category, shape, bbox, tuple(mended), tuple(lost))


def _shape(entry: Entry, mended: list[str], lost: list[str]) -> tuple[Shape, Bbox | None]:
    shape, bbox = Shape(0, (0, 0, 0, 0)), None
    if type(area := entry.get("area")) in (int, float) and 0 <= area < 1e30:  # type: ignore[operator]
        shape.area = area
    try:
        add_outline(shape, None if entry.get(BOX_ONLY) else entry.get("segmentation"), mended)
    except DataError as error:
        lost.append(f"{error}; dropped its outline")
    try:
        if values := entry.get("keypoints"):
            shape.keypoints = with_visibility(numbers(values, "keypoints", 3))
    except DataError as error:
        lost.append(f"{error}; dropped its keypoints")
    attributes = entry["attributes"] if isinstance(entry.get("attributes"), dict) else {}  # CVAT's
    _add_flags(shape, entry, attributes)
    try:
        bbox = parse_bbox(entry.get("bbox"), entry.get("bbox_mode"), attributes.get("rotation"))
    except DataError as error:
        if not shape.has_outline:
            raise
        mended.append(f"{error}; took its outline's box")
    extent = shape.extent()
    if not (extent or bbox):
        problems = lost or mended
        raise DataError(problems[0].partition(";")[0] if problems else "it has no bbox, outline or keypoints")
    shape.box = extent or shape.box
    return shape, bbox


def _add_flags(shape: Shape, entry: Entry, attributes: Entry) -> None:
    # CVAT sets iscrowd on every painted mask, only to say that it is in run lengths.
    is_painted = shape.runs is not None and "occluded" in attributes
    shape.crowd = documents.flag(entry.get("iscrowd"), "iscrowd") and not is_painted
    # MMDetection leaves these out of training, as datasets here do with crowds.
    shape.crowd |= documents.flag(entry.get("ignore"), "ignore")
    shape.difficult = documents.flag(entry.get("difficult", attributes.get("difficult")), "difficult")


def add_outline(shape: Shape, outline: object, problems: list[str]) -> None:
    if isinstance(outline, list) and len(outline) == 1 and isinstance(outline[0], dict):
        outline = outline[0]
    if not outline:
        return
    if isinstance(outline, dict):
        shape.runs = _runs(outline)
    elif isinstance(outline, list):
        # A ring may lack the list around it, and be flat or made of pairs.
        bare = not isinstance(outline[0], list) or (len(outline[0]) == 2 and len(outline) > 2)
        rings = [numbers(ring, "a polygon", 2) for ring in ([outline] if bare else outline)]
        shape.rings = [ring for ring in rings if len(ring) > 2]
        problems += ["a polygon has under 3 vertices; dropped that polygon" for ring in rings if 0 < len(ring) < 3]
    else:
        raise DataError(f"segmentation is {brief(outline)}, neither polygons nor run lengths")


def _runs(outline: Entry) -> Runs:
    size, counts = numbers(outline.get("size"), "a mask's size", 2), outline.get("counts")
    try:
        text = _core.labels.format_runs(counts) if isinstance(counts, list) else counts
        if len(size) != 1 or not isinstance(text, str) or not text.isascii():
            raise TypeError
    except TypeError:
        raise DataError(f"{brief(outline)} is not a run-length mask") from None
    runs = Runs(text, int(size[0, 1]), int(size[0, 0]))
    _core.labels.RunLengths(*runs)  # checks them
    return runs
