"""The thread that does what the native code asks for in ops/records/downloads.h."""

import atexit
import os
import threading
from typing import Any, NamedTuple

from tfpicpac import _core
from tfpicpac._remote import settings
from tfpicpac._remote.bucket import Bucket, Head
from tfpicpac._remote.cache import Cache, open_cache
from tfpicpac._remote.settings import Remote


class _Connection(NamedTuple):
    bucket: Bucket
    head: Head
    cache: Cache


class Downloader:
    """A process has one. Its threads are daemons, so that a bucket that does not answer cannot delay the exit."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self._places: dict[str, tuple[Bucket, Cache]] = {}  # by URL, with the settings that were given last
        self._connections: dict[int, _Connection] = {}
        _core.remote.start()
        atexit.register(_core.remote.stop)
        threading.Thread(target=self._dispatch, name="tfpicpac downloads", daemon=True).start()

    def use(self, remote: Remote) -> None:
        """Has the URL opened with these settings from now on."""
        self._places[remote.url] = Bucket(remote), open_cache(remote._cache_dir, remote._cache_size)

    def cache_size(self, url: str) -> int:
        return self._places[url][1].size

    def _dispatch(self) -> None:
        while (job := _core.remote.next_job()) is not None:
            try:
                threading.Thread(target=self._answer, args=(job,), name="tfpicpac download", daemon=True).start()
            except RuntimeError:  # no more threads can be had
                self._answer(job)

    def _answer(self, job: _core.remote.Job) -> None:
        try:
            if job.url:
                self._connect(job)
            else:
                self._download(job)
        except BaseException as error:  # a reader is waiting, whatever happens
            # Only our own messages are known to hold no secret.
            is_ours = isinstance(error, OSError | ValueError | ImportError)
            message = str(error) if is_ours else f"downloading failed with {type(error).__name__}"
            _core.remote.failed(job.id, os.fsencode(message), isinstance(error, FileNotFoundError))

    def _connect(self, job: _core.remote.Job) -> None:
        if job.url not in self._places:  # as in a worker of the tf.data service
            self.use(Remote(job.url))
        bucket, cache = self._places[job.url]
        head = bucket.head()
        self._connections[job.id] = _Connection(bucket, head, cache)
        _core.remote.connected(job.id, *head, os.fsencode(cache.folder), settings.BLOCK_BYTES)

    def _download(self, job: _core.remote.Job) -> None:
        connection = self._connections[job.connection]

        def download() -> Any:
            head, data = connection.bucket.download(os.fsdecode(job.name), job.start, job.end)
            if not job.name and head != connection.head:
                raise OSError("it was replaced while in use; open it again")
            return data

        connection.cache.fill(os.fsdecode(job.destination), download)
        _core.remote.downloaded(job.id)


_starting = threading.Lock()
_downloader: Downloader | None = None


def start() -> Downloader:
    """Returns the process's downloader."""
    global _downloader
    with _starting:
        _downloader = _downloader or Downloader()
    if _downloader.process != os.getpid():  # obstore would hang
        raise OSError(
            "a forked process cannot open a remote database, as its parent has done so; "
            'start it with multiprocessing\'s "spawn" method'
        )
    return _downloader
