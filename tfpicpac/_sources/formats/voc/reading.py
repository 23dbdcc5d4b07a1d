"""Reading an export's XML files, and the masks beside them."""

import math
import re
from posixpath import basename, dirname
from xml.etree.ElementTree import Element

from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import Box, Shape, bounds
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.class_names import ClassIndex
from tfpicpac._sources.documents import number
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats import masks
from tfpicpac._sources.losses import is_too_much
from tfpicpac._sources.reading import mask_coding, pairs, sidecars
from tfpicpac._sources.reading.classes import Vocabulary, find_name_file, read_names, read_value_names, relabel
from tfpicpac._sources.reading.legends import read_legend
from tfpicpac._sources.reading.model import Collection, Drawing, Request, refuse_fractions
from tfpicpac._sources.roles import Pairs
from tfpicpac._sources.split_lists import find_lists
from tfpicpac._sources.splits import same_split

_SIDES = ("xmin", "ymin", "xmax", "ymax")
_MASK_NAMES = "class_names.txt"
_BACKGROUND = ("background", "_background_", "__background__", "__ignore__")


class _Origin:
    """Gathers the signs of whether a set counts its pixels from 1, as VOC does, or from 0."""

    def __init__(self) -> None:
        self.is_cvat = False
        self._boxes = self._fractional = self._at_zero = self._at_one = 0

    def add(self, box: Box) -> None:
        if any(box):
            self._boxes += 1
            self._fractional += any(side % 1 for side in box)
            self._at_zero += min(box) < 1
            self._at_one += min(box) == 1

    @property
    def is_one(self) -> bool:
        """Strays do not decide: VOC2012 itself has a fraction. Boxes at an image's edge pile up at the first pixel."""
        starts_at_zero = 10 * self._at_zero > self._at_one
        return not (self.is_cvat or starts_at_zero or is_too_much(self._fractional, self._boxes))


class _Parser:
    def __init__(self, export: Export, vocabulary: Vocabulary, origin: _Origin) -> None:
        self._export, self.vocabulary, self.origin = export, vocabulary, origin
        self.image_names: dict[str, str] = {}

    def parse(self, file: str) -> Drawing | None:
        root = documents.read_xml(self._export.path(file), self._export.text_encoding)
        if root.tag != "annotation":
            return None
        self.image_names[file] = _text(root, "filename")
        drawing = Drawing(file, size=documents.stated_size(_text(root, "size/width"), _text(root, "size/height")))
        if root.find("object/attributes") is not None:
            self.origin.is_cvat = True
        for position, element in enumerate(root.findall("object") or root.findall("objects/object"), 1):
            where = f"object {position}"
            boxes: list[Element | None] = [*element.findall("bndbox")]  # some tools give an object several
            for box in boxes or [None]:
                try:
                    if not documents.flag(_text(element, "deleted"), "deleted"):  # MIT's LabelMe keeps these
                        drawing.shapes.append(self._shape(element, box, drawing, where))
                except DataError as error:
                    drawing.report_loss(where, f"{error}; dropped it")
        return drawing

    def _shape(self, element: Element, box: Element | None, drawing: Drawing, where: str) -> Shape:
        shape = Shape(0, (0, 0, 0, 0), difficult=documents.flag(_text(element, "difficult"), "difficult"), where=where)
        if (polygon := element.find("polygon")) is not None:
            values = [number(e.text, e.tag) for e in polygon.iter() if e.tag[0] in "xy"]
            if len(ring := documents.numbers(values, "its polygon", 2)) > 2:
                shape.rings = [ring]
        if element.find("robndbox") is not None:  # roLabelImg
            x, y, w, h, angle = (number(_text(element, f"robndbox/{n}"), n) for n in ("cx", "cy", "w", "h", "angle"))
            shape.rings = [documents.corners((x - w / 2, y - h / 2, x + w / 2, y + h / 2), math.degrees(angle))]
        if box is not None or not shape.rings:
            x0, y0, x1, y1 = (number("" if box is None else _text(box, name), name) for name in _SIDES)
            shape.box = documents.ordered(x0, y0, x1, y1, lambda problem: drawing.report(where, problem))
            self.origin.add(shape.box)
            attributes = {_text(e, "name"): _text(e, "value") for e in element.findall("attributes/attribute")}
            if degrees := number(attributes.get("rotation") or 0, "rotation"):
                shape.rings = [documents.corners(shape.box, degrees)]
                shape.box = bounds(shape.rings)
        else:
            shape.box = bounds(shape.rings)
        shape.label = self.vocabulary.number(_text(element, "name"))
        return shape


