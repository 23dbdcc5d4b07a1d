"""Exporting: describes a database to a format's `write`, and reports what the format has no place for."""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_empty_folder, drafted, drafted_folder
from tfpicpac._base.terminal import counted
from tfpicpac._dataset.catalog import is_whole
from tfpicpac._importers.convert import encode_pixels
from tfpicpac._labels.objects import has_mask
from tfpicpac._records.meaning import Meaning
from tfpicpac._records.record import Record, naming
from tfpicpac._records.roles import MASK, TARGET
from tfpicpac._sources.formats import export_formats
from tfpicpac._sources.reading.classes import MAX_CLASS_ID
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.writing.model import Contents, Entry, ImageFile, Part
from tfpicpac.tools._editing import implied_label, object_labels, unknown_fields
from tfpicpac.tools._output import Path, Report, check_file
from tfpicpac.tools._source import Source


def export(source: object, destination: Path, *, format: str, overwrite: bool = False, progress: bool = True) -> Report:
    """Writes the images and labels as plain files. The report's notes name any labels that the format cannot hold.

    >>> tp.tools.export("photos.db", "photos/", format="folders")

    Images keep their bytes, with two exceptions that lose no pixel. A raw array becomes PNG, or `.npy` if PNG cannot
    hold it. An image that EXIF turns becomes an upright PNG, except in class folders, since many readers ignore EXIF.
    Files are named as they were imported, without their folders. Slashes and control characters in a name become `_`,
    and a repeated name gets a number.

    "folders" also writes `metadata.jsonl`, with each file's id, label, columns and imported name. Its layout follows
    the labels:

    - Classes: `cat/1.jpg`, and `classes.txt` with their order. Numbers give `00/`, `01/` and so on.
    - No labels: `1.jpg`.
    - Masks: `images/1.jpg`, `masks/1.png` and `class_names.txt`.
    - Targets: `input/1.jpg` and `target/1.jpg`.
    - Objects, labels that are not whole numbers, masks together with targets: Refused.

    The formats for objects keep boxes and classes, and what is named here:

    - `boxes` writes `images/`, `boxes.csv`. Keeps `crowd` and `difficult`, but not the classes' order.
    - `coco` writes `images/`, `annotations.json`. Keeps outlines, keypoints, `crowd`, `difficult` and columns. Ids of
      images and objects if they are distinct, and of categories if they are in label order.
    - `cvat` writes `images/`, `annotations.xml`. Keeps outlines, keypoints, and each image's own class as a tag.
    - `labelme` writes a JSON file beside each image, `labels.txt`. Keeps outlines, keypoints, `crowd` and `difficult`.
    - `labelstudio` writes `images/`, `tasks.json`, `label_config.xml`. As `cvat`, but an object's polygons are
      joined into one, and hidden keypoints become visible.
    - `via` writes `images/`, `via_project.json`. Keeps polygons, joined likewise, and each image's own class.
    - `voc` writes `JPEGImages/`, `Annotations/`, `ImageSets/`, `SegmentationClass/`, `classes.txt`. Keeps `difficult`,
      which crowds get too, and stored masks. Boxes are rounded to whole pixels.
    - `yolo` writes `images/`, `labels/`, `data.yaml`. Keeps keypoints, or else outlines, each joined into one polygon.
      Crowds are left out.

    `cvat`, `labelstudio` and `via` also take a database without objects, to be checked or labelled in that tool. So
    that pycocotools can draw and score every object, `coco` gives a plain box its rectangle as a polygon, marked
    `box_only`. A `data.yaml` names only the database's own split: add the other's folder, as in `val: ../val/images`.

    Importing an export gives the same pixels and the labels that it keeps, with these differences:

    - Import sorts the files by name, except in COCO.
    - Columns are not read back, but for COCO's `image_id`.
    - Import clips boxes that reach outside their image, as PicPac's may.

    docs/reference/commands.md lists the features that "tfrecord" writes.

    Args:
        destination: A folder that is new or empty; for "tfrecord", a file.
        format: Such as "folders" for classes, masks or targets, "coco" for objects, or "tfrecord" for any labels.
        overwrite: Whether to replace a TFRecord file. A folder's contents are never replaced.
    """
    formats = export_formats()
    chosen = formats[check.choice("format", format, formats)]
    check.flag("overwrite", overwrite)
    opened = Source(source, progress)
    _refuse_other_kind(opened, chosen)
    path = check_file(opened, destination, overwrite) if chosen.is_one_file else check_empty_folder(destination)
    with drafted(path, overwrite) if chosen.is_one_file else drafted_folder(path) as draft:
        notes = _Exporter(opened, chosen).write(draft)
    return Report(len(opened), {path: len(opened)}, notes)


