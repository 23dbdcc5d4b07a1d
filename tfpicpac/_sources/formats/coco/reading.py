"""Reading a COCO file."""

import json
import os
import re
from collections import Counter
from posixpath import basename
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import counted, some
from tfpicpac._base.text_files import MAX_TEXT_BYTES
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.shapes import MAX_ID, Runs, Shape, bounds
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.class_names import ClassIndex, continue_classes
from tfpicpac._sources.documents import brief, class_name, number, numbers
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import Wanted
from tfpicpac._sources.reading.classes import distinct, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Request, Sample, refuse_fractions
from tfpicpac._sources.reading.sidecars import no_images, unnamed_images
from tfpicpac._sources.siblings import find_siblings
from tfpicpac._sources.splits import places_in_split

Id = int | str
_Entry = dict[str, Any]  # an object in the JSON
_NOT_OBJECTS = re.compile(r"captions|panoptic|image_info|stuff|labels_")


class _Annotation(NamedTuple):
    id: Id | None
    image: Id | None
    category: Id | None
    shape: Shape | None
    mended: tuple[str, ...]  # the problems that cost nothing
    lost: tuple[str, ...]


def _is_coco(text: str) -> bool:
    lists = re.search(r'"(images|annotations)"\s*:\s*\[', text)
    # A list at the top is another tool's. A comment before the object is left for the reader to refuse.
    is_list = text.lstrip().startswith("[")
    return bool(lists and not is_list and re.search(r'"(file_name|image_id|coco_url)"\s*:', text))


def find_files(export: Export) -> list[str]:
    return export.sniff(export.labels(".json"), _is_coco)


def read(request: Request) -> Collection:
    export = request.export
    file, notes = _choose_file(export, request.split)
    with located(export.path(file)):
        # The hook shrinks each annotation as soon as it is parsed, so that the lists of all never exist at once.
        document = documents.read_json(export.path(file), export.text_encoding, MAX_TEXT_BYTES, _shrink)
        images, annotations, categories = (_list(document, key) for key in ("images", "annotations", "categories"))
        if not images:
            raise DataError('it has no "images"; a file of predictions cannot be imported')
        used = {found.category for found in annotations if isinstance(found, _Annotation)}
        by_id = _categories(categories, used)
        ids = _ids_by_name(by_id)
        names = list(ids)
        keypoint_names, skeleton, positions = _keypoints(by_id, annotations)
        drawings = _drawings(images, file)
    problems = _distribute(annotations, drawings, by_id, positions, len(keypoint_names), file)
    refuse_fractions(drawings.values(), export.path(file))

    earlier = [] if request.classes else _earlier_categories(export, file, categories, names)
    classes = request.classes or continue_classes(names, map(list, earlier))
    relabel(drawings.values(), names, classes)
    schema = Schema(classes, other={"category_ids": _category_ids(classes, [ids, *earlier])})
    if keypoint_names:
        schema.other["keypoints"] = describe_keypoints(keypoint_names, skeleton)

    wanted = [Wanted(file, _file_name(image)) for image in images]
    matches = export.find_images(wanted)
    numeric = all(isinstance(id, int) and abs(id) < 2**63 for id in drawings)
    samples, skipped = [], []
    for (id, drawing), (_, name), (image, reason) in zip(drawings.items(), wanted, matches, strict=True):
        if image:
            columns = {"image_id": id if numeric else str(id)}
            samples.append(Sample(os.path.join(export.root, image), image, image, columns=columns, drawing=drawing))
        else:
            skipped.append(Skipped(f"{file} image {id} ({name})", reason))
    if not samples:
        raise no_images(export, skipped[0].name)
    if repeated := [image for image, count in Counter(sample.filename for sample in samples).items() if count > 1]:
        notes.append(f"{counted(len(repeated), 'image')} with several ids got a record for each: {some(repeated, 3)}")
    passed_over = unnamed_images(export, matches)
    return Collection(samples, len(samples), schema, [export.path(file)], skipped, passed_over, notes, problems)


