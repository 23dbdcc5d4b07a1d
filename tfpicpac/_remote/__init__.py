"""Databases in buckets. The native code reads them from a cache on the local disk, which a thread here fills.

Opening takes about six requests, whatever the size, and making a dataset about thirty more, for the records that it
looks at. A file without a chain index, as PicPac's and those of earlier releases are, takes one more for each 1,020
records, the first time. `tfpicpac merge old.db new.db` gives it one.
"""

import fnmatch
import posixpath
import re
from typing import Any

from tfpicpac._base.errors import located
from tfpicpac._base.paths import absolute, is_url
from tfpicpac._remote import downloader
from tfpicpac._remote.bucket import Bucket
from tfpicpac._remote.settings import Remote

__all__ = ["Remote", "as_remote", "cache_size", "expand", "locate"]

_given: dict[str, Remote] = {}  # so that a database's path opens it again


def as_remote(source: object) -> Remote | None:
    """Returns None unless the source is a `Remote` or a URL."""
    if is_url(source):
        return _given.get(source) or Remote(source)
    return source if isinstance(source, Remote) else None


def locate(place: Any) -> str:
    """Returns the absolute path or the URL by which the native code can open a database."""
    if (remote := as_remote(place)) is None:
        return absolute(place)
    downloader.start().use(remote)
    if remote._has_settings:
        _given[remote.url] = remote
    return remote.url


def cache_size(url: str) -> int:
    """Returns that of the cache of a database that has been opened."""
    return downloader.start().cache_size(url)


def expand(remote: Remote) -> list[Remote]:
    """Returns the databases that a pattern matches, in the order of their names, or else the one that it names."""
    folder, pattern = remote.url.rsplit("/", 1)
    if "*" not in pattern:
        return [remote]
    downloader.start()
    bucket = Bucket(remote)
    if numbered := re.fullmatch(r"([^*]*)-\*-of-(\d{5})([^*]*)", pattern):  # needs no right to list the bucket
        stem, count, suffix = numbered.groups()
        names = [f"{stem}-{number:05}-of-{count}{suffix}" for number in range(int(count))]
    else:
        with located(remote.url):
            names = sorted(fnmatch.filter(map(posixpath.basename, bucket.neighbours()), pattern))
    if not names:
        raise FileNotFoundError(f"no file matches {remote.url}")
    return [remote._at(f"{folder}/{name}") for name in names]
