"""Reading a YOLO export: pairing its files, naming its classes and choosing a split."""

import re
from posixpath import basename, dirname, splitext

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import counted, some
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._records.metadata import Schema
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats.yolo.config import CONFIG_MARK, Config, read_config
from tfpicpac._sources.formats.yolo.rows import infer_keypoint_shape, parse_rows, read_rows
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.pairing import MISSING, Wanted, folded, stem_of
from tfpicpac._sources.reading import sidecars
from tfpicpac._sources.reading.classes import NAME_FILES, positions_of_ids, relabel
from tfpicpac._sources.reading.model import Collection, Drawing, Request
from tfpicpac._sources.reading.sidecars import Item
from tfpicpac._sources.splits import choose_split

_ROW = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,;]+-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?){4}", re.MULTILINE)


def recognise(export: Export) -> bool:
    # Darknet's .data is kept beside the labels of other trainers too, such as keras-yolo3's.
    texts = export.labels(".txt")
    configs = export.sniff(export.labels(".data"), CONFIG_MARK.search)
    if configs and export.sniff(texts, _ROW.search):
        return True
    configs += export.sniff(export.labels(".yaml", ".yml"), CONFIG_MARK.search)
    if export.file or not texts:
        return bool(export.file and configs)
    stems = {folded(stem_of(image)) for image in export.images}
    beside = [name for name in texts if folded(splitext(basename(name))[0]) in stems or "labels/" in name.lower()]
    return bool(beside if configs else export.sniff(beside, _ROW.search))


def read(request: Request) -> Collection:
    export, config = read_config(request.export)
    files = [name for name in export.labels(".txt") if basename(name).lower() not in NAME_FILES]
    files = [name for name in files if export.path(name) not in config.files]
    items = sidecars.add_images(export, [Item(None, file) for file in files], {}, shared=True)
    # A text file without an image is a label only if others in its folder are.
    folders = {dirname(item.file) for item in items if item.file and item.image}
    items = [item for item in items if item.image or _may_be_labels(item.file or "", folders)]
    _parse_all(export, items, config)
    if not any(item.file for item in items):
        raise DataError(f"found no YOLO label files in {export.source}")
    drawings = [item.drawing for item in items if item.drawing]
    if config.has_list_of_names:
        _close_gaps(drawings, config.names_file, export.text_encoding)
    names, notes = _names(drawings, config, request.classes)
    items = _select(export, config, items, request.split)
    classes = request.classes or names
    if config.names and not request.classes:  # labelImg gives each split a classes.txt of its own
        classes, _ = request.siblings.keep_labels(
            names, lambda path: read_config(Export(path, export.text_encoding))[1].names
        )
    relabel([item.drawing for item in items if item.drawing], names, classes)
    if not any(item.file and item.image for item in items) and any(item.file for item in items):
        raise sidecars.no_images(export, [Skipped(item.file, item.fault) for item in items if item.file])
    labelled = {dirname(item.image) for item in items if item.image and item.file}
    backgrounds = []
    for item in items:
        # YOLO's trainers take these as backgrounds. A folder that nothing names may hold plots or previews.
        is_bare = not (item.file or item.fault)
        if item.image and is_bare and (config.splits or request.split or dirname(item.image) in labelled):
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


def _parse_all(export: Export, items: list[Item], config: Config) -> None:
    """Every file is read before any is parsed, since one row may show that all are poses."""
    read = []
    for item in items:
        try:
            if item.file:
                read.append((item, read_rows(export.path(item.file), export.text_encoding)))
        except DataError as error:
            item.fault = str(error)
    config.keypoint_shape = config.keypoint_shape or infer_keypoint_shape(rows for _, rows in read)
    for item, rows in read:
        try:
            item.drawing = parse_rows(item.file or "", rows, config.keypoint_shape)
        except DataError as error:
            item.fault = str(error)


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


def _close_gaps(drawings: list[Drawing], names_file: str, text_encoding: str) -> None:
    """Turns the ids into positions among the names, which differ where they count a list's blank lines."""
    shapes = [shape for drawing in drawings for shape in drawing.shapes]
    positions = positions_of_ids(names_file, text_encoding, {shape.label for shape in shapes})
    for shape in shapes:
        shape.label = positions[shape.label]


def _names(drawings: list[Drawing], config: Config, classes: list[str] | None) -> tuple[list[str], list[str]]:
    """The name of each id, and notes. `classes` names the ids only where the export does not."""
    count = 1 + max((shape.label for drawing in drawings for shape in drawing.shapes), default=-1)
    are_ids = config.names == list(map(str, range(len(config.names))))
    if config.names and len(config.names) >= count and not (are_ids and classes):
        return config.names, []
    if classes and len(classes) >= count:
        return classes, []
    if not (config.names or classes):
        if config.names_fault:
            raise DataError(f"{config.names_fault}, or give the names with classes (--classes)")
        note = "No data.yaml or classes.txt has names, so the classes are their ids; classes (--classes) names them."
        return list(map(str, range(max(count, config.class_count)))), [note]
    names = classes or config.names
    beyond = [f"{d.file} {shape.where}" for d in drawings for shape in d.shapes if shape.label >= len(names)]
    raise DataError(
        f"{'classes' if classes else config.names_file} names {counted(len(names), 'class')} ({some(names)}), but the "
        f"labels use ids up to {count - 1}, in {counted(len(beyond), 'row')} from {beyond[0]} on. They may be from "
        f"different exports: correct the names, or give all {count} in the order of their ids with classes (--classes)"
    )
