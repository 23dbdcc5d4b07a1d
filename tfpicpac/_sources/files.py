"""Telling images, databases and clutter apart, opening as few files as possible."""

import os
import re

from tfpicpac import _core

# Formats that we cannot decode are here too, so that such an image is reported and not passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".npy"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".pfm", ".jp2", ".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr"),
)
_IMAGE_START = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)|"
    rb"(?P<tiff>II[*+]\0|MM\0[*+])|(?P<bmp>BM....\0\0\0\0)|(?P<npy>\x93NUMPY)",
    re.DOTALL,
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


def format_by_signature(data: bytes) -> str | None:
    """Works for the formats that this build cannot decode, too."""
    match = _IMAGE_START.match(data)
    return match.lastgroup if match else None


def starts_as_image(path: str) -> bool:
    return format_by_signature(_start(path)) is not None


def is_database(path: str) -> bool:
    return _start(path).startswith(_core.records.MAGIC)


def _start(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(16)
    except OSError:
        return b""
