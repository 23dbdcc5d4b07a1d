"""Making a file appear whole or not at all.

The old file stays whole until the new one is complete. That holds for writers, imports, tools, `repair` and the
pictures that commands save. The new file gets the old one's mode and access list and, where the user may give them, its
owner and group.

Until then it is a draft, in a hidden folder beside the destination that only you can enter: `.frames.db.draft`. An
error, Ctrl-C, or a command's SIGTERM or SIGHUP removes the draft. After a kill, the next draft for that destination
does.

An export's draft lies inside its folder, and the contents move up once all are written.
"""

import fcntl
import os
import secrets
import shutil
import stat
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.paths import absolute, is_url

_Claim = TypeVar("_Claim", bound="HiddenFolder")
_DRAFT = "draft"
_IS_OPEN = "is open in another writer; close that one, or write to another file"
_EXPORT = "export"  # a folder's draft lies inside it, as if beside a file of this name


def check_destination(path: str | os.PathLike[str], overwrite: bool, *, inputs: Iterable[str] = ()) -> str:
    """The real path to write to, with its folder made. It may be none of `inputs`, under any name."""
    overwrite = check.flag("overwrite", overwrite)
    real = os.path.realpath(absolute(path))
    if os.path.isdir(real) or os.fsdecode(path).endswith(os.sep):
        raise IsADirectoryError(f"{path} is a folder; name a file, such as {os.path.join(path, 'images.db')}")
    if os.path.exists(real):
        if any(os.path.samefile(real, each) for each in inputs if not is_url(each)):
            raise ValueError(f"{path} is an input, and is never changed; name a new file")
        if not os.path.isfile(real):
            raise ValueError(f"{path} is a pipe or device; name a regular file")
        if not overwrite:
            raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True (--overwrite)")
        refuse_if_open(real)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    return real


def check_empty_folder(path: str | os.PathLike[str]) -> str:
    """The real path of a folder that is missing or empty, but for the draft of a process that was killed."""
    real = os.path.realpath(absolute(path))
    draft = hidden_beside(os.path.join(real, _EXPORT), _DRAFT)
    if os.path.exists(real) and (not os.path.isdir(real) or set(os.listdir(real)) - {os.path.basename(draft)}):
        raise FileExistsError(f"{real} exists and is not an empty folder; name a new one, as no folder is overwritten")
    return real


def refuse_if_open(path: str) -> None:
    if os.path.isfile(path) and _core.records.has_writer(os.fsencode(path)):
        raise OSError(f"{path} {_IS_OPEN}")


def sync_folder(folder: str) -> None:
    """Makes a new name durable, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def copy_permissions(old: str, new: str) -> None:
    """Gives `new` the owner, group, mode and access list of `old`, as far as the user and the file system may."""
    wanted, made = os.stat(old), os.stat(new)
    for owner, group in (-1, wanted.st_gid), (wanted.st_uid, -1):
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new, ns=(made.st_atime_ns, made.st_mtime_ns))
        if os.stat(new).st_gid != wanted.st_gid:  # what one group was allowed must not pass to another
            os.chmod(new, stat.S_IMODE(wanted.st_mode) & ~stat.S_IRWXG | (wanted.st_mode & stat.S_IRWXO) << 3)


def publish(draft: str, destination: str, overwrite: bool) -> None:
    with open(draft, "rb") as file:
        os.fsync(file.fileno())
    if not overwrite and os.path.lexists(destination):
        raise FileExistsError(f"{destination} appeared during the writing, and was left as it is")
    if os.path.exists(destination):
        refuse_if_open(destination)
        copy_permissions(destination, draft)
    os.replace(draft, destination)
    sync_folder(os.path.dirname(destination))


def hidden_beside(destination: str, suffix: str) -> str:
    folder, name = os.path.split(destination)
    return os.path.join(folder, f".{os.fsdecode(os.fsencode(name)[-240:])}.{suffix}")


class HiddenFolder:
    """A folder `hidden_beside` a destination, which only this user can enter.

    It is always the same one, so each claim clears away what a killed process left, unless it is to `keep` that. Until
    it is left or discarded, or this process ends, other claims fail with the message `refusal`.
    """

    def __init__(self, destination: str, suffix: str, refusal: str, keep: bool = False) -> None:
        self.folder = hidden_beside(destination, suffix)
        with _known_as(destination, self.folder), suppress(FileExistsError):
            os.mkdir(self.folder, 0o700)
        self._lock: int | None = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            _lock(self._lock, refusal)
            if not keep:
                self.empty()
        except BaseException:
            self.leave()
            raise

    def __enter__(self: _Claim) -> _Claim:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def empty(self, but: Container[str] = ()) -> None:
        for entry in [entry for entry in os.scandir(self.folder) if entry.path not in but]:
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry)
            else:
                os.unlink(entry)

    def leave(self) -> None:
        """Lets go of it, so that it lasts until the destination is next written."""
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)

    def discard(self) -> None:
        """Removes what has not been published, unless it was left."""
        if self._lock is not None:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.leave()


class Draft(HiddenFolder):
    """What will take a destination's place once it is complete. The caller makes it, at `path`."""

    def __init__(self, destination: str) -> None:
        super().__init__(destination, _DRAFT, f"{destination} {_IS_OPEN}")
        self.path = os.path.join(self.folder, secrets.token_hex(4))  # its own even where there are no locks


@contextmanager
def drafted(destination: str, overwrite: bool) -> Iterator[str]:
    """A file to write, which becomes the destination unless the block raises."""
    with Draft(destination) as draft:
        with _known_as(destination, draft.path):
            yield draft.path
        publish(draft.path, destination, overwrite)


@contextmanager
def drafted_folder(destination: str) -> Iterator[str]:
    """A folder to fill, whose contents move into the destination unless the block raises.

    The destination itself stays, since it may have permissions of its own, be mounted, or be someone's current folder.
    """
    existed = os.path.isdir(destination)
    os.makedirs(destination, exist_ok=True)
    with _known_as(destination, inside := os.path.join(destination, _EXPORT)):
        draft = Draft(inside)
    try:
        with _known_as(destination, draft.path):
            os.mkdir(draft.path)
            yield draft.path
        check_empty_folder(destination)
        _move_all(draft.path, destination)
    finally:
        draft.discard()
        if not (existed or os.listdir(destination)):
            os.rmdir(destination)


def write_file(path: str, content: bytes | memoryview) -> None:
    """Makes or replaces a small file. A new one, with nothing to lose, is spared the wait for the disk."""
    if os.path.exists(path):
        with drafted(check_destination(path, overwrite=True), overwrite=True) as draft:
            write_file(draft, content)
        return
    try:
        with open(path, "wb") as file:
            file.write(content)
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise


def _lock(descriptor: int, refusal: str) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise OSError(refusal) from None
    except OSError:  # the file system has no locks
        pass


def _move_all(source: str, destination: str) -> None:
    """Moves every entry of a folder or, if that fails or is interrupted, none."""
    names = os.listdir(source)
    try:
        for name in names:
            os.rename(os.path.join(source, name), os.path.join(destination, name))
    except BaseException:
        for name in set(names) - set(os.listdir(source)):
            os.rename(os.path.join(destination, name), os.path.join(source, name))
        raise
    sync_folder(destination)


@contextmanager
def _known_as(destination: str, draft: str) -> Iterator[None]:
    """An error names what the user asked for, since the draft is gone when they read it."""
    try:
        yield
    except OSError as error:
        if draft not in str(error):
            raise
        raise type(error)(str(error).replace(draft, destination)) from None
