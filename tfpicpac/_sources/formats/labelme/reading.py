"""Reading a folder of LabelMe's files: their images, classes, keypoints and flags."""

import functools
import re
from posixpath import splitext

import numpy as np

from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.names import unknown_class
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.class_names import ClassIndex
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats.labelme.parsing import BACKGROUND, IGNORE, Names, Parser, from_base64
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import MISSING
from tfpicpac._sources.reading import sidecars
from tfpicpac._sources.reading.classes import Vocabulary, find_name_file, read_names, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Request, Sample


def read(request: Request) -> Collection:
    export = request.export
    names = Names(Vocabulary(), Vocabulary(), Vocabulary())
    parser = Parser(export, request.max_pixels, names)
    # The splits are read in one order, since keypoints and flags are numbered as they are met.
    for other in request.all_splits(_class_names):
        if other is request:
            items = sidecars.read_all(export, export.labels(".json"), parser.parse)
        else:
            sidecars.read_sibling(other.export, ".json", Parser(other.export, request.max_pixels, names).parse)
    items = sidecars.in_split(sidecars.add_images(export, items, parser.image_names), request.split, export.source)
    embedded = [item for item in items if item.fault == MISSING.reason and item.file in parser.with_image]
    for item in embedded:
        item.image, item.fault = splitext(item.name)[0], ""
    collection = sidecars.collect(export, items, Schema())
    samples = [(sample, sample.drawing) for sample in collection.samples if sample.drawing]
    inside = {item.file for item in embedded}
    for sample, drawing in samples:
        if drawing.file in inside:
            sample.embedded = functools.partial(_embedded_image, export.path(drawing.file), export.text_encoding)
    flag_names = names.flags.names
    if flag_names and not parser.vocabulary.names and all(sum(flags.values()) < 2 for flags in parser.flags.values()):
        _label_by_flags(collection, samples, parser.flags, request.classes or flag_names)
        return collection
    for sample, drawing in samples:
        sample.columns = {name: parser.flags.get(drawing.file, {}).get(name, False) for name in flag_names}
    _label_by_shapes(collection, [drawing for _, drawing in samples], parser, request)
    return collection


def _class_names(request: Request) -> list[str]:
    parser = Parser(request.export, request.max_pixels, Names(Vocabulary(), Vocabulary(), Vocabulary()))
    sidecars.read_sibling(request.export, ".json", parser.parse)
    return parser.vocabulary.names or parser.flag_names.names


def _label_by_flags(
    collection: Collection, samples: list[tuple[Sample, Drawing]], flags: dict[str, dict[str, bool]], classes: list[str]
) -> None:
    labelled, index = [], ClassIndex(classes)
    for sample, drawing in samples:
        name = next((name for name, value in flags.get(drawing.file, {}).items() if value), None)
        if name is None:
            collection.skipped.append(Skipped(drawing.file, "no flag is set, so it has no class"))
        elif (label := index.find(name)) is None:
            raise ValueError(f"{drawing.file}: {unknown_class(name, classes)}")
        else:
            collection.problems += drawing.problems
            sample.label, sample.drawing = label, None
            labelled.append(sample)
    collection.samples, collection.count, collection.schema.classes = labelled, len(labelled), classes
    collection.notes.append("There are no shapes, so each image's flag is its class.")


def _label_by_shapes(collection: Collection, drawings: list[Drawing], parser: Parser, request: Request) -> None:
    export, names, met = request.export, parser.vocabulary.names, parser.keypoints.names
    file = None if export.file or (request.classes and not met) else find_name_file(export.others(".txt"))
    listed = read_names(export.path(file), export.text_encoding) if file else []
    collection.inputs += [export.path(file)] if file else []
    classes = request.classes or _ordered_classes(export, parser, listed)
    keypoints = list(dict.fromkeys([name for name in listed if name in met] + met))
    order = [met.index(name) for name in keypoints]
    for drawing in drawings:
        kept = []
        for shape in drawing.shapes:
            if shape.keypoints is not None:
                shape.keypoints = np.pad(shape.keypoints, ((0, len(met) - len(shape.keypoints)), (0, 0)))[order]
            if names[shape.label] == IGNORE and IGNORE not in classes:
                drawing.report(shape.where, f"{IGNORE} is not in classes; dropped it")
            else:
                kept.append(shape)
        drawing.shapes = kept
    relabel(drawings, names, classes)
    collection.schema.classes = classes
    if keypoints:
        collection.schema.other["keypoints"] = describe_keypoints(keypoints)


def _ordered_classes(export: Export, parser: Parser, listed: list[str]) -> list[str]:
    """As the export lists them, or else sorted. What is to be ignored comes last."""
    keypoints = set(parser.keypoints.names) - set(parser.vocabulary.names)
    declared = [name for name in listed if name not in keypoints]
    usual = [name for name in parser.vocabulary.in_order(export.source, declared) if name not in (IGNORE, BACKGROUND)]
    return usual + [IGNORE] * (IGNORE in parser.vocabulary.names)


def _embedded_image(path: str, text_encoding: str) -> bytes:
    return from_base64(documents.read_json(path, text_encoding).get("imageData"), "imageData")


def _is_labelme(text: str) -> bool:
    return bool(re.search(r'"shapes"\s*:', text) and re.search(r'"(imagePath|imageData|shape_type)"\s*:', text))


def recognise(export: Export) -> list[str]:
    return export.sniff(export.labels(".json"), _is_labelme)
