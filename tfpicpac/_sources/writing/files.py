"""Writing an export's files under names that are safe, and columns as JSON."""

import math
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from tfpicpac._records.record import Record
from tfpicpac._sources.files import is_clutter, is_named_as_image
from tfpicpac._sources.writing.model import Contents, Entry

_MAX_NAME_BYTES = 200  # of a file system's 255, which leaves room for a number and a suffix


class Names:
    """Gives out the names in one folder. None leads out of it, is hidden, or differs from another only in case."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._uses = Counter(name.casefold() for name in reserved)

    def take(self, wanted: str) -> str:
        safe = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in unicodedata.normalize("NFC", wanted))
        safe = safe.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip()
        name = safe = f"_{safe}" if not safe or is_clutter(safe) else safe
        while self._uses[name.casefold()]:
            self._uses[safe.casefold()] += 1
            name = f"{safe}-{self._uses[safe.casefold()]}"
        self._uses[name.casefold()] += 1
        return name

    def stem_for(self, record: Record) -> str:
        name = re.split(r"[/\\]", record.filename or f"{record.id:08}")[-1]
        return self.take(posixpath.splitext(name)[0] if is_named_as_image(name) else name)


def write_images(contents: Contents, folder: str, reserved: Iterable[str] = ()) -> Iterator[tuple[str, Entry]]:
    """Writes each image upright into the folder, and then yields its stem and its entry. No stem is `reserved`."""
    names = Names(reserved)
    for entry in contents.entries():
        stem = names.stem_for(entry.record)
        write_file(folder, stem + entry.image.suffix, entry.image.data)
        yield stem, entry


def write_file(folder: str, name: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
    with open(path, "xb") as file:
        file.write(data)


def write_names(folder: str, name: str, classes: Iterable[str]) -> None:
    """Writes a list of classes, one on each line."""
    write_file(folder, name, "".join(f"{as_line(each)}\n" for each in classes).encode())


def as_line(name: str) -> str:
    """Returns a class's name without control characters, which lists and XML cannot hold."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "_", " ".join(name.split()))


def as_json(value: object) -> object:
    """A column's value. JSON has no NaN or infinity, so those become null."""
    if isinstance(value, np.ndarray | list):
        return [as_json(item) for item in (value if isinstance(value, list) else value.tolist())]
    return None if isinstance(value, float) and not math.isfinite(value) else value