def _choose_file(export: Export, split: str | None) -> tuple[str, list[str]]:
    files = [export.file] if export.file else find_files(export)
    if not files:
        raise DataError(f"found no COCO file in {export.source}")
    in_split = sorted(places_in_split(files, split, export.source))
    chosen = [file for file in in_split if not _NOT_OBJECTS.match(basename(file))] or in_split
    instances = [file for file in chosen if "keypoints" not in basename(file)] or chosen
    if len(instances) > 1:
        raise ValueError(f"{export.source} has several COCO files, {some(instances)}; give one as the source")
    others = [file for file in chosen if file not in instances]
    return instances[0], [f"Read {instances[0]}. For keypoints, give {file} as the source." for file in others]


def _earlier_categories(export: Export, file: str, own: list[object], names: list[str]) -> list[dict[str, Id]]:
    """The ids, by name, in each split whose labels this one must keep. Some tools list only the categories in use."""
    found, siblings = {}, find_siblings(export.path(file))
    for path in siblings.earlier:
        if _is_coco(ends := export.peek(path)) and not _shows_categories(ends, own):
            with located(f"{file} numbers its classes as the split before it does, unless classes is given; {path}"):
                found[path] = _read_categories(path, export.text_encoding)
    return [ids for path, ids in found.items() if siblings.belongs(path, names, ids)]


def _shows_categories(ends: str, categories: list[object]) -> bool:
    """Whether a file's first or last lines have these categories, which spares parsing all of it."""
    start = re.search(r'"categories"\s*:\s*', ends)
    try:
        return bool(start and categories and json.JSONDecoder().raw_decode(ends, start.end())[0] == categories)
    except (ValueError, RecursionError):
        return False


def _read_categories(path: str, text_encoding: str) -> dict[str, Id]:
    used = set()

    def forget_annotation(entry: _Entry) -> _Entry | None:
        if "category_id" not in entry:
            return entry
        used.add(_id(entry["category_id"]))
        return None

    document = documents.read_json(path, text_encoding, MAX_TEXT_BYTES, forget_annotation)
    return _ids_by_name(_categories(_list(document, "categories"), used))


def _ids_by_name(categories: dict[Id, _Entry]) -> dict[str, Id]:
    names = [class_name(category.get("name", id)) for id, category in categories.items()]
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


def _id(value: object) -> Id | None:
    """7, 7.0 and "7" are one id. "007" is text."""
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"0|[1-9][0-9]{0,17}", value) else value.encode(errors="replace").decode()
    return int(value) if type(value) is int or (isinstance(value, float) and value.is_integer()) else None


def _file_name(image: _Entry) -> str:
    names = (image.get(key) for key in ("file_name", "filename", "coco_url"))
    return next((name for name in names if isinstance(name, str) and name), str(image["id"]))


def _drawings(images: list[object], file: str) -> dict[Id, Drawing]:
    drawings: dict[Id, Drawing] = {}
    for position, image in enumerate(images):
        if not isinstance(image, dict) or (id := _id(image.get("id"))) is None:
            raise DataError(f"image {position} of the list has no id")
        if id in drawings:
            raise DataError(f"two images have the id {id!r}, so its annotations could be either's; renumber them")
        drawings[id] = Drawing(file, size=documents.stated_size(image.get("width"), image.get("height")))
    return drawings


def _categories(categories: list[object], used: set[Id | None]) -> dict[Id, _Entry]:
    """In the order of their ids."""
    by_id: dict[Id, _Entry] = {}
    for category in categories:
        if not isinstance(category, dict) or (id := _id(category.get("id"))) is None:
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
    categories: dict[Id, _Entry], annotations: list[object]
) -> tuple[list[str], list[tuple[int, int]], dict[Id, list[int]]]:
    """One list of names for all categories, its skeleton, and where each category's keypoints lie in it."""
    counts = {
        found.category: len(found.shape.keypoints)
        for found in reversed(annotations)
        if isinstance(found, _Annotation) and found.shape and found.shape.keypoints is not None
    }
    index: dict[str, int] = {}
    skeleton, positions = [], {}
    for id, category in categories.items() if counts else ():
        names = list(map(class_name, _list(category, "keypoints") or range(counts.get(id, 0))))
        positions[id] = own = [index.setdefault(name, len(index)) for name in distinct(names, range(len(names)))]
        edges = numbers(_list(category, "skeleton"), "a skeleton", 2).astype(int)
        edges -= edges.all()  # COCO counts from 1, and some tools from 0
        skeleton += [(own[a], own[b]) for a, b in edges.tolist() if min(a, b) >= 0 and max(a, b) < len(own)]
    return list(index), list(dict.fromkeys(skeleton)), positions


