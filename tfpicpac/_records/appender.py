"""Writing records together with the metadata that describes them. `Writer` and import are built on this."""

import copy
import json
import os
import struct
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base.destination import sync_folder
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._base.terminal import some
from tfpicpac._labels.names import check_number, unknown_class
from tfpicpac._labels.shapes import Shape, encode_annotation
from tfpicpac._records import metadata
from tfpicpac._records.class_names import CLASS_NAME
from tfpicpac._records.columns import column_for, decode_value, encode_text, encode_value, key_of
from tfpicpac._records.fast import make_fast
from tfpicpac._records.images import distinct_values, encode_mask, target_scale, upright_size
from tfpicpac._records.links import Link, Linker
from tfpicpac._records.record import Record, naming
from tfpicpac._records.recovery import recover
from tfpicpac._records.roles import MASK, TARGET
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import MULTI_HOT, Tally

IMAGE_FIELD, LABEL_IMAGE_FIELD, ANNOTATION_FIELD = 1, 2, 3  # PicPac's field types
_KEYS_PER_BLOCK = 1 << 17
_INDEX_BYTES_PER_RECORD = 8


@dataclass
class Entry:
    """What one record is made from."""

    fields: list[tuple[int, bytes]]  # type and bytes; the image comes first
    label: Any = 0
    id: int | None = None  # the record's position if None
    columns: Mapping[str, object] = field(default_factory=dict)
    extras: dict[int, bytes] = field(default_factory=dict)
    label2: int = 0
    links: Mapping[bytes, Link] = field(default_factory=dict)  # a field with these bytes is linked, and not stored
    images: dict[str, bytes] = field(default_factory=dict)  # by name, but for the mask and the target
    # What the methods below have added, for the summary.
    shapes: Sequence[Shape] | None = None
    mask_values: list[int] | None = None
    target_scale: int | None = None

    def add_shapes(self, shapes: Sequence[Shape], width: int, height: int) -> None:
        self.fields.append((ANNOTATION_FIELD, encode_annotation(shapes, width, height)))
        self.shapes = shapes

    def add_mask(self, mask: np.ndarray, name: str = MASK) -> None:
        """[height, width] class numbers, upright and of the stored image's size."""
        encoded, values = encode_mask(mask)
        if name == MASK:
            self.fields.append((LABEL_IMAGE_FIELD, encoded))
            self.mask_values = values
        else:
            self.images[name] = encoded

    def add_image(self, name: str, image: bytes, scale: int) -> None:
        """An image of any other role, which is `scale` times the stored image's size."""
        if name == TARGET:
            self.fields.append((IMAGE_FIELD, image))
            self.target_scale = scale
        else:
            self.images[name] = image

    def make_fast(self) -> None:
        """Gives all its images and masks the fast encoding."""
        _, image = self.fields[0]
        self.fields = [(kind, data if kind == ANNOTATION_FIELD else make_fast(data)) for kind, data in self.fields]
        self.images = {name: make_fast(data) for name, data in self.images.items()}
        if self.fields[0][1] != image and (seek_index := _core.jpeg.build_seek_index(self.fields[0][1])):
            self.extras[_core.records.SEEK_INDEX] = seek_index


def key_extra(image_key: int) -> dict[int, bytes]:
    return {_core.records.IMAGE_KEY: struct.pack("<q", image_key)}


def write_plain(path: str, records: Iterable[Record], by_label2: bool, *, keyed: bool) -> int:
    """Copies records into a file without metadata, which PicPac's streams group as before. Returns how many.

    Unless it is `keyed`, the file is in PicPac's own format, which has no checksums or image keys.
    """
    writer, count = _core.records.Writer(os.fsencode(path), extensions=keyed, max_record_bytes=MAX_STORED_BYTES), 0
    for record in records:
        extras = key_extra(record._image_key) if keyed else {}
        group = record.label2 if by_label2 else record.label
        head = record.id, record.label, record.label2
        writer.append(*head, record.fields, record._field_types, extras, group=group)  # type: ignore[arg-type]
        count += 1
    writer.append_chain_index()
    writer.close()
    return count


def write_extended(path: str, records: Iterable[Record], schema: metadata.Schema, destination: str) -> int:
    """Copies records into a file with this schema, which is the draft of `destination`. Returns how many."""
    store = Appender(path, copy.deepcopy(schema), MAX_STORED_BYTES, destination=destination)
    try:
        for record in records:
            with naming(record):
                store.append(entry_of(record))
        store.close()
    finally:
        store.abandon()
    return store.count


