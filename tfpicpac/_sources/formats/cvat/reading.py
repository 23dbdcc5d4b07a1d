"""Reading "CVAT for images 1.1"."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Shape, bounds
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, class_name, flag, number
from tfpicpac._sources.reading import outlines
from tfpicpac._sources.reading.model import Collection, Drawing, Request
from tfpicpac._sources.reading.project_files import read_projects
from tfpicpac._sources.reading.projects import Attributes, Page, Project, Region, as_text

_CUBOID = [f"{axis}{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br") for axis in "xy"]


def is_cvat(text: str) -> bool:
    return bool(re.search(r"<annotations[\s>]", text) and re.search(r"<(image|track)\s|<(version|meta)>", text))


def read(request: Request) -> Collection:
    return read_projects(request, [".xml"], is_cvat, _parse)


def _parse(request: Request, file: str) -> Project:
    root = documents.read_xml(request.export.path(file), request.text_encoding, documents.MAX_FILE_BYTES)
    if root.tag != "annotations":
        raise DataError(f"it is not CVAT's XML: it starts with <{root.tag}>, not <annotations>")
    if root.find("track") is not None:
        raise DataError("it is CVAT's XML for video, whose tracks are not read; export the task as 'CVAT for images'")
    project = Project([_page(image, file, request.max_pixels) for image in root.findall("image")])
    _declare_labels(project, root.findall("meta/*/labels/label"))
    return project


def _declare_labels(project: Project, labels: list[Element]) -> None:
    """Tags, shapes and the points of skeletons share one list, in which a label of type "any" may be either."""
    tags = {name for page in project.pages for name in page.attributes.values("tag")}
    drawn = {name for page in project.pages for region in page.regions for name in region.attributes.values("label")}
    of_shapes, of_tags = project.region_options.setdefault("label", []), project.image_options.setdefault("tag", [])
    for label in labels:
        name, kind = as_text(label.findtext("name")), as_text(label.findtext("type")) or "any"
        if not name:
            continue
        if as_text(label.findtext("parent")):
            project.keypoints.append(name)
            continue
        if kind in ("tag", "any"):
            of_tags.append(name)
        if name in drawn or not (kind == "tag" or name in tags):
            of_shapes.append(name)
        project.skeleton += _edges(label.findtext("svg") or "")


def _edges(svg: str) -> list[tuple[str, str]]:
    """A skeleton is drawn as circles, which are named, and lines between them."""
    elements = [dict(re.findall(r'\sdata-([\w-]+)="([^"]*)"', element)) for element in svg.split("<")]
    names = {node["node-id"]: as_text(node.get("label-name")) for node in elements if "node-id" in node}
    lines = [(line.get("node-from", ""), line.get("node-to", "")) for line in elements]
    return [(names[first], names[second]) for first, second in lines if first in names and second in names]


def _page(image: Element, file: str, max_pixels: int) -> Page:
    if not (name := image.get("name", "").strip()):
        raise DataError(f"the image with the id {image.get('id')} has no name")
    drawing = Drawing(file, size=documents.stated_size(image.get("width"), image.get("height")))
    page = Page(name, drawing, subset=image.get("subset", "").strip())
    groups: dict[object, list[tuple[float, Region]]] = defaultdict(list)
    for position, element in enumerate(image, 1):
        where = f"{name} shape {position}"
        try:
            label = class_name(element.get("label"))
            if element.tag == "tag":
                page.attributes.choose("tag", label)
                _describe(page.attributes, element)
            elif not flag(element.get("outside"), "outside"):
                z_order = number(element.get("z_order") or 0, "z_order")
                region = _region(element, drawing, max_pixels)
                region.shape.where = where
                region.attributes.choose("label", label)
                _describe(region.attributes, element)
                group = element.get("group_id", "").strip()
                groups[position if group in ("", "0") else (group, label)].append((z_order, region))
        except DataError as error:
            drawing.report_loss(where, f"{error}; dropped it")
    layers = [layer for group in groups.values() for layer in _join(group)]
    page.regions = [region for _, region in sorted(layers, key=lambda layer: layer[0])]  # the top one comes last
    return page


def _describe(attributes: Attributes, element: Element) -> None:
    for attribute in element.findall("attribute"):
        attributes.describe(attribute.get("name"), attribute.text)


def _region(element: Element, drawing: Drawing, max_pixels: int) -> Region:
    if element.tag != "skeleton":
        return Region(_shape(element, drawing, max_pixels))
    keypoints = {}
    for joint in element.findall("points"):
        name, points = class_name(joint.get("label")), _points(joint)
        if len(points) != 1 or name in keypoints:
            raise DataError(f"its keypoint {name!r} is not one point")
        visibility = 0 if flag(joint.get("outside"), "outside") else 2 - flag(joint.get("occluded"), "occluded")
        x, y = points[0].tolist()
        keypoints[name] = (x, y, visibility)
    if not (shown := [keypoint[:2] for keypoint in keypoints.values() if keypoint[2]]):
        raise DataError("its skeleton has no point in the image")
    return Region(Shape(0, bounds([np.array(shown)])), keypoints=keypoints)


def _shape(element: Element, drawing: Drawing, max_pixels: int) -> Shape:
    def values(*names: str) -> list[float]:
        return [number(element.get(name), name) for name in names]

    degrees = number(element.get("rotation") or 0, "rotation")
    match element.tag:
        case "box":
            x0, y0, x1, y1 = values("xtl", "ytl", "xbr", "ybr")
            return outlines.rectangle((x0, y0, x1, y1), degrees)
        case "ellipse":
            x, y, x_radius, y_radius = values("cx", "cy", "rx", "ry")
            return outlines.oval(x, y, x_radius, y_radius, degrees)
        case "polygon":
            return outlines.polygon(_points(element))
        case "polyline":
            return outlines.thicken(_points(element), joined=True)
        case "points":
            points = _points(element)
            return outlines.point(*points[0].tolist()) if len(points) == 1 else outlines.thicken(points, joined=False)
        case "cuboid":
            import cv2

            corners = np.reshape(values(*_CUBOID), (-1, 2))
            hull = cv2.convexHull(corners.astype(np.float32), returnPoints=False)
            return outlines.polygon(corners[hull.ravel().astype(int)])
        case "mask":
            size = outlines.check_mask_size(drawing.size, max_pixels)
            left, top, width, height = map(round, values("left", "top", "width", "height"))
            return outlines.mask_by_rows(_mask_edges(element, width, height, max_pixels), (left, top, width), size)
    raise DataError(f"<{element.tag}> is no known shape")


def _points(element: Element) -> np.ndarray:
    pairs = [pair.split(",") for pair in element.get("points", "").split(";") if pair.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise DataError(f"points must be x,y;x,y, but is {brief(element.get('points'))}")
    return documents.numbers(pairs, "points", 2)


def _mask_edges(element: Element, width: int, height: int, max_pixels: int) -> np.ndarray:
    """Its runs go by rows, and start with background."""
    outlines.check_mask_size((width, height), max_pixels)
    counts = element.get("rle", "").replace(",", " ").split()
    if not all(count.isdecimal() and len(count) < 11 for count in counts):
        raise DataError(f"rle must be whole numbers, but is {brief(element.get('rle'))}")
    ends = np.array(list(map(int, counts)), np.int64).cumsum()
    if min(width, height) < 1 or not counts or ends[-1] != width * height:
        raise DataError(f"its runs do not fill its {width}x{height} pixels")
    return ends[: len(ends) // 2 * 2]


def _join(group: list[tuple[float, Region]]) -> list[tuple[float, Region]]:
    """Shapes with one group and label are one object, if they can be: a box, a skeleton, and outlines or masks."""
    if len(group) == 1:
        return group
    z_order, first = group[0]
    shapes = [region.shape for _, region in group]
    skeletons = [region.keypoints for _, region in group if region.keypoints]
    boxes = [region.shape.box for _, region in group if not (region.keypoints or region.shape.has_outline)]
    masks = [shape.runs for shape in shapes if shape.runs]
    rings = [ring for shape in shapes if shape.has_outline and not shape.runs for ring in outlines.rings_of(shape)]
    if len(boxes) > 1 or len(skeletons) > 1 or (masks and rings):
        return group
    whole = outlines.join_masks(masks) if masks else outlines.of_rings(rings) if rings else Shape(0, boxes[0])
    whole.box, whole.where = boxes[0] if boxes else whole.box, first.shape.where
    return [(z_order, Region(whole, first.attributes, skeletons[0] if skeletons else {}))]
