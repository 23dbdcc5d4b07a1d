"""What is known of a source's records without reading them, the same for databases and for plain files."""

import os
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, located, warn
from tfpicpac._base.json_types import Json
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.parallel import map_chunks
from tfpicpac._base.terminal import some
from tfpicpac._dataset.table_store import TableStore
from tfpicpac._labels.names import check_classes, unknown_class
from tfpicpac._records.columns import Column, column_of, keys_of
from tfpicpac._records.metadata import joined_names, shared_columns
from tfpicpac._records.record import Record
from tfpicpac._records.source_spec import described_files, plain_files
from tfpicpac._records.store import RecordStore
from tfpicpac._sources import Listing, resolve_source
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.columnar.table import Table
from tfpicpac._sources.tables import MULTI_HOT

_AT_ONCE = 2**16  # labels, so that temporary arrays stay small
_LOOKED_AT = 16
_HELD_OUT = ("val", "test")


class PeekedObjects(NamedTuple):
    """Arrays with an item for each object."""

    positions: np.ndarray  # of its record
    labels: np.ndarray  # in the order of `classes`
    crowds: np.ndarray


class Catalog(ABC):
    """Records are numbered by position, through all of a source's databases."""

    databases: list[RecordStore]  # none for plain files
    counts: list[int]  # of each database
    classes: list[str] | None
    columns: dict[str, Column]
    labelled: bool  # if not, every label is 0
    held_out: bool  # whether it is the validation or test split of some set

    def __len__(self) -> int:
        return sum(self.counts)

    @property
    @abstractmethod
    def labels(self) -> np.ndarray:
        """Each record's label, in the order of `classes`."""

    @property
    def strata(self) -> np.ndarray:
        """What splits and balancing take for each record's class."""
        return self.labels

    @property
    def label_column(self) -> str | None:
        """The column that the output "labels" gives, if that is not the records' own label."""
        if "labels" in self.columns:
            return "labels"
        return MULTI_HOT if MULTI_HOT in self.columns and self.classes and not self.labelled else None

    @property
    def roles(self) -> dict[str, str]:
        """The role of each image that some database has by name."""
        return {name: role for database in self.databases for name, role in database.schema.roles.items()}

    @abstractmethod
    def keys(self, column: str) -> np.ndarray:
        """Values that are equal where the scalar column's are."""

    @abstractmethod
    def column(self, name: str) -> np.ndarray: ...

    @abstractmethod
    def image_sizes(self, positions: np.ndarray, upright: bool) -> np.ndarray:
        """Reads the (height, width) at these ascending positions from the images' headers. A bad one has zeros."""

    @abstractmethod
    def image_keys(self) -> np.ndarray:
        """Values that are equal for identical images, and for those that were made from one."""

    @property
    def object_classes(self) -> set[int]:
        """The labels that some object has, as far as the databases' summaries tell."""
        return set()

    def peek_objects(self, positions: np.ndarray) -> PeekedObjects:
        """Reads the objects at these ascending positions, and none of their images."""
        return PeekedObjects(positions[:0], np.zeros(0), np.zeros(0, bool))

    @property
    def remote_databases(self) -> list[RecordStore]:
        return [database for database in self.databases if database.is_remote]

    def prefetch(self, positions: list[int]) -> None:
        """Starts downloading those of these few records that are in a bucket."""
        start = 0
        for database in self.databases:
            database.prefetch(at - start for at in positions if start <= at < start + len(database))
            start += len(database)

    @abstractmethod
    def image(self, position: int) -> bytes: ...

    @abstractmethod
    def header(self, position: int, max_pixels: int) -> _core.codecs.ImageInfo:
        """What the image's header says. A large TIFF is not read whole for it."""

    @abstractmethod
    def place(self, position: int) -> str: ...

    @abstractmethod
    def source_spec(self) -> Json: ...

    def class_spec(self) -> Json:
        return {}

    @abstractmethod
    def use_column(self, name: str) -> list[int]:
        """Has the column reach the engine, and returns its place among the columns of each database."""

    def files(self, with_names: bool) -> list[bytes]:
        """Returns the plain files as the engine takes them, with their labels and the columns that are in use."""
        return []


def open_catalog(
    source: Any, classes: Any, on_error: str, max_record_bytes: int, box_format: str | None = None, **table_options: Any
) -> Catalog:
    """`box_format` is for a table that does not state its own."""
    classes = check_classes(classes)
    # Tables stand among databases only as Table objects, since a list of anything else in memory is one table.
    is_mixture = isinstance(source, list | tuple) and any(isinstance(item, Table) for item in source)
    found: list[RecordStore] = []
    for item in source if is_mixture else [source]:
        options = table_options if isinstance(item, Table) or not is_mixture else {}
        opened = resolve_source(item, classes=classes, box_format=box_format, **options)
        if not isinstance(opened, Listing):
            found += opened
            continue
        for note in opened.notes:
            warn(note)
        if not (isinstance(opened, FullListing) or is_mixture):
            return FileCatalog(opened, max_record_bytes)
        found.append(TableStore(FullListing.of(opened), on_error, max_record_bytes))
    for database in found:
        if database.damage and on_error == "raise":
            raise DataError(
                f"{database.path}: {database.damage}; restore the file, "
                'or pass on_error="skip" to use the records that are whole'
            )
        database.max_record_bytes = max(database.max_record_bytes, max_record_bytes)
    return DatabaseCatalog(found, classes)


