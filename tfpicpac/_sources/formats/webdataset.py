"""WebDataset's tars, in which neighbouring files that share a name up to its first dot are the parts of one sample.

A tar is WebDataset's if it has `.cls` files, is numbered as `a-0000.tar` is, or is one folder whose images all have the
same other parts. With a labelling tool's files it is an archive. `format="webdataset"` settles it.
"""

import itertools
import json
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename, dirname
from typing import Any

from tfpicpac._base import text_files
from tfpicpac._base.errors import DataError, located
from tfpicpac._sources import tars
from tfpicpac._sources.files import IMAGE_SUFFIXES, is_clutter, read_start
from tfpicpac._sources.formats._containers.model import Blob, Container, Row, flatten
from tfpicpac._sources.formats._containers.reading import format_of
from tfpicpac._sources.reading.model import Request

_NAME = re.compile(r"\.(tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_SHARD = re.compile(r"(^|[-_.])0\d{3,}\.t[a-z2.]+$", re.IGNORECASE)
_COMPRESSORS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0")
_NUMBERS = ("cls", "cls2", "class", "index", "inx", "id")
_TEXTS = ("txt", "text", "caption", "transcript")
# Of a sample's images, the first of these is the photo.
_PHOTOS = ("jpg", "jpeg", "webp", *(suffix[1:] for suffix in IMAGE_SUFFIXES if suffix != ".npy"), "npy")
# What labelling tools write beside each image: YOLO's, DOTA's or KITTI's numbers, or the JSON of LabelMe and its like.
_TOOLS_LABELS = re.compile(rb'\A\s*(\S+[ \t]+)?([-\d.e]+[ \t,]+){3}[-\d.]|"(shapes|classTitle|imgHeight|asset)"\s*:')
_SAMPLES_LOOKED_AT, _BYTES_LOOKED_AT = 100, 1 << 16
_MAX_TEXT_BYTES, _MAX_IMAGE_BYTES = 2**28, 2**31

Parts = dict[str, tuple[tarfile.TarInfo, bytes]]  # by what follows the first dot


def _suffix(part: str) -> str:
    return part.rpartition(".")[2]


def _is_compressed(path: str) -> bool:
    start = read_start(path, tarfile.BLOCKSIZE)
    return start.startswith(_COMPRESSORS) and start[257:262] != b"ustar"


def _samples(path: str, with_images: bool) -> Iterator[Parts]:
    """Only the parts that are understood are read."""
    key, parts = "", Parts()
    with open(path, "rb") as file, tars.reporting_damage("the archive"):
        for archive, entry in tars.entries(file):
            stem, _, part = basename(entry.name).partition(".")
            if not entry.isfile() or not stem or _is_metadata(entry.name):
                continue
            if parts and key != f"{dirname(entry.name)}/{stem}":
                yield parts
                parts = {}
            key, part = f"{dirname(entry.name)}/{stem}", part.lower()
            if part in parts:
                raise DataError(f"it has {entry.name} twice; give each sample a name of its own")
            is_text = _suffix(part) in (*_NUMBERS, *_TEXTS, "json")
            is_read = is_text or (with_images and _suffix(part) in _PHOTOS)
            if is_read and (entry.issparse() or entry.size > (_MAX_TEXT_BYTES if is_text else _MAX_IMAGE_BYTES)):
                raise DataError(f"{entry.name} has {entry.size:,} bytes, which is too large, or is stored with holes")
            parts[part] = entry, tars.read(archive, entry) if is_read else b""
    if parts:
        yield parts


def _is_metadata(name: str) -> bool:
    """WebDataset passes over names such as __meta__/."""
    return any(re.fullmatch("__.*__", part) or is_clutter(part) for part in name.split("/") if part.strip("."))


def _recognise(path: str) -> bool:
    """Any other tar is an archive of a folder, whose labels may lie in its folders' names or in a tool's files."""
    if not _NAME.search(path):
        return False
    is_shard = bool(_SHARD.search(basename(path)))
    folders, kinds = set(), set()
    with suppress(DataError):  # whoever reads it reports the damage
        for parts in itertools.islice(_samples(path, with_images=False), _SAMPLES_LOOKED_AT if is_shard else None):
            if "cls" in parts and any(_suffix(part) in _PHOTOS for part in parts):
                return True
            has_photo = any((_suffix(part) if is_shard else part) in _PHOTOS for part in parts)
            texts = (data[:_BYTES_LOOKED_AT] for _, data in parts.values())
            if not has_photo or "xml" in parts or any(map(_TOOLS_LABELS.search, texts)):
                return False
            folders |= {dirname(entry.name) for entry, _ in parts.values()}
            kinds.add(frozenset(part for part in parts if part not in _PHOTOS))
            if not is_shard and (len(folders) > 1 or len(kinds) > 1 or not all(kinds)):
                return False
    return any(kinds) or (bool(kinds) and folders <= {"", "."})


def _rows(path: str, request: Request, with_images: bool) -> Iterator[Row]:
    is_linkable = not _is_compressed(path)
    for parts in _samples(path, with_images):
        photo = next((suffix for suffix in _PHOTOS if suffix in parts), None)
        row: Row = {}
        for part, (entry, data) in parts.items():
            suffix, name = _suffix(part), part.rpartition(".")[0]
            if suffix == "json":
                with located(entry.name):
                    row = _json_fields(data, name) | row  # a part comes before a field of its name
            elif suffix in _NUMBERS or suffix in _TEXTS:
                with located(entry.name):
                    text = text_files.decode(data, request.text_encoding).strip()
                row[name or part] = int(text) if suffix in _NUMBERS and re.fullmatch("-?[0-9]{1,18}", text) else text
            else:
                name = "image" if part == photo else name if name and suffix in _PHOTOS else part
                row[name] = Blob(data, entry.offset_data if is_linkable else None, entry.name.removeprefix("./"))
        yield row


def _json_fields(data: bytes, name: str) -> Row:
    try:
        value: Any = json.loads(data)
        return flatten(value if isinstance(value, dict) and not name else {name or "json": value})
    except (ValueError, RecursionError) as error:
        raise DataError(f"it is not valid JSON ({error})") from None


FORMAT = format_of("webdataset", "WebDataset's shards", Container(_NAME, _recognise, _rows, _is_compressed))
