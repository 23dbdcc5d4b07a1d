"""Turning the results of one annotation into regions. Their coordinates are percentages of the image's size."""

from collections import defaultdict
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Shape
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, number
from tfpicpac._sources.formats.labelstudio import brush
from tfpicpac._sources.reading import outlines
from tfpicpac._sources.reading.projects import Attributes, Page, Region, as_text

Result = dict[str, Any]
_GEOMETRY = ("x", "y", "width", "height", "radiusX", "radiusY", "points", "rle", "vertices", "imageDataURL")
_DRAWN = ("rectangle", "polygon", "ellipse", "keypoint", "brush", "magicwand", "bitmask", "vector")


def geometry_of(value: dict[str, Any]) -> str:
    """Equal for two results that describe one shape, and empty for one that describes none."""
    found = [value.get(key) for key in _GEOMETRY]
    return repr(found) if any(part is not None for part in found) else ""


def has_labels(result: Result) -> bool:
    return any(key.endswith("labels") for key in result["value"])


def add_results(page: Page, results: list[Result], choices_are_classes: bool, max_pixels: int) -> None:
    """Results with one id describe one region. Those of no region describe the image.

    Args:
        choices_are_classes: Whether a region's choices may be its class, as they may where no region has labels.
    """
    regions: dict[tuple[object, str], list[Result]] = defaultdict(list)
    others = []
    for position, result in enumerate(results):
        if (geometry := geometry_of(result["value"])) or as_text(result.get("type")).startswith(_DRAWN):
            regions[as_text(result.get("id")) or position, geometry].append(result)
        else:
            others.append(result)
    by_id = {id: group for (id, _), group in regions.items()}
    for result in others:
        if group := by_id.get(as_text(result.get("id"))):
            group.append(result)
        else:
            _add_attributes(page.attributes, result, choices_are_classes=True)
    page.drawing.size = next(filter(None, (_size(group[0]) for group in regions.values())), None)
    page.drawing.relative = page.drawing.size is None
    found: list[tuple[Result, Region]] = []
    for position, group in enumerate(regions.values(), 1):
        where = f"{page.name} region {position}"
        try:
            region = Region(_shape(group[0], page.drawing.size, max_pixels))
        except DataError as error:
            page.drawing.report_loss(where, f"{error}; dropped it")
            continue
        region.shape.where = where
        for result in group:
            _add_attributes(region.attributes, result, choices_are_classes)
        found.append((group[0], region))
    page.regions = _with_keypoints(found)


def _size(result: Result) -> tuple[int, int] | None:
    """An image that had yet to load is stated as 1x1."""
    size = documents.stated_size(result.get("original_width"), result.get("original_height"))
    return None if size == (1, 1) else size


def _add_attributes(attributes: Attributes, result: Result, choices_are_classes: bool) -> None:
    name = result.get("from_name", "label")
    for key, value in result["value"].items():
        values = value if isinstance(value, list) else [value]
        if key == "taxonomy":
            values = ["/".join(map(as_text, path)) if isinstance(path, list) else path for path in values]
        if key.endswith("labels") or (key in ("choices", "taxonomy") and choices_are_classes):
            for choice in values:
                attributes.choose(name, choice)
        elif key in ("choices", "taxonomy", "text", "number", "rating", "datetime"):
            attributes.describe(name, " ".join(map(as_text, values)))


def _shape(result: Result, size: tuple[int, int] | None, max_pixels: int) -> Shape:
    """In pixels, or else in fractions if the size is not known."""
    value, scale = result["value"], np.divide(size or (1, 1), 100)

    def pair(first: str, second: str) -> tuple[float, float]:
        x, y = (scale * (number(value.get(first), first), number(value.get(second), second))).tolist()
        return number(x, first), number(y, second)

    if "rle" in value:
        size = outlines.check_mask_size(_size(result) or size, max_pixels)
        return outlines.mask_by_rows(brush.decode(value["rle"], *size), (0, 0, size[0]), size)
    if "points" in value:
        return outlines.polygon(documents.numbers(documents.numbers(value["points"], "points", 2) * scale, "points", 2))
    if "x" not in value:
        raise DataError(f"it is a {brief(result.get('type', 'shape'))} with {brief(list(value))}, which is not read")
    (x, y), degrees = pair("x", "y"), number(value.get("rotation") or 0, "rotation") % 360
    is_rectangle = "height" in value or "rectanglelabels" in value or result.get("type") == "rectangle"
    if size is None and (degrees or not (is_rectangle or "radiusX" in value)):
        raise DataError("a point or a turned shape needs original_width and original_height")
    if "radiusX" in value:
        return outlines.oval(x, y, *pair("radiusX", "radiusY"), degrees)
    if not is_rectangle:
        return outlines.point(x, y)
    width, height = pair("width", "height")
    box = (x, y, x + width, y + height)
    # It turns about its first corner, in pixels.
    return (
        outlines.polygon(outlines.turn(documents.corners(box), (x, y), degrees)) if degrees else outlines.rectangle(box)
    )


def _with_keypoints(found: list[tuple[Result, Region]]) -> list[Region]:
    """Points whose parent is an object are its keypoints, unless two have one name."""
    objects = {as_text(result.get("id")): region for result, region in found if region.shape.kind != "point"}
    children: dict[str, list[Region]] = defaultdict(list)
    for result, region in found:
        if region.shape.kind == "point" and (parent := as_text(result.get("parentID"))) and parent in objects:
            children[parent].append(region)
    taken: set[int] = set()
    for parent, points in children.items():
        names = [[name for values in point.attributes.choices.values() for name in values] for point in points]
        if all(len(own) == 1 for own in names) and len({own[0] for own in names}) == len(points):
            for (name,), point in zip(names, points, strict=True):
                x0, y0, x1, y1 = point.shape.box
                objects[parent].keypoints[name] = ((x0 + x1) / 2, (y0 + y1) / 2, 2)
            taken.update(map(id, points))
    return [region for _, region in found if id(region) not in taken]
