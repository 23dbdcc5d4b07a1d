"""What the exports share: images as ordinary files, names that are safe for them, and columns as JSON."""

import io
import math
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.terminal import counted
from tfpicpac._importers.convert import encode_pixels
from tfpicpac._records.record import Record
from tfpicpac._sources.files import is_clutter, is_named_as_image
from tfpicpac.tools._editing import unknown_fields
from tfpicpac.tools._source import Source

_MAX_NAME_BYTES = 200  # of a file system's 255, which leaves room for a number and a suffix


class ImageFile(NamedTuple):
    data: bytes
    format: str

    @property
    def suffix(self) -> str:
        return ".jpg" if self.format == "jpeg" else f".{self.format}"


def exported_records(source: Source) -> Iterator[Record]:
    """Notes what no format has a place for."""
    richer = 0
    for record in source.records():
        richer += bool(unknown_fields(record))
        yield record
    if richer:
        source.notes.append(f"Left out the fields of no known kind in {counted(richer, 'record')}.")


def image_file(record: Record, stored: bytes | None = None, *, upright: bool) -> ImageFile:
    """The record's image, or its field `stored`. It keeps its bytes where other tools would read those rightly.

    With `upright`, one that EXIF turns does not, since many readers ignore EXIF and would misplace its labels.
    """
    data = record._encoded if stored is None else stored
    info = _core.codecs.probe(data, max_pixels=record._max_pixels)
    if info.format != "raw" and not (upright and info.orientation != 1):
        return ImageFile(data, info.format)
    pixels = _core.codecs.decode(data, max_pixels=record._max_pixels, upright=True)
    encoded, encoding = encode_pixels(pixels, "png", info.alpha)
    if encoding == "png":
        return ImageFile(encoded, "png")
    np.save(file := io.BytesIO(), pixels)
    return ImageFile(file.getvalue(), "npy")


class Names:
    """Gives out the names in one folder. None leads out of it, is hidden, or differs from another only in case."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, wanted: str) -> str:
        safe = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in unicodedata.normalize("NFC", wanted))
        safe = safe.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        name = safe = f"_{safe}" if not safe or is_clutter(safe) else safe
        while self._uses[name.casefold()]:
            self._uses[safe.casefold()] += 1
            name = f"{safe}-{self._uses[safe.casefold()]}"
        self._uses[name.casefold()] += 1
        return name

    def stem_for(self, record: Record) -> str:
        name = re.split(r"[/\\]", record.filename or f"{record.id:08}")[-1]
        return self.take(posixpath.splitext(name)[0] if is_named_as_image(name) else name)


def write_file(folder: str, name: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
    with open(path, "xb") as file:
        file.write(data)


def as_json(value: object) -> object:
    """A column's value. JSON has no NaN or infinity, so those become null."""
    if isinstance(value, np.ndarray | list):
        return [as_json(item) for item in (value if isinstance(value, list) else value.tolist())]
    return None if isinstance(value, float) and not math.isfinite(value) else value