def entry_of(record: Record) -> Entry:
    """What stores a record again, byte for byte. Labels that cannot be read are copied, but not counted."""
    extras = {tag: value for tag, value in record._extras.items() if tag != _core.records.COLUMNS or not record.columns}
    extras.pop(CLASS_NAME, None)
    extras |= key_extra(record._image_key)
    fields = list(zip(record._field_types, record.fields, strict=True))
    entry = Entry(fields, record.label, record.id, record.columns, extras, record.label2, record._links, record._named)
    annotation, mask, target = record._label_fields()
    with suppress(DataError):
        if annotation is not None:
            entry.shapes = [
                Shape(int(found["label"]), found["box"], found["rings"], found["runs"], found["keypoints"] or None)
                for found in record._parse_objects()
            ]
        if mask is not None:
            entry.mask_values = distinct_values(_core.codecs.decode_mask(mask, max_pixels=record._max_pixels)).tolist()
        if target is not None:
            entry.target_scale = target_scale(upright_size(record.fields[0]), upright_size(target))
    return entry


def make_entry(
    image: bytes,
    *,
    filename: str | None = None,
    original_size: tuple[int, int] | None = None,
    image_key: int | None = None,
    **rest: Any,
) -> Entry:
    """The one place where a record's extras are made. Import calls it on many threads at once.

    An image that was made from another is given that one's `image_key`, so that it stays on its side of a split.
    """
    extras = key_extra(_core.records.image_key(image) if image_key is None else image_key)
    if filename is not None:
        extras[_core.records.FILENAME] = encode_text(filename)
    if original_size is not None:
        extras[_core.records.ORIGINAL_SIZE] = struct.pack("<II", *original_size)
    if seek_index := _core.jpeg.build_seek_index(image):
        extras[_core.records.SEEK_INDEX] = seek_index
    return Entry([(IMAGE_FIELD, image)], extras=extras, **rest)


