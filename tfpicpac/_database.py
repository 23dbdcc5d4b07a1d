"""Reading a database from Python."""

import copy
import functools
import operator
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from struct import unpack
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _arguments as check
from tfpicpac import _core, _metadata
from tfpicpac._columns import Column, decode_text, decode_value, key_of
from tfpicpac._errors import DataError, located, warn
from tfpicpac._images import upright_size
from tfpicpac._labels import some
from tfpicpac._lazy import lazy_property
from tfpicpac._looking import OVERLAYS
from tfpicpac._objects import Object, read_objects
from tfpicpac._parallel import map_chunks
from tfpicpac._paths import absolute
from tfpicpac._tally import IGNORED, LabelInfo, Tally
from tfpicpac._writing import flush_own_records

if TYPE_CHECKING:
    from PIL import Image

    from tfpicpac._looking.statistics import Statistics
    from tfpicpac.transforms import Transform

MAX_RECORD_BYTES: int = _core.records.MAX_RECORD_BYTES
MAX_PIXELS = 2**29
MAX_STORED_BYTES = 2**32  # above the format's own limit, for copying whatever is stored
CROP_COLUMN = "source_position"  # in crops that store no image key, it alone tells which share a photo


def check_limits(max_record_bytes: Any, max_pixels: Any = MAX_PIXELS) -> tuple[int, int]:
    return check.integer("max_record_bytes", max_record_bytes, 1, 2**62), check.integer(
        "max_pixels", max_pixels, 1, 2**62
    )


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    """One record of a `Database`.

    Attributes:
        id: Its number; imports count from 0.
        label: An int if it is whole, else a float.
        label2: PicPac's second label.
        filename: The name it was imported under, or None.
        original_size: The upright (height, width) before shrinking, or None if it was never shrunk.
        fields: The stored bytes. The first is the encoded image.
        columns: Its value in each named column.
    """

    id: int
    label: int | float
    label2: int
    filename: str | None
    original_size: tuple[int, int] | None
    fields: tuple[bytes, ...]
    columns: dict[str, Any]
    _field_types: tuple[int, ...]
    _extras: dict[int, bytes]
    _place: str | None  # what its errors start with
    _max_pixels: int

    @classmethod
    def _from_stored(
        cls, stored: dict[str, Any], columns: dict[str, Column], place: str | None, max_pixels: int
    ) -> "Record":
        filename = stored["extras"].get(_core.records.FILENAME)
        original_size = stored["extras"].get(_core.records.ORIGINAL_SIZE)
        if original_size is not None and len(original_size) != 8:
            raise DataError(f"its original size has {len(original_size):,} bytes, not 8; repair the file")
        return cls(
            id=stored["id"],
            label=int(stored["label"]) if stored["label"].is_integer() else stored["label"],
            label2=stored["label2"],
            filename=None if filename is None else decode_text(filename),
            original_size=None if original_size is None else unpack("<II", original_size),
            fields=tuple(stored["fields"]),
            columns=dict(zip(columns, map(decode_value, columns.values(), stored["columns"]), strict=True)),
            _field_types=tuple(stored["field_types"]),
            _extras=stored["extras"],
            _place=place,
            _max_pixels=max_pixels,
        )

    @lazy_property
    def image(self) -> np.ndarray:
        """Upright, RGB, [height, width, channels], with the stored depth and channels. Decoded on first use."""
        with located(self._place):
            if not self.fields:
                raise DataError("the record has no fields, so no image")
            return _core.codecs.decode(self.fields[0], max_pixels=self._max_pixels, upright=True)

    @lazy_property
    def objects(self) -> list[Object] | None:
        """The things in it, in the pixels of `image`; None if it has no annotation."""
        annotation, _, _ = self._label_fields()
        if annotation is None:
            return None
        with located(self._place):
            return read_objects(annotation, *upright_size(self.fields[0], self._max_pixels), self._max_pixels)

    @lazy_property
    def mask(self) -> np.ndarray | None:
        """The class of each pixel, [height, width], if it has a stored mask."""
        _, mask, _ = self._label_fields()
        with located(self._place):
            return None if mask is None else _core.codecs.decode_mask(mask, max_pixels=self._max_pixels)

    @lazy_property
    def target(self) -> np.ndarray | None:
        """The image that it is paired with, if any, decoded as `image` is."""
        _, _, target = self._label_fields()
        with located(self._place):
            return None if target is None else _core.codecs.decode(target, max_pixels=self._max_pixels, upright=True)

    def _label_fields(self) -> list[bytes | None]:
        return [None if k is None else self.fields[k] for k in _core.labels.find_fields(self.fields, self._field_types)]

    @property
    def _encoded(self) -> bytes:
        """The stored image. It is empty in a record of PicPac's that has no fields."""
        return self.fields[0] if self.fields else b""

    @property
    def _image_key(self) -> int:
        """What decides its side of a split. `Database._image_keys` gives the same without reading images whole."""
        if len(stored := self._extras.get(_core.records.IMAGE_KEY, b"")) == 8:
            return unpack("<q", stored)[0]
        if isinstance(self.columns.get(CROP_COLUMN), int):
            return key_of(self.columns[CROP_COLUMN])
        return _core.records.image_key(self._encoded)

    def _parse_objects(self, width: int = 1, height: int = 1) -> list[dict[str, Any]]:
        """The native parser's view, in a frame of this size. Unlike `objects`, it expands no mask."""
        annotation, _, _ = self._label_fields()
        return _core.labels.parse(annotation, width, height) if annotation else []

    def __repr__(self) -> str:
        return f"Record(id={self.id}, label={self.label}, filename={self.filename!r}, columns={self.columns})"


