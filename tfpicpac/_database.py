"""`tp.Database`: a record store, with the ways to look at it. Those are imported late, since they load OpenCV."""

import copy
import functools
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._looking import OVERLAYS
from tfpicpac._records.columns import Column
from tfpicpac._records.record import Record
from tfpicpac._records.roles import MASK, TARGET
from tfpicpac._records.store import DatabasePath, HasStore, RecordStore, open_store
from tfpicpac.transforms import Transform

if TYPE_CHECKING:
    from PIL import Image

    from tfpicpac._looking.statistics import Statistics


class Database(HasStore):
    """A file of records, written by `import_data`, `Writer` or PicPac.

    >>> db = tp.Database("photos.db")
    >>> db[0].image.shape, db.classes[db[0].label]

    Args:
        path: The file, its URL, or a `Remote`.
        max_record_bytes: A larger record is refused before it is read.
        max_pixels: A larger image is refused before it is decoded.
    """

    def __init__(
        self, path: DatabasePath, *, max_record_bytes: int = MAX_RECORD_BYTES, max_pixels: int = MAX_PIXELS
    ) -> None:
        self._store = RecordStore(path, max_record_bytes=max_record_bytes, max_pixels=max_pixels)

    @property
    def path(self) -> str:
        """The file's absolute path, or its URL."""
        return self._store.path

    @property
    def classes(self) -> list[str] | None:
        """Class names by label, or None if the labels are plain numbers."""
        return copy.copy(self._store.schema.classes)

    @property
    def mask_classes(self) -> list[str] | None:
        """The names of the values in stored masks, if they have names."""
        return copy.copy(self._store.schema.mask_classes)

    @property
    def category_ids(self) -> list[int | None] | None:
        """COCO's id of each class, by label. A class that the source did not list has None."""
        return copy.copy(self._store.schema.category_ids)

    @property
    def keypoint_names(self) -> list[str] | None:
        """In the order of each object's keypoints."""
        return copy.copy(self._store.schema.keypoint_names)

    @property
    def skeleton(self) -> list[tuple[int, int]]:
        """The pairs of keypoints that a drawing joins, counted from 0."""
        return self._store.schema.skeleton

    @property
    def roles(self) -> dict[str, str]:
        """The role of each image that its records have beside their own, by the name of its output."""
        tally = self._store.tally
        usual = {MASK: "mask"} if tally.masks else {}
        return usual | ({TARGET: "target"} if tally.targets else {}) | self._store.schema.roles

    @property
    def columns(self) -> dict[str, Column]:
        """Each column's `dtype` and `shape`, in stored order."""
        return dict(self._store.schema.columns)

    def column(self, name: str) -> np.ndarray:
        """An array of each record's value, from which to make a dataset's `records` or a sampler's weights.

        Args:
            name: One of `columns`, or else "labels" or "filenames". No image is read.
        """
        store = self._store
        check.choice("name", name, dict.fromkeys([*store.schema.columns, "labels", "filenames"]))
        if name in store.schema.columns:
            return store.column(name)
        if name == "filenames":
            return store.filenames()
        return store.labels() if store.schema.classes is None else store.labels().astype(np.int32)

    def to_coco(self) -> dict[str, Any]:
        """The objects as a COCO document, for pycocotools or hotcoco to score against, whatever format they came in.

        It is in the photos' own pixels, before any shrinking, as the results of `tp.map_back` are. "images" are listed
        by position and "categories" by label. They keep a COCO source's ids, unless images share one or a category's is
        not a number. No image is decoded.
        """
        from tfpicpac._sources.formats.coco.ground_truth import ground_truth

        return ground_truth(self._store)

    def show(
        self,
        records: int | Sequence[int] | np.ndarray | None = None,
        transforms: Transform | Sequence[Transform] = (),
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
        from tfpicpac._looking.records import show_records
        from tfpicpac._looking.sheets import Layout

        return show_records(self._store, records, transforms, seed, Layout(count, columns, size, overlays))

    def statistics(self, sample: int | None = 1000, *, progress: bool = True) -> "Statistics":
        """Classes, image and box sizes, and each channel's mean and deviation. The result prints, and has `plot()`.

        Args:
            sample: How many records to decode, or None for all. They are the same ones each time.
            progress: Whether to draw a bar in a terminal or notebook.
        """
        from tfpicpac._looking.statistics import measure

        return measure(self._store, sample, check.flag("progress", progress))

    def duplicates(
        self, other: "Database | DatabasePath | None" = None, *, similar: bool = False, progress: bool = True
    ) -> list[tuple[int, int]]:
        """A pair for each record whose image repeats an earlier one: its position, and that of the first.

        Args:
            other: Look for this database's images in that one. The second position is then in `other`.
            similar: Also find resized and re-encoded copies, by their thumbnails. By default the bytes must be equal.
                It decodes every image, and holds 768 bytes for each. Two are similar if their 16 x 16 thumbnails differ
                by at most 20 levels at any pixel, and 3 in the mean of each eighth. Among over 256 images that are
                alike in every eighth's brightness, only near neighbours are compared, so a copy can be missed.
            progress: Whether to draw a bar in a terminal or notebook.
        """
        from tfpicpac._looking.duplicates import find_duplicates

        opened = None if other is None else open_store(other)
        return find_duplicates(self._store, opened, check.flag("similar", similar), check.flag("progress", progress))

    def __len__(self) -> int:
        return len(self._store)

    def __getitem__(self, position: int) -> Record:
        return self._store[position]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._store)

    def __repr__(self) -> str:
        return f"<Database {self.path!r}: {len(self):,} records>"

    def _repr_html_(self) -> str:
        from tfpicpac._looking.markup import database_html

        return database_html(self._store)

    def __reduce__(self) -> tuple[object, ...]:
        limits = {"max_record_bytes": self._store.max_record_bytes, "max_pixels": self._store.max_pixels}
        return functools.partial(Database, self.path, **limits), ()
