"""Where an import's files grow: a hidden folder beside the destination, which outlives an interruption."""

import fcntl
import glob
import json
import os
import shutil
import time
from collections import Counter
from contextlib import suppress

from tfpicpac._database import Database
from tfpicpac._destination import publish, refuse_if_open
from tfpicpac._errors import warn
from tfpicpac._importers.progress import Progress
from tfpicpac._metadata import Schema
from tfpicpac._store import Entry, Store
from tfpicpac._tally import Tally

SAVE_SECONDS = 30.0
_CLOSING_BYTES = 5 * 8192  # a segment's header, and the blocks that end a file


def check_parts(destination: str, overwrite: bool) -> list[str]:
    """The files of an earlier import that was split."""
    stem, suffix = map(glob.escape, os.path.splitext(destination))
    found = glob.glob(f"{stem}-{'[0-9]' * 5}-of-{'[0-9]' * 5}{suffix}")
    if found and not overwrite:
        raise FileExistsError(f"{min(found)} exists; choose another name, or pass overwrite=True (--overwrite)")
    for path in found:
        refuse_if_open(path)
    return found


class Workspace:
    """Takes entries as a `Store` does. `class_counts` and `tally` are complete once it is closed."""

    def __init__(self, destination: str, schema: Schema, max_record_bytes: int, max_file_bytes: int | None) -> None:
        self.schema, self.count = schema, 0
        self.class_counts: Counter[int] = Counter()
        self.tally = Tally()
        self._destination, self._max_record_bytes, self._max_file_bytes = destination, max_record_bytes, max_file_bytes
        folder, name = os.path.split(destination)
        self._folder = os.path.join(folder, f".{os.fsdecode(os.fsencode(name)[-240:])}.partial")
        self._journal = os.path.join(self._folder, "progress.json")
        self._parts, self._saved_at = 0, time.monotonic()
        self._store: Store | None = None

    def __enter__(self) -> "Workspace":
        os.makedirs(self._folder, exist_ok=True)
        self._lock = os.open(self._folder, os.O_RDONLY | os.O_NOFOLLOW)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise OSError(f"another import is writing {self._destination}; wait for it to end") from None
        except OSError:  # the file system has no locks, and each file's writer has its own
            pass
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if self._store:
            self._store.abandon()
        if raised and os.path.exists(self._journal):
            warn(f"run the same import again to go on where it stopped, or delete {self._folder}")
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._lock)

    def saved_progress(self) -> Progress | None:
        """None unless the files still have all that the journal counts."""
        with suppress(OSError, ValueError, KeyError, TypeError), open(self._journal) as file:
            self._saved = json.load(file)
            if all(os.path.getsize(self._part(n)) >= size for n, size in enumerate(self._saved["sizes"])):
                return Progress.decode(self._saved["progress"])
        return None

    def start(self, resume: bool) -> None:
        sizes = self._saved["sizes"] if resume else []
        kept = {self._journal, *map(self._part, range(len(sizes)))} if resume else set()
        for entry in os.scandir(self._folder):
            if entry.path not in kept:
                os.unlink(entry.path)
        self._parts = max(len(sizes), 1)
        if resume:
            os.truncate(self._part(self._parts - 1), sizes[-1])
            self.count = self._saved["records"]
        self._store = Store(self._part(self._parts - 1), self.schema, self._max_record_bytes, reopen=resume)
        self.schema = self._store.schema

    def append(self, entry: Entry) -> None:
        assert self._store
        size = sum(len(data) for _, data in entry.fields) + sum(map(len, entry.extras.values())) + _CLOSING_BYTES
        if self._max_file_bytes and self._store.count and self._store.size + size > self._max_file_bytes:
            self._store.close()
            self._store = Store(self._part(self._parts), self.schema, self._max_record_bytes)
            self._parts += 1
        entry.id = self.count
        self._store.append(entry)
        self.count += 1

    def save_now_and_then(self, progress: Progress) -> None:
        if not self._store or time.monotonic() - self._saved_at < SAVE_SECONDS:
            return
        self._store.flush()
        sizes = [os.path.getsize(self._part(number)) for number in range(self._parts)]
        with open(f"{self._journal}.new", "w") as file:
            json.dump({"records": self.count, "sizes": sizes, "progress": vars(progress)}, file)
        publish(file.name, self._journal, overwrite=True)
        self._saved_at = time.monotonic()

    def close(self) -> None:
        assert self._store
        self._store.close()
        for part in (Database(self._part(number)) for number in range(self._parts)):
            self.class_counts.update(dict(enumerate(part._summary.get("class_counts", ()))))
            self.tally.absorb(part._tally)

    def publish(self, overwrite: bool) -> tuple[str, list[str]]:
        """Returns the name or pattern of the files, and the files."""
        if self._max_file_bytes is None:
            publish(self._part(0), self._destination, overwrite)
            return self._destination, [self._destination]
        old = check_parts(self._destination, overwrite)
        stem, suffix = os.path.splitext(self._destination)
        files = [f"{stem}-{number:05}-of-{self._parts:05}{suffix}" for number in range(self._parts)]
        for path in old:  # first, so that a kill never leaves old and new files under one pattern
            os.unlink(path)
        for number, path in enumerate(files):
            publish(self._part(number), path, overwrite)
        return f"{glob.escape(stem)}-*-of-{self._parts:05}{glob.escape(suffix)}", files

    def _part(self, number: int) -> str:
        return os.path.join(self._folder, f"{number:05}.db")