class Appender:
    """For one thread at a time. A refused entry changes nothing.

    If the schema has no classes, string labels make them in order of first appearance, which the schema marks as
    provisional. If it has no columns, the first entry fixes them.
    """

    def __init__(
        self, path: str, schema: metadata.Schema, max_record_bytes: int, reopen: bool = False, destination: str = ""
    ) -> None:
        """`reopen` goes on from what the file has. `schema` may then be empty, or add classes to the stored one.

        Links start from the folder of `destination`, if the file is to be moved there.
        """
        self._linker = Linker(destination or path)
        self.schema = schema
        self.count = 0
        self.class_counts: Counter[int] = Counter()
        self.tally = Tally()
        self._stored_schema = b""
        self._stored_outline = b""  # the same without the names of its classes
        self._summarised = False
        self._in_segment = 0  # records
        self._keys = array("q")
        self._unsettled: Callable[[], None] | None = None  # see `append`
        self._unsynced_folder: str | None = os.path.dirname(path)
        self._file = _core.records.Writer(os.fsencode(path), max_record_bytes=max_record_bytes, reopen=reopen)
        try:
            if reopen:
                self._continue(recover(path, self._file))
        except BaseException:
            self.abandon()
            raise
        self._columns_given = bool(self.schema.columns)
        self._classes_grow = self.schema.classes is None or (reopen and self.schema.provisional)
        self._label_of = {name: label for label, name in enumerate(self.schema.classes or ())}

    @property
    def size(self) -> int:
        """The bytes so far, with the keys and the chain's index that are yet to be stored."""
        return self._file.end() + self._keys.itemsize * len(self._keys) + _INDEX_BYTES_PER_RECORD * self.count

    def append(self, entry: Entry) -> None:
        self._settle()
        label = self._number_for(entry.label)
        columns = self.schema.columns
        if not (self.count or self._columns_given):
            columns = {name: column_for(name, value) for name, value in entry.columns.items()}
        if entry.columns.keys() != columns.keys():
            raise ValueError(
                f"every record needs the columns of the first ({some(columns) or 'none'}), "
                f"but got {some(entry.columns) or 'none'}; a missing value is float('nan') or ''"
            )
        values = [encode_value(name, column, entry.columns[name]) for name, column in columns.items()]
        keys = [key_of(decode_value(c, v)) for c, v in zip(columns.values(), values, strict=True) if not c.shape]
        keys += struct.unpack("<q", entry.extras[_core.records.IMAGE_KEY])
        types, fields = [kind for kind, _ in entry.fields], [data for _, data in entry.fields]
        linkable = [*enumerate(fields), *enumerate(entry.images.values(), _core.records.MAX_FIELDS)]
        links = self._linker.links_of(linkable, entry.links)
        images = [(encode_text(name), data) for name, data in entry.images.items()]
        if both := entry.images.keys() & columns.keys():
            raise ValueError(f"{min(both)!r} names both an image and a column; rename one")
        self.schema.columns, classes = columns, self.schema.classes
        extras, new_class = entry.extras, isinstance(entry.label, str) and entry.label not in self._label_of
        if new_class:
            extras = extras | {CLASS_NAME: encode_text(entry.label)}
            self.schema.classes = classes or []
            self.schema.other["provisional_classes"] = True
        if self._in_segment % _core.records.SEGMENT_RECORDS == 0:  # between segments, a block wastes no header
            if self._outline() != self._stored_outline:
                self._store_schema()
            if len(self._keys) >= _KEYS_PER_BLOCK:
                self._store_keys()
        end, count, in_segment, key_count = self._file.end(), self.count, self._in_segment, len(self._keys)

        def settle() -> None:
            """Counts the record if it was stored. Run twice, it can only overstate the summary's counts by one."""
            if self._file.end() != end:
                self._summarised, self._in_segment, self.count = False, in_segment + 1, count + 1
                self._keys[key_count:] = array("q", keys)
                if new_class and self.schema.classes is not None:
                    self.schema.classes[int(label) :] = [str(entry.label)]
                    self._label_of[entry.label] = int(label)
                self._count_labels(entry, label)
            else:
                self.schema.classes = classes

        # Ctrl-C, or a signal handler that closes the file, can come between storing a record and counting it.
        self._unsettled = settle
        try:
            id = count if entry.id is None else entry.id
            self._file.append(id, label, entry.label2, fields, types, extras, values, None, links, images)  # type: ignore[arg-type]
        finally:
            self._settle()

    def flush(self) -> None:
        """Makes the file a complete database, and waits until that is on the disk."""
        self._settle()
        if not self._summarised:
            self._store_schema()  # first, since the records count once a block follows them
            self._store_keys()
            # The copy of the schema is for repair, should the first be ruined.
            summary: Json = {"records": self.count, "schema": json.loads(self._stored_schema)}
            if self.tally or self.tally.images_per_class:
                summary["labels"] = self.tally.encode()
            if self.schema.classes is not None:
                summary["class_counts"] = [self.class_counts[label] for label in range(len(self.schema.classes))]
            self._file.append_block(metadata.SUMMARY, json.dumps(summary).encode())
            self._summarised, self._in_segment = True, 0
        self._file.sync()
        if self._unsynced_folder:
            sync_folder(self._unsynced_folder)
            self._unsynced_folder = None

    def close(self, flush: bool = True) -> None:
        """Without `flush`, the file must be complete already."""
        if flush:
            self.flush()
        self._file.append_chain_index()
        self._file.close()

    def abandon(self) -> None:
        """Lets go of the file without a summary, which marks it as unfinished."""
        with suppress(OSError):
            self._file.close()

    def _settle(self) -> None:
        if settle := self._unsettled:
            settle()
            self._unsettled = None

    def _continue(self, stored: RecordStore) -> None:
        """A stopped writer may have left whole segments that no summary counts."""
        if stored.blocks or len(stored):
            self._stored_schema = stored.last_block(metadata.SCHEMA) or b""
            with located(stored.path):
                self.schema = stored.schema.extended_by(self.schema, len(stored) > 0)
        self.count = stored.summary.get("records", 0)
        self.class_counts.update(dict(enumerate(stored.class_counts())))
        self.tally = Tally.decode(stored.summary.get("labels", {}))
        for position in range(self.count, len(stored)):
            self._count_labels(entry := entry_of(stored[position]), entry.label)
        self.count = len(stored)

    def _count_labels(self, entry: Entry, label: float) -> None:
        self.tally.add(entry.shapes, entry.mask_values, entry.target_scale)
        if self.schema.classes:
            self.class_counts[int(label)] += 1
            if not self.schema.labelled and MULTI_HOT in entry.columns:
                self.tally.images_per_class.update(np.flatnonzero(np.asarray(entry.columns[MULTI_HOT])).tolist())

    def _number_for(self, label: Any) -> float:
        named = isinstance(label, str)
        if self._classes_grow and self.count and named != bool(self._label_of):
            raise ValueError(f"label {label!r:.80} mixes class names and numbers; use one kind, or pass classes=")
        if not named:
            return check_number(label, None if self._classes_grow else self.schema.classes)
        if label not in self._label_of and not self._classes_grow:
            raise ValueError(unknown_class(label, list(self._label_of)))
        return self._label_of.get(label, len(self._label_of))

    def _outline(self) -> bytes:
        return replace(self.schema, classes=None if self.schema.classes is None else []).encode()

    def _store_schema(self) -> None:
        if (block := self.schema.encode()) != self._stored_schema:
            self._file.append_block(metadata.SCHEMA, block)
            self._stored_schema, self._in_segment = block, 0
        self._stored_outline = self._outline()

    def _store_keys(self) -> None:
        if self._keys:
            keys = np.array(self._keys, np.int64).reshape(-1, len(self.schema.keyed_columns()) + 1)
            self._file.append_block(metadata.KEYS, metadata.encode_keys(keys))
            self._keys = array("q")
