"""Reading a database. The public `Database` stands on this, and the packages below it use this directly."""

import functools
import itertools
import operator
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, LinkedFileNotFoundError, MissingLinkError, located, warn
from tfpicpac._base.json_types import Json
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES, check_limits
from tfpicpac._base.parallel import announced, map_chunks, map_in_order
from tfpicpac._base.paths import is_url
from tfpicpac._base.terminal import some
from tfpicpac._records import metadata
from tfpicpac._records.class_names import shared_list, unlisted_names
from tfpicpac._records.columns import Column, decode_values, key_of
from tfpicpac._records.record import CROP_COLUMN, Record
from tfpicpac._records.tally import IGNORED, LabelInfo, Tally
from tfpicpac._records.writing import flush_own_records
from tfpicpac._remote import Remote, expand, locate

DatabasePath = str | os.PathLike[str] | Remote
_REQUESTS_AT_ONCE = 32  # to a bucket
_FEW_RECORDS = 1024  # whose labels are downloaded without the blocks around them


class RecordStore:
    """An open database: its records, and what its metadata says of them. The arguments are `Database`'s."""

    def __init__(
        self, path: DatabasePath, *, max_record_bytes: int = MAX_RECORD_BYTES, max_pixels: int = MAX_PIXELS
    ) -> None:
        self.path = locate(path)
        self.max_record_bytes, self.max_pixels = check_limits(max_record_bytes, max_pixels)
        flush_own_records(self.path)
        self.file = _core.records.File(os.fsencode(self.path))
        self.blocks = self.file.blocks()
        schema, summary = self.last_block(metadata.SCHEMA), self.last_block(metadata.SUMMARY)
        with located(self.path):
            self.schema = metadata.Schema.decode(schema) if schema else metadata.Schema()
            # What grows with the classes is not kept, since a set may have thousands of files.
            self.summary = {k: v for k, v in metadata.decode_summary(summary).items() if k in ("records", "labels")}
            if self.schema.provisional and not self.is_summarised():
                listed = self.schema.classes or []
                self.schema.classes = listed + unlisted_names(self.file, len(listed))
            elif self.schema.classes and not self.schema.provisional:
                self.schema.classes = shared_list(tuple(self.schema.classes))
        # Why records may be missing from the end, or "".
        self.damage: str = self.file.damage()
        if schema and not (self.damage or self.is_summarised() or self.file.growing()):
            self.damage = "the file is cut short, or its writer has not closed it"
        if self.damage:
            warn(
                f"{self.path}: {self.damage}; any records past the first {len(self):,} are missing, "
                "and tfpicpac repair saves those that are intact"
            )

    @property
    def is_remote(self) -> bool:
        return is_url(self.path)

    def __len__(self) -> int:
        return len(self.file)

    def __getitem__(self, position: int) -> Record:
        position = operator.index(position)
        if not -len(self) <= position < len(self):
            raise IndexError(f"{self.path} has {len(self):,} records, so no record {position}")
        position %= len(self)
        place, columns = self.place(position), self.schema.columns
        with located(place):
            try:
                stored = self.file.read(position, len(columns), self.max_record_bytes)
            except LinkedFileNotFoundError as error:
                raise MissingLinkError(error) from None
            return Record._from_stored(stored, self.schema, place, self.max_pixels)

    def header(self, position: int, max_pixels: int) -> _core.codecs.ImageInfo:
        """What the header of a record's image says. A large TIFF is not read whole for it."""
        with located(self.place(position)):
            return self.file.probe(position, max_pixels, self.max_record_bytes)

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, self.prefetching(range(len(self))))

    def spread(self, count: int) -> list[int]:
        """Up to so many positions in even steps, so that sorted classes all appear."""
        return np.linspace(0, len(self) - 1, min(len(self), count)).round().astype(int).tolist()

    def prefetch(self, positions: Iterable[int]) -> None:
        """Starts downloading these records, all at once, if they are in a bucket."""
        if self.is_remote:
            self.file.prefetch(list(positions))

    def prefetching(self, positions: Iterable[int]) -> Iterable[int]:
        """Returns the positions. While one's record is read, those after it are downloaded."""
        return announced(positions, self.prefetch) if self.is_remote else positions

    def links(self, position: int) -> list[tuple[bytes, int, int]]:
        """Returns the path, offset and size of each linked field of a record. A damaged one has none."""
        with suppress(DataError), located(self.place(position)):
            return self.file.links(position)
        return []

    def refuse_linked(self, destination: str) -> None:
        """Raises if writing to the destination would replace a file that the records link into."""
        if self.is_remote or not self.file.has_links() or not os.path.exists(destination):
            return
        paths = (path for position in range(len(self)) for path, _, _ in self.links(position))
        for path, _ in itertools.groupby(paths):
            if os.path.exists(path) and os.path.samefile(path, destination):
                raise ValueError(f"{destination} holds images of {self.path}, and is never changed; name a new file")

    def is_summarised(self) -> bool:
        return self.summary.get("records") == len(self)

    def class_counts(self) -> list[int]:
        """How many records have each label, among those that the summary covers."""
        return metadata.decode_summary(self.last_block(metadata.SUMMARY)).get("class_counts", [])

    def groups(self) -> np.ndarray:
        """float32, from the index: the labels, or label2 in a file that PicPac indexed by it."""
        return self.file.groups()

    def labels(self) -> np.ndarray:
        """float32, without reading the records."""
        with located(self.path):
            return self.file.labels()

    def place(self, position: int) -> str:
        return f"{self.path} record {position}"

    def peek_objects(self, positions: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the position, label and crowd flag of each object in these records, without reading their images."""
        if not (self.is_remote and 0 < len(positions) <= _FEW_RECORDS):
            return self.file.peek_objects(positions)
        parts = map_in_order(lambda at: self.file.peek_objects([at], alone=True), positions, _REQUESTS_AT_ONCE)
        records, labels, crowds = map(np.concatenate, zip(*parts, strict=True))
        return records, labels, crowds

    def keys(self, column: str) -> np.ndarray:
        """An int64 for each record, equal where a scalar column's values are, in this file or any other."""
        keyed = self.schema.keyed_columns()
        if column not in keyed:
            raise ValueError(f"{self.path} has no scalar column {column!r}; it has {some(keyed) or 'none'}")
        keys, missing = self._stored_keys(keyed.index(column))
        for position in missing.tolist():  # the writer stopped before it stored these
            keys[position] = key_of(self[position].columns[column])
        return keys

    def column(self, name: str) -> np.ndarray:
        """Returns each record's value, without reading any image."""
        column, number = self.schema.columns[name], list(self.schema.columns).index(name)
        if column in (Column("int64"), Column("bool")):
            return self.keys(name).astype(column.dtype)
        return self._peek_values(column, number)

    def filenames(self) -> np.ndarray:
        return self._peek_values(Column("string"), None)

    def _peek_values(self, column: Column, number: int | None) -> np.ndarray:
        def read(chunk: range) -> np.ndarray:
            return decode_values(column, self.file.peek_values(chunk, number))

        with located(self.path):
            return map_chunks(read, range(len(self))) if len(self) else read(range(0))

    def image_sizes(self, positions: np.ndarray, upright: bool) -> np.ndarray:
        """Returns the (height, width) in each of these records' headers, or zeros for a bad one."""
        with located(self.path):
            return map_chunks(
                lambda chunk: self.file.peek_sizes(chunk.tolist(), upright, self.max_record_bytes), positions
            )

    def image_keys(self) -> np.ndarray:
        """Each record's `_image_key`."""
        keys, missing = self._stored_keys(len(self.schema.keyed_columns()))
        if len(missing) and self.schema.columns.get(CROP_COLUMN) == Column("int64"):
            keys[missing] = self.keys(CROP_COLUMN)[missing]
        elif len(missing):
            with located(self.path):
                keys[missing] = map_chunks(lambda chunk: self.file.image_keys(chunk.tolist()), missing)
        return keys

    def _stored_keys(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each record's `index`-th key, and the positions of the records for which no block has one."""
        keys, known = np.zeros(len(self), np.int64), np.zeros(len(self), bool)
        with located(self.path):
            for block in self.blocks:
                if block.kind == metadata.KEYS:
                    part = metadata.read_keys(self.file, block, index)
                    covered = slice(block.records_before - len(part), block.records_before)
                    keys[covered], known[covered] = part, True
        return keys, np.flatnonzero(~known)

    def label_info(self) -> LabelInfo:
        """From the summary. A file without one, such as PicPac's own, is read through once."""
        tally, keypoints = self.tally, self.schema.other.get("keypoints", {})
        values = tally.images_per_mask_value.keys() - IGNORED
        return LabelInfo(
            max_objects=tally.max_objects,
            has_boxes=bool(tally.annotations),
            has_outlines=bool(tally.outlines),
            has_masks=bool(tally.masks),
            has_targets=bool(tally.targets),
            target_scale=next(iter(tally.target_scales)) if len(tally.target_scales) == 1 else None,
            keypoint_count=len(keypoints.get("names", ())) or tally.max_keypoints,
            keypoint_flip=tuple(keypoints.get("flip") or ()) or None,
            mask_class_count=len(self.schema.mask_classes or ()) or max(values, default=-1) + 1 or None,
        )

    @lazy_property
    def tally(self) -> Tally:
        if self.is_summarised():
            return Tally.decode(self.summary.get("labels", {}))
        with located(self.path):
            found = _core.labels.scan(os.fsencode(self.path), self.max_record_bytes)
        tally = Tally(
            found.annotations, found.outlines, found.masks, found.targets, found.max_objects, found.max_keypoints
        )
        tally.target_scales.update([found.target_scale] if found.target_scale else [])
        return tally

    def fingerprint(self) -> int:
        """An unsigned 64-bit number: RecordFile::Fingerprint of all the records."""
        return self.file.fingerprint(len(self))

    def identity(self) -> Json:
        """How the engine's spec names this file, so that it can tell if the file is replaced."""
        return {"path": self.path, "count": len(self), "fingerprint": str(self.fingerprint())}

    def last_block(self, kind: int) -> bytes | None:
        block = next((block for block in reversed(self.blocks) if block.kind == kind), None)
        with located(self.path):
            return None if block is None else self.file.read_block(block, 0, block.size)


class HasStore:
    """The base of `Database`, by which the packages below it recognise one."""

    _store: RecordStore


def open_store(database: HasStore | DatabasePath, max_record_bytes: int = MAX_RECORD_BYTES) -> RecordStore:
    """Returns a `Database`'s own store, which keeps its limits, or opens a path."""
    return (
        database._store if isinstance(database, HasStore) else RecordStore(database, max_record_bytes=max_record_bytes)
    )


def open_remote(remote: Remote, max_record_bytes: int = MAX_RECORD_BYTES) -> list[RecordStore]:
    """Opens the database that a URL names, or those that its pattern matches."""
    open_one = functools.partial(RecordStore, max_record_bytes=max_record_bytes)
    files = expand(remote)
    return list(map_in_order(open_one, files, _REQUESTS_AT_ONCE)) if len(files) > 1 else [open_one(files[0])]
