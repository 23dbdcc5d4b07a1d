"""Reading a COCO file."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import counted, some
from tfpicpac._base.text_files import MAX_TEXT_BYTES
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.class_names import ClassIndex, continue_classes
from tfpicpac._sources.documents import brief, class_name, numbers
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats.coco.annotations import Annotation, Entry, Id, as_id, shrink
from tfpicpac._sources.formats.coco.boxes import Placed, set_boxes
from tfpicpac._sources.formats.coco.choosing import choose_file, is_coco
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import Wanted
from tfpicpac._sources.reading.classes import distinct, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Request, Sample, refuse_fractions
from tfpicpac._sources.reading.sidecars import no_images, unnamed_images
from tfpicpac._sources.siblings import find_siblings


def read(request: Request) -> Collection:
    export = request.export
    file, notes = choose_file(export, request.split)
    with located(export.path(file)):
        document = documents.read_json(export.path(file), export.text_encoding, MAX_TEXT_BYTES, shrink)
        images, annotations, categories = (_list(document, key) for key in ("images", "annotations", "categories"))
        if not images:
            raise DataError('it has no "images"; a file of predictions cannot be imported')
        used = {found.category for found in annotations if isinstance(found, Annotation)}
        by_id = _categories(categories, used)
        ids = _ids_by_name(by_id)
        names = list(ids)
        drawings = _drawings(images, file)
    earlier = [] if request.classes else _earlier_categories(export, file, categories, names)
    with located(export.path(file)):
        keypoint_names, skeleton, positions = _keypoints(by_id, annotations, earlier)
    boxes, problems = _distribute(annotations, drawings, by_id, positions, len(keypoint_names), file)
    notes += set_boxes(boxes)
    refuse_fractions(drawings.values(), export.path(file))

    earlier_ids = list(map(_ids_by_name, earlier))
    classes = request.classes or continue_classes(names, map(list, earlier_ids))
    relabel(drawings.values(), names, classes)
    schema = Schema(classes, other={"category_ids": _category_ids(classes, [ids, *earlier_ids])})
    if keypoint_names:
        schema.other["keypoints"] = describe_keypoints(keypoint_names, skeleton)
    # COCO's test sets list only their images, which is not to say that these have no objects.
    is_labelled = "annotations" in document
    if not is_labelled:
        schema.other["labelled"] = False
        notes.append(f"{file} has no annotations, so its images have no labels.")

    wanted = [Wanted(file, _file_name(image)) for image in images]
    matches = export.find_images(wanted)
    numeric = all(isinstance(id, int) and abs(id) < 2**63 for id in drawings)
    samples, skipped = [], []
    for (id, drawing), (_, name), (image, reason) in zip(drawings.items(), wanted, matches, strict=True):
        if image:
            columns = {"image_id": id if numeric else str(id)}
            path = os.path.join(export.root, image)
            samples.append(Sample(path, image, image, columns=columns, drawing=drawing if is_labelled else None))
        else:
            skipped.append(Skipped(f"{file} image {id} ({name})", reason))
    if not samples:
        raise no_images(export, skipped)
    if repeated := [image for image, count in Counter(sample.filename for sample in samples).items() if count > 1]:
        notes.append(f"{counted(len(repeated), 'image')} with several ids got a record for each: {some(repeated, 3)}")
    passed_over = unnamed_images(export, matches)
    return Collection(samples, len(samples), schema, [export.path(file)], skipped, passed_over, notes, problems)


def _earlier_categories(export: Export, file: str, own: list[object], names: list[str]) -> list[dict[Id, Entry]]:
    """The categories of each split whose labels this one must keep. Some tools list only the categories in use."""
    found, siblings = [], find_siblings(export.path(file))
    for path in siblings.earlier:
        if is_coco(ends := export.peek(path)) and not _shows_categories(ends, own):
            with located(f"{file} numbers its classes as the split before it does, unless classes is given; {path}"):
                categories = _read_categories(path, export.text_encoding)
                if siblings.belongs(path, names, _ids_by_name(categories)):
                    found.append(categories)
    return found


def _shows_categories(ends: str, categories: list[object]) -> bool:
    """Whether a file's first or last lines have these categories, which spares parsing all of it."""
    start = re.search(r'"categories"\s*:\s*', ends)
    try:
        return bool(start and categories and json.JSONDecoder().raw_decode(ends, start.end())[0] == categories)
    except (ValueError, RecursionError):
        return False


def _read_categories(path: str, text_encoding: str) -> dict[Id, Entry]:
    used = set()

    def forget_annotation(entry: Entry) -> Entry | None:
        if "category_id" not in entry:
            return entry
        used.add(as_id(entry["category_id"]))
        return None

    document = documents.read_json(path, text_encoding, MAX_TEXT_BYTES, forget_annotation)
    return _categories(_list(document, "categories"), used)


def _ids_by_name(categories: dict[Id, Entry]) -> dict[str, Id]:
    names = []
    for id, category in categories.items():
        with located(f"category {id!r}"):
            names.append(class_name(category.get("name", id)))
    return dict(zip(distinct(names, list(categories)), categories, strict=True))


def _category_ids(classes: list[str], splits: list[dict[str, Id]]) -> list[Id | None]:
    """Each class's id in the first of the splits that has it, unless that id is taken."""
    index, taken = ClassIndex(classes), set()
    ids: list[Id | None] = [None] * len(classes)
    for name, id in (entry for split in splits for entry in split.items()):
        if (label := index.find(name)) is not None and ids[label] is None and id not in taken:
            ids[label] = id
            taken.add(id)
    return ids


