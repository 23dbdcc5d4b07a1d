"""YOLO's text files, a row for each box, polygon or pose, in Ultralytics's and Darknet's layouts."""

import re
from posixpath import basename, dirname, splitext

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import counted, some
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.shapes import Shape, bounds
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats._yolo_config import CONFIG_MARK, Config, read_config
from tfpicpac._sources.pairing import MISSING, Wanted, folded, stem_of
from tfpicpac._sources.reading import sidecars
from tfpicpac._sources.reading.classes import MAX_CLASS_ID, NAME_FILES, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Format, Request
from tfpicpac._sources.reading.sidecars import Item
from tfpicpac._sources.splits import choose_split

_MAX_FRACTION = 2  # a row with a larger coordinate is in pixels
_ROW = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,;]+-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?){4}", re.MULTILINE)


def _recognise(export: Export) -> bool:
    if export.sniff(export.labels(".data"), CONFIG_MARK.search):
        return True
    configs = export.sniff(export.labels(".yaml", ".yml"), CONFIG_MARK.search)
    if export.file or not (texts := export.labels(".txt")):
        return bool(export.file and configs)
    stems = {folded(stem_of(image)) for image in export.images}
    beside = [name for name in texts if folded(splitext(basename(name))[0]) in stems or "labels/" in name.lower()]
    return bool(beside if configs else export.sniff(beside, _ROW.search))


def read(request: Request) -> Collection:
    export, config = read_config(request.export)
    files = [name for name in export.labels(".txt") if basename(name).lower() not in NAME_FILES]
    files = [name for name in files if export.path(name) not in config.files]
    items = sidecars.add_images(export, [Item(None, file) for file in files], {})
    # A text file without an image is a label only if others in its folder are.
    folders = {dirname(item.file) for item in items if item.file and item.image}
    items = [item for item in items if item.image or _may_be_labels(item.file or "", folders)]
    for item in items:
        if item.file:
            try:
                item.drawing = _parse(export, item.file, config)
            except DataError as error:
                item.fault = str(error)
    if not any(item.file for item in items):
        raise DataError(f"found no YOLO label files in {export.source}")
    names, notes = _names([item.drawing for item in items if item.drawing], config, request.classes)
    items = _select(export, config, items, request.split)
    classes = request.classes or names
    if config.names and not request.classes:  # labelImg gives each split a classes.txt of its own
        classes, _ = request.siblings.keep_labels(
            names, lambda path: read_config(Export(path, export.text_encoding))[1].names
        )
    relabel([item.drawing for item in items if item.drawing], names, classes)
    if not any(item.file and item.image for item in items) and (orphans := [i.file for i in items if i.file]):
        raise sidecars.no_images(export, orphans[0])
    labelled = {dirname(item.image) for item in items if item.image and item.file}
    backgrounds = []
    for item in items:
        # YOLO's trainers take these as backgrounds. A folder that nothing names may hold plots or previews.
        if item.image and not item.file and (config.splits or request.split or dirname(item.image) in labelled):
            item.drawing = Drawing(item.image)
            item.drawing.report("", f"{sidecars.NO_LABELS}; took it to have no objects")
            backgrounds += item.drawing.problems
    schema = Schema(classes)
    if config.keypoint_shape:
        keypoints = config.keypoint_names or list(map(str, range(config.keypoint_shape[0])))
        schema.other["keypoints"] = describe_keypoints(keypoints, flip=config.flip)
    collection = sidecars.collect(export, items, schema)
    collection.inputs += config.files
    collection.notes += notes
    collection.backgrounds = backgrounds
    return collection


def _may_be_labels(file: str, folders: set[str]) -> bool:
    named = not re.match(r"(?i)readme|licen[sc]e|notes|requirements", basename(file))
    return named and (dirname(file) in folders or "labels/" in file.lower() or not folders)


def _select(export: Export, config: Config, items: list[Item], split: str | None) -> list[Item]:
    """By the folders and lists that the configuration names, or else by the folders' own names."""
    if not config.splits:
        return sidecars.in_split(items, split, export.source)
    alike = len({tuple(paths) for paths in config.splits.values()}) == 1
    try:
        chosen = choose_split(config.splits, split, export.source) if split or not alike else None
    except ValueError:
        if split is None or not any(split in dirname(item.name).split("/") for item in items):
            raise
        return sidecars.in_split(items, split, export.source)
    by_image = {item.image: item for item in items if item.image}
    selected: dict[object, Item] = {}
    for path in config.splits[chosen] if chosen else next(iter(config.splits.values())):
        if path in config.lists:
            lines = config.lists[path]
            near = path.removeprefix(export.folder + "/")
            matches = export.find_images([Wanted(near, line) for _, line in lines])
            for (number, line), (image, reason) in zip(lines, matches, strict=True):
                missing = Item(None, f"{near} line {number} ({line})", fault=reason or MISSING.reason)
                selected[image or (path, number)] = by_image.get(image or "", missing)
        else:
            inside = (path + "/").removeprefix(export.folder + "/")
            found = {image: item for image, item in by_image.items() if image.startswith(inside)}
            folders = {dirname(item.file) for item in found.values() if item.file}
            selected |= found | {item.file: item for item in items if not item.image and dirname(item.name) in folders}
    return list(selected.values()) or sidecars.in_split(items, split, export.source)