def _refuse_other_kind(source: Source, format: Format) -> None:
    if source.has_annotations and Part.OBJECTS not in format.holds:
        raise ValueError(
            f"{source} has objects, which format {format.name!r} cannot hold; use {_holders({Part.OBJECTS})}, "
            "or crop them first"
        )
    if format.needs_objects and not source.has_annotations:
        raise ValueError(
            f"{source} has no objects, which is what format {format.name!r} holds; use 'folders' or 'tfrecord'"
        )


def _holders(parts: set[Part]) -> str:
    return " or ".join(repr(name) for name, format in export_formats().items() if parts <= format.holds)


class _Exporter:
    def __init__(self, source: Source, format: Format) -> None:
        self._source, self._format = source, format
        self._classes = source.schema.classes or _numbered_classes(source)
        self._current: Record | None = None
        self._records_with: Counter[Part] = Counter()
        self._with_unknown_fields = 0

    def write(self, path: str) -> list[str]:
        """Returns the report's notes."""
        assert self._format.write
        contents = self._describe()
        try:
            self._format.write(contents, path)
        except ValueError:
            with naming(self._current) if self._current else contextlib.nullcontext():
                raise
        notes = self._source.notes + contents.notes
        notes += [f"{change}: {count:,}." for change, count in contents.changes.items() if count]
        if lost := [part for part in Part if self._records_with[part] and part not in self._format.holds]:
            parts = ", ".join(f"the {part.value} of {counted(self._records_with[part], 'record')}" for part in lost)
            notes.append(
                f"Left out what format {self._format.name!r} cannot hold: {parts}. "
                f"Format {_holders(set(self._records_with))} holds everything."
            )
        if self._with_unknown_fields:
            notes.append(f"Left out the fields of no known kind in {counted(self._with_unknown_fields, 'record')}.")
        return notes

    def _describe(self) -> Contents:
        source = self._source
        return Contents(
            name=str(source),
            schema=source.schema,
            has_objects=source.has_annotations,
            has_outlines=any(db.tally.outlines for db in source.databases),
            has_masks=source.has_masks,
            has_targets=source.has_targets,
            object_classes=self._classes,
            keypoint_count=max(db.label_info().keypoint_count for db in source.databases),
            labels=source.labels,
            labels_are_whole=is_whole(source.labels),
            labels_follow_objects=lambda: source.labels_follow_objects,
            is_distinct=self._is_distinct,
            entries=self._entries,
        )

    def _is_distinct(self, column: str) -> bool:
        keys = np.concatenate([db.keys(column) for db in self._source.databases])
        return len(np.unique(keys)) == len(keys)

    def _entries(self, upright: bool = True) -> Iterator[Entry]:
        for record in self._source.records():
            self._current = record
            stored = {name: data for name, data in record._stored_images().items() if name != MASK}
            others = {name: _image_file(data, record._max_pixels, upright=True) for name, data in stored.items()}
            entry = Entry(
                record,
                _image_file(record._encoded, record._max_pixels, upright),
                others.pop(TARGET, None),
                others,
                has_own_label=record.label != implied_label(record),
                classes=self._classes,
            )
            self._records_with.update(_parts_of(entry))
            self._with_unknown_fields += bool(unknown_fields(record))
            yield entry
            self._current = None


def _numbered_classes(source: Source) -> list[str]:
    """Names the objects' classes by their labels, up to the highest in use."""
    records = source.records() if source.has_objects else ()
    labels = (label for record in records for label in object_labels(record) if label < MAX_CLASS_ID)
    return list(map(str, range(int(max(labels, default=-1)) + 1)))


def _parts_of(entry: Entry) -> list[Part]:
    record, objects = entry.record, entry.record.objects or ()
    _, mask, _ = record._label_fields()
    present = {
        Part.LABELS: entry.has_own_label,
        Part.COLUMNS: record.columns,
        Part.MASKS: mask,
        Part.TARGETS: entry.target,
        Part.NAMED_IMAGES: entry.named_images,
        Part.OBJECTS: entry.record.objects is not None,
        Part.POLYGONS: any(thing.polygons for thing in objects),
        Part.OBJECT_MASKS: any(map(has_mask, objects)),
        Part.KEYPOINTS: any(thing.keypoints is not None for thing in objects),
        Part.CROWD: any(thing.crowd for thing in objects),
        Part.DIFFICULT: any(thing.difficult for thing in objects),
    }
    return [part for part, is_there in present.items() if is_there]


def _image_file(data: bytes, max_pixels: int, upright: bool) -> ImageFile:
    """It keeps its bytes where other tools would read those rightly."""
    info = _core.codecs.probe(data, max_pixels=max_pixels)
    if info.format not in ("raw", "fast") and not (upright and info.orientation != 1):
        return ImageFile(data, info.format)
    pixels = _core.codecs.decode(data, max_pixels=max_pixels, upright=True)
    encoded, encoding = encode_pixels(pixels, "png", Meaning.of(info))
    if encoding != "raw":
        return ImageFile(encoded, encoding)
    np.save(file := io.BytesIO(), pixels)
    return ImageFile(file.getvalue(), "npy")