def spread(size: int, count: int = _LOOKED_AT) -> list[int]:
    """The few positions that are looked at when a dataset is made."""
    return np.linspace(0, size - 1, min(size, count)).astype(int).tolist()


def is_whole(values: np.ndarray) -> bool:
    parts = np.array_split(values, len(values) // _AT_ONCE + 1)
    return all(np.all(np.abs(part) < 2**31) and np.all(part == np.floor(part)) for part in parts)


class FileCatalog(Catalog):
    def __init__(self, listing: Listing, max_bytes: int) -> None:
        listing.require_files()
        self.listing, self._max_bytes = listing, max_bytes
        self.databases, self.counts, self.classes = [], [len(listing)], listing.classes
        self.labelled = listing.labels is not None
        self.held_out = listing.split in _HELD_OUT
        self.columns = {name: column_of(values) for name, values in listing.columns.items()}
        self.paths = [os.fsencode(path) for path in listing.paths]
        self._used_columns: list[str] = []

    @property
    def labels(self) -> np.ndarray:
        return np.zeros(len(self), np.int64) if self.listing.labels is None else self.listing.labels

    def keys(self, column: str) -> np.ndarray:
        return keys_of(self.listing.columns[column])

    def column(self, name: str) -> np.ndarray:
        return self.listing.columns[name]

    def image_sizes(self, positions: np.ndarray, upright: bool) -> np.ndarray:
        paths = [self.paths[position] for position in positions.tolist()]
        return map_chunks(lambda chunk: _core.records.sizes_of_files(chunk, upright, self._max_bytes), paths)

    def image_keys(self) -> np.ndarray:
        return map_chunks(_core.records.image_keys_of_files, self.paths)

    def image(self, position: int) -> bytes:
        with open(self.paths[position], "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, self._max_bytes))

    def header(self, position: int, max_pixels: int) -> _core.codecs.ImageInfo:
        return _core.codecs.probe_file(self.paths[position], max_pixels, self._max_bytes)

    def place(self, position: int) -> str:
        return self.listing.paths[position]

    def source_spec(self) -> Json:
        return plain_files(self.paths)

    def use_column(self, name: str) -> list[int]:
        if name not in self._used_columns:
            self._used_columns.append(name)
        return [self._used_columns.index(name)]

    def files(self, with_names: bool) -> list[bytes]:
        names = self.listing.filenames if with_names else None
        return described_files(self.paths, self.labels, names, [self.listing.columns[n] for n in self._used_columns])


class DatabaseCatalog(Catalog):
    def __init__(self, databases: list[RecordStore], classes: list[str] | None) -> None:
        self.databases = databases
        self.counts = [len(database) for database in databases]
        named = [database for database in databases if database.schema.classes is not None]
        if classes is None and named:
            if unnamed := [db for db in databases if db.schema.classes is None and len(db) and db.schema.labelled]:
                raise ValueError(
                    f"{named[0].path} names its classes but {unnamed[0].path} has only numbers; "
                    "pass classes= with the names that those numbers stand for"
                )
            # A writer that was stopped has yet to sort its classes, which must not renumber them later.
            lists = (sorted(s.classes or ()) if s.provisional else s.classes for s in (db.schema for db in named))
            classes = joined_names(lists)
        self.classes = classes
        self.labelled = any(database.schema.labelled for database in databases)
        self.held_out = all(database.schema.other.get("split") in _HELD_OUT for database in databases)
        self.columns = shared_columns([database.schema for database in databases])

    @lazy_property
    def _tables(self) -> list[tuple[int, ...]]:
        """For each database, the dataset's label for each of its own, or -1."""
        label_of = {name: label for label, name in enumerate(self.classes or ())}
        lists = {id(db.schema.classes): db.schema.classes for db in self.databases}  # shards share theirs
        tables = {key: tuple(label_of.get(name, -1) for name in names or label_of) for key, names in lists.items()}
        return [tables[id(db.schema.classes)] for db in self.databases]

    def _look_up(self, index: int, labels: np.ndarray) -> np.ndarray:
        """Returns the dataset's label for each of one database's, or -1 where it has none."""
        if self.classes is None:
            return labels
        table = np.array([*self._tables[index], -1], np.int32)
        valid = (labels >= 0) & (labels < len(table)) & (labels == np.floor(labels))
        return table[np.where(valid, labels, -1).astype(np.int32)]

    def _relabel(self, index: int, start: int, labels: np.ndarray) -> np.ndarray:
        mapped = self._look_up(index, labels)
        if self.classes is None or mapped.min(initial=0) >= 0:
            return mapped
        database, position = self.databases[index], int(mapped.argmin())
        label, names = labels[position], database.schema.classes or []
        if label.is_integer() and 0 <= label < len(names):
            raise ValueError(f"{database.path}: {unknown_class(names[int(label)], self.classes)}")
        raise ValueError(
            f"{database.place(start + position)} has the label {label:g}, but there are {len(self.classes)} "
            f"classes ({some(self.classes)}), which count from 0"
        )

    def check_object_classes(self) -> None:
        """Refuses `classes` if it lacks a name that some object has."""
        for database, table in zip(self.databases, self._tables, strict=True):
            for label, name in enumerate(database.schema.classes or ()):
                if table[label] < 0 and database.tally.objects_per_class[label]:
                    raise ValueError(
                        f"{database.path}: {unknown_class(name, self.classes or ())} "
                        "(tp.tools.relabel can drop its objects)"
                    )

    @lazy_property
    def _stored_labels(self) -> list[np.ndarray]:
        return [database.labels() for database in self.databases]

    @lazy_property
    def labels(self) -> np.ndarray:
        labels, at = np.empty(len(self), np.float32 if self.classes is None else np.int32), 0
        for index, stored in enumerate(self._stored_labels):
            for start in range(0, len(stored), _AT_ONCE):
                part = self._relabel(index, start, stored[start : start + _AT_ONCE])
                labels[at : (at := at + len(part))] = part
        return labels

    @property
    def strata(self) -> np.ndarray:
        # A file that PicPac indexed by its second label keeps its classes there, beside a regression target.
        groups = [database.groups() for database in self.databases]
        same = all(np.array_equal(a, b, equal_nan=True) for a, b in zip(groups, self._stored_labels, strict=True))
        return self.labels if same or is_whole(self.labels) else np.concatenate(groups)

    def keys(self, column: str) -> np.ndarray:
        return np.concatenate([database.keys(column) for database in self.databases])

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([database.column(name) for database in self.databases])

    def image_sizes(self, positions: np.ndarray, upright: bool) -> np.ndarray:
        starts = np.cumsum([0, *self.counts[:-1]])
        parts = zip(self.databases, starts, np.split(positions, np.searchsorted(positions, starts[1:])), strict=True)
        return np.concatenate([db.image_sizes(own - start, upright) for db, start, own in parts if len(own)])

    def image_keys(self) -> np.ndarray:
        return np.concatenate([database.image_keys() for database in self.databases])

    @property
    def object_classes(self) -> set[int]:
        summarised = [(index, db) for index, db in enumerate(self.databases) if db.is_summarised()]
        stored = ((index, np.array(list(db.tally.objects_per_class))) for index, db in summarised)
        return {label for index, labels in stored for label in self._look_up(index, labels).tolist()}

    def peek_objects(self, positions: np.ndarray) -> PeekedObjects:
        starts = np.cumsum([0, *self.counts[:-1]])
        parts = []
        for index, own in enumerate(np.split(positions, np.searchsorted(positions, starts[1:]))):
            with located(self.databases[index].path):
                records, labels, crowds = self.databases[index].peek_objects((own - starts[index]).tolist())
            parts.append((records + starts[index], self._look_up(index, labels), crowds.astype(bool)))
        return PeekedObjects(*map(np.concatenate, zip(*parts, strict=True)))

    def _locate(self, position: int) -> tuple[RecordStore, int]:
        index = int(np.searchsorted(np.cumsum(self.counts), position, side="right"))
        return self.databases[index], position - sum(self.counts[:index])

    def image(self, position: int) -> bytes:
        return self.record(position)._encoded

    def record(self, position: int) -> Record:
        database, record = self._locate(position)
        return database[record]

    def header(self, position: int, max_pixels: int) -> _core.codecs.ImageInfo:
        database, record = self._locate(position)
        return database.header(record, max_pixels)

    def place(self, position: int) -> str:
        database, record = self._locate(position)
        return database.place(record)

    def source_spec(self) -> Json:
        return {"databases": [database.identity() for database in self.databases]}

    def use_column(self, name: str) -> list[int]:
        return [list(database.schema.columns).index(name) for database in self.databases]

    def class_spec(self) -> Json:
        if self.classes is None:
            return {}
        numbers = {table: number for number, table in enumerate(dict.fromkeys(self._tables))}
        return {"class_tables": list(numbers), "class_table_of_file": [numbers[table] for table in self._tables]}