def _names(drawings: list[Drawing], config: Config, classes: list[str] | None) -> tuple[list[str], list[str]]:
    """The name of each id, and notes. `classes` names the ids only where the export does not."""
    count = 1 + max((shape.label for drawing in drawings for shape in drawing.shapes), default=-1)
    are_ids = config.names == list(map(str, range(len(config.names))))
    if config.names and len(config.names) >= count and not (are_ids and classes):
        return config.names, []
    if classes and len(classes) >= count:
        return classes, []
    if not (config.names or classes):
        note = (
            "Found no data.yaml or classes.txt, so the classes are named by their ids; classes (--classes) names them."
        )
        return list(map(str, range(count))), [note]
    names = classes or config.names
    beyond = [f"{d.file} {shape.where}" for d in drawings for shape in d.shapes if shape.label >= len(names)]
    raise DataError(
        f"{'classes' if classes else config.names_file} names {counted(len(names), 'class')} ({some(names)}), but the "
        f"labels use ids up to {count - 1}, in {counted(len(beyond), 'row')} from {beyond[0]} on. They may be from "
        f"different exports: correct the names, or give all {count} in the order of their ids with classes (--classes)"
    )


def _parse(export: Export, file: str, config: Config) -> Drawing:
    drawing = Drawing(file, relative=True)
    lines = documents.read_lines(export.path(file), export.text_encoding)
    lines = [(number, line) for number, line in lines if line[0] != "#"]
    seen = set()
    for number, line in lines:
        where = f"line {number}"
        try:
            row = _numbers(line)
            if tuple(row) in seen:
                drawing.report(where, "it repeats an earlier row; dropped it")
                continue
            drawing.shapes.append(_shape(row, config, drawing, where))
            seen.add(tuple(row))
        except DataError as error:
            drawing.report_loss(where, f"{error}; dropped it")
    if lines and not drawing.shapes:  # without them, the image would pass for one that has no objects
        first = drawing.problems[0]
        raise DataError(f"no row can be read: {first.name.removeprefix(file + ' ')}: {first.reason.rpartition(';')[0]}")
    return drawing


def _numbers(line: str) -> list[float]:
    """Apart by spaces, with decimal points or commas; or apart by commas or semicolons."""
    cells = re.split(r"\s*;\s*|,?\s+", line.strip(";, "))
    cells = cells if len(cells) > 1 else line.strip(",").split(",")
    return [documents.number(cell.strip('"'), "a value") for cell in cells]


def _shape(row: list[float], config: Config, drawing: Drawing, where: str) -> Shape:
    if len(row) < 5:
        raise DataError(f"it has {len(row)} numbers, and a box has 5: class, x, y, width, height")
    if row[0] % 1 or not 0 <= row[0] < MAX_CLASS_ID:
        raise DataError(f"its class is {row[0]:g}, not a whole number from 0 to {MAX_CLASS_ID - 1:,}")
    shape = Shape(int(row[0]), (0, 0, 0, 0), where=where)
    extra = row[5:]
    if config.keypoint_shape is None and len(extra) % 3 == 0 and 2 in extra[2::3] and set(extra[2::3]) <= {0, 1, 2}:
        config.keypoint_shape = (len(extra) // 3, 3)  # no fraction is 2
    if config.keypoint_shape and len(extra) > 1:
        shape.keypoints = _keypoints(extra, *config.keypoint_shape)
    # One number more is a track's id or a prediction's confidence.
    coordinates = row[1:5] if len(extra) < 2 or shape.keypoints is not None else row[1 : len(row) - 1 + len(row) % 2]
    if max(map(abs, coordinates)) > _MAX_FRACTION:
        raise DataError(f"coordinates must be fractions of the image's size, but are {brief(coordinates)}")
    if len(coordinates) > 4:
        shape.rings = [np.reshape(coordinates, (-1, 2))]
        shape.box = bounds(shape.rings)
    else:
        x, y, w, h = coordinates
        shape.box = documents.ordered(x - w / 2, y - h / 2, x + w / 2, y + h / 2, lambda p: drawing.report(where, p))
    return shape


def _keypoints(values: list[float], count: int, columns: int) -> np.ndarray:
    if len(values) - count * columns not in (0, 1):
        raise DataError(f"it has {len(values)} numbers after its box, not {count} keypoints of {columns}")
    points = np.reshape(values[: count * columns], (count, columns))
    if columns == 2:
        return np.column_stack([points, 2 * (points.any(axis=1) & (points >= 0).all(axis=1))])
    if not np.isin(points[:, 2], (0, 1, 2)).all():
        raise DataError("a keypoint's visibility is not 0, 1 or 2")
    return points


FORMAT = Format("yolo", "YOLO labels", read, _recognise, rank=1)
