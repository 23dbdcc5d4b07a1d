"""Writing images/ and annotations.xml."""

import os
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring
from xml.sax.saxutils import quoteattr

import numpy as np

from tfpicpac._labels.objects import Object
from tfpicpac._labels.shapes import bounds
from tfpicpac._sources.writing.files import write_file, write_images
from tfpicpac._sources.writing.model import Contents
from tfpicpac._sources.writing.projects import image_classes


def write(contents: Contents, folder: str) -> None:
    tags = image_classes(contents)
    keypoints = contents.schema.keypoint_names or list(map(str, range(contents.keypoint_count)))
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    labels = SubElement(SubElement(SubElement(root, "meta"), "task"), "labels")
    posed = set()
    for position, (stem, entry) in enumerate(write_images(contents, os.path.join(folder, "images"))):
        width, height = map(str, entry.image.size)
        image = SubElement(root, "image", id=str(position), name=stem + entry.image.suffix, width=width, height=height)
        for group, (label, thing) in enumerate(entry.objects, 1):
            name, parts = entry.classes[label], list(_parts(thing, keypoints))
            posed |= {name} if parts[-1].tag == "skeleton" else set()
            for part in parts:
                part.attrib = {"label": name, "occluded": "0", **part.attrib, "z_order": "0"}
                part.attrib |= {"group_id": str(group)} if len(parts) > 1 else {}
            image.extend(parts)
        if tags:
            SubElement(image, "tag", label=tags[int(entry.record.label)])
    drawn = contents.object_classes if contents.has_objects else []
    for name in dict.fromkeys([*drawn, *tags.values()]):
        _declare(labels, name, type="any" if name in drawn else "tag")
        if name in posed:
            SubElement(labels[-1], "svg").text = _svg(keypoints, contents.schema.skeleton)
            for keypoint in keypoints:
                _declare(labels, keypoint, type="points", parent=name)
    indent(root)
    write_file(folder, "annotations.xml", tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _declare(labels: Element, name: str, **more: str) -> None:
    label = SubElement(labels, "label")
    for tag, text in {"name": name, **more}.items():
        SubElement(label, tag).text = text


def _svg(keypoints: list[str], skeleton: list[tuple[int, int]]) -> str:
    lines = [f'<line data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>' for a, b in skeleton]
    nodes = [
        f'<circle data-type="element node" data-node-id="{id}" data-label-name={quoteattr(name)}></circle>'
        for id, name in enumerate(keypoints, 1)
    ]
    return "\n".join(lines + nodes)


def _parts(thing: Object, keypoints: list[str]) -> Iterator[Element]:
    """Yields the shapes of an object's group. It has a box unless its outline gives the same one."""
    assert thing.xyxy
    rings, extent = [ring for ring in thing.polygons if len(ring) > 2], None
    if thing.mask is not None and thing.mask.any():
        rows, columns = np.flatnonzero(thing.mask.any(axis=1)), np.flatnonzero(thing.mask.any(axis=0))
        left, top, right, bottom = extent = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
        patch = thing.mask[top:bottom, left:right].ravel()
        counts = np.diff(np.flatnonzero(np.diff(patch, prepend=False)), prepend=0, append=patch.size)
        window = _numbers(left=left, top=top, width=right - left, height=bottom - top)
        yield Element("mask", {"rle": ", ".join(map(str, counts)), **window})
    elif rings:
        extent = bounds(rings)
        yield from (Element("polygon", points=_points(ring)) for ring in rings)
    if extent is None or not np.allclose(extent, thing.xyxy, rtol=0, atol=0.01):
        x0, y0, x1, y1 = thing.xyxy
        yield Element("box", _numbers(xtl=x0, ytl=y0, xbr=x1, ybr=y1))
    if thing.keypoints is not None and thing.keypoints[:, 2].any():
        skeleton = Element("skeleton")
        for name, point in zip(keypoints, thing.keypoints, strict=False):
            flags = _numbers(outside=int(point[2] == 0), occluded=int(point[2] == 1))
            SubElement(skeleton, "points", {"label": name, **flags, "points": _points(point[None, :2])})
        yield skeleton


def _numbers(**values: float) -> dict[str, str]:
    return {name: f"{value:.10g}" for name, value in values.items()}


def _points(ring: np.ndarray) -> str:
    return ";".join(f"{x:.10g},{y:.10g}" for x, y in ring.tolist())
