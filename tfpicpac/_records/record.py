"""One record, as it is read from a database."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from struct import unpack

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.json_types import Json
from tfpicpac._base.lazy import lazy_property
from tfpicpac._labels.objects import Object, read_objects
from tfpicpac._records.columns import decode_text, decode_value, key_of
from tfpicpac._records.images import upright_size
from tfpicpac._records.links import Link
from tfpicpac._records.metadata import Schema
from tfpicpac._records.roles import MASK, TARGET

CROP_COLUMN = "source_position"  # in crops that store no image key, it alone tells which share a photo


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
    columns: Json
    _field_types: tuple[int, ...]
    _extras: dict[int, bytes]
    _place: str | None  # what its errors start with
    _max_pixels: int
    _links: dict[bytes, Link]  # where the bytes of a field lie, if that is in another local file
    _named: dict[str, bytes] = field(default_factory=dict)  # its other images, but for the mask and the target
    _roles: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def _from_stored(cls, stored: Json, schema: Schema, place: str | None, max_pixels: int) -> "Record":
        filename = stored["extras"].get(_core.records.FILENAME)
        original_size = stored["extras"].get(_core.records.ORIGINAL_SIZE)
        if original_size is not None and len(original_size) != 8:
            raise DataError(f"its original size has {len(original_size):,} bytes, not 8; repair the file")
        columns = schema.columns
        linkable = dict(enumerate(stored["fields"]))
        linkable |= {at: image for at, (_, image) in enumerate(stored["images"], _core.records.MAX_FIELDS)}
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
            _links={
                linkable[at]: Link(os.fsdecode(path), offset)
                for at, (path, offset) in stored["links"].items()
                if os.path.isabs(path)
            },
            _named={decode_text(name): image for name, image in stored["images"]},
            _roles=schema.roles,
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
        return self._decode(MASK)

    @lazy_property
    def target(self) -> np.ndarray | None:
        """The image that it is paired with, if any, decoded as `image` is."""
        return self._decode(TARGET)

    @lazy_property
    def images(self) -> dict[str, np.ndarray]:
        """Every image beside `image`, by the name of its output. Masks are decoded as `mask`, and others as `image`."""
        return {name: pixels for name in self._stored_images() if (pixels := self._decode(name)) is not None}

    def _stored_images(self) -> dict[str, bytes]:
        _, mask, target = self._label_fields()
        return {name: data for name, data in ((MASK, mask), (TARGET, target)) if data is not None} | self._named

    def _is_mask(self, name: str) -> bool:
        return name == MASK or self._roles.get(name) == "mask"

    def _decode(self, name: str) -> np.ndarray | None:
        if (data := self._stored_images().get(name)) is None:
            return None
        with located(self._place), located(f"its image {name!r}" if name in self._named else None):
            if self._is_mask(name):
                return _core.codecs.decode_mask(data, max_pixels=self._max_pixels)
            return _core.codecs.decode(data, max_pixels=self._max_pixels, upright=True)

    def _label_fields(self) -> list[bytes | None]:
        return [None if k is None else self.fields[k] for k in _core.labels.find_fields(self.fields, self._field_types)]

    @property
    def _encoded(self) -> bytes:
        """The stored image. It is empty in a record of PicPac's that has no fields."""
        return self.fields[0] if self.fields else b""

    @property
    def _image_key(self) -> int:
        """What decides its side of a split. `RecordStore.image_keys` gives the same without reading images whole."""
        if len(stored := self._extras.get(_core.records.IMAGE_KEY, b"")) == 8:
            return unpack("<q", stored)[0]
        if isinstance(self.columns.get(CROP_COLUMN), int):
            return key_of(self.columns[CROP_COLUMN])
        return _core.records.image_key(self._encoded)

    def _parse_objects(self, width: int = 1, height: int = 1) -> list[Json]:
        """The native parser's view, in a frame of this size. Unlike `objects`, it expands no mask."""
        annotation, _, _ = self._label_fields()
        return _core.labels.parse(annotation, width, height) if annotation else []

    def __repr__(self) -> str:
        return f"Record(id={self.id}, label={self.label}, filename={self.filename!r}, columns={self.columns})"


@contextmanager
def naming(record: Record) -> Iterator[None]:
    """Makes an error name the record, once."""
    try:
        yield
    except ValueError as error:
        place = f"{record._place}: "
        raise DataError(place + str(error).removeprefix(place)) from None