def _list(document: object, key: str) -> list[Any]:
    values = (document.get(key) or []) if isinstance(document, dict) else []
    if not isinstance(values, list):
        raise DataError(f'"{key}" must be a list, but is {brief(values)}')
    return values


def _file_name(image: Entry) -> str:
    names = (image.get(key) for key in ("file_name", "filename", "coco_url"))
    return next((name for name in names if isinstance(name, str) and name), str(image["id"]))


def _drawings(images: list[object], file: str) -> dict[Id, Drawing]:
    drawings: dict[Id, Drawing] = {}
    for position, image in enumerate(images):
        if not isinstance(image, dict) or (id := as_id(image.get("id"))) is None:
            raise DataError(f"image {position} of the list has no id")
        if id in drawings:
            raise DataError(f"two images have the id {id!r}, so its annotations could be either's; renumber them")
        drawings[id] = Drawing(file, size=documents.stated_size(image.get("width"), image.get("height")))
    return drawings


def _categories(categories: list[object], used: set[Id | None]) -> dict[Id, Entry]:
    """In the order of their ids."""
    by_id: dict[Id, Entry] = {}
    for category in categories:
        if not isinstance(category, dict) or (id := as_id(category.get("id"))) is None:
            raise DataError(f"category {brief(category)} has no id")
        if by_id.setdefault(id, category).get("name") != category.get("name"):
            raise DataError(f"two categories have the id {id!r}; renumber them")
    if not categories:
        by_id = {id: {} for id in used if id is not None}
    # Roboflow lists the project's name as category 0, and as the parent of the real ones.
    first, rest = by_id.get(0, {}), [category for id, category in by_id.items() if id != 0]
    is_parent = rest and all(category.get("supercategory") == first.get("name") for category in rest)
    if first.get("supercategory") == "none" != first.get("name") and is_parent and 0 not in used:
        del by_id[0]
    return {id: by_id[id] for id in sorted(by_id, key=lambda id: (isinstance(id, str), id))}


def _keypoints(
    categories: dict[Id, Entry], annotations: list[object], earlier: list[dict[Id, Entry]]
) -> tuple[list[str], list[tuple[int, int]], dict[Id, list[int]]]:
    """One list of names for all categories, its skeleton, and where each category's keypoints lie in it.

    The names in the `earlier` splits come first, so that each keeps its place there.
    """
    counts = {
        found.category: len(found.shape.keypoints)
        for found in reversed(annotations)
        if isinstance(found, Annotation) and found.shape and found.shape.keypoints is not None
    }
    index: dict[str, int] = {}

    def place(names: Iterable[object]) -> list[int]:
        named = list(map(class_name, names))
        return [index.setdefault(name, len(index)) for name in distinct(named, range(len(named)))]

    for category in (category for split in earlier if counts for category in split.values()):
        place(_list(category, "keypoints"))
    skeleton, positions = [], {}
    for id, category in categories.items() if counts else ():
        positions[id] = own = place(_list(category, "keypoints") or range(counts.get(id, 0)))
        edges = numbers(_list(category, "skeleton"), "a skeleton", 2).astype(int)
        edges -= edges.all()  # COCO counts from 1, and some tools from 0
        skeleton += [(own[a], own[b]) for a, b in edges.tolist() if min(a, b) >= 0 and max(a, b) < len(own)]
    return list(index), list(dict.fromkeys(skeleton)), positions


def _distribute(
    annotations: list[object],
    drawings: dict[Id, Drawing],
    categories: dict[Id, Entry],
    positions: dict[Id, list[int]],
    keypoint_count: int,
    file: str,
) -> tuple[list[Placed], list[Skipped]]:
    """Gives each shape to its image, with its category's position as label.

    Returns the boxes that those shapes are still to get, and the annotations that have no image.
    """
    label_of = {id: label for label, id in enumerate(categories)}
    homeless, boxes = Drawing(file), []
    for position, found in enumerate(annotations):
        if not isinstance(found, Annotation):
            homeless.report_loss(f"annotation at position {position}", "it has no image_id; dropped it")
            continue
        shape, lost = found.shape, found.lost
        where = f"annotation at position {position}" if found.id is None else f"annotation {found.id}"
        drawing = homeless if found.image is None else drawings.get(found.image, homeless)
        if drawing is homeless:
            lost = (f"no image has the id {found.image!r}; dropped it",)
        elif shape and (found.category is None or found.category not in label_of):
            lost = (f"no category has the id {found.category!r}; dropped it",)
        elif shape and found.category is not None:
            shape.label, shape.where = label_of[found.category], where if shape.id is None else ""
            if (points := shape.keypoints) is not None:
                own, shape.keypoints = positions[found.category], None
                if len(points) == len(own):
                    shape.keypoints = np.zeros((keypoint_count, 3))
                    shape.keypoints[own] = points
                else:
                    lost += (f"it has {len(points)} keypoints, and its category {len(own)}; dropped them",)
            drawing.shapes.append(shape)
            if found.bbox:
                boxes.append(Placed(found.bbox, shape, drawing))
        for problem in lost:
            drawing.report_loss(where, problem)
        for problem in found.mended:
            drawing.report(where, problem)
    return boxes, homeless.problems
