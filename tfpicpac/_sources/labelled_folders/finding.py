"""Finding the tables that are about a folder's images. A folder without any is not walked."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename, dirname, splitext

from tfpicpac._sources.by_products import is_document
from tfpicpac._sources.exports import LABEL_FOLDER, Export
from tfpicpac._sources.files import is_clutter
from tfpicpac._sources.json_lines import JSON_LINES, first_lines
from tfpicpac._sources.listing import Options
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.rows import Rows, find_image_column, names_an_image
from tfpicpac._sources.splits import split_kind
from tfpicpac._sources.table_files import parse_rows

METADATA = ("metadata.csv", "metadata.jsonl")  # Hugging Face's, which may lie in any folder
_SUFFIXES = (".csv", ".tsv", ".txt", *JSON_LINES)
_IMAGE_FOLDER = re.compile(r"(.*[-_ ])?(images?|imgs?|photos?|pictures?|jpe?gs?|pngs?|data(set)?)", re.IGNORECASE)
_TABLE_NAME = re.compile(r"_?(\w+_)?(labels?|annotations?|classes|metadata|train|val|valid|test)", re.IGNORECASE)
_SUBMISSION = re.compile(r"submi(t|ssion)|predict", re.IGNORECASE)
_DEPTH = 3
_MAX_TABLES = 30  # with one suffix in one folder; more are a file for each image


def holds_images(name: str) -> bool:
    """Whether a folder's name says only that it has images, or which split they are, and so is no class."""
    return bool(split_kind(name) or _IMAGE_FOLDER.fullmatch(name))


def is_submission(file: str) -> bool:
    """Kaggle's sample_submission.csv looks like labels, but holds placeholders, and so does a file of predictions."""
    return bool(_SUBMISSION.search(basename(file)))


def find_tables(export: Export) -> list[str]:
    """Returns their paths from the source, which start with "../" for those beside it. Only their tops are read."""
    if not export.is_whole:
        return []
    beside = [f"../{name}" for name in _entries(dirname(export.folder))[0]] if export.root == export.folder else []
    tops = {file: rows for file in [*_inside(export.folder, ""), *beside] if (rows := _top(export, file))}
    names = {file: _names(rows) for file, rows in tops.items()}
    folder = basename(export.folder)
    files = [file for file in tops if not file.startswith("../") or _is_about(basename(file), names[file], folder)]
    if all(len(tops[file].columns) == 1 or is_submission(file) for file in files):
        return []
    stems = {folded(stem_of(image)) for image in export.images}
    found = [file for file in files if any(folded(stem_of(name)) in stems for name in names[file])]
    return found if any(len(tops[file].columns) > 1 and not is_submission(file) for file in found) else []


def _names(rows: Rows) -> list[str]:
    return [str(name).replace("\\", "/") for name in rows.columns[find_image_column(rows, None)]]


def _is_about(table: str, names: list[str], folder: str) -> bool:
    """For a table beside the folder. Other folders beside it may have images of the same names."""
    if all("/" in name for name in names):
        return any(folder in name.split("/")[:-1] for name in names)
    if split := split_kind(folder):
        return split_kind(table) == split or (split == "train" and not split_kind(table))
    return holds_images(folder) or re.split(r"[-_. ]", table)[0] == folder or splitext(table)[0] == folder


def _inside(top: str, prefix: str) -> Iterator[str]:
    tables, folders = _entries(os.path.join(top, prefix))
    yield from (prefix + name for name in tables)
    for name in folders:
        if prefix.count("/") < _DEPTH and (len(folders) == 1 or holds_images(name) or LABEL_FOLDER.fullmatch(name)):
            yield from _inside(top, f"{prefix}{name}/")
        else:
            files = (f"{prefix}{name}/{table}" for table in (*METADATA, f"{name}_boxes.txt"))  # that is Tiny ImageNet's
            yield from (file for file in files if os.path.isfile(os.path.join(top, file)))


def _entries(folder: str) -> tuple[list[str], list[str]]:
    """The names of the files in it that may be tables, and of its folders."""
    by_suffix: dict[str, list[str]] = {suffix: [] for suffix in _SUFFIXES}
    folders = []
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if is_clutter(entry.name):
                continue
            if entry.name.lower().endswith(_SUFFIXES) and not is_document(entry.name):
                by_suffix[splitext(entry.name)[1].lower()].append(entry.name)
            elif not entry.is_file(follow_symlinks=False) and os.path.isdir(entry.path):
                folders.append(entry.name)
    tables = [
        name
        for names in by_suffix.values()
        for name in names
        if len(names) <= _MAX_TABLES or _TABLE_NAME.fullmatch(splitext(name)[0])
    ]
    return sorted(tables), sorted(folders)


def _top(export: Export, file: str) -> Rows | None:
    """The file's first rows, if it has a column that may name images."""
    text = export.peek(file)
    if '"imported_as":' in text:  # what `tp.tools.export` writes only repeats the folders
        return None
    lines = first_lines(text, 200) if file.lower().endswith(JSON_LINES) else text.split("\n", 200)[:200]
    options = Options(None, None, None, None, None, export.text_encoding)
    for end in (len(lines), 20, 5, 2, 1):  # the cut may fall inside a cell
        with suppress(ValueError):
            rows = parse_rows("\n".join(lines[:end]), export.path(file), options)
            names = rows.columns[find_image_column(rows, None)]
            is_prose = file.lower().endswith(".txt") and not split_kind(basename(file))
            if is_prose and 2 * sum(names_an_image([name]) for name in names) <= len(names):
                return None
            return rows if names else None
    return None
