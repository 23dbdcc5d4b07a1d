"""Telling images, databases and clutter apart, opening as few files as possible."""

import os

from tfpicpac import _core

# Formats that we cannot decode are here too, so that such an image is reported and not passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".npy"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".pfm", ".jp2", ".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr"),
)
_CLUTTER = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "__pycache__", "@eadir", "$recycle.bin"}
    | {"system volume information", "lost+found"}
)


def is_clutter(name: str) -> bool:
    """Hidden files, and what operating systems leave in folders."""
    return name[0] == "." or name.lower() in _CLUTTER


def is_named_as_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def starts_as_image(path: str) -> bool:
    return _core.codecs.has_signature(_start(path))


def is_database(path: str) -> bool:
    return _start(path).startswith(_core.records.MAGIC)


def _start(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(32)
    except OSError:
        return b""
