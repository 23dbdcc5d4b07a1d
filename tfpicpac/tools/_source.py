"""One or several databases read as one, with their classes, mask values and columns reconciled."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.terminal import some, with_progress
from tfpicpac._labels.names import ignored_value
from tfpicpac._records.metadata import Schema, joined_names, shared_columns
from tfpicpac._records.record import Record, naming
from tfpicpac._records.store import HasStore, RecordStore, open_remote
from tfpicpac._remote import as_remote
from tfpicpac._sources import expand
from tfpicpac.tools import _editing as editing

_PARTS = {"annotations": "objects", "masks": "masks", "targets": "target images"}  # by their names in a Tally


class Source:
    """Refuses databases whose labels cannot be joined.

    Attributes:
        schema: What describes `records()`.
        notes: What the joining left out.
    """

    def __init__(self, source: Any, progress: bool) -> None:
        self._progress = check.flag("progress", progress)
        opened = [db for item in (source if isinstance(source, list | tuple) else [source]) for db in _open(item)]
        self.paths = [db.path for db in opened]
        self.databases = [db for db in opened if len(db)]
        if not self.databases:
            raise DataError(f"{some(self.paths) or 'the source'} has no records")
        self.notes: list[str] = []
        for part, title in _PARTS.items():
            self._require_alike(title, self.databases, [bool(getattr(db.tally, part)) for db in self.databases])
        self.has_annotations, self.has_masks, self.has_targets = (
            bool(getattr(self.databases[0].tally, part)) for part in _PARTS
        )
        self.has_objects = any(db.tally.max_objects for db in self.databases)
        self.schema = self._join_schemas()
        self._label_of = editing.labels_by_name(self.schema.classes)
        self._mask_value_of = editing.labels_by_name(self.schema.mask_classes)

    def __len__(self) -> int:
        return sum(map(len, self.databases))

    def __str__(self) -> str:
        return self.paths[0] if len(self.paths) == 1 else "the source"

    @lazy_property
    def labels(self) -> np.ndarray:
        """As stored, so before any reconciling of class names."""
        return np.concatenate([db.labels() for db in self.databases])

    @property
    def has_only_masks(self) -> bool:
        """Whether the values in masks are the only classes that it has."""
        return self.has_masks and not (self.has_objects or self.schema.classes or self.labels.any())

    @lazy_property
    def by_label2(self) -> bool:
        """Whether PicPac indexed it by the second label, which only its plain format can record."""
        flags = [not (db.blocks or np.array_equal(db.groups(), db.labels(), True)) for db in self.databases]
        self._require_alike("an index by label2", self.databases, flags)
        return flags[0]

    @lazy_property
    def labels_follow_objects(self) -> bool:
        """Whether the records' labels only repeat their first objects', and so are 0 where there is none."""
        if not self.has_annotations:
            return False
        records = with_progress(
            (record for db in self.databases for record in db), len(self), "records", self._progress
        )
        return all(record.label == editing.implied_label(record) for record in records)

    def records(self, positions: np.ndarray | None = None) -> Iterable[Record]:
        """All of them, or those at these ascending positions."""
        chosen = np.arange(len(self)) if positions is None else positions
        starts = np.cumsum([0, *map(len, self.databases[:-1])])
        parts = zip(self.databases, np.split(chosen, np.searchsorted(chosen, starts[1:])), starts, strict=True)
        records = (record for db, part, start in parts for record in self._reconciled(db, part - start))
        return with_progress(records, len(chosen), "records", self._progress)

    def _reconciled(self, db: RecordStore, positions: Iterable[int]) -> Iterator[Record]:
        own, joined = db.schema.classes, self.schema.classes
        classes = editing.by_name(own, self._label_of) if own and joined and own != joined[: len(own)] else None
        renamed = db.schema.mask_classes and db.schema.mask_classes != self.schema.mask_classes
        masks = editing.by_name(db.schema.mask_classes or (), self._mask_value_of) if renamed else None
        ignored = ignored_value(db.schema.mask_classes), ignored_value(self.schema.mask_classes)
        follows = classes is not None and self.labels_follow_objects
        for record in map(db.__getitem__, db.prefetching(positions)):
            with naming(record):
                if classes:
                    record = editing.renumber_objects(record, classes)
                    label: Any = editing.implied_label(record) if follows else classes(record.label)
                    record = dataclasses.replace(record, label=int(label))
                if masks:
                    record = editing.renumber_mask(record, masks, *ignored)
            if len(record.columns) > len(self.schema.columns):
                columns = {name: record.columns[name] for name in self.schema.columns}
                extras = {tag: value for tag, value in record._extras.items() if tag != _core.records.COLUMNS}
                record = dataclasses.replace(record, columns=columns, _extras=extras)
            yield record

    def _join_schemas(self) -> Schema:
        schemas = [db.schema for db in self.databases]
        other = {k: v for k, v in schemas[0].other.items() if all(schema.other.get(k) == v for schema in schemas)}
        self._require_alike("labels", self.databases, [schema.labelled for schema in schemas])
        for db in (db for db in self.databases if db.schema.roles != schemas[0].roles):
            raise ValueError(
                f"{self.databases[0].path} has the named images {schemas[0].roles or 'none'}, but {db.path} has "
                f"{db.schema.roles or 'none'}; keep them apart"
            )
        classed = [db for db in self.databases if db.schema.classes or not _is_background(db)]
        classes = self._join_names("class names", classed, [db.schema.classes for db in classed], "--classes")
        masked = [db for db in self.databases if self.has_masks or db.schema.mask_classes]
        if names := self._join_names(
            "mask class names", masked, [db.schema.mask_classes for db in masked], "--masks --classes"
        ):
            other["mask_classes"] = names
        if classes and (ids := self._join_category_ids(classes)):
            other["category_ids"] = ids
        if posed := [db for db in self.databases if db.schema.keypoint_names]:
            layouts = [(db.schema.keypoint_names, db.label_info().keypoint_flip) for db in posed]
            for db in (db for db, layout in zip(posed, layouts, strict=True) if layout != layouts[0]):
                raise ValueError(f"{posed[0].path} and {db.path} have different keypoints; keep them apart")
            other["keypoints"] = posed[0].schema.other["keypoints"]
        columns = shared_columns(schemas)
        if lost := sorted({name for schema in schemas for name in schema.columns} - columns.keys()):
            self.notes.append(f"Left out the columns {some(lost)}, which not every database has with one type.")
        return Schema(classes, columns, other)

    def _join_names(
        self, what: str, databases: list[RecordStore], lists: list[list[str] | None], flags: str
    ) -> list[str] | None:
        advice = f"name its numbers with `tfpicpac relabel {flags}`"
        self._require_alike(what, databases, [bool(names) for names in lists], advice)
        return joined_names(lists) or None

    def _join_category_ids(self, classes: list[str]) -> list[Any] | None:
        pairs = {
            (name, id)
            for db in self.databases
            for name, id in zip(db.schema.classes or (), db.schema.category_ids or (), strict=False)
            if id is not None
        }
        id_of = dict(pairs)
        if len(set(id_of.values())) < len(pairs):
            self.notes.append("Left out COCO's category ids, on which the databases disagree.")
            return None
        return [id_of.get(name) for name in classes] if pairs else None

    @staticmethod
    def _require_alike(
        what: str, databases: list[RecordStore], has: list[bool], advice: str = "keep them apart"
    ) -> None:
        if any(has) and not all(has):
            rich, poor = databases[has.index(True)], databases[has.index(False)]
            raise ValueError(f"{rich.path} has {what}, but {poor.path} does not; {advice}")


def _is_background(db: RecordStore) -> bool:
    """Whether it only has images that are marked as having no objects. Those fit any classes."""
    return bool(db.tally.annotations) and not (db.tally.max_objects or db.labels().any())


def _open(item: Any) -> list[RecordStore]:
    if isinstance(item, HasStore):
        databases = [item._store]
    elif remote := as_remote(item):
        databases = open_remote(remote, MAX_STORED_BYTES)
    elif not is_path(item):
        raise ValueError(f"a source is a database, its path, a pattern or a list of these, but got {item!r:.80}")
    elif os.path.isdir(path := absolute(item)):
        raise IsADirectoryError(f"{path} is a folder; make a database of it with `tfpicpac import`")
    else:
        folder, names = ("", [path]) if os.path.exists(path) else expand(path)
        if not names:
            raise FileNotFoundError(f"{path} does not exist")
        databases = [RecordStore(os.path.join(folder, name), max_record_bytes=MAX_STORED_BYTES) for name in names]
    for db in (db for db in databases if db.damage):
        raise DataError(f"{db.path}: {db.damage}; save what is intact with `tfpicpac repair` first")
    return databases