def read(request: Request) -> Collection:
    export = request.export
    if not export.labels(".xml") and any("segmentationclass" in name.lower() for name in export.images):
        return masks.read(request)
    parser = _Parser(export, Vocabulary(), _Origin())
    # Every split is read, so that all agree on the classes and on where pixels count from.
    items = sidecars.read_all(export, export.labels(".xml"), parser.parse)
    for other in request.all_splits(_class_names):
        if other is not request:
            sibling = _Parser(other.export, parser.vocabulary, parser.origin)
            sidecars.read_sibling(other.export, ".xml", sibling.parse)
    items = sidecars.add_images(export, items, parser.image_names)
    notes = []
    items = sidecars.in_listed_split(export, items, request.split, "Main")
    drawings = [item.drawing for item in items if item.drawing]
    refuse_fractions(drawings, export.source)
    if parser.origin.is_one:
        for shape in (shape for drawing in drawings for shape in drawing.shapes if any(shape.box) and not shape.rings):
            shape.box = (shape.box[0] - 1, shape.box[1] - 1, *shape.box[2:])
    else:
        notes.append("Some boxes start at 0 or between pixels, so all were taken as they stand, not as counted from 1.")
    declared, list_file = ([], None) if request.classes else _declared_classes(export, parser.vocabulary.names)
    classes = request.classes or parser.vocabulary.in_order(export.source, declared)
    relabel(drawings, parser.vocabulary.names, classes)
    collection = sidecars.collect(export, items, Schema(classes))
    collection.notes += notes
    collection.inputs += [export.path(list_file)] if list_file else []
    _add_masks(collection, request, parser.vocabulary.names, list_file)
    return collection


def _class_names(request: Request) -> list[str]:
    parser = _Parser(request.export, Vocabulary(), _Origin())
    sidecars.read_sibling(request.export, ".xml", parser.parse)
    return parser.vocabulary.names


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _declared_classes(export: Export, found: list[str]) -> tuple[list[str], str | None]:
    """Returns them and their file. A list that lacks a name in use is labelImg's sample, or stale, and gives none."""
    files = [] if export.file else export.others(".txt", ".names", ".labels")
    if file := next((name for name in files if basename(name).lower() == "labelmap.txt"), None):
        # Read apart from its parsing, since a wrong encoding must not lose the order in silence.
        read_names(export.path(file), export.text_encoding)
        try:
            names = [str(name) for name in read_legend(export.path(file), export.text_encoding).names]
        except DataError:  # another tool's file of that name
            return [], None
    else:
        names = read_names(export.path(file), export.text_encoding) if (file := find_name_file(files)) else []
    if None in map(ClassIndex(names).find, found):
        return [], file
    return [name for name in names if name in found or name not in _BACKGROUND], file


def _add_masks(collection: Collection, request: Request, names: list[str], list_file: str | None) -> None:
    """VOC has masks for only some of its images. The others get a mask in which every pixel is ignored."""
    export, samples = request.export, list(collection.samples)
    files = [] if export.file else [n for n in export.images if basename(dirname(n)).lower() == "segmentationclass"]
    files = [name for name in files if not name.endswith(".npy")]
    mask_of = dict(Pairs([sample.filename for sample in samples], files).found()) if files else {}
    if 0 < len(mask_of) < len(samples):
        lists = [match["split"] for match in find_lists(export, [], plain=False) if match["task"] == "Segmentation"]
        split = next((name for name in lists if request.split is None or same_split(name, request.split)), "")
        collection.notes.append(
            f"Only {len(mask_of):,} of {len(samples):,} images have a mask, so every pixel of the others is ignored."
            + (f" To leave those out, import with split='Segmentation/{split}' (--split)." if split else "")
        )
    if mask_of:
        for sample in samples:
            if sample.filename in mask_of:
                sample.mask = f"{export.root}/{mask_of[sample.filename]}"
        known = mask_coding.VOC_CLASSES if sorted(names) == mask_coding.VOC_CLASSES[1:] else None
        # Where it is the objects' only list, it may lack the background, and so not name the masks' values.
        if _MASK_NAMES in export.others(".txt"):
            listed = read_names(export.path(_MASK_NAMES), export.text_encoding)
            collection.inputs.append(export.path(_MASK_NAMES))
            if list_file != _MASK_NAMES or set(listed[:1]) & set(_BACKGROUND):
                known = read_value_names(export.path(_MASK_NAMES), export.text_encoding) or known
        paths = [f"{export.root}/{name}" for name in files]
        pairs.add_coding(collection, request, paths, known, may_be_shades=False)


def recognise(export: Export) -> list[str]:
    return export.sniff(export.labels(".xml"), re.compile(r"<annotation[\s>]", re.IGNORECASE).search)
