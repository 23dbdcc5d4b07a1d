"""Making a file appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from tfpicpac import _core


def check_destination(path: str | os.PathLike[str], overwrite: bool, *, inputs: Iterable[str] = ()) -> str:
    """The real path to write to, with its folder made. It may be none of `inputs`, under any name."""
    real = os.path.realpath(os.fsdecode(path))
    if os.path.isdir(real) or os.fsdecode(path).endswith(os.sep):
        raise IsADirectoryError(f"{path} is a folder; name a file, such as {os.path.join(path, 'images.db')}")
    if os.path.exists(real):
        if any(os.path.samefile(real, each) for each in inputs):
            raise ValueError(f"{path} is an input, and is never changed; name a new file")
        if not os.path.isfile(real):
            raise ValueError(f"{path} is a pipe or device; name a regular file")
        if not overwrite:
            raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True (--overwrite)")
        refuse_if_open(real)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    return real


def refuse_if_open(path: str) -> None:
    if os.path.isfile(path) and _core.records.has_writer(os.fsencode(path)):
        raise OSError(f"{path} is open in another writer; close that one, or write to another file")


def sync_folder(folder: str) -> None:
    """Makes a new name durable, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def publish(draft: str, destination: str, overwrite: bool) -> None:
    with open(draft, "rb") as file:
        os.fsync(file.fileno())
    if not overwrite and os.path.lexists(destination):
        raise FileExistsError(f"{destination} appeared during the writing, and was left as it is")
    refuse_if_open(destination)
    with suppress(OSError):
        shutil.copymode(destination, draft)
    os.replace(draft, destination)
    sync_folder(os.path.dirname(destination))


class Draft:
    """A hidden file beside the destination, which takes its place once complete."""

    def __init__(self, destination: str, overwrite: bool) -> None:
        folder, name = os.path.split(destination)
        self.path = os.path.join(folder, f".{name[:50]}.{secrets.token_hex(4)}.partial")
        self._destination, self._overwrite = destination, overwrite
        self.published = self.kept = False

    def publish(self) -> None:
        if not self.published:
            publish(self.path, self._destination, self._overwrite)
        self.published = True

    def discard(self) -> None:
        if not self.kept:
            with suppress(FileNotFoundError):
                os.unlink(self.path)


@contextmanager
def drafted(destination: str, overwrite: bool) -> Iterator[str]:
    """A file to write, which becomes the destination unless the block raises."""
    draft = Draft(destination, overwrite)
    try:
        with _known_as(destination, draft.path):
            yield draft.path
        draft.publish()
    finally:
        draft.discard()


@contextmanager
def drafted_folder(destination: str) -> Iterator[str]:
    """Likewise a folder. The destination must be missing or an empty folder."""
    draft = Draft(destination, overwrite=False).path
    try:
        with _known_as(destination, draft):
            os.makedirs(draft)
            yield draft
        os.rename(draft, destination)
        sync_folder(os.path.dirname(destination))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _known_as(destination: str, draft: str) -> Iterator[None]:
    """An error names what the user asked for, since the draft is gone when they read it."""
    try:
        yield
    except OSError as error:
        if draft not in str(error):
            raise
        raise type(error)(str(error).replace(draft, destination)) from None