def _distribute(
    annotations: list[object],
    drawings: dict[Id, Drawing],
    categories: dict[Id, _Entry],
    positions: dict[Id, list[int]],
    keypoint_count: int,
    file: str,
) -> list[Skipped]:
    """Gives each shape to its image, with its category's position as label. Returns those that have no image."""
    label_of = {id: label for label, id in enumerate(categories)}
    homeless = Drawing(file)
    for position, found in enumerate(annotations):
        if not isinstance(found, _Annotation):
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
        for problem in lost:
            drawing.report_loss(where, problem)
        for problem in found.mended:
            drawing.report(where, problem)
    return homeless.problems


def _shrink(entry: _Entry) -> _Entry | _Annotation:
    if "image_id" in entry and "bbox" not in entry and ("segments_info" in entry or "caption" in entry):
        raise DataError("it has captions or panoptic segments, which are not read; give a file of instances")
    if "image_id" not in entry or ("file_name" in entry and "category_id" not in entry):
        return entry
    mended: list[str] = []
    lost: list[str] = []
    id, shape = _id(entry.get("id")), None
    try:
        shape = _shape(entry, mended, lost)
        shape.id = id if isinstance(id, int) and abs(id) <= MAX_ID else None
    except DataError as error:
        mended, lost = [], [f"{error}; dropped it"]
    return _Annotation(id, _id(entry["image_id"]), _id(entry.get("category_id")), shape, tuple(mended), tuple(lost))


def _shape(entry: _Entry, mended: list[str], lost: list[str]) -> Shape:
    shape = Shape(0, (0, 0, 0, 0), crowd=documents.flag(entry.get("iscrowd"), "iscrowd"))
    shape.difficult = entry.get("difficult") == 1
    if type(area := entry.get("area")) in (int, float) and 0 <= area < 1e30:  # type: ignore[operator]
        shape.area = area
    try:
        _add_outline(shape, entry.get("segmentation"), mended)
    except DataError as error:
        lost.append(f"{error}; dropped its outline")
    try:
        _add_keypoints(shape, entry.get("keypoints"))
    except DataError as error:
        lost.append(f"{error}; dropped its keypoints")
    box, attributes = entry.get("bbox"), entry.get("attributes")
    if shape.runs and isinstance(attributes, dict) and "occluded" in attributes:
        shape.crowd = False  # CVAT sets iscrowd on every painted mask, only to say that it is in run lengths
    try:
        _add_box(shape, box, attributes, mended)
    except DataError as error:
        if not shape.has_outline:
            raise
        mended.append(f"{error}; took its outline's box")
    if not any(shape.box):
        extent = shape.extent()
        if not (extent or box):
            problems = lost or mended
            raise DataError(problems[0].partition(";")[0] if problems else "it has no bbox, outline or keypoints")
        shape.box = extent or shape.box
    return shape


def _add_box(shape: Shape, box: object, attributes: object, problems: list[str]) -> None:
    if not box:
        return
    if not isinstance(box, list) or len(box) != 4:
        raise DataError(f"bbox must be 4 numbers, but is {brief(box)}")
    x, y, width, height = [number(side, "bbox") for side in box]
    shape.box = documents.ordered(x, y, x + width, y + height, problems.append)
    if isinstance(attributes, dict) and attributes.get("rotation") and not shape.has_outline:  # CVAT's
        shape.rings = [documents.corners(shape.box, number(attributes["rotation"], "rotation"))]
        shape.box = bounds(shape.rings)


def _add_outline(shape: Shape, outline: object, problems: list[str]) -> None:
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


def _runs(outline: _Entry) -> Runs:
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


def _add_keypoints(shape: Shape, values: object) -> None:
    if values:
        points = numbers(values, "keypoints", 3)
        if not ((points[:, 2] == 0) | (points[:, 2] == 1) | (points[:, 2] == 2)).all():
            raise DataError("a keypoint's visibility is not 0, 1 or 2")
        shape.keypoints = points
