"""A table in memory, as a dataset sees it: a database whose images stay where they are."""

import secrets
from collections.abc import Iterable, Iterator

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import located, warn
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._dataset.table_labels import TableLabels
from tfpicpac._records.columns import column_of, encode_text, encode_values, keys_of
from tfpicpac._records.record import Record
from tfpicpac._records.roles import MASK, TARGET
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.columnar.images import Image, stored_bytes
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.reading.tabled import mask_coding, schema_of

_IMAGE_FIELD = 1


class TableStore(RecordStore):
    """It answers as the store of the table's import would, and has no file. The engine knows it by a token."""

    def __init__(self, listing: FullListing, on_error: str, max_record_bytes: int) -> None:
        listing.require_files()
        self._listing, self._token = listing, secrets.token_hex(16)
        self.path = listing.inputs[0] if listing.inputs else "the table"
        self.max_record_bytes, self.max_pixels, self.damage = max_record_bytes, MAX_PIXELS, ""
        coding = mask_coding(listing, None, MAX_PIXELS)
        for note in coding.notes if coding else ():
            warn(note)
        self.schema = schema_of(listing, coding)
        self.schema.columns = {name: column_of(values) for name, values in listing.columns.items()}
        self.schema.other["split"] = listing.split
        self._moving = TableLabels(listing, coding, on_error, max_record_bytes)
        self.tally, self.summary = self._moving.tally, {"records": len(listing)}
        self._labels = np.asarray(self._moving.first_classes if listing.labels is None else listing.labels, np.float32)
        self._loan = _core.tables.Loan(
            self._token,
            listing.origin,
            np.asarray(listing.lines),
            _for_engine(listing.images),
            {name: _for_engine(images) for name, images in (listing.named | {MASK: self._moving.masks}).items()},
            self._moving.annotations,
            self._labels,
            list(map(encode_text, listing.filenames)),
            list(map(encode_values, listing.columns.values())),
            max_record_bytes,
        )

    def __len__(self) -> int:
        return len(self._listing)

    def __getitem__(self, position: int) -> Record:
        """Returns a record of the row's images but for its mask, which are all that a dataset looks at."""
        listing = self._listing
        with located(self.place(position)):
            named = {name: self._stored(column[position]) for name, column in listing.named.items()}
            fields = (self._stored(listing.images[position]), *([named.pop(TARGET)] if TARGET in named else []))
        return Record(
            id=position,
            label=float(self._labels[position]),
            label2=0,
            filename=listing.filenames[position],
            original_size=None,
            fields=fields,
            columns={},
            _field_types=(_IMAGE_FIELD,) * len(fields),
            _extras={},
            _links={},
            _place=self.place(position),
            _max_pixels=self.max_pixels,
            _named=named,
            _roles=self.schema.roles,
        )

    def header(self, position: int, max_pixels: int) -> _core.codecs.ImageInfo:
        image = self._listing.images[position]
        if isinstance(image, str):
            return _core.codecs.probe_file(encode_text(image), max_pixels, self.max_record_bytes)
        return _core.codecs.probe_for_regions(stored_bytes(image), max_pixels)

    def prefetch(self, positions: Iterable[int]) -> None:
        """Nothing is far away."""

    def place(self, position: int) -> str:
        return self._listing.row(position)

    def labels(self) -> np.ndarray:
        return self._labels

    def groups(self) -> np.ndarray:
        return self._labels

    def keys(self, column: str) -> np.ndarray:
        return keys_of(self._listing.columns[column])

    def column(self, name: str) -> np.ndarray:
        return self._listing.columns[name]

    def image_sizes(self, positions: np.ndarray, upright: bool) -> np.ndarray:
        return np.array([self._size_of(self._listing.images[position], upright) for position in positions.tolist()])

    def image_keys(self) -> np.ndarray:
        return np.fromiter(self._image_keys(), np.int64, len(self))

    def peek_objects(self, positions: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._moving.objects
        wanted = np.isin(found["position"], positions)
        return found["position"][wanted], found["label"][wanted], found["crowd"][wanted]

    def identity(self) -> Json:
        return {"table": self._token}

    def _stored(self, image: Image) -> bytes:
        return read_bytes(image, self.max_record_bytes) if isinstance(image, str) else stored_bytes(image)

    def _size_of(self, image: Image, upright: bool) -> tuple[int, ...]:
        if isinstance(image, np.ndarray):
            return image.shape[:2]
        if isinstance(image, str):
            return tuple(_core.records.sizes_of_files([encode_text(image)], upright, self.max_record_bytes)[0])
        return _core.records.size_of_image(stored_bytes(image), upright)

    def _image_keys(self) -> Iterator[int]:
        for position, image in enumerate(self._listing.images):
            if isinstance(image, str):
                yield _core.records.image_keys_of_files([encode_text(image)])[0]
            else:
                with located(self.place(position)):
                    yield _core.records.image_key(stored_bytes(image))


def _for_engine(images: list[Image] | np.ndarray | None) -> list[Image] | np.ndarray | None:
    """An array over a buffer keeps that from being resized or closed."""
    if not isinstance(images, list):
        return images
    return [np.frombuffer(image, np.uint8) if isinstance(image, memoryview) else image for image in images]
