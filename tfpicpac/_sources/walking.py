"""Finding the images under a folder, past clutter and links that lead in circles."""

import os
from collections import Counter
from pathlib import Path

from tfpicpac._sources.by_products import (
    COPY,
    UNEXPLAINED,
    by_product,
    find_copies,
    has_known_suffix,
    is_label_array,
    is_tool_folder,
)
from tfpicpac._sources.files import is_clutter, is_named_as_image, starts_as_image
from tfpicpac._sources.listing import Skipped

# Once this many files with one suffix have proved not to be images, the rest are not opened.
_MAX_MISSES = 1000


def subfolders(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if _is_folder(entry) and not is_clutter(entry.name))


def files_in(folder: str, prefix: str) -> list[str]:
    """The files that lie directly in folder/prefix and are not named as images, by their paths from `folder`."""
    with os.scandir(os.path.join(folder, prefix)) as entries:
        names = [entry.name for entry in entries if not (is_named_as_image(entry.name) or _is_folder(entry))]
    return sorted(prefix + name for name in names if not is_clutter(name))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads back to itself
        return False


def walk(folder: str, prefix: str) -> tuple[list[str], list[Skipped]]:
    """The images under folder/prefix, named relative to `folder`, and what else lies there."""
    images: list[str] = []
    others: list[Skipped] = []
    misses: Counter[str] = Counter()
    hits: set[str] = set()

    def is_unmarked_image(name: str) -> bool:
        if has_known_suffix(name):
            return False
        suffix = os.path.splitext(name)[1]
        if (suffix in hits or misses[suffix] < _MAX_MISSES) and starts_as_image(os.path.join(folder, name)):
            hits.add(suffix)
            return True
        misses[suffix] += 1
        return False

    start = Path(folder, prefix).resolve()
    above = {_identity(path) for path in (start, *start.parents)}
    visited: set[tuple[str, tuple[int, int]]] = set()  # links may share a folder between classes, not within one
    pending = [prefix]
    while pending:
        inside = pending.pop()
        with os.scandir(os.path.join(folder, inside)) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            name = inside + entry.name
            if is_clutter(entry.name):
                continue
            if _is_folder(entry):
                visit = (name[len(prefix) :].partition("/")[0], _identity(entry.path))
                if visit[1] in above or visit in visited:
                    others.append(Skipped(name, "a link to a folder that is already listed"))
                elif is_tool_folder(name):
                    others.append(Skipped(name, by_product(name)))
                else:
                    visited.add(visit)
                    pending.append(name + "/")
            elif (is_named_as_image(name) or is_unmarked_image(name)) and not is_label_array(entry.path):
                images.append(name)
            else:
                others.append(Skipped(name, UNEXPLAINED))
    copies = find_copies(folder, images)
    return [name for name in images if name not in copies], sorted(others + [Skipped(name, COPY) for name in copies])


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino
