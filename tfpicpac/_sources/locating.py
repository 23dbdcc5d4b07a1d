"""Finding the files that a list or table names."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import filterfalse

import numpy as np

from tfpicpac._base.paths import is_url
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Options
from tfpicpac._sources.pairing import MISSING, ImageIndex, Wanted
from tfpicpac._sources.roles import is_photo
from tfpicpac._sources.rows import names_an_image
from tfpicpac._sources.splits import first_split


def as_filename(value: object, place: Callable[[int], str], row: int) -> str:
    if isinstance(value, int | np.integer):
        return str(value)
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(value)):
        raise ValueError(f"{place(row)}: {value!r:.80} is not a path; name the column of images with image_column")
    if is_url(name):  # its password or signature must reach no message or database
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", name)
    return name.replace("\\", "/") if "\\" in name and not os.path.exists(name) else name


def locate(names: list[str], file: str | None, options: Options) -> list[str]:
    """Returns absolute paths for the names in `file`, or in a table in memory. Some may not exist."""
    sample = names[:: max(1, len(names) // 20)]
    folder, suffix = _guess_start(sample, file, options.root)
    base = os.path.join(folder, "")
    paths = [(os.path.expanduser(name) if name.startswith(("/", "~/")) else base + name) + suffix for name in names]
    paths = [path if name.isascii() else _as_on_disk(path, name) for path, name in zip(paths, names, strict=True)]
    if file is None or all(map(os.path.exists, paths[:: max(1, len(names) // 20)])):
        return paths
    # Where some paths are right as they stand, the others are missing, and must not be given namesakes.
    if names_an_image(sample) and any(map(os.path.exists, paths)):
        return paths
    export = Export(file, options.text_encoding, options.root)
    try:
        found = search(export, export.file or "", names, options.split)
    except PermissionError:  # what lies around the file need not be readable
        return paths
    return [os.path.join(export.root, found[n]) if n in found else p for n, p in zip(names, paths, strict=True)]


def search(export: Export, file: str, names: Sequence[str], split: str | None) -> dict[str, str]:
    """Returns the export's image for each of the names in its `file` that has one.

    Splits often number their images alike. The rows are then of `split`, or else of the training split.
    """
    distinct = list(dict.fromkeys(names))
    # An export finds only photos, which a mask must never be given in its place.
    are_masks = not any(is_photo(name) for name in distinct[:20])
    find = ImageIndex(filterfalse(is_photo, export.images)).match if are_masks else export.find_images
    matches = find([Wanted(file, name) for name in distinct])
    if not first_split(file.split("/")) and any(match != MISSING and not match.image for match in matches):
        in_split = find([Wanted(f"{split or 'train'}/{file}", name) for name in distinct])
        matches = [first if first.image else second for first, second in zip(matches, in_split, strict=True)]
    return {name: match.image for name, match in zip(distinct, matches, strict=True) if match.image}


def _guess_start(sample: list[str], file: str | None, root: str | None) -> tuple[str, str]:
    """Returns the folder that the names start from, and any suffix that all omit."""
    if root is not None or file is None:
        folders = [root or os.getcwd()]
    else:
        beside = os.path.dirname(file)
        folders = [beside, os.getcwd(), os.path.splitext(file)[0], os.path.join(beside, "images")]
    suffixes = [""] if names_an_image(sample) else ["", ".jpg", ".png", ".jpeg", ".JPEG", ".JPG", ".tif"]
    # The first folder that has any wins: a fuller one further on may hold other images of the same names.
    for folder in folders:
        for suffix in suffixes:
            if any(os.path.isfile(_as_on_disk(os.path.join(folder, name + suffix), name)) for name in sample):
                return folder, suffix
    return folders[0], ""


def _as_on_disk(path: str, name: str) -> str:
    """macOS and other systems spell accents differently, and a list may come from either."""
    spellings = [path, *(path.replace(name, unicodedata.normalize(form, name)) for form in ("NFC", "NFD"))]
    # Python could not even open a path with an accent under an ASCII locale.
    as_bytes = [os.fsdecode(spelling.encode("utf-8", "surrogateescape")) for spelling in spellings]
    return next(filter(os.path.exists, [*spellings, *as_bytes]), as_bytes[0])
