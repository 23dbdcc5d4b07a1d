"""The folder of downloaded ranges, which processes share and keep within its size.

Only files of its own in the subfolder `tfpicpac-blocks` are ever removed, the oldest first. A block is fetched once,
however many processes want it. A kill or a full disk leaves the folder usable.
"""

import errno
import fcntl
import functools
import os
import re
import secrets
import shutil
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tfpicpac._base.errors import import_extra

_ENTRY = re.compile(r"\d+-\d+-\d+(\.[0-9a-f]{16})?")  # as ops/records/remote_file.cc names them, or one in the making
_LEDGER, _CLAIMS = "used", "claims"
_PAGE_BYTES = 4096
KEPT_SHARE = 0.9  # of the limit, after an eviction; so the folder is seldom listed
_PATIENCE_SECONDS = 30.0  # with another process that is downloading the same range


@functools.cache
def open_cache(cache_dir: str | None, size: int | None) -> "Cache":
    cache_dir = cache_dir or import_extra("platformdirs", "remote").user_cache_dir("tfpicpac")
    return Cache(os.path.join(cache_dir, "tfpicpac-blocks"), size)


class Cache:
    """The oldest entries leave first. A ledger counts the bytes in use; after a kill it can only count too many."""

    def __init__(self, folder: str, size: int | None) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            self._claims = self._open(_CLAIMS)
            with self._ledger() as ledger:
                self.size = size or (shutil.disk_usage(folder).free + self._read(ledger)) // 2
        except OSError as error:
            raise OSError(f"the cache {folder} cannot be used ({error.strerror}); choose another cache_dir") from None

    def fill(self, path: str, download: Callable[[], Any]) -> None:
        """Makes the entry from the buffer that `download` returns, unless another process does."""
        with self._claim(path):
            if not os.path.exists(path):
                data = download()
                try:
                    self._store(path, data)
                except OSError as error:
                    raise OSError(
                        f"writing to the cache {self.folder} failed ({error.strerror}); "
                        "free some space, or choose another cache_dir"
                    ) from None

    def _store(self, path: str, data: Any) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)  # a user may clear the cache at any time
        try:
            self._write(path, data)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            with self._ledger() as ledger:
                _record(ledger, self._evict(down_to=self._read(ledger) // 2))
            self._write(path, data)

    def _write(self, path: str, data: Any) -> None:
        draft = f"{path}.{secrets.token_hex(8)}"
        try:
            with open(self._reserve(draft, len(data)), "wb") as file:
                file.write(data)
                file.flush()
                os.fdatasync(file.fileno())  # or a power cut could leave an entry of zeros
            # An eviction that listed the folder meanwhile would find neither name, and count too little.
            with self._ledger(), suppress(FileNotFoundError):  # it was evicted already, and the reader will ask again
                os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)

    def _reserve(self, path: str, size: int) -> int:
        """Makes room for a new file, and returns its descriptor. It has its size at once, so that others count it."""
        with self._ledger() as ledger:
            used, needed = self._read(ledger), _on_disk(size)
            if used + needed > self.size:
                used = self._evict(down_to=int(self.size * KEPT_SHARE) - needed)
            _record(ledger, used + needed)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            os.ftruncate(descriptor, size)
            return descriptor

    def _evict(self, down_to: int) -> int:
        """Returns the bytes that are then in use."""
        entries = sorted(self._entries())
        used = sum(size for _, size, _ in entries)
        for _, size, path in entries:
            if used <= down_to:
                break
            with suppress(FileNotFoundError):
                os.unlink(path)
            used -= size
        return used

    def _entries(self) -> Iterator[tuple[int, int, str]]:
        """Yields the time, size and path of each file that the cache has made."""
        for entry in os.scandir(self.folder):
            with suppress(FileNotFoundError):
                if _ENTRY.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    status = entry.stat(follow_symlinks=False)
                    yield status.st_mtime_ns, _on_disk(status.st_size), entry.path

    def _read(self, ledger: int) -> int:
        stored = os.pread(ledger, 8, 0)
        return int.from_bytes(stored, "little") if len(stored) == 8 else sum(size for _, size, _ in self._entries())

    def _open(self, name: str) -> int:
        return os.open(os.path.join(self.folder, name), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)

    @contextmanager
    def _ledger(self) -> Iterator[int]:
        with self._lock, open(self._open(_LEDGER), "rb") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)  # unlike flock, a child that is forked meanwhile does not keep it
            yield file.fileno()

    @contextmanager
    def _claim(self, path: str) -> Iterator[None]:
        """Keeps processes from downloading the same range at once. Each locks one byte of an empty file."""
        byte, deadline = zlib.crc32(os.fsencode(os.path.basename(path))), time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
                break
            time.sleep(0.01)
        try:
            yield
        finally:
            fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, byte)


def _on_disk(size: int) -> int:
    return -(-size // _PAGE_BYTES) * _PAGE_BYTES


def _record(ledger: int, used: int) -> None:
    os.pwrite(ledger, used.to_bytes(8, "little"), 0)