class Database:
    """A file of records, written by `import_data`, `Writer` or PicPac.

    >>> db = tp.Database("photos.db")
    >>> db[0].image.shape, db.classes[db[0].label]

    Args:
        path: The file.
        max_record_bytes: A larger record is refused before it is read.
        max_pixels: A larger image is refused before it is decoded.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, max_record_bytes: int = MAX_RECORD_BYTES, max_pixels: int = MAX_PIXELS
    ) -> None:
        self._path = absolute(path)
        self._max_record_bytes, self._max_pixels = check_limits(max_record_bytes, max_pixels)
        flush_own_records(self._path)
        self._file = _core.records.File(os.fsencode(self._path))
        self._blocks = self._file.blocks()
        schema, summary = self._last_block(_metadata.SCHEMA), self._last_block(_metadata.SUMMARY)
        with located(self._path):
            self._schema = _metadata.Schema.decode(schema) if schema else _metadata.Schema()
            self._summary = _metadata.decode_summary(summary)
        # Why records may be missing from the end, or "".
        self._damage: str = self._file.damage()
        if schema and not (self._damage or self._is_summarised() or self._file.growing()):
            self._damage = "the file is cut short, or its writer has not closed it"
        if self._damage:
            warn(
                f"{self._path}: {self._damage}; any records past the first {len(self):,} are missing, "
                "and tfpicpac repair saves those that are intact"
            )

    @property
    def path(self) -> str:
        """The file's absolute path."""
        return self._path

    @property
    def classes(self) -> list[str] | None:
        """Class names by label, or None if the labels are plain numbers."""
        return None if self._schema.classes is None else list(self._schema.classes)

    @property
    def mask_classes(self) -> list[str] | None:
        """The names of the values in stored masks, if they have names."""
        return copy.copy(self._schema.other.get("mask_classes"))

    @property
    def category_ids(self) -> list[int | None] | None:
        """COCO's id of each class, by label. A class that the source did not list has None."""
        return copy.copy(self._schema.other.get("category_ids"))

    @property
    def keypoint_names(self) -> list[str] | None:
        """In the order of each object's keypoints."""
        return copy.copy(self._schema.other.get("keypoints", {}).get("names"))

    @property
    def skeleton(self) -> list[tuple[int, int]]:
        """The pairs of keypoints that a drawing joins, counted from 0."""
        return [(first, second) for first, second in self._schema.other.get("keypoints", {}).get("skeleton", ())]

    @property
    def columns(self) -> dict[str, Column]:
        """Each column's `dtype` and `shape`, in stored order."""
        return dict(self._schema.columns)

    def show(
        self,
        records: int | Sequence[int] | np.ndarray | None = None,
        transforms: "Transform | Sequence[Transform]" = (),
        *,
        count: int = 12,
        columns: int | None = None,
        size: int = 160,
        overlays: Collection[str] = OVERLAYS,
        seed: int = 0,
    ) -> "Image.Image":
        """Draws records with their labels. The picture displays itself in a notebook, and has `save(path)`.

        Args:
            records: Positions. By default `count` of them, in even steps. One alone, under random transforms, is drawn
                `count` times: as stored, and then with different draws.
            transforms: They move the labels too, as in `tp.dataset`.
            count, columns, size, overlays: As in `tp.show`.
            seed: Fixes the transforms' draws.
        """
        from tfpicpac._looking.records import Layout, show_records

        return show_records(self, records, transforms, seed, Layout(count, columns, size, overlays))

    def statistics(self, sample: int | None = 1000, *, progress: bool = True) -> "Statistics":
        """Classes, image and box sizes, and each channel's mean and deviation. The result prints, and has `plot()`.

        Args:
            sample: How many records to decode, or None for all. They are the same ones each time.
            progress: Whether to draw a bar in a terminal or notebook.
        """
        from tfpicpac._looking.statistics import measure

        return measure(self, sample, check.flag("progress", progress))

    def duplicates(
        self, other: "Database | str | os.PathLike[str] | None" = None, *, similar: bool = False, progress: bool = True
    ) -> list[tuple[int, int]]:
        """A pair for each record whose image repeats an earlier one: its position, and that of the first.

        Args:
            other: Look for this database's images in that one. The second position is then in `other`.
            similar: Also find resized and re-encoded copies, by their thumbnails. By default the bytes must be equal.
            progress: Whether to draw a bar in a terminal or notebook.
        """
        from tfpicpac._looking.duplicates import find_duplicates

        opened = other if isinstance(other, Database | None) else Database(other)
        return find_duplicates(self, opened, check.flag("similar", similar), check.flag("progress", progress))

    def __len__(self) -> int:
        return len(self._file)

    def __getitem__(self, position: int) -> Record:
        position = operator.index(position)
        if not -len(self) <= position < len(self):
            raise IndexError(f"{self._path} has {len(self):,} records, so no record {position}")
        position %= len(self)
        place, columns = f"{self._path} record {position}", self._schema.columns
        with located(place):
            stored = self._file.read(position, len(columns), self._max_record_bytes)
            return Record._from_stored(stored, columns, place, self._max_pixels)

    def __iter__(self) -> Iterator[Record]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        return f"<Database {self._path!r}: {len(self):,} records>"

    def _repr_html_(self) -> str:
        from tfpicpac._looking.markup import database_html

        return database_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        limits = {"max_record_bytes": self._max_record_bytes, "max_pixels": self._max_pixels}
        return functools.partial(Database, self._path, **limits), ()

    def _spread(self, count: int) -> list[int]:
        """Up to so many positions in even steps, so that sorted classes all appear."""
        return np.linspace(0, len(self) - 1, min(len(self), count)).round().astype(int).tolist()

    def _is_summarised(self) -> bool:
        return self._summary.get("records") == len(self)

    def _groups(self) -> np.ndarray:
        """float32, from the index: the labels, or label2 in a file that PicPac indexed by it."""
        return self._file.groups()

    def _labels(self) -> np.ndarray:
        """float32, without reading the records."""
        with located(self._path):
            return self._file.labels()

    def _keys(self, column: str) -> np.ndarray:
        """An int64 for each record, equal where a scalar column's values are, in this file or any other."""
        keyed = self._schema.keyed_columns()
        if column not in keyed:
            raise ValueError(f"{self._path} has no scalar column {column!r}; it has {some(keyed) or 'none'}")
        keys, missing = self._stored_keys(keyed.index(column))
        for position in missing.tolist():  # the writer stopped before it stored these
            keys[position] = key_of(self[position].columns[column])
        return keys

    def _image_keys(self) -> np.ndarray:
        """Each record's `_image_key`."""
        keys, missing = self._stored_keys(len(self._schema.keyed_columns()))
        if len(missing) and self._schema.columns.get(CROP_COLUMN) == Column("int64"):
            keys[missing] = self._keys(CROP_COLUMN)[missing]
        elif len(missing):
            with located(self._path):
                keys[missing] = map_chunks(lambda chunk: self._file.image_keys(chunk.tolist()), missing)
        return keys

    def _stored_keys(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each record's `index`-th key, and the positions of the records for which no block has one."""
        keys, known = np.zeros(len(self), np.int64), np.zeros(len(self), bool)
        with located(self._path):
            for block in self._blocks:
                if block.kind == _metadata.KEYS:
                    part = _metadata.read_keys(self._file, block, index)
                    covered = slice(block.records_before - len(part), block.records_before)
                    keys[covered], known[covered] = part, True
        return keys, np.flatnonzero(~known)

    def _label_info(self) -> LabelInfo:
        """From the summary. A file without one, such as PicPac's own, is read through once."""
        tally, keypoints = self._tally, self._schema.other.get("keypoints", {})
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
            mask_class_count=len(self.mask_classes or ()) or max(values, default=-1) + 1 or None,
        )

    @lazy_property
    def _tally(self) -> Tally:
        if self._is_summarised():
            return Tally.decode(self._summary.get("labels", {}))
        with located(self._path):
            found = _core.labels.scan(os.fsencode(self._path), self._max_record_bytes)
        tally = Tally(
            found.annotations, found.outlines, found.masks, found.targets, found.max_objects, found.max_keypoints
        )
        tally.target_scales.update([found.target_scale] if found.target_scale else [])
        return tally

    def _fingerprint(self) -> int:
        """An unsigned 64-bit number: RecordFile::Fingerprint of all the records."""
        return self._file.fingerprint(len(self))

    def _identity(self) -> dict[str, Any]:
        """How the engine's spec names this file, so that it can tell if the file is replaced."""
        return {"path": self._path, "count": len(self), "fingerprint": str(self._fingerprint())}

    def _last_block(self, kind: int) -> bytes | None:
        block = next((block for block in reversed(self._blocks) if block.kind == kind), None)
        with located(self._path):
            return block and self._file.read_block(block, 0, block.size)
