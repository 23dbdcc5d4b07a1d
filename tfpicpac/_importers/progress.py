"""How far an import has come, with enough to tell whether another is the same one."""

import hashlib
import os
import pickle
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._sources import Skipped
from tfpicpac._sources.files import InMemoryFile
from tfpicpac._sources.reading.model import Sample


@dataclass
class Progress:
    digest: str  # of the settings, and then of each sample's stamp
    samples: int = 0  # stored or skipped
    skipped: list[Skipped] = field(default_factory=list)
    problems: list[Skipped] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def advance(self, stamp: bytes) -> None:
        self.digest = hashlib.blake2b(self.digest.encode() + stamp).hexdigest()
        self.samples += 1

    @classmethod
    def decode(cls, entries: dict[str, Any]) -> "Progress":
        skipped, problems = ([Skipped(*pair) for pair in entries[name]] for name in ("skipped", "problems"))
        return cls(entries["digest"], entries["samples"], skipped, problems, Counter(entries["counts"]))


def stamp_of(sample: Sample) -> bytes:
    """Changes when the sample's labels or files do. It is only hashed, never unpickled."""
    files = [(str(path), size_and_time(path)) for path in (sample.path, sample.mask, *sample.images.values()) if path]
    return pickle.dumps((files, sample.filename, sample.label, dict(sample.columns), sample.drawing))


def size_and_time(path: str) -> tuple[int, ...]:
    """Empty for a file that is not there. One in memory has a checksum instead."""
    if isinstance(path, InMemoryFile):
        with suppress(DataError):
            return (zlib.crc32(path.read()),)
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns
