"""Where an import's files grow: a hidden folder beside the destination, which outlives an interruption.

Progress is saved every 30 seconds. The files of a split result appear one by one at the very end, once an older set has
moved into the hidden folder. If that fails, the older set moves back. If the import is killed just then, running it
again completes the new set.
"""

import glob
import json
import os
import shutil
import time
from collections import Counter
from contextlib import suppress

from tfpicpac._base.destination import HiddenFolder, copy_permissions, hidden_beside, publish, refuse_if_open
from tfpicpac._base.errors import warn
from tfpicpac._importers.progress import Progress, size_and_time
from tfpicpac._records.appender import Appender, Entry
from tfpicpac._records.metadata import Schema
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import Tally

SAVE_SECONDS = 30.0
_CLOSING_BYTES = 5 * 8192  # a segment's header, and the blocks that end a file
_SUFFIX, _JOURNAL = "partial", "progress.json"
_REPLACED = "replaced"  # the folder where an old set of files waits while the new one moves in
_BAD_JOURNAL = (OSError, ValueError, KeyError, TypeError)


def claim(destination: str, suffix: str, keep: bool = False) -> HiddenFolder:
    return HiddenFolder(destination, suffix, f"another import is writing {destination}; wait for it to end", keep)


def _part(folder: str, number: int) -> str:
    return os.path.join(folder, f"{number:05}.db")


def _published_names(destination: str, count: int) -> list[str]:
    stem, suffix = os.path.splitext(destination)
    return [f"{stem}-{number:05}-of-{count:05}{suffix}" for number in range(count)]


def _half_published(destination: str) -> dict[str, str]:
    """The files that a stopped import moved into place without the rest of their set, and where each came from."""
    folder, found = hidden_beside(destination, _SUFFIX), {}
    with suppress(*_BAD_JOURNAL), open(os.path.join(folder, _JOURNAL)) as file:
        files = json.load(file)["files"]
        if os.path.exists(_part(folder, len(files) - 1)):
            for number, path in enumerate(_published_names(destination, len(files))):
                if not os.path.exists(_part(folder, number)) and list(size_and_time(path)) == files[number]:
                    found[path] = _part(folder, number)
    return found


def _set_aside(destination: str) -> dict[str, str]:
    """The old files that a stopped import moved away and did not finish replacing, by where each came from."""
    folder = hidden_beside(destination, _SUFFIX)
    if not glob.glob(os.path.join(glob.escape(folder), "*.db")):  # every new file is in place
        return {}
    with suppress(FileNotFoundError):
        entries = os.scandir(os.path.join(folder, _REPLACED))
        return {os.path.join(os.path.dirname(destination), entry.name): entry.path for entry in entries}
    return {}


def _undo_publishing(destination: str) -> None:
    """Takes back a new set of files that is only partly in place, and restores the old one."""
    for published, part in _half_published(destination).items():
        os.replace(published, part)
    for path, kept in _set_aside(destination).items():
        publish(kept, path, overwrite=False)


def check_parts(destination: str, overwrite: bool) -> list[str]:
    """The files of an earlier import that was split."""
    stem, suffix = map(glob.escape, os.path.splitext(destination))
    found = set(glob.glob(f"{stem}-{'[0-9]' * 5}-of-{'[0-9]' * 5}{suffix}")) - _half_published(destination).keys()
    found |= _set_aside(destination).keys()
    if found and not overwrite:
        raise FileExistsError(f"{min(found)} exists; choose another name, or pass overwrite=True (--overwrite)")
    for path in found:
        refuse_if_open(path)
    return sorted(found)


class Workspace:
    """Takes entries as an `Appender` does. `class_counts` and `tally` are complete once it is closed."""

    def __init__(self, destination: str, schema: Schema, max_record_bytes: int, max_file_bytes: int | None) -> None:
        self.schema, self.count = schema, 0
        self.class_counts: Counter[int] = Counter()
        self.tally = Tally()
        self._destination, self._max_record_bytes, self._max_file_bytes = destination, max_record_bytes, max_file_bytes
        self._folder = hidden_beside(destination, _SUFFIX)
        self._journal = os.path.join(self._folder, _JOURNAL)
        self._parts, self._saved_at = 0, time.monotonic()
        self._resumed_at: int | None = None  # a count of records
        self._store: Appender | None = None

    def __enter__(self) -> "Workspace":
        self._claim = claim(self._destination, _SUFFIX, keep=True)
        try:
            _undo_publishing(self._destination)
        except BaseException:
            self._claim.leave()
            raise
        shutil.rmtree(os.path.join(self._folder, _REPLACED), ignore_errors=True)
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if self._store:
            self._store.abandon()
        if raised and os.path.exists(self._journal):
            self._claim.leave()
            warn(f"run the same import again to go on where it stopped, or delete {self._folder}")
        self._claim.discard()

    def saved_progress(self) -> Progress | None:
        """None unless the files still have all that the journal counts."""
        with suppress(*_BAD_JOURNAL), open(self._journal) as file:
            self._saved = json.load(file)
            if all(os.path.getsize(self._part(n)) >= size for n, (size, _) in enumerate(self._saved["files"])):
                return Progress.decode(self._saved["progress"])
        return None

    def start(self, resume: bool) -> None:
        sizes = [size for size, _ in self._saved["files"]] if resume else []
        self._claim.empty(but={self._journal, *map(self._part, range(len(sizes)))} if resume else ())
        self._parts = max(len(sizes), 1)
        if resume:
            os.truncate(self._part(self._parts - 1), sizes[-1])
            self.count = self._resumed_at = self._saved["records"]
        self._store = Appender(
            self._part(self._parts - 1), self.schema, self._max_record_bytes, resume, self._destination
        )
        self.schema = self._store.schema

    def append(self, entry: Entry) -> None:
        assert self._store
        parts = [*(data for _, data in entry.fields), *entry.images.values()]
        size = sum(len(data) for data in parts if not entry.links or data not in entry.links)
        size += sum(map(len, entry.extras.values())) + _CLOSING_BYTES
        if self._max_file_bytes and self._store.count and self._store.size + size > self._max_file_bytes:
            self._store.close()
            self._store = Appender(
                self._part(self._parts), self.schema, self._max_record_bytes, destination=self._destination
            )
            self._parts += 1
        entry.id = self.count
        self._store.append(entry)
        self.count += 1

    def save_now_and_then(self, progress: Progress) -> None:
        if self._store and time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._store.flush()
            self._save(progress)

    def close(self, progress: Progress) -> None:
        assert self._store
        self._store.close(flush=self.count != self._resumed_at)  # or else the file is complete as it was saved
        self._final_progress = progress
        for part in (RecordStore(self._part(number)) for number in range(self._parts)):
            self.class_counts.update(dict(enumerate(part.class_counts())))
            self.tally.absorb(part.tally)

    def publish(self, overwrite: bool) -> tuple[str, list[str]]:
        """Returns the name or pattern of the files, and the files."""
        if self._max_file_bytes is None:
            publish(self._part(0), self._destination, overwrite)
            return self._destination, [self._destination]
        old = check_parts(self._destination, overwrite)
        stem, suffix = os.path.splitext(self._destination)
        files = _published_names(self._destination, self._parts)
        self._save(self._final_progress)  # several renames are not one step
        try:
            self._replace(old, files, overwrite)
        except BaseException:
            _undo_publishing(self._destination)
            raise
        return f"{glob.escape(stem)}-*-of-{self._parts:05}{glob.escape(suffix)}", files

    def _replace(self, old: list[str], new: list[str], overwrite: bool) -> None:
        """The old files move away first, so that a kill never leaves old and new ones under one pattern."""
        if old:
            for number in range(len(new)):
                copy_permissions(old[min(number, len(old) - 1)], self._part(number))
            os.mkdir(aside := os.path.join(self._folder, _REPLACED))
            for path in old:
                os.rename(path, os.path.join(aside, os.path.basename(path)))
        for number, path in enumerate(new):
            publish(self._part(number), path, overwrite)

    def _save(self, progress: Progress) -> None:
        files = [size_and_time(self._part(number)) for number in range(self._parts)]
        with open(f"{self._journal}.new", "w") as file:
            json.dump({"records": self.count, "files": files, "progress": vars(progress)}, file)
        publish(file.name, self._journal, overwrite=True)
        self._saved_at = time.monotonic()

    def _part(self, number: int) -> str:
        return _part(self._folder, number)
