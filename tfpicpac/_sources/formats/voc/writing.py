"""Writing the folders of VOC's development kit."""

import os
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tfpicpac._labels.shapes import Box
from tfpicpac._records.images import encode_mask
from tfpicpac._sources.writing.files import as_line, write_file, write_images, write_names
from tfpicpac._sources.writing.model import Contents, Entry
from tfpicpac._sources.writing.objects import clipped_objects


def write(contents: Contents, folder: str) -> None:
    stems, masked = [], []
    for stem, entry in write_images(contents, os.path.join(folder, "JPEGImages")):
        indent(root := _annotation(stem, entry, contents))
        write_file(folder, f"Annotations/{stem}.xml", tostring(root, "utf-8") + b"\n")
        stems.append(f"{stem}\n")
        if entry.record.mask is not None:
            write_file(folder, f"SegmentationClass/{stem}.png", encode_mask(entry.record.mask)[0])
            masked.append(f"{stem}\n")
    split = contents.schema.other.get("split")
    name = f"{split if split in ('val', 'test') else 'train'}.txt"
    write_file(folder, f"ImageSets/Main/{name}", "".join(stems).encode())
    write_names(folder, "classes.txt", contents.object_classes)
    if masked:
        write_file(folder, f"ImageSets/Segmentation/{name}", "".join(masked).encode())
    if masked and contents.schema.mask_classes:
        write_names(folder, "class_names.txt", contents.schema.mask_classes)


def _annotation(stem: str, entry: Entry, contents: Contents) -> Element:
    root, (width, height) = Element("annotation"), entry.image.size
    _add(root, filename=stem + entry.image.suffix)
    _add(SubElement(root, "size"), width=width, height=height, depth=3)
    for label, thing, box in clipped_objects(entry, contents):
        element, name = SubElement(root, "object"), as_line(contents.object_classes[label])
        _add(element, name=name, pose="Unspecified", truncated=0, difficult=int(thing.difficult or thing.crowd))
        xmin, ymin, xmax, ymax = _pixels(box, width, height)
        _add(SubElement(element, "bndbox"), xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)
        contents.changes["Rounded boxes to whole pixels"] += (xmin - 1, ymin - 1, xmax, ymax) != box
        contents.changes["Marked crowds as difficult, so that they are not scored"] += thing.crowd
    return root


def _pixels(box: Box, width: int, height: int) -> tuple[int, int, int, int]:
    """Returns the first and last pixels, counted from 1. A box has at least one."""
    x0, y0, x1, y1 = map(round, box)
    xmin, ymin = min(x0 + 1, width), min(y0 + 1, height)
    return xmin, ymin, max(x1, xmin), max(y1, ymin)


def _add(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)
