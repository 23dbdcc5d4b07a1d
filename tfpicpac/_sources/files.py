"""Telling images, databases and clutter apart, opening as few files as possible; and reading a source's files."""

import errno
import os
import stat
from collections.abc import Callable

from tfpicpac import _core
from tfpicpac._base.errors import DataError

# Formats that we cannot decode are here too, so that such an image is reported and not passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".npy"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".pfm", ".jp2", ".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr"),
)
# Scans and cameras' raw files, which often lie beside the images that were made from them.
_ORIGINAL_SUFFIXES = (".dcm", ".dicom", ".nii", ".nii.gz", ".svs", ".psd", ".tga", ".dng", ".cr2", ".nef", ".arw")
_CLUTTER = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "__pycache__", "@eadir", "$recycle.bin"}
    | {"system volume information", "lost+found"}
)
_LASTING_ERRORS = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG)


def is_clutter(name: str) -> bool:
    """Hidden files, and what operating systems leave in folders."""
    return name[0] == "." or name.lower() in _CLUTTER


def is_named_as_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_unreadable_original(name: str) -> bool:
    return name.lower().endswith(_ORIGINAL_SUFFIXES)


def starts_as_image(path: str) -> bool:
    return _core.codecs.has_signature(read_start(path))


def is_database(path: str) -> bool:
    return read_start(path).startswith(_core.records.MAGIC)


class InMemoryFile(str):
    """Stands in for the path of a file that is in memory. The text names it in messages, and `read_bytes` reads it."""

    read: Callable[[], bytes]

    def __new__(cls, name: str, read: Callable[[], bytes]) -> "InMemoryFile":
        file = super().__new__(cls, name)
        file.read = read
        return file


def read_bytes(path: str, limit: int, option: str | None = None) -> bytes:
    """A file that is missing, forbidden or too large is bad data. A failing disk is not. `option` sets the limit."""
    if isinstance(path, InMemoryFile):
        return path.read()
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise DataError("it is not a regular file")
        if status.st_size > limit and option:
            raise DataError(f"{status.st_size} bytes are over the limit of {limit}; raise {option}")
        if status.st_size > limit:
            raise DataError(f"it is over the limit of {limit / 2**20:,.0f} MiB for such a file")
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        if error.errno not in _LASTING_ERRORS:
            raise
        raise DataError(error.strerror) from None


def read_start(path: str, size: int = 32) -> bytes:
    """Returns nothing for a file that cannot be read."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return b""
